//! Slopes of log Z from pairs of nearby starts under the same noise.

use super::directions::{Directions, Smoothness};
use super::estimate::F32_ROUNDING;
use super::gradient::{Slope, Task};
use super::trust::ErrorBars;
use super::unseen::unseen_error;
use super::{Mean, PathId, Sampler};
use crate::backend::{Compiled, Job, Key, Partial};
use crate::common::differences::{RESOLUTION, SHARE_OF_SPREAD, SPREAD_PATHS, spread};
use crate::error::{Error, Result};
use crate::program::TwinColumns;

/// The noise of the trial runs that choose a step, apart from that of the run that uses it.
const TRIAL_NOISE: u32 = 1;
pub(super) const TRIAL_PATHS: usize = 4096;
const TRIALS: usize = 12;

/// How far either side of the start to go, along one direction.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub direction: usize,
    pub length: f64,
}

impl Step {
    /// From a length for each direction.
    pub fn each(lengths: impl IntoIterator<Item = f64>) -> Vec<Self> {
        (0..).zip(lengths).map(|(direction, length)| Self { direction, length }).collect()
    }

    pub fn times(self, factor: f64) -> Self {
        Self { length: factor * self.length, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Difference {
    /// Its error is that of the sampling alone.
    pub slope: Slope,
    /// What rounding may move one path's slope by.
    pub rounding: f64,
    /// Whether the two sides differed on few paths or none.
    is_rare: bool,
}

impl Difference {
    fn new(partial: &Partial, columns: TwinColumns, step: f64) -> Result<Self> {
        partial.require_usable(|| "the difference of log Z".into())?;
        let ahead = partial.mean(columns.ahead);
        let behind = partial.mean(columns.behind);
        if ahead <= 0.0 || behind <= 0.0 {
            return Err(Error::NoLivePath { dead: partial.weights.paths, invalid: 0 });
        }
        // ∑(w⁺ − w⁻)², with the cross term taken from the variance of the difference.
        let (a, b, bars) = (1.0 / ahead, 1.0 / behind, ErrorBars::new(partial));
        let sides =
            (a - b) * (a * partial.variance(columns.ahead) - b * partial.variance(columns.behind));
        let error = bars.of(sides + a * b * partial.variance(columns.difference));
        let mean =
            Mean { value: (ahead / behind).ln() / (2.0 * step), error: error / (2.0 * step) };
        let gap = Mean {
            value: partial.mean(columns.distance),
            error: bars.of(partial.variance(columns.distance)),
        };
        Ok(Self {
            slope: Slope::new(mean, partial),
            rounding: 2.0 * F32_ROUNDING * (1.0 + partial.log_z().abs()) / step,
            is_rare: gap.rests_on_few_beside(0.0),
        })
    }
}

impl Sampler {
    /// Starts from a small share of the spread that the noise gives, and shrinks each step until Z
    /// differs little between its two sides and they have much of their weight in common. The
    /// bounds fall as K^(−1/5), which keeps the bias a fixed small share of the standard error.
    pub(super) fn choose_steps(&mut self, task: &Task) -> Result<Vec<Step>> {
        let &Task { ref directions, key, samples, .. } = task;
        let shrink = (1e4 / samples as f64).powf(0.2).min(1.0);
        let scales = self.scales(directions, key);
        // The step along each direction that moves no value by more than its `size`.
        let reach = |along: &[f64], size: &dyn Fn(usize) -> f64| {
            (0..scales.len())
                .filter(|&i| along[i] != 0.0)
                .map(|i| size(i) / along[i].abs())
                .reduce(f64::min)
        };
        let first_step = |along: &Vec<f64>| {
            reach(along, &|i| SHARE_OF_SPREAD * shrink * scales[i]).unwrap_or(1.0)
        };
        let mut steps: Vec<_> = directions.along.iter().map(first_step).collect();

        let mut open: Vec<_> = (0..steps.len()).collect();
        let Compiled { engine, columns } = self.engines.twin(&self.problem)?;
        let excess = |trial: &Partial| {
            (trial.mean(columns.difference).abs() / (0.3 * shrink))
                .max(trial.mean(columns.distance) / 0.7)
        };
        for _ in 0..TRIALS {
            let starts = open.iter().map(|&i| (TRIAL_NOISE, directions.either_side(i, steps[i])));
            engine.set_starts(starts);
            let job = Job::new(&self.symbols, key, 0..samples.min(TRIAL_PATHS));
            engine.run(job, self.progress.as_mut())?;
            let mut partials = engine.partials().iter();
            open.retain(|&i| {
                let excess = partials.next().map_or(0.0, excess);
                // Below this, f32 could not tell the two starts apart.
                let least = reach(&directions.along[i], &|j| {
                    RESOLUTION * directions.sizes[j].max(scales[j])
                });
                let smaller = steps[i] * excess.recip().min(0.6);
                let shrinks = excess > 1.0 && Some(smaller) > least;
                steps[i] = if shrinks { smaller } else { steps[i] };
                shrinks
            });
            if open.is_empty() {
                break;
            }
        }
        Ok(Step::each(steps))
    }

    /// The spread of each state at the end of a path, and of each control in one step. Where the
    /// noise gives none, the size of the start stands in.
    fn scales(&self, directions: &Directions, key: Key) -> Vec<f64> {
        let states = self.problem.system.states;
        let ids = (0..SPREAD_PATHS as u32).map(|index| PathId { round: key.round, index });
        let mut ends = vec![];
        for path in self.replay_each(&directions.start[..states], ids) {
            ends.push([&path.states[self.problem.steps][..], &path.controls[0]].concat());
        }
        let scale = |i: usize| {
            let spread = spread(ends.array_windows().map(|[a, b]| a[i] - b[i]));
            let size = directions.sizes[i];
            if spread.is_finite() && spread > 1e-3 * size { spread } else { (0.01 * size).max(0.1) }
        };
        (0..states + self.controls()).map(scale).collect()
    }

    /// The difference over each step, on the first `paths` of the task.
    pub(super) fn differences(
        &mut self,
        task: &Task,
        steps: &[Step],
        paths: usize,
    ) -> Result<Vec<Result<Difference>>> {
        let sides = |step: &Step| (0, task.directions.either_side(step.direction, step.length));
        let Compiled { engine, columns } = self.engines.twin(&self.problem)?;
        engine.set_starts(steps.iter().map(sides));
        let job = Job { errors: true, ..Job::new(&self.symbols, task.key, 0..paths) };
        engine.run(job, self.progress.as_mut())?;
        let pairs = engine.partials().iter().zip(steps);
        Ok(pairs.map(|(partial, step)| Difference::new(partial, *columns, step.length)).collect())
    }

    /// The slope over each step, with an error that allows for rounding, for jumps that few paths
    /// straddled, and for any bias that half the step shows on `trial_paths`.
    pub(super) fn slopes_by_differences(
        &mut self,
        task: &Task,
        steps: &[Step],
        trial_paths: usize,
    ) -> Result<Vec<Slope>> {
        let whole = self.differences(task, steps, task.samples)?;
        let whole = whole.into_iter().collect::<Result<Vec<_>>>()?;
        let coarse = if trial_paths < task.samples {
            self.differences(task, steps, trial_paths)?
        } else {
            whole.iter().copied().map(Ok).collect()
        };
        let halves: Vec<_> = steps.iter().map(|step| step.times(0.5)).collect();
        let fine = self.differences(task, &halves, trial_paths.min(task.samples))?;

        let mut slopes = vec![];
        for (index, Difference { mut slope, rounding, is_rare }) in whole.into_iter().enumerate() {
            let may_hide_jumps = is_rare || task.directions.smoothness == Smoothness::Jumps;
            let straddling = if may_hide_jumps { unseen_error(1.0, slope.ess) } else { 0.0 };
            let unseen = straddling.max(task.verdict.unseen.log_z);
            slope.mean.widen(rounding.hypot(unseen / (2.0 * steps[index].length)));
            if let (Ok(coarse), Ok(fine)) = (&coarse[index], &fine[index]) {
                let (coarse, fine) = (coarse.slope.mean, fine.slope.mean);
                // Half the step has a quarter of the bias.
                let change = (coarse.value - fine.value).abs();
                if change > 2.0 * coarse.error.max(fine.error) {
                    slope.mean.widen(change * 4.0 / 3.0);
                }
            }
            slopes.push(slope);
        }
        Ok(slopes)
    }
}
