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
mod reduce;
mod ring;
mod runner;
mod schedule;
mod tape;
mod temper;
mod worker;

pub use level::VectorLevel;

use fearless_simd::{Simd, SimdBase, dispatch};

use self::runner::Cpu;
use super::Runner;
use crate::common::pool;
use crate::error::{Result, require_count};
use crate::limits;
use crate::program::Kernel;

/// Vectors in a block: enough to fill the pipelines, and few enough to stay in registers.
const VECTORS: usize = 8;
/// One value for each path of a block.
type Block<S> = [<S as Simd>::f32s; VECTORS];

const fn lanes<S: Simd>() -> usize {
    VECTORS * S::f32s::LEN
}

#[inline(never)]
fn out_of_line<S: Simd, T>(simd: S, body: impl FnOnce() -> T) -> T {
    simd.vectorize(body)
}

/// Settings of the CPU back end. The default is the widest vectors, on all the cores that the
/// calling thread may use.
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
    require_count("the number of threads", limits::THREADS, options.threads.unwrap_or(1))?;
    let level = options.level.unwrap_or_else(|| VectorLevel::available()[0]);
    let mut hardware =
        Hardware { level, chosen_threads: options.threads, threads: 0, description: String::new() };
    hardware.count_threads();
    Ok(dispatch!(level.token, simd => Cpu::boxed(simd, kernel, hardware)))
}

/// What a runner works with.
struct Hardware {
    level: VectorLevel,
    chosen_threads: Option<usize>,
    threads: usize,
    description: String,
}

impl Hardware {
    /// The threads for a run. The default follows the caller, which need not be the builder.
    fn count_threads(&mut self) -> usize {
        let threads = self.chosen_threads.unwrap_or_else(|| pool::cores().min(limits::THREADS));
        if threads != self.threads {
            let plural = if threads == 1 { "" } else { "s" };
            self.description = format!("cpu ({}, {threads} thread{plural})", self.level);
            self.threads = threads;
        }
        threads
    }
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
