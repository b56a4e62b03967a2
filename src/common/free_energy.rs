//! The log-sum-exp of one choice, in f64.

/// −log(∑ prior·e^(−β·cost))/β over pairs of a prior and a cost, with its limits at β = 0 and ±∞.
/// The priors are positive and sum to 1. A cost may be +∞.
#[inline]
pub fn free_energy(options: impl Iterator<Item = (f64, f64)> + Clone, beta: f64) -> f64 {
    if beta.abs() < f64::MIN_POSITIVE {
        return options.map(|(prior, cost)| prior * cost).sum();
    }
    let leading = if beta > 0.0 { f64::min } else { f64::max };
    let pivot = options.clone().map(|(_, cost)| cost).reduce(leading).unwrap_or(f64::INFINITY);
    if beta.is_infinite() || pivot.is_infinite() {
        return pivot;
    }
    let mean = |function: fn(f64) -> f64| {
        options.clone().map(|(prior, cost)| prior * function(beta * (pivot - cost))).sum::<f64>()
    };
    // Near 1, the logarithm keeps its digits only in the second form.
    let sum = mean(f64::exp);
    pivot - if sum < 0.9 { sum.ln() } else { mean(f64::exp_m1).ln_1p() } / beta
}
