//! Sharing a job among threads.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use fearless_simd::prelude::*;

use super::machine::Shared;
use super::tape::Tapes;
use super::temper::temper;
use super::worker::{Worker, blocks};
use super::{Block, Hardware, VECTORS, flushing_subnormals, lanes, math, reduce};
use crate::backend::{Job, Partial, Reweighting, Runner};
use crate::common::pool::{self, lock};
use crate::common::{interrupt, spans};
use crate::error::{Granted, Result};
use crate::program::{Kernel, Tables};

/// With less work than this for each, in lane operations, another thread costs more than it saves.
const WORK_PER_THREAD: usize = 1 << 19;
/// A task is at most this much work, or else one block: some milliseconds. An interruption, and a
/// caller that has run out of tasks, wait for those in hand.
const WORK_PER_TASK: usize = 1 << 28;
/// A block of more work than this takes too long for an interruption to wait for its end.
const LONG_BLOCK: usize = 4 * WORK_PER_TASK;
/// The memory for tasks' results that await merging.
const PENDING_BYTES: usize = 16 << 20;
/// The memory for outputs that await their weights. Any more are rolled out again.
const STORED_BYTES: usize = 64 << 20;

pub struct Cpu<S: Simd> {
    kernel: Kernel,
    tapes: Tapes,
    tables: Tables,
    work_per_path: usize,
    workers: Vec<Mutex<Worker<S>>>,
    pending: Vec<Mutex<Partial>>,
    stored: Stored<S>,
    hardware: Hardware,
    memory: Granted,
}

/// Paths that have been rolled out, and await weights that depend on all of them.
struct Stored<S: Simd> {
    simd: S,
    /// For each task, the columns of each of its blocks.
    tasks: Vec<Mutex<Vec<Block<S>>>>,
    columns: usize,
    /// One group's log-weights, a member after another.
    log_weights: Vec<Block<S>>,
    gaps: Vec<Block<S>>,
    members: Vec<f64>,
}

impl<S: Simd> Cpu<S> {
    #[inline(never)]
    pub(super) fn boxed(simd: S, kernel: Kernel, hardware: Hardware) -> Box<dyn Runner> {
        let (tasks, log_weights, gaps, members) = Default::default();
        Box::new(Self {
            tapes: Tapes::new(&kernel),
            tables: Tables::default(),
            work_per_path: kernel.work_per_step().saturating_mul(kernel.program.steps),
            workers: vec![],
            pending: vec![],
            stored: Stored { simd, tasks, columns: 0, log_weights, gaps, members },
            kernel,
            hardware,
            memory: Granted::default(),
        })
    }
}

/// The workers of one run.
struct Workers<'a, S: Simd> {
    workers: &'a [Mutex<Worker<S>>],
    run: &'a Shared<'a>,
    has_long_blocks: bool,
}

impl<S: Simd> Workers<'_, S> {
    /// Does `tasks`, which are `work` in all, on as many of the workers as that is worth.
    fn share(&self, tasks: Range<usize>, work: usize, body: impl Fn(&mut Worker<S>, usize) + Sync) {
        let Self { workers, run, has_long_blocks } = *self;
        let threads = workers.len().min(tasks.len()).min(work / WORK_PER_THREAD).max(1);
        // Allocating here keeps a helper that joins late from doing so in a later cycle.
        workers[..threads].iter().for_each(|worker| lock(worker).allocate(run));
        let next = AtomicUsize::new(tasks.start);
        let take_tasks = |seat: usize| {
            let mut worker = lock(&workers[seat]);
            while !interrupt::is_requested()
                && let task = next.fetch_add(1, Ordering::Relaxed)
                && task < tasks.end
            {
                flushing_subnormals(|| body(&mut worker, task));
            }
        };
        if has_long_blocks {
            interrupt::supervise(|| pool::share(threads, &take_tasks));
        } else {
            pool::share(threads, &take_tasks);
        }
    }
}

/// How a job is cut into tasks.
#[derive(Clone, Copy)]
struct Tasks {
    count: usize,
    /// The paths in each.
    width: usize,
    /// How many of them may await merging.
    wave: usize,
}

impl<S: Simd> Workers<'_, S> {
    /// Rolls out all paths, and stores their columns to await a reweighting.
    fn roll_out(&self, tasks: Tasks, work: usize, stored: &Stored<S>) -> Result<()> {
        let run = self.run;
        self.share(0..tasks.count, work, |worker, task| {
            let mut columns = lock(&stored.tasks[task]);
            let blocks = blocks::<S>(run.job.piece(tasks.width, task));
            for (block, columns) in blocks.zip(columns.chunks_mut(stored.columns)) {
                worker.roll_out(run, &block, columns);
            }
        });
        interrupt::check()
    }

    /// Adds all paths to `partials`. Unless they are `stored`, each block is rolled out just
    /// before it is summed, and so stays in the cache.
    fn reduce(
        &self,
        tasks: Tasks,
        work: usize,
        stored: Option<&Stored<S>>,
        pending: &[Mutex<Partial>],
        partials: &mut [Partial],
    ) -> Result<()> {
        let (run, job) = (self.run, self.run.job);
        for wave in spans(0..tasks.count, tasks.wave) {
            self.share(wave.clone(), work, |worker, task| {
                let piece @ (problem, _) = &job.piece(tasks.width, task);
                let blocks = blocks::<S>(piece.clone());
                let mut partial = lock(&pending[task - wave.start]);
                partial.reset(run.kernel.program.columns());
                match stored {
                    None => blocks.for_each(|block| worker.run(run, block, &mut partial)),
                    Some(stored) if problem % job.group() == 0 => {
                        let columns = lock(&stored.tasks[task]);
                        for (block, columns) in blocks.zip(columns.chunks(stored.columns)) {
                            worker.average(run, &block, columns, &mut partial);
                        }
                    }
                    Some(_) => {}
                }
            });
            interrupt::check()?;
            for (task, partial) in wave.zip(pending) {
                let (problem, _) = job.piece(tasks.width, task);
                partials[problem].merge(&lock(partial));
            }
        }
        Ok(())
    }
}

