//! Cutting a job to fit a device's memory, its watchdog and its loop limits.
//!
//! Each problem's paths are cut into *pieces*, which one workgroup reduces. A *tile* is as many
//! pieces as fit in the work buffer, and goes through the stages in spans of steps. The work
//! buffer holds a status vector, the pieces' summaries, and then columns of one word for each path:
//! weights, carried values, the ending, and the outputs of a *window* of steps.

use std::ops::Range;

use super::dispatch::Dispatch;
use crate::backend::Job;
use crate::backend::tail::CLASSES;
use crate::common::spans;
use crate::error::{Result, require_within};
use crate::program::Program;

/// Threads in a workgroup. The reductions need a power of four.
pub const WORKGROUP: usize = 64;
/// Vectors of a piece's summary before those of its tail.
pub const TAIL_AT: usize = 3;
/// The same before those of its columns.
pub const HEADER: usize = TAIL_AT + CLASSES / 4;
/// The size of the work buffer, if the device allows it.
const WORK_BYTES: usize = 64 << 20;
/// Operations in one dispatch: some tens of milliseconds on a weak GPU, far below any watchdog.
const DISPATCH_WORK: u64 = 1 << 33;
/// The same for a software adapter, which would take ten seconds over that much. Nothing stops a
/// dispatch, so the call after an interrupted one has to wait for it.
const SOFTWARE_DISPATCH_WORK: u64 = 1 << 29;
/// Fewer paths than this do not fill a GPU, and take as long as this many.
const FULL_DEVICE: usize = 4096;
/// Loop passes in one thread. Debian 12's lavapipe silently stops at 65,535.
const LOOP_PASSES: usize = 30_000;
/// Workgroups along one axis of a dispatch.
const MOST_GROUPS: usize = 65_535;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Combine,
    Temper,
    Weigh,
    Average,
    /// The one that is compiled for each Program.
    RollOut,
}

#[derive(Clone, Debug)]
pub enum Command {
    Dispatch {
        stage: Stage,
        groups: [u32; 2],
        details: Dispatch,
        work: u64,
    },
    /// Reads back the finished tile of these pieces.
    Collect(Range<usize>),
}

/// What one path costs in one step, and how many paths run together.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub operations: usize,
    pub loop_passes: usize,
    /// It divides [`WORKGROUP`].
    pub paths_per_workgroup: usize,
}

/// What a device can take at once.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// The largest buffer that a shader can be given.
    pub bytes: usize,
    /// The operations of one dispatch.
    pub work: u64,
}

impl Capacity {
    pub fn new(largest_binding: usize, is_software: bool) -> Self {
        let work = if is_software { SOFTWARE_DISPATCH_WORK } else { DISPATCH_WORK };
        Self { bytes: largest_binding, work }
    }

    /// How many times one dispatch can do these operations on this many lanes.
    fn repeats(self, operations: usize, lanes: usize) -> usize {
        usize::try_from(self.work / operations as u64 / lanes as u64).unwrap_or(usize::MAX)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub width: usize,
    pub pieces_per_tile: usize,
    pub work_words: usize,
    /// The fields that all of the job's dispatches share.
    pub shared: Dispatch,
    window: usize,
    span: usize,
    results: usize,
    outputs: usize,
    load: Load,
    /// The pieces that must be in one tile, since their weights depend on each other.
    unit: usize,
    stages_before_weighing: &'static [Stage],
}

/// Spans and windows start on a multiple of this, where every batch of normals starts too.
const STEP_UNIT: usize = 4;

impl Plan {
    pub fn new(program: &Program, load: Load, job: &Job, capacity: Capacity) -> Result<Self> {
        let steps = program.steps;
        let results = program.results();
        let outputs = program.roots.outputs.len();
        let summary_words = 4 * (HEADER + program.columns());
        let fixed_columns = 2 + program.carried() + results;
        let keeps_outputs = job.kept > 1 + results;
        let least_steps = if keeps_outputs { steps } else { STEP_UNIT };
        // The words of a piece that stores the outputs of some steps.
        let piece_words = |width: usize, steps: usize| {
            width.saturating_mul(fixed_columns + steps * outputs).saturating_add(summary_words)
        };
        let least = |width: usize| piece_words(width, least_steps);
        let unit_of = |width: usize| match job.reweighting {
            Some(_) => job.group() * job.paths.len().div_ceil(width),
            None => 1,
        };

        // Narrow pieces spread a small job over more workgroups; wide ones shrink the read-back.
        let widest = (job.paths.len().next_power_of_two() / 16).clamp(4096, 16_384);
        let widest = widest.min(job.paths.len().next_multiple_of(WORKGROUP));
        let narrowest = if job.reweighting.is_some() { widest } else { WORKGROUP };
        let needed = least(narrowest).saturating_mul(4 * unit_of(narrowest)).saturating_add(16);
        require_within(
            "the GPU memory for paths that are weighed together, in bytes",
            capacity.bytes,
            needed,
        )?;
        let budget = WORK_BYTES.max(needed.saturating_mul(2)).min(capacity.bytes) / 4 - 4;
        let most_lanes = capacity.repeats(load.operations, STEP_UNIT);
        let mut width = widest;
        while width > narrowest && (least(width) > budget || width > most_lanes) {
            width = width.next_power_of_two() / 2;
        }
        let unit = unit_of(width);
        let whole = |pieces: usize| (pieces / unit).max(1) * unit;
        let most_pieces = whole(job.pieces(width).min(MOST_GROUPS).min(most_lanes / width));

        // Storing every step's outputs beats a second roll-out, unless it starves the device.
        let stored = budget / piece_words(width, steps);
        let fills_device =
            stored >= most_pieces || (stored >= unit && stored * width >= 4 * FULL_DEVICE);
        if keeps_outputs {
            require_within("the values kept of a path on a GPU", MOST_GROUPS, program.columns())?;
        }
        let (pieces, window) =
            if keeps_outputs || (fills_device && program.columns() <= MOST_GROUPS) {
                (whole(stored).min(most_pieces), steps)
            } else {
                let pieces = whole(budget / 8 / least(width)).min(most_pieces);
                let columns = (budget / pieces - summary_words) / width - fixed_columns;
                let fitting = columns.min(MOST_GROUPS - results) / outputs.max(1);
                (pieces, if outputs == 0 { steps } else { whole_units(fitting).min(steps) })
            };

        let stride = pieces * width;
        let in_time = capacity.repeats(load.operations, stride.max(FULL_DEVICE));
        let weights_at = 4 + pieces * summary_words;
        let ending_at = weights_at + (1 + program.carried()) * stride;
        let shared = Dispatch {
            key: job.key.words(),
            first_path: job.paths.start as u32,
            paths: job.paths.len() as u32,
            pieces_per_problem: job.paths.len().div_ceil(width) as u32,
            width: width as u32,
            stride: stride as u32,
            steps: steps as u32,
            weights_at: weights_at as u32,
            carried_at: (weights_at + stride) as u32,
            ending_at: ending_at as u32,
            summary_size: summary_words as u32 / 4,
            probe_passes: 2,
            members: job.group() as u32,
            ..Dispatch::default()
        };
        Ok(Self {
            width,
            pieces_per_tile: pieces,
            work_words: ending_at + (1 + results + window * outputs) * stride,
            shared: job.reweighting.as_ref().map_or(shared, |reweighting| shared.with(reweighting)),
            window,
            span: whole_units(in_time.min(LOOP_PASSES / load.loop_passes)),
            results,
            outputs,
            load,
            unit,
            stages_before_weighing: match &job.reweighting {
                Some(reweighting) if reweighting.combines() => &[Stage::Combine, Stage::Temper],
                Some(_) => &[Stage::Temper],
                None => &[],
            },
        })
    }

