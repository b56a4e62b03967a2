//! Each operation alone, against the standard library, at the accuracy that `docs/models.md` states.

use std::f64::consts::{PI, TAU};

use pathsum::{Backend, Error, Expr, Model, Parameter};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::support::{assert_close, f32_backends, one_step, probe, read};

/// The error allowed at x when the result is y.
type Bound = fn(f64, f64) -> f64;

const EXACT: Bound = |_, _| 0.0;
const ROUNDING: Bound = |_, y| 3e-7 * y.abs();
const ANGLE: Bound = |x, _| 3e-7 + 1.2e-7 * x.abs();
const GROWTH: Bound = |x, y| (4e-7 + 2.4e-7 * x.abs()) * y.abs();
const SMOOTH: Bound = |_, y| 1e-6 * y.abs().max(1.0);
const RELATIVE: Bound = |_, y| 2e-6 * y.abs();
const POWER: Bound = |_, y| 2e-6 * (1.0 + y.abs().ln().abs()) * y.abs();

struct Operation {
    name: &'static str,
    traced: fn(Expr, Expr) -> Expr,
    exact: fn(f64, f64) -> f64,
    /// The range of x. y is between −3 and 3.
    range: (f64, f64),
    bound: Bound,
}

macro_rules! operation {
    (|$x:ident, $y:pat_param| $both:expr, $range:expr, $bound:expr) => {
        operation!(|$x, $y| $both => $both, $range, $bound)
    };
    (|$x:ident, $y:pat_param| $traced:expr => $exact:expr, $range:expr, $bound:expr) => {
        Operation { name: stringify!($traced), traced: |$x, $y| $traced, exact: |$x, $y| $exact, range: $range, bound: $bound }
    };
}

