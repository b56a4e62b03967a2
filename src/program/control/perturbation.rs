//! The random part of a search's controls.
//!
//! Knots are drawn once for a path, and the `noise_shape` symbol mixes them into each step. Other
//! noise is drawn at each step, and the symbol holds the share of the last step's noise to keep,
//! the share of fresh noise to add, and a factor for the result.

use super::ControlSymbols;
use crate::graph::{Expr, Op, Symbol, dot};
use crate::program::builder::ProgramBuilder;
use crate::program::spread::traced_matrix;
use crate::program::{Draws, add, subtract};

#[derive(Clone, Debug)]
pub(crate) struct Perturbation {
    pub knots: Option<usize>,
    pub is_correlated: bool,
    pub on_rate: bool,
    /// The standard deviation of the logarithm of a path's scale.
    pub tails: f64,
    pub antithetic: bool,
    pub low_discrepancy: bool,
    pub is_diagonal: bool,
    pub candidates: usize,
    pub adapts: bool,
    pub has_control_cost: bool,
}

/// One step of a perturbed plan. The lists are those of a search's columns.
#[derive(Default)]
pub(super) struct Perturbed {
    pub sequence: Vec<Expr>,
    pub control_cost: Expr,
    pub candidate_flags: Vec<Expr>,
    pub noise_products: Vec<Expr>,
    /// A row for each knot, or else this step's noise.
    pub knots: Vec<Expr>,
    pub step_noise: Vec<Expr>,
}

impl Perturbation {
    /// The path that follows the plan as it is, so that a good plan is never lost. The candidates
    /// come next. It is not the first, so that a search of only one path, or one antithetic pair,
    /// still has noise.
    pub const UNPERTURBED: usize = 2;

    /// The paths that a round needs, for each candidate to have one.
    pub fn fewest_paths(&self) -> usize {
        if self.candidates == 0 { 1 } else { Self::UNPERTURBED + 1 + self.candidates }
    }

    pub fn shape_width(&self) -> usize {
        self.knots.unwrap_or(3)
    }

    pub(super) fn draws(&self, controls: usize) -> Draws {
        Draws {
            per_step: if self.knots.is_some() { 0 } else { controls },
            per_path: self.knots.unwrap_or(0) * controls + usize::from(self.tails > 0.0),
            paired: self.antithetic,
            lattice: self.low_discrepancy,
        }
    }

    /// What all of a path's noise is multiplied by. Its mean square is 1.
    fn scale(&self, draws: Draws, index: Expr) -> Expr {
        let plain = (1 + self.candidates).next_multiple_of(if self.antithetic { 2 } else { 1 });
        let first = Self::UNPERTURBED as f64;
        let end = (Self::UNPERTURBED + plain) as f64;
        let mut scale = Expr::from(index.lt(first) | index.ge(end));
        if self.antithetic {
            scale *= 1.0 - 2.0 * index.rem_euclid(2.0);
        }
        if self.tails > 0.0 {
            let normal = Expr::leaf(Op::Argument(draws.per_path - 1));
            scale *= (self.tails * (normal - self.tails)).exp();
        }
        scale
    }

    /// A lower triangular matrix, with constant zeros where it can have nothing else.
    fn cholesky(&self, symbol: Symbol, controls: usize) -> Vec<Expr> {
        let mut factor = traced_matrix(symbol, controls, self.is_diagonal && !self.adapts);
        for (i, row) in factor.chunks_mut(controls).enumerate() {
            row[i + 1..].fill(Expr::ZERO);
        }
        factor
    }

    /// The Cholesky factor of the path with this index, which may be an exploring one.
    fn cholesky_of_path(
        &self,
        symbols: &ControlSymbols,
        controls: usize,
        index: Expr,
        builder: &mut ProgramBuilder,
    ) -> Vec<Expr> {
        let mut factor = self.cholesky(symbols.cholesky, controls);
        if self.adapts {
            let explores = index.ge(symbols.first_exploring_path.number(0));
            let exploring = self.cholesky(symbols.exploration_cholesky, controls);
            for (entry, other) in factor.iter_mut().zip(exploring).filter(|(own, _)| !own.is_zero())
            {
                let chosen = explores.select(other, *entry);
                // Only the start of a path knows its index, and knots are drawn there anyway.
                *entry = if self.knots.is_some() { chosen } else { builder.hold(chosen) };
            }
        }
        factor
    }

