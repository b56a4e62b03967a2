//! Backing up all states at once, on all cores.
//!
//! Each exp(−v/α) is held as a mantissa and an unbounded exponent. That has the range of the log
//! domain, and takes one logarithm for each state in place of one exponential for each transition.

use std::f64::consts::LN_2;

use super::MarkovProblem;
use crate::common::pool;

/// The states in one task.
const CHUNK: usize = 4096;

/// `mantissa` × 2^`exponent`. Zero has the exponent −∞.
#[derive(Clone, Copy, Debug, bytemuck::Zeroable)]
struct Wide {
    mantissa: f64,
    exponent: f64,
}

impl Wide {
    fn of_cost(cost: f64, alpha: f64) -> Self {
        let bits = -cost / (alpha * LN_2);
        let exponent = bits.round_ties_even();
        Self { mantissa: if bits.is_finite() { (bits - exponent).exp2() } else { 0.0 }, exponent }
    }

    /// The mantissa that this would have at a higher exponent.
    #[inline]
    fn at(self, exponent: f64) -> f64 {
        // Adding 2⁵² leaves a whole number in the low bits. The shift of 0 − 0 is NaN, and gives 0.
        let shift = self.exponent - exponent;
        let biased = if shift > -1023.0 { shift } else { -1023.0 } + (1023.0 + 2f64.powi(52));
        self.mantissa * f64::from_bits(biased.to_bits() << 52)
    }

    /// The same number, with its mantissa from 1 to 2.
    #[inline]
    fn normal(self) -> Self {
        let bits = self.mantissa.to_bits();
        let exponent = self.exponent + f64::from((bits >> 52) as i32 - 1023);
        Self { mantissa: f64::from_bits(bits & ((1 << 52) - 1) | 1023 << 52), exponent }
    }
}

fn widen(costs: &[f64], alpha: f64, into: &mut [Wide]) {
    pool::for_each(into.chunks_mut(CHUNK).zip(costs.chunks(CHUNK)), |(into, costs)| {
        into.iter_mut().zip(costs).for_each(|(wide, &cost)| *wide = Wide::of_cost(cost, alpha));
    });
}

pub(super) struct Sweeper<'a> {
    problem: &'a MarkovProblem<'a>,
    /// exp(−q/α), and exp(−v/α) before and after a sweep. They are empty for a plain sweep.
    discounts: Vec<Wide>,
    before: Vec<Wide>,
    after: Vec<Wide>,
}

impl<'a> Sweeper<'a> {
    pub fn new(problem: &'a MarkovProblem, values: &[f64]) -> Self {
        // Where α dwarfs the costs, or is 0, only the plain formula keeps their digits.
        let mut finite = problem.costs.iter().chain(values).filter(|cost| cost.is_finite());
        let is_wide = problem.alpha > 0.0 && finite.any(|cost| cost.abs() > 1e-4 * problem.alpha);
        let size = if is_wide { values.len() } else { 0 };
        let [mut discounts, mut before, after] = [0; 3].map(|_| bytemuck::zeroed_vec(size));
        widen(problem.costs, problem.alpha, &mut discounts);
        widen(values, problem.alpha, &mut before);
        Self { problem, discounts, before, after }
    }

    /// By how much a sweep may be off, beyond the rounding of a plain one.
    pub fn coarseness(&self) -> f64 {
        if self.before.is_empty() { 0.0 } else { 2e-15 * self.problem.alpha }
    }

    /// Starts the next sweep from values other than those of the last.
    pub fn restart(&mut self, values: &[f64]) {
        widen(values, self.problem.alpha, &mut self.before);
    }

    /// `values` must be those of the start, or of the last sweep.
    pub fn sweep(&mut self, values: &[f64], into: &mut [f64]) {
        let Self { problem, discounts, before, after } = self;
        let chunks = into.chunks_mut(CHUNK).enumerate();
        if before.is_empty() {
            return pool::for_each(chunks, |(chunk, into)| {
                (chunk * CHUNK..)
                    .zip(into)
                    .for_each(|(state, into)| *into = problem.backup(state, values));
            });
        }
        pool::for_each(chunks.zip(after.chunks_mut(CHUNK)), |((chunk, into), after)| {
            for (state, after) in (chunk * CHUNK..).zip(&mut *after) {
                let row = problem.transitions.row(state).map(|(next, prior)| (prior, before[next]));
                let higher = |top: f64, (_, next): (f64, Wide)| {
                    if next.exponent > top { next.exponent } else { top }
                };
                let top = row.clone().fold(f64::NEG_INFINITY, higher);
                let sum: f64 = row.map(|(prior, next)| prior * next.at(top)).sum();
                let own = discounts[state];
                *after =
                    Wide { mantissa: sum * own.mantissa, exponent: top + own.exponent }.normal();
            }
            for (into, wide) in into.iter_mut().zip(after) {
                *into = -problem.alpha * (wide.mantissa.ln() + wide.exponent * LN_2);
            }
        });
        std::mem::swap(before, after);
    }
}
