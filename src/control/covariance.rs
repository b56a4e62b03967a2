//! The covariance between the controls, kept as a lower triangular root, row by row. It may be
//! singular, since a control may have no noise, and nothing here allocates.

/// Each control's noise adapts within these multiples of its set size.
const ADAPTED: [f64; 2] = [0.05, 2.0];

fn entry(root: &[f64], size: usize, i: usize, j: usize) -> f64 {
    root[i * size..][..size].iter().zip(&root[j * size..]).map(|(a, b)| a * b).sum()
}

/// Cholesky's root of the covariance whose lower triangle is in `matrix`, in its place. A control
/// with no noise of its own gets a column of zeros.
fn factor(matrix: &mut [f64], size: usize) {
    for i in 0..size {
        for j in 0..=i {
            let whole = matrix[i * size + j];
            let rest =
                whole - (0..j).map(|k| matrix[i * size + k] * matrix[j * size + k]).sum::<f64>();
            matrix[i * size + j] = match matrix[j * size + j] {
                _ if i == j && rest > 1e-12 * whole => rest.sqrt(),
                pivot if i != j && pivot > 0.0 => rest / pivot,
                _ => 0.0,
            };
        }
    }
}

/// The triangular root with the same covariance as any square one.
pub(super) fn triangular(root: &[f64], size: usize) -> Vec<f64> {
    let lower = |index: usize| (index / size, index % size);
    let covariance = |(i, j)| if j <= i { entry(root, size, i, j) } else { 0.0 };
    let mut matrix: Vec<_> = (0..size * size).map(lower).map(covariance).collect();
    factor(&mut matrix, size);
    matrix
}

/// Multiplies `vector` by the inverse of the covariance, leaving out controls without noise.
pub(super) fn divide(root: &[f64], vector: &mut [f64]) {
    let size = vector.len();
    let over = |rest: f64, i: usize| {
        if root[i * size + i] > 0.0 { rest / root[i * size + i] } else { 0.0 }
    };
    for i in 0..size {
        vector[i] =
            over(vector[i] - (0..i).map(|k| root[i * size + k] * vector[k]).sum::<f64>(), i);
    }
    for i in (0..size).rev() {
        let known: f64 = (i + 1..size).map(|k| root[k * size + i] * vector[k]).sum();
        vector[i] = over(vector[i] - known, i);
    }
}

/// Moves `root` a `share` of the way to a covariance whose lower triangle is `seen`, by index.
pub(super) fn adapt(root: &mut [f64], set: &[f64], share: f64, seen: impl Fn(usize) -> f64) {
    let size = root.len().isqrt();
    // From the last entry back, each one needs only entries of the root that are still there.
    for i in (0..size).rev() {
        for j in (0..=i).rev() {
            let now: f64 = (0..=j).map(|k| root[i * size + k] * root[j * size + k]).sum();
            let target = seen(i * (i + 1) / 2 + j) + ADAPTED[0].powi(2) * entry(set, size, i, j);
            root[i * size + j] = now + share * (target - now);
        }
    }
    factor(root, size);
    for i in 0..size {
        let excess = (entry(root, size, i, i) / entry(set, size, i, i)).sqrt() / ADAPTED[1];
        if excess > 1.0 {
            root[i * size..][..size].iter_mut().for_each(|entry| *entry /= excess);
        }
    }
}
