//! A cycle in which the caller's own simulator gives the costs.

use super::agent::refill;
use super::trial::{Rollout, all_finite};
use super::{Command, Controller, Status, Weights, World};
use crate::common::spans;
use crate::error::{Error, Result, require_size, require_within, reserve};
use crate::limits;
use crate::program::Perturbation;

/// Sequences are rolled out about this many values at a time, so that no second copy is needed.
const VALUES_AT_ONCE: usize = 1 << 20;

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
pub(super) struct Exchange {
    phase: Phase,
    /// Whether `sequences` await their costs.
    is_asked: bool,
    sequences: Sequences,
    /// The last round's costs less the least, which f32 then resolves well.
    pub told: Vec<f64>,
    pub least_told: f64,
    /// Whether any cost of this cycle was not finite.
    has_walls: bool,
    /// The best sequence that this cycle has asked about, and the objective, told cost included,
    /// above which the mean gives way to it.
    best_sample: Rollout,
    best_objective: Option<f64>,
}

impl Exchange {
    pub fn is_open(&self) -> bool {
        self.phase != Phase::Closed
    }

    /// Drops a cycle that is under way, whose sequences a new setting has made stale.
    pub fn interrupt(&mut self) {
        if self.is_open() {
            self.abandon();
        }
    }

    pub fn abandon(&mut self) {
        (self.phase, self.is_asked, self.has_walls, self.least_told) =
            (Phase::Closed, false, false, 0.0);
        self.told.clear();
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
        if self.agents.len() > 1 || self.tube.is_some() || self.method.settings.deadline.is_some() {
            return Err(Error::Misuse(
                "ask and tell work with one instance, no tube and no deadline",
            ));
        }
        let (steps, controls) = (self.steering.steps, self.controls());
        let kept = 2 + steps * controls;
        let values =
            (self.method.settings.samples * self.world.ensemble.size()).saturating_mul(kept);
        require_within("the size of the sequences", limits::RESULT_VALUES, values)?;
        if !self.exchange.is_open() {
            self.begin(&[state], time)?;
            self.exchange.phase = Phase::Round(0);
        }
        if !self.exchange.is_asked {
            let mut values = std::mem::take(&mut self.exchange.sequences.values);
            if let Phase::Round(round) = self.exchange.phase {
                self.prepare_round(round);
                self.draw_sequences(&mut values)?;
            } else {
                refill(&mut values, &self.agents[0].best.commands);
            }
            self.exchange.sequences = Sequences { values, steps, controls };
            self.exchange.is_asked = true;
        }
        Ok(&self.exchange.sequences)
    }

    /// Replaces `values` by the commands of each of the round's paths.
    fn draw_sequences(&mut self, values: &mut Vec<f64>) -> Result<()> {
        let length = self.steering.steps * self.controls();
        values.clear();
        let size = self.world.paths * length;
        reserve("the sequences", values, size)?;
        // Each path's log-weight and its share of clipped controls come first.
        let kept = 2 + length;
        let at_once = (VALUES_AT_ONCE / kept / self.world.ensemble.size()).next_power_of_two();
        for paths in spans(0..self.world.paths, at_once) {
            for path in self.inspect(0, paths, kept)?[0].kept.chunks_exact(kept) {
                values.extend_from_slice(&path[2..]);
            }
        }
        self.restore_bounds(values);
        Ok(())
    }

    /// Puts the user's bounds in place of their f32 values, which may be a little wider.
    fn restore_bounds(&self, commands: &mut [f64]) {
        let World { dials, symbols, .. } = &self.world;
        for end in [dials.low, dials.high] {
            for (control, &exact) in symbols.numbers(end).iter().enumerate() {
                let rounded = f64::from(exact as f32);
                if rounded != exact {
                    let column = commands[control..].iter_mut().step_by(self.controls());
                    column.for_each(|u| *u = if *u == rounded { exact } else { *u });
                }
            }
        }
    }

