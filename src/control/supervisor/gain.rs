//! The feedback gain ∂u/∂x, by running the last round again from either side of its start under
//! the same noise. Unlike a derivative, that holds through constraints, limits, ensembles and any
//! kind of weights.

use crate::common::differences::{RESOLUTION, SHARE_OF_SPREAD, SPREAD_PATHS, spread};
use crate::control::buffers::all_finite;
use crate::control::evaluator::{Batch, Evaluator, Query, Samples, Score, Start};
use crate::control::optimiser::{Optimiser, Update};
use crate::error::{Result, require_positive, require_size};

/// A step for each state that is small beside the spread of the sampled paths, and that f32 can
/// still resolve.
pub(in crate::control) fn default_steps(
    evaluator: &mut Evaluator,
    batch: Batch,
    query: Query,
) -> Vec<f64> {
    let states_of = |path| evaluator.check_sample(batch, query, path).states.clone();
    let paths: Vec<_> = (0..SPREAD_PATHS.min(batch.paths)).map(states_of).collect();
    let width = query.start.state.len();
    let step = |(entry, start): (usize, &f64)| {
        let pairs =
            paths.array_windows().flat_map(|[a, b]| a.iter().zip(b).skip(entry).step_by(width));
        let spread = spread(pairs.map(|(a, b)| a - b).filter(|gap| gap.powi(2).is_finite()));
        let step = SHARE_OF_SPREAD * if spread > 0.0 { spread } else { 0.1 };
        step.max(RESOLUTION * start.abs().min(1e3))
    };
    query.start.state.iter().enumerate().map(step).collect()
}

/// Measures gains, in memory that it keeps.
#[derive(Default)]
pub(in crate::control) struct GainMeter {
    /// For each state a start ahead and one behind, and then the middle one.
    starts: Vec<f64>,
    samples: Vec<Samples>,
    plan: Vec<f64>,
    /// The command from each start, or NaN where no path lived.
    commands: Vec<f64>,
    gain: Vec<f64>,
}

impl GainMeter {
    /// The gain row by row, as the slope between `steps` either side of each state.
    pub fn measure(
        &mut self,
        evaluator: &mut Evaluator,
        optimiser: &Optimiser,
        batch: Batch,
        middle: Query,
        steps: &[f64],
    ) -> Result<&[f64]> {
        let Start { instance, state } = middle.start;
        let (states, controls) = (state.len(), evaluator.problem().system.controls);
        require_size("the list of steps", states, steps.len())?;
        steps.iter().try_for_each(|&step| require_positive("each step of the gain", step))?;

        self.starts.clear();
        for (entry, step) in steps.iter().enumerate() {
            for shift in [*step, -step] {
                let first = self.starts.len();
                self.starts.extend(state);
                self.starts[first + entry] += shift;
            }
        }
        self.starts.extend(state);
        let queries = (0..2 * states + 1).map(|index| {
            let state = &self.starts[index * states..][..states];
            Query { start: Start { instance, state }, ..middle }
        });
        let score = Score::Cost { external: &[] };
        let tempering = optimiser.tempering(batch.paths);
        evaluator.sample(batch, queries.clone(), score, tempering, &mut self.samples)?;

        self.commands.clear();
        for (query, samples) in queries.zip(&self.samples) {
            let Some(best_path) = samples.best_path else {
                self.commands.extend(std::iter::repeat_n(f64::NAN, controls));
                continue;
            };
            let rollout = match optimiser.update(instance, samples, &mut self.plan) {
                Update::Plan { .. } => evaluator.check_plan(query.start, &self.plan),
                Update::TakeBestSample => evaluator.check_sample(batch, query, best_path),
            };
            self.commands.extend(&rollout.commands[..controls]);
        }
        self.take_slopes(steps, controls);
        Ok(&self.gain)
    }

    /// Where one side has no command, the other is compared with the middle.
    fn take_slopes(&mut self, steps: &[f64], controls: usize) {
        let command = |index: usize| {
            Some(&self.commands[index * controls..][..controls]).filter(|u| all_finite(u))
        };
        let middle = command(2 * steps.len());
        self.gain.clear();
        for control in 0..controls {
            for (entry, step) in steps.iter().enumerate() {
                self.gain.push(match (command(2 * entry), middle, command(2 * entry + 1)) {
                    (Some(ahead), _, Some(behind)) => {
                        (ahead[control] - behind[control]) / (2.0 * step)
                    }
                    (Some(ahead), Some(behind), None) | (None, Some(ahead), Some(behind)) => {
                        (ahead[control] - behind[control]) / step
                    }
                    _ => 0.0,
                });
            }
        }
    }
}
