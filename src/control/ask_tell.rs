//! A cycle in which the caller's own simulator gives the costs.

use super::buffers::{all_finite, refill};
use super::evaluator::{Proposal, Rollout};
use super::optimiser::Update;
use super::{Command, Controller, Status};
use crate::error::{Error, Result, require_size};

/// Control sequences for a simulator to score, each within the limits.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sequences {
    values: Vec<f64>,
    steps: usize,
    controls: usize,
}

impl Sequences {
    /// The numbers of sequences, of steps in each, and of controls in a step.
    pub fn shape(&self) -> [usize; 3] {
        [self.values.len() / (self.steps * self.controls).max(1), self.steps, self.controls]
    }

    /// All values, in the order of [`shape`](Self::shape).
    pub fn as_slice(&self) -> &[f64] {
        &self.values
    }

    /// Each sequence, as the controls of each step.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = std::slice::ChunksExact<'_, f64>> {
        let sequences = self.values.chunks_exact((self.steps * self.controls).max(1));
        sequences.map(|sequence| sequence.chunks_exact(self.controls))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Phase {
    #[default]
    Closed,
    Round(usize),
    /// The plan itself is to be scored.
    Check,
}

#[derive(Debug, Default)]
pub(super) struct AskTell {
    phase: Phase,
    /// Whether `sequences` await their costs.
    is_asked: bool,
    sequences: Sequences,
    /// The last round's costs less the least, which f32 then resolves well.
    pub costs: Vec<f64>,
    pub least_cost: f64,
    /// Whether any cost of this cycle was not finite.
    has_walls: bool,
    /// The best sequence that this cycle has asked about, and the objective, with the simulator's
    /// cost, above which the plan gives way to it.
    best_sample: Rollout,
    best_objective: Option<f64>,
}

impl AskTell {
    /// Drops a cycle that is under way, whose sequences a new setting has made stale.
    pub fn interrupt(&mut self) {
        if self.phase != Phase::Closed {
            self.abandon();
        }
    }

    pub fn abandon(&mut self) {
        self.phase = Phase::Closed;
        self.is_asked = false;
        self.costs.clear();
        self.least_cost = 0.0;
        self.has_walls = false;
        self.best_objective = None;
    }
}

impl Controller {
    /// Hands out control sequences for [`tell`](Self::tell) to take the costs of. The first call of
    /// a cycle reads `state` and `time`, as [`step_many`](Self::step_many) does.
    ///
    /// A cycle asks once for each round, and then about the weighted mean alone, to check it.
    /// With [white](super::Sampling::white) noise it checks only if some cost was not finite.
    ///
    /// Asking twice without telling gives the same sequences. Changing the
    /// limits, the data, the plan or the time drops the cycle, and it must be asked for again.
    pub fn ask(&mut self, state: &[f64], time: Option<f64>) -> Result<&Sequences> {
        let settings = &self.settings;
        if settings.instances > 1 || settings.tube.is_some() || settings.deadline.is_some() {
            return Err(Error::Misuse(
                "ask and tell work with one instance, no tube and no deadline",
            ));
        }
        self.evaluator.require_commands_fit(settings.samples)?;
        if self.ask_tell.phase == Phase::Closed {
            let tick = self.check_cycle(&[state], time)?;
            self.ask_tell.abandon();
            self.supervisor.begin_cycle(&mut self.evaluator, &mut self.optimiser, &[state], tick);
            self.ask_tell.phase = Phase::Round(0);
        }
        if !self.ask_tell.is_asked {
            self.write_sequences()?;
            self.ask_tell.is_asked = true;
        }
        Ok(&self.ask_tell.sequences)
    }

    fn write_sequences(&mut self) -> Result<()> {
        let (steps, controls) = (self.problem().steps, self.controls());
        let Self { evaluator, optimiser, supervisor, ask_tell, .. } = self;
        let sequences = &mut ask_tell.sequences;
        sequences.steps = steps;
        sequences.controls = controls;
        let Phase::Round(round) = ask_tell.phase else {
            refill(&mut sequences.values, &supervisor.searches[0].best.commands);
            return Ok(());
        };
        supervisor.begin_round(optimiser, round);
        let query = supervisor.searches[0].query(optimiser);
        evaluator.sampled_commands(supervisor.batch, query, &mut sequences.values)
    }