fn operations() -> Vec<Operation> {
    let (wide, positive) = ((-50.0, 50.0), (0.0, 1e6));
    vec![
        operation!(|x, y| x + y, wide, ROUNDING),
        operation!(|x, y| x - y, wide, ROUNDING),
        operation!(|x, y| x * y, wide, ROUNDING),
        operation!(|x, y| x / y, wide, ROUNDING),
        operation!(|x, _| x.recip(), wide, ROUNDING),
        operation!(|x, _| x.sqrt(), positive, ROUNDING),
        operation!(|x, _| -x, wide, EXACT),
        operation!(|x, _| x.abs(), wide, EXACT),
        operation!(|x, _| x.floor(), wide, EXACT),
        operation!(|x, _| x.ceil(), wide, EXACT),
        operation!(|x, _| x.round_ties_even(), wide, EXACT),
        operation!(|x, _| x.signum(), wide, EXACT),
        operation!(|x, y| x.copysign(y), wide, EXACT),
        operation!(|x, y| x.min(y), wide, EXACT),
        operation!(|x, y| x.max(y), wide, EXACT),
        operation!(|x, _| x.clamp(-1.0, 2.5), wide, EXACT),
        operation!(|x, y| x.lt(y).select(x, 7.0) => if x < y { x } else { 7.0 }, wide, EXACT),
        operation!(|x, y| (x.ge(y) & y.gt(0.0) | x.le(-9.0)).into() => f64::from(x >= y && y > 0.0 || x <= -9.0), wide, EXACT),
        operation!(|x, y| x.floor().ne(y.floor()).into() => f64::from(x.floor() != y.floor()), wide, EXACT),
        operation!(|x, _| x.sin(), (-1e4, 1e4), ANGLE),
        operation!(|x, _| x.cos(), (-1e4, 1e4), ANGLE),
        operation!(|x, _| x.tan(), wide, |x, y| ANGLE(x, y) * 2.0 * (1.0 + y * y)),
        operation!(|x, _| x.wrap_angle() => (x + PI).rem_euclid(TAU) - PI, wide, ANGLE),
        operation!(|x, _| x.rem_euclid(-1.5), wide, ANGLE),
        operation!(|x, _| x.modulo(-1.5) => -(-x).rem_euclid(1.5), wide, ANGLE),
        operation!(|x, _| x.exp(), (-86.0, 88.0), GROWTH),
        operation!(|x, _| x.cosh(), wide, GROWTH),
        operation!(|x, _| x.sinh(), wide, |x, y| GROWTH(x, y) + RELATIVE(x, y)),
        operation!(|x, _| x.exp_m1(), wide, |x, y| GROWTH(x, y) + RELATIVE(x, y)),
        operation!(|x, _| x.sigmoid() => 1.0 / (1.0 + (-x).exp()), (-80.0, 80.0), |x, y| GROWTH(x, y) + RELATIVE(x, y)),
        operation!(|x, _| x.sigmoid().ln() => -(-x).exp().ln_1p(), (-200.0, 80.0), |x, y| GROWTH(x, y) + RELATIVE(x, y)),
        operation!(|x, _| x.ln(), positive, SMOOTH),
        operation!(|x, _| x.log2(), positive, SMOOTH),
        operation!(|x, _| x.log10(), positive, SMOOTH),
        operation!(|x, y| x.ln_add_exp(y) => (x.exp() + y.exp()).ln(), wide, SMOOTH),
        operation!(|x, _| x.ln_1p(), (-1.0, 9.0), RELATIVE),
        operation!(|x, _| x.tanh(), (-200.0, 200.0), RELATIVE),
        operation!(|x, _| x.atan(), (-1e3, 1e3), RELATIVE),
        operation!(|x, y| x.atan2(y), wide, RELATIVE),
        operation!(|x, _| x.asin(), (-1.0, 1.0), RELATIVE),
        operation!(|x, _| x.acos(), (-1.0, 1.0), RELATIVE),
        operation!(|x, _| x.asinh(), wide, RELATIVE),
        operation!(|x, _| x.abs().max(1.0).acosh(), wide, RELATIVE),
        operation!(|x, _| x.atanh(), (-1.0, 1.0), RELATIVE),
        operation!(|x, y| x.hypot(y), wide, RELATIVE),
        operation!(|x, y| x.hypot(y), (-1e30, 1e30), RELATIVE),
        operation!(|x, _| x.powi(-5), wide, |_, y| 5.0 * ROUNDING(0.0, y)),
        operation!(|x, y| x.powf(y), (0.0, 50.0), POWER),
        operation!(|x, _| x.cbrt(), wide, POWER),
    ]
}

#[test]
fn each_operation_meets_its_stated_accuracy() {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for Operation { name, traced, exact, range, bound } in operations() {
        // Points that f32 holds exactly, spread over four orders of size.
        let mut point = |index: i32| {
            let x = random.random_range(range.0..range.1) * 0.1f64.powi(index % 5);
            [x, random.random_range(-3.0..3.0)].map(|value| f64::from(value as f32))
        };
        let points: Vec<_> = (0..2000).map(&mut point).collect();
        for backend in f32_backends().into_iter().chain([Backend::Reference]) {
            // In f64, a value near 1 on the way is rounded as it is in any other program.
            let (share, rounding) = if matches!(backend, Backend::Reference) {
                (1e-7, f64::EPSILON)
            } else {
                (1.0, 0.0)
            };
            let mut probe = probe(backend, |[x, y]| traced(x, y));
            for (&[x, y], found) in points.iter().zip(read(&mut probe, &points)) {
                let what = format!("{name} at ({x}, {y}) on {}", probe.backend());
                assert_close(&what, found, exact(x, y), share * bound(x, exact(x, y)) + rounding);
            }
        }
    }
}

on_every_backend!(
    awkward_points_give_their_limits,
    nan_is_never_hidden,
    whole_numbers_divide_exactly
);