impl<S: Simd> Runner for Cpu<S> {
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        let Self { kernel, tapes, tables, workers, pending, stored, hardware, memory, .. } = self;
        kernel.tabulate(|problem| job.scope(problem), job.starts, tables);
        let signal = interrupt::Signal::current();
        let run = &Shared { job, kernel, tapes, tables, signal };
        let columns = kernel.program.columns();

        let work = job.total_paths().saturating_mul(self.work_per_path);
        let threads = if work < 2 * WORK_PER_THREAD { 1 } else { hardware.count_threads() };
        // More tasks balance better, and fewer merge faster; the square root serves both.
        let balanced = job.paths.len().div_ceil(lanes::<S>()).isqrt().div_ceil(4);
        let brief = (WORK_PER_TASK / lanes::<S>() / self.work_per_path).max(1);
        let width = lanes::<S>() * balanced.min(brief);
        let count = job.pieces(width);
        let wave = (PENDING_BYTES / (24 * columns + 512)).max(2 * threads).min(count);
        let tasks = Tasks { count, width, wave };

        let stores_outputs = (4 * count * width).saturating_mul(columns) <= STORED_BYTES;
        let stored_columns = 1 + if stores_outputs { columns } else { kernel.program.results() };
        let buffers = [
            (threads, Worker::<S>::bytes(run)),
            (wave, (width * job.kept).saturating_mul(8).saturating_add(24 * columns)),
            (job.reweighting.map_or(0, |_| count * width), 4 * (stored_columns + 2)),
        ];
        let bytes = buffers.iter().map(|&(count, each)| count.saturating_mul(each));
        memory.require("rolling the paths out", bytes.fold(0, usize::saturating_add))?;
        workers.resize_with(workers.len().max(threads), || Mutex::new(Worker::new(stored.simd)));
        pending.resize_with(pending.len().max(wave), Mutex::default);
        let has_long_blocks = self.work_per_path > LONG_BLOCK / lanes::<S>();
        let workers = Workers { workers: &workers[..threads], run, has_long_blocks };

        let Some(reweighting) = &job.reweighting else {
            return workers.reduce(tasks, work, None, pending, partials);
        };
        stored.allocate(count, width, stored_columns);
        workers.roll_out(tasks, work, stored)?;
        flushing_subnormals(|| stored.reweight(job, reweighting, width, partials));
        let work = if stores_outputs { 8 * job.total_paths() * columns } else { work };
        workers.reduce(tasks, work / job.group(), Some(stored), pending, partials)
    }

    fn description(&self) -> &str {
        &self.hardware.description
    }
}

impl<S: Simd> Stored<S> {
    fn allocate(&mut self, tasks: usize, width: usize, columns: usize) {
        let zeros = [math::splat(self.simd, 0.0); VECTORS];
        self.columns = columns;
        self.tasks.resize_with(self.tasks.len().max(tasks), Mutex::default);
        for task in &self.tasks[..tasks] {
            lock(task).resize(width / lanes::<S>() * columns, zeros);
        }
    }

    /// Gives the first problem of each group the group's tempered log-weights.
    fn reweight(
        &mut self,
        job: &Job,
        reweighting: &Reweighting,
        width: usize,
        partials: &mut [Partial],
    ) {
        let Self { simd, columns, log_weights, gaps, members, .. } = self;
        let paths = job.paths.len();
        let (tasks, blocks) = (paths.div_ceil(width), paths.div_ceil(lanes::<S>()));
        let groups = self.tasks.chunks(tasks * job.group());
        for (partial, group) in partials.iter_mut().step_by(job.group()).zip(groups) {
            log_weights.clear();
            for (member, tasks) in group.chunks(tasks).enumerate() {
                tasks
                    .iter()
                    .for_each(|task| log_weights.extend(lock(task).iter().step_by(*columns)));
                log_weights.truncate((member + 1) * blocks);
            }
            for path in (0..paths).filter(|_| reweighting.combines()) {
                let (block, lane) = (path / lanes::<S>(), path % lanes::<S>());
                let own = log_weights[block..].iter().step_by(blocks);
                members.clear();
                members.extend(own.map(|block| f64::from(reduce::lane::<S>(block, lane))));
                log_weights[block][lane / S::f32s::LEN][lane % S::f32s::LEN] =
                    reweighting.combine(path, members) as f32;
            }
            let first = &mut log_weights[..blocks];
            partial.tempered = temper(*simd, reweighting.tempering, first, paths, gaps);
            for (task, tempered) in group.iter().zip(first.chunks(width / lanes::<S>())) {
                let mut stored = lock(task);
                stored
                    .iter_mut()
                    .step_by(*columns)
                    .zip(tempered)
                    .for_each(|(own, new)| *own = *new);
            }
        }
    }
}
