//! What each of a controller's instances remembers.

use super::escape::Escape;
use super::history::History;
use super::trial::Rollout;
use super::tube::Nominal;
use super::{Search, Status};
use crate::graph::Rows;

#[derive(Clone, Debug, Default)]
pub(super) struct Agent {
    /// The warm start, without the model's own feedback.
    pub plan: Rows,
    /// Whether the plan starts at the last cycle, and not at the next.
    pub plan_is_old: bool,
    /// The last plan that the user set, or no rows.
    pub given_plan: Rows,
    pub history: History,
    /// The root of the noise's covariance, as it has adapted.
    pub root: Vec<f64>,
    pub nominal: Nominal,

    /// The rest is the cycle in progress.
    pub measured: Vec<f64>,
    /// Where the search starts, which only a tube sets apart from the measured state.
    pub start: Vec<f64>,
    /// The warm start, and what the next round will perturb.
    pub first: Vec<f64>,
    pub next: Vec<f64>,
    /// Where `best` came from, once there is a feasible plan.
    pub found: Option<Status>,
    pub best: Rollout,
    /// The last round's best path, if any lived.
    pub best_path: Option<usize>,
    pub search: Search,
    pub escape: Escape,
}

impl Agent {
    pub fn new(plan: Rows, history: History, root: Vec<f64>) -> Self {
        Self { plan, history, root, ..Self::default() }
    }

    /// Starts `next` from the plan, `shift` steps after the last cycle.
    pub fn warm_start(&mut self, shift: f64, steps: usize) {
        let (shift, controls) = (if self.plan_is_old { shift } else { 0.0 }, self.plan.width);
        self.next.clear();
        for step in 0..steps {
            self.next.extend(self.plan.between(step as f64 + shift));
        }
        // A plan's last control hardly affects its cost, so under noise it wanders, and repeating it
        // would feed that into the plan. The few new steps get the plan's mean instead.
        let is_short = shift > 0.0 && 4.0 * shift <= steps as f64;
        for j in (0..controls).filter(|&j| is_short && has_noise(&self.root, j)) {
            let mean = self.plan.numbers[j..].iter().step_by(controls).sum::<f64>() / steps as f64;
            for back in 0..shift.ceil() as usize {
                let control = &mut self.next[(steps - 1 - back) * controls + j];
                *control += (shift - back as f64).min(1.0) * (mean - *control);
            }
        }
        refill(&mut self.first, &self.next);
    }

    /// After a failure, the search goes on from the plan that does least harm. A control without
    /// noise could never win back what a limit or a fallback took, so it keeps its own plan.
    pub fn store_plan(&mut self, is_feasible: bool) {
        let controls = self.plan.width;
        refill(&mut self.plan.numbers, if is_feasible { &self.best.sequence } else { &self.next });
        for j in (0..controls).filter(|&j| !has_noise(&self.root, j)) {
            let column = self.plan.numbers.iter_mut().zip(&self.first).skip(j).step_by(controls);
            column.for_each(|(stored, first)| *stored = *first);
        }
        self.plan_is_old = true;
    }
}

pub(super) fn has_noise(root: &[f64], control: usize) -> bool {
    let controls = root.len().isqrt();
    root[control * controls..][..controls].iter().any(|&entry| entry != 0.0)
}

/// Replaces a list's entries, and keeps its memory.
pub(super) fn refill(list: &mut Vec<f64>, values: &[f64]) {
    list.clear();
    list.extend_from_slice(values);
}
