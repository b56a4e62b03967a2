//! Choosing, supplying and losing a GPU device.

use pathsum::gpu::{self, wgpu};
use pathsum::tasks::{WORKLOADS, pendulum};
use pathsum::{Backend, Controller, Error, Grid, Model, Outside};

use crate::platform::own_device;
use crate::sizes::assert_same_estimate;
use crate::support::{assert_close, one_step, particle_sampler};

fn small_device(bytes: u64) -> Backend {
    let limits = wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        ..wgpu::Limits::downlevel_defaults()
    };
    Backend::GpuDevice(own_device(limits).1)
}

#[test]
fn every_listed_adapter_runs() {
    let adapters = gpu::adapters();
    assert!(!adapters.is_empty(), "no adapter; scripts/test.sh installs one");
    let expected =
        particle_sampler(Backend::Reference).build().unwrap().estimate(&[1.0], 500).unwrap();
    for adapter in adapters {
        let mut sampler =
            particle_sampler(Backend::GpuDevice(adapter.open().unwrap())).build().unwrap();
        assert_same_estimate(&sampler.estimate(&[1.0], 500).unwrap(), &expected);
        assert!(sampler.backend().contains(&adapter.info().name));
    }
}

#[test]
fn auto_never_takes_a_software_adapter() {
    let mut sampler = particle_sampler(Backend::Auto).steps(100).build().unwrap();
    sampler.estimate(&[1.0], 1 << 18).unwrap();
    let only_software = gpu::adapters().iter().all(gpu::Adapter::is_software);
    assert!(!sampler.backend().contains("software"));
    assert!(sampler.backend().starts_with("cpu") || !only_software);
}

#[test]
fn the_workloads_run_within_default_limits() {
    let backend = Backend::GpuDevice(own_device(wgpu::Limits::default()).1);
    for workload in WORKLOADS {
        let mut sampler = workload.samplers().unwrap()(backend.clone()).unwrap();
        assert!(
            workload.agrees(sampler.estimate(workload.start, 256).unwrap().log_z, 256),
            "{}",
            workload.name
        );
    }
}

#[test]
fn a_run_cut_into_tiles_and_windows_gives_the_same_result() {
    let run = |backend, steps, paths| {
        let builder = particle_sampler(backend)
            .dt(1.0 / steps as f64)
            .steps(steps)
            .observe_steps("x", |[x], _, _| x);
        let mut sampler = builder.build().unwrap();
        let estimates = sampler.estimate_many(&[[1.0], [-0.5]], paths).unwrap();
        (estimates, sampler.scores(&[1.0], paths).unwrap())
    };
    for (bytes, steps, paths) in [(1 << 20, 3, 50_001), (1 << 20, 301, 1500), (1 << 16, 50, 3001)] {
        let (whole, cut) =
            (run(Backend::Gpu, steps, paths), run(small_device(bytes), steps, paths));
        whole
            .0
            .into_iter()
            .zip(cut.0)
            .for_each(|(a, b)| assert_same_estimate(&a.unwrap(), &b.unwrap()));
        assert!(whole.1 == cut.1);
    }
}

#[test]
fn a_grid_too_large_for_the_device_is_refused_until_it_is_replaced() {
    let grid = |side| Grid::new("map", [side; 2], vec![2.0; side * side], Outside::Edge).unwrap();
    let model = Model::new(|[x], [_], _| [x]).terminal(|[x]| grid(1000).at([x, x]));
    let mut sampler = one_step(&model, small_device(1 << 20)).build().unwrap();
    assert!(matches!(sampler.estimate(&[0.0], 10), Err(Error::Limit { limit: 0x10_0000, .. })));
    sampler.data().set_grid(&grid(100)).unwrap();
    assert_eq!(sampler.estimate(&[0.0], 10).unwrap().cost.value, 2.0);
}

