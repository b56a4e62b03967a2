//! The cheapest cycle, which is the average-cost problem at α = 0, by Howard's policy iteration.

use std::collections::VecDeque;

use super::{MarkovProblem, Transitions};
use crate::common::interrupt;
use crate::error::Result;

const MOST_ROUNDS: usize = 10_000;

impl MarkovProblem<'_> {
    /// Each state's value relative to a state on the cheapest cycle. `sources` are the reversed
    /// transitions, by which every state must reach every other.
    pub(super) fn cheapest_cycle(&self, sources: &Transitions) -> Result<Vec<f64>> {
        let best_next = |state: usize, values: &[f64]| {
            let nexts = self.transitions.row(state).map(|(next, _)| next);
            nexts.min_by(|&a, &b| values[a].total_cmp(&values[b])).unwrap_or(state)
        };
        let mut policy: Vec<_> =
            (0..self.states()).map(|state| best_next(state, self.costs)).collect();
        let mut values = vec![];
        for _ in 0..MOST_ROUNDS {
            interrupt::check()?;
            values = self.lead_to_best_cycle(&mut policy, sources);
            let mut has_changed = false;
            for (state, next) in policy.iter_mut().enumerate() {
                let better = best_next(state, &values);
                if values[better] < values[*next] - self.rounding(state, values[*next]) / 4.0 {
                    (*next, has_changed) = (better, true);
                }
            }
            if !has_changed {
                break;
            }
        }
        Ok(values)
    }

    /// The mean cost of the policy's cheapest cycle, and that cycle's first state.
    fn best_cycle(&self, policy: &[usize]) -> (f64, usize) {
        let (mut walks, mut best) = (vec![None; policy.len()], (f64::INFINITY, 0));
        for first in 0..policy.len() {
            let mut state = first;
            while walks[state].is_none() {
                (walks[state], state) = (Some(first), policy[state]);
            }
            if walks[state] == Some(first) {
                let cycle = std::iter::successors(Some(state), |&at| {
                    Some(policy[at]).filter(|&next| next != state)
                });
                let rate = cycle.clone().map(|at| self.costs[at]).sum::<f64>()
                    / cycle.clone().count() as f64;
                if rate < best.0 {
                    best = (rate, cycle.min().unwrap_or(state));
                }
            }
        }
        best
    }

    /// Turns the states that lead elsewhere toward the best cycle, and gives the policy's values.
    fn lead_to_best_cycle(&self, policy: &mut [usize], sources: &Transitions) -> Vec<f64> {
        let (rate, root) = self.best_cycle(policy);
        let mut values = vec![f64::NAN; policy.len()];
        // Steps of the policy go to the front, so another is taken only where none leads here.
        let mut steps = VecDeque::from([(root, root)]);
        while let Some((state, next)) = steps.pop_front() {
            if !values[state].is_nan() {
                continue;
            }
            if state == root {
                values[state] = 0.0;
            } else {
                (policy[state], values[state]) = (next, self.costs[state] - rate + values[next]);
            }
            for (source, _) in sources.row(state) {
                if policy[source] == state {
                    steps.push_front((source, state))
                } else {
                    steps.push_back((source, state))
                }
            }
        }
        values
    }
}
