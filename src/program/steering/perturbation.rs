//! The random part of a search's controls.
//!
//! Knots are drawn once for a path, and the `shape` dial mixes them into each step. Other noise is
//! drawn at each step, and the dial holds the share of the last step's noise to keep, the share of
//! fresh noise to add, and a factor for the result.

use super::Dials;
use crate::graph::{Expr, Op, Symbol, dot};
use crate::program::carried::Carried;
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

/// The columns of a search are, in order:
/// - for each candidate, 1 on its own path;
/// - if the noise adapts, the mean product of each pair of controls' noise, as a lower triangle;
/// - each knot of each control, or else each step's noise on each control.
#[derive(Default)]
pub(super) struct Drawn {
    /// This step of the perturbed plan.
    pub sequence: Vec<Expr>,
    pub control_cost: Expr,
    pub results: Vec<Expr>,
    pub outputs: Vec<Expr>,
}

impl Perturbation {
    /// The path that follows the plan as it is, so that a good plan is never lost. The candidates
    /// come next. The first two paths are random, so that even they can improve the plan.
    pub const UNPERTURBED: usize = 2;

    pub fn shape_width(&self) -> usize {
        self.knots.unwrap_or(3)
    }

    /// The first of the columns that hold the noise.
    pub fn noise_column(&self, controls: usize) -> usize {
        self.candidates + if self.adapts { controls * (controls + 1) / 2 } else { 0 }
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
        let (first, end) = (Self::UNPERTURBED as f64, (Self::UNPERTURBED + plain) as f64);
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
    fn root(&self, symbol: Symbol, controls: usize) -> Vec<Expr> {
        let mut root = traced_matrix(symbol, controls, self.is_diagonal && !self.adapts);
        for (i, row) in root.chunks_mut(controls).enumerate() {
            row[i + 1..].fill(Expr::ZERO);
        }
        root
    }

    pub(super) fn draw(&self, dials: &Dials, controls: usize, carried: &mut Carried) -> Drawn {
        let draws = self.draws(controls);
        let index = Expr::leaf(Op::Argument(draws.index_argument()));
        let (scale, shape) = (self.scale(draws, index), dials.shape.row(self.shape_width()));
        let mut spread = self.root(dials.spread, controls);
        if self.adapts {
            let is_scout = index.ge(dials.first_scout.number(0));
            for (entry, set) in spread.iter_mut().zip(self.root(dials.scout_spread, controls)) {
                if !entry.is_zero() {
                    let chosen = is_scout.select(set, *entry);
                    *entry = if self.knots.is_some() { chosen } else { carried.hold(chosen) };
                }
            }
        }
        let colour = |first: usize, scale: Expr| -> Vec<Expr> {
            let normals = Expr::arguments(first..first + controls);
            spread.chunks(controls).map(|row| dot(row, &normals) * scale).collect()
        };
        let mut pairs = vec![];
        if self.adapts {
            (0..controls).for_each(|i| pairs.extend((0..=i).map(|j| (i, j))));
        }
        let is_candidate = |number| index.eq((Self::UNPERTURBED + 1 + number) as f64).into();
        let flags: Vec<_> = (0..self.candidates).map(|c| carried.hold(is_candidate(c))).collect();
        let (mut results, mut outputs) = (flags.clone(), vec![]);

        let mut noise: Vec<_> = if let Some(count) = self.knots {
            let drawn = (0..count).flat_map(|knot| colour(knot * controls, scale));
            let knots: Vec<_> = drawn.map(|value| carried.hold(value)).collect();
            let of = |j: usize| knots[j..].iter().step_by(controls).copied().collect::<Vec<_>>();
            results.extend(pairs.iter().map(|&(i, j)| dot(&of(i), &of(j)) / count as f64));
            results.extend(&knots);
            (0..controls).map(|j| dot(&shape, &of(j))).collect()
        } else {
            let (mut noise, zeros) = (colour(0, carried.hold(scale)), vec![Expr::ZERO; controls]);
            if self.is_correlated {
                let mix = |(&last, &fresh): (&Expr, &Expr)| shape[0] * last + shape[1] * fresh;
                noise =
                    carried.carry_from(&zeros, |last| last.iter().zip(&noise).map(mix).collect()).1;
            }
            let steps = Expr::leaf(Op::Step);
            results.extend(pairs.iter().map(|&(i, j)| carried.sum(noise[i] * noise[j]) / steps));
            if self.on_rate {
                noise = carried.carry_from(&zeros, |sum| add(sum, &noise)).1;
            }
            outputs = noise.iter().map(|&noise| noise * shape[2]).collect();
            outputs.clone()
        };

        let plan = dials.plan.row(controls);
        let candidates = dials.candidates.row(self.candidates * controls);
        for (&flag, candidate) in flags.iter().zip(candidates.chunks(controls)) {
            let offsets = subtract(candidate, &plan);
            noise.iter_mut().zip(offsets).for_each(|(noise, offset)| *noise += flag * offset);
        }
        let pull = if self.has_control_cost { dials.pull.row(controls) } else { vec![] };
        Drawn { sequence: add(&plan, &noise), control_cost: dot(&pull, &noise), results, outputs }
    }
}
