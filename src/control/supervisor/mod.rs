//! The supervisor owns the clock, the warm start, the choice among checked plans, the fallback and
//! the status. [`Supervisor::run_cycle`] is the place to start reading.

mod clock;
mod cycle;
mod deadline;
mod escape;
mod gain;
mod history;
mod least_harm;
mod plan_search;
mod selection;
mod tube;
mod warm_start;

pub(super) use clock::Tick;
pub(super) use gain::{GainMeter, default_steps as default_gain_steps};
pub(super) use history::Origin;
pub(super) use plan_search::PlanSearch;

use self::clock::Clock;
use self::deadline::Deadline;
use self::escape::Escape;
use self::history::History;
use self::tube::Tube;
use self::warm_start::WarmStart;
use super::evaluator::{Batch, Evaluator, Samples};
use super::{Command, ControllerSettings};
use crate::backend::Key;
use crate::error::Result;
use crate::graph::Rows;

pub(super) struct Supervisor {
    pub clock: Clock,
    /// The paths that a round is to have, and the fewest that it can.
    pub paths_per_round: usize,
    pub fewest_paths: usize,
    /// The most rounds in a cycle.
    pub rounds: usize,
    deadline: Option<Deadline>,
    tube: Option<Tube>,
    escape: Escape,

    // One entry for each instance.
    pub memories: Vec<Memory>,
    pub searches: Vec<PlanSearch>,
    pub commands: Vec<Command>,

    // The cycle in progress, or else the last one.
    tick: Tick,
    pub batch: Batch,
    /// The last round's samples, for each active search in turn.
    pub round_samples: Vec<Samples>,
    /// Room for the plan that the optimiser writes.
    updated_plan: Vec<f64>,
    /// Whether the last cycle is finished, and so can be asked about.
    pub has_finished_cycle: bool,
}

/// What an instance keeps from cycle to cycle.
#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    pub warm_start: WarmStart,
    pub history: History,
}

impl Supervisor {
    pub fn new(settings: &ControllerSettings, evaluator: &Evaluator, dt: f64) -> Result<Self> {
        let (problem, instances) = (evaluator.problem(), settings.instances);
        let named = |names: Vec<&str>| names.into_iter().map(|name| (name.into(), 0.0)).collect();
        let command = Command {
            costs: named(problem.cost_names()),
            violations: named(problem.constraint_names()),
            ..Command::default()
        };
        let tube = |radii| Tube::new(radii, settings.tube_gain.as_deref(), instances);
        let search = |instance| PlanSearch { instance, ..PlanSearch::default() };
        let mut supervisor = Self {
            clock: Clock::new(dt, settings.period.unwrap_or(dt)),
            paths_per_round: settings.samples,
            fewest_paths: problem.perturbation.fewest_paths(),
            rounds: settings.most_rounds(),
            deadline: settings.deadline.map(Deadline::new),
            tube: settings.tube.as_deref().map(tube).transpose()?,
            escape: Escape::new(settings.may_escape(), instances),
            memories: vec![Memory::default(); instances],
            searches: (0..instances).map(search).collect(),
            commands: vec![command; instances],
            tick: Tick::default(),
            batch: Batch { key: Key { seed: settings.seed, round: 0 }, paths: 1 },
            round_samples: vec![],
            updated_plan: vec![],
            has_finished_cycle: false,
        };
        supervisor.assume_rest(evaluator);
        Ok(supervisor)
    }

    /// Puts at rest each plan and last command that neither the user nor a cycle has set.
    pub fn assume_rest(&mut self, evaluator: &Evaluator) {
        for instance in 0..self.memories.len() {
            if self.memories[instance].warm_start.is_assumed() {
                self.memories[instance].warm_start = WarmStart::new(resting_plan(evaluator));
            }
            if self.memories[instance].history.origin == Origin::Assumed {
                self.set_history(evaluator, instance, &resting_control(evaluator), Origin::Assumed);
            }
        }
    }

    /// Takes an instance's plant to have had this command all along.
    pub fn set_history(
        &mut self,
        evaluator: &Evaluator,
        instance: usize,
        command: &[f64],
        origin: Origin,
    ) {
        // The commands that are on their way at once, and a few more.
        let cycles =
            evaluator.problem().actuator.steps_back() as f64 * self.clock.dt / self.clock.period;
        let room = cycles.min(1e4) as usize + 4;
        self.memories[instance].history = History::new(command, room, origin);
    }

    /// Forgets an instance's plan, but not the commands that it has sent.
    pub fn reset(&mut self, evaluator: &Evaluator, instance: usize) {
        self.memories[instance].warm_start = WarmStart::new(resting_plan(evaluator));
        self.tube.iter_mut().for_each(|tube| tube.reset(instance));
        self.has_finished_cycle = false;
    }

    /// Forgets how many paths a deadline allowed, as on another back end.
    pub fn forget_timings(&mut self) {
        self.deadline.iter_mut().for_each(|deadline| deadline.affordable_paths = usize::MAX);
    }
}

/// The control nearest to zero within the bounds.
fn resting_control(evaluator: &Evaluator) -> Vec<f64> {
    let bounds = (0..evaluator.problem().system.controls).map(|j| evaluator.data.bounds(j));
    bounds.map(|[low, high]| 0f64.max(low).min(high)).collect()
}

/// A model with feedback of its own starts with nothing added to that.
fn resting_plan(evaluator: &Evaluator) -> Rows {
    let system = &evaluator.problem().system;
    match system.prior_mean {
        Some(_) => Rows::zeros(1, system.controls),
        None => Rows { width: system.controls, numbers: resting_control(evaluator) },
    }
}
