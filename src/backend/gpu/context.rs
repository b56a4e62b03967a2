//! Making things on a device, with wgpu's failures turned into errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

use wgpu::BufferBindingType;

use super::dispatch::Dispatch;
use super::plan::Stage;
use super::shader;
#[cfg(test)]
use super::tests::spy::{self, Event};
use crate::error::{Error, Result};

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

impl Context {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let layout = guarded(&device, || {
            let storage = |read_only| BufferBindingType::Storage { read_only };
            let uniform = BufferBindingType::Uniform;
            layout(&device, &[uniform, uniform, storage(true), storage(false)], true)
        })?;
        let (limits, (stages, lost)) = (device.limits(), Default::default());
        Ok(Self { device, queue, limits, layout, stages, lost })
    }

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
        let size = (bytes.max(16) as u64).next_multiple_of(16);
        #[cfg(test)]
        let size = if bytes > 0 && spy::breaks(Event::Allocation) { 1 << 60 } else { size };
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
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
    let outcome = caught(action);
    let errors = [third, second, first].map(|scope| pollster::block_on(scope.pop()));
    if let Some(error) = errors.into_iter().flatten().next() {
        return Err(Error::Gpu(error.to_string()));
    }
    outcome.map_err(Error::DeviceLost)
}

/// Gives the message of a panic as an error.
pub(super) fn caught<T>(action: impl FnOnce() -> T) -> Result<T, String> {
    let outcome = catch_unwind(AssertUnwindSafe(action));
    outcome.map_err(|panic| panic.downcast().map_or("the driver gave no reason".into(), |why| *why))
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