    /// The pairs of controls whose covariance adapts.
    fn pairs(&self, controls: usize) -> impl Iterator<Item = (usize, usize)> {
        let rows = if self.adapts { controls } else { 0 };
        (0..rows).flat_map(|i| (0..=i).map(move |j| (i, j)))
    }

    pub(super) fn draw(
        &self,
        symbols: &ControlSymbols,
        controls: usize,
        builder: &mut ProgramBuilder,
    ) -> Perturbed {
        let draws = self.draws(controls);
        let index = Expr::leaf(Op::Argument(draws.index_argument()));
        let scale = self.scale(draws, index);
        let shape = symbols.noise_shape.row(self.shape_width());
        let cholesky = self.cholesky_of_path(symbols, controls, index, builder);
        let correlated_normals = |first: usize, scale: Expr| -> Vec<Expr> {
            let normals = Expr::arguments(first..first + controls);
            cholesky.chunks(controls).map(|row| dot(row, &normals) * scale).collect()
        };
        let mut drawn = Perturbed::default();
        for number in 0..self.candidates {
            let is_candidate = index.eq((Self::UNPERTURBED + 1 + number) as f64);
            drawn.candidate_flags.push(builder.hold(is_candidate.into()));
        }

        let mut noise = if let Some(count) = self.knots {
            let knots = (0..count).flat_map(|knot| correlated_normals(knot * controls, scale));
            drawn.knots = knots.map(|value| builder.hold(value)).collect();
            self.interpolate_knots(controls, &shape, &mut drawn)
        } else {
            let fresh = correlated_normals(0, builder.hold(scale));
            self.filter_noise(fresh, &shape, builder, &mut drawn)
        };

        let mean = symbols.mean.row(controls);
        let candidates = symbols.candidates.row(self.candidates * controls);
        for (&flag, candidate) in drawn.candidate_flags.iter().zip(candidates.chunks(controls)) {
            let offsets = subtract(candidate, &mean);
            noise.iter_mut().zip(offsets).for_each(|(noise, offset)| *noise += flag * offset);
        }
        if self.has_control_cost {
            drawn.control_cost = dot(&symbols.control_cost_gradient.row(controls), &noise);
        }
        Perturbed { sequence: add(&mean, &noise), ..drawn }
    }

    /// This step's noise, from the knots.
    fn interpolate_knots(
        &self,
        controls: usize,
        shape: &[Expr],
        drawn: &mut Perturbed,
    ) -> Vec<Expr> {
        let knots_of = |control: usize| -> Vec<Expr> {
            drawn.knots[control..].iter().step_by(controls).copied().collect()
        };
        let mean_product = |(i, j)| dot(&knots_of(i), &knots_of(j)) / shape.len() as f64;
        drawn.noise_products = self.pairs(controls).map(mean_product).collect();
        (0..controls).map(|control| dot(shape, &knots_of(control))).collect()
    }

    /// This step's noise, from its fresh draws and from the steps before.
    fn filter_noise(
        &self,
        mut noise: Vec<Expr>,
        shape: &[Expr],
        builder: &mut ProgramBuilder,
        drawn: &mut Perturbed,
    ) -> Vec<Expr> {
        let (keep, fresh, factor) = (shape[0], shape[1], shape[2]);
        let zeros = vec![Expr::ZERO; noise.len()];
        if self.is_correlated {
            let mix = |(&last, &new): (&Expr, &Expr)| keep * last + fresh * new;
            noise =
                builder.carry_from(&zeros, |last| last.iter().zip(&noise).map(mix).collect()).after;
        }
        // At the ending, the index of the step is their number.
        let steps = Expr::leaf(Op::Step);
        let mean_product = |(i, j): (usize, usize)| builder.sum(noise[i] * noise[j]) / steps;
        drawn.noise_products = self.pairs(noise.len()).map(mean_product).collect();
        if self.on_rate {
            noise = builder.carry_from(&zeros, |sum| add(sum, &noise)).after;
        }
        drawn.step_noise = noise.iter().map(|&noise| noise * factor).collect();
        drawn.step_noise.clone()
    }
}
