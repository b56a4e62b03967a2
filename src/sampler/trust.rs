//! What the weights of a run say about its errors.

use super::Doubt;
use crate::backend::{Partial, Tail};

/// Below this ESS, one path has most of the weight, and the spread of the others is no guide.
const LONE_ESS: f64 = 1.5;
/// Below this one, the standard errors are themselves too uncertain to use.
const TRUSTED_ESS: f64 = 100.0;
/// Rounding a larger log-weight to f32 may move it by more than 0.01.
const TRUSTED_LOG_WEIGHT: f64 = 1e5;
/// The most that rounding moves the logarithm of a sum of nearly equal weights.
pub(super) const WEIGHT_ROUNDING: f64 = 1e-6;
/// A variance allows for this many more of the rarest paths than were drawn. A Poisson count of
/// any mean then falls four errors short about once in 1,000 runs, and without them once in three.
pub(super) const UNSEEN_PATHS: f64 = 3.0;
/// Where ∑w² is this many times its largest term, no tail is in sight.
const MANY_HEAVY_PATHS: f64 = 30.0;
/// The most paths that count as outliers, and not as the tail itself.
const OUTLIERS: usize = 8;

/// Makes a variance a standard error, where the paths can give one.
pub(super) struct ErrorBars {
    /// What variances grow by with [`UNSEEN_PATHS`] more of the heaviest path.
    widening: Option<f64>,
}

impl ErrorBars {
    pub fn new(partial: &Partial) -> Self {
        let (weights, paths) = (&partial.weights, partial.weights.paths as f64);
        let mean = weights.sum / paths;
        let scatter = (weights.sum_of_squares - mean * weights.sum).max(0.0);
        let share = (1.0 - mean).powi(2) / (scatter + WEIGHT_ROUNDING * weights.sum_of_squares);
        Self { widening: (partial.ess() >= LONE_ESS).then_some(1.0 + UNSEEN_PATHS * share) }
    }

    pub fn of(&self, variance: f64) -> f64 {
        let widening = self.widening.filter(|_| !variance.is_nan());
        widening.map_or(f64::INFINITY, |widening| (widening * variance.max(0.0)).sqrt())
    }
}

/// `size` is that of the largest part of a typical path's log-weight.
pub(super) fn doubt_of_weights(partial: &Partial, size: f64) -> Option<Doubt> {
    if partial.weights.invalid > 0 {
        Some(Doubt::InvalidPaths)
    } else if partial.ess() < TRUSTED_ESS {
        Some(Doubt::FewPaths)
    } else if size.abs() > TRUSTED_LOG_WEIGHT {
        Some(Doubt::LargeCost)
    } else {
        has_heavy_tail(partial).then_some(Doubt::HeavyTail)
    }
}

pub(super) fn has_many_heavy_paths(partial: &Partial) -> bool {
    partial.weights.sum_of_squares >= MANY_HEAVY_PATHS
}

/// From a tail index of 0.5 on, the weights have no variance. Errors hold somewhat further when
/// the ESS is high, and the index is only known to about 0.06.
fn has_heavy_tail(partial: &Partial) -> bool {
    let limit = (0.5 + 0.1 * (partial.ess() / TRUSTED_ESS).log10()).min(0.6);
    !has_many_heavy_paths(partial)
        && (has_outliers(partial.tail)
            || tail_index(partial.tail).is_none_or(|index| index > limit))
}

/// Whether a few paths stand far above the rest, as the first to find a narrow well do. Under a tail
/// of index k, the excess of the n highest log-weights over the next is k times a Gamma(n) variable.
fn has_outliers(tail: Tail) -> bool {
    let maxima = tail.sorted().map(f64::from);
    (1..=OUTLIERS).any(|count| {
        let excess: f64 = maxima[..count].iter().map(|own| own - maxima[count]).sum();
        // An index of 0.5 passes this once in 100 runs.
        excess > 0.5 * (count as f64 + 2.3 * (count as f64).sqrt() + 1.4)
    })
}

/// The k in P(weight > w) ∝ w^(−1/k), by Hill's method. The log-weights' maxima then follow a Gumbel
/// law of scale k. The lowest quarter of them are left out, as too near the bulk.
fn tail_index(tail: Tail) -> Option<f64> {
    let maxima = tail.sorted();
    let classes = maxima.len();
    let used = maxima.partition_point(|&maximum| maximum > f32::MIN).min(classes * 3 / 4);
    let gumbel = |rank: usize| -(-(1.0 - (rank as f64 + 0.5) / classes as f64).ln()).ln();
    let last = used.checked_sub(1).filter(|&last| last >= classes / 4)?;
    let excess = |value: &dyn Fn(usize) -> f64| {
        (0..last).map(value).sum::<f64>() - last as f64 * value(last)
    };
    Some(excess(&|rank| maxima[rank].into()) / excess(&gumbel))
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_index_of_a_pareto_tail_is_found() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for index in [0.2, 0.5, 1.0] {
            let found = |_| {
                let mut tail = Tail::default();
                tail.add(0, &[(); 4000].map(|()| -index * (1.0 - random.random::<f32>()).ln()));
                tail_index(tail).unwrap()
            };
            // One run is off by about an eighth, so four errors of this mean are 5%.
            let mean = (0..100).map(found).sum::<f64>() / 100.0;
            assert!((mean / f64::from(index) - 1.0).abs() < 0.05, "{mean} for {index}");
        }
        assert_eq!(tail_index(Tail::default()), None);
    }
}
