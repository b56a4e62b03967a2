//! Checking a sampler's settings and putting it together, and reading them back from it.

use std::ops::RangeInclusive;

use super::engines::Engines;
use super::{Sampler, SamplerBuilder};
use crate::backend::{Backend, Key};
use crate::common::settings::define_settings;
use crate::error::{Error, Result, require, require_count};
use crate::graph::{Function, Symbol, Symbols};
use crate::limits;
use crate::model::System;
use crate::program::{Observation, PathProblem, PathSymbols, Spread};

define_settings! {
    /// What a [`SamplerBuilder`] sets, with sizes as plain numbers. Each function takes the state,
    /// the control and the time.
    pub struct SamplerSettings, set by SamplerBuilder;

    scalars {
        /// The temperature α, in units of cost. Lower is greedier. The default is 1.
        alpha(f64): f64 = 1.0,
        /// The length of a step, in seconds.
        dt(f64): Option<f64> = None,
        /// The number of steps in a path.
        steps(usize): Option<usize> = None,
        /// The time at which paths start, in seconds. The default is 0.
        time(f64): f64 = 0.0,
        /// Whether to compute the standard errors of means, which costs a few percent. The default
        /// is to; without them they are reported as infinite, and an estimate from a proposal that
        /// is far from the prior is [not checked](super::Doubt::UncheckedProposal).
        standard_errors(bool): bool = true,
        /// The seed of all noise. The default is 0.
        seed(u64): u64 = 0,
    }

    others {
        /// See [`sigma`](SamplerBuilder::sigma).
        pub sigma: Option<Spread> = None,
        /// See [`noise`](SamplerBuilder::noise).
        pub noise: Option<Spread> = None,
        /// See [`bounds`](SamplerBuilder::bounds).
        pub bounds: Option<Vec<RangeInclusive<f64>>> = None,
        /// See [`prior_mean`](SamplerBuilder::prior_mean).
        pub prior_mean: Option<Vec<Vec<f64>>> = None,
        /// See [`proposal_mean`](SamplerBuilder::proposal_mean).
        pub proposal_mean: Option<Vec<Vec<f64>>> = None,
        /// See [`proposal_feedback`](SamplerBuilder::proposal_feedback).
        pub proposal_feedback: Option<Function> = None,
        /// See [`proposal_sigma`](SamplerBuilder::proposal_sigma).
        /// A matrix, row by row. [`Spread::into_function`] makes a constant one.
        pub proposal_sigma: Option<Function> = None,
        /// See [`observe_end`](SamplerBuilder::observe_end) and its relatives.
        pub observations: Vec<Observation> = vec![],
        /// See [`backend`](SamplerBuilder::backend).
        /// It belongs to a machine, and so is never saved.
        pub backend: Backend = Backend::Auto,
        /// The [round](Sampler::round) of the first call.
        pub round: u64 = 0,
        /// How often the posterior has [become the prior](super::Iteration::PosteriorBecomesPrior).
        pub posteriors: u64 = 0,
    }
}

/// Rows of a sequence past the last step would never be read.
pub(super) fn require_used(name: &str, rows: usize, steps: usize) -> Result<()> {
    let found = format_args!("{rows} rows for {steps} steps");
    require(rows <= steps, name, "at most one row for each step", found)
}

impl SamplerSettings {
    /// Checks that a sampler would read all of its sequences. [`build`](Self::build) does not, so
    /// that saved settings can run with fewer steps.
    pub fn check_all_used(&self) -> Result<()> {
        let Some(steps) = self.steps.filter(|&steps| steps > 0) else { return Ok(()) };
        let length = |rows: &Option<Vec<_>>| rows.as_ref().map_or(0, Vec::len);
        require_used("the prior mean", length(&self.prior_mean), steps)?;
        require_used("the proposal mean", length(&self.proposal_mean), steps)
    }