    /// The bytes of the status vector and of the summaries of a tile of `pieces`.
    pub fn summary_bytes(&self, pieces: usize) -> usize {
        16 * (1 + pieces * self.shared.summary_size as usize)
    }

    /// Gives `emit` the commands for one tile, in order.
    pub fn tile(
        &self,
        pieces: Range<usize>,
        emit: &mut impl FnMut(Command) -> Result<()>,
    ) -> Result<()> {
        let shared = Dispatch { first_piece: pieces.start as u32, ..self.shared };
        let (steps, lanes) = (shared.steps as usize, pieces.len() * self.width);
        let column_at = |column: usize| shared.ending_at + (1 + column as u32) * shared.stride;
        let command = |stage, across: usize, details, work: u64| Command::Dispatch {
            stage,
            groups: [across as u32, pieces.len() as u32],
            details,
            work: work * lanes.max(FULL_DEVICE) as u64,
        };
        let roll_out = |window: Range<usize>| {
            spans(window.clone(), self.span).map(move |span| {
                let outputs_at =
                    column_at(self.results + (span.start - window.start) * self.outputs);
                let (first_step, end_step) = (span.start as u32, span.end as u32);
                let details = Dispatch { first_step, end_step, outputs_at, ..shared };
                command(
                    Stage::RollOut,
                    self.width / self.load.paths_per_workgroup,
                    details,
                    span.len() as u64 * self.load.operations as u64,
                )
            })
        };
        let average = |stored_at: usize, columns: Range<usize>| {
            let outputs_at = column_at(stored_at);
            let first_column = columns.start as u32;
            let details = Dispatch { outputs_at, first_column, ..shared };
            command(Stage::Average, columns.len(), details, 8 * columns.len() as u64)
        };
        let column_of = |step: usize| self.results + step * self.outputs;

        spans(0..steps, self.window).flat_map(roll_out).try_for_each(&mut *emit)?;
        for &stage in self.stages_before_weighing {
            let across =
                if stage == Stage::Combine { shared.paths.div_ceil(WORKGROUP as u32) } else { 1 };
            let groups = [across, (pieces.len() / self.unit) as u32];
            emit(Command::Dispatch { stage, groups, details: shared, work: 500 * lanes as u64 })?;
        }
        emit(command(Stage::Weigh, 1, shared, 20))?;
        if self.window == steps {
            emit(average(0, 0..column_of(steps)))?;
        } else {
            emit(average(0, 0..self.results))?;
            for window in spans(0..steps, self.window) {
                roll_out(window.clone()).try_for_each(&mut *emit)?;
                emit(average(self.results, column_of(window.start)..column_of(window.end)))?;
            }
        }
        emit(Command::Collect(pieces))
    }
}

fn whole_units(steps: usize) -> usize {
    (steps / STEP_UNIT).max(1) * STEP_UNIT
}
