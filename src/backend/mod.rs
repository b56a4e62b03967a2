//! Running Programs. A back end works in two stages, and knows nothing about control.
//!
//! 1. **Roll out**: it draws the noise, and computes each path's log-weight and columns.
//! 2. **Reduce**: it weighs the paths, after any [`Reweighting`], and sums their columns into a
//!    [`Partial`] for each problem.

mod auto;
mod choice;
mod cpu;
mod engine;
#[cfg(feature = "gpu")]
pub mod gpu;
mod noise;
mod partial;
mod polynomials;
mod reference;
mod reweighting;
mod risk;
mod tail;

pub use choice::Backend;
pub use cpu::{CpuOptions, VectorLevel};
pub use risk::Risk;

pub(crate) use engine::{Compiled, Engine, Progress};
pub(crate) use noise::Key;
pub(crate) use partial::{Moments, Partial, WeightSums};
pub(crate) use reference::PathInterpreter;
pub(crate) use reweighting::{Reweighting, TemperatureTarget, Tempering, WeightFunction};
pub(crate) use tail::Tail;

use std::ops::Range;

use self::noise::Stream;
use crate::error::{Error, Result};
use crate::graph::{Overrides, Scope, Symbols};
use crate::program::{Column, Draws};

/// One run of a Program: the same range of paths for each of several problems.
#[derive(Clone, Debug)]
pub(crate) struct Job<'a> {
    pub symbols: &'a Symbols,
    /// The data of each noise id, if they have their own.
    pub instances: &'a [Overrides],
    /// The data of each member of a group. Problems come in such groups, which share their noise.
    pub members: &'a [Overrides],
    pub key: Key,
    pub paths: Range<usize>,
    /// The carried values that each problem starts with, one problem after another.
    pub starts: &'a [f64],
    /// For each problem, the word of the noise counter that sets it apart from the others.
    pub noise_ids: &'a [u32],
    /// Whether to keep the sums that standard errors need. Without a reweighting, those of the
    /// first result are always kept.
    pub errors: bool,
    /// How many values of each path to keep, from among its log-weight and then its columns.
    pub kept: usize,
    /// Weights that depend on all of a group's paths. Only a group's first Partial has a meaning.
    pub reweighting: Option<Reweighting<'a>>,
}

impl<'a> Job<'a> {
    /// A plain job, as yet without problems.
    pub fn new(symbols: &'a Symbols, key: Key, paths: Range<usize>) -> Self {
        Self {
            symbols,
            instances: &[],
            members: &[],
            key,
            paths,
            starts: &[],
            noise_ids: &[],
            errors: false,
            kept: 0,
            reweighting: None,
        }
    }

    /// The same job, keeping each path's log-weight and its columns up to `last`.
    pub fn keeping(self, last: Column) -> Self {
        Self { kept: 1 + last.count_through(), ..self }
    }

    pub fn total_paths(&self) -> usize {
        self.paths.len() * self.noise_ids.len()
    }

    /// The problems in a group.
    pub fn group(&self) -> usize {
        self.members.len().max(1)
    }

    fn scope(&self, problem: usize) -> Scope<'a> {
        let member = self.members.get(problem % self.group());
        let instance = self.instances.get(self.noise_ids[problem] as usize);
        let layers = [member, instance].map(|layer| layer.unwrap_or(Overrides::NONE));
        Scope { shared: self.symbols, layers }
    }

    fn stream(&self, problem: usize, Draws { paired, lattice, .. }: Draws) -> Stream {
        Stream { paired, lattice, ..Stream::new(self.key, self.noise_ids[problem]) }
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

    /// Told of a run's error. True if that came from a GPU, which later runs will do without.
    fn gives_up_gpu(&mut self, _error: &Error) -> bool {
        false
    }

    /// Whether a GPU has been given up.
    fn gpu_failed(&self) -> bool {
        false
    }

    /// The back end and its hardware, for people to read.
    fn description(&self) -> &str;
}
