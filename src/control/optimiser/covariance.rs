//! The covariance between the controls, kept as its Cholesky factor, row by row. It may be
//! singular, since a control may have no noise.

/// An entry of the covariance: that of the factor times its transpose.
pub(super) fn entry(factor: &[f64], i: usize, j: usize) -> f64 {
    let size = factor.len().isqrt();
    factor[i * size..][..size].iter().zip(&factor[j * size..]).map(|(a, b)| a * b).sum()
}

/// Replaces the lower triangle of a covariance by its Cholesky factor. A control with no noise of
/// its own gets a column of zeros.
pub(super) fn factorise(matrix: &mut [f64]) {
    let size = matrix.len().isqrt();
    for i in 0..size {
        for j in 0..=i {
            let whole = matrix[i * size + j];
            let explained: f64 = (0..j).map(|k| matrix[i * size + k] * matrix[j * size + k]).sum();
            let (rest, pivot) = (whole - explained, matrix[j * size + j]);
            matrix[i * size + j] = if i == j {
                if rest > 1e-12 * whole { rest.sqrt() } else { 0.0 }
            } else {
                over_pivot(rest, pivot)
            };
        }
    }
}

fn over_pivot(value: f64, pivot: f64) -> f64 {
    if pivot > 0.0 { value / pivot } else { 0.0 }
}

/// The Cholesky factor with the same covariance as any square factor.
pub(super) fn cholesky_of_factor(factor: &[f64]) -> Vec<f64> {
    let size = factor.len().isqrt();
    let mut matrix = vec![0.0; size * size];
    for i in 0..size {
        for j in 0..=i {
            matrix[i * size + j] = entry(factor, i, j);
        }
    }
    factorise(&mut matrix);
    matrix
}

/// Multiplies `vector` by the inverse of the covariance, leaving out controls without noise.
pub(super) fn solve(cholesky: &[f64], vector: &mut [f64]) {
    let size = vector.len();
    for i in 0..size {
        let known: f64 = (0..i).map(|k| cholesky[i * size + k] * vector[k]).sum();
        vector[i] = over_pivot(vector[i] - known, cholesky[i * size + i]);
    }
    for i in (0..size).rev() {
        let known: f64 = (i + 1..size).map(|k| cholesky[k * size + i] * vector[k]).sum();
        vector[i] = over_pivot(vector[i] - known, cholesky[i * size + i]);
    }
}
