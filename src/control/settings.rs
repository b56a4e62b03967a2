//! A controller's settings, and their checks.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::given::Given;
use super::{Controller, ControllerBuilder, Member, Sampling, Temperature, Weights};
use crate::backend::{Backend, Risk};
use crate::common::settings::define_settings;
use crate::error::{
    Error, Result, require, require_count, require_memory, require_not_negative, require_positive,
    require_ranges, require_size, require_within,
};
use crate::graph::Function;
use crate::limits;
use crate::model::{Delay, System};
use crate::program::Spread;
use crate::program::control::{Actuator, ControlProblem, Perturbation};

/// The default noise, as a share of each control's range.
const NOISE_SHARE: f64 = 0.5;

/// The default noise of a control, if its range is finite.
pub(super) fn noise_of_range(range: &RangeInclusive<f64>) -> Option<f64> {
    Some(NOISE_SHARE * (range.end() - range.start())).filter(|noise| noise.is_finite())
}

define_settings! {
    /// What a [`ControllerBuilder`] sets, with sizes as plain numbers.
    pub struct ControllerSettings, set by ControllerBuilder;

    scalars {
        /// The length of the model's step, in seconds.
        dt(f64): Option<f64> = None,
        /// The number of steps to look ahead.
        horizon(usize): Option<usize> = None,
        /// The seconds between cycles, for which the plant holds each command. The default is `dt`.
        period(f64): Option<f64> = None,
        /// The paths in each round. The default is 1,024.
        samples(usize): usize = 1024,
        /// The most rounds in a cycle. The default is 1, or with a deadline as many as fit.
        rounds(usize): Option<usize> = None,
        /// Searches in rounds until another would end past this time, and commands the best plan so
        /// far. If even one round is too long, later cycles take fewer paths.
        deadline(Duration): Option<Duration> = None,
        /// γ of Williams et al., in units of cost. At γ = λ the plan pays the prior's full price
        /// for leaving zero; at 0, the default, it pays only what the model's cost charges.
        control_cost(f64): f64 = 0.0,
        /// Gives this many paths of each round to plans from
        /// [`set_candidate`](Controller::set_candidate). They start as zeros.
        candidates(usize): usize = 0,
        /// When no sampled path is feasible, whether to send the plan that does least harm, if that
        /// beats the fallback. The status is [`Infeasible`](crate::Status::Infeasible) for as long
        /// as it breaks a constraint. The default is to do so unless there is a
        /// [`fallback`](Self::fallback).
        escapes(bool): Option<bool> = None,
        /// Makes this many independent controllers, which [`step_many`](Controller::step_many) runs
        /// in one call. Each has its own plan and noise, and may have its own parameters and
        /// inputs.
        instances(usize): usize = 1,
        /// The seed of all noise. The default is 0.
        seed(u64): u64 = 0,
    }

    others {
        /// See [`bounds`](ControllerBuilder::bounds).
        pub bounds: Option<Vec<RangeInclusive<f64>>> = None,
        /// See [`rate_limits`](ControllerBuilder::rate_limits).
        pub rate_limits: Option<Vec<RangeInclusive<f64>>> = None,
        /// See [`projection`](ControllerBuilder::projection).
        /// A function of the state, the control and the time.
        pub projection: Option<Function> = None,
        /// See [`delays`](ControllerBuilder::delays).
        pub delays: Option<Vec<f64>> = None,
        /// See [`fallback`](ControllerBuilder::fallback).
        /// A function of the state, a control that it must not read, and the time.
        pub fallback: Option<Function> = None,
        /// See [`noise`](ControllerBuilder::noise).
        pub noise: Option<Spread> = None,
        /// See [`sampling`](ControllerBuilder::sampling).
        pub sampling: Sampling = Sampling::default(),
        /// See [`weights`](ControllerBuilder::weights).
        pub weights: Weights = Weights::default(),
        /// See [`temperature`](ControllerBuilder::temperature).
        pub temperature: Temperature = Temperature::default(),
        /// See [`ensemble`](ControllerBuilder::ensemble).
        pub ensemble: Option<(Vec<Member>, Risk)> = None,
        /// See [`tube`](ControllerBuilder::tube).
        pub tube: Option<Vec<f64>> = None,
        /// See [`tube_gain`](ControllerBuilder::tube_gain).
        /// Row by row.
        pub tube_gain: Option<Vec<f64>> = None,
        /// See [`backend`](ControllerBuilder::backend).
        /// It belongs to a machine, and so is never saved.
        pub backend: Backend = Backend::Auto,
        /// What was given to a controller after it was built. Only a saved model's settings have
        /// it.
        pub(crate) given: Given = Given::default(),
    }
}

