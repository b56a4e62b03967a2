//! The controller, in closed loop and a cycle at a time.

use pathsum::tasks::TASKS;
use pathsum::{Backend, Controller, ControllerBuilder, Error, Model, Parameter, Simulator};

use crate::support::{assert_close, assert_within_4_errors};

on_every_backend!(
    the_plan_shifts_by_one_step,
    control_cost_chooses_the_fixed_point,
    commands_reach_the_bounds_and_stay_inside,
    a_failed_cycle_changes_nothing
);

fn integrator() -> Model<1, 1> {
    Model::new(|[x], [u], _| [x + u])
}

fn builder(model: &Model<1, 1>, backend: Backend) -> ControllerBuilder<1, 1> {
    Controller::builder(model).dt(1.0).horizon(3).backend(backend)
}

#[test]
fn every_task_is_solved_in_closed_loop() {
    for task in TASKS {
        for (backend, seed) in
            [(Backend::Gpu, 0), (Backend::Auto, 1), (Backend::Cpu, 2), (Backend::Cpu, 3)]
        {
            let (mut controller, mut plant) = (task.set_up)(backend, seed).unwrap();
            for cycle in 0..task.cycles {
                plant.step(&controller.step(plant.state()).unwrap().control).unwrap();
                assert!(
                    cycle < task.cycles / 2 || (task.is_solved)(plant.state()),
                    "{} at {cycle}",
                    task.name
                );
            }
        }
    }
}

fn the_plan_shifts_by_one_step(backend: Backend) {
    let model = integrator().prior_mean(|_, t| [10.0 * t]);
    let mut controller = builder(&model, backend).noise(1e-9).build().unwrap();
    controller.set_plan(&[[0.1], [0.2], [0.3]]).unwrap();
    for expected in [0.1, 10.2, 20.3, 30.3] {
        assert_close("a command", controller.step(&[0.0]).unwrap().control[0], expected, 1e-6);
    }
}

/// With the cost (x + u)²/2 and a prior N(μ, 1), the update is u ← (μ − x)/2, and μ = (1 − γ/λ)u.
fn control_cost_chooses_the_fixed_point(backend: Backend) {
    let model = integrator().terminal(|[x]| 0.5 * x * x);
    for (control_cost, fixed_point) in [(0.0, -1.0), (0.5, -2.0 / 3.0), (1.0, -0.5)] {
        let builder = builder(&model, backend.clone()).horizon(1).noise(1.0).samples(20_000);
        let mut controller = builder.control_cost(control_cost).build().unwrap();
        let last = (0..15).map(|_| controller.step(&[1.0]).unwrap().clone()).last().unwrap();
        // The posterior's variance is ½, and earlier errors fade by at least half each cycle.
        assert_within_4_errors(
            "the command",
            last.control[0],
            (0.5 / last.ess / 0.75).sqrt(),
            fixed_point,
        );
    }
}

fn commands_reach_the_bounds_and_stay_inside(backend: Backend) {
    let model = integrator().arrival_cost(|[x], _| -20.0 * x);
    let mut controller = builder(&model, backend).bounds([-0.35..=0.5]).build().unwrap();
    let mut plant = Simulator::new(&model, &[0.0], 1.0).unwrap();
    for cycle in 0..20 {
        let top = if cycle < 10 { 0.5 } else { 0.2 };
        controller.set_bounds(&[-0.35..=top]).unwrap();
        let command = controller.step(plant.state()).unwrap();
        assert!(command.plan.iter().all(|row| (-0.35..=top).contains(&row[0])));
        assert!(cycle < 5 || command.control == [top], "{command:?}");
        plant.step(&command.control).unwrap();
    }
}

fn a_failed_cycle_changes_nothing(backend: Backend) {
    let wall = Parameter::new("wall", 5.0);
    let model = integrator()
        .terminal(|[x]| x.gt(wall.get()).select(f64::INFINITY, 0.0))
        .prior_mean(|_, t| [t]);
    let mut controller = builder(&model, backend).noise(1e-9).build().unwrap();
    controller.set_plan(&[[0.1], [0.2], [0.3]]).unwrap();
    assert!(matches!(controller.step(&[f64::NAN]), Err(Error::Invalid { .. })));
    controller.data().set_parameter("wall", [-5.0]).unwrap();
    assert_eq!(controller.step(&[0.0]), Err(Error::NoLivePath { dead: 1024, invalid: 0 }));
    controller.data().set_parameter("wall", [5.0]).unwrap();
    assert_close("the next command", controller.step(&[0.0]).unwrap().control[0], 0.1, 1e-6);
}
