//! The plan that one cycle leaves for the next.

use crate::control::buffers::refill;
use crate::error::Result;
use crate::graph::Rows;

#[derive(Clone, Debug, Default)]
pub(in crate::control) struct WarmStart {
    /// Without the model's own feedback.
    plan: Rows,
    /// Whether the plan starts at the last cycle, and not at the next.
    pub is_from_last_cycle: bool,
    /// The last plan that the user set.
    pub given: Option<Rows>,
}

impl WarmStart {
    pub fn new(plan: Rows) -> Self {
        Self { plan, is_from_last_cycle: false, given: None }
    }

    /// Takes a plan from the user, for the next cycle.
    pub fn set(&mut self, rows: &[impl AsRef<[f64]>]) -> Result<()> {
        self.plan.assign("the plan", rows)?;
        let given = self.given.get_or_insert_with(|| Rows::zeros(0, self.plan.width));
        refill(&mut given.numbers, &self.plan.numbers);
        self.is_from_last_cycle = false;
        Ok(())
    }

    /// Whether neither the user nor a cycle has set the plan.
    pub(super) fn is_assumed(&self) -> bool {
        !self.is_from_last_cycle && self.given.is_none()
    }

    /// Writes `steps` rows of the plan, for a cycle that comes `shift` steps after the last.
    pub(super) fn shifted(
        &self,
        shift: f64,
        steps: usize,
        has_noise: impl Fn(usize) -> bool,
        into: &mut Vec<f64>,
    ) {
        let shift = if self.is_from_last_cycle { shift } else { 0.0 };
        let controls = self.plan.width;
        into.clear();
        for step in 0..steps {
            into.extend(self.plan.between(step as f64 + shift));
        }
        // A plan's last control hardly affects its cost, so under noise it wanders, and repeating
        // it would feed that into the plan. If the new steps are few, they get the plan's mean
        // instead.
        if shift == 0.0 || 4.0 * shift > steps as f64 {
            return;
        }
        for j in (0..controls).filter(|&j| has_noise(j)) {
            let mean = self.plan.numbers[j..].iter().step_by(controls).sum::<f64>() / steps as f64;
            for back in 0..shift.ceil() as usize {
                let control = &mut into[(steps - 1 - back) * controls + j];
                *control += (shift - back as f64).min(1.0) * (mean - *control);
            }
        }
    }

    /// Keeps a cycle's plan. A control without noise could never win back what a limit or a
    /// fallback took, so it keeps the plan that the cycle `began_with`.
    pub(super) fn store(
        &mut self,
        plan: &[f64],
        began_with: &[f64],
        has_noise: impl Fn(usize) -> bool,
    ) {
        let controls = self.plan.width;
        refill(&mut self.plan.numbers, plan);
        for j in (0..controls).filter(|&j| !has_noise(j)) {
            for at in (j..plan.len()).step_by(controls) {
                self.plan.numbers[at] = began_with[at];
            }
        }
        self.is_from_last_cycle = true;
    }
}