#[test]
fn a_lost_device_is_an_error_and_never_a_stale_result() {
    let (device, own) = own_device(wgpu::Limits::default());
    let mut sampler = particle_sampler(Backend::GpuDevice(own)).build().unwrap();
    sampler.estimate(&[1.0], 100).unwrap();
    device.destroy();
    for paths in [100, 100, 10_000] {
        let outcome = sampler.estimate(&[1.0], paths);
        assert!(matches!(outcome, Err(Error::DeviceLost(_))), "{outcome:?}");
    }

    sampler.set_backend(Backend::Cpu).unwrap();
    assert!(sampler.estimate(&[1.0], 1000).unwrap().is_reliable());
}

#[test]
fn a_run_that_loses_its_device_half_way_starts_again_on_the_cpu() {
    let (device, own) = own_device(wgpu::Limits::default());
    let build = |backend| particle_sampler(backend).steps(1).build().unwrap();
    let mut sampler = build(Backend::Auto.with_device(own));
    sampler.on_progress(move |_| device.destroy());
    assert_eq!(
        sampler.estimate(&[1.0], 5_000_000),
        build(Backend::Cpu).estimate(&[1.0], 5_000_000)
    );
    assert!(sampler.backend().starts_with("cpu") && sampler.backend().contains("lost"));
}

fn swinging(backend: Backend) -> Controller {
    let builder = Controller::builder(&pendulum()).dt(0.05).horizon(20).bounds([-2.0..=2.0]);
    let mut controller = builder.rate_limits([-5.0..=5.0]).backend(backend).build().unwrap();
    (0..5).for_each(|_| assert!(!controller.step(&[3.0, 0.0]).unwrap().gpu_failed));
    controller
}

#[test]
fn a_controller_that_loses_its_device_goes_on_from_the_same_plan() {
    let (device, own) = own_device(wgpu::Limits::default());
    let [mut automatic, mut moved, mut strict] = [Backend::Auto, Backend::Gpu, Backend::Gpu]
        .map(|kind| swinging(kind.with_device(own.clone())));
    moved.set_backend(Backend::Cpu).unwrap();
    device.destroy();
    for _ in 0..3 {
        let mut expected = moved.step(&[3.0, 0.0]).unwrap().clone();
        expected.gpu_failed = true;
        assert_eq!(automatic.step(&[3.0, 0.0]), Ok(&expected));
        assert!(matches!(strict.step(&[3.0, 0.0]), Err(Error::DeviceLost(_))));
    }
    assert!(automatic.backend().contains("lost") && automatic.gain().is_ok());

    // Five commands rose as fast as they might, and the failed cycles sent none.
    strict.set_backend(Backend::Gpu).unwrap();
    assert_close(
        "the next command",
        strict.step(&[3.0, 0.0]).unwrap().control[0].abs(),
        1.25,
        0.2501,
    );
    automatic
        .set_backend(Backend::Auto.with_device(own_device(wgpu::Limits::default()).1))
        .unwrap();
    assert!(!automatic.step(&[3.0, 0.0]).unwrap().gpu_failed);
}

#[test]
fn with_no_driver_auto_takes_the_cpu_and_gpu_says_why_it_cannot() {
    // Adapters are found once in a process, so this test runs itself again with none to find.
    if std::env::var("WGPU_BACKEND").as_deref() != Ok("noop") {
        let mut again = std::process::Command::new(std::env::current_exe().unwrap());
        let output = again.env("WGPU_BACKEND", "noop").arg("with_no_driver").output().unwrap();
        return assert!(
            String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"),
            "{output:?}"
        );
    }
    let mut sampler = particle_sampler(Backend::Auto).steps(100).build().unwrap();
    sampler.estimate(&[1.0], 10_000).unwrap();
    assert!(
        sampler.backend().starts_with(&format!("cpu ({}", pathsum::VectorLevel::available()[0]))
    );
    crate::support::assert_fails(
        sampler.set_backend(Backend::Gpu),
        "no Vulkan, Metal or DX12 driver",
    );
}
