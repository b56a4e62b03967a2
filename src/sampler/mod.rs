//! The sampler: estimates of Z and of posterior means, and what is built from them.

mod audit;
mod builder;
mod differences;
mod directions;
mod doubt;
mod engines;
mod estimate;
mod gradient;
mod iteration;
mod partial;
mod paths;
mod rejection;
mod scouts;
mod settings;
mod trust;
mod unseen;

pub use builder::SamplerBuilder;
pub use doubt::Doubt;
pub use estimate::{Estimate, Mean};
pub use gradient::{Gradient, GradientMethod};
pub use iteration::Iteration;
pub use partial::Partial;
pub use paths::{Path, PathId, PathScore};
pub use rejection::ExactPaths;
pub use settings::SamplerSettings;

use std::fmt;
use std::ops::{Range, RangeInclusive};

use self::audit::Evidence;
use self::engines::Engines;
use self::estimate::Report;
use self::settings::require_used;
use crate::backend::{Backend, Compiled, Job, Key, Progress};
use crate::error::{
    Result, require, require_count, require_memory, require_positive, require_ranges,
    require_vector, require_within,
};
use crate::graph::Symbols;
use crate::limits;
use crate::model::{Data, Dynamics, System};
use crate::program::{PathProblem, Purpose, Ranges, Spread};

/// Samples noisy paths of a model, weighs each by exp(−cost/α), and reports what the weights say.
///
/// Each call draws fresh noise: it uses the current [round](Self::round) of the seed, and moves on
/// to the next.
pub struct Sampler {
    pub(crate) problem: PathProblem,
    symbols: Symbols,
    engines: Engines,
    cache: Cache,
    key: Key,
    errors: bool,
    progress: Option<Progress>,
}

/// What is traced or compiled for one problem and back end, when it is first needed.
#[derive(Default)]
struct Cache {
    gradient_setup: Option<directions::GradientSetup>,
    ranges: Option<Ranges>,
    scouts: Option<scouts::Scouts>,
}

impl Cache {
    fn ranges(&mut self, engines: &Engines) -> &mut Ranges {
        self.ranges.get_or_insert_with(|| Ranges::new(engines.estimate.engine.program.clone()))
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Sampler").field("backend", &self.backend()))
            .field("steps", &self.problem.steps)
            .field("key", &self.key)
            .finish_non_exhaustive()
    }
}

impl Sampler {
    /// Starts setting up a sampler for a model.
    pub fn builder<const N: usize, const M: usize>(
        model: &impl Dynamics<N, M>,
    ) -> SamplerBuilder<N, M> {
        SamplerBuilder::new(model)
    }

    /// Estimates from `samples` paths that leave `start`.
    pub fn estimate(&mut self, start: &[f64], samples: usize) -> Result<Estimate> {
        let mut estimate = Estimate::default();
        self.estimate_into(start, samples, &mut estimate).map(|()| estimate)
    }

    /// As [`estimate`](Self::estimate), reusing the memory of an earlier result. On the `cpu` back
    /// end, a repeated call then allocates nothing.
    pub fn estimate_into(
        &mut self,
        start: &[f64],
        samples: usize,
        into: &mut Estimate,
    ) -> Result<()> {
        self.estimate_for(Purpose::Estimate, start, samples, into)
    }

    /// Estimates from many starts in one run, each with `samples` paths of independent noise. A
    /// start from which no path survives has an error in its place.
    pub fn estimate_many(
        &mut self,
        starts: &[impl AsRef<[f64]>],
        samples: usize,
    ) -> Result<Vec<Result<Estimate>>> {
        self.set_starts(Purpose::Estimate, starts, 0, samples)?;
        let key = self.take_round();
        self.run(Purpose::Estimate, key, 0..samples)?;
        let mut estimates = Vec::with_capacity(starts.len());
        for (index, start) in starts.iter().enumerate() {
            let mut estimate = Estimate::default();
            estimates.push(match self.report(Purpose::Estimate, index, &mut estimate) {
                Ok(evidence) => {
                    self.judge(&evidence, start.as_ref(), key, &mut estimate)?;
                    Ok(estimate)
                }
                Err(error) => Err(error),
            });
        }
        Ok(estimates)
    }

    /// The back end and the hardware of the last run, for people to read.
    pub fn backend(&self) -> &str {
        self.engines.description()
    }

    /// Moves to another back end, as after a lost device, with all settings and data.
    pub fn set_backend(&mut self, backend: Backend) -> Result<()> {
        self.engines = Engines::new(&self.problem, backend)?;
        self.cache.scouts = None;
        Ok(())
    }

