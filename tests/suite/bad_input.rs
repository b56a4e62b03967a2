//! Each kind of bad input gives an error that names it, and leaves the sampler usable.

use std::fmt::Debug;

use pathsum::{
    Backend, Controller, CpuOptions, Error, Expr, Input, Model, Parameter, Sampler, Simulator,
    limits,
};

use crate::support::{one_step, particle, particle_sampler};

#[track_caller]
fn assert_says(outcome: pathsum::Result<impl Debug>, words: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(words), "{message:?} does not say {words:?}");
}

#[test]
fn bad_sampler_settings() {
    let good = || particle_sampler(Backend::Cpu);
    assert_says(Sampler::builder(&particle()).dt(0.1).steps(1).build(), "sigma");
    assert_says(Sampler::builder(&particle()).sigma(1.0).steps(1).build(), "dt has no default");
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_says(good().alpha(bad).build(), "alpha must be positive");
        assert_says(good().dt(bad).build(), "dt must be positive");
        assert_says(good().sigma(bad).build(), "sigma");
        assert_says(good().noise(bad).build(), "noise");
        assert_says(good().proposal_sigma(bad).build(), "the proposal's sigma");
    }
    assert_says(good().steps(0).build(), "steps must be at least 1");
    assert_says(good().steps(usize::MAX).build(), "above the limit");
    assert_says(good().time(f64::NAN).build(), "the time");
    assert_says(good().sigma([1.0, 2.0]).build(), "sigma must have 1 entries, but has 2");
    assert_says(good().bounds([1.0..=-1.0]).build(), "bounds of control 0");
    assert_says(good().bounds([f64::NAN..=1.0]).build(), "bounds of control 0");
    assert_says(good().prior_mean(&[[0.0, 1.0]]).build(), "row 0 of the prior mean");
    assert_says(good().proposal_mean(&[[0.0], [f64::NAN]]).build(), "row 1 of the proposal mean");
    assert_says(
        good().observe_end("x", |[x]| x).observe_end("x", |[x]| x).build(),
        "both named \"x\"",
    );
    assert_says(
        good().backend(Backend::CpuWith(CpuOptions::default().threads(0))).build(),
        "threads",
    );
    assert_says("cuda".parse::<Backend>(), "\"reference\"");

    let plane = Model::new(|x: [Expr; 2], _: [Expr; 2], _| x);
    let singular = one_step(&plane, Backend::Cpu).sigma([[0.1, 0.3], [0.2, 0.6]]).build();
    assert_eq!(singular.unwrap_err(), Error::Singular("sigma"));
}

#[test]
fn bad_controller_settings() {
    let bare = || Controller::builder(&particle()).dt(0.1).horizon(5);
    let good = || bare().bounds([-1.0..=1.0]);
    assert_says(Controller::builder(&particle()).dt(0.1).noise(1.0).build(), "horizon");
    assert_says(bare().build(), "noise");
    assert_says(bare().bounds([0.0..=f64::INFINITY]).build(), "noise");
    assert_says(bare().bounds([1.0..=0.0]).build(), "bounds of control 0");
    assert_says(good().temperature(0.0).build(), "the temperature");
    assert_says(good().samples(0).build(), "samples");
    assert_says(good().control_cost(1.5).build(), "the control cost");
    assert_says(good().noise(-1.0).build(), "noise");
}

#[test]
fn bad_models() {
    let build = |cost: &dyn Fn(Expr) -> Expr| {
        one_step(&particle().cost(|[x], _| cost(x)), Backend::Cpu).build()
    };
    assert_says(build(&|x| x + f64::NAN), "NaN");
    assert_says(
        build(&|x| x * Parameter::new("k", 1.0).get() * Parameter::new("k", 2.0).get()),
        "both named \"k\"",
    );
    assert_says(build(&|x| x * Input::<1>::new("goal", &[]).get()[0]), "input \"goal\"");
    assert_says(build(&|x| (0..limits::NODES).fold(x, |y, _| y * x)), "operations in a step");

    let too_early = Parameter::new("k", 1.0).get();
    assert_says(build(&|x| x * too_early), "outside the closure");
    let mut leaked = Expr::ZERO;
    particle().cost(|[x], _| std::mem::replace(&mut leaked, x));
    assert_says(build(&|x| x * leaked), "outside the closure");
    assert_says(
        one_step(&Model::new(|[x], [], _| [x]), Backend::Cpu).build(),
        "controls must be at least 1",
    );

    assert!(
        std::panic::catch_unwind(|| particle().cost(|_, _| -> f64 { panic!("the user's own") }))
            .is_err()
    );
    assert!(build(&|x| x).is_ok());
}

on_every_backend!(bad_calls_leave_the_sampler_as_it_was);

fn bad_calls_leave_the_sampler_as_it_was(backend: Backend) {
    let (k, goal) = (Parameter::new("k", 1.0), Input::new("goal", &[[0.5]]));
    let model = particle()
        .cost(|[x], _| x.gt(99.0).select(f64::INFINITY, k.get() * (x - goal.get()[0]).square()));
    let mut sampler = one_step(&model, backend).steps(4).build().unwrap();
    let before = sampler.estimate(&[1.0], 300).unwrap();

    assert_says(sampler.estimate(&[1.0, 2.0], 10), "the state must have 1 entries, but has 2");
    assert_says(sampler.estimate(&[f64::NAN], 10), "entry 0 of the state must be finite");
    assert_says(sampler.estimate(&[1.0], 0), "samples must be at least 1");
    assert_says(sampler.estimate(&[1.0], usize::MAX), "above the limit");
    assert_says(sampler.estimate(&[100.0], 10), "10 had infinite cost");
    assert_says(sampler.gradient(&[100.0], 10), "no path survived");
    assert_says(sampler.draw(&[100.0], 10, 1), "no path survived");
    assert_says(sampler.draw(&[1.0], 10, usize::MAX), "above the limit");
    assert_says(sampler.scores(&[1.0], limits::SAMPLES), "above the limit");
    assert_says(
        sampler.iterate(pathsum::Iteration::PosteriorBecomesPrior, &[100.0], 10),
        "no path",
    );
    assert_says(sampler.gradient_by_differences(&[1.0], 10, 0.0), "the step");
    assert_says(sampler.set_alpha(-1.0), "alpha");
    assert_says(sampler.set_sigma(0.0), "singular");
    assert_says(sampler.set_bounds(&[]), "bounds");
    assert_says(sampler.set_prior_mean(&[[1.0], [f64::INFINITY]]), "row 1");
    assert_says(
        sampler.data().set_parameter("K", [2.0]),
        "no parameter named \"K\"; the names are [\"k\"]",
    );
    assert_says(sampler.data().set_parameter("k", [2.0, 3.0]), "must have 1 entries");
    assert_says(sampler.data().set_parameter("k", [f64::NAN]), "NaN");
    assert_says(sampler.data().set_input("goal", &[vec![1.0], vec![]]), "row 1 of input \"goal\"");
    assert_says(before.mean("x"), "no observed quantity");

    sampler.reseed(0, 0);
    assert_eq!(sampler.estimate(&[1.0], 300).unwrap(), before);
}

#[test]
fn a_simulator_refuses_to_step_into_nan() {
    let mut plant = Simulator::new(&Model::new(|[x], [u], _| [x + u.sqrt()]), &[1.0], 0.1).unwrap();
    assert_says(plant.step(&[-1.0]), "not finite");
    assert_says(plant.step(&[]), "the control");
    assert_says(plant.set_state(&[f64::INFINITY]), "the state");
    assert_eq!(plant.step(&[4.0]), Ok(&[3.0][..]));
}
