//! When the sums of a run can be believed.

use crate::backend::Partial;

/// Below this ESS, one path has most of the weight, and the spread of the others is no guide.
const LONE_ESS: f64 = 1.5;
/// Below this one, the standard errors are themselves too uncertain to use.
const TRUSTED_ESS: f64 = 100.0;
/// Rounding a larger log-weight to f32 may move it by more than 0.01.
const TRUSTED_LOG_WEIGHT: f64 = 1e5;

/// Makes a variance a standard error, where the paths can give one.
pub(super) fn standard_error(partial: &Partial, variance: f64) -> f64 {
    let is_known = partial.ess() >= LONE_ESS && !variance.is_nan();
    if is_known { variance.max(0.0).sqrt() } else { f64::INFINITY }
}

/// `size` is that of the largest part of a typical path's log-weight.
pub(super) fn is_trusted(partial: &Partial, size: f64) -> bool {
    partial.ess() >= TRUSTED_ESS && partial.weights.invalid == 0 && size.abs() <= TRUSTED_LOG_WEIGHT
}