impl ControllerSettings {
    pub(crate) fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        [&mut self.projection, &mut self.fallback].into_iter().flatten()
    }

    /// Without a law of the user's, the fallback is zero, which is not safe for most plants.
    pub(super) fn may_escape(&self) -> bool {
        self.escapes.unwrap_or(self.fallback.is_none())
    }

    pub(super) fn most_rounds(&self) -> usize {
        self.rounds.unwrap_or(if self.deadline.is_some() { usize::MAX } else { 1 })
    }

    /// The noise that goes with the bounds, if they are finite.
    pub(crate) fn default_noise(&self) -> Option<Spread> {
        let each = self.bounds.as_ref()?.iter().map(noise_of_range);
        each.collect::<Option<_>>().map(Spread::Diagonal)
    }

    pub(super) fn noise_or_default(&self) -> Result<Spread> {
        let noise = self.noise.clone().or_else(|| self.default_noise());
        noise.ok_or(Error::Missing("without finite bounds, noise"))
    }

    /// Refuses settings that the others would leave without effect. [`build`](Self::build) does
    /// not, since a running controller may come to hold such a setting, and be saved with it.
    pub fn check_all_used(&self) -> Result<()> {
        self.weights.require_use_for(self.temperature)?;
        let anneal = self.sampling.anneal;
        let is_idle = self.most_rounds() == 1 && 0.0 < anneal && anneal < 1.0;
        require(!is_idle, "anneal", "1 with one round; set rounds or a deadline", anneal)
    }

    fn check_sizes(&self, system: &System) -> Result<()> {
        system.check()?;
        let System { states, controls, .. } = *system;
        self.bounds.iter().try_for_each(|bounds| require_ranges("bounds", controls, bounds))?;
        system.check_part("the projection", self.projection.as_ref(), controls)?;
        system.check_part("the fallback", self.fallback.as_ref(), controls)?;
        for (name, size, list) in [
            ("the list of delays", controls, &self.delays),
            ("the tube", states, &self.tube),
            ("the tube's gain", controls * states, &self.tube_gain),
        ] {
            require_size(name, size, list.as_ref().map_or(size, Vec::len))?;
        }
        Ok(())
    }

    /// Checks the settings, and gives the structure of the controller and its `dt`.
    pub(super) fn problem(&self, system: &System) -> Result<(ControlProblem, f64)> {
        self.check_sizes(system)?;
        let dt = self.dt.ok_or(Error::Missing("dt"))?;
        system.check_dt(dt)?;
        let period = self.period.unwrap_or(dt);
        require_positive("the period", period)?;
        require(self.rounds != Some(0), "the number of rounds", "at least 1", 0)?;
        let steps = self.horizon.ok_or(Error::Missing("horizon"))?;
        require_count("the horizon", limits::STEPS, steps)?;
        require_within("the number of candidates", limits::KNOTS, self.candidates)?;
        require_count("the number of samples", limits::CONTROLLER_SAMPLES, self.samples)?;
        require_count("the number of instances", limits::INSTANCES, self.instances)?;
        require_not_negative("the control cost", self.control_cost)?;
        if self.tube.is_none() && self.tube_gain.is_some() {
            return Err(Error::Missing("with a tube_gain, tube"));
        }
        let sampling = self.sampling.perturbation(steps)?;
        self.check_memory(system, steps, sampling.shape_width())?;

        let actuator = Actuator {
            has_rate_limits: self.rate_limits.is_some(),
            projection: self.projection.clone(),
            delays: self.delays_in_steps(dt, steps)?,
            held_steps: ((period / dt - 1e-6).ceil() as usize).max(1),
        };
        let (_, is_diagonal) = self.noise_or_default()?.matrix("noise", system.controls)?;
        let candidates = self.candidates;
        let has_control_cost = self.control_cost > 0.0;
        let problem = ControlProblem {
            system: system.clone(),
            steps,
            actuator,
            perturbation: Perturbation { is_diagonal, candidates, has_control_cost, ..sampling },
            fallback: self.fallback.clone(),
            has_tube: self.tube.is_some(),
            varied: self.instances > 1 || self.ensemble.is_some(),
        };
        Ok((problem, dt))
    }

    fn check_memory(&self, system: &System, steps: usize, shape_width: usize) -> Result<()> {
        let per_step = system.states + system.controls * (self.candidates + 4);
        let values = (per_step * self.instances + shape_width).saturating_mul(steps + 1);
        require_within("instances × steps × their values", limits::HORIZON_VALUES, values)?;
        // Each instance also has a covariance and some dozens of small lists. The three parts, the
        // checks and a caller hold copies, which were measured to come to 8.
        let each = system.controls.pow(2) + 112;
        let values = values.saturating_add(each.saturating_mul(self.instances));
        require_memory("the controller", values, 9 * size_of::<f64>())
    }

    fn delays_in_steps(&self, dt: f64, steps: usize) -> Result<Vec<Delay>> {
        let mut delays = vec![];
        for (index, &seconds) in self.delays.iter().flatten().enumerate() {
            let delay = Delay::from_seconds(seconds, dt);
            let name = format_args!("the delay of control {index}");
            let is_within = (0.0..steps as f64).contains(&delay.0);
            require(is_within, name, "from 0 to less than the horizon", seconds)?;
            require_within("a delay in steps", limits::DELAY_STEPS, delay.0 as usize)?;
            delays.push(delay);
        }
        Ok(delays)
    }

    /// Checks the settings and compiles the model.
    pub fn build(&self, system: &System) -> Result<Controller> {
        Controller::new(self, system)
    }
}
