//! The elementary functions of an [`Expr`]. Each is an operation of the graph, or is built here
//! from such operations in a form that keeps the digits of a small result.

use std::f64::consts::{SQRT_2, TAU};

use super::{Binary, Expr, Unary};

macro_rules! primitives {
    ($($(#[$doc:meta])* $method:ident => $op:ident,)*) => {
        $($(#[$doc])* pub fn $method(self) -> Self { self.unary(Unary::$op) })*
    };
}

impl Expr {
    primitives! {
        /// The absolute value.
        abs => Abs,
        /// The largest integer that is not above this number.
        floor => Floor,
        /// The nearest integer; a half goes to the even one.
        round_ties_even => Round,
        /// The square root.
        sqrt => Sqrt,
        /// The cube root.
        cbrt => Cbrt,
        /// e to this power.
        exp => Exp,
        /// eˣ − 1, with all its digits where x is near 0.
        exp_m1 => Expm1,
        /// The natural logarithm.
        ln => Log,
        /// ln(1 + x), with all its digits where x is near 0.
        ln_1p => Log1p,
        /// The logarithm to base 2.
        log2 => Log2,
        /// The logarithm to base 10.
        log10 => Log10,
        /// 1 / (1 + e⁻ˣ).
        sigmoid => Sigmoid,
        /// The sine of an angle in radians.
        sin => Sin,
        /// The cosine of an angle in radians.
        cos => Cos,
        /// The hyperbolic tangent.
        tanh => Tanh,
        /// The arctangent, in (−π/2, π/2).
        atan => Atan,
        /// The inverse of the hyperbolic sine.
        asinh => Asinh,
        /// The inverse of the hyperbolic cosine.
        acosh => Acosh,
        /// The inverse of the hyperbolic tangent.
        atanh => Atanh,
    }

    /// The smaller of two numbers, or NaN if either is.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Min, other)
    }

    /// The larger of two numbers, or NaN if either is.
    pub fn max(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Max, other)
    }

    /// The nearest number in `low..=high`.
    pub fn clamp(self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.max(low).min(high)
    }

    /// The smallest integer that is not below this number.
    pub fn ceil(self) -> Self {
        -(-self).floor()
    }

    /// −1 below zero, and 1 from zero up. NaN stays NaN.
    pub fn signum(self) -> Self {
        let sign = self.lt(0.0).select(-1.0, 1.0);
        // The comparison alone would turn NaN into 1.
        self.clamp(sign, sign)
    }

    /// This number's size with the sign of another. −0 counts as negative.
    pub fn copysign(self, sign: impl Into<Self>) -> Self {
        self.binary(Binary::CopySign, sign)
    }

    /// The remainder that lies between 0 and `divisor`, as Python's `%` gives it.
    pub fn modulo(self, divisor: impl Into<Self>) -> Self {
        self.binary(Binary::Modulo, divisor)
    }

    /// The remainder that lies between 0 and `|divisor|`.
    pub fn rem_euclid(self, divisor: impl Into<Self>) -> Self {
        self.modulo(divisor.into().abs())
    }

    /// The same direction, as an angle in [−π, π].
    pub fn wrap_angle(self) -> Self {
        self - TAU * (self / TAU).round_ties_even()
    }

    /// 1 divided by this number.
    pub fn recip(self) -> Self {
        1.0 / self
    }

    /// This number times itself.
    pub fn square(self) -> Self {
        self * self
    }

    /// An integer power, by multiplication.
    pub fn powi(self, exponent: i32) -> Self {
        let (magnitude, mut power) = (exponent.unsigned_abs(), self);
        let Some(top_bit) = magnitude.checked_ilog2() else { return Self::ONE };
        for bit in (0..top_bit).rev() {
            power = if magnitude >> bit & 1 == 1 { power.square() * self } else { power.square() };
        }
        if exponent < 0 { power.recip() } else { power }
    }

    /// A real power. The base may be negative only if the exponent is a whole number.
    pub fn powf(self, exponent: impl Into<Self>) -> Self {
        let exponent = exponent.into();
        match exponent.constant() {
            Some(whole) if whole == f64::from(whole as i32) => self.powi(whole as i32),
            Some(0.5) => self.sqrt(),
            _ => self.binary(Binary::Pow, exponent),
        }
    }

    /// The length of the vector (`self`, `other`), even where its square is out of range.
    pub fn hypot(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Hypot, other)
    }

    /// ln(eᵃ + eᵇ) without overflow: a smooth maximum. With `other` = 0 it is the softplus.
    pub fn ln_add_exp(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let (low, high) = (self.min(other), self.max(other));
        let gap = match [self, other].iter().any(|x| x.constant().is_some_and(f64::is_finite)) {
            true => low - high,
            // Two equal infinities must not be subtracted.
            false => Self::ZERO.min(low - high.clamp(-1e38, 1e38)),
        };
        high + gap.exp().ln_1p()
    }

    /// The sine and the cosine.
    pub fn sin_cos(self) -> (Self, Self) {
        (self.sin(), self.cos())
    }

    /// The tangent of an angle in radians.
    pub fn tan(self) -> Self {
        self.sin() / self.cos()
    }

    /// The arcsine, in [−π/2, π/2].
    pub fn asin(self) -> Self {
        2.0 * (self / (1.0 + ((1.0 - self) * (1.0 + self)).sqrt())).atan()
    }

    /// The arccosine, in [0, π].
    pub fn acos(self) -> Self {
        // The tangent of a quarter of the angle is finite, and has no cancellation near 1.
        4.0 * ((1.0 - self).sqrt() / (SQRT_2 + (1.0 + self).sqrt())).atan()
    }

    /// The angle of the point (`x`, `self`), in [−π, π]. At the origin it is as `f64::atan2`.
    pub fn atan2(self, x: impl Into<Self>) -> Self {
        self.binary(Binary::Atan2, x)
    }

    /// The hyperbolic sine.
    pub fn sinh(self) -> Self {
        self.tanh() * self.cosh()
    }

    /// The hyperbolic cosine.
    pub fn cosh(self) -> Self {
        let growth = self.abs().exp();
        0.5 * (growth + growth.recip())
    }
}
