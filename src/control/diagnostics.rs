//! Looking at the paths of the last round, by rolling them out again.

use super::Controller;
use crate::error::{Result, require_room_for_paths};

/// What the last round's paths looked like.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Diagnostics {
    /// The share of all sampled controls that a bound, a rate limit or the projection changed.
    pub clipped: f64,
    /// The live paths with the most weight, best first.
    pub best_paths: Vec<SampledPath>,
}

/// One path of a search, in f64.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SampledPath {
    /// What it was weighed by: its cost or its risk, with any control cost. It is infinite if
    /// the path is dead.
    pub score: f64,
    /// The state before each step, and after the last.
    pub states: Vec<Vec<f64>>,
    /// The command at each step.
    pub controls: Vec<Vec<f64>>,
}

impl Controller {
    pub(super) fn diagnose(&mut self, instance: usize, count: usize) -> Result<Diagnostics> {
        self.require_room_for(count)?;
        let query = self.supervisor.searches[instance].query(&self.optimiser);
        let ranking = self.evaluator.rank(self.supervisor.batch, query, &self.ask_tell.costs)?;
        let mut best_paths = vec![];
        for &(path, score) in ranking.paths.iter().take(count) {
            let score = score + self.ask_tell.least_cost;
            best_paths.push(SampledPath { score, ..self.replay(instance, path) });
        }
        Ok(Diagnostics { clipped: ranking.clipped, best_paths })
    }

    pub(super) fn fan_of(&mut self, instance: usize, count: usize) -> Result<Vec<SampledPath>> {
        self.require_room_for(count)?;
        // Spread over all paths, since the last ones have noise of their own.
        let paths = self.supervisor.batch.paths;
        let count = count.min(paths);
        Ok((0..count).map(|i| self.replay(instance, i * paths / count)).collect())
    }

    fn require_room_for(&self, count: usize) -> Result<()> {
        let width = self.system().states + self.controls();
        require_room_for_paths(count.min(self.supervisor.batch.paths), self.problem().steps, width)
    }

    fn replay(&mut self, instance: usize, path: usize) -> SampledPath {
        let steps = self.problem().steps;
        let query = self.supervisor.searches[instance].query(&self.optimiser);
        let rollout = self.evaluator.check_sample(self.supervisor.batch, query, path);
        let score =
            if rollout.is_feasible() { rollout.cost + rollout.control_cost } else { f64::INFINITY };
        let mut sampled = SampledPath { score, states: vec![], controls: vec![] };
        rollout.write_rows(steps, &mut sampled.states, &mut sampled.controls);
        sampled
    }
}