    /// Takes a cost for each sequence that was asked about, to be added to the model's own. An
    /// infinite or NaN cost rules its sequence out. Gives the command once the cycle is done, and
    /// `None` while there is more to ask.
    pub fn tell(&mut self, costs: &[f64]) -> Result<Option<&Command>> {
        let exchange = &mut self.exchange;
        if !exchange.is_asked {
            return Err(Error::Misuse(
                "tell takes the costs of what ask handed out, so call ask first",
            ));
        }
        require_size("the list of costs", exchange.sequences.shape()[0], costs.len())?;
        let next = match exchange.phase {
            Phase::Round(round) => self.tell_round(round, costs)?,
            _ => {
                self.tell_check(costs[0]);
                Phase::Closed
            }
        };
        (self.exchange.phase, self.exchange.is_asked) = (next, false);
        if next != Phase::Closed {
            return Ok(None);
        }
        self.finish();
        // The simulator has not scored the fallback, so nothing says that it is safe.
        let command = &mut self.commands[0];
        if command.status == Status::Fallback {
            (command.status, command.cost) = (Status::Infeasible, f64::INFINITY);
        }
        Ok(Some(command))
    }

    /// Completes a round, and says what comes after it.
    fn tell_round(&mut self, round: usize, costs: &[f64]) -> Result<Phase> {
        let finite = costs.iter().copied().filter(|cost| cost.is_finite());
        let least = finite.reduce(f64::min).unwrap_or(0.0);
        let mut told = std::mem::take(&mut self.exchange.told);
        told.clear();
        told.extend(costs.iter().map(|cost| cost - least));
        self.exchange.has_walls |= !all_finite(costs);
        self.complete_round(round, &told)?;
        (self.exchange.told, self.exchange.least_told) = (told, least);
        let search = &mut self.agents[0].search;
        search.free_energy = search.free_energy.map(|value| value + least);

        let has_mean = self.method.settings.weights != Weights::Best;
        let checks = self.exchange.has_walls || (self.method.compares_plans() && has_mean);
        if checks {
            self.note_best_sample(costs, self.method.clear_saving(&self.engine.partials()[0]));
        }
        Ok(if round + 1 < self.method.settings.rounds.unwrap_or(1) {
            Phase::Round(round + 1)
        } else if checks && self.agents[0].found.is_some() {
            Phase::Check
        } else {
            Phase::Closed
        })
    }

    /// Keeps the round's best path, or the plan that it perturbed, if no earlier one was better.
    fn note_best_sample(&mut self, costs: &[f64], clear_saving: f64) {
        let Self { exchange, method, host, world, .. } = self;
        let agent = &self.agents[0];
        for path in agent.best_path.into_iter().chain([Perturbation::UNPERTURBED]) {
            let Some(told) = costs.get(path) else { continue };
            let sample = host.replay(world, 0, &agent.start, path);
            let mut objective = method.objective(sample, &agent.root) + told;
            if path != Perturbation::UNPERTURBED {
                objective += clear_saving;
            }
            if objective.is_finite() && exchange.best_objective.is_none_or(|best| objective < best)
            {
                exchange.best_sample.copy_from(sample);
                exchange.best_objective = Some(objective);
            }
        }
    }

    /// Takes the cost of the plan, and puts the best sample in its place if need be.
    fn tell_check(&mut self, told: f64) {
        let Self { exchange, method, .. } = self;
        let agent = &mut self.agents[0];
        let objective = method.objective(&agent.best, &agent.root) + told;
        let is_beaten = exchange.best_objective.is_some_and(|best| best < objective);
        if !objective.is_finite() {
            agent.found = exchange.best_objective.map(|_| Status::BestSample);
        } else if !(method.compares_plans() && is_beaten) {
            return;
        }
        if agent.found.is_some() {
            agent.best.copy_from(&exchange.best_sample);
        }
    }
}
