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
use crate::backend::{Job, Partial, Runner, Weighing};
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
    waiting: Waiting<S>,
    hardware: Hardware,
    memory: Granted,
}

/// Paths that have been rolled out, and await weights that depend on all of them.
struct Waiting<S: Simd> {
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
            waiting: Waiting { simd, tasks, columns: 0, log_weights, gaps, members },
            kernel,
            hardware,
            memory: Granted::default(),
        })
    }
}

/// The workers of one run.
struct Crew<'a, S: Simd> {
    workers: &'a [Mutex<Worker<S>>],
    run: &'a Shared<'a>,
    has_long_blocks: bool,
}

impl<S: Simd> Crew<'_, S> {
    /// Does `tasks`, which are `work` in all, on as many of the workers as that is worth.
    fn share(
        &self,
        (tasks, work): (Range<usize>, usize),
        body: impl Fn(&mut Worker<S>, usize) + Sync,
    ) {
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

impl<S: Simd> Runner for Cpu<S> {
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        let Self { kernel, tapes, tables, workers, pending, waiting, hardware, memory, .. } = self;
        kernel.tabulate(|problem| job.scope(problem), job.starts, tables);
        let signal = interrupt::Signal::current();
        let (run, program) = (&Shared { job, kernel, tapes, tables, signal }, &kernel.program);
        let columns = program.columns();

        // More tasks balance better, and fewer merge faster; the square root serves both.
        let balanced = job.paths.len().div_ceil(lanes::<S>()).isqrt().div_ceil(4);
        let brief = (WORK_PER_TASK / lanes::<S>() / self.work_per_path).max(1);
        let width = lanes::<S>() * balanced.min(brief);
        let (tasks, paths) = (job.pieces(width), job.total_paths());
        let mut work = paths.saturating_mul(self.work_per_path);
        let threads = if work < 2 * WORK_PER_THREAD { 1 } else { hardware.count_threads() };
        workers.resize_with(workers.len().max(threads), || Mutex::new(Worker::new(waiting.simd)));
        let has_long_blocks = self.work_per_path > LONG_BLOCK / lanes::<S>();
        let crew = Crew { workers: &workers[..threads], run, has_long_blocks };
        let wave = (PENDING_BYTES / (24 * columns + 512)).max(2 * threads).min(tasks);
        let stores = (4 * tasks * width).saturating_mul(columns) <= STORED_BYTES;
        let stored = 1 + if stores { columns } else { program.results() };
        let buffers = [
            (threads, Worker::<S>::bytes(run)),
            (wave, (width * job.kept).saturating_mul(8).saturating_add(24 * columns)),
            (job.weighing.map_or(0, |_| tasks * width), 4 * (stored + 2)),
        ];
        let bytes = buffers.iter().map(|&(count, each)| count.saturating_mul(each));
        memory.require("rolling the paths out", bytes.fold(0, usize::saturating_add))?;
        if let Some(weighing) = &job.weighing {
            waiting.allocate(tasks, width, stored);
            crew.share((0..tasks, work), |worker, task| {
                let mut stored = lock(&waiting.tasks[task]);
                let each =
                    blocks::<S>(job.piece(width, task)).zip(stored.chunks_mut(waiting.columns));
                each.for_each(|(block, columns)| worker.roll_out(run, &block, columns));
            });
            interrupt::check()?;
            flushing_subnormals(|| waiting.temper(job, weighing, width, partials));
            work = if stores { 8 * paths * columns } else { work } / job.group();
        }

        pending.resize_with(pending.len().max(wave), Mutex::default);
        for tasks in spans(0..tasks, wave) {
            let first = tasks.start;
            crew.share((tasks.clone(), work), |worker, task| {
                let (piece, mut partial) = (job.piece(width, task), lock(&pending[task - first]));
                partial.reset(columns);
                if job.weighing.is_none() {
                    blocks::<S>(piece).for_each(|block| worker.run(run, block, &mut partial));
                } else if piece.0 % job.group() == 0 {
                    let stored = lock(&waiting.tasks[task]);
                    for (block, columns) in blocks::<S>(piece).zip(stored.chunks(waiting.columns)) {
                        worker.average(run, &block, columns, &mut partial);
                    }
                }
            });
            interrupt::check()?;
            for (task, partial) in tasks.zip(&*pending) {
                partials[job.piece(width, task).0].merge(&lock(partial));
            }
        }
        Ok(())
    }

    fn description(&self) -> &str {
        &self.hardware.description
    }
}

impl<S: Simd> Waiting<S> {
    fn allocate(&mut self, tasks: usize, width: usize, columns: usize) {
        let zeros = [math::splat(self.simd, 0.0); VECTORS];
        self.columns = columns;
        self.tasks.resize_with(self.tasks.len().max(tasks), Mutex::default);
        for task in &self.tasks[..tasks] {
            lock(task).resize(width / lanes::<S>() * columns, zeros);
        }
    }

    /// Gives the first problem of each group the group's tempered log-weights.
    fn temper(&mut self, job: &Job, weighing: &Weighing, width: usize, partials: &mut [Partial]) {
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
            for path in (0..paths).filter(|_| weighing.combines()) {
                let (block, lane) = (path / lanes::<S>(), path % lanes::<S>());
                let own = log_weights[block..].iter().step_by(blocks);
                members.clear();
                members.extend(own.map(|block| f64::from(reduce::lane::<S>(block, lane))));
                log_weights[block][lane / S::f32s::LEN][lane % S::f32s::LEN] =
                    weighing.combine(path, members) as f32;
            }
            let first = &mut log_weights[..blocks];
            partial.tempered = temper(*simd, weighing, (first, paths), gaps);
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
