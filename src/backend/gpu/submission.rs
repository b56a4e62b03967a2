//! One round trip to the device: one upload, one submission, one read-back.

use std::ops::Range;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use bytemuck::cast_slice;
use wgpu::BufferUsages as Usage;

use super::context::Context;
use super::dispatch::Dispatch;
use super::plan::{Command, Plan, Stage};
use super::summary::{NOT_RUN, collect};
#[cfg(test)]
use super::tests::spy::{self, Event};

use crate::backend::{Job, Partial};
use crate::common::interrupt;
use crate::error::{Error, Result, require_within};
use crate::program::Tables;

/// Every device allows a uniform to start on a multiple of this many words.
const UNIFORM_ALIGNMENT: usize = 64;
/// Long, because some drivers compile a shader only when it first runs.
const TIMEOUT: Duration = Duration::from_secs(120);
/// A wait for the device is made of waits this long, so that it can be interrupted.
const WAIT: Duration = Duration::from_millis(25);

/// A submission ends by copying these bytes, which are its own, to the end of what is read back. On
/// some drivers a submission that failed looks finished, and leaves the results of the one before.
const RECEIPT_BYTES: usize = 16;

/// Buffers are kept between runs, and grow to the largest run so far.
struct Buffers {
    upload: wgpu::Buffer,
    work: wgpu::Buffer,
    read_back: wgpu::Buffer,
    bindings: wgpu::BindGroup,
}

pub struct Submitter {
    context: Arc<Context>,
    roll_out: wgpu::ComputePipeline,
    uniform_bytes: usize,
    buffers: Option<Buffers>,
    /// The job's tables, then the details of each dispatch of one submission, then its receipt.
    upload: Vec<u32>,
    tables_end: usize,
    ticket: u32,
}

/// The parts of the work buffer, in bytes, that a finished tile is read from.
fn parts(plan: &Plan, pieces: &Range<usize>, kept: usize) -> [Range<usize>; 2] {
    let (ending, stride) = (4 * plan.shared.ending_at as usize, 4 * plan.shared.stride as usize);
    [0..plan.summary_bytes(pieces.len()), ending..ending + kept * stride]
}

fn tiles(commands: &[Command]) -> impl Iterator<Item = &Range<usize>> {
    commands.iter().filter_map(|command| match command {
        Command::Collect(pieces) => Some(pieces),
        Command::Dispatch { .. } => None,
    })
}

impl Submitter {
    pub fn new(
        context: Arc<Context>,
        roll_out: wgpu::ComputePipeline,
        uniform_bytes: usize,
    ) -> Self {
        Self {
            context,
            roll_out,
            uniform_bytes,
            buffers: None,
            upload: vec![],
            tables_end: 0,
            ticket: 0,
        }
    }

    /// Packs a job's data, and notes in `shared` where each part is.
    pub fn load(&mut self, grids: &[[u32; 4]], tables: &Tables, job: &Job, shared: &mut Dispatch) {
        self.upload.clear();
        let mut append = |words: &[u32]| (self.upload.len() as u32, self.upload.extend(words)).0;
        append(grids.as_flattened());
        append(cast_slice(&tables.values));
        shared.starts_at = append(cast_slice(&tables.starts));
        shared.noise_ids_at = append(job.noise_ids);
        if let Some(weighing) = &job.weighing {
            shared.shares_at = self.upload.len() as u32;
            self.upload.extend(weighing.shares.iter().map(|&share| (share as f32).to_bits()));
            shared.told_at = if weighing.told.is_empty() { 0 } else { self.upload.len() as u32 };
            self.upload.extend(weighing.told.iter().map(|&cost| (-cost as f32).to_bits()));
        }
        self.tables_end = self.upload.len().next_multiple_of(UNIFORM_ALIGNMENT);
        shared.ticket = self.next_ticket();
    }

    fn next_ticket(&mut self) -> u32 {
        // Zero is what a new buffer holds.
        self.ticket = self.ticket.checked_add(1).unwrap_or(1);
        self.ticket
    }

