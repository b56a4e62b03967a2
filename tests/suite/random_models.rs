//! Random models, for the parts that only unusual graphs reach: scheduling, slots and derivatives.

use std::array::from_fn;

use pathsum::{Backend, Expr, Model, Parameter, Sampler};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{assert_close, f32_backends};

const STEPS: usize = 3;

/// Values that stay below 4 in size, from continuous operations of modest slope. Any earlier value
/// may be picked, so the next state can be a constant, a copy or a permutation.
fn grow(random: &mut Xoshiro256PlusPlus, leaves: &[Expr], count: usize) -> Vec<Expr> {
    let mut values = [leaves, &[Parameter::new("p", 0.7).get(), 0.3.into(), Expr::ONE]].concat();
    let mut sizes = vec![3.0f64; values.len()];
    for _ in 0..count {
        let mut pick =
            || values.len() - 1 - random.random_range(0..values.len()) * random.random_range(0..=1);
        let picks: [usize; 3] = from_fn(|_| pick());
        let ([a, b, c], [p, q, r]) = (picks.map(|i| values[i]), picks.map(|i| sizes[i]));
        let (value, size) = match random.random_range(0..16) {
            0 => (a + b, p + q),
            1 => (a - b, p + q),
            2 => (a * b, p * q),
            3 => (a * b + c, p * q + r),
            4 => (a * b - c, p * q + r),
            5 => (c - a * b, p * q + r),
            6 => (a / (2.0 + b * b) - c / (2.0 + b * b), p + r),
            7 => (-a, p),
            8 => (a.sin(), 1.0),
            9 => (a.cos(), 1.0),
            10 => (a.tanh() * b.atan(), 1.6),
            11 => ((1.0 + a * a).sqrt().ln(), p),
            12 => ((-a.abs()).exp(), 1.0),
            13 => (a.min(b), p.max(q)),
            14 => (a.max(b), p.max(q)),
            _ => (leaves[leaves.len() - 1].lt(0.15).select(a, b), p.max(q)),
        };
        values.push(if size > 4.0 { value * (3.0 / size) } else { value });
        sizes.push(if size > 4.0 { 3.0 } else { size });
    }
    values
}

fn sampler(seed: u64, backend: Backend) -> Sampler {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let model = Model::new(|x: [Expr; 5], u: [Expr; 3], t| {
        let count = random.random_range(0..60);
        let values = grow(random, &[&x[..], &u, &[t]].concat(), count);
        from_fn(|_| values[random.random_range(0..values.len())])
    })
    .cost(|x, u, t| {
        grow(random, &[&x[..], &u, &[t]].concat(), 12).into_iter().skip(10).sum::<Expr>() / 10.0
    })
    .terminal(|x| x.into_iter().zip([0.1, -0.2, 0.3, 0.4, -0.5]).map(|(x, w)| x * w).sum::<Expr>());
    Sampler::builder(&model)
        .noise(0.5)
        .dt(0.1)
        .steps(STEPS)
        .backend(backend)
        .seed(seed)
        .build()
        .unwrap()
}

const START: [f64; 5] = [0.31, -0.52, 0.83, 1.14, -1.45];

#[test]
fn every_back_end_gives_the_reference_cost() {
    for seed in 0..300 {
        let expected = sampler(seed, Backend::Reference).scores(&START, 9).unwrap();
        // A shader takes far longer to compile than a tape.
        for backend in
            f32_backends().into_iter().filter(|b| seed < 40 || !matches!(b, Backend::Gpu))
        {
            let mut sampler = sampler(seed, backend);
            for (found, expected) in sampler.scores(&START, 9).unwrap().iter().zip(&expected) {
                let what = format!("seed {seed} on {}", sampler.backend());
                assert_close(&what, found.cost, expected.cost, 1e-4 * expected.cost.abs().max(1.0));
            }
        }
    }
}

#[test]
fn derivatives_match_small_differences() {
    for seed in 0..300 {
        let mut sampler = sampler(seed, Backend::Reference);
        let exact = sampler.gradient(&START, 1).unwrap();
        sampler.reseed(seed, 0);
        let nearby = sampler.gradient_by_differences(&START, 1, 1e-7).unwrap();
        for (a, b) in [exact.log_z, exact.control]
            .concat()
            .iter()
            .zip([nearby.log_z, nearby.control].concat())
        {
            // f64 rounding of about 1e-14, divided by the step.
            assert_close(&format!("seed {seed}"), *a, b, 1e-6 * b.abs().max(1.0));
        }
    }
}
