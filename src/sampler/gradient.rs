//! ∇log Z, and the control that follows from it.
//!
//! Each entry of either is the slope of log Z along one direction, so all are one batch of runs
//! under the same noise, and each has a standard error of its own.

use super::engines::Kind;
use super::trust::{is_trusted, standard_error};
use super::{Extra, Mean, PathId, Sampler};
use crate::backend::{Key, Partial};
use crate::error::{Error, Result, require_positive};
use crate::graph::{Evaluator, Function, Id};
use crate::program::{Places, Problem, Purpose};

/// The noise of the trial runs that choose a step, apart from that of the run that uses it.
const TRIAL_NOISE: u32 = 1;
const TRIAL_PATHS: usize = 4096;
const TRIALS: usize = 12;
/// Paths that measure how far the noise spreads each state.
const SPREAD_PATHS: u32 = 16;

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
    /// The method used.
    pub method: GradientMethod,
    /// The lowest effective sample size behind any entry.
    pub ess: f64,
    is_reliable: bool,
}

impl Gradient {
    /// As [`Estimate::is_reliable`](super::Estimate::is_reliable), for every entry.
    pub fn is_reliable(&self) -> bool {
        self.is_reliable
    }
}

/// What every gradient of one problem starts from.
pub(super) struct Groundwork {
    carried: usize,
    places: Places,
    can_jump: bool,
    /// The outputs of [`Problem::control_formula`], and their evaluator.
    formula: (Vec<Id>, Evaluator),
}

impl Groundwork {
    fn new(problem: &Problem) -> Result<Self> {
        let (program, Function { graph, outputs, .. }) =
            (problem.lower(Purpose::Sensitivity)?, problem.control_formula()?);
        let evaluator = Evaluator::new(&graph, outputs.iter().copied());
        Ok(Self {
            carried: program.carried(),
            places: Places::of(&program),
            can_jump: program.can_jump(),
            formula: (outputs, evaluator),
        })
    }
}

/// The slopes to find, as directions among a Program's carried values.
struct Directions {
    start: Vec<f64>,
    /// How large each entry of the start is in f32, which rounds it in proportion.
    sizes: Vec<f64>,
    /// One for each entry of the state, and then one for each control.
    along: Vec<Vec<f64>>,
    prior_mean: Vec<f64>,
    can_jump: bool,
}

impl Directions {
    /// Two starts, a step ahead and a step behind.
    fn either_side(&self, direction: usize, step: f64) -> Vec<f64> {
        let side = |step: f64| {
            self.start.iter().zip(&self.along[direction]).map(move |(x, v)| x + step * v)
        };
        side(step).chain(side(-step)).collect()
    }
}

impl Sampler {
    /// Estimates ∇log Z and the control from it, with `samples` paths for each entry of the two.
    ///
    /// It uses derivatives unless the cost can jump (the model has a wall, a comparison, a floor or
    /// a nearest-cell look-up), where they would be silently wrong. Then it uses differences, with
    /// a step found by trial.
    pub fn gradient(&mut self, start: &[f64], samples: usize) -> Result<Gradient> {
        self.check(start, samples)?;
        let directions = self.directions(start)?;
        if directions.can_jump {
            let key = self.take_round();
            let steps = self.choose_steps(&directions, key, samples)?;
            return self.differences(&directions, &steps, key, samples);
        }
        let starts =
            directions.along.iter().map(|along| (0, [&directions.start[..], along].concat()));
        self.engines.get(&self.problem, Kind::Tangent)?.set_starts(starts);
        let key = self.take_round();
        let slope = |partial: &Partial| {
            partial.require_usable(|_| "the derivative of the cost".into())?;
            Ok(Mean { value: partial.mean(0), error: standard_error(partial, partial.variance(0)) })
        };
        let partials = self.dispatch(key, 0..samples, Extra::Errors)?.partials();
        let slopes = partials.iter().map(slope).collect::<Result<_>>()?;
        Ok(assemble(&directions, partials, slopes, GradientMethod::Derivatives))
    }

