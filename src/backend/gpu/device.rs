//! Finding adapters, and opening devices.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use wgpu::DeviceType;

use super::context::{Context, caught};
use super::runner;
use crate::backend::Runner;
use crate::common::fork::ProcessBound;
use crate::error::{Error, Result};
use crate::program::Program;

/// The error for any use of a GPU in the child of a process that had loaded a driver.
pub(super) fn forked() -> Error {
    let advice = "this process was forked after its parent had loaded the GPU's driver, which does \
        not survive a fork; fork before any use of the GPU, start a new process instead (in \
        Python's multiprocessing, with \"spawn\" or \"forkserver\"), or use the cpu back end";
    Error::NoAdapter(advice.into())
}

/// Notes that this process uses a driver, unless it was forked from one that does. This comes
/// before any lock is taken here, so a child never waits for one of its parent's.
fn claim_driver() -> Result<()> {
    static USER: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    match USER.compare_exchange(0, process, Ordering::SeqCst, Ordering::SeqCst) {
        Err(user) if user != process => Err(forked()),
        _ => Ok(()),
    }
}

/// What the first search for adapters found.
static FIRST_FOUND: OnceLock<Vec<Adapter>> = OnceLock::new();

/// A GPU, or a program that stands in for one, as a driver offers it.
#[derive(Clone, Debug)]
pub struct Adapter {
    handle: ProcessBound<wgpu::Adapter>,
    info: wgpu::AdapterInfo,
    limits: wgpu::Limits,
}

/// The Vulkan, Metal and DX12 adapters that run compute shaders, best first: discrete, integrated,
/// other, software. wgpu's `WGPU_BACKEND` variable chooses other interfaces, such as `gl`.
///
/// A process that was forked after a search gets its parent's list, and cannot open any of them.
pub fn adapters() -> Vec<Adapter> {
    if claim_driver().is_err() {
        return FIRST_FOUND.get().cloned().unwrap_or_default();
    }
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::PRIMARY;
        // A debug build would otherwise get unoptimised shaders on DX12.
        descriptor.flags = wgpu::InstanceFlags::empty();
        wgpu::Instance::new(descriptor.with_env())
    });
    let enumerate = || pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::all()));
    let mut found = caught(enumerate).unwrap_or_default();
    let computes = wgpu::DownlevelFlags::COMPUTE_SHADERS;
    found.retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(computes));
    found.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    let describe = |handle: wgpu::Adapter| Adapter {
        info: handle.get_info(),
        limits: handle.limits(),
        handle: ProcessBound::new(handle),
    };
    let found: Vec<_> = found.into_iter().map(describe).collect();
    FIRST_FOUND.get_or_init(|| found.clone());
    found
}

impl Adapter {
    /// The name, the kind, the interface and the driver.
    pub fn info(&self) -> wgpu::AdapterInfo {
        self.info.clone()
    }

    /// The most that the adapter allows.
    pub fn limits(&self) -> wgpu::Limits {
        self.limits.clone()
    }

    /// Whether this is a program on the CPU, such as lavapipe or WARP.
    pub fn is_software(&self) -> bool {
        self.info.device_type == DeviceType::Cpu
    }

    /// Opens a device on this adapter.
    pub fn open(&self) -> Result<Device> {
        let handle = self.handle.get().ok_or_else(forked)?;
        let (most, least) = (&self.limits, wgpu::Limits::downlevel_defaults());
        let required_limits = wgpu::Limits {
            max_buffer_size: most.max_buffer_size,
            max_storage_buffer_binding_size: most.max_storage_buffer_binding_size,
            max_uniform_buffer_binding_size: most.max_uniform_buffer_binding_size.min(64 << 10),
            max_compute_workgroup_storage_size: most
                .max_compute_workgroup_storage_size
                .min(32 << 10),
            ..least
        };
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("pathsum"),
            required_limits,
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = caught(|| pollster::block_on(handle.request_device(&descriptor)))
            .and_then(|opened| opened.map_err(|error| error.to_string()))
            .map_err(|error| Error::NoAdapter(format!("{}: {error}", self.info.name)))?;
        let opened = Device::from_wgpu(device, queue)?;
        let lost = opened.context()?.lost.clone();
        opened.context()?.device.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| format!("{reason:?} {message}").trim().into());
        });
        Ok(opened)
    }
}

/// An open device. Clones share it, and any number of samplers may use it at once.
#[derive(Clone, Debug)]
pub struct Device(ProcessBound<Arc<Context>>);

impl Device {
    /// Wraps a device that the caller opened, with at least wgpu's downlevel limits. Its error and
    /// loss callbacks stay the caller's.
    pub fn from_wgpu(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        // Whether the caller could open a device after a fork is the caller's business.
        _ = claim_driver();
        Ok(Self(ProcessBound::new(Arc::new(Context::new(device, queue)?))))
    }

    fn context(&self) -> Result<&Arc<Context>> {
        self.0.get().ok_or_else(forked)
    }

    /// The device on the best adapter, which is opened once and again only if it is lost.
    pub(crate) fn best() -> Result<Self> {
        static BEST: Mutex<Option<Device>> = Mutex::new(None);
        claim_driver()?;
        Self::kept_in(&mut BEST.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn kept_in(best: &mut Option<Self>) -> Result<Self> {
        if let Some(device) = best
            && device.context()?.lost.get().is_none()
        {
            return Ok(device.clone());
        }
        let advice =
            "no Vulkan, Metal or DX12 driver was found; install one, or use the cpu back end";
        let adapter = adapters().into_iter().next().ok_or(Error::NoAdapter(advice.into()))?;
        Ok(best.insert(adapter.open()?).clone())
    }

    /// The best device, unless it is software.
    pub(crate) fn hardware() -> Option<Result<Self>> {
        let any_hardware = |found: &Vec<Adapter>| found.iter().any(|one| !one.is_software());
        FIRST_FOUND.get().map_or_else(|| any_hardware(&adapters()), any_hardware).then(Self::best)
    }

    pub(crate) fn compile(&self, program: &Program) -> Result<Box<dyn Runner>> {
        Ok(Box::new(runner::Gpu::new(self.context()?.clone(), program)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Backend, Sampler, tasks};

    #[test]
    fn the_best_device_is_opened_again_once_it_is_lost() {
        let run = |device: &Device| {
            let builder = Sampler::builder(&tasks::pendulum()).noise(1.0).dt(0.1).steps(2);
            builder.backend(Backend::GpuDevice(device.clone())).build()?.estimate(&[1.0, 0.0], 9)
        };
        let mut best = None;
        let first = Device::kept_in(&mut best).unwrap();
        let sound = run(&first).unwrap();
        let second = Device::kept_in(&mut best).unwrap();
        assert!(Arc::ptr_eq(first.context().unwrap(), second.context().unwrap()));

        first.context().unwrap().device.destroy();
        assert!(matches!(run(&first), Err(Error::DeviceLost(_))));
        assert_eq!(run(&Device::kept_in(&mut best).unwrap()), Ok(sound));
    }
}
