//! Choosing the step of a finite difference between two runs under the same noise.

/// The paths that measure how far the noise spreads a state.
pub const SPREAD_PATHS: usize = 16;
/// A step is this share of that spread: small enough for a slope, and large enough to see.
pub const SHARE_OF_SPREAD: f64 = 0.1;
/// With a step below this share of a value, f32 could not tell the two starts apart.
pub const RESOLUTION: f64 = 1e-5;

/// The standard deviation of a value, from its differences between pairs of independent paths.
/// It is NaN if there are none.
pub fn spread(differences: impl Iterator<Item = f64>) -> f64 {
    let (mut sum, mut count) = (0.0, 0.0);
    for difference in differences {
        sum += difference.powi(2) / 2.0;
        count += 1.0;
    }
    f64::sqrt(sum / count)
}
