//! One round trip to the device: one upload, one submission, one read-back.

use std::ops::Range;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use bytemuck::cast_slice;

use super::context::Context;
use super::dispatch::Dispatch;
use super::plan::{Command, Plan};
use super::recording::{Buffers, Outline, RECEIPT_BYTES, Step, UNIFORM_ALIGNMENT};
use super::summary::{NOT_RUN, collect};
#[cfg(test)]
use super::tests::spy::{self, Event};
use crate::backend::{Job, Partial};
use crate::common::interrupt;
use crate::error::{Error, Result, require_within};
use crate::program::Tables;

/// Long, because some drivers compile a shader only when it first runs.
const TIMEOUT: Duration = Duration::from_secs(120);
/// A wait for the device is made of waits this long, so that it can be interrupted.
const WAIT: Duration = Duration::from_millis(25);
/// The host polls for this long before it sleeps, since waking takes longer than a small cycle.
const SPIN: Duration = Duration::from_millis(2);

pub struct Submitter {
    context: Arc<Context>,
    roll_out: wgpu::ComputePipeline,
    uniform_bytes: usize,
    buffers: Option<Buffers>,
    /// The last submission's commands, recorded again for `buffers` while the device was busy.
    recorded: Option<(Outline, wgpu::CommandBuffer)>,
    /// The job's tables, then the details of each dispatch of one submission, then its receipt.
    upload: Vec<u32>,
    tables_end: usize,
    ticket: u32,
}

/// The parts of the work buffer, in bytes, that a finished tile is read from.
fn parts(plan: &Plan, pieces: &Range<usize>, kept: usize) -> [Range<usize>; 2] {
    let ending = 4 * plan.shared.ending_at as usize;
    let stride = 4 * plan.shared.stride as usize;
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
            recorded: None,
            upload: vec![],
            tables_end: 0,
            ticket: 0,
        }
    }

    /// Packs a job's data, and notes in `shared` where each part is.
    pub fn load(&mut self, grids: &[[u32; 4]], tables: &Tables, job: &Job, shared: &mut Dispatch) {
        self.upload.clear();
        let mut append = |words: &[u32]| {
            let start = self.upload.len() as u32;
            self.upload.extend(words);
            start
        };
        append(grids.as_flattened());
        append(cast_slice(&tables.values));
        shared.starts_at = append(cast_slice(&tables.starts));
        shared.noise_ids_at = append(job.noise_ids);
        if let Some(reweighting) = &job.reweighting {
            shared.probabilities_at = self.upload.len() as u32;
            self.upload.extend(reweighting.probabilities.iter().map(|&own| (own as f32).to_bits()));
            shared.offsets_at =
                if reweighting.offsets.is_empty() { 0 } else { self.upload.len() as u32 };
            self.upload
                .extend(reweighting.offsets.iter().map(|&offset| (-offset as f32).to_bits()));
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
        let parts_of = |pieces| parts(plan, pieces, job.kept);
        let mut outline =
            Outline { tables: self.tables_end, steps: vec![], resident: resident.clone() };
        self.upload.resize(self.tables_end, 0);
        for command in commands {
            match command {
                Command::Dispatch { stage, groups, details, .. } => {
                    outline.steps.push(Step::Dispatch(*stage, *groups));
                    self.upload.extend(cast_slice::<_, u32>(std::slice::from_ref(details)));
                    self.upload.resize(self.upload.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
                }
                Command::Collect(pieces) => {
                    let parts = parts_of(pieces).into_iter().filter(|part| !part.is_empty());
                    outline.steps.extend(parts.map(Step::Read));
                }
            }
        }
        let receipt = [self.next_ticket(); RECEIPT_BYTES / 4];
        self.upload.extend(receipt);
        let (context, upload_bytes) = (self.context.clone(), 4 * self.upload.len());
        require_within(
            "a run's data on this GPU, in bytes",
            context.largest_binding(),
            upload_bytes,
        )?;
        let results: usize = tiles(commands).flat_map(parts_of).map(|part| part.len()).sum();
        let read_bytes = results + RECEIPT_BYTES;

        // A failure drops the buffers, which may be invalid or still waiting to be mapped.
        let buffers = match self.buffers.take() {
            Some(buffers) if buffers.hold([upload_bytes, 4 * plan.work_words, read_bytes]) => {
                buffers
            }
            old => {
                self.recorded = None;
                let bytes = [upload_bytes, 4 * plan.work_words, read_bytes];
                context.guarded(|| Buffers::new(&context, old, bytes, self.uniform_bytes))?
            }
        };
        let view = context.guarded(|| self.round_trip(outline, &buffers, read_bytes))??;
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

    /// Sends the upload, runs the commands, and maps the first bytes of the read-back. After an
    /// interruption the device finishes unheeded, and wgpu then frees the buffers.
    fn round_trip(
        &mut self,
        outline: Outline,
        buffers: &Buffers,
        read_bytes: usize,
    ) -> Result<wgpu::BufferView> {
        let (context, upload) = (&*self.context, cast_slice::<_, u8>(&self.upload));
        let unreadable = || context.lose("its memory could not be mapped");
        let staging = buffers.staging.get_mapped_range_mut(..upload.len() as u64);
        staging.map_err(|_| unreadable())?.copy_from_slice(upload);
        buffers.staging.unmap();
        let commands = match self.recorded.take() {
            Some((last, commands)) if last == outline => commands,
            _ => outline.record(context, &self.roll_out, buffers)?,
        };
        #[cfg(test)]
        let commands = if spy::breaks(Event::Submission) {
            context.device.create_command_encoder(&Default::default()).finish()
        } else {
            commands
        };
        let submission = context.queue.submit([commands]);

        let (range, (send, mapped)) = (..read_bytes as u64, mpsc::sync_channel(2));
        let note = move |outcome: Result<(), _>| _ = send.send(outcome.is_ok());
        buffers.staging.map_async(wgpu::MapMode::Write, .., note.clone());
        buffers.read_back.map_async(wgpu::MapMode::Read, range, note);
        let again = outline.record(context, &self.roll_out, buffers)?;
        self.recorded = Some((outline, again));
        if !wait(context, submission, &mapped)? {
            return Err(unreadable());
        }
        buffers.read_back.get_mapped_range(range).map_err(|_| unreadable())
    }
}

/// Waits for a submission, and tells whether both of its buffers were then mapped.
fn wait(
    context: &Context,
    submission_index: Option<wgpu::SubmissionIndex>,
    mapped: &mpsc::Receiver<bool>,
) -> Result<bool> {
    let (start, mut first) = (Instant::now(), None);
    while first.is_none() && start.elapsed() < SPIN {
        // A software adapter needs the core.
        std::thread::yield_now();
        let polled = context.device.poll(wgpu::PollType::Poll);
        polled.map_err(|error| context.lose(error.to_string()))?;
        first = mapped.try_recv().ok();
    }
    let wait = wgpu::PollType::Wait { submission_index, timeout: Some(WAIT) };
    while first.is_none()
        && let Err(error) = context.device.poll(wait.clone())
    {
        if !matches!(error, wgpu::PollError::Timeout) || start.elapsed() > TIMEOUT {
            return Err(context.lose(error.to_string()));
        }
        interrupt::check()?;
    }
    // Another thread that polls the same device may be the one that runs a callback.
    let next = || mapped.recv_timeout(Duration::from_secs(2)) == Ok(true);
    Ok(first.unwrap_or_else(next) && next())
}
