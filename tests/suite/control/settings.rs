//! No setting is accepted and then ignored, and what was derived from one follows it.

use pathsum::world::{DifferentialDrive, Vehicle};
use pathsum::{
    Backend, Controller, ControllerBuilder, Model, Sampler, Sampling, SavedModel, Simulator,
    Temperature, Weights,
};

use super::integrator;
use crate::support::assert_fails;

fn builder() -> ControllerBuilder<1, 1> {
    let model = integrator().cost(|[x], _, _| (x - 30.0).square());
    Controller::builder(&model).dt(1.0).horizon(8).backend(Backend::Cpu)
}

#[test]
fn new_bounds_give_the_controller_that_was_built_with_them() {
    for (old, new) in
        [(-0.01..=0.01, -50.0..=50.0), (-50.0..=50.0, 2.0..=2.5), (1.0..=1.0, -3.0..=3.0)]
    {
        let mut changed = builder().bounds([old.clone()]).build().unwrap();
        let mut loaded = SavedModel::from(&changed).controller(Backend::Cpu).unwrap();
        let expected = builder().bounds([new.clone()]).build().unwrap().step(&[0.0]).cloned();
        for controller in [&mut changed, &mut loaded] {
            controller.set_bounds(std::slice::from_ref(&new)).unwrap();
            let (found, expected) = (controller.step(&[0.0]).unwrap(), expected.as_ref().unwrap());
            // Scaling the noise rounds its last bit, which f32 may carry into the weights.
            let mut pairs = found.plan.concat().into_iter().zip(expected.plan.concat());
            assert!(
                pairs.all(|(a, b)| (a - b).abs() < 1e-4),
                "{old:?}: {found:?}, not {expected:?}"
            );
        }
    }
}

#[test]
fn noise_that_was_set_stays_through_new_bounds() {
    let mut changed = builder().bounds([-0.01..=0.01]).noise(0.3).build().unwrap();
    changed.set_bounds(&[-50.0..=50.0]).unwrap();
    let mut expected = builder().bounds([-50.0..=50.0]).noise(0.3).build().unwrap();
    assert_eq!(changed.step(&[0.0]), expected.step(&[0.0]));
}

#[test]
fn a_setting_that_could_have_no_effect_is_refused() {
    let builder = builder().bounds([-1.0..=1.0]);
    for weights in [Weights::Best, Weights::Elite(5)] {
        let ranked = builder.clone().weights(weights);
        assert_fails(ranked.clone().temperature(0.1).build(), "temperature");
        assert_fails(ranked.build().unwrap().set_temperature(Temperature::Ess(9.0)), "temperature");
    }
    assert_fails(builder.sampling(Sampling::default().anneal(0.5)).build(), "anneal");
}

#[test]
fn the_kind_of_noise_can_be_changed_alone() {
    assert_eq!(Sampling::default().with_correlation(0.2).with_knots(6), Sampling::default());
    assert_eq!(Sampling::white().taper(2.0).with_knots(3), Sampling::knots(3).taper(2.0));
}

#[test]
fn a_model_that_knows_its_step_refuses_another() {
    fn check<const N: usize, const M: usize>(model: &Model<N, M>) {
        let saved = SavedModel::from_bytes(
            &SavedModel::from(pathsum::Dynamics::system(model).unwrap()).to_bytes().unwrap(),
        );
        let system = saved.unwrap().system;
        let controller = |dt| Controller::builder(model).dt(dt).horizon(3).noise(1.0).build();
        let sampler = |dt| Sampler::builder(model).dt(dt).steps(3).noise(1.0).build();
        assert_fails(controller(0.2), "0.05");
        assert_fails(sampler(0.2), "0.05");
        assert_fails(Simulator::of_system(&system, &[0.0; N], 0.2), "0.05");
        assert!(controller(0.15 - 0.1).is_ok() && sampler(0.05).is_ok());
    }
    check(&DifferentialDrive.model(0.05));
    check(&integrator().dt(0.05));
    assert_fails(Simulator::new(&integrator().dt(-1.0), &[0.0], 1.0), "the model's dt");
}

#[test]
fn a_fixed_control_is_not_released_without_noise() {
    let builder = Controller::builder(&super::integrator()).dt(1.0).horizon(1);
    let mut controller = builder.bounds([0.0..=0.0]).backend(Backend::Cpu).build().unwrap();
    assert_fails(controller.set_bounds(&[0.0..=f64::INFINITY]), "the noise");
}

#[test]
fn each_scalar_setting_is_set_by_name_and_saved() {
    use pathsum::dynamic::{ControllerSettings, Scalar, ScalarKind, ScalarSettings};

    let mut saved =
        pathsum::SavedModel::from(pathsum::Dynamics::system(&super::integrator()).unwrap());
    let settings = saved.controller.insert(ControllerSettings::default());
    for (index, &(name, kind)) in ControllerSettings::SCALARS.iter().enumerate() {
        let before = settings.scalars()[index];
        let flag = Scalar::Flag(before != Some(Scalar::Flag(true)));
        let value =
            if kind == ScalarKind::Flag { flag } else { Scalar::Number(77.0 + index as f64) };
        settings.set_scalar(name, value).unwrap();
        assert_ne!(settings.scalars()[index], before, "{name}");
    }
    settings.set_scalar("escapes", Scalar::Count(1)).unwrap();
    settings.set_scalar("deadline", Scalar::Count(2)).unwrap();
    assert_eq!((settings.escapes, settings.deadline.unwrap().as_secs()), (Some(true), 2));
    let expected = settings.scalars();
    let loaded = pathsum::SavedModel::from_bytes(&saved.to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.controller.unwrap().scalars(), expected);
}