    pub(crate) fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        let laws = [&mut self.proposal_feedback, &mut self.proposal_sigma].into_iter().flatten();
        laws.chain(self.observations.iter_mut().map(|observation| &mut observation.function))
    }

    fn check_functions(&self, system: &System) -> Result<()> {
        system.check()?;
        require_count("the number of states", limits::STATES, system.states)?;
        let controls = system.controls;
        system.check_part("the proposal's feedback", self.proposal_feedback.as_ref(), controls)?;
        system.check_part("the proposal's sigma", self.proposal_sigma.as_ref(), controls.pow(2))?;
        let mut names = std::collections::HashSet::new();
        for Observation { name, function, .. } in &self.observations {
            system.check_part(name, Some(function), 1)?;
            if !names.insert(name) {
                return Err(Error::Model(format!(
                    "two observed quantities are both named {name:?}"
                )));
            }
        }
        Ok(())
    }

    /// Checks the settings and compiles the model.
    pub fn build(&self, system: &System) -> Result<Sampler> {
        self.check_functions(system)?;
        let (name, sigma) = match (&self.sigma, &self.noise) {
            (Some(sigma), None) => ("sigma", sigma),
            (None, Some(noise)) => ("noise", noise),
            (None, None) => return Err(Error::Missing("sigma (or noise)")),
            _ => return Err(Error::Misuse("give sigma or noise, not both")),
        };
        let dt = self.dt.ok_or(Error::Missing("dt"))?;
        let steps = self.steps.ok_or(Error::Missing("steps"))?;
        system.check_dt(dt)?;
        require_count("the number of steps", limits::STEPS, steps)?;
        let (sigma, sigma_is_diagonal) = sigma.clone().invertible(name, system.controls)?;
        let problem = PathProblem {
            system: system.clone(),
            settings: PathSymbols::declare(&mut Symbols::default(), system.controls)?,
            steps,
            sigma_is_per_step: self.noise.is_some(),
            sigma_is_diagonal,
            bounded: self.bounds.is_some(),
            proposal_feedback: self.proposal_feedback.clone(),
            proposal_sigma: self.proposal_sigma.clone(),
            observations: self.observations.clone(),
        };
        let mut symbols = problem.symbols()?;
        symbols.set_numbers(problem.settings.dt, &[dt])?;
        symbols.set_numbers(problem.settings.sigma, &sigma)?;
        symbols.set_numbers(problem.settings.sharpness, &[1.0 + self.posteriors as f64])?;

        let engines = Engines::new(&problem, self.backend.clone())?;
        let key = Key { seed: self.seed, round: self.round };
        let errors = self.standard_errors;
        let mut sampler = Sampler {
            problem,
            symbols,
            engines,
            cache: Default::default(),
            key,
            errors,
            progress: None,
        };
        sampler.set_alpha(self.alpha)?;
        sampler.set_time(self.time)?;
        self.bounds.iter().try_for_each(|bounds| sampler.set_bounds(bounds))?;
        self.prior_mean
            .iter()
            .try_for_each(|rows| sampler.set_prior_mean(&rows[..rows.len().min(steps)]))?;
        self.proposal_mean
            .iter()
            .try_for_each(|rows| sampler.set_proposal_mean(&rows[..rows.len().min(steps)]))?;
        Ok(sampler)
    }
}

impl Sampler {
    /// The settings, with every change that has been made to them.
    pub fn settings(&self) -> SamplerSettings {
        let Self { problem, symbols, .. } = self;
        let (at, number) = (problem.settings, |symbol| symbols.numbers(symbol)[0]);
        let split = |numbers: &[f64]| numbers.chunks(self.controls()).map(Vec::from).collect();
        let rows = |symbol: Symbol| Some(split(&symbols.rows(symbol).numbers));
        let spread = Some(Spread::Full(split(symbols.numbers(at.sigma))));
        let (sigma, noise) =
            if problem.sigma_is_per_step { (None, spread) } else { (spread, None) };
        let ranges = symbols.numbers(at.low).iter().zip(symbols.numbers(at.high));
        SamplerSettings {
            alpha: number(at.alpha),
            sigma,
            noise,
            dt: Some(number(at.dt)),
            steps: Some(problem.steps),
            time: self.time(),
            bounds: problem.bounded.then(|| ranges.map(|(&low, &high)| low..=high).collect()),
            prior_mean: rows(at.prior_mean),
            proposal_mean: rows(at.proposal_mean),
            proposal_feedback: problem.proposal_feedback.clone(),
            proposal_sigma: problem.proposal_sigma.clone(),
            observations: problem.observations.clone(),
            standard_errors: self.errors,
            backend: self.engines.backend().clone(),
            seed: self.key.seed,
            round: self.key.round,
            posteriors: (number(at.sharpness) - 1.0) as u64,
        }
    }
}
