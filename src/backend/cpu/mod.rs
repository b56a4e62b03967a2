//! The CPU back end. A step is compiled to a [`tape`] of operations on *blocks* of paths, a few
//! vectors wide. Blocks are grouped into tasks, which threads take in any order and which merge in
//! a fixed one, so the number of threads cannot change a bit of the result.

/// Compiles `$body` as a function of its own for the instruction set. One large function would
/// spill registers and take minutes to build.
macro_rules! kernel {
    ($simd:expr, $body:expr) => {
        $crate::backend::cpu::out_of_line(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}

mod arithmetic;
mod dense;
mod draw;
mod level;
mod lookup;
mod machine;
mod math;
mod pool;
mod reduce;
mod schedule;
mod tape;
mod worker;

pub use level::VectorLevel;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use fearless_simd::{Simd, SimdBase, dispatch};

use self::machine::Shared;
use self::tape::Tapes;
use self::worker::Worker;
use super::{Job, Partial, Runner};
use crate::error::{Result, require_count};
use crate::limits;
use crate::program::{Kernel, Tables};

/// Vectors in a block: enough to fill the pipelines, and few enough to stay in registers.
const VECTORS: usize = 8;
/// With less work than this for each, in lane operations, another thread costs more than it saves.
const WORK_PER_THREAD: usize = 1 << 19;
/// The memory for tasks' results that await merging.
const PENDING_BYTES: usize = 16 << 20;

/// One value for each path of a block.
type Block<S> = [<S as Simd>::f32s; VECTORS];

const fn lanes<S: Simd>() -> usize {
    VECTORS * S::f32s::LEN
}

#[inline(never)]
fn out_of_line<S: Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    simd.vectorize(body)
}

/// Settings of the CPU back end. The default is the widest vectors, on all cores.
#[derive(Clone, Copy, Debug, Default)]
pub struct CpuOptions {
    threads: Option<usize>,
    level: Option<VectorLevel>,
}

impl CpuOptions {
    /// Uses at most this many threads, the caller's among them. The result is the same.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Uses this instruction set. The result changes by rounding.
    pub fn level(self, level: VectorLevel) -> Self {
        Self { level: Some(level), ..self }
    }
}

pub(super) fn compile(kernel: Kernel, options: CpuOptions) -> Result<Box<dyn Runner>> {
    let threads = options.threads.unwrap_or_else(pool::cores);
    require_count("the number of threads", limits::THREADS, threads)?;
    let level = options.level.unwrap_or_else(|| VectorLevel::available()[0]);
    let plural = if threads == 1 { "" } else { "s" };
    let description = format!("cpu ({level}, {threads} thread{plural})");
    Ok(dispatch!(level.token, simd => Cpu::boxed(simd, kernel, threads, description)))
}

/// Treats numbers below 10⁻³⁸ as zero, as GPUs do. Processors take many times longer over them,
/// and any state that decays to zero passes through them.
fn flushing_subnormals(body: impl FnOnce()) {
    // SAFETY: Rust does not define this mode, because the compiler may fold constants as if it
    // were off. The mode is this thread's and is restored on the way out. `body` is safe code with
    // every index checked, runs nothing of the user's, and is right with either rounding.
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    let body = || unsafe { no_denormals::no_denormals(body) };
    body();
}

/// A panic on another thread is raised again by the pool, so poison has nothing to add.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Cpu<S: Simd> {
    kernel: Kernel,
    tapes: Tapes,
    tables: Tables,
    work_per_path: usize,
    workers: Vec<Mutex<Worker<S>>>,
    pending: Vec<Mutex<Partial>>,
    description: String,
}

impl<S: Simd> Cpu<S> {
    #[inline(never)]
    fn boxed(simd: S, kernel: Kernel, threads: usize, description: String) -> Box<dyn Runner> {
        Box::new(Self {
            tapes: Tapes::new(&kernel),
            tables: Tables::default(),
            work_per_path: kernel.work_per_step() * kernel.program.steps,
            workers: (0..threads).map(|_| Mutex::new(Worker::new(simd))).collect(),
            pending: vec![],
            kernel,
            description,
        })
    }
}

impl<S: Simd> Runner for Cpu<S> {
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()> {
        self.kernel.tabulate(job.symbols, job.starts, &mut self.tables);
        let shared = Shared { job, kernel: &self.kernel, tapes: &self.tapes, tables: &self.tables };
        let columns = self.kernel.program.columns();

        // More tasks balance better, and fewer merge faster; the square root serves both.
        let width = lanes::<S>() * job.paths.len().div_ceil(lanes::<S>()).isqrt().div_ceil(4);
        let tasks = job.pieces(width);
        let work = job.total_paths().saturating_mul(self.work_per_path);
        let threads = self.workers.len().min(tasks).min(work / WORK_PER_THREAD).max(1);
        let wave = (PENDING_BYTES / (24 * columns + 256)).max(2 * threads).min(tasks);
        if self.pending.len() < wave {
            self.pending.resize_with(wave, Mutex::default);
        }
        // Allocating here keeps a helper that joins late from doing so in a later cycle.
        self.workers[..threads].iter().for_each(|worker| lock(worker).allocate(&shared));

        for first in (0..tasks).step_by(wave) {
            let pending = &self.pending[..wave.min(tasks - first)];
            let next = AtomicUsize::new(0);
            pool::share(threads, &|seat| {
                let mut worker = lock(&self.workers[seat]);
                let claim = || next.fetch_add(1, Ordering::Relaxed);
                for task in std::iter::repeat_with(claim).take_while(|&task| task < pending.len()) {
                    let (problem, paths) = job.piece(width, first + task);
                    let mut partial = lock(&pending[task]);
                    partial.reset(columns);
                    flushing_subnormals(|| worker.run(&shared, problem, paths, &mut partial));
                }
            });
            for (task, partial) in (first..).zip(pending) {
                partials[job.piece(width, task).0].merge(&lock(partial));
            }
        }
        Ok(())
    }

    fn description(&self) -> &str {
        &self.description
    }
}
