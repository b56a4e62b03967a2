//! Newton's method on the values, which is policy iteration. It works on v, so unlike a solve for
//! exp(−v/α), one step can move a value by any multiple of α.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::linear::{Factors, System};
use super::{MarkovProblem, Transitions};
use crate::common::free_energy;

/// The chance of ending at each step, which gives every policy finite values.
const LEAK: f64 = 1e-11;

impl MarkovProblem<'_> {
    /// Factors the system of the policy that `values` give, which ends with the chance `leak`.
    pub(super) fn factor_policy(
        &self,
        system: &System,
        values: &[f64],
        leak: f64,
    ) -> Option<Factors> {
        // The policy's rows must sum to 1 however large the values are, or it would seem to exit.
        let leads: Vec<_> = (0..self.states())
            .map(|state| free_energy(self.options(state, values), f64::INFINITY))
            .collect();
        let weight = |state: usize, value: f64| ((leads[state] - value) / self.alpha).exp();
        let sum = |state: usize| {
            self.options(state, values).map(|(p, value)| p * weight(state, value)).sum()
        };
        let sums: Vec<f64> = (0..self.states()).map(sum).collect();
        system.factor(|state, next, p| (1.0 - leak) * p * weight(state, values[next]) / sums[state])
    }

    /// What to add to each value of an average-cost problem, given what a sweep `added` to it.
    /// `sources` are the reversed transitions.
    pub(super) fn newton_moves(
        &self,
        system: &System,
        sources: &Transitions,
        values: &[f64],
        added: &[f64],
    ) -> Option<Vec<f64>> {
        let least = |list: &[f64]| list.iter().copied().fold(f64::MAX, f64::min);
        let floor = least(added);
        let excess = added.iter().map(|added| added - floor).collect();
        let mut moves = self.factor_policy(system, values, LEAK)?.solve(excess)?;
        let lowest = least(&moves);
        moves.iter_mut().for_each(|own| *own -= lowest);
        let rate = floor + LEAK * lowest;

        // Where the policy is caught outside the cheapest region, the moves are of the order of
        // 1/LEAK. Dijkstra's search lowers them to the cost of forcing a way out.
        let entry = |own: f64, state: usize| Reverse((own.to_bits(), state));
        let mut queue: BinaryHeap<_> =
            moves.iter().enumerate().map(|(state, &own)| entry(own, state)).collect();
        while let Some(Reverse((bits, state))) = queue.pop() {
            if bits != moves[state].to_bits() {
                continue;
            }
            for (source, probability) in sources.row(state) {
                let forcing = self.costs[source] - rate - self.alpha * probability.ln();
                let through = moves[state] + (forcing + (values[state] - values[source])).max(0.0);
                if through < moves[source] {
                    moves[source] = through;
                    queue.push(entry(through, source));
                }
            }
        }
        Some(moves)
    }
}