    /// As [`gradient`](Self::gradient), by differences between starts `step` ahead and `step`
    /// behind. The bias grows as `step`².
    pub fn gradient_by_differences(
        &mut self,
        start: &[f64],
        samples: usize,
        step: f64,
    ) -> Result<Gradient> {
        self.check(start, samples)?;
        require_positive("the step", step)?;
        let directions = self.directions(start)?;
        let length = |along: &Vec<f64>| along.iter().map(|v| v * v).sum::<f64>().sqrt();
        let steps: Vec<_> = directions.along.iter().map(|v| step / length(v).max(1e-300)).collect();
        let key = self.take_round();
        self.differences(&directions, &steps, key, samples)
    }

    fn directions(&mut self, state: &[f64]) -> Result<Directions> {
        let &mut Groundwork {
            carried,
            ref places,
            can_jump,
            formula: (ref outputs, ref mut evaluator),
        } = match &mut self.groundwork {
            Some(groundwork) => groundwork,
            empty => empty.insert(Groundwork::new(&self.problem)?),
        };
        evaluator.prepare(self.symbols.scope());
        evaluator.evaluate(self.symbols.scope(), 0, state);
        let values: Vec<_> = outputs.iter().map(|&id| evaluator[id]).collect();
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::NotFinite("the gain or the prior mean at the start".into()));
        }
        let sizes =
            (0..carried).map(|i| state.get(i).map_or(0.0, |&x| places.size(i, x))).collect();
        let place = |first: usize, values: &[f64]| {
            let mut all = vec![0.0; carried];
            all[first..first + values.len()].copy_from_slice(values);
            all
        };
        let (prior_mean, rows) = values.split_at(self.controls());
        let first = if self.problem.has_gain() { 0 } else { state.len() };
        let for_controls = rows.chunks(rows.len() / self.controls()).map(|row| place(first, row));
        let along = (0..state.len()).map(|axis| place(axis, &[1.0])).chain(for_controls).collect();
        Ok(Directions {
            start: place(0, state),
            sizes,
            along,
            prior_mean: prior_mean.into(),
            can_jump,
        })
    }

    /// Starts from a small share of the spread that the noise gives, and shrinks each step until Z
    /// differs little between its two sides and they have much of their weight in common. The
    /// bounds fall as K^(−1/5), which keeps the bias a fixed small share of the standard error.
    fn choose_steps(
        &mut self,
        directions: &Directions,
        key: Key,
        samples: usize,
    ) -> Result<Vec<f64>> {
        let shrink = (1e4 / samples as f64).powf(0.2).min(1.0);
        let scales = self.scales(directions, key)?;
        // The step along each direction that moves no value by more than its `size`.
        let reach = |along: &[f64], size: &dyn Fn(usize) -> f64| {
            (0..scales.len())
                .filter(|&i| along[i] != 0.0)
                .map(|i| size(i) / along[i].abs())
                .reduce(f64::min)
        };
        let first_step =
            |along: &Vec<f64>| reach(along, &|i| 0.1 * shrink * scales[i]).unwrap_or(1.0);
        let mut steps: Vec<_> = directions.along.iter().map(first_step).collect();

        let mut open: Vec<_> = (0..steps.len()).collect();
        let excess =
            |trial: &Partial| (trial.mean(2).abs() / (0.3 * shrink)).max(trial.mean(3) / 0.7);
        for _ in 0..TRIALS {
            let starts = open.iter().map(|&i| (TRIAL_NOISE, directions.either_side(i, steps[i])));
            self.engines.get(&self.problem, Kind::Twin)?.set_starts(starts);
            let paths = 0..samples.min(TRIAL_PATHS);
            let mut partials = self.dispatch(key, paths, Extra::Nothing)?.partials().iter();
            open.retain(|&i| {
                let excess = partials.next().map_or(0.0, excess);
                // Below this, f32 could not tell the two starts apart.
                let least =
                    reach(&directions.along[i], &|j| 1e-5 * directions.sizes[j].max(scales[j]));
                let smaller = steps[i] * excess.recip().min(0.6);
                let shrinks = excess > 1.0 && Some(smaller) > least;
                steps[i] = if shrinks { smaller } else { steps[i] };
                shrinks
            });
            if open.is_empty() {
                break;
            }
        }
        Ok(steps)
    }

    /// The spread of each state at the end of a path, and of each control in one step. Where the
    /// noise gives none, the size of the start stands in.
    fn scales(&self, directions: &Directions, key: Key) -> Result<Vec<f64>> {
        let (program, states) =
            (self.problem.lower(Purpose::Estimate)?, self.problem.system.states);
        let ids = (0..SPREAD_PATHS).map(|index| PathId { round: key.round, index });
        let mut ends = vec![];
        for mut path in self.walk(&program, &directions.start[..states], ids) {
            ends.push(
                [path.states.swap_remove(program.steps), path.controls.swap_remove(0)].concat(),
            );
        }
        let scale = |i: usize| {
            let squares = ends.windows(2).map(|pair| (pair[0][i] - pair[1][i]).powi(2) / 2.0);
            let spread = (squares.sum::<f64>() / f64::from(SPREAD_PATHS - 1)).sqrt();
            let size = directions.sizes[i];
            if spread.is_finite() && spread > 1e-3 * size { spread } else { (0.01 * size).max(0.1) }
        };
        Ok((0..states + self.controls()).map(scale).collect())
    }

    fn differences(
        &mut self,
        directions: &Directions,
        steps: &[f64],
        key: Key,
        samples: usize,
    ) -> Result<Gradient> {
        let starts =
            steps.iter().enumerate().map(|(i, &step)| (0, directions.either_side(i, step)));
        self.engines.get(&self.problem, Kind::Twin)?.set_starts(starts);
        let engine = self.dispatch(key, 0..samples, Extra::Errors)?;
        let slope = |(partial, step): (&Partial, &f64)| {
            partial.require_usable(|_| "the difference of log Z".into())?;
            let (ahead, behind) = (partial.mean(0), partial.mean(1));
            if ahead <= 0.0 || behind <= 0.0 {
                return Err(Error::NoLivePath { dead: partial.weights.paths, invalid: 0 });
            }
            // ∑(w⁺ − w⁻)², with the cross term taken from the variance of the difference.
            let (a, b) = (1.0 / ahead, 1.0 / behind);
            let sides = (a - b) * (a * partial.variance(0) - b * partial.variance(1));
            let error = standard_error(partial, sides + a * b * partial.variance(2));
            Ok(Mean { value: (ahead / behind).ln() / (2.0 * step), error: error / (2.0 * step) })
        };
        let slopes = engine.partials().iter().zip(steps).map(slope).collect::<Result<_>>()?;
        Ok(assemble(directions, engine.partials(), slopes, GradientMethod::Differences))
    }
}

fn assemble(
    directions: &Directions,
    partials: &[Partial],
    slopes: Vec<Mean>,
    method: GradientMethod,
) -> Gradient {
    let (of_state, of_control) = slopes.split_at(slopes.len() - directions.prior_mean.len());
    Gradient {
        log_z: of_state.iter().map(|slope| slope.value).collect(),
        log_z_error: of_state.iter().map(|slope| slope.error).collect(),
        control: of_control
            .iter()
            .zip(&directions.prior_mean)
            .map(|(slope, mu)| mu + slope.value)
            .collect(),
        control_error: of_control.iter().map(|slope| slope.error).collect(),
        method,
        ess: partials.iter().map(Partial::ess).fold(f64::INFINITY, f64::min),
        is_reliable: partials.iter().all(|partial| is_trusted(partial, partial.weights.peak)),
    }
}
