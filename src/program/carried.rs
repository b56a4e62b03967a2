//! The values that a Program carries from step to step, and sums that stay accurate in f32.

use super::{Draws, Roots};
use crate::graph::{Expr, Op};

/// A plain f32 sum of 100,000 equal terms is off by 0.07%; one in blocks of this size, by 0.0003%.
const BLOCK: usize = 256;

/// Hands out a Program's carried values.
pub(super) struct Carried {
    first_argument: usize,
    steps: usize,
    start: Vec<Expr>,
    pub next: Vec<Expr>,
}

impl Carried {
    pub fn new(draws: Draws, steps: usize) -> Self {
        Self { first_argument: draws.arguments(), steps, start: vec![], next: vec![] }
    }

    /// Adds a carried value that each step replaces by `update` of it, and returns it. It starts
    /// as the job says, which is 0 for all but the state.
    pub fn carry(&mut self, update: impl FnOnce(Expr) -> Expr) -> Expr {
        let value = Expr::leaf(Op::Argument(self.first_argument + self.next.len()));
        self.start.push(value);
        self.next.push(update(value));
        value
    }

    /// Adds carried values that start as `start`, and that each step replaces by `update` of them.
    /// Returns them before and after a step.
    pub fn carry_from(
        &mut self,
        start: &[Expr],
        update: impl FnOnce(&[Expr]) -> Vec<Expr>,
    ) -> (Vec<Expr>, Vec<Expr>) {
        let first = self.first_argument + self.next.len();
        let before = Expr::arguments(first..first + start.len());
        let after = update(&before);
        self.start.extend(start);
        self.next.extend(&after);
        (before, after)
    }

    /// Computes a value once for each path, at its start.
    pub fn hold(&mut self, value: Expr) -> Expr {
        self.carry_from(&[value], <[_]>::to_vec).0[0]
    }

    /// The sum of `term` over all steps, for the ending.
    pub fn sum(&mut self, term: Expr) -> Expr {
        if term.is_zero() {
            return term;
        }
        if self.steps <= BLOCK {
            return self.carry(|total| total + term);
        }
        let starts_block = Expr::leaf(Op::Step).rem_euclid(BLOCK as f64).eq(0.0);
        let block = self.carry(|block| starts_block.select(0.0, block) + term);
        block + self.carry(|total| total + starts_block.select(block, 0.0))
    }

    /// Whether `flag` was 1 at any earlier step.
    pub fn any(&mut self, flag: Expr) -> Expr {
        if flag.is_zero() { flag } else { self.carry(|seen| seen.max(flag)) }
    }

    pub fn roots(self, outputs: Vec<Expr>, ending: Vec<Expr>) -> Roots<Expr> {
        Roots { start: self.start, next: self.next, outputs, ending }
    }
}