fn awkward_points_give_their_limits(backend: Backend) {
    let check = |function: fn([Expr; 2]) -> Expr, cases: &[([f64; 2], f64)]| {
        let points: Vec<_> = cases.iter().map(|case| case.0).collect();
        for (found, (point, exact)) in
            read(&mut probe(backend.clone(), function), &points).into_iter().zip(cases)
        {
            assert_close(&format!("at {point:?}"), found, *exact, SMOOTH(0.0, *exact));
        }
    };
    let axes =
        [([0.0, 0.0], 0.0), ([1.0, 0.0], PI / 2.0), ([-1.0, 0.0], -PI / 2.0), ([0.0, -1.0], PI)];
    check(|[y, x]| y.atan2(x), &axes);
    check(|[x, y]| x.powf(y), &[([0.0, 1.5], 0.0), ([0.0, 0.0], 1.0)]);
    check(|[x, _]| x.powf(3.0), &[([-2.0, 0.0], -8.0)]);
    check(|[x, y]| x.asin() + y.sqrt(), &[([1.0, 0.0], PI / 2.0), ([-1.0, 0.0], -PI / 2.0)]);
    check(|[x, y]| x.exp() + y.tanh(), &[([-1e30, 1e30], 1.0), ([-100.0, -1e30], -1.0)]);
    check(|[x, _]| x.round_ties_even(), &[([2.5, 0.0], 2.0), ([-1.5, 0.0], -2.0)]);
    check(
        |[x, y]| x.sin().abs().max(y.cos().abs()).max(1.0),
        &[([1e9, -3e20], 1.0), ([4e30, 7e7], 1.0)],
    );
    check(|[x, _]| x.gt(0.0).select(x.sqrt(), 4.0), &[([-1.0, 0.0], 4.0)]);
}

fn nan_is_never_hidden(backend: Backend) {
    // The first argument is NaN, and the second is a number that varies by path.
    let functions: [fn(Expr, Expr) -> Expr; 19] = [
        |x, _| x.clamp(0.0, 1.0),
        |x, _| x.sin(),
        |x, _| x.exp(),
        |x, _| x.ln(),
        |x, _| x.ln_1p(),
        |x, _| x.tanh(),
        |x, _| x.atan(),
        |x, _| x.abs(),
        |x, _| x.signum(),
        |x, _| x.sigmoid(),
        |x, _| 0.0 * x,
        |x, y| x.min(y),
        |x, y| y.min(x),
        |x, y| x.max(y),
        |x, y| y.max(x),
        |x, y| y.hypot(x),
        |x, y| y.atan2(x),
        |x, y| y.abs().powf(x),
        |x, y| y.ln_add_exp(x),
    ];
    let root = Parameter::new("root", -1.0);
    for (index, function) in functions.into_iter().enumerate() {
        for is_shared in [false, true] {
            let model = Model::new(|[x, y], [u], _| [x, y + u]).terminal(|[x, y]| {
                function(if is_shared { root.get() } else { x }.sqrt(), y * y) + y
            });
            let mut sampler = one_step(&model, backend.clone()).build().unwrap();
            let none_left = Err(Error::NoLivePath { dead: 0, invalid: 10 });
            assert_eq!(sampler.estimate(&[-1.0, 0.0], 10), none_left, "{index}, {is_shared}");
        }
    }
}

/// A quotient is not taken as a product with a reciprocal here, since 41 × (1/41) is below 1.
fn whole_numbers_divide_exactly(backend: Backend) {
    let points: Vec<_> = (-200..200).map(|n| [f64::from(41 * n), 41.0]).collect();
    let quotients: Vec<_> = (-200..200).map(f64::from).collect();
    let at_points =
        |function: fn([Expr; 2]) -> Expr| read(&mut probe(backend.clone(), function), &points);
    assert_eq!(at_points(|[x, _]| (x / 41.0).floor()), quotients);
    assert_eq!(at_points(|[x, y]| x.rem_euclid(41.0) + x.modulo(y)), [0.0; 400]);
}