    /// Runs `commands`, and adds the tiles that they finish to `partials`.
    pub fn submit(
        &mut self,
        commands: &[Command],
        plan: &Plan,
        resident: &wgpu::BindGroup,
        job: &Job,
        partials: &mut [Partial],
    ) -> Result<()> {
        self.upload.resize(self.tables_end, 0);
        for command in commands {
            if let Command::Dispatch { details, .. } = command {
                self.upload.extend(cast_slice::<_, u32>(std::slice::from_ref(details)));
                self.upload.resize(self.upload.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
            }
        }
        let receipt = [self.next_ticket(); RECEIPT_BYTES / 4];
        self.upload.extend(receipt);
        let (context, upload_bytes) = (&self.context, 4 * self.upload.len());
        require_within(
            "a run's data on this GPU, in bytes",
            context.largest_binding(),
            upload_bytes,
        )?;
        let parts_of = |pieces| parts(plan, pieces, job.kept);
        let results: usize = tiles(commands).flat_map(parts_of).map(|part| part.len()).sum();
        let read_bytes = results + RECEIPT_BYTES;

        // A failure drops the buffers, which may be invalid or still waiting to be mapped.
        let old = self.buffers.take();
        let (buffers, view) = context.guarded(|| {
            let buffers = self.grow(old, [upload_bytes, 4 * plan.work_words, read_bytes]);
            context.queue.write_buffer(&buffers.upload, 0, cast_slice(&self.upload));
            let encoder = self.encode(commands, &buffers, resident, parts_of)?;
            #[cfg(test)]
            let encoder = match spy::breaks(Event::Submission) {
                true => context.device.create_command_encoder(&Default::default()),
                false => encoder,
            };
            let view = read(context, encoder, &buffers.read_back, read_bytes)?;
            Ok((buffers, view))
        })??;
        let view = view.map_err(|why| context.lose(why))?;
        if view[results..] != *cast_slice::<_, u8>(&receipt) {
            return Err(Error::Gpu(NOT_RUN.into()));
        }

        let mut rest: &[u8] = &view;
        for pieces in tiles(commands) {
            let [summaries, kept] = parts_of(pieces).map(|part| {
                let (taken, after) = rest.split_at(part.len());
                rest = after;
                taken
            });
            collect(plan, job, pieces.clone(), cast_slice(summaries), cast_slice(kept), partials)?;
        }
        drop(view);
        context.guarded(|| buffers.read_back.unmap())?;
        self.buffers = Some(buffers);
        Ok(())
    }

    /// Keeps each buffer that is large enough. Within one job the work buffer always is.
    fn grow(&self, old: Option<Buffers>, bytes: [usize; 3]) -> Buffers {
        let context = &self.context;
        let fitting = |old: &Buffers, i: usize| {
            Some([&old.upload, &old.work, &old.read_back][i].clone())
                .filter(|kept| kept.size() >= bytes[i] as u64)
        };
        let old = match old {
            Some(old) if (0..3).all(|i| fitting(&old, i).is_some()) => return old,
            other => other,
        };
        let kept = |i: usize| fitting(old.as_ref()?, i);
        let get = |i: usize, usage| kept(i).unwrap_or_else(|| context.buffer(bytes[i], usage));
        let upload = get(0, Usage::UNIFORM | Usage::STORAGE | Usage::COPY_DST | Usage::COPY_SRC);
        let work = get(1, Usage::STORAGE | Usage::COPY_SRC);
        let views = [
            (&upload, size_of::<Dispatch>()),
            (&upload, self.uniform_bytes),
            (&upload, 0),
            (&work, 0),
        ];
        let bindings = context.bind(&context.layout, &views);
        Buffers { upload, work, read_back: get(2, Usage::MAP_READ | Usage::COPY_DST), bindings }
    }

    fn encode<'a>(
        &self,
        commands: &'a [Command],
        buffers: &Buffers,
        resident: &wgpu::BindGroup,
        parts_of: impl Fn(&'a Range<usize>) -> [Range<usize>; 2],
    ) -> Result<wgpu::CommandEncoder> {
        let mut encoder = self.context.device.create_command_encoder(&Default::default());
        let (mut details_at, mut read_at) = (self.tables_end, 0);
        for run in commands.split_inclusive(|command| matches!(command, Command::Collect(_))) {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            pass.set_bind_group(1, resident, &[]);
            for command in run {
                let Command::Dispatch { stage, groups: [across, pieces], .. } = command else {
                    break;
                };
                pass.set_pipeline(match stage {
                    Stage::RollOut => &self.roll_out,
                    fixed => self.context.stage(*fixed)?,
                });
                pass.set_bind_group(0, &buffers.bindings, &[4 * details_at as u32]);
                pass.dispatch_workgroups(*across, *pieces, 1);
                details_at += UNIFORM_ALIGNMENT;
            }
            drop(pass);
            for part in tiles(run).flat_map(&parts_of).filter(|part| !part.is_empty()) {
                let (from, bytes) = (part.start as u64, part.len() as u64);
                encoder.copy_buffer_to_buffer(
                    &buffers.work,
                    from,
                    &buffers.read_back,
                    read_at,
                    bytes,
                );
                read_at += bytes;
            }
        }
        let (receipt_at, bytes) = (4 * details_at as u64, RECEIPT_BYTES as u64);
        encoder.copy_buffer_to_buffer(
            &buffers.upload,
            receipt_at,
            &buffers.read_back,
            read_at,
            bytes,
        );
        Ok(encoder)
    }
}

/// Submits, waits, and maps the first bytes of a buffer. The inner error says why the device is
/// gone. After an interruption the device finishes unheeded, and wgpu then frees the buffers.
fn read(
    context: &Context,
    encoder: wgpu::CommandEncoder,
    buffer: &wgpu::Buffer,
    bytes: usize,
) -> Result<Result<wgpu::BufferView, String>> {
    let (range, (send, receive)) = (..bytes as u64, mpsc::sync_channel(1));
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, range, move |outcome| {
        _ = send.send(outcome)
    });
    let submission_index = context.queue.submit([encoder.finish()]);
    let wait = wgpu::PollType::Wait { submission_index, timeout: Some(WAIT) };
    let start = Instant::now();
    while let Err(error) = context.device.poll(wait.clone()) {
        if !matches!(error, wgpu::PollError::Timeout) || start.elapsed() > TIMEOUT {
            return Ok(Err(error.to_string()));
        }
        interrupt::check()?;
    }
    // Another thread that polls the same device may be the one that runs the callback.
    let mapped = receive.recv_timeout(Duration::from_secs(2)).ok().and_then(Result::ok);
    let view = mapped.and_then(|()| buffer.get_mapped_range(range).ok());
    Ok(view.ok_or("its results could not be read".into()))
}
