// Elementary functions. WGSL promises only 11 bits for sin, cos and atan, so those use the same
// fits as the CPU. Min and max may swallow NaN, and so may a choice that a compiler turns into
// one, so NaN is told by its bits.

const PI: f32 = 3.14159265358979;
const EXPONENT_BITS: u32 = 0x7f800000u;

fn flip_sign(x: f32, sign_bit: u32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ sign_bit);
}

fn is_finite(x: f32) -> bool {
    return (bitcast<u32>(x) & EXPONENT_BITS) != EXPONENT_BITS;
}

fn is_nan(x: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) > EXPONENT_BITS;
}

fn lesser(a: f32, b: f32) -> f32 {
    return select(min(a, b), a, is_nan(a));
}

fn greater(a: f32, b: f32) -> f32 {
    return select(max(a, b), a, is_nan(a));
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
    return flip_sign(select(angle, PI / 2.0 - angle, size > 1.0), bitcast<u32>(x) & 0x80000000u);
}

// Metal's own gives NaN above 44.
fn hyperbolic_tangent(x: f32) -> f32 {
    return 1.0 - 2.0 / (exp(2.0 * lesser(x, 10.0)) + 1.0);
}

fn relu(x: f32) -> f32 {
    return greater(x, 0.0);
}

fn sigmoid(x: f32) -> f32 {
    return 1.0 / (1.0 + exp(-greater(x, -80.0)));
}

fn silu(x: f32) -> f32 {
    return x * sigmoid(x);
}
