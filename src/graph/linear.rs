//! Small vectors and matrices of [`Expr`] values.

use std::array::from_fn;
use std::ops::{Add, Div, Index, IndexMut, Mul, Neg, Sub};

use super::{Expr, has_failed};

/// The sum of products. Constant zeros are left out, so sparse matrices cost nothing extra.
pub(crate) fn dot(a: &[Expr], b: &[Expr]) -> Expr {
    a.iter().zip(b).filter(|(a, b)| !a.is_zero() && !b.is_zero()).map(|(&a, &b)| a * b).sum()
}

/// A square matrix as L·Q, with L unit lower triangular and the rows of Q orthogonal. Gram–Schmidt
/// needs no pivoting, which a recorded computation could not do.
pub(crate) struct Factors {
    lower: Vec<Vec<Expr>>,
    orthogonal: Vec<Vec<Expr>>,
    /// The squared length of each row of Q.
    pub lengths: Vec<Expr>,
}

impl Factors {
    pub fn new(rows: &[impl AsRef<[Expr]>]) -> Self {
        let mut factors = Self { lower: vec![], orthogonal: vec![], lengths: vec![] };
        for row in rows {
            let (mut row, mut shares) = (row.as_ref().to_vec(), vec![]);
            let earlier_rows = factors.orthogonal.iter().zip(&factors.lengths);
            for (earlier, &length) in earlier_rows.take_while(|_| !has_failed()) {
                let overlap = dot(&row, earlier);
                let share = if overlap.is_zero() { overlap } else { overlap / length };
                if !share.is_zero() {
                    row.iter_mut().zip(earlier).for_each(|(x, &along)| *x -= share * along);
                }
                shares.push(share);
            }
            factors.lengths.push(dot(&row, &row));
            factors.orthogonal.push(row);
            factors.lower.push(shares);
        }
        factors
    }

    pub fn solve(&self, right: &[Expr]) -> Vec<Expr> {
        let mut reduced: Vec<Expr> = vec![];
        for (shares, &entry) in self.lower.iter().zip(right) {
            reduced.push(entry - dot(shares, &reduced));
        }
        let scaled: Vec<_> = reduced.iter().zip(&self.lengths).map(|(&x, &l)| x / l).collect();
        let column = |j: usize| self.orthogonal.iter().map(|row| row[j]).collect::<Vec<_>>();
        (0..right.len()).map(|j| dot(&column(j), &scaled)).collect()
    }

    pub fn log_abs_determinant(&self) -> Expr {
        0.5 * self.lengths.iter().map(|length| length.ln()).sum::<Expr>()
    }
}

/// A column of [`Expr`] values, with `+`, `-`, and `*` and `/` by a number. `.0` is the array.
#[derive(Clone, Copy, Debug)]
pub struct Vector<const N: usize>(pub [Expr; N]);

impl<const N: usize> Vector<N> {
    /// From traced values or from constants.
    pub fn new(entries: [impl Into<Expr>; N]) -> Self {
        Self(entries.map(Into::into))
    }

    /// The inner product.
    pub fn dot(self, other: Self) -> Expr {
        dot(&self.0, &other.0)
    }

    /// The squared length.
    pub fn norm_squared(self) -> Expr {
        self.dot(self)
    }

    /// The length.
    pub fn norm(self) -> Expr {
        self.norm_squared().sqrt()
    }

    /// Applies a function to each entry.
    pub fn map(self, function: impl FnMut(Expr) -> Expr) -> Self {
        Self(self.0.map(function))
    }
}

impl Vector<3> {
    /// The cross product.
    pub fn cross(self, other: Self) -> Self {
        let term = |i: usize, j: usize| self[i % 3] * other[j % 3];
        Self(from_fn(|i| term(i + 1, i + 2) - term(i + 2, i + 1)))
    }
}

/// `R` rows of `C` [`Expr`] values, with `+`, `-`, and `*` by a number, a vector or a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<const R: usize, const C: usize>(pub [[Expr; C]; R]);

