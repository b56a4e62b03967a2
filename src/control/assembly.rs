//! Checking a controller's settings, and putting it together.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::agent::Agent;
use super::cycle::Clock;
use super::ensemble::Ensemble;
use super::escape::Escaper;
use super::start::Start;
use super::trial::Host;
use super::tube::Tube;
use super::{Command, Controller, Member, Method, Sampling, Temperature, Weights, World};
use crate::backend::{Backend, Engine, Key, Risk};
use crate::error::{
    Error, Result, require, require_count, require_finite, require_memory, require_not_negative,
    require_positive, require_ranges, require_size, require_within,
};
use crate::graph::{Function, Overrides, Rows, Value};
use crate::limits;
use crate::model::System;
use crate::program::{Actuator, Drive, Perturbation, Spread, Steering};

/// The default noise, as a share of each control's range.
const NOISE_SHARE: f64 = 0.5;

/// The default noise of a control, if its range is finite.
pub(super) fn noise_of_range(range: &RangeInclusive<f64>) -> Option<f64> {
    Some(NOISE_SHARE * (range.end() - range.start())).filter(|noise| noise.is_finite())
}

/// What a [`ControllerBuilder`](super::ControllerBuilder) sets, with sizes as plain numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ControllerSettings {
    /// See [`dt`](super::ControllerBuilder::dt).
    pub dt: Option<f64>,
    /// See [`horizon`](super::ControllerBuilder::horizon).
    pub horizon: Option<usize>,
    /// See [`period`](super::ControllerBuilder::period).
    pub period: Option<f64>,
    /// See [`bounds`](super::ControllerBuilder::bounds).
    pub bounds: Option<Vec<RangeInclusive<f64>>>,
    /// See [`rate_limits`](super::ControllerBuilder::rate_limits).
    pub rate_limits: Option<Vec<RangeInclusive<f64>>>,
    /// See [`projection`](super::ControllerBuilder::projection).
    /// A function of the state, the control and the time.
    #[serde(skip)]
    pub projection: Option<Function>,
    /// See [`delays`](super::ControllerBuilder::delays).
    pub delays: Option<Vec<f64>>,
    /// See [`fallback`](super::ControllerBuilder::fallback).
    /// A function of the state, a control that it must not read, and the time.
    #[serde(skip)]
    pub fallback: Option<Function>,
    /// See [`escapes`](super::ControllerBuilder::escapes).
    /// `None` leaves it to whether there is a fallback.
    pub escapes: Option<bool>,
    /// See [`deadline`](super::ControllerBuilder::deadline).
    pub deadline: Option<Duration>,
    /// See [`noise`](super::ControllerBuilder::noise).
    pub noise: Option<Spread>,
    /// See [`sampling`](super::ControllerBuilder::sampling).
    pub sampling: Sampling,
    /// See [`candidates`](super::ControllerBuilder::candidates).
    pub candidates: usize,
    /// See [`weights`](super::ControllerBuilder::weights).
    pub weights: Weights,
    /// See [`temperature`](super::ControllerBuilder::temperature).
    pub temperature: Temperature,
    /// See [`control_cost`](super::ControllerBuilder::control_cost).
    pub control_cost: f64,
    /// See [`samples`](super::ControllerBuilder::samples).
    pub samples: usize,
    /// See [`rounds`](super::ControllerBuilder::rounds).
    pub rounds: Option<usize>,
    /// See [`ensemble`](super::ControllerBuilder::ensemble).
    pub ensemble: Option<(Vec<Member>, Risk)>,
    /// See [`tube`](super::ControllerBuilder::tube).
    pub tube: Option<Vec<f64>>,
    /// See [`tube_gain`](super::ControllerBuilder::tube_gain).
    /// Row by row.
    pub tube_gain: Option<Vec<f64>>,
    /// See [`instances`](super::ControllerBuilder::instances).
    pub instances: usize,
    /// See [`backend`](super::ControllerBuilder::backend).
    /// It belongs to a machine, and so is never saved.
    #[serde(skip)]
    pub backend: Backend,
    /// See [`seed`](super::ControllerBuilder::seed).
    pub seed: u64,
    /// What was given to a controller after it was built. Only a saved model's settings have it.
    #[serde(default)]
    pub(crate) start: Start,
}

