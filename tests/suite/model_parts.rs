//! Integrators, costs of change, early ends and constraints, in samplers and in the simulator.

use pathsum::{Backend, Diffusion, Integrator, Model, Sampler, Simulator};

use crate::support::{assert_close, assert_fails, assert_within_4_errors, one_step};

on_every_backend!(
    a_path_that_ends_pays_no_more,
    a_change_cost_ties_steps_together,
    a_constraint_is_a_wall
);

#[test]
fn integrators_converge_at_their_orders() {
    // ẋ = −x + u·cos t, with u = 1 and x(0) = 1.
    let exact = 0.5 * ((-1f64).exp() + 1f64.cos() + 1f64.sin());
    let error = |integrator| {
        let flow = Model::continuous(|[x], [u], t| [u * t.cos() - x], integrator);
        let diffusion = Diffusion::new(|[x], _| [-x], |_, t| [[t.cos()]]).integrator(integrator);
        let ends = [Simulator::new(&flow, &[1.0], 1.0), Simulator::new(&diffusion, &[1.0], 1.0)]
            .map(|plant| plant.unwrap().step(&[1.0]).unwrap()[0]);
        assert_close("the two kinds of model", ends[0], ends[1], 1e-14);
        (ends[0] - exact).abs()
    };
    for (method, order) in
        [(Integrator::Euler as fn(usize) -> Integrator, 1.0), (Integrator::Rk4, 4.0)]
    {
        // The next term of the error is smaller by a factor of the step.
        assert_close("the order", (error(method(16)) / error(method(32))).log2(), order, 0.1);
    }
    let none = Model::continuous(|[x], [_], _| [x], Integrator::Rk4(0));
    assert_fails(Simulator::new(&none, &[0.0], 1.0), "substeps");
}

fn a_path_that_ends_pays_no_more(backend: Backend) {
    // It reaches 3 at time 3, where it ends, though the condition no longer holds after that.
    let model = Model::new(|[x], [_], _| [x + 1.0])
        .cost(|_, _, _| 1.0)
        .arrival_cost(|[x], _| 10.0 * x)
        .terminal(|[x]| 100.0 * x)
        .constraints(|_, t| 3.5 - t)
        .ends_when(|[x], t| x.ge(3.0) & t.lt(3.5));
    for steps in [3, 4, 9] {
        let mut sampler = one_step(&model, backend.clone()).steps(steps).build().unwrap();
        assert_eq!(sampler.estimate(&[0.0], 10).unwrap().cost.value, 363.0);
        assert_eq!(sampler.estimate(&[5.0], 10).unwrap().cost.value, 500.0);
    }
    let mut plant = Simulator::new(&model, &[0.0], 1.0).unwrap();
    (0..9).for_each(|_| _ = plant.step(&[0.0]).unwrap());
    assert_eq!(
        (plant.state(), plant.cost(), plant.breaches(), plant.has_ended()),
        (&[3.0][..], 63.0, 0, true)
    );
}

fn a_change_cost_ties_steps_together(backend: Backend) {
    // The cost (u₀² + (u₁ − u₀)²)/2 makes the precision [[3, −1], [−1, 2]], of determinant 5.
    let model = Model::new(|[x], [_], _| [x]).change_cost(|[change]| 0.5 * change * change);
    let mut sampler: Sampler = one_step(&model, backend).steps(2).build().unwrap();
    let estimate = sampler.estimate(&[0.0], 50_000).unwrap();
    assert_within_4_errors("log Z", estimate.log_z, estimate.log_z_error, -0.5 * 5f64.ln());
    let mut plant = Simulator::new(&model, &[0.0], 1.0).unwrap();
    [2.0, 5.0].into_iter().for_each(|u| _ = plant.step(&[u]).unwrap());
    assert_eq!(plant.cost(), 6.5);
}

fn a_constraint_is_a_wall(backend: Backend) {
    // A walk of two steps stays above its start with a chance of 3/8. The start is not checked.
    let walk = || Model::new(|[x], [u], _| [x + u]);
    for model in
        [walk().constraints(|[x], _| x - 1e-9), walk().constraints(|[x], _| [("above", x.gt(0.0))])]
    {
        let estimate = one_step(&model, backend.clone())
            .steps(2)
            .build()
            .unwrap()
            .estimate(&[0.0], 50_000)
            .unwrap();
        assert_within_4_errors("log Z", estimate.log_z, estimate.log_z_error, 0.375f64.ln());
        let mut plant = Simulator::new(&model, &[0.0], 1.0).unwrap();
        [1.0, -2.0, 3.0].into_iter().for_each(|u| _ = plant.step(&[u]).unwrap());
        assert_eq!(plant.breaches(), 1);
    }
}
