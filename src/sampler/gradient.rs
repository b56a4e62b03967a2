//! ∇log Z, and the control that follows from it.
//!
//! Each entry of either is the slope of log Z along one direction, so all are one batch of runs
//! under the same noise, and each has a standard error of its own.

use super::audit::{Evidence, Verdict};
use super::differences::{Step, TRIAL_PATHS};
use super::directions::{Directions, Smoothness};
use super::estimate::F32_ROUNDING;
use super::trust::{ErrorBars, doubt_of_weights};
use super::{Doubt, Mean, Sampler};
use crate::backend::{Compiled, Job, Key, Partial};
use crate::error::{Result, require_positive};

/// On the same paths, the two methods differ this much in noise only at a jump: differences are
/// the noisier if no path lands on it, and derivatives if a few do.
const JUMP_NOISE: f64 = 1.2;
/// How often differences that disagree are tried, each time over a quarter of the step.
const COMPARISONS: usize = 6;

/// How a [`Gradient`] was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GradientMethod {
    /// By the mean of each path's exact derivative.
    Derivatives,
    /// By comparing log Z at two nearby starts under the same noise.
    Differences,
}

/// ∇log Z at a start, and ⟨u⟩ computed from it. Each `_error` is a standard error.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradient {
    /// The derivative of log Z by each entry of the state.
    pub log_z: Vec<f64>,
    /// The error of `log_z`.
    pub log_z_error: Vec<f64>,
    /// μ + ασσᵀgᵀ∇log Z. It differs from [`Estimate::control`](super::Estimate::control) by a term
    /// of order dt, but its error does not grow as dt shrinks.
    ///
    /// A [`Model`](crate::Model) has no g, and bounds undo it. For those this comes from the
    /// derivative by the first control, and is the posterior mean of that control before clamping.
    pub control: Vec<f64>,
    /// The error of `control`.
    pub control_error: Vec<f64>,
    /// The method used. It is `Differences` if any entry needed them.
    pub method: GradientMethod,
    /// The lowest effective sample size behind any entry.
    pub ess: f64,
    doubt: Option<Doubt>,
}

impl Gradient {
    /// As [`Estimate::is_reliable`](super::Estimate::is_reliable), for every entry.
    pub fn is_reliable(&self) -> bool {
        self.doubt.is_none()
    }

    /// Why the gradient is not reliable, if it is not. Print it for what to do.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt
    }
}

/// One entry of a gradient.
#[derive(Clone, Copy)]
pub(super) struct Slope {
    pub mean: Mean,
    pub ess: f64,
    doubt: Option<Doubt>,
}

impl Slope {
    pub fn new(mean: Mean, partial: &Partial) -> Self {
        Self { mean, ess: partial.ess(), doubt: doubt_of_weights(partial, partial.weights.peak) }
    }
}

/// One call for a gradient.
pub(super) struct Task {
    pub directions: Directions,
    pub key: Key,
    pub samples: usize,
    /// That of an estimate from the same paths.
    pub verdict: Verdict,
}

impl Task {
    fn finish(&self, slopes: &[Slope], method: GradientMethod) -> Gradient {
        let prior_mean = &self.directions.prior_mean;
        let (of_state, of_control) = slopes.split_at(slopes.len() - prior_mean.len());
        let error = |slope: &Slope| slope.mean.error.hypot(4.0 * F32_ROUNDING * slope.mean.value);
        Gradient {
            log_z: of_state.iter().map(|slope| slope.mean.value).collect(),
            log_z_error: of_state.iter().map(error).collect(),
            control: of_control
                .iter()
                .zip(prior_mean)
                .map(|(own, mu)| mu + own.mean.value)
                .collect(),
            control_error: of_control.iter().map(error).collect(),
            method,
            ess: slopes.iter().map(|slope| slope.ess).fold(f64::INFINITY, f64::min),
            doubt: self.verdict.doubt.or(slopes.iter().find_map(|slope| slope.doubt)),
        }
    }
}

