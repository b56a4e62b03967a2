//! From a path problem to a Program. The formulas are those of `docs/theory.md`.

mod programs;
mod ranges;
mod sensitivity;
mod symbols;

pub(crate) use programs::{PathColumns, Purpose, ScoutColumns};
pub(crate) use ranges::Ranges;
pub(crate) use sensitivity::TwinColumns;
pub(crate) use symbols::{PathSymbols, ScoutSymbols};

use serde::{Deserialize, Serialize};

use super::spread::traced_matrix;
use super::{add, subtract};
use crate::error::Result;
use crate::graph::{Expr, Factors, Function, Symbols, Trace, dot};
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

/// The structure of a path problem. Its numbers are in the symbols.
#[derive(Clone, Debug)]
pub(crate) struct PathProblem {
    pub system: System,
    pub settings: PathSymbols,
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

impl PathProblem {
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
        PathSymbols::declare(&mut symbols, self.system.controls)?;
        let laws = [&self.proposal_feedback, &self.proposal_sigma].into_iter().flatten();
        let observed = self.observations.iter().map(|observation| &observation.function);
        self.system.declare(laws.chain(observed), &mut symbols).map(|()| symbols)
    }

    fn sigma(&self) -> Vec<Expr> {
        traced_matrix(self.settings.sigma, self.system.controls, self.sigma_is_diagonal)
    }

    /// The rows of the matrix that takes one step's normals to its control noise.
    fn noise(&self, sigma: &[Expr]) -> Vec<Vec<Expr>> {
        let scale = if self.sigma_is_per_step {
            Expr::ONE
        } else {
            (self.settings.alpha.number(0) / self.settings.dt.number(0)).sqrt()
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
