//! Elementary functions on vectors. `docs/models.md` states their accuracy. All pass NaN on.

use std::f32::consts::{FRAC_1_PI, FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

use crate::backend::polynomials as fit;

/// Adding this rounds a float to a whole number, and leaves that number in the low bits.
const ROUNDER: f32 = 12_582_912.0;

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> S::f32s {
    S::f32s::splat(simd, value)
}

#[inline(always)]
fn polynomial<S: Simd, const N: usize>(simd: S, x: S::f32s, coefficients: [f32; N]) -> S::f32s {
    let mut sum = splat(simd, coefficients[N - 1]);
    for power in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[power]);
    }
    sum
}

/// The minimum, for a `bound` that is not NaN. x86 gives its second operand if either is NaN, and
/// ARM gives NaN. The portable code would drop it.
#[inline(always)]
pub fn lesser<S: Simd>(simd: S, x: S::f32s, bound: S::f32s) -> S::f32s {
    if simd.level().is_fallback() { bound.simd_lt(x).select(bound, x) } else { bound.min(x) }
}

/// As [`lesser`], for the maximum.
#[inline(always)]
pub fn greater<S: Simd>(simd: S, x: S::f32s, bound: S::f32s) -> S::f32s {
    if simd.level().is_fallback() { bound.simd_gt(x).select(bound, x) } else { bound.max(x) }
}

#[inline(always)]
fn clamp<S: Simd>(simd: S, x: S::f32s, low: f32, high: f32) -> S::f32s {
    lesser(simd, greater(simd, x, splat(simd, low)), splat(simd, high))
}

#[inline(always)]
pub fn hypot<S: Simd>(simd: S, a: S::f32s, b: S::f32s) -> S::f32s {
    let squares = a.mul_add(a, b * b);
    // Above this, a square that underflowed was less than the rounding of the other.
    if (squares.simd_gt(1e-30) & squares.simd_le(f32::MAX)).all_true() {
        return squares.sqrt();
    }
    // Both sides are scaled by a power of two near the longer, so that no square is out of range.
    let longer = a.abs().max(b.abs());
    let exponent = clamp(simd, longer, f32::MIN_POSITIVE, 1e38).to_bits() & 0x7f80_0000;
    let shrink = S::f32s::from_bits(S::u32s::splat(simd, 0x7f00_0000) - exponent);
    let (a, b) = (a * shrink, b * shrink);
    a.mul_add(a, b * b).sqrt() * S::f32s::from_bits(exponent)
}

#[inline(always)]
pub fn flip_sign<S: Simd>(x: S::f32s, sign_bit: S::u32s) -> S::f32s {
    S::f32s::from_bits(x.to_bits() ^ sign_bit)
}

/// For |r| ≤ π/2.
#[inline(always)]
pub fn sin_cos_near_zero<S: Simd>(simd: S, r: S::f32s) -> (S::f32s, S::f32s) {
    let square = r * r;
    (r * polynomial(simd, square, fit::SIN), polynomial(simd, square, fit::COS))
}

#[inline(always)]
pub fn sin_cos<S: Simd>(simd: S, x: S::f32s) -> (S::f32s, S::f32s) {
    let shifted = x.mul_add(FRAC_1_PI, ROUNDER);
    let (half_turns, sign) = (shifted - ROUNDER, shifted.to_bits() << 31);
    let mut rest = x;
    for part in fit::PI_PARTS {
        rest = half_turns.mul_add(-part, rest);
    }
    // The clamp matters only past 10⁶, where it keeps a diverged path's sine within ±1.
    let rest = clamp(simd, rest, -fit::HALF_TURN_REACH, fit::HALF_TURN_REACH);
    let (sin, cos) = sin_cos_near_zero(simd, rest);
    (flip_sign::<S>(sin, sign), flip_sign::<S>(cos, sign))
}

#[inline(always)]
pub fn exp<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let x = clamp(simd, x, -87.4, 89.0);
    // 2ⁿ is built as 2·2ⁿ⁻¹, which is exactly 0 at the low end and overflows at the high one.
    let shifted = x.mul_add(LOG2_E, ROUNDER + 126.0);
    let n = shifted - (ROUNDER + 126.0);
    let rest = n.mul_add(-1.4286068e-6, n.mul_add(-0.69314575, x));
    let doubled = const { scaled(fit::EXP, 2.0) };
    polynomial(simd, rest, doubled) * S::f32s::from_bits(shifted.to_bits() << 23)
}

const fn scaled<const N: usize>(mut coefficients: [f32; N], factor: f32) -> [f32; N] {
    let mut index = 0;
    while index < N {
        coefficients[index] *= factor;
        index += 1;
    }
    coefficients
}

/// `FACTOR` × ln(x / 2^`SHIFT`), for a positive, finite and normal x.
#[inline(always)]
pub fn scaled_log<S: Simd, const FACTOR: i32, const SHIFT: u32>(simd: S, x: S::f32s) -> S::f32s {
    let offset = x.to_bits() - (FRAC_1_SQRT_2.to_bits() + (SHIFT << 23));
    let exponent: S::f32s = (offset.cast_signed() >> 23).to_float();
    let f = S::f32s::from_bits((offset & 0x007f_ffff) + FRAC_1_SQRT_2.to_bits()) - 1.0;
    let series = polynomial(simd, f, const { scaled(fit::LOG, FACTOR as f32) });
    exponent.mul_add(FACTOR as f32 * LN_2, f * series)
}

#[inline(always)]
pub fn log<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let (ordinary, is_positive) = (scaled_log::<S, 1, 0>(simd, x), x.simd_ge(f32::MIN_POSITIVE));
    let is_finite = x.simd_le(f32::MAX);
    if (is_positive & is_finite).all_true() {
        return ordinary;
    }
    let not_positive = x.simd_lt(0.0).select(splat(simd, f32::NAN), splat(simd, f32::NEG_INFINITY));
    is_finite.select(is_positive.select(ordinary, not_positive), x)
}

#[inline(always)]
pub fn log_1p<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let near_zero = x * polynomial(simd, x, fit::LOG);
    x.abs().simd_lt(fit::LOG_REACH).select(near_zero, log(simd, x + 1.0))
}

#[inline(always)]
pub fn atan<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let size = x.abs();
    let steep = size.simd_gt(1.0);
    let t = steep.select(size.recip(), size);
    let angle = t * polynomial(simd, t * t, fit::ATAN);
    steep.select(splat(simd, FRAC_PI_2) - angle, angle).copysign(x)
}

#[inline(always)]
pub fn tanh<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let x = clamp(simd, x, -fit::TANH_REACH, fit::TANH_REACH);
    let square = x * x;
    x * polynomial(simd, square, fit::TANH_ABOVE) / polynomial(simd, square, fit::TANH_BELOW)
}
