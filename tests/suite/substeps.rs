//! Constraints and walls hold at every substep.

use pathsum::{Backend, Controller, Diffusion, Expr, Integrator, Model, Sampler, Simulator};

use crate::support::{assert_fails, assert_within_4_errors};

on_every_backend!(a_controller_does_not_step_over_a_wall, a_sampler_counts_a_wall_between_steps);

/// A wall of 0.2 at 1, which a step of 1 in 10 substeps at a speed of up to 2 cannot miss.
fn margin(x: Expr) -> Expr {
    (x - 1.0).abs() - 0.101
}

fn models() -> Vec<Model<1, 1>> {
    let mut models = vec![];
    for integrator in [Integrator::Euler(10), Integrator::Rk4(10)] {
        let free = Model::continuous(|_, [v], _| [v], integrator).terminal(|[x]| -x);
        let wall = |x: Expr| margin(x).lt(0.0).select(f64::INFINITY, 0.0);
        models.push(free.clone().constraints(|[x], _| margin(x)));
        models.push(free.clone().cost(|[x], _, _| wall(x)).arrival_cost(|[x], _| 0.0 * x));
        let penalty = pathsum::Parameter::new("penalty", f64::INFINITY);
        let tuned = |x: Expr| margin(x).lt(0.0).select(penalty.get(), 0.0);
        models.push(free.clone().arrival_cost(|[x], _| tuned(x)));
        models.push(free.clone().arrival_cost(|[x], _| 1e-4 / margin(x).max(0.0)));
        models.push(free.clone().arrival_cost(|[x], _| -1e-3 * margin(x).max(0.0).ln()));
        models.push(free.arrival_cost(|[x], _| wall(x)));
    }
    models
}

fn a_controller_does_not_step_over_a_wall(backend: Backend) {
    for model in models() {
        let builder = Controller::builder(&model).dt(1.0).horizon(2).bounds([0.0..=2.0]);
        let mut controller = builder.samples(256).backend(backend.clone()).build().unwrap();
        let command = controller.step(&[0.0]).unwrap();
        assert!(command.status.is_feasible());
        assert!(command.path[1][0] < 0.9 && command.path[2][0] > 0.7, "{command:?}");
    }
}

fn a_sampler_counts_a_wall_between_steps(backend: Backend) {
    // A path lives only if its speed, a standard normal, is below 0.899: Φ(0.899) = 0.81567.
    let drifting = Diffusion::new(|[_], _| [0.0], |_, _| [[1.0]])
        .integrator(Integrator::Euler(40))
        .constraints(|[x], _| margin(x));
    let builder = Sampler::builder(&drifting).noise(1.0).dt(1.0).steps(1).backend(backend);
    let estimate = builder.build().unwrap().estimate(&[0.0], 20_000).unwrap();
    assert_within_4_errors("log Z", estimate.log_z, estimate.log_z_error, 0.81567f64.ln());
}

#[test]
fn a_simulator_counts_a_breach_between_steps() {
    let mut plant = Simulator::new(&models()[0], &[0.0], 1.0).unwrap();
    plant.step(&[0.5]).unwrap();
    assert_eq!(plant.breaches(), 0);
    assert_eq!((plant.step(&[1.5]).unwrap()[0].round(), plant.breaches()), (2.0, 1));
    assert_fails(plant.step(&[f64::NAN]), "finite");
}
