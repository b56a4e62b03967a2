//! Each kind of bad input gives an error that names it, and leaves the sampler usable.

use pathsum::{
    Backend, CpuOptions, Error, Expr, Input, Model, Parameter, Sampler, Simulator, limits,
};

use crate::support::{assert_fails, one_step, particle, particle_sampler};

#[test]
fn bad_sampler_settings() {
    let good = || particle_sampler(Backend::Cpu);
    assert_fails(Sampler::builder(&particle()).dt(0.1).steps(1).build(), "sigma");
    assert_fails(Sampler::builder(&particle()).sigma(1.0).steps(1).build(), "dt has no default");
    for bad in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert_fails(good().alpha(bad).build(), "alpha must be positive");
        assert_fails(good().dt(bad).build(), "dt must be positive");
        assert_fails(good().sigma(bad).build(), "sigma");
        assert_fails(good().noise(bad).build(), "noise");
        assert_fails(good().proposal_sigma(bad).build(), "the proposal's sigma");
    }
    assert_fails(good().steps(0).build(), "steps must be at least 1");
    assert_fails(good().steps(usize::MAX).build(), "above the limit");
    assert_fails(good().time(f64::NAN).build(), "the time");
    assert_fails(good().sigma([1.0, 2.0]).build(), "sigma must have 1 entries, but has 2");
    assert_fails(good().bounds([1.0..=-1.0]).build(), "bounds of control 0");
    assert_fails(good().bounds([f64::NAN..=1.0]).build(), "bounds of control 0");
    assert_fails(good().prior_mean(&[[0.0, 1.0]]).build(), "row 0 of the prior mean");
    assert_fails(good().proposal_mean(&[[0.0], [f64::NAN]]).build(), "row 1 of the proposal mean");
    assert_fails(
        good().observe_end("x", |[x]| x).observe_end("x", |[x]| x).build(),
        "both named \"x\"",
    );
    assert_fails(
        good().backend(Backend::CpuWith(CpuOptions::default().threads(0))).build(),
        "threads",
    );
    assert_fails("cuda".parse::<Backend>(), "\"reference\"");

    let plane = Model::new(|x: [Expr; 2], _: [Expr; 2], _| x);
    let singular = one_step(&plane, Backend::Cpu).sigma([[0.1, 0.3], [0.2, 0.6]]).build();
    assert_eq!(singular.unwrap_err(), Error::Singular("sigma"));
}

#[test]
fn bad_models() {
    let build = |cost: &dyn Fn(Expr) -> Expr| {
        one_step(&particle().cost(|[x], _| cost(x)), Backend::Cpu).build()
    };
    assert_fails(build(&|x| x + f64::NAN), "NaN");
    assert_fails(
        build(&|x| x * Parameter::new("k", 1.0).get() * Parameter::new("k", 2.0).get()),
        "both named \"k\"",
    );
    assert_fails(build(&|x| x * Input::<1>::new("goal", &[]).get()[0]), "input \"goal\"");
    assert_fails(build(&|x| (0..limits::NODES).fold(x, |y, _| y * x)), "operations in a step");

    let too_early = Parameter::new("k", 1.0).get();
    assert_fails(build(&|x| x * too_early), "outside the closure");
    let mut leaked = Expr::ZERO;
    particle().cost(|[x], _| std::mem::replace(&mut leaked, x));
    assert_fails(build(&|x| x * leaked), "outside the closure");
    assert_fails(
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

    assert_fails(sampler.estimate(&[1.0, 2.0], 10), "the state must have 1 entries, but has 2");
    assert_fails(sampler.estimate(&[f64::NAN], 10), "entry 0 of the state must be finite");
    assert_fails(sampler.estimate(&[1.0], 0), "samples must be at least 1");
    assert_fails(sampler.estimate(&[1.0], usize::MAX), "above the limit");
    assert_fails(sampler.estimate(&[100.0], 10), "10 had infinite cost");
    assert_fails(sampler.gradient(&[100.0], 10), "no path survived");
    assert_fails(sampler.draw(&[100.0], 10, 1), "no path survived");
    assert_fails(sampler.draw(&[1.0], 10, usize::MAX), "above the limit");
    assert_fails(sampler.scores(&[1.0], limits::SAMPLES), "above the limit");
    assert_fails(
        sampler.iterate(pathsum::Iteration::PosteriorBecomesPrior, &[100.0], 10),
        "no path",
    );
    assert_fails(sampler.gradient_by_differences(&[1.0], 10, 0.0), "the step");
    assert_fails(sampler.set_alpha(-1.0), "alpha");
    assert_fails(sampler.set_sigma(0.0), "singular");
    assert_fails(sampler.set_bounds(&[]), "bounds");
    assert_fails(sampler.set_prior_mean(&[[1.0], [f64::INFINITY]]), "row 1");
    assert_fails(
        sampler.data().set_parameter("K", [2.0]),
        "no parameter named \"K\"; the names are [\"k\"]",
    );
    assert_fails(sampler.data().set_parameter("k", [2.0, 3.0]), "must have 1 entries");
    assert_fails(sampler.data().set_parameter("k", [f64::NAN]), "NaN");
    assert_fails(sampler.data().set_input("goal", &[vec![1.0], vec![]]), "row 1 of input \"goal\"");
    assert_fails(before.mean("x"), "no observed quantity");

    sampler.reseed(0, 0);
    assert_eq!(sampler.estimate(&[1.0], 300).unwrap(), before);
}

#[test]
fn a_simulator_refuses_to_step_into_nan() {
    let mut plant = Simulator::new(&Model::new(|[x], [u], _| [x + u.sqrt()]), &[1.0], 0.1).unwrap();
    assert_fails(plant.step(&[-1.0]), "not finite");
    assert_fails(plant.step(&[]), "the control");
    assert_fails(plant.set_state(&[f64::INFINITY]), "the state");
    assert_eq!(plant.step(&[4.0]), Ok(&[3.0][..]));
}
