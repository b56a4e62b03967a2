//! Receding-horizon control. A cycle moves the last plan on in time, improves it in rounds of
//! search on a back end, checks the result on the host, and commands its first control.

mod agent;
mod ask_tell;
mod assembly;
mod builder;
mod command;
mod covariance;
mod cycle;
mod diagnostics;
mod ensemble;
mod escape;
mod gain;
mod harm;
mod history;
mod instance;
mod sampling;
mod search;
mod selection;
mod settings;
mod start;
mod trial;
mod tube;
mod weights;

pub use ask_tell::Sequences;
pub use assembly::ControllerSettings;
pub use builder::ControllerBuilder;
pub use command::{Command, Search, Status};
pub use diagnostics::{Diagnostics, SampledPath};
pub use ensemble::Member;
pub use instance::Instance;
pub use sampling::Sampling;
pub use weights::{Temperature, Weights};

use std::fmt;
use std::time::Duration;

use self::agent::Agent;
use self::ask_tell::Exchange;
use self::cycle::Clock;
use self::ensemble::Ensemble;
use self::escape::Escaper;
use self::sampling::Shape;
use self::trial::Host;
use self::tube::Tube;
use crate::backend::{Engine, Job, Key};
use crate::error::{Result, require_size};
use crate::graph::{Overrides, Symbols};
use crate::model::{Dynamics, Model, System};
use crate::program::{Dials, Steering};

/// A sampling-based model-predictive controller, of which MPPI (Williams et al., 2017) is one
/// setting.
///
/// Every command is finite and within its limits, and comes with a [`Status`] that says whether
/// its plan, rolled out, meets the model's constraints.
pub struct Controller {
    pub(crate) steering: Steering,
    engine: Engine,
    /// Rolls out the same paths to be looked at. It is compiled when first needed.
    inspector: Option<Engine>,
    /// It is compiled at once for a model with constraints, and otherwise when first needed.
    escaper: Option<Escaper>,
    host: Host,
    world: World,
    method: Method,
    tube: Option<Tube>,
    clock: Clock,
    agents: Vec<Agent>,
    commands: Vec<Command>,
    /// The agents that the next search is for, and room for those that it leaves stuck.
    active: Vec<usize>,
    stuck: Vec<usize>,
    exchange: Exchange,
}

/// All that the Programs read.
struct World {
    dials: Dials,
    symbols: Symbols,
    /// Each agent's own dials and data.
    own: Vec<Overrides>,
    ensemble: Ensemble,
    /// The noise and the number of paths of the last round.
    key: Key,
    paths: usize,
}

impl World {
    /// The last round's paths, under every member.
    fn job(&self) -> Job<'_> {
        let job = Job::new(&self.symbols, self.key, 0..self.paths);
        Job { instances: &self.own, members: &self.ensemble.members, ..job }
    }
}

/// How a cycle searches.
#[derive(Clone, Debug)]
struct Method {
    /// As they are now.
    settings: ControllerSettings,
    shape: Shape,
    /// A lower triangular root of the noise's covariance, before it adapts.
    root: Vec<f64>,
    /// The paths that one round has time for.
    affordable: usize,
    /// What the tube took after the last search, which a deadline must leave room for.
    tracking_time: Duration,
    /// Room for one row of controls.
    scratch: Vec<f64>,
}

impl fmt::Debug for Controller {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (formatter.debug_struct("Controller").field("backend", &self.backend()))
            .field("horizon", &self.steering.steps)
            .field("instances", &self.agents.len())
            .finish_non_exhaustive()
    }
}

impl Controller {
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
        require_size("the list of the instances' states", self.agents.len(), states.len())?;
        self.cycle(states, time)?;
        Ok(&self.commands)
    }

    /// The back end and its hardware, for people to read. `auto` decides in the first cycle.
    pub fn backend(&self) -> &str {
        self.engine.description()
    }

    /// The model as it was built, before any change of its data.
    pub fn system(&self) -> &System {
        &self.steering.system
    }

    /// The settings, with every change that has been made to them.
    pub fn settings(&self) -> &ControllerSettings {
        &self.method.settings
    }

    pub(crate) fn symbols(&self) -> &Symbols {
        &self.world.symbols
    }

    fn controls(&self) -> usize {
        self.steering.system.controls
    }
}
