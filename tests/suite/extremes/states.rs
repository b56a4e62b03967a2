//! States and times far from zero, and states that are not numbers.

use std::f64::consts::{PI, TAU};

use pathsum::{Backend, Expr, Model, Parameter};

use super::{PATHS, assert_alike, estimate, sampler, slider};
use crate::sizes::assert_same_estimate;
use crate::support::{assert_close, assert_within_4_errors, one_step};

on_every_backend!(
    angles_of_many_turns,
    a_batch_may_span_any_distance,
    positions_far_from_the_origin,
    whole_numbers_and_small_amounts_keep_their_digits,
    a_far_observation_has_the_error_of_its_rounding,
    times_after_a_week,
    nan_that_a_comparison_hides,
);

fn angles_of_many_turns(backend: Backend) {
    let costs: [fn(Expr) -> Expr; 4] = [
        |angle| 1.0 + angle.cos(),
        |angle| (angle - 1.0).wrap_angle().square(),
        |angle| ((angle + PI).rem_euclid(TAU) - PI).square(),
        |angle| (2.0 * angle + 0.3).sin(),
    ];
    for cost in costs {
        let model = Model::new(|[angle, rate], [u], _| {
            [angle + 0.1 * rate, rate + 0.1 * (u - angle.sin())]
        })
        .arrival_cost(|[angle, _], _| 0.3 * cost(angle));
        for turns in [1592.0, -1e6] {
            assert_alike((&model, [0.5 + turns * TAU, 0.0], 0.0), (&model, [0.5, 0.0]), &backend);
        }
    }
}

fn a_batch_may_span_any_distance(backend: Backend) {
    let model = slider().arrival_cost(|[x], _| 0.3 * x.cos());
    let batch = |turns: [f64; 4]| {
        sampler(&model, &backend).estimate_many(&turns.map(|n| [1.0 + n * TAU]), PATHS)
    };
    for (far, near) in
        batch([0.0, 1e5, 1e5, -1e6]).unwrap().into_iter().zip(batch([0.0; 4]).unwrap())
    {
        assert_same_estimate(&far.unwrap(), &near.unwrap());
    }
}

fn positions_far_from_the_origin(backend: Backend) {
    let models = |origin: f64| {
        let goal = Parameter::new("goal", origin + 0.5);
        let to_goal = |[x]: [Expr; 1], _| 0.3 * (goal.get() - x).square();
        [
            slider().arrival_cost(to_goal),
            slider().arrival_cost(to_goal).constraints(|[x], _| origin + 0.43 - x),
            slider().arrival_cost(to_goal).ends_when(|[x], _| x.gt(origin + 0.33)),
            slider().terminal(|[x]| goal.get() - x),
            Model::new(|[x], [u], _| [(x + 0.1 * u).clamp(origin - 0.2, goal.get())])
                .arrival_cost(to_goal),
        ]
    };
    for (model, plain) in models(5e6).iter().zip(models(0.0)) {
        assert_alike((model, [5e6], 0.0), (&plain, [0.0]), &backend);
        let [far, near] = [(model, 5e6), (&plain, 0.0)]
            .map(|(model, x)| sampler(model, &backend).gradient(&[x], PATHS).unwrap());
        // The same noise and the same step leave only rounding, which may move one path past a wall.
        assert_close("the slope", far.log_z[0], near.log_z[0], 1e-4 + 0.2 * near.log_z_error[0]);
    }
}

fn whole_numbers_and_small_amounts_keep_their_digits(backend: Backend) {
    let cap = Parameter::new("cap", 2e6);
    let with = |step: fn(Expr, Expr) -> Expr| {
        Model::new(|[x], [u], _| [step(x, u)]).constraints(|[x], _| cap.get() - x)
    };
    let walk = |start: f64| {
        with(|x, u| x + u.gt(0.0).select(1.0, -1.0)).constraints(|[x], _| x - (start - 3.0))
    };
    for (model, start) in [
        (with(|x, _| x + 1.0).cost(|[x], _, _| x.rem_euclid(10.0).eq(0.0)), 5000.0),
        (walk(5000.0), 5000.0),
        (walk(1e8), 1e8),
        (with(|x, u| (x - 500.0 + u).max(1e-6)).cost(|[x], _, _| 1e-3 * x.ln().square()), 5000.0),
        (with(|x, u| x + 0.1 * x * (u - 6.0)).terminal(|[x]| (x.ln() + 5.0).square()), 1e6),
        (with(|x, u| (x + 1.0 + u).min(10.0)).cost(|[x], _, _| (1.0 - x / 10.0).sqrt()), 0.0),
    ] {
        assert_same_estimate(
            &estimate(&model, [start], &backend),
            &estimate(&model, [start], &Backend::Reference),
        );
    }
}

fn a_far_observation_has_the_error_of_its_rounding(backend: Backend) {
    let model = Model::new(|[x], [u], _| [x + 0.01 + 0.001 * u]);
    let mut sampler = one_step(&model, backend).observe_end("x", |[x]| x).build().unwrap();
    let mean = sampler.estimate(&[1e6], PATHS).unwrap().mean("x").unwrap();
    assert_within_4_errors("the end", mean.value, mean.error, 1e6 + 0.01);
}

fn times_after_a_week(backend: Backend) {
    const WEEK: f64 = 7.0 * 86_400.0;
    let wave = slider().arrival_cost(|[x], t| 0.3 * (TAU * (x - t) + x * x).sin());
    assert_alike((&wave, [0.0], WEEK), (&wave, [0.0]), &backend);
    let chase = Model::new(|[x], [u], _| [x + 0.1 * (2.0 + u)])
        .arrival_cost(|[x], t| 0.3 * (x - 2.0 * t).square());
    assert_alike((&chase, [2.0 * WEEK - 0.5], WEEK), (&chase, [-0.5]), &backend);
}

fn nan_that_a_comparison_hides(backend: Backend) {
    let model = Model::new(|[_], [u], _| [u.sqrt()]).terminal(|[x]| x.gt(-1.0).select(1.0, 0.0));
    let e = one_step(&model, backend).build().unwrap().estimate(&[0.0], PATHS).unwrap();
    assert_within_4_errors("the invalid paths", e.invalid as f64, 22.4, 1000.0);
    assert!(!e.is_reliable() && e.cost.value == 1.0);
}
