//! The hand-written loop, among the library's own files that it calls.

#[path = "../../src/backend/cpu/draw.rs"]
mod draw;
#[path = "../../src/backend/cpu/math.rs"]
mod math;
#[path = "../../src/backend/noise.rs"]
#[allow(unused_imports, reason = "the file's tests are not built here")]
mod noise;
#[path = "../../src/backend/partial.rs"]
mod partial;
#[path = "../../src/backend/polynomials.rs"]
mod polynomials;
#[path = "../../src/backend/cpu/reduce.rs"]
mod reduce;
#[path = "../../src/backend/tail.rs"]
mod tail;

use fearless_simd::prelude::*;

use self::math::splat;
use self::partial::{Moments, Partial};
use self::tail::Tail;

const VECTORS: usize = 8;
type Block<S> = [<S as Simd>::f32s; VECTORS];

/// Returns log Z.
#[inline(always)]
pub fn cartpole<S: Simd>(simd: S, plan: &[f32], paths: usize) -> f64 {
    let (lanes, zeros) = (VECTORS * S::f32s::LEN, [splat(simd, 0.0); VECTORS]);
    let (mut controls, mut sums) = (vec![zeros; plan.len()], vec![[0.0; 4]; plan.len()]);
    let mut total = Partial::default();
    total.reset(plan.len());
    for first_path in (0..paths as u32).step_by(lanes) {
        let stream = noise::Stream::new(noise::Key { seed: 0, round: 0 }, 0);
        let place = draw::Place { stream, first_path };
        let (mut normals, mut states) = ([zeros; 4], [[splat(simd, 0.0); 5]; VECTORS]);
        for (t, (&mean, controls)) in plan.iter().zip(&mut controls).enumerate() {
            if t % 4 == 0 {
                draw::normals(simd, place, t / 4, &mut normals);
            }
            for vector in 0..VECTORS {
                controls[vector] = normals[t % 4][vector].mul_add(8.0, mean).max(-10.0).min(10.0);
                states[vector] = step(simd, states[vector], controls[vector]);
            }
        }
        // Each step charged the state that it left: add the last, and take off the first.
        let mut log_weights = zeros;
        for (log_weight, &state) in log_weights.iter_mut().zip(&states) {
            *log_weight = (step(simd, state, zeros[0])[4] - 200.0) * (-1.0 / 2000.0);
        }
        let weighed = reduce::weigh(simd, &log_weights, lanes);
        weighed.sum(simd, &controls, false, &mut sums);
        total.add(
            &weighed.totals,
            sums.iter().map(|&sums| Moments::from_centred(sums, &weighed.totals)),
        );
    }
    std::hint::black_box(&total).log_z()
}

#[inline(always)]
fn step<S: Simd>(
    simd: S,
    [x, angle, speed, spin, cost]: [S::f32s; 5],
    force: S::f32s,
) -> [S::f32s; 5] {
    let (sin, cos) = math::sin_cos(simd, angle);
    let (spin_squared, height) = (spin * spin, cos + 1.0);
    let per_mass = (sin * sin).mul_add(0.1, 1.0).recip();
    let push = sin.mul_add(spin_squared.mul_add(0.05, cos * 0.981), force);
    let twist = sin.mul_add((spin_squared * cos).mul_add(0.05, 10.791), force * cos);
    let motion = speed.mul_add(speed, spin_squared).mul_add(0.1, x.mul_add(x, cost));
    [
        speed.mul_add(0.02, x),
        spin.mul_add(0.02, angle),
        (push * per_mass).mul_add(0.02, speed),
        (twist * per_mass).mul_add(-0.04, spin),
        (height * height).mul_add(50.0, motion),
    ]
}
