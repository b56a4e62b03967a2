//! The back ends that the tests run on, which `scripts/platforms.sh` varies through the environment.

use std::sync::LazyLock;

use pathsum::gpu::{Device, wgpu};
use pathsum::{Backend, CpuOptions, VectorLevel};

pub fn reference() -> Backend {
    Backend::Reference
}

/// At the vector level that `PATHSUM_TEST_LEVEL` names, or else the widest.
pub fn cpu() -> Backend {
    let Ok(name) = std::env::var("PATHSUM_TEST_LEVEL") else { return Backend::Cpu };
    let level = VectorLevel::available().into_iter().find(|level| level.to_string() == name);
    at_level(level.expect("this processor has that level"))
}

/// With `PATHSUM_TEST_DOWNLEVEL` set, on a device with the least limits that wgpu knows.
pub fn gpu() -> Backend {
    static DOWNLEVEL: LazyLock<Device> =
        LazyLock::new(|| own_device(wgpu::Limits::downlevel_defaults()).1);
    match std::env::var_os("PATHSUM_TEST_DOWNLEVEL") {
        Some(_) => Backend::GpuDevice(DOWNLEVEL.clone()),
        None => Backend::Gpu,
    }
}

/// The GPU and each vector level, or else the one level that is named.
pub fn f32_backends() -> Vec<Backend> {
    if std::env::var_os("PATHSUM_TEST_LEVEL").is_some() {
        return vec![cpu()];
    }
    VectorLevel::available().into_iter().map(at_level).chain([gpu()]).collect()
}

fn at_level(level: VectorLevel) -> Backend {
    Backend::CpuWith(CpuOptions::default().level(level))
}

/// A device of the caller's own, and the same as pathsum wraps it.
pub fn own_device(required_limits: wgpu::Limits) -> (wgpu::Device, Device) {
    static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()))
            .unwrap()
    });
    let descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) = pollster::block_on(ADAPTER.request_device(&descriptor)).unwrap();
    (device.clone(), Device::from_wgpu(device, queue).unwrap())
}
