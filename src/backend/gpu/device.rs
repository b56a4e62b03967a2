//! Finding adapters, opening devices, and turning wgpu's failures into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError};

use wgpu::{BufferBindingType, DeviceType};

use super::dispatch::Dispatch;
use super::plan::Stage;
#[cfg(test)]
use super::tests::spy::{self, Event};
use super::{runner, shader};
use crate::backend::Runner;
use crate::error::{Error, Result};
use crate::program::Program;

/// A GPU, or a program that stands in for one, as a driver offers it.
#[derive(Clone, Debug)]
pub struct Adapter(wgpu::Adapter);

/// The Vulkan, Metal and DX12 adapters that run compute shaders, best first: discrete, integrated,
/// other, software. wgpu's `WGPU_BACKEND` variable chooses other interfaces, such as `gl`.
pub fn adapters() -> Vec<Adapter> {
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::PRIMARY;
        // A debug build would otherwise get unoptimised shaders on DX12.
        descriptor.flags = wgpu::InstanceFlags::empty();
        wgpu::Instance::new(descriptor.with_env())
    });
    let mut found = pollster::block_on(INSTANCE.enumerate_adapters(wgpu::Backends::all()));
    let computes = wgpu::DownlevelFlags::COMPUTE_SHADERS;
    found.retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(computes));
    found.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    found.into_iter().map(Adapter).collect()
}

impl Adapter {
    /// The name, the kind, the interface and the driver.
    pub fn info(&self) -> wgpu::AdapterInfo {
        self.0.get_info()
    }

    /// The most that the adapter allows.
    pub fn limits(&self) -> wgpu::Limits {
        self.0.limits()
    }

    /// Whether this is a program on the CPU, such as lavapipe or WARP.
    pub fn is_software(&self) -> bool {
        self.info().device_type == DeviceType::Cpu
    }

    /// Opens a device on this adapter.
    pub fn open(&self) -> Result<Device> {
        let (most, least) = (self.limits(), wgpu::Limits::downlevel_defaults());
        let required_limits = wgpu::Limits {
            max_buffer_size: most.max_buffer_size,
            max_storage_buffer_binding_size: most.max_storage_buffer_binding_size,
            max_uniform_buffer_binding_size: most.max_uniform_buffer_binding_size.min(64 << 10),
            ..least
        };
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("pathsum"),
            required_limits,
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(self.0.request_device(&descriptor))
            .map_err(|error| Error::NoAdapter(format!("{}: {error}", self.info().name)))?;
        let opened = Device::from_wgpu(device, queue)?;
        let lost = opened.0.lost.clone();
        opened.0.device.set_device_lost_callback(move |reason, message| {
            lost.get_or_init(|| format!("{reason:?} {message}").trim().into());
        });
        Ok(opened)
    }
}

/// An open device. Clones share it, and any number of samplers may use it at once.
#[derive(Clone, Debug)]
pub struct Device(pub(super) Arc<Context>);

#[derive(Debug)]
pub(super) struct Context {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub limits: wgpu::Limits,
    /// The bindings of group 0, which all stages share.
    pub layout: wgpu::BindGroupLayout,
    /// The stages that are the same for every Program, each compiled when first needed.
    stages: [OnceLock<wgpu::ComputePipeline>; 4],
    /// Why the device was lost, once it has been.
    pub lost: Arc<OnceLock<String>>,
}

impl Device {
    /// Wraps a device that the caller opened, with at least wgpu's downlevel limits. Its error and
    /// loss callbacks stay the caller's.
    pub fn from_wgpu(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let layout = guarded(&device, || {
            let storage = |read_only| BufferBindingType::Storage { read_only };
            let uniform = BufferBindingType::Uniform;
            layout(&device, &[uniform, uniform, storage(true), storage(false)], true)
        })?;
        let (limits, (stages, lost)) = (device.limits(), Default::default());
        Ok(Self(Arc::new(Context { device, queue, limits, layout, stages, lost })))
    }

    /// The device on the best adapter, which is opened once and again only if it is lost.
    pub(crate) fn best() -> Result<Self> {
        static BEST: Mutex<Option<Device>> = Mutex::new(None);
        let mut best = BEST.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(device) = best.as_ref().filter(|device| device.0.lost.get().is_none()) {
            return Ok(device.clone());
        }
        let advice =
            "no Vulkan, Metal or DX12 driver was found; install one, or use the cpu back end";
        let adapter = adapters().into_iter().next().ok_or(Error::NoAdapter(advice.into()))?;
        Ok(best.insert(adapter.open()?).clone())
    }

    /// The best device, unless it is software.
    pub(crate) fn hardware() -> Option<Result<Self>> {
        static EXISTS: LazyLock<bool> =
            LazyLock::new(|| adapters().iter().any(|a| !a.is_software()));
        EXISTS.then(Self::best)
    }