impl Default for ControllerSettings {
    fn default() -> Self {
        Self {
            dt: None,
            horizon: None,
            period: None,
            bounds: None,
            rate_limits: None,
            projection: None,
            delays: None,
            fallback: None,
            escapes: None,
            deadline: None,
            noise: None,
            sampling: Sampling::default(),
            candidates: 0,
            weights: Weights::default(),
            temperature: Temperature::default(),
            control_cost: 0.0,
            samples: 1024,
            rounds: None,
            ensemble: None,
            tube: None,
            tube_gain: None,
            instances: 1,
            backend: Backend::Auto,
            seed: 0,
            start: Start::default(),
        }
    }
}

impl ControllerSettings {
    pub(crate) fn functions_mut(&mut self) -> impl Iterator<Item = &mut Function> {
        [&mut self.projection, &mut self.fallback].into_iter().flatten()
    }

    /// Without a law of the user's, the fallback is zero, which is not safe for most plants.
    pub(super) fn sends_escapes(&self) -> bool {
        self.escapes.unwrap_or(self.fallback.is_none())
    }

    /// The noise that goes with the bounds, if they are finite.
    pub(crate) fn default_noise(&self) -> Option<Spread> {
        let each = self.bounds.as_ref()?.iter().map(noise_of_range);
        each.collect::<Option<_>>().map(Spread::Diagonal)
    }

    fn noise(&self) -> Result<Spread> {
        let noise = self.noise.clone().or_else(|| self.default_noise());
        noise.ok_or(Error::Missing("without finite bounds, noise"))
    }

