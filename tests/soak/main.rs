//! Long runs with changing data and injected faults: every command is good, and memory stays flat.
//!
//! They take minutes on a software adapter, so they are a program of their own, outside
//! `cargo test`: `cargo test --test soak -- --nocapture`. It reads Linux's /proc.

mod memory;
mod robot;

use pathsum::gpu::{Device, wgpu};
use pathsum::{Backend, Controller, Error, Model};

use self::memory::Memory;
use self::robot::Robot;

#[test]
fn a_million_cycles_on_the_cpu() {
    let mut memory = Memory::watch(1_000_000);
    let mut robot = Robot::new(Backend::Cpu);
    for _ in 0..1_000_000 {
        robot.cycle().unwrap();
        memory.note();
    }
    robot.assert_met_everything();
    memory.assert_flat(robot.controller.backend());
}

/// A device, and a handle to destroy it by.
fn open(adapter: &wgpu::Adapter) -> (wgpu::Device, Device) {
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    (device.clone(), Device::from_wgpu(device, queue).unwrap())
}

#[test]
fn a_hundred_thousand_cycles_on_a_gpu_that_is_lost_now_and_then() {
    const LIFE: usize = 2000;
    let mut memory = Memory::watch(100_000);
    // A debug build would load any validation layer, which leaks with every device.
    let (flags, plain) =
        (wgpu::InstanceFlags::empty(), wgpu::InstanceDescriptor::new_without_display_handle());
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { flags, ..plain });
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (mut robot, mut name) = (Robot::new(Backend::Cpu), String::new());
    for life in 0..100_000 / LIFE {
        let ((handle, device), falls_back) = (open(&adapter), life % 2 == 0);
        let backend = if falls_back { Backend::Auto } else { Backend::Gpu }.with_device(device);
        robot.controller.set_backend(backend).unwrap();
        for _ in 0..LIFE {
            assert_eq!(robot.cycle(), Ok(false));
            memory.note();
        }
        name = robot.controller.backend().into();

        // From another thread, so that it strikes at any point of a cycle.
        let strike = std::thread::spawn(move || handle.destroy());
        let outcome =
            std::iter::repeat_with(|| robot.cycle()).find(|outcome| *outcome != Ok(false));
        match outcome.unwrap() {
            Ok(_) => assert!(falls_back),
            Err(error) => assert!(!falls_back && matches!(error, Error::DeviceLost(_)), "{error}"),
        }
        strike.join().unwrap();
    }
    robot.assert_met_everything();
    memory.assert_flat(&name);
}

#[test]
fn ten_thousand_cycles_of_65_536_paths_fit_a_small_gpu() {
    let mut memory = Memory::watch(10_000);
    let model = Model::new(|[x], [u], _| [x + 0.1 * u]).arrival_cost(|[x], _| x * x);
    let builder = Controller::builder(&model).dt(0.1).horizon(4).bounds([-1.0..=1.0]);
    let mut controller =
        builder.samples(65_536).temperature(0.1).backend(Backend::Gpu).build().unwrap();
    for _ in 0..10_000 {
        assert!(controller.step(&[1.0]).unwrap().control[0] < 0.0);
        memory.note();
    }
    memory.assert_flat(controller.backend());
}
