//! Looking at the paths of the last round, by rolling them out again.

use std::ops::Range;

use super::Controller;
use super::trial::fill_rows;
use crate::backend::{Engine, Job, Partial};
use crate::error::{BYTES_PER_PATH_VALUE, Result, require_memory, require_within};
use crate::limits;
use crate::program::Drive;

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
    /// Rolls out some of an agent's last paths under each member, and keeps some values of each.
    pub(super) fn inspect(
        &mut self,
        index: usize,
        paths: Range<usize>,
        kept: usize,
    ) -> Result<&[Partial]> {
        let engine = match &mut self.inspector {
            Some(engine) => engine,
            empty => empty.insert(Engine::new(
                self.steering.lower(Drive::Sample)?,
                &self.method.settings.backend,
            )?),
        };
        engine.set_starts(self.world.ensemble.group(index, &self.agents[index].start));
        engine.run(Job { paths, kept, ..self.world.job() }, None)?;
        Ok(engine.partials())
    }

    pub(super) fn diagnose(&mut self, index: usize, count: usize) -> Result<Diagnostics> {
        let paths = self.world.paths;
        self.require_room_for_paths(count)?;
        // Two values of each path are held as they come and as a copy, and then ranked.
        require_memory("the scores", paths, 32 * self.world.ensemble.size() + 48)?;
        let partials = self.inspect(index, 0..paths, 2)?;
        let members: Vec<_> = partials.iter().map(|member| member.kept.clone()).collect();
        let common = partials[0].baseline + self.exchange.least_told;
        let clipped = members[0].iter().skip(1).step_by(2).sum::<f64>() / paths as f64;

        let weighing = self.method.weighing(&self.world, &self.exchange.told);
        let score = |path: usize| {
            let log_weights: Vec<_> = members.iter().map(|kept| kept[2 * path]).collect();
            (-weighing.combine(path, &log_weights), path)
        };
        let mut ranked: Vec<_> =
            (0..paths).map(score).filter(|(score, _)| score.is_finite()).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        let replay = |&(score, path): &(f64, usize)| SampledPath {
            score: common + score,
            ..self.replay(index, path)
        };
        Ok(Diagnostics { clipped, best_paths: ranked.iter().take(count).map(replay).collect() })
    }

    pub(super) fn spread_of_paths(
        &mut self,
        index: usize,
        count: usize,
    ) -> Result<Vec<SampledPath>> {
        self.require_room_for_paths(count)?;
        // Spread over all paths, since the last ones have noise of their own.
        let (paths, count) = (self.world.paths, count.min(self.world.paths));
        Ok((0..count).map(|i| self.replay(index, i * paths / count)).collect())
    }

    fn require_room_for_paths(&self, count: usize) -> Result<()> {
        let per_step = self.steering.system.states + self.controls() + 8;
        let values = count.min(self.world.paths) * (self.steering.steps + 1) * per_step;
        require_within("the size of the paths", limits::RESULT_VALUES, values)?;
        require_memory("the paths", values, BYTES_PER_PATH_VALUE)
    }

    fn replay(&mut self, index: usize, path: usize) -> SampledPath {
        let (steps, controls) = (self.steering.steps, self.controls());
        let rollout = self.host.replay(&self.world, index, &self.agents[index].start, path);
        let control_cost = rollout.results.last().filter(|_| rollout.is_feasible());
        let score = rollout.cost + control_cost.unwrap_or(&0.0);
        let mut sampled = SampledPath { score, states: vec![], controls: vec![] };
        rollout.path(&self.steering, &mut sampled.states);
        fill_rows(&mut sampled.controls, &rollout.commands, controls, steps);
        sampled
    }
}