    /// Refuses settings that the others would leave without effect. [`build`](Self::build) does
    /// not, since a running controller may come to hold such a setting, and be saved with it.
    pub fn check_all_used(&self) -> Result<()> {
        self.weights.require_use_for(self.temperature)?;
        let has_one_round = self.rounds.map_or(self.deadline.is_none(), |rounds| rounds == 1);
        let (anneal, rule) = (self.sampling.anneal, "1 with one round; set rounds or a deadline");
        require(!(has_one_round && 0.0 < anneal && anneal < 1.0), "anneal", rule, anneal)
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

    fn steering(&self, system: System, dt: f64) -> Result<Steering> {
        let steps = self.horizon.ok_or(Error::Missing("horizon"))?;
        require_count("the horizon", limits::STEPS, steps)?;
        require_within("the number of candidates", limits::KNOTS, self.candidates)?;
        require_count("the number of samples", limits::CONTROLLER_SAMPLES, self.samples)?;
        require_count("the number of instances", limits::INSTANCES, self.instances)?;
        let per_step = system.states + system.controls * (self.candidates + 4);
        let sampling = self.sampling.perturbation(steps)?;
        let values = (per_step * self.instances + sampling.shape_width()).saturating_mul(steps + 1);
        require_within("instances × steps × their values", limits::HORIZON_VALUES, values)?;
        // Each instance also has some dozens of small lists, and a command that a caller may copy.
        require_memory("the controller", values + 256 * self.instances, 4 * size_of::<f64>())?;
        let gamma = self.control_cost;
        require_not_negative("the control cost", gamma)?;

        let mut delays = vec![];
        for (index, &seconds) in self.delays.iter().flatten().enumerate() {
            // Rounding must not make a whole number of steps a little more.
            let delay = (seconds / dt * 1e9).round() / 1e9;
            let name = format_args!("the delay of control {index}");
            require(
                (0.0..steps as f64).contains(&delay),
                name,
                "from 0 to less than the horizon",
                seconds,
            )?;
            require_within("a delay in steps", limits::DELAY_STEPS, delay as usize)?;
            delays.push(delay);
        }
        let held_steps = ((self.period.unwrap_or(dt) / dt - 1e-6).ceil() as usize).max(1);

        Ok(Steering {
            actuator: Actuator {
                has_rate_limits: self.rate_limits.is_some(),
                projection: self.projection.clone(),
                delays,
                held_steps,
            },
            perturbation: Perturbation {
                is_diagonal: self.noise()?.matrix("noise", system.controls)?.1,
                candidates: self.candidates,
                has_control_cost: gamma > 0.0,
                ..sampling
            },
            fallback: self.fallback.clone(),
            tracks: self.tube.is_some(),
            varied: self.instances > 1 || self.ensemble.is_some(),
            system,
            steps,
        })
    }

    fn tube(&self) -> Result<Option<Tube>> {
        let Some(radii) = self.tube.clone() else {
            return self
                .tube_gain
                .as_ref()
                .map_or(Ok(None), |_| Err(Error::Missing("with a tube_gain, tube")));
        };
        radii.iter().try_for_each(|&radius| require_positive("each radius of the tube", radius))?;
        require_finite("the tube's gain", self.tube_gain.as_deref().unwrap_or_default())?;
        Ok(Some(Tube { radii, gain: self.tube_gain.clone() }))
    }

    fn world(&self, steering: &Steering, method: &Method, dt: f64) -> Result<World> {
        let (dials, mut symbols) = steering.symbols()?;
        symbols.set_numbers(dials.dt, &[dt])?;
        let free = vec![f64::NEG_INFINITY..=f64::INFINITY; steering.system.controls];
        symbols.set_ranges([dials.low, dials.high], self.bounds.as_ref().unwrap_or(&free));
        *symbols.rows_mut(dials.shape) = method.shape.rows.clone();
        let mut own = Overrides::default();
        for dial in [dials.previous, dials.sent, dials.spread, dials.gain] {
            own.set(dial, Value::Numbers(symbols.numbers(dial).into()));
        }
        for dial in [dials.plan, dials.candidates, dials.pull, dials.trial, dials.reference] {
            own.set(dial, Value::Rows(Rows::zeros(steering.steps, symbols.rows(dial).width)));
        }
        let (own, ensemble) = (vec![own; self.instances], Ensemble::none(steering.system.states));
        Ok(World {
            dials,
            symbols,
            own,
            ensemble,
            key: Key { seed: self.seed, round: 0 },
            paths: 1,
        })
    }

    /// Checks the settings and compiles the model.
    pub fn build(&self, system: &System) -> Result<Controller> {
        self.check_sizes(system)?;
        let dt = self.dt.ok_or(Error::Missing("dt"))?;
        let period = self.period.unwrap_or(dt);
        system.check_dt(dt)?;
        require_positive("the period", period)?;
        require(self.rounds != Some(0), "the number of rounds", "at least 1", 0)?;
        let steering = self.steering(system.clone(), dt)?;
        self.weights.check()?;
        self.temperature.check()?;
        let method = Method {
            settings: Self { start: Start::default(), ..self.clone() },
            shape: self.sampling.shape(steering.steps, dt),
            root: vec![],
            affordable: usize::MAX,
            tracking_time: Duration::ZERO,
            scratch: vec![],
        };
        let named = |names: Vec<&str>| names.into_iter().map(|name| (name.into(), 0.0)).collect();
        let (costs, violations) =
            (named(steering.cost_names()), named(steering.constraint_names()));
        let escaper = || Escaper::new(&steering, &self.backend);
        let mut controller = Controller {
            tube: self.tube()?,
            world: self.world(&steering, &method, dt)?,
            host: Host::new(&steering)?,
            engine: Engine::new(steering.lower(Drive::Search)?, &self.backend)?,
            inspector: None,
            escaper: steering.system.is_constrained().then(escaper).transpose()?,
            clock: Clock { dt, period, ..Clock::default() },
            agents: vec![],
            commands: vec![Command { costs, violations, ..Command::default() }; self.instances],
            active: vec![],
            stuck: Vec::with_capacity(self.instances),
            exchange: Default::default(),
            steering,
            method,
        };
        controller.agents = vec![Agent::default(); self.instances];
        controller.assume_rest();
        controller.set_samples(self.samples)?;
        controller.use_noise(&self.noise()?)?;
        self.rate_limits.iter().try_for_each(|rates| controller.set_rate_limits(rates))?;
        self.ensemble
            .iter()
            .try_for_each(|(members, risk)| controller.set_ensemble(members, *risk))?;
        self.start.apply(&mut controller)?;
        Ok(controller)
    }
}
