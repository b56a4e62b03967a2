//! The cost until an exit is reached.
//!
//! Sweeps outward from the exits settle in a few passes when the problem is cold. When it is warm,
//! one linear solve for exp(−v/α) does, unless that underflows; then Newton's method does, on v.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::MarkovProblem;
use super::linear::System;
use crate::common::{free_energy, interrupt};
use crate::error::{Error, Result, require};

/// The ordered sweeps to try before linear algebra, and the most where that is too large.
const SWEEPS: [usize; 2] = [40, 100_000];
const NEWTON_STEPS: usize = 60;
/// Each step to an exit adds its rounding to a value, so after more than this many it means little.
const MOST_STEPS: f64 = 1e11;

impl MarkovProblem<'_> {
    /// Each state's value when a path ends at the first of the `exits` that it reaches. An exit's
    /// value is its own cost. Negative costs are allowed, unless they make staying pay for ever.
    pub fn first_exit(&self, exits: &[usize]) -> Result<Vec<f64>> {
        require(!exits.is_empty(), "the list of exits", "at least one state long", "empty")?;
        self.check_exits(exits)?;
        self.require_room(112, 12)?;
        // Counting from the cheapest exit keeps a large cost there from hiding the others.
        let lowest = exits.iter().map(|&exit| self.costs[exit]).fold(f64::MAX, f64::min);
        let mut values = vec![f64::INFINITY; self.states()];
        exits.iter().for_each(|&exit| values[exit] = self.costs[exit] - lowest);
        let outcome = self.solve_from_exits(&mut values);
        interrupt::check().and(outcome)?;
        values.iter_mut().for_each(|value| *value += lowest);
        exits.iter().for_each(|&exit| values[exit] = self.costs[exit]);
        Ok(values)
    }

    fn solve_from_exits(&self, values: &mut Vec<f64>) -> Result<()> {
        let (order, least) = self.outward(values)?;
        let Some(mut moving) = self.settle(&order, values, SWEEPS[0]) else { return Ok(()) };
        interrupt::check()?;
        let mut inner = order.clone();
        inner.sort_unstable();
        if self.alpha > 0.0
            && let Some(system) = System::new(self, &inner)?
        {
            let direct = self.solve_directly(&system, &inner, least);
            let is_sound = direct.map(|direct| *values = direct).is_some();
            if self.newton(&system, &inner, values, is_sound).is_some() {
                return Ok(());
            }
        } else {
            let Some(still) = self.settle(&order, values, SWEEPS[1]) else { return Ok(()) };
            moving = still;
        }
        let why = if order.iter().any(|&state| self.costs[state] < 0.0) {
            "negative costs make it pay never to exit"
        } else {
            "the exits are reached too rarely for f64"
        };
        Err(Error::Unsolved(format!(
            "the value of state {moving} diverges or does not settle: {why}"
        )))
    }

    /// Dijkstra's search from the exits, with negative costs as 0. Gives the other states that can
    /// reach one, nearest first, and the least cost from each state.
    fn outward(&self, exits: &[f64]) -> Result<(Vec<usize>, Vec<f64>)> {
        let sources = self.transitions.reversed();
        let mut least = exits.to_vec();
        let mut order = vec![];
        // Floats that are not negative are ordered as their bits. Ties go to the first found.
        let entry = |cost: f64, found: usize, state: usize| {
            Reverse((cost.to_bits(), found as u32, state as u32))
        };
        let starts = (0..self.states()).filter(|&state| exits[state].is_finite());
        let (mut queue, mut found): (BinaryHeap<_>, _) =
            (starts.map(|state| entry(exits[state], 0, state)).collect(), 0);
        while let Some(Reverse((_, number, state))) = queue.pop() {
            interrupt::check_at(order.len())?;
            order.extend((number > 0).then_some(state as usize));
            // All ways out of a state cost the same, so the first to be found is the best.
            for (source, _) in sources.row(state as usize) {
                if least[source].is_infinite() && self.costs[source].is_finite() {
                    least[source] = least[state as usize] + self.costs[source].max(0.0);
                    found += 1;
                    queue.push(entry(least[source], found, source));
                }
            }
        }
        Ok((order, least))
    }

    /// Backs up each state in turn, until none moves. Otherwise gives one that still does.
    fn settle(&self, order: &[usize], values: &mut [f64], sweeps: usize) -> Option<usize> {
        let (mut moving, beta) = (None, self.alpha.recip());
        let departures: Vec<_> = order.iter().map(|&state| self.departure(state)).collect();
        for _ in (0..sweeps).take_while(|_| !interrupt::is_requested()) {
            moving = None;
            for (&state, departure) in order.iter().zip(&departures) {
                let value = match *departure {
                    Some((cost, scale)) => {
                        let others = self.transitions.row(state).filter(|&(next, _)| next != state);
                        cost + free_energy(others.map(|(next, p)| (p * scale, values[next])), beta)
                    }
                    None => self.backup(state, values),
                };
                if !self.is_settled(state, values[state], value) {
                    moving = Some(state);
                }
                values[state] = value;
            }
            moving?;
        }
        moving
    }

    /// Sums over all the times that a state may stay put, which sweeps would add one by one. Gives
    /// the cost until it leaves, and what its other probabilities are then scaled by.
    fn departure(&self, state: usize) -> Option<(f64, f64)> {
        let (cost, row) = (self.costs[state], self.transitions.row(state));
        let (_, stays) =
            row.clone().find(|&(next, _)| next == state && self.alpha > 0.0 && cost >= 0.0)?;
        let leaves: f64 = row.filter(|&(next, _)| next != state).map(|(_, p)| p).sum();
        Some((
            cost + self.alpha * (-stays / leaves * (-cost / self.alpha).exp_m1()).ln_1p(),
            leaves.recip(),
        ))
    }

    fn is_settled(&self, state: usize, value: f64, backed_up: f64) -> bool {
        (backed_up - value).abs() <= self.rounding(state, backed_up)
    }

    /// The equations are linear in exp(−v/α), which is solved for relative to Bellman's values.
    fn solve_directly(
        &self,
        system: &System,
        inner: &[usize],
        mut least: Vec<f64>,
    ) -> Option<Vec<f64>> {
        let weight = |state: usize, next: usize, probability: f64| {
            probability * ((least[state] - self.costs[state] - least[next]) / self.alpha).exp()
        };
        let to_exits = |&state: &usize| -> f64 {
            let leaving =
                self.transitions.row(state).filter(|(next, _)| inner.binary_search(next).is_err());
            leaving.map(|(next, probability)| weight(state, next, probability)).sum()
        };
        let factors = system.factor(weight)?;
        let ratios = factors.solve(inner.iter().map(to_exits).collect())?;
        let steps =
            factors.solve(ratios.clone())?.into_iter().zip(&ratios).map(|(sum, ratio)| sum / ratio);
        let is_sound = ratios.iter().all(|&ratio| ratio > 1e-280) && are_few(steps);
        inner
            .iter()
            .zip(&ratios)
            .for_each(|(&state, ratio)| least[state] -= self.alpha * ratio.ln());
        is_sound.then_some(least)
    }

    /// Policy iteration. Values that have run off look settled too, so they count only if the
    /// last linear system `is_sound`.
    fn newton(
        &self,
        system: &System,
        inner: &[usize],
        values: &mut [f64],
        mut is_sound: bool,
    ) -> Option<()> {
        let mut backed_up = values.to_vec();
        for turn in (0..NEWTON_STEPS).take_while(|_| !interrupt::is_requested()) {
            inner.iter().for_each(|&state| backed_up[state] = self.backup(state, values));
            let is_settled =
                inner.iter().all(|&state| self.is_settled(state, values[state], backed_up[state]));
            if is_settled && (is_sound || turn > 0) {
                return is_sound.then_some(());
            }
            let factors = self.factor_policy(system, values, 0.0)?;
            is_sound = factors.solve(vec![1.0; inner.len()]).is_some_and(are_few);
            let moves = factors
                .solve(inner.iter().map(|&state| backed_up[state] - values[state]).collect())?;
            inner.iter().zip(moves).for_each(|(&state, change)| values[state] += change);
        }
        None
    }
}

/// Whether the expected steps to an exit are possible, and few enough.
fn are_few(steps: impl IntoIterator<Item = f64>) -> bool {
    steps.into_iter().all(|steps| (0.5..MOST_STEPS).contains(&steps))
}