impl<const R: usize, const C: usize> Matrix<R, C> {
    /// From rows of traced values or of constants.
    pub fn new(rows: [[impl Into<Expr>; C]; R]) -> Self {
        Self(rows.map(|row| row.map(Into::into)))
    }

    /// Rows become columns.
    pub fn transpose(self) -> Matrix<C, R> {
        Matrix(from_fn(|i| from_fn(|j| self[j][i])))
    }

    /// Applies a function to each entry.
    pub fn map(self, mut function: impl FnMut(Expr) -> Expr) -> Self {
        Self(self.0.map(|row| row.map(&mut function)))
    }
}

impl<const N: usize> Matrix<N, N> {
    /// A matrix that is zero off its diagonal.
    pub fn diagonal(entries: [impl Into<Expr>; N]) -> Self {
        let entries = Vector::new(entries);
        Self(from_fn(|i| from_fn(|j| if i == j { entries[i] } else { Expr::ZERO })))
    }

    /// The x for which `self * x` is `right`, such as the accelerations under a mass matrix.
    pub fn solve(self, right: Vector<N>) -> Vector<N> {
        let solution = Factors::new(&self.0).solve(&right.0);
        Vector(from_fn(|i| solution[i]))
    }
}

impl<const R: usize, const C: usize> Mul<Vector<C>> for Matrix<R, C> {
    type Output = Vector<R>;

    fn mul(self, vector: Vector<C>) -> Vector<R> {
        Vector(self.0.map(|row| dot(&row, &vector.0)))
    }
}

impl<const R: usize, const C: usize, const K: usize> Mul<Matrix<C, K>> for Matrix<R, C> {
    type Output = Matrix<R, K>;

    fn mul(self, other: Matrix<C, K>) -> Matrix<R, K> {
        let columns = other.transpose();
        Matrix(self.0.map(|row| (columns * Vector(row)).0))
    }
}

/// The operators that act entry by entry. `$pair` applies one to two items of the array.
macro_rules! entrywise {
    ($name:ident<$($size:ident),*>, $item:ty, $pair:expr) => {
        entrywise!(@pair $name<$($size),*>, Add, add, $pair);
        entrywise!(@pair $name<$($size),*>, Sub, sub, $pair);
        entrywise!(@scale $name<$($size),*>, Expr);
        entrywise!(@scale $name<$($size),*>, f64);

        impl<$(const $size: usize),*> Neg for $name<$($size),*> {
            type Output = Self;

            fn neg(self) -> Self {
                self.map(Neg::neg)
            }
        }

        impl<$(const $size: usize),*> Index<usize> for $name<$($size),*> {
            type Output = $item;

            fn index(&self, index: usize) -> &$item {
                &self.0[index]
            }
        }

        impl<$(const $size: usize),*> IndexMut<usize> for $name<$($size),*> {
            fn index_mut(&mut self, index: usize) -> &mut $item {
                &mut self.0[index]
            }
        }
    };
    (@pair $name:ident<$($size:ident),*>, $op:ident, $method:ident, $pair:expr) => {
        impl<$(const $size: usize),*> $op for $name<$($size),*> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(from_fn(|i| $pair(self[i], other[i], <Expr as $op<Expr>>::$method)))
            }
        }
    };
    (@scale $name:ident<$($size:ident),*>, $scalar:ty) => {
        impl<$(const $size: usize),*> Mul<$scalar> for $name<$($size),*> {
            type Output = Self;

            fn mul(self, factor: $scalar) -> Self {
                self.map(|entry| entry * factor)
            }
        }

        impl<$(const $size: usize),*> Div<$scalar> for $name<$($size),*> {
            type Output = Self;

            fn div(self, divisor: $scalar) -> Self {
                self.map(|entry| entry / divisor)
            }
        }
    };
}

type Operator = fn(Expr, Expr) -> Expr;

entrywise!(Vector<N>, Expr, |a, b, op: Operator| op(a, b));
entrywise!(Matrix<R, C>, [Expr; C], |a: [Expr; C], b: [Expr; C], op: Operator| {
    from_fn(|j| op(a[j], b[j]))
});
