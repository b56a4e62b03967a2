//! Very small and very large numbers give the answer of the ordinary problem that they disguise.

mod costs;
mod states;

use pathsum::{Backend, Command, Controller, Estimate, Model, Sampler, Temperature};

use crate::sizes::assert_same_estimate;
use crate::support::assert_close;

const STEPS: usize = 20;
const PATHS: usize = 2000;

fn sampler<const N: usize>(model: &Model<N, 1>, backend: &Backend) -> Sampler {
    let builder = Sampler::builder(model).noise(1.0).dt(0.1).steps(STEPS);
    builder.backend(backend.clone()).build().unwrap()
}

fn estimate<const N: usize>(model: &Model<N, 1>, start: [f64; N], backend: &Backend) -> Estimate {
    sampler(model, backend).estimate(&start, PATHS).unwrap()
}

fn controller<const N: usize>(model: &Model<N, 1>, backend: &Backend) -> Controller {
    let builder = Controller::builder(model).dt(0.1).horizon(STEPS).bounds([-1.0..=1.0]);
    builder.temperature(Temperature::Ess(200.0)).backend(backend.clone()).build().unwrap()
}

fn command<const N: usize>(model: &Model<N, 1>, start: [f64; N], backend: &Backend) -> Command {
    controller(model, backend).step(&start).unwrap().clone()
}

/// Costs agree to 1e-4, and the controls have a range of 2.
#[track_caller]
fn assert_same_plan(found: &Command, expected: &Command) {
    assert_eq!(found.status, expected.status);
    for (a, b) in found.plan.iter().zip(&expected.plan) {
        assert_close("the plan", a[0], b[0], 2e-4);
    }
}

fn slider() -> Model<1, 1> {
    Model::new(|[x], [u], _| [x + 0.1 * u])
}

/// Compares an estimate and a command with those of the reference on a plain problem.
#[track_caller]
fn assert_alike<const N: usize>(
    (model, start, time): (&Model<N, 1>, [f64; N], f64),
    (plain, plain_start): (&Model<N, 1>, [f64; N]),
    backend: &Backend,
) {
    let mut sampler = sampler(model, backend);
    sampler.set_time(time).unwrap();
    let expected = estimate(plain, plain_start, &Backend::Reference);
    assert_same_estimate(&sampler.estimate(&start, PATHS).unwrap(), &expected);
    let expected = command(plain, plain_start, &Backend::Reference);
    assert_same_plan(controller(model, backend).step_at(&start, time).unwrap(), &expected);
}
