//! Minimax fits for the elementary functions, lowest power first, shared by the CPU and the GPU.
//! `scripts/fit_polynomials.py` computes them.

/// The sine and cosine fits hold for |r| up to this, a little past π/2.
pub const HALF_TURN_REACH: f32 = 1.58;
/// π in three parts, whose first two multiply exactly by a small whole number.
pub const PI_PARTS: [f32; 3] = [3.140625, 9.675026e-4, 1.509958e-7];
/// sin(r)/r in r².
pub const SIN: [f32; 5] = [1.0, -0.1666666, 0.008333056, -0.00019808847, 2.6040238e-6];
/// cos r in r².
pub const COS: [f32; 5] = [1.0, -0.49999928, 0.041663896, -0.0013855164, 2.317608e-5];
/// atan(t)/t in t², for |t| ≤ 1.
pub const ATAN: [f32; 8] = [
    1.0,
    -0.33332393,
    0.19974214,
    -0.14041327,
    0.09968472,
    -0.060203124,
    0.024734057,
    -0.0048225326,
];
/// eʳ in r, for |r| ≤ (ln 2)/2.
pub const EXP: [f32; 6] = [1.0, 0.9999997, 0.4999915, 0.16667636, 0.04189793, 0.008290314];
/// ln(1 + f)/f in f, for 1 + f between √½ and √2.
pub const LOG: [f32; 8] =
    [1.0, -0.5000032, 0.33334714, -0.24971229, 0.19906883, -0.17243226, 0.161805, -0.10082372];
/// That fit gives ln(1 + x) for |x| below this. Further out, 1 + x rounds by little enough.
pub const LOG_REACH: f32 = 0.29;
/// Past this, tanh x is within 3·10⁻⁷ of ±1.
pub const TANH_REACH: f32 = 8.0;
/// The numerator of tanh(x)/x in x².
pub const TANH_ABOVE: [f32; 5] = [1.0, 0.134468, 0.0035743187, 2.1939215e-5, 1.5292594e-8];
/// Its denominator.
pub const TANH_BELOW: [f32; 5] = [1.0, 0.4678013, 0.026174825, 0.00034157274, 8.547747e-7];
