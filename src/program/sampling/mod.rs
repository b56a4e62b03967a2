//! From a path problem to a Program. The formulas are those of `docs/theory.md`.

mod ranges;
mod sensitivity;
mod settings;

pub(crate) use ranges::Ranges;
pub(crate) use settings::{ScoutSettings, Settings};

use serde::{Deserialize, Serialize};

use super::carried::Carried;
use super::course::{Course, unless_broken, unless_lost};
use super::spread::traced_matrix;
use super::{Draws, Program, add, subtract};
use crate::error::Result;
use crate::graph::{Expr, Factors, Function, Op, Symbols, Trace, dot};
use crate::model::{Motion, Point, System};

/// The part of a path that an observed quantity is read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Span {
    /// Each step by itself.
    EachStep,
    /// The sum over all steps.
    Total,
    /// The last state.
    End,
}

/// A quantity whose posterior mean is wanted.
#[derive(Clone, Debug)]
pub struct Observation {
    /// What an estimate calls it.
    pub name: String,
    /// Where it is read.
    pub span: Span,
    /// One number from the state, the control and the time.
    pub function: Function,
}

/// Which means a Program is to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// Outputs: the applied control, then each-step observations. Results: S less the baseline, then
    /// the others.
    Estimate,
    /// As `Estimate`, with the control sequence as the last outputs. Unless it is `whole`, that
    /// leaves out the proposal's feedback, which will be added to its mean again.
    Iterate { whole: bool },
    /// Nothing but the weight. The carried values after the state are added to the first control,
    /// so that Z can be differentiated by it.
    Sensitivity,
    /// Paths with the prior's noise around a mean of their own. Outputs: the control sequence.
    /// Result: whether the path, drawn from the proposal, would be heavier than any counted.
    Scout,
}

/// The structure of a path problem. Its numbers are in the symbols.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub system: System,
    pub settings: Settings,
    pub steps: usize,
    /// Whether σ is the noise of one step as it stands, without the factor √(α/dt).
    pub sigma_is_per_step: bool,
    pub sigma_is_diagonal: bool,
    pub bounded: bool,
    pub proposal_feedback: Option<Function>,
    pub proposal_sigma: Option<Function>,
    pub observations: Vec<Observation>,
}

/// One step's random control.
struct Draw {
    /// The control less the model's own feedback, which is what a mean sequence is updated from.
    sequence: Vec<Expr>,
    /// This step's term of the log of prior over proposal.
    log_ratio: Expr,
}

impl Problem {
    pub fn lower(&self, purpose: Purpose) -> Result<Program> {
        let (system, settings) = (&self.system, &self.settings);
        let mut symbols = self.symbols()?;
        let scout = (purpose == Purpose::Scout)
            .then(|| ScoutSettings::declare(&mut symbols, system.controls))
            .transpose()?;
        let trace = Trace::begin(symbols);
        let draws = Draws { per_step: system.controls, ..Draws::default() };
        let normals = Expr::arguments(0..system.controls);
        let mut carried = Carried::new(draws, self.steps);
        let state: Vec<_> = (0..system.states).map(|_| carried.given(|x| x)).collect();
        let (dt, step) = (settings.dt.number(0), Expr::leaf(Op::Step));
        let time = settings.start_time.number(0) + step * dt;
        let no_control = vec![Expr::ZERO; system.controls];
        let before = Point { state: &state, control: &no_control, time };

        let draw = match scout {
            Some(scout) => self.draw(scout.mean.row(system.controls), None, &normals),
            None => self.draw(self.proposal_mean(before), self.proposal_noise(before), &normals),
        };
        let mut control = add(&draw.sequence, &system.feedback(before));
        if purpose == Purpose::Sensitivity {
            control.iter_mut().for_each(|u| *u += carried.given(|_| Expr::ZERO));
        }
        for (j, u) in control.iter_mut().enumerate().filter(|_| self.bounded) {
            *u = u.clamp(settings.low.number(j), settings.high.number(j));
        }
        let at = Point { control: &control, ..before };
        let mut change = control.clone();
        if system.change_cost.is_some() {
            change = control.iter().map(|&u| u - carried.carry(|_| u)).collect();
        }
        let course = Course::follow(system, at, &change, dt, &mut carried);

        let cost = course.cost(false, &mut carried);
        let violation = course.violation(|_| true, &mut carried);
        let coldness = settings.sharpness.number(0) / settings.alpha.number(0);
        let mut log_weight = carried.sum(draw.log_ratio) - cost.finite * coldness;
        // The test would count as a jump, and rule derivatives out.
        if purpose != Purpose::Sensitivity {
            log_weight = unless_lost(&state, log_weight);
        }
        let log_weight = unless_broken(violation, log_weight);
        let mut ending = vec![cost.or_wall(log_weight, f64::NEG_INFINITY)];
        let mut outputs = vec![];
        if let Some(scout) = scout {
            let log_ratio = carried.sum(self.log_ratio_of(before, &draw.sequence));
            let is_counted = (log_ratio - cost.finite * coldness).le(scout.heaviest.number(0));
            ending.push(is_counted.select(0.0, 1.0));
        } else if purpose != Purpose::Sensitivity {
            ending.push(cost.finite);
            outputs.extend(&control);
            for Observation { span, function, .. } in &self.observations {
                let value = at.call(function)[0];
                match span {
                    Span::EachStep => outputs.push(value),
                    Span::Total => ending.push(carried.sum(value)),
                    Span::End => ending.push(value),
                }
            }
        }
        match (purpose, &self.proposal_feedback) {
            (Purpose::Iterate { whole: false }, Some(law)) => {
                outputs.extend(subtract(&draw.sequence, &before.call(law)));
            }
            (Purpose::Iterate { .. } | Purpose::Scout, _) => outputs.extend(&draw.sequence),
            _ => {}
        }
        carried.finish(trace, outputs, ending)
    }

