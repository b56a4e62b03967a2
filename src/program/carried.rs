//! The values that a Program carries from step to step, and sums that stay accurate in f32.

use super::{Baseline, Draws, Program, Roots};
use crate::error::Result;
use crate::graph::{Expr, Op, Trace, split_addend};

/// A plain f32 sum of 100,000 equal terms is off by 0.07%; one in blocks of this size, by 0.0003%.
const BLOCK: usize = 256;

/// Hands out a Program's carried values, and makes the Program of them.
pub(super) struct Carried {
    draws: Draws,
    steps: usize,
    start: Vec<Expr>,
    pub next: Vec<Expr>,
    /// The terms of the baseline, and the carried value for its excess.
    set_aside: Option<([Expr; 2], Option<usize>)>,
}

impl Carried {
    pub fn new(draws: Draws, steps: usize) -> Self {
        Self { draws, steps, start: vec![], next: vec![], set_aside: None }
    }

    /// Adds a carried value that starts as the job says, and that each step replaces by `update`
    /// of it. Returns it.
    pub fn given(&mut self, update: impl FnOnce(Expr) -> Expr) -> Expr {
        let value = Expr::leaf(Op::Argument(self.draws.arguments() + self.next.len()));
        self.carry_from(&[value], |_| vec![update(value)]).0[0]
    }

    /// As [`Self::given`], for a value that starts at 0.
    pub fn carry(&mut self, update: impl FnOnce(Expr) -> Expr) -> Expr {
        self.carry_from(&[Expr::ZERO], |value| vec![update(value[0])]).0[0]
    }

    /// Adds carried values that start as `start`, and that each step replaces by `update` of them.
    /// Returns them before and after a step.
    pub fn carry_from(
        &mut self,
        start: &[Expr],
        update: impl FnOnce(&[Expr]) -> Vec<Expr>,
    ) -> (Vec<Expr>, Vec<Expr>) {
        let first = self.draws.arguments() + self.next.len();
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

    /// Takes what all paths share out of the cost of each step and of the ending, for the
    /// Program's [`Baseline`]. With `members`, what is left holds its excess.
    pub fn set_baseline_aside(&mut self, costs: [Expr; 2], members: bool) -> [Expr; 2] {
        let [(step, each), (mut ending, once)] = costs.map(split_addend);
        if !(each.is_zero() && once.is_zero()) {
            self.set_aside = Some(([each, once], members.then_some(self.next.len())));
            if members {
                ending += self.given(|excess| excess);
            }
        }
        [step, ending]
    }

    pub fn finish(self, trace: Trace, outputs: Vec<Expr>, ending: Vec<Expr>) -> Result<Program> {
        let Self { draws, steps, start, next, set_aside } = self;
        let roots = Roots { start, next, outputs, ending };
        let function =
            trace.finish(roots.all().chain(set_aside.iter().flat_map(|aside| aside.0)))?;
        let baseline = set_aside
            .zip(function.outputs.last_chunk())
            .map(|((_, excess), &terms)| Baseline::new(&function.graph, terms, steps, excess));
        Ok(Program { baseline, ..Program::new(function, &roots, draws, steps) })
    }
}
