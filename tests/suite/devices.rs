//! Choosing, supplying and losing a GPU device.

use pathsum::gpu::{self, wgpu};
use pathsum::tasks::WORKLOADS;
use pathsum::{Backend, Error, Grid, Model, Outside};

use crate::sizes::assert_same_estimate;
use crate::support::{one_step, particle_sampler};

/// A device of the caller's own, with wgpu's run-time validation.
fn own_device(required_limits: wgpu::Limits) -> (wgpu::Device, Backend) {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    (device.clone(), Backend::GpuDevice(gpu::Device::from_wgpu(device, queue).unwrap()))
}

fn small_device(bytes: u64) -> Backend {
    own_device(wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        ..wgpu::Limits::downlevel_defaults()
    })
    .1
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
    let (_, backend) = own_device(wgpu::Limits::default());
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
    let (device, backend) = own_device(wgpu::Limits::default());
    let mut sampler = particle_sampler(backend).build().unwrap();
    sampler.estimate(&[1.0], 100).unwrap();
    device.destroy();
    for paths in [100, 100, 10_000] {
        let outcome = sampler.estimate(&[1.0], paths);
        assert!(matches!(outcome, Err(Error::DeviceLost(_))), "{outcome:?}");
    }

    sampler.set_backend(Backend::Cpu).unwrap();
    assert!(sampler.estimate(&[1.0], 1000).unwrap().is_reliable());
}
