//! Comparisons, and choosing by them.

use std::ops::{BitAnd, BitOr, Not};

use super::{Binary, Expr, Op, Unary};

/// The outcome of comparing [`Expr`] values. Combine with `&`, `|` and `!`. As an `Expr` it is 1
/// where it holds and 0 elsewhere.
#[derive(Clone, Copy, Debug)]
pub struct Condition(pub(crate) Expr);

impl Condition {
    /// `then` where the condition holds, and `otherwise` elsewhere. The side not taken may be NaN.
    ///
    /// A cost of `f64::INFINITY` is a wall: `x.abs().gt(1.0).select(f64::INFINITY, 0.0)`.
    pub fn select(self, then: impl Into<Expr>, otherwise: impl Into<Expr>) -> Expr {
        Expr::apply(Op::Select, &[self.0, then.into(), otherwise.into()])
    }
}

impl Expr {
    /// `self < other`
    pub fn lt(self, other: impl Into<Self>) -> Condition {
        Condition(self.binary(Binary::Less, other))
    }

    /// `self <= other`
    pub fn le(self, other: impl Into<Self>) -> Condition {
        Condition(self.binary(Binary::LessOrEqual, other))
    }

    /// `self > other`
    pub fn gt(self, other: impl Into<Self>) -> Condition {
        other.into().lt(self)
    }

    /// `self >= other`
    pub fn ge(self, other: impl Into<Self>) -> Condition {
        other.into().le(self)
    }

    /// `self == other`
    pub fn eq(self, other: impl Into<Self>) -> Condition {
        Condition(self.binary(Binary::Equal, other))
    }

    /// `self != other`
    pub fn ne(self, other: impl Into<Self>) -> Condition {
        !self.eq(other)
    }

    /// Whether it is NaN.
    pub fn is_nan(self) -> Condition {
        self.ne(self)
    }

    /// Neither infinite nor NaN.
    pub fn is_finite(self) -> Condition {
        Condition(self.unary(Unary::IsFinite))
    }
}

impl From<Condition> for Expr {
    fn from(condition: Condition) -> Self {
        condition.0
    }
}

impl BitAnd for Condition {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        match (self.0.constant(), other.0.constant()) {
            (Some(0.0), _) | (_, Some(1.0)) => self,
            (Some(1.0), _) | (_, Some(0.0)) => other,
            _ => Self(self.0.min(other.0)),
        }
    }
}

impl BitOr for Condition {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        match (self.0.constant(), other.0.constant()) {
            (Some(1.0), _) | (_, Some(0.0)) => self,
            (Some(0.0), _) | (_, Some(1.0)) => other,
            _ => Self(self.0.max(other.0)),
        }
    }
}

impl Not for Condition {
    type Output = Self;

    fn not(self) -> Self {
        Self(1.0 - self.0)
    }
}
