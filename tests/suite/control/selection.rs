//! Which of the plans that a cycle holds is sent.

use pathsum::{Backend, Controller, Member, Model, Parameter, Risk, Sampling, Status, Weights};

use super::{DT, drive, plant};

on_cpu_and_gpu!(
    a_mean_between_two_good_regions_is_not_sent,
    a_plan_that_hovers_is_not_made_worse,
    no_cycle_costs_clearly_more_than_its_best_sample,
    an_ensemble_compares_plans_by_its_risk,
    ask_and_tell_checks_its_mean,
);

/// Any control of about ±1 is cheap, and their mean is dear.
fn two_wells() -> Model<1, 1> {
    Model::new(|[x], [u], _| [x + u]).terminal(|[x]| x.abs().lt(0.5).select(1000.0, 0.0))
}

fn a_mean_between_two_good_regions_is_not_sent(backend: Backend) {
    let first = |sampling: Sampling, weights| {
        let builder = Controller::builder(&two_wells()).dt(1.0).horizon(1).bounds([-1.0..=1.0]);
        let builder = builder.sampling(sampling.antithetic(true)).weights(weights);
        builder.backend(backend.clone()).build().unwrap().step(&[0.0]).unwrap().clone()
    };
    for weights in [Weights::Exponential, Weights::Tsallis(0.5), Weights::Elite(400)] {
        for sampling in [Sampling::default(), Sampling::knots(3), Sampling::correlated(0.5)] {
            let command = first(sampling, weights);
            assert_eq!((command.status, command.cost), (Status::Ok, 0.0));
        }
    }
    // A temperature far above the penalty does not hide it.
    let builder = Controller::builder(&two_wells()).dt(1.0).horizon(1).bounds([-1.0..=1.0]);
    let mut hot = builder.temperature(1e5).backend(backend.clone()).build().unwrap();
    assert_eq!(hot.step(&[0.0]).unwrap().cost, 0.0);
    // Plain MPPI sends its mean.
    assert_eq!(first(Sampling::white(), Weights::Exponential).cost, 1000.0);
}

fn drone() -> Model<2, 1> {
    Model::new(|[z, v], [lift], _| [z + DT * v, v + DT * (lift - 9.81)])
        .cost(|[z, v], _, _| z * z + 0.1 * v * v)
}

fn a_plan_that_hovers_is_not_made_worse(backend: Backend) {
    let builder = Controller::builder(&drone()).dt(DT).horizon(40).bounds([0.0..=30.0]);
    let mut controller = builder.backend(backend).build().unwrap();
    controller.set_plan(&[[9.81]]).unwrap();
    for (command, state) in drive(&mut controller, &mut plant(&drone(), [0.0; 2]), 30) {
        assert!(command.cost < 1e-12 && state[0].abs() < 1e-9, "{command:?}");
    }
}

fn no_cycle_costs_clearly_more_than_its_best_sample(backend: Backend) {
    let builder = Controller::builder(&drone()).dt(DT).horizon(40).bounds([0.0..=30.0]);
    let mut controller = builder.backend(backend).build().unwrap();
    let mut plant = plant(&drone(), [-2.0, 0.0]);
    for _ in 0..40 {
        let command = drive(&mut controller, &mut plant, 1).remove(0).0;
        let cost = command.cost - 3.0 * command.search.temperature;
        let best = controller.diagnostics(1).unwrap().best_paths[0].score;
        // The best path's score is in f32, after 40 steps.
        assert!(cost <= best + 1e-4 * best + 1e-6, "{cost} against {best}");
    }
}

fn an_ensemble_compares_plans_by_its_risk(backend: Backend) {
    // The model itself would pay nothing at the mean, but one member has a penalty there.
    let penalty = Parameter::new("penalty", 0.0);
    let model = Model::new(|[x], [u], _| [x + u])
        .terminal(|[x]| x.abs().lt(0.5).select(penalty.get(), 1.0));
    let members = [Member::default(), Member::default().parameter("penalty", [1000.0])];
    let builder = Controller::builder(&model).dt(1.0).horizon(1).bounds([-1.0..=1.0]);
    let builder = builder.sampling(Sampling::default().antithetic(true)).backend(backend);
    let mut controller = builder.ensemble(&members, Risk::Worst).build().unwrap();
    let command = controller.step(&[0.0]).unwrap();
    assert!(command.cost == 1.0 && command.control[0].abs() >= 0.5, "{command:?}");
}

fn ask_and_tell_checks_its_mean(backend: Backend) {
    for (sampling, asks, is_in_penalty) in
        [(Sampling::default(), 2, false), (Sampling::white(), 1, true)]
    {
        let builder = Controller::without_model().dt(1.0).horizon(1).bounds([-1.0..=1.0]);
        let builder = builder.sampling(sampling.antithetic(true)).backend(backend.clone());
        let penalty = |steps: Vec<&[f64]>| if steps[0][0].abs() < 0.5 { 1000.0 } else { 0.0 };
        let (command, asked) = super::ask_tell::cycle(&mut builder.build().unwrap(), penalty);
        assert_eq!((command.status, asked), (Status::Ok, asks));
        assert_eq!(command.control[0].abs() < 0.5, is_in_penalty);
    }
}
