//! The elementary functions of an [`Expr`]. Most are built here from a few primitives, so that
//! derivatives and back ends need know only those.

use std::f64::consts::{FRAC_PI_2, LOG2_E, LOG10_E, PI, TAU};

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
        /// e to this power.
        exp => Exp,
        /// The natural logarithm.
        ln => Log,
        /// The sine of an angle in radians.
        sin => Sin,
        /// The cosine of an angle in radians.
        cos => Cos,
        /// The hyperbolic tangent.
        tanh => Tanh,
        /// The arctangent, in (−π/2, π/2).
        atan => Atan,
    }

    /// The smaller of two numbers.
    pub fn min(self, other: impl Into<Self>) -> Self {
        self.binary(Binary::Min, other)
    }

    /// The larger of two numbers.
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

    /// −1 below zero, and 1 elsewhere.
    pub fn signum(self) -> Self {
        self.lt(0.0).select(-1.0, 1.0)
    }

    /// The remainder that lies between 0 and `|divisor|`.
    pub fn rem_euclid(self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into().abs();
        self - divisor * (self / divisor).floor()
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
            _ => {
                // Shaders have no logarithm of zero, so zero takes the limit instead.
                let zero = self.eq(0.0);
                let limit = exponent.lt(0.0).select(f64::INFINITY, exponent.eq(0.0));
                let base = exponent.floor().eq(exponent).select(self.abs(), self);
                let sign = exponent.rem_euclid(2.0).eq(1.0).select(self.signum(), 1.0);
                zero.select(limit, sign * (exponent * zero.select(1.0, base).ln()).exp())
            }
        }
    }

    /// The length of the vector (`self`, `other`).
    pub fn hypot(self, other: impl Into<Self>) -> Self {
        (self.square() + other.into().square()).sqrt()
    }

    /// The logarithm to base 2.
    pub fn log2(self) -> Self {
        self.ln() * LOG2_E
    }

    /// The logarithm to base 10.
    pub fn log10(self) -> Self {
        self.ln() * LOG10_E
    }

    /// ln(eᵃ + eᵇ) without overflow: a smooth maximum. With `other` = 0 it is the softplus.
    pub fn ln_add_exp(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        let (low, high) = (self.min(other), self.max(other));
        high + (1.0 + (low - high).exp()).ln()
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
        FRAC_PI_2 - self.asin()
    }

    /// The angle of the point (`x`, `self`), in [−π, π]. It is 0 at the origin.
    pub fn atan2(self, x: impl Into<Self>) -> Self {
        let (y, x) = (self, x.into());
        let steep = x.abs().lt(y.abs());
        let (short, long) = (steep.select(x, y), steep.select(y, x));
        let angle = (short / long.eq(0.0).select(1.0, long)).atan();
        let half_turn = y.lt(0.0).select(-PI, PI);
        steep.select(0.5 * half_turn - angle, x.lt(0.0).select(angle + half_turn, angle))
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

    /// 1 / (1 + e⁻ˣ).
    pub fn sigmoid(self) -> Self {
        0.5 + 0.5 * (0.5 * self).tanh()
    }
}
