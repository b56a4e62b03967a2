//! The number that models compute with, and its arithmetic.

use std::iter::{Product, Sum};
use std::ops::{self, Range};

use super::{Binary, Id, Op, Unary, trace};

/// A number in a model. It has the operators and most of the methods of `f64`, and mixes with it.
///
/// A model's closures run once, and their arithmetic is recorded rather than carried out. So an
/// `Expr` has no value to branch on: compare with [`lt`](Self::lt) and its relatives, and choose
/// with [`Condition::select`](super::Condition::select). Loops and helper functions work as usual.
#[derive(Clone, Copy, Debug)]
pub struct Expr(pub(super) Handle);

#[derive(Clone, Copy, Debug)]
pub(super) enum Handle {
    Constant(f64),
    Node {
        trace: u64,
        id: Id,
    },
    /// Made with no trace open. Using it is an error.
    Stray,
}

impl Expr {
    /// The constant 0.
    pub const ZERO: Self = Self(Handle::Constant(0.0));
    /// The constant 1.
    pub const ONE: Self = Self(Handle::Constant(1.0));

    #[inline]
    pub(crate) fn apply(op: Op, args: &[Self]) -> Self {
        let constant = |index: usize| args.get(index).and_then(|arg| arg.constant());
        match (op, constant(0), constant(1)) {
            (Op::Constant(bits), ..) => f64::from_bits(bits).into(),
            (Op::Unary(op), Some(x), _) => op.apply(x).into(),
            (Op::Binary(op), Some(a), Some(b)) => op.apply(a, b).into(),
            (Op::Select, Some(condition), _) => args[if condition != 0.0 { 1 } else { 2 }],
            _ => trace::node(op, args),
        }
    }

    pub(crate) fn leaf(op: Op) -> Self {
        Self::apply(op, &[])
    }

    pub(crate) fn arguments(indices: Range<usize>) -> Vec<Self> {
        indices.map(|index| Self::leaf(Op::Argument(index))).collect()
    }

    /// The value, if it was computed from constants alone.
    #[inline]
    pub fn constant(self) -> Option<f64> {
        match self.0 {
            Handle::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn is_zero(self) -> bool {
        self.constant() == Some(0.0)
    }

    #[inline]
    pub(super) fn unary(self, op: Unary) -> Self {
        Self::apply(Op::Unary(op), &[self])
    }

    #[inline]
    pub(super) fn binary(self, op: Binary, other: impl Into<Self>) -> Self {
        Self::apply(Op::Binary(op), &[self, other.into()])
    }
}

impl From<f64> for Expr {
    #[inline]
    fn from(value: f64) -> Self {
        Self(Handle::Constant(value))
    }
}

impl Default for Expr {
    fn default() -> Self {
        Self::ZERO
    }
}

impl ops::Neg for Expr {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(Unary::Neg)
    }
}

macro_rules! operator {
    ($op:ident, $method:ident, $assign:ident, $assign_method:ident) => {
        impl<T: Into<Expr>> ops::$op<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                self.binary(Binary::$op, other)
            }
        }

        impl ops::$op<Expr> for f64 {
            type Output = Expr;

            fn $method(self, other: Expr) -> Expr {
                Expr::from(self).binary(Binary::$op, other)
            }
        }

        impl<T: Into<Expr>> ops::$assign<T> for Expr {
            fn $assign_method(&mut self, other: T) {
                *self = self.binary(Binary::$op, other);
            }
        }
    };
}

operator!(Add, add, AddAssign, add_assign);
operator!(Sub, sub, SubAssign, sub_assign);
operator!(Mul, mul, MulAssign, mul_assign);
operator!(Div, div, DivAssign, div_assign);

impl Sum for Expr {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(|a, b| a + b).unwrap_or(Self::ZERO)
    }
}

impl Product for Expr {
    fn product<I: Iterator<Item = Self>>(factors: I) -> Self {
        factors.reduce(|a, b| a * b).unwrap_or(Self::ONE)
    }
}