    /// The columns of each observation, in the Program for an estimate or an iteration.
    pub fn observed_columns(
        &self,
        purpose: Purpose,
    ) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        let is_output = |observation: &&Observation| observation.span == Span::EachStep;
        let (outputs, controls) =
            (self.observations.iter().filter(is_output).count(), self.system.controls);
        let results = 1 + self.observations.len() - outputs;
        let width = outputs + if purpose == Purpose::Estimate { controls } else { 2 * controls };
        let (mut result, mut output) = (0, results + controls - 1);
        self.observations.iter().map(move |observation| {
            let (first, count) =
                if is_output(&observation) { (&mut output, self.steps) } else { (&mut result, 1) };
            *first += 1;
            (*first..).step_by(width).take(count)
        })
    }

    /// Traces the parts of ⟨u₀⟩ = μ₀ + D ∇log Z as functions of the state: μ₀, then D row by row.
    /// D is αΣgᵀ, over the state, if [`Self::has_gain`], and else the covariance of one step's
    /// control, over the first control.
    pub fn control_formula(&self) -> Result<Function> {
        let (system, settings) = (&self.system, &self.settings);
        let trace = Trace::begin(self.symbols()?);
        let (state, control) =
            (Expr::arguments(0..system.states), vec![Expr::ZERO; system.controls]);
        let at = Point { state: &state, control: &control, time: settings.start_time.number(0) };
        let mut outputs = add(&system.feedback(at), &settings.prior_mean.row(system.controls));
        let noise = self.noise(&self.sigma());
        for row in &noise {
            let covariance: Vec<_> = noise.iter().map(|other| dot(row, other)).collect();
            match &system.motion {
                Motion::Diffusion { gain, .. } if self.has_gain() => {
                    let entry = |g: &[Expr]| dot(&covariance, g) * settings.dt.number(0);
                    outputs.extend(at.call(gain).chunks(system.controls).map(entry));
                }
                _ => outputs.extend(covariance),
            }
        }
        trace.finish(outputs)
    }

    /// Whether the control enters as g·u, which a clamp or a general step function undoes.
    pub fn has_gain(&self) -> bool {
        matches!(self.system.motion, Motion::Diffusion { .. }) && !self.bounded
    }

    /// The settings and then the model's data, in the places where every Program reads them.
    pub fn symbols(&self) -> Result<Symbols> {
        let mut symbols = Symbols::default();
        Settings::declare(&mut symbols, self.system.controls)?;
        let laws = [&self.proposal_feedback, &self.proposal_sigma].into_iter().flatten();
        let observed = self.observations.iter().map(|observation| &observation.function);
        self.system.declare(laws.chain(observed), &mut symbols).map(|()| symbols)
    }

    fn sigma(&self) -> Vec<Expr> {
        traced_matrix(self.settings.sigma, self.system.controls, self.sigma_is_diagonal)
    }

    /// The rows of the matrix that takes one step's normals to its control noise.
    fn noise(&self, sigma: &[Expr]) -> Vec<Vec<Expr>> {
        let scale = match self.sigma_is_per_step {
            true => Expr::ONE,
            false => (self.settings.alpha.number(0) / self.settings.dt.number(0)).sqrt(),
        };
        let scaled = |row: &[Expr]| row.iter().map(|&entry| dot(&[entry], &[scale])).collect();
        sigma.chunks(self.system.controls).map(scaled).collect()
    }

    fn proposal_mean(&self, at: Point) -> Vec<Expr> {
        let sequence = self.settings.proposal_mean.row(self.system.controls);
        match &self.proposal_feedback {
            Some(law) => add(&sequence, &at.call(law)),
            None => sequence,
        }
    }

    fn proposal_noise(&self, at: Point) -> Option<Vec<Vec<Expr>>> {
        self.proposal_sigma.as_ref().map(|rho| self.noise(&at.call(rho)))
    }

    /// One step's log of prior over proposal, for a control that was drawn in some other way.
    fn log_ratio_of(&self, at: Point, sequence: &[Expr]) -> Expr {
        let (mean, own_noise) = (self.proposal_mean(at), self.proposal_noise(at));
        let rows = own_noise.clone().unwrap_or_else(|| self.noise(&self.sigma()));
        let normals = Factors::new(&rows).solve(&subtract(sequence, &mean));
        self.draw(mean, own_noise, &normals).log_ratio
    }

    /// Draws around `mean`, with the prior's noise unless it is given its own.
    fn draw(&self, mean: Vec<Expr>, own_noise: Option<Vec<Vec<Expr>>>, normals: &[Expr]) -> Draw {
        let shift = subtract(&mean, &self.settings.prior_mean.row(normals.len()));
        let prior_noise = self.noise(&self.sigma());
        let prior = Factors::new(&prior_noise);
        let rows = own_noise.as_ref().unwrap_or(&prior_noise);
        let noise: Vec<_> = rows.iter().map(|row| dot(row, normals)).collect();

        let log_ratio = match &own_noise {
            // The general form would subtract large and nearly equal sums here.
            None => {
                let d = prior.solve(&shift);
                d.iter().zip(normals).fold(-0.5 * dot(&d, &d), |sum, (&d, &e)| sum - d * e)
            }
            Some(rows) => {
                let z = prior.solve(&add(&shift, &noise));
                let volume = Factors::new(rows).log_abs_determinant() - prior.log_abs_determinant();
                0.5 * (dot(normals, normals) - dot(&z, &z)) + volume
            }
        };
        Draw { sequence: add(&mean, &noise), log_ratio }
    }
}