    /// Takes a cost for each sequence that was asked about, to be added to the model's own. An
    /// infinite or NaN cost rules its sequence out. Gives the command once the cycle is done, and
    /// `None` while there is more to ask.
    pub fn tell(&mut self, costs: &[f64]) -> Result<Option<&Command>> {
        if !self.ask_tell.is_asked {
            return Err(Error::Misuse(
                "tell takes the costs of what ask handed out, so call ask first",
            ));
        }
        require_size("the list of costs", self.ask_tell.sequences.shape()[0], costs.len())?;
        self.ask_tell.phase = match self.ask_tell.phase {
            Phase::Round(round) => self.tell_round(round, costs)?,
            _ => {
                self.tell_check(costs[0]);
                Phase::Closed
            }
        };
        self.ask_tell.is_asked = false;
        if self.ask_tell.phase != Phase::Closed {
            return Ok(None);
        }
        self.supervisor.end_cycle(&mut self.evaluator, &self.optimiser);
        // The simulator has not scored the fallback, so nothing says that it is safe.
        let command = &mut self.supervisor.commands[0];
        if command.status == Status::Fallback {
            command.status = Status::Infeasible;
            command.cost = f64::INFINITY;
        }
        Ok(Some(command))
    }

    /// Completes a round, and says what comes after it.
    fn tell_round(&mut self, round: usize, costs: &[f64]) -> Result<Phase> {
        let Self { evaluator, optimiser, supervisor, ask_tell, .. } = self;
        let finite = costs.iter().copied().filter(|cost| cost.is_finite());
        let least = finite.reduce(f64::min).unwrap_or(0.0);
        ask_tell.least_cost = least;
        ask_tell.costs.clear();
        ask_tell.costs.extend(costs.iter().map(|cost| cost - least));
        ask_tell.has_walls |= !all_finite(costs);
        supervisor.end_round(evaluator, optimiser, round, &ask_tell.costs)?;

        let search = &mut supervisor.searches[0];
        search.figures.free_energy = search.figures.free_energy.map(|value| value + least);
        // The simulator has scored a sample already.
        let is_new_plan = search.update != Some(Update::TakeBestSample);
        let needs_check = ask_tell.has_walls || (!optimiser.trusts_update && is_new_plan);
        let has_plan = search.found.is_some();
        if needs_check {
            self.note_best_sample(costs);
        }
        Ok(if round + 1 < self.supervisor.rounds {
            Phase::Round(round + 1)
        } else if needs_check && has_plan {
            Phase::Check
        } else {
            Phase::Closed
        })
    }

    /// Keeps the round's best path, or the plan that it perturbed, if no earlier one was better.
    fn note_best_sample(&mut self, costs: &[f64]) {
        let Self { evaluator, optimiser, supervisor, ask_tell, .. } = self;
        let search = &supervisor.searches[0];
        for path in supervisor.round_samples[0].best_path.into_iter().chain([Proposal::UNPERTURBED])
        {
            let Some(cost) = costs.get(path) else { continue };
            let sample = evaluator.check_sample(supervisor.batch, search.query(optimiser), path);
            let mut objective = optimiser.objective(0, sample) + cost;
            if let Some(Update::Plan { margin }) = search.update
                && path != Proposal::UNPERTURBED
            {
                objective += margin;
            }
            if objective.is_finite() && ask_tell.best_objective.is_none_or(|best| objective < best)
            {
                ask_tell.best_sample.copy_from(sample);
                ask_tell.best_objective = Some(objective);
            }
        }
    }

    /// Takes the simulator's cost of the plan, and puts the best sample in its place if need be.
    fn tell_check(&mut self, cost: f64) {
        let Self { optimiser, supervisor, ask_tell, .. } = self;
        let search = &mut supervisor.searches[0];
        let objective = optimiser.objective(0, &search.best) + cost;
        match ask_tell.best_objective {
            Some(_) if !objective.is_finite() => {
                search.best.copy_from(&ask_tell.best_sample);
                search.found = Some(Status::BestSample);
            }
            None if !objective.is_finite() => search.found = None,
            Some(best) if !optimiser.trusts_update && best < objective => {
                search.best.copy_from(&ask_tell.best_sample);
            }
            _ => {}
        }
    }
}
