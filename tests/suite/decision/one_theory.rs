//! The discrete and the continuous halves, on the same problems.

use pathsum::decision::{MarkovProblem, Transitions};
use pathsum::{Backend, Model};

use super::{assert_law, tally};
use crate::oracle_problems::case;
use crate::support::{
    PARTICLE, assert_close, assert_fails, assert_within_4_errors, mean_and_error, one_step,
    particle_sampler,
};

on_every_backend!(a_fine_grid_agrees_with_the_path_sampler, paths_are_drawn_exactly_by_rejection);

fn a_fine_grid_agrees_with_the_path_sampler(backend: Backend) {
    // A step spreads over five cells or more, where sums on the grid are exact to rounding.
    let (alpha, sigma, dt, steps, spacing) = (0.6, 1.1, 0.05, 20, 0.02);
    let model =
        pathsum::Diffusion::new(|[x], _| [-0.8 * x.sin()], |[x], _| [[1.0 + 0.5 * x.tanh()]])
            .cost(|[x], _| 0.75 * (x - 0.8).square())
            .terminal(|[x]| 1.5 * (x - 0.8).square());
    let builder = pathsum::Sampler::builder(&model).alpha(alpha).sigma(sigma).dt(dt).steps(steps);
    let estimate = builder.backend(backend).build().unwrap().estimate(&[-0.4], 400_000).unwrap();

    let grid: Vec<f64> = (0..=600).map(|i| spacing * f64::from(i) - 6.0).collect();
    let (drift, gain) = (|x: f64| x - 0.8 * x.sin() * dt, |x: f64| 1.0 + 0.5 * x.tanh());
    let row = |&x: &f64| {
        let density = |y: &f64| {
            (-0.5 * ((y - drift(x)) / (gain(x) * sigma * (alpha * dt).sqrt())).powi(2)).exp()
        };
        let sum: f64 = grid.iter().map(density).sum();
        grid.iter().map(|y| density(y) / sum).collect::<Vec<_>>()
    };
    let passive = Transitions::from_dense(&grid.iter().map(row).collect::<Vec<_>>()).unwrap();
    let [costs, terminal] =
        [0.75 * dt, 1.5].map(|k| grid.iter().map(|x| k * (x - 0.8).powi(2)).collect::<Vec<_>>());
    let (problem, start) = (MarkovProblem::new(&passive, &costs, alpha).unwrap(), 280);
    let values = problem.finite_horizon(&terminal, steps).unwrap();
    let next: f64 =
        problem.policy(start, &values[1]).unwrap().iter().map(|&(y, share)| share * grid[y]).sum();

    println!(
        "V: {:.4} on the grid, {:.4} ± {:.4} by paths",
        values[0][start], estimate.value, estimate.value_error
    );
    assert_within_4_errors("V", estimate.value, estimate.value_error, values[0][start]);
    let control = (next - drift(-0.4)) / (gain(-0.4) * dt);
    assert_within_4_errors("the control", estimate.control[0], estimate.control_error[0], control);
}

fn paths_are_drawn_exactly_by_rejection(backend: Backend) {
    // Every path pays 0.1 for its start.
    let mut sampler = particle_sampler(backend.clone()).build().unwrap();
    let drawn = sampler.draw_exactly(&[1.0], 0.1, 20_000, 1 << 20).unwrap();
    let (mean, error) = mean_and_error(drawn.paths.iter().map(|path| path.controls[0][0]));
    assert_within_4_errors("the first control", mean, error, PARTICLE.1);
    let trials = (-PARTICLE.0 - 0.2).exp();
    assert_within_4_errors(
        "the trials",
        drawn.trials as f64 / 2e4,
        ((trials * trials - trials) / 2e4).sqrt(),
        trials,
    );
    assert_fails(sampler.draw_exactly(&[1.0], 0.5, 100, 1 << 20), "no lower than the bound");
    assert_fails(
        sampler.draw_exactly(&[1.0], -50.0, 1, 5000),
        "only 0 of 1 paths were accepted in 5000",
    );

    let offset =
        Model::new(|[x], [u], _| [x + u]).terminal(|[x]| x.gt(0.0).select(20_001.0, 20_000.0));
    assert_fails(
        one_step(&offset, backend.clone()).build().unwrap().draw_exactly(
            &[0.0],
            20_001.0,
            50,
            1000,
        ),
        "bound",
    );

    let well = case("toy_potential_well");
    let model =
        Model::new(|[x], [u], _| [x + u]).terminal(|[x]| x.gt(0.0).select(well.get("delta"), 0.0));
    let mut sampler = one_step(&model, backend).alpha(well.get("alpha")).build().unwrap();
    let mut paths = sampler.draw_exactly(&[0.0], 0.0, 5000, 1 << 20).unwrap().paths.into_iter();
    assert_law(
        "the well",
        &tally(2, 5000, || (paths.next().unwrap().states[1][0] > 0.0).into()),
        &well.expected("posterior"),
    );
    assert_close(
        "no paths",
        sampler.draw_exactly(&[0.0], 0.0, 0, 1).unwrap().trials as f64,
        0.0,
        0.0,
    );
}
