//! The feedback gain ∂u/∂x, by running the last round again from either side of its start under
//! the same noise. Unlike a derivative, that holds through constraints, limits, ensembles and any
//! kind of weights.

use super::search::{propose_mean, search};
use super::{Controller, Weights};
use crate::error::{Result, require_positive, require_size};

/// The paths that measure how far the noise spreads each state.
const SPREAD_PATHS: usize = 16;
/// The default step, as a share of that spread.
const STEP: f64 = 0.1;

impl Controller {
    /// A step for each state that is small beside the spread of the sampled paths, and that f32
    /// can still resolve.
    pub(super) fn gain_steps(&mut self, index: usize) -> Vec<f64> {
        let agent = &self.agents[index];
        let (states, paths) = (agent.start.len(), SPREAD_PATHS.min(self.world.paths));
        let mut replay =
            |path| self.host.replay(&self.world, index, &agent.start, path).states.clone();
        let all: Vec<_> = (0..paths).map(&mut replay).collect();
        let step = |(state, start): (usize, &f64)| {
            let apart = all
                .windows(2)
                .flat_map(|pair| pair[0].iter().zip(&pair[1]).skip(state).step_by(states));
            let squares: Vec<_> =
                apart.map(|(a, b)| (a - b).powi(2) / 2.0).filter(|x| x.is_finite()).collect();
            let spread = (squares.iter().sum::<f64>() / squares.len() as f64).sqrt();
            (STEP * if spread > 0.0 { spread } else { 0.1 }).max(1e-5 * start.abs().min(1e3))
        };
        agent.start.iter().enumerate().map(step).collect()
    }

    /// The gain row by row. Where one side has no live path, the other is compared with the middle.
    pub(super) fn measure_gain(&mut self, index: usize, steps: &[f64]) -> Result<Vec<f64>> {
        let (controls, start) = (self.controls(), self.agents[index].start.clone());
        require_size("the list of steps", start.len(), steps.len())?;
        steps.iter().try_for_each(|&step| require_positive("each step of the gain", step))?;
        let moved = |state: usize, by: f64| {
            let mut moved = start.clone();
            moved[state] += by;
            moved
        };
        let sides =
            steps.iter().enumerate().flat_map(|(i, &step)| [moved(i, step), moved(i, -step)]);
        let starts: Vec<_> = sides.chain([start.clone()]).collect();
        let Self { engine, world, method, host, .. } = self;
        engine.set_starts(starts.iter().flat_map(|start| world.ensemble.group(index, start)));
        search(engine, world, method.weighing(world, &[]))?;

        let mut commands = vec![];
        for (start, partial) in
            starts.iter().zip(engine.partials().iter().step_by(world.ensemble.size()))
        {
            let rollout = match method.settings.weights {
                _ if partial.live() == 0 => None,
                Weights::Best => Some(host.replay(world, index, start, partial.tempered.best)),
                _ => {
                    propose_mean((&self.steering, method), world, index, partial);
                    Some(host.try_plan(world, index, start))
                }
            };
            let command = rollout.map(|rollout| rollout.commands[..controls].to_vec());
            commands.push(command.filter(|command| super::trial::all_finite(command)));
        }
        let middle = commands[2 * steps.len()].as_ref();
        let slope = |control: usize, state: usize| {
            let (ahead, behind) = (commands[2 * state].as_ref(), commands[2 * state + 1].as_ref());
            let span = if ahead.is_some() && behind.is_some() { 2.0 } else { 1.0 } * steps[state];
            let ends = ahead.or(middle).zip(behind.or(middle));
            ends.map_or(0.0, |(ahead, behind)| (ahead[control] - behind[control]) / span)
        };
        Ok((0..controls * steps.len())
            .map(|at| slope(at / steps.len(), at % steps.len()))
            .collect())
    }
}
