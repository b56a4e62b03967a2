//! Running Programs. A back end draws noise, rolls out paths, weighs them and averages, and gives
//! a [`Partial`] for each problem. It knows nothing about control.

mod auto;
mod choice;
mod cpu;
#[cfg(feature = "gpu")]
pub mod gpu;
mod noise;
mod partial;
mod polynomials;
mod reference;

pub use choice::Backend;
pub use cpu::{CpuOptions, VectorLevel};

pub(crate) use noise::Key;
pub(crate) use partial::Partial;
pub(crate) use reference::Walker;

use std::ops::Range;

use crate::error::Result;
use crate::graph::Symbols;

/// One run of a Program: the same range of paths for each of several problems.
#[derive(Clone, Debug)]
pub(crate) struct Job<'a> {
    pub symbols: &'a Symbols,
    pub key: Key,
    pub paths: Range<usize>,
    /// The carried values that each problem starts with, one problem after another.
    pub starts: &'a [f64],
    /// For each problem, the word of the noise counter that sets it apart from the others.
    pub noise_ids: &'a [u32],
    /// Whether to keep the sums that standard errors need.
    pub errors: bool,
    /// Whether to keep each path's score.
    pub scores: bool,
}

impl Job<'_> {
    pub fn total_paths(&self) -> usize {
        self.paths.len() * self.noise_ids.len()
    }

    /// Cuts each problem's paths into pieces of `width`, and gives the problem and the paths of
    /// piece number `index`.
    fn piece(&self, width: usize, index: usize) -> (usize, Range<usize>) {
        let per_problem = self.paths.len().div_ceil(width);
        let first = self.paths.start + index % per_problem * width;
        (index / per_problem, first..self.paths.end.min(first + width))
    }

    fn pieces(&self, width: usize) -> usize {
        self.paths.len().div_ceil(width) * self.noise_ids.len()
    }
}

/// A Program compiled for a back end.
pub(crate) trait Runner: Send {
    /// Adds the job's paths to `partials`, which has one entry for each problem.
    fn run(&mut self, job: &Job, partials: &mut [Partial]) -> Result<()>;

    /// Called with a whole run before its slices are run, for a back end that has a choice to make.
    fn prepare(&mut self, _run: &Job) -> Result<()> {
        Ok(())
    }

    /// The back end and its hardware, for people to read.
    fn description(&self) -> &str;
}
