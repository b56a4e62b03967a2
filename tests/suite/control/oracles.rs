//! One cycle against exact values.

use pathsum::{Backend, Command, Controller, Member, Model, Parameter, Risk};

use super::{integrator, one_step};
use crate::oracle_problems::{Case, case, numbers, path_cases};
use crate::support::{assert_close, assert_within_4_errors, mean_and_error};

on_every_backend!(
    the_bounded_step_is_met,
    the_nested_free_energy_is_met,
    control_cost_moves_the_prior
);
on_cpu_and_gpu!(gains_are_met);

const PATHS: usize = 200_000;

fn first_command<const N: usize>(case: Case, builder: pathsum::ControllerBuilder<N, 1>) -> Command {
    let builder = builder.noise(case.get("s")).temperature(case.get("alpha")).samples(PATHS);
    builder.build().unwrap().step(&[case.get("x0")]).unwrap().clone()
}

/// The posteriors here are narrower than the prior, and their log-weights vary by less than 2.
#[track_caller]
fn assert_meets(case: Case, command: &Command, exact: &serde_json::Value, mean: f64) {
    let (search, exact) = (command.search, |name: &str| numbers(&exact[name])[0]);
    let error = search.ess.sqrt().recip();
    assert_within_4_errors(
        "V",
        search.free_energy.unwrap(),
        case.get("alpha") * error,
        exact("value"),
    );
    assert_within_4_errors("KL", search.kl, 2.0 * error, exact("kl"));
    assert_within_4_errors("the command", command.control[0], case.get("s") * error, mean);
}

fn the_bounded_step_is_met(backend: Backend) {
    let case = case("one_step_bounded");
    let (model, (low, high)) = (
        integrator().terminal(|[x]| case.get("k") * x * x / 2.0),
        (case.get("lo"), case.get("hi")),
    );
    let bounded = first_command(case, one_step(&model, backend.clone()).bounds([low..=high]));
    assert_meets(case, &bounded, &case.0["expected"], low);
    assert!(bounded.control == [low] && case.expected("mean")[0] < low);

    // With the clamp in the model, the command shows the mean of the unclipped samples.
    let inside = Model::new(|[x], [u], _| [x + u.clamp(low, high)])
        .terminal(|[x]| case.get("k") * x * x / 2.0);
    let unclipped = first_command(case, one_step(&inside, backend));
    assert_meets(case, &unclipped, &case.0["expected"], case.expected("mean")[0]);
}

fn the_nested_free_energy_is_met(backend: Backend) {
    let (case, gain) = (case("one_step_nested"), Parameter::new("gain", 1.0));
    let model =
        Model::new(|[x], [u], _| [x + gain.get() * u]).terminal(|[x]| case.get("k") * x * x / 2.0);
    let member = |(gain, weight)| Member::default().parameter("gain", [gain]).weight(weight);
    let members: Vec<_> =
        case.list("gains").into_iter().zip(case.list("weights")).map(member).collect();
    for (beta, exact) in case.list("betas").into_iter().zip(case.0["expected"].as_array().unwrap())
    {
        let builder = one_step(&model, backend.clone()).ensemble(&members, Risk::FreeEnergy(beta));
        assert_meets(case, &first_command(case, builder), exact, numbers(&exact["mean"])[0]);
    }
}

/// With the cost (x + u)²/2, a prior N(μ, 1) and λ = 1, the mean is (μ − x)/2, and μ = (1 − γ)ν.
fn control_cost_moves_the_prior(backend: Backend) {
    let model = integrator().terminal(|[x]| 0.5 * x * x);
    for gamma in [0.0, 0.5, 1.0] {
        let builder = one_step(&model, backend.clone()).temperature(1.0).control_cost(gamma);
        let mut controller = builder.samples(PATHS).build().unwrap();
        controller.set_plan(&[[-0.8]]).unwrap();
        let (command, prior) = (controller.step(&[1.0]).unwrap(), -0.8 * (1.0 - gamma));
        let error = command.search.ess.sqrt().recip();
        assert_within_4_errors("the command", command.control[0], error, (prior - 1.0) / 2.0);
        let value = 0.5 * 2f64.ln() + (1.0 + prior).powi(2) / 4.0;
        assert_within_4_errors("V", command.search.free_energy.unwrap(), error, value);
    }
}

fn gain_at_start(controller: &mut Controller, case: Case) -> Vec<f64> {
    controller.reset();
    controller.set_time(case.get("t0")).unwrap();
    controller.step(&case.list("x0")).unwrap();
    controller.gain().unwrap().concat()
}

fn gains_are_met(backend: Backend) {
    for case in path_cases() {
        let mut controller = case.controller(backend.clone());
        controller.set_samples(1 << 16).unwrap();
        let gains: Vec<_> = (0..48).map(|_| gain_at_start(&mut controller, case)).collect();
        for (index, exact) in case.expected("gain").into_iter().enumerate() {
            let (found, error) = mean_and_error(gains.iter().map(|gain| gain[index]));
            println!("{} gain[{index}]: {found:.4} ± {error:.4}, exactly {exact:.4}", case.name());
            assert_within_4_errors(case.name(), found, error, exact);
            assert_close("an error small enough to mean something", error, 0.0, 0.05);
        }
    }
}
