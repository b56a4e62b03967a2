//! The buffers of a submission, and its commands as wgpu takes them.

use std::ops::Range;

use wgpu::BufferUsages as Usage;

use super::context::Context;
use super::dispatch::Dispatch;
use super::plan::Stage;
use crate::error::Result;

/// Every device allows a uniform to start on a multiple of this many words.
pub const UNIFORM_ALIGNMENT: usize = 64;
/// A submission ends by copying these bytes, which are its own, to the end of what is read back. On
/// some drivers a submission that failed looks finished, and leaves the results of the one before.
pub const RECEIPT_BYTES: usize = 16;

/// Buffers are kept between runs, and grow to the largest run so far.
pub struct Buffers {
    /// The host writes the upload here. It is mapped between submissions.
    pub staging: wgpu::Buffer,
    pub read_back: wgpu::Buffer,
    upload: wgpu::Buffer,
    work: wgpu::Buffer,
    bindings: wgpu::BindGroup,
}

impl Buffers {
    /// The sizes are those of the upload, the work buffer and the read-back.
    pub fn hold(&self, bytes: [usize; 3]) -> bool {
        let sizes = [&self.upload, &self.work, &self.read_back].map(wgpu::Buffer::size);
        sizes.into_iter().zip(bytes).all(|(size, needed)| size >= needed as u64)
    }

    /// Keeps each old buffer that is large enough. Within one job the work buffer always is.
    pub fn new(
        context: &Context,
        old: Option<Self>,
        bytes: [usize; 3],
        uniform_bytes: usize,
    ) -> Self {
        let get = |pick: fn(&Self) -> &wgpu::Buffer, bytes: usize, usage| {
            let kept = old.as_ref().map(pick).filter(|kept| kept.size() >= bytes as u64);
            kept.cloned().unwrap_or_else(|| context.buffer(bytes, usage))
        };
        let readable = Usage::UNIFORM | Usage::STORAGE | Usage::COPY_DST | Usage::COPY_SRC;
        let upload = get(|old| &old.upload, bytes[0], readable);
        let work = get(|old| &old.work, bytes[1], Usage::STORAGE | Usage::COPY_SRC);
        let views =
            [(&upload, size_of::<Dispatch>()), (&upload, uniform_bytes), (&upload, 0), (&work, 0)];
        Self {
            staging: get(|old| &old.staging, bytes[0], Usage::MAP_WRITE | Usage::COPY_SRC),
            read_back: get(|old| &old.read_back, bytes[2], Usage::MAP_READ | Usage::COPY_DST),
            bindings: context.bind(&context.layout, &views),
            upload,
            work,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Dispatch(Stage, [u32; 2]),
    /// Appends these bytes of the work buffer to the read-back.
    Read(Range<usize>),
}

/// All that a command buffer depends on. Everything else is in the upload, so one cycle's outline
/// is usually the next one's too.
#[derive(Debug, PartialEq)]
pub struct Outline {
    /// The words of the upload before the details of each dispatch, which the receipt follows.
    pub tables: usize,
    pub steps: Vec<Step>,
    pub resident: wgpu::BindGroup,
}

impl Outline {
    pub fn record(
        &self,
        context: &Context,
        roll_out: &wgpu::ComputePipeline,
        buffers: &Buffers,
    ) -> Result<wgpu::CommandBuffer> {
        let Buffers { staging, upload, work, read_back, bindings } = buffers;
        let is_dispatch = |step: &Step| matches!(step, Step::Dispatch(..));
        let details_at = |dispatch: usize| 4 * (self.tables + dispatch * UNIFORM_ALIGNMENT) as u64;
        let receipt_at = details_at(self.steps.iter().filter(|step| is_dispatch(step)).count());
        let mut encoder = context.device.create_command_encoder(&Default::default());
        encoder.copy_buffer_to_buffer(staging, 0, upload, 0, receipt_at + RECEIPT_BYTES as u64);

        let (mut dispatches, mut read_at) = (0, 0);
        for run in self.steps.chunk_by(|a, b| is_dispatch(a) && is_dispatch(b)) {
            if let [Step::Read(part)] = run {
                let (from, bytes) = (part.start as u64, part.len() as u64);
                encoder.copy_buffer_to_buffer(work, from, read_back, read_at, bytes);
                read_at += bytes;
                continue;
            }
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_bind_group(1, &self.resident, &[]);
            for step in run {
                let &Step::Dispatch(stage, [across, pieces]) = step else { continue };
                pass.set_pipeline(match stage {
                    Stage::RollOut => roll_out,
                    fixed => context.stage(fixed)?,
                });
                pass.set_bind_group(0, bindings, &[details_at(dispatches) as u32]);
                pass.dispatch_workgroups(across, pieces, 1);
                dispatches += 1;
            }
        }
        encoder.copy_buffer_to_buffer(upload, receipt_at, read_back, read_at, RECEIPT_BYTES as u64);
        Ok(encoder.finish())
    }
}