impl Sampler {
    /// Estimates ∇log Z and the control from it, with `samples` paths for each entry of the two.
    ///
    /// The mean of a derivative misses every jump. So where the cost can jump (the model has a wall,
    /// a comparison, a floor or a nearest-cell look-up), this uses differences, with a step found
    /// by trial. Where it may be steep enough to act so, differences check the derivatives, and
    /// replace those that fail.
    pub fn gradient(&mut self, start: &[f64], samples: usize) -> Result<Gradient> {
        self.check(start, samples)?;
        let task = self.begin_gradient(start, samples)?;
        let smoothness = task.directions.smoothness;
        // Paths on a flat part of the cost have no derivative to tell of the rest.
        let is_flat = smoothness == Smoothness::Unknown && task.verdict.unseen.log_z > 0.0;
        if smoothness == Smoothness::Jumps || is_flat {
            let steps = self.choose_steps(&task)?;
            let slopes = self.slopes_by_differences(&task, &steps, TRIAL_PATHS)?;
            return Ok(task.finish(&slopes, GradientMethod::Differences));
        }

        let mut slopes = self.derivatives(&task)?;
        let mut jumps = vec![];
        if smoothness == Smoothness::Unknown && task.verdict.doubt.is_none() {
            jumps = self.find_jumps(&task, &mut slopes)?;
        }
        if jumps.is_empty() {
            return Ok(task.finish(&slopes, GradientMethod::Derivatives));
        }
        let replacements = self.slopes_by_differences(&task, &jumps, TRIAL_PATHS)?;
        jumps.iter().zip(replacements).for_each(|(step, slope)| slopes[step.direction] = slope);
        Ok(task.finish(&slopes, GradientMethod::Differences))
    }

    /// As [`gradient`](Self::gradient), by differences between starts `step` ahead and `step`
    /// behind. The bias grows as `step`², and the errors include it where half the step shows it.
    pub fn gradient_by_differences(
        &mut self,
        start: &[f64],
        samples: usize,
        step: f64,
    ) -> Result<Gradient> {
        self.check(start, samples)?;
        require_positive("the step", step)?;
        let task = self.begin_gradient(start, samples)?;
        let length = |along: &Vec<f64>| along.iter().map(|v| v * v).sum::<f64>().sqrt();
        let steps = Step::each(task.directions.along.iter().map(|v| step / length(v).max(1e-300)));
        let slopes = self.slopes_by_differences(&task, &steps, samples)?;
        Ok(task.finish(&slopes, GradientMethod::Differences))
    }

    fn begin_gradient(&mut self, start: &[f64], samples: usize) -> Result<Task> {
        let directions = self.directions(start)?;
        let (key, temperature) = (self.take_round(), self.temperature());
        let Compiled { engine, columns } = self.engines.use_estimate();
        engine.set_starts([(0, start.iter().copied())]);
        engine.run(Job::new(&self.symbols, key, 0..samples), self.progress.as_mut())?;
        let partial = &engine.partials()[0];
        partial.require_live()?;
        let evidence = Evidence::new(partial, columns.cost, temperature);
        Ok(Task { directions, key, samples, verdict: self.audit(&evidence, start, key, true)? })
    }

    fn derivatives(&mut self, task: &Task) -> Result<Vec<Slope>> {
        let Directions { start, along, .. } = &task.directions;
        let starts = along.iter().map(|along| (0, [&start[..], along].concat()));
        let Compiled { engine, columns: derivative } = self.engines.tangent(&self.problem)?;
        engine.set_starts(starts);
        let job = Job { errors: true, ..Job::new(&self.symbols, task.key, 0..task.samples) };
        engine.run(job, self.progress.as_mut())?;
        let slope = |partial: &Partial| {
            partial.require_usable(|| "the derivative of the cost".into())?;
            let error = ErrorBars::new(partial).of(partial.variance(*derivative));
            Ok(Slope::new(Mean { value: partial.mean(*derivative), error }, partial))
        };
        engine.partials().iter().map(slope).collect()
    }

    /// Compares derivatives with differences on the same paths, and gives the steps of the
    /// directions in which the cost jumps. As a step shrinks, a gap that comes from curvature
    /// closes, and one that comes from a jump turns into noise.
    fn find_jumps(&mut self, task: &Task, derivatives: &mut [Slope]) -> Result<Vec<Step>> {
        let (chosen, mut jumps) = (self.choose_steps(task)?, vec![]);
        let mut open = chosen.clone();
        for _ in 0..COMPARISONS {
            let differences = self.differences(task, &open, task.samples)?;
            for (step, difference) in std::mem::take(&mut open).into_iter().zip(differences) {
                let Slope { mean: derivative, ess, .. } = derivatives[step.direction];
                if let Ok(difference) = difference {
                    let Mean { value, error } = difference.slope.mean;
                    // The states are rounded too, which moves a slope in proportion.
                    let rounding = 8.0 * difference.rounding + 1e-3 * value.abs();
                    let [quieter, noisier] =
                        [f64::min, f64::max].map(|of| of(error, derivative.error));
                    if noisier > JUMP_NOISE * quieter + rounding / ess.sqrt() {
                        jumps.push(chosen[step.direction]);
                        continue;
                    }
                    if (value - derivative.value).abs() <= derivative.error + rounding {
                        continue;
                    }
                }
                open.push(step.times(0.25));
            }
            if open.is_empty() {
                break;
            }
        }
        for step in open {
            derivatives[step.direction].doubt = Some(Doubt::UnconfirmedSlope);
        }
        Ok(jumps)
    }
}
