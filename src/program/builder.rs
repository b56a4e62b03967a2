//! Tracing a Program: its carried values, its results, and sums that stay accurate in f32.

use super::offsets::BaselineTerms;
use super::{Column, ColumnList, ColumnTable, Draws, Program, Roots};
use crate::error::Result;
use crate::graph::{Expr, Op, Symbols, Trace};

/// A plain f32 sum of 100,000 equal terms is off by 0.07%; one in blocks of this size, by 0.0003%.
const BLOCK: usize = 256;

/// Carried values, as one step sees them.
pub(super) struct Carried {
    pub before: Vec<Expr>,
    pub after: Vec<Expr>,
}

/// A Program that is being traced.
pub(super) struct ProgramBuilder {
    trace: Trace,
    draws: Draws,
    steps: usize,
    start: Vec<Expr>,
    /// The carried values after a step.
    pub next: Vec<Expr>,
    results: Vec<Expr>,
    pub baseline: Option<BaselineTerms>,
}

impl ProgramBuilder {
    /// Opens the trace, in which expressions may read `symbols`.
    pub fn new(symbols: Symbols, draws: Draws, steps: usize) -> Self {
        let trace = Trace::begin(symbols);
        Self { trace, draws, steps, start: vec![], next: vec![], results: vec![], baseline: None }
    }

    /// Adds a carried value that starts as the job says, and that each step replaces by `update`
    /// of it. Returns it.
    pub fn carry_given(&mut self, update: impl FnOnce(Expr) -> Expr) -> Expr {
        let value = Expr::leaf(Op::Argument(self.draws.arguments() + self.next.len()));
        self.carry_from(&[value], |_| vec![update(value)]).before[0]
    }

    /// As [`Self::carry_given`], for a value that starts at 0.
    pub fn carry(&mut self, update: impl FnOnce(Expr) -> Expr) -> Expr {
        self.carry_from(&[Expr::ZERO], |value| vec![update(value[0])]).before[0]
    }

    /// Adds carried values that start as `start`, and that each step replaces by `update` of them.
    pub fn carry_from(
        &mut self,
        start: &[Expr],
        update: impl FnOnce(&[Expr]) -> Vec<Expr>,
    ) -> Carried {
        let first = self.draws.arguments() + self.next.len();
        let before = Expr::arguments(first..first + start.len());
        let after = update(&before);
        self.start.extend(start);
        self.next.extend(&after);
        Carried { before, after }
    }

    /// Computes a value once for each path, at its start.
    pub fn hold(&mut self, value: Expr) -> Expr {
        self.carry_from(&[value], <[_]>::to_vec).before[0]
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

    /// Adds a value at the end of a path to those that are averaged.
    pub fn result(&mut self, value: Expr) -> Column {
        Column(self.results(&[value]).first)
    }

    pub fn results(&mut self, values: &[Expr]) -> ColumnList {
        let first = self.results.len();
        self.results.extend(values);
        ColumnList { first, len: values.len() }
    }

    /// Closes the trace. Each group of `outputs` gets a table, with a row for each step.
    pub fn finish<const N: usize>(
        self,
        log_weight: Expr,
        outputs: [&[Expr]; N],
    ) -> Result<(Program, [ColumnTable; N])> {
        let Self { trace, draws, steps, start, next, results, baseline } = self;
        let stride = outputs.iter().map(|group| group.len()).sum();
        let mut first = results.len();
        let tables = outputs.map(|group| {
            let table = ColumnTable { first, rows: steps, width: group.len(), stride };
            first += group.len();
            table
        });

        let ending = [&[log_weight], &results[..]].concat();
        let roots = Roots { start, next, outputs: outputs.concat(), ending };
        let baseline_terms = baseline.iter().flat_map(BaselineTerms::terms);
        let function = trace.finish(roots.all().chain(baseline_terms))?;
        let baseline = baseline.map(|terms| terms.finish(&function, steps));
        Ok((Program { baseline, ..Program::new(function, &roots, draws, steps) }, tables))
    }
}