    pub(crate) fn compile(&self, program: &Program) -> Result<Box<dyn Runner>> {
        Ok(Box::new(runner::Gpu::new(self.0.clone(), program)?))
    }
}

impl Context {
    pub fn guarded<T>(&self, action: impl FnOnce() -> T) -> Result<T> {
        let outcome = guarded(&self.device, action);
        // A caller's own device tells only the caller of its loss. It shows here as a device on
        // which even the smallest write fails.
        let smallest_write =
            || self.queue.write_buffer(&self.buffer(0, wgpu::BufferUsages::COPY_DST), 0, &[0; 4]);
        match outcome {
            Err(Error::DeviceLost(why)) => Err(self.lose(why)),
            Err(_) if guarded(&self.device, smallest_write).is_err() => {
                Err(self.lose("it accepts no more work"))
            }
            _ => self.lost.get().map_or(outcome, |why| Err(Error::DeviceLost(why.clone()))),
        }
    }

    /// Notes that the device cannot be trusted again, so that `Backend::Gpu` opens another.
    pub fn lose(&self, why: impl Into<String>) -> Error {
        Error::DeviceLost(self.lost.get_or_init(|| why.into()).clone())
    }

    /// The pipeline of any stage but the roll-out. One that fails to build is tried again.
    pub fn stage(&self, stage: Stage) -> Result<&wgpu::ComputePipeline> {
        let slot = &self.stages[stage as usize];
        if let Some(built) = slot.get() {
            return Ok(built);
        }
        let built =
            self.guarded(|| pipeline(&self.device, &shader::fixed(stage), &[Some(&self.layout)]))?;
        Ok(slot.get_or_init(|| built))
    }

    /// The largest buffer that a shader can be given.
    pub fn largest_binding(&self) -> usize {
        let limit = self.limits.max_storage_buffer_binding_size.min(self.limits.max_buffer_size);
        limit.min(u32::MAX.into()) as usize
    }

    pub fn buffer(&self, bytes: usize, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let size = bytes.max(16).next_multiple_of(16) as u64;
        #[cfg(test)]
        let size = if bytes > 0 && spy::breaks(Event::Allocation) { 1 << 60 } else { size };
        let descriptor =
            wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&descriptor)
    }

    /// Binds the first bytes of each buffer, or all of it for 0.
    pub fn bind(
        &self,
        layout: &wgpu::BindGroupLayout,
        buffers: &[(&wgpu::Buffer, usize)],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> = ((0..).zip(buffers))
            .map(|(binding, &(buffer, bytes))| {
                let size = wgpu::BufferSize::new(bytes as u64);
                let resource =
                    wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: 0, size });
                wgpu::BindGroupEntry { binding, resource }
            })
            .collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }
}

/// Runs wgpu calls, which report errors to scopes, and panic if a wait meets a lost device.
fn guarded<T>(device: &wgpu::Device, action: impl FnOnce() -> T) -> Result<T> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let [first, second, third] =
        [Validation, Internal, OutOfMemory].map(|f| device.push_error_scope(f));
    let outcome = catch_unwind(AssertUnwindSafe(action));
    let errors = [third, second, first].map(|scope| pollster::block_on(scope.pop()));
    if let Some(error) = errors.into_iter().flatten().next() {
        return Err(Error::Gpu(error.to_string()));
    }
    outcome.map_err(|panic| {
        Error::DeviceLost(panic.downcast().map_or("the driver gave no reason".into(), |why| *why))
    })
}

/// With `dispatch_first`, binding 0 is a [`Dispatch`] at a dynamic offset.
pub(super) fn layout(
    device: &wgpu::Device,
    kinds: &[BufferBindingType],
    dispatch_first: bool,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty): (u32, _)| {
        let has_dynamic_offset = dispatch_first && binding == 0;
        let size = if has_dynamic_offset { size_of::<Dispatch>() as u64 } else { 0 };
        let min_binding_size = wgpu::BufferSize::new(size);
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size };
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        }
    };
    let entries: Vec<_> = (0..).zip(kinds).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

pub(super) fn pipeline(
    device: &wgpu::Device,
    source: &str,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
) -> wgpu::ComputePipeline {
    #[cfg(test)]
    let source = if spy::breaks(Event::ShaderBuild) { "not WGSL" } else { source };
    let source = wgpu::ShaderSource::Wgsl(source.into());
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some("pathsum"), source };
    // SAFETY: the checks left out guard indices, loop ends and integer divisors. In these shaders
    // all three come from the host's plan, save a grid's index, which is clamped as an integer.
    // No user text reaches a shader.
    let module = unsafe {
        device.create_shader_module_trusted(descriptor, wgpu::ShaderRuntimeChecks::unchecked())
    };
    let layout =
        wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts, immediate_size: 0 };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: Some("pathsum"),
        layout: Some(&device.create_pipeline_layout(&layout)),
        module: &module,
        entry_point: Some("main"),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    })
}
