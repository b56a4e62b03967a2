//! A cycle in which the caller's own simulator gives the costs.

use super::agent::refill;
use super::{Command, Controller, Status, World};
use crate::error::{Error, Result, require_size, require_within};
use crate::limits;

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
    }
}

impl Controller {
    /// Hands out control sequences for [`tell`](Self::tell) to take the costs of. The first call of
    /// a cycle reads `state` and `time`, as [`step_many`](Self::step_many) does.
    ///
    /// A cycle asks once for each round. If any cost was not finite, it then asks about the plan
    /// alone, to check it. Asking twice without telling gives the same sequences. Changing the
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
        let mut values = std::mem::take(&mut self.exchange.sequences.values);
        match self.exchange.phase {
            _ if self.exchange.is_asked => {}
            Phase::Round(round) => {
                self.prepare_round(round);
                values.clear();
                for path in self.inspect(0, kept)?[0].kept.chunks_exact(kept) {
                    values.extend_from_slice(&path[2..]);
                }
                self.restore_bounds(&mut values);
            }
            _ => refill(&mut values, &self.agents[0].best.commands),
        }
        self.exchange.sequences = Sequences { values, steps, controls };
        self.exchange.is_asked = true;
        Ok(&self.exchange.sequences)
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
        let has_walls = !super::trial::all_finite(costs);
        let mut next = Phase::Closed;
        if let Phase::Round(round) = exchange.phase {
            let finite = costs.iter().copied().filter(|cost| cost.is_finite());
            let (least, mut told) =
                (finite.reduce(f64::min).unwrap_or(0.0), std::mem::take(&mut exchange.told));
            told.clear();
            told.extend(costs.iter().map(|cost| cost - least));
            exchange.has_walls |= has_walls;
            self.complete_round(round, &told)?;
            (self.exchange.told, self.exchange.least_told) = (told, least);
            let agent = &mut self.agents[0];
            agent.search.free_energy = agent.search.free_energy.map(|value| value + least);
            if round + 1 < self.method.settings.rounds.unwrap_or(1) {
                next = Phase::Round(round + 1);
            } else if self.exchange.has_walls && agent.found.is_some() {
                next = Phase::Check;
            }
        } else if has_walls {
            self.agents[0].found = None;
            if let Some(path) = self.agents[0].best_path {
                self.try_path(0, path, Status::BestSample);
            }
        }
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
}
