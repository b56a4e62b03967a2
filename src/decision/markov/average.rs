//! The cost per step of going on for ever.
//!
//! Damped sweeps settle a problem that mixes quickly. In any other, Newton's method brings the
//! values near, and inverse iteration finishes them.

use std::ops::Range;

use super::linear::System;
use super::sweep::Sweeper;
use super::{MarkovProblem, Transitions};
use crate::common::interrupt;
use crate::error::{Error, Result, require};

/// The sweeps between linear solves, and the most in all.
const SWEEPS: [usize; 2] = [50, 200_000];
const MOST_SOLVES: usize = 500;
/// The sweeps that Newton's method may follow: to come near, and to go on where inverse iteration
/// has not finished from there. Near the end, rounding can make it the slower of the two.
const NEWTON: [Range<usize>; 2] = [50..350, 1000..1300];

/// The solution of [`MarkovProblem::average_cost`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AverageCost {
    /// The cost of a step in the long run.
    pub rate: f64,
    /// What starting from each state costs more than starting from state 0.
    pub values: Vec<f64>,
}

/// A state that state 0 does not lead to.
fn unreached(transitions: &Transitions) -> Option<usize> {
    let (mut seen, mut stack) = (vec![false; transitions.states()], vec![0]);
    while let Some(state) = stack.pop() {
        if !std::mem::replace(&mut seen[state], true) {
            stack.extend(transitions.row(state).map(|(next, _)| next));
        }
    }
    seen.iter().position(|seen| !seen)
}

impl MarkovProblem<'_> {
    /// Solves for the long-run cost of a step. Every state must be able to reach every other, and
    /// none may be a wall.
    ///
    /// The values are exact for costs within rounding of the given ones. If two distant regions are
    /// equally cheap and it is cold, that rounding decides which of them the policy prefers.
    pub fn average_cost(&self) -> Result<AverageCost> {
        self.require_room(160, 12)?;
        let sources = self.transitions.reversed();
        if let Some(state) = unreached(self.transitions).or_else(|| unreached(&sources)) {
            let rule = "reachable from each other, for an average cost";
            return Err(Error::Invalid {
                name: format!("states 0 and {state}"),
                rule,
                value: "not so".into(),
            });
        }
        for (state, cost) in self.costs.iter().enumerate() {
            require(
                cost.is_finite(),
                format_args!("the cost of state {state}"),
                "finite, for an average cost",
                cost,
            )?;
        }
        // What all costs share would only coarsen the values.
        let [least, most] =
            [f64::min, f64::max].map(|pick| self.costs.iter().copied().fold(self.costs[0], pick));
        let shared = 0f64.clamp(least, most);
        let costs: Vec<_> = self.costs.iter().map(|cost| cost - shared).collect();
        let rest =
            MarkovProblem::new(self.transitions, &costs, self.alpha)?.settle_rate(&sources)?;
        Ok(AverageCost { rate: shared + rest.rate, ..rest })
    }

    fn settle_rate(&self, sources: &Transitions) -> Result<AverageCost> {
        let all: Vec<_> = (0..self.states()).collect();
        let (mut values, mut next) = (vec![0.0; all.len()], vec![0.0; all.len()]);
        // When it is cold, sweeps are slow to tell which of two distant cycles is cheaper.
        if self.costs.iter().any(|cost| (cost - self.costs[0]).abs() >= 10.0 * self.alpha) {
            values = self.cheapest_cycle(sources)?;
        }
        let mut sweeper = Sweeper::new(self, &values);
        let mut system = None;
        let mut worst = 0;
        for sweep in 1..=SWEEPS[1] {
            interrupt::check()?;
            sweeper.sweep(&values, &mut next);
            // The rate lies between the least and the most that a sweep adds, up to each state's
            // rounding, and is read where that is least.
            let mut low = f64::MAX;
            let mut high = f64::MIN;
            let mut finest = (f64::MAX, 0.0);
            let changes = (0..all.len()).map(|state| {
                (
                    next[state] - values[state],
                    2.0 * self.rounding(state, next[state]) + sweeper.coarseness(),
                )
            });
            for (state, (added, rounding)) in changes.clone().enumerate() {
                worst = if added - rounding > high { state } else { worst };
                (low, high) = (low.min(added + rounding), high.max(added - rounding));
                finest = if rounding < finest.0 { (rounding, added) } else { finest };
            }
            if high <= low {
                let values = values.iter().map(|value| value - values[0]).collect();
                return Ok(AverageCost { rate: finest.1, values });
            }
            let low = low - 2.0 * finest.0;

            let is_far = match sweep {
                _ if NEWTON[0].contains(&sweep) => high - low > 1e-6 * self.alpha,
                _ => NEWTON[1].contains(&sweep) && high - low > 1e-12 * self.scale,
            };
            // Where α dwarfs the costs, ratios are too near 1 to say anything.
            let is_due = high - low > 1e-13 * self.alpha
                && sweep % SWEEPS[0] == 0
                && sweep <= SWEEPS[0] * MOST_SOLVES;
            let solves = self.alpha > 0.0 && (is_far || is_due);
            if solves && system.is_none() {
                system = Some(System::new(self, &all)?);
            }
            let system = system.as_ref().and_then(Option::as_ref).filter(|_| solves);
            let moves = system.and_then(|system| {
                if !is_far {
                    return self.inverse_moves(system, &values, low);
                }
                let beyond_rounding =
                    |(added, by): (f64, f64)| finest.1.clamp(added - by, added + by);
                let added: Vec<_> = changes.map(beyond_rounding).collect();
                self.newton_moves(system, sources, &values, &added)
            });
            match moves {
                Some(moves) => values.iter_mut().zip(moves).for_each(|(v, own)| *v += own),
                // A whole step would cycle on a periodic chain.
                None => values.iter_mut().zip(&next).for_each(|(v, next)| *v = v.midpoint(*next)),
            }
            let least = values.iter().copied().fold(f64::MAX, f64::min);
            values.iter_mut().for_each(|value| *value -= least);
            sweeper.restart(&values);
        }
        Err(Error::Unsolved(format!(
            "the value of state {worst} did not settle in {} sweeps",
            SWEEPS[1]
        )))
    }

    /// Noda's inverse iteration for the Perron vector, shifted by a lower bound on the rate. It
    /// gives what to add to each value.
    fn inverse_moves(&self, system: &System, values: &[f64], low: f64) -> Option<Vec<f64>> {
        let weight = |state: usize, next: usize, probability: f64| {
            probability
                * ((values[state] + low - self.costs[state] - values[next]) / self.alpha - 1e-14)
                    .exp()
        };
        let ratios = system.factor(weight)?.solve(vec![1.0; values.len()])?;
        ratios.into_iter().map(|ratio| (ratio > 0.0).then(|| -self.alpha * ratio.ln())).collect()
    }
}
