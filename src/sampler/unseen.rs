//! Errors for what could have happened, but did on few paths or on none.
//!
//! A variance of 0 says only that no path differed. So where few paths carry a quantity, its error
//! allows for some more, as far away as the model lets them be.

use super::trust::UNSEEN_PATHS;
use super::{Doubt, Estimate, Mean, Sampler};
use crate::graph::Interval;
use crate::program::{PathColumns, Ranges};

/// A mean that is within n errors of a value rests on about n² paths that differ from that value.
const FEW_ERRORS: f64 = 5.0;
/// A spread below this share of a mean is rounding.
const ROUNDING: f64 = 1e-6;

impl Mean {
    /// Whether all but a few paths have this value.
    pub(super) fn rests_on_few_beside(self, value: f64) -> bool {
        (self.value - value).abs() <= FEW_ERRORS * self.error + ROUNDING * self.value.abs()
    }

    pub(super) fn rests_on_few_within(self, range: Interval) -> bool {
        self.rests_on_few_beside(range.low) || self.rests_on_few_beside(range.high)
    }

    pub(super) fn is_constant(self, ess: f64) -> bool {
        self.error * ess.sqrt() <= ROUNDING * self.value.abs()
    }

    /// Adds an independent error.
    pub(super) fn widen(&mut self, error: f64) {
        self.error = self.error.hypot(error);
    }

    fn farthest_in(self, range: Interval) -> f64 {
        (self.value - range.low).max(range.high - self.value)
    }
}

/// The error of a mean from unseen paths of the usual weight, at this distance from it.
pub(super) fn unseen_error(distance: f64, ess: f64) -> f64 {
    UNSEEN_PATHS.sqrt() * distance / ess
}

impl Sampler {
    /// Whether the model has an infinite cost or a constraint.
    pub(super) fn has_walls(&mut self) -> bool {
        self.cache.ranges(&self.engines).has_walls
    }

    /// Bounds the paths from a start.
    pub(super) fn ranges_from(&mut self, start: &[f64]) -> (&Ranges, &PathColumns) {
        let ranges = self.cache.ranges(&self.engines);
        ranges.propagate(self.symbols.scope(), start);
        (ranges, &self.engines.estimate.columns)
    }

    /// Widens the error of a control that nearly all paths had at a bound. One that leaves the
    /// bound does so by less than the noise.
    pub(super) fn allow_for_unseen_controls(&self, into: &mut Estimate) {
        let at = self.problem.settings;
        let numbers = |symbol| self.symbols.numbers(symbol);
        let per_step = (numbers(at.alpha)[0] / numbers(at.dt)[0]).sqrt();
        let scale = if self.problem.sigma_is_per_step { 1.0 } else { per_step };
        for (control, sigma) in numbers(at.sigma).chunks(self.controls()).enumerate() {
            let range = Interval::new(numbers(at.low)[control], numbers(at.high)[control]);
            let noise = scale * sigma.iter().copied().fold(0.0, f64::hypot);
            let unseen = unseen_error(noise.min(range.high - range.low), into.ess);
            for (row, errors) in into.plan.iter().zip(&mut into.plan_error) {
                let mean = Mean { value: row[control], error: errors[control] };
                if mean.rests_on_few_within(range) {
                    errors[control] = mean.error.hypot(unseen);
                }
            }
        }
        into.control_error.clone_from(&into.plan_error[0]);
    }

    /// Widens the errors of observed quantities that few paths moved. An unseen path may weigh as
    /// much as the heaviest, of which all together make `total_weight`.
    pub(super) fn allow_for_unseen_events(
        &mut self,
        start: &[f64],
        total_weight: f64,
        into: &mut Estimate,
    ) -> Option<Doubt> {
        let (ranges, columns) = self.ranges_from(start);
        let (mut doubt, ess) = (None, into.ess);
        for ((_, means), table) in into.observed.iter_mut().zip(&columns.observed) {
            for (mean, column) in means.iter_mut().zip(table.iter()) {
                let range = column.of(&ranges.columns);
                // A smooth quantity that is far from 0 may be constant through rounding alone.
                let is_still = (range.is_stepwise || mean.value == 0.0) && mean.is_constant(ess);
                // A count of events may have a rare one of any size beside the common ones.
                let distance = mean.farthest_in(range);
                let is_count = range.is_stepwise && distance.is_finite();
                let is_rare = is_still || is_count || mean.rests_on_few_within(range);
                if is_rare && !range.is_point() {
                    mean.widen(unseen_error(distance, total_weight));
                }
            }
            // The first steps seldom reach an event, which casts no doubt on those that do.
            let is_known = |mean: &Mean| mean.error > 0.0 && mean.error.is_finite();
            if means.iter().any(|mean| mean.error.is_infinite()) && !means.iter().any(is_known) {
                doubt = Some(Doubt::RareQuantity);
            }
        }
        doubt
    }
}
