// Elementary functions. WGSL promises only 11 bits for sin, cos and atan, and no digits of a small
// tanh or log, so those use the same fits as the CPU. Min and max may swallow NaN, and so may a
// choice that a compiler turns into one, so NaN is told by its bits.

const PI: f32 = 3.14159265358979;
const EXPONENT_BITS: u32 = 0x7f800000u;

fn flip_sign(x: f32, sign_bit: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ sign_bit);
}

fn copy_sign(x: f32, sign_of: f32) -> f32 {
    return flip_sign(abs(x), bitcast<u32>(sign_of) & 0x80000000u);
}

fn is_finite(x: f32) -> bool {
    return (bitcast<u32>(x) & EXPONENT_BITS) != EXPONENT_BITS;
}

fn is_nan(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) > EXPONENT_BITS;
}

fn unless_nan(x: f32, value: f32) -> f32 {
    return select(value, x, is_nan(x));
}

// Division may be off by 2.5 in the last place, which would put a whole quotient below itself.
fn quotient_to_floor(a: f32, b: f32) -> f32 {
    let whole = round(a / b);
    return select(a / b, whole, whole * b == a);
}

// Both sides are scaled by a power of two near the longer, so that no square is out of range.
fn hypotenuse(a: f32, b: f32) -> f32 {
    let longer = max(bitcast<u32>(a) & EXPONENT_BITS, bitcast<u32>(b) & EXPONENT_BITS);
    let exponent = clamp(longer, 0x00800000u, 0x7e800000u);
    let sides = vec2f(a, b) * bitcast<f32>(0x7f000000u - exponent);
    return sqrt(dot(sides, sides)) * bitcast<f32>(exponent);
}

fn logarithm(x: f32) -> f32 {
    return select(log(x), (x - 1.0) * log_fit(x - 1.0), abs(x - 1.0) < LOG_REACH);
}

fn log_1p(x: f32) -> f32 {
    return select(log(1.0 + x), x * log_fit(x), abs(x) < LOG_REACH);
}

fn sin_cos_near_zero(r: f32) -> vec2f {
    return vec2f(r * sin_fit(r * r), cos_fit(r * r));
}

fn sin_cos(x: f32) -> vec2f {
    let half_turns = round(x * (1.0 / PI));
    let sign_bit = bitcast<u32>(half_turns + 0x1.8p23f) << 31u;
    var rest = fma(half_turns, -PI_PARTS.x, x);
    rest = fma(half_turns, -PI_PARTS.y, rest);
    rest = fma(half_turns, -PI_PARTS.z, rest);
    // This matters only past 10⁶, where it keeps a diverged path's sine within ±1.
    let near = sin_cos_near_zero(select(rest, HALF_TURN_REACH, abs(rest) > HALF_TURN_REACH));
    return vec2f(flip_sign(near.x, sign_bit), flip_sign(near.y, sign_bit));
}

fn arctangent(x: f32) -> f32 {
    let size = abs(x);
    let t = select(size, 1.0 / size, size > 1.0);
    let angle = t * atan_fit(t * t);
    return copy_sign(select(angle, PI / 2.0 - angle, size > 1.0), x);
}

fn hyperbolic_tangent(x: f32) -> f32 {
    let near = unless_nan(x, clamp(x, -TANH_REACH, TANH_REACH));
    return near * tanh_above_fit(near * near) / tanh_below_fit(near * near);
}

// A layer's outputs are only summed, so an absolute error of 10⁻⁷ will do, and this is cheaper.
// Metal's own tanh gives NaN above 44.
fn tanh_activation(x: f32) -> f32 {
    return 1.0 - 2.0 / (exp(2.0 * unless_nan(x, min(x, 10.0))) + 1.0);
}

fn relu(x: f32) -> f32 {
    return unless_nan(x, max(x, 0.0));
}

fn sigmoid(x: f32) -> f32 {
    return 1.0 / (1.0 + exp(-unless_nan(x, max(x, -80.0))));
}

fn silu(x: f32) -> f32 {
    return x * sigmoid(x);
}