    /// The model's parameters, inputs, grids and networks.
    pub fn data(&mut self) -> Data<'_> {
        Data(&mut self.symbols)
    }

    /// The round of noise that the next call will use. It starts at 0.
    pub fn round(&self) -> u64 {
        self.key.round
    }

    /// Moves on to fresh noise, as every estimate does by itself.
    pub fn next_round(&mut self) {
        self.take_round();
    }

    /// Chooses the noise of the next call. The same seed and round give the same paths again.
    pub fn reseed(&mut self, seed: u64, round: u64) {
        self.key = Key { seed, round };
    }

    /// Calls `report` with the share of a long run that is done, from 0 to 1.
    pub fn on_progress(&mut self, report: impl FnMut(f64) + Send + 'static) {
        self.progress = Some(Box::new(report));
    }

    /// The time at which paths start, in seconds.
    pub fn time(&self) -> f64 {
        self.symbols.numbers(self.problem.settings.start_time)[0]
    }

    /// Sets the time at which paths start, in seconds. It starts at 0.
    pub fn set_time(&mut self, time: f64) -> Result<()> {
        require(time.is_finite(), "the time", "finite", time)?;
        self.symbols.set_numbers(self.problem.settings.start_time, &[time])
    }

    /// Sets the temperature α.
    pub fn set_alpha(&mut self, alpha: f64) -> Result<()> {
        require_positive("alpha", alpha)?;
        self.symbols.set_numbers(self.problem.settings.alpha, &[alpha])
    }

    /// Replaces what was given to [`SamplerBuilder::sigma`] or [`SamplerBuilder::noise`]. The
    /// first change from a diagonal to a full matrix compiles the model again.
    pub fn set_sigma(&mut self, sigma: impl Into<Spread>) -> Result<()> {
        let name = if self.problem.sigma_is_per_step { "noise" } else { "sigma" };
        let (matrix, is_diagonal) = sigma.into().invertible(name, self.controls())?;
        if self.problem.sigma_is_diagonal && !is_diagonal {
            self.restructure(PathProblem { sigma_is_diagonal: false, ..self.problem.clone() })?;
        }
        self.symbols.set_numbers(self.problem.settings.sigma, &matrix)
    }

    /// Sets the range of each control. Only a sampler built without bounds compiles again.
    pub fn set_bounds(&mut self, bounds: &[RangeInclusive<f64>]) -> Result<()> {
        require_ranges("bounds", self.controls(), bounds)?;
        if !self.problem.bounded {
            self.restructure(PathProblem { bounded: true, ..self.problem.clone() })?;
        }
        self.symbols.set_ranges([self.problem.settings.low, self.problem.settings.high], bounds);
        Ok(())
    }

    /// Sets the prior mean μ to a sequence of controls, whose last row holds for later steps.
    /// Paths are then drawn around it too.
    pub fn set_prior_mean(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        require_used("the prior mean", rows.len(), self.problem.steps)?;
        self.symbols.rows_mut(self.problem.settings.prior_mean).assign("the prior mean", rows)?;
        self.set_proposal_mean(rows)
    }

    /// Draws paths around this sequence in place of the prior's. The exact likelihood ratio
    /// corrects for it, so the same quantities are estimated.
    pub fn set_proposal_mean(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        require_used("the proposal mean", rows.len(), self.problem.steps)?;
        self.symbols.rows_mut(self.problem.settings.proposal_mean).assign("the proposal mean", rows)
    }

    /// The model as it was built, before any change of its data.
    pub fn system(&self) -> &System {
        &self.problem.system
    }

    pub(crate) fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// The cost that lowers a path's weight by a factor of e.
    fn temperature(&self) -> f64 {
        let number = |symbol| self.symbols.numbers(symbol)[0];
        number(self.problem.settings.alpha) / number(self.problem.settings.sharpness)
    }

    fn controls(&self) -> usize {
        self.problem.system.controls
    }

    fn restructure(&mut self, problem: PathProblem) -> Result<()> {
        self.engines = Engines::new(&problem, self.engines.backend().clone())?;
        self.problem = problem;
        self.cache = Cache::default();
        Ok(())
    }

    fn check(&self, start: &[f64], samples: usize) -> Result<()> {
        require_count("the number of samples", limits::SAMPLES, samples)?;
        require_vector("the state", self.problem.system.states, start)
    }

    fn take_round(&mut self) -> Key {
        let key = self.key;
        self.key.round = key.round.wrapping_add(1);
        key
    }

    fn estimate_for(
        &mut self,
        purpose: Purpose,
        start: &[f64],
        samples: usize,
        into: &mut Estimate,
    ) -> Result<()> {
        self.set_starts(purpose, &[start], 0, samples)?;
        let key = self.take_round();
        self.run(purpose, key, 0..samples)?;
        let evidence = self.report(purpose, 0, into)?;
        self.judge(&evidence, start, key, into)
    }

    /// Checks a batch, whose starts are numbered from `first`, and gives it to the engine for
    /// `purpose`.
    fn set_starts(
        &mut self,
        purpose: Purpose,
        starts: &[impl AsRef<[f64]>],
        first: usize,
        samples: usize,
    ) -> Result<()> {
        starts.iter().try_for_each(|start| self.check(start.as_ref(), samples))?;
        let end = first.saturating_add(starts.len());
        require_within("the number of starts", limits::SAMPLES, end)?;
        let engine = &mut self.engines.paths(&self.problem, purpose)?.engine;
        let columns = engine.program.columns();
        let values = starts.len().saturating_mul(8 * columns + 32);
        require_within("the size of the batch's results", limits::RESULT_VALUES, values)?;
        // With the back end's sums and tables, the rows of each estimate, and a caller's copy.
        let bytes_each = 4096 + 160 * columns + 128 * self.problem.steps;
        require_memory("the estimates", starts.len(), bytes_each)?;

        let states = starts.iter().map(|start| start.as_ref().iter().copied());
        engine.set_starts((first as u32..).zip(states));
        Ok(())
    }

    /// Runs the engine for `purpose` on its starts, which leaves a Partial for each in it.
    fn run(&mut self, purpose: Purpose, key: Key, paths: Range<usize>) -> Result<()> {
        let job = Job { errors: self.errors, ..Job::new(&self.symbols, key, paths) };
        self.engines.paths(&self.problem, purpose)?.engine.run(job, self.progress.as_mut())
    }

    /// Reads the last run's sums for one of its starts. [`judge`](Self::judge) must follow.
    fn report(&mut self, purpose: Purpose, index: usize, into: &mut Estimate) -> Result<Evidence> {
        let (temperature, errors) = (self.temperature(), self.errors);
        let Compiled { engine, columns } = self.engines.paths(&self.problem, purpose)?;
        let report =
            Report { columns, observations: &self.problem.observations, temperature, errors };
        report.write(&engine.partials()[index], into)
    }
}
