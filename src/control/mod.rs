//! Receding-horizon control, in three parts.
//!
//! - The [`evaluator`] turns plans and proposals into costs.
//! - The [`optimiser`] proposes plans to sample, and updates the plan from the weighted samples.
//! - The [`supervisor`] runs a cycle with those two: it shifts the last plan, searches in rounds,
//!   checks the result, and falls back if none is feasible.
//!
//! The files beside this one are the public face, which checks arguments and hands them to a part.

mod ask_tell;
mod buffers;
mod builder;
mod command;
mod diagnostics;
mod evaluator;
pub(crate) mod given;
mod instance;
mod optimiser;
pub(crate) mod sampling;
mod setters;
mod settings;
mod supervisor;

pub use ask_tell::Sequences;
pub use builder::ControllerBuilder;
pub use command::{Command, Search, Status};
pub use diagnostics::{Diagnostics, SampledPath};
pub use evaluator::Member;
pub use instance::Instance;
pub use optimiser::{Temperature, Weights};
pub use sampling::Sampling;
pub use settings::ControllerSettings;

use std::fmt;

use self::ask_tell::AskTell;
use self::evaluator::Evaluator;
use self::optimiser::Optimiser;
use self::supervisor::{Supervisor, Tick};
use crate::error::{Result, require_size, require_vector};
use crate::graph::Symbols;
use crate::model::{Dynamics, Model, System};
use crate::program::control::ControlProblem;

/// A sampling-based model-predictive controller, of which MPPI (Williams et al., 2017) is one
/// setting.
///
/// Every command is finite and within its limits, and comes with a [`Status`] that says whether
/// its plan, rolled out, meets the model's constraints.
pub struct Controller {
    /// A record, for users and for saving. Each part has taken what it needs from it.
    settings: ControllerSettings,
    evaluator: Evaluator,
    optimiser: Optimiser,
    supervisor: Supervisor,
    ask_tell: AskTell,
}

impl fmt::Debug for Controller {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Controller").field("backend", &self.backend()))
            .field("horizon", &self.problem().steps)
            .field("instances", &self.settings.instances)
            .finish_non_exhaustive()
    }
}

impl Controller {
    fn new(settings: &ControllerSettings, system: &System) -> Result<Self> {
        let (problem, dt) = settings.problem(system)?;
        let shape = settings.sampling.shape(problem.steps, dt);
        let optimiser = Optimiser::new(settings, system.controls, shape.variances)?;
        let backend = settings.backend.clone();
        let mut evaluator = Evaluator::new(problem, backend, dt, shape.rows, settings.instances)?;
        if let Some(bounds) = &settings.bounds {
            evaluator.data.set_bounds(bounds);
        }
        let mut controller = Self {
            settings: ControllerSettings { given: Default::default(), ..settings.clone() },
            supervisor: Supervisor::new(settings, &evaluator, dt)?,
            evaluator,
            optimiser,
            ask_tell: AskTell::default(),
        };
        // What can change later is checked in one place, by its setter.
        controller.set_samples(settings.samples)?;
        controller.use_noise(&settings.noise_or_default()?)?;
        if let Some(rates) = &settings.rate_limits {
            controller.set_rate_limits(rates)?;
        }
        if let Some((members, risk)) = &settings.ensemble {
            controller.set_ensemble(members, *risk)?;
        }
        settings.given.apply(&mut controller)?;
        Ok(controller)
    }

    /// Starts setting up a controller for a model.
    pub fn builder<const N: usize, const M: usize>(
        model: &impl Dynamics<N, M>,
    ) -> ControllerBuilder<N, M> {
        ControllerBuilder::new(model)
    }

    /// Starts setting up a controller of `M` controls for a simulator that cannot be traced. Its
    /// state is empty, and its costs come through [`ask`](Self::ask) and [`tell`](Self::tell).
    pub fn without_model<const M: usize>() -> ControllerBuilder<0, M> {
        ControllerBuilder::new(&Model::new(|state, _, _| state))
    }

    /// Runs one cycle from the measured state, one [period](ControllerBuilder::period) after the
    /// last. After an error, the plan and the time are as they were.
    pub fn step(&mut self, state: &[f64]) -> Result<&Command> {
        Ok(&self.step_many(&[state], None)?[0])
    }

    /// As [`step`](Self::step), at a time in seconds on the caller's clock, which the model sees.
    /// The plan moves on by the time since the last cycle.
    pub fn step_at(&mut self, state: &[f64], time: f64) -> Result<&Command> {
        Ok(&self.step_many(&[state], Some(time))?[0])
    }

    /// Runs one cycle of all [instances](ControllerBuilder::instances), each from its own state,
    /// at `time` or else one period after the last.
    pub fn step_many(
        &mut self,
        states: &[impl AsRef<[f64]>],
        time: Option<f64>,
    ) -> Result<&[Command]> {
        require_size("the list of the instances' states", self.settings.instances, states.len())?;
        let tick = self.check_cycle(states, time)?;
        self.ask_tell.abandon();
        self.supervisor.run_cycle(&mut self.evaluator, &mut self.optimiser, states, tick)?;
        Ok(&self.supervisor.commands)
    }

    /// The back end and its hardware, for people to read. `auto` decides in the first cycle.
    pub fn backend(&self) -> &str {
        self.evaluator.description()
    }

    /// The model as it was built, before any change of its data.
    pub fn system(&self) -> &System {
        &self.problem().system
    }

    /// The settings, with every change that has been made to them.
    pub fn settings(&self) -> &ControllerSettings {
        &self.settings
    }

    pub(crate) fn symbols(&self) -> &Symbols {
        self.evaluator.data.model()
    }

    pub(crate) fn problem(&self) -> &ControlProblem {
        self.evaluator.problem()
    }

    fn controls(&self) -> usize {
        self.system().controls
    }

    /// Checks the arguments of a cycle, and gives its time.
    fn check_cycle(&self, states: &[impl AsRef<[f64]>], time: Option<f64>) -> Result<Tick> {
        for state in states {
            require_vector("the state", self.system().states, state.as_ref())?;
        }
        self.supervisor.clock.next_tick(time)
    }
}
