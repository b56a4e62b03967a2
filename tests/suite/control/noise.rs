//! Each kind of noise has the law that it claims.

use pathsum::{Backend, Controller, ControllerBuilder, Model, Sampling, Status, Temperature};

use super::{integrator, one_step};
use crate::support::{assert_close, assert_within_4_errors, mean_and_error};

on_cpu_and_gpu!(
    each_kind_has_its_covariance,
    heavy_tails_keep_the_variance,
    pairs_and_lattices_lower_the_error_without_bias,
    annealing_shrinks_each_round,
    the_covariance_adapts_to_the_cost,
    adapted_noise_still_explores,
    a_candidate_is_taken_when_it_is_best,
);

const STEPS: usize = 21;

fn free(backend: &Backend, sampling: Sampling) -> ControllerBuilder<1, 2> {
    let model = Model::new(|[x], [_, _], _| [x]);
    one_step(&model, backend.clone()).dt(0.1).horizon(STEPS).sampling(sampling).samples(20_000)
}

/// The perturbations of a cycle's last round: path, step, control.
fn perturbations(controller: &mut Controller) -> Vec<Vec<Vec<f64>>> {
    controller.step(&[0.0]).unwrap();
    let paths = controller.diagnostics(usize::MAX).unwrap().best_paths;
    // With a flat cost the paths stay in order, and the third is the plan itself.
    let plan = paths[2].controls.clone();
    let less_plan = |(row, plan): (&Vec<f64>, &Vec<f64>)| vec![row[0] - plan[0], row[1] - plan[1]];
    paths.iter().map(|path| path.controls.iter().zip(&plan).map(less_plan).collect()).collect()
}

#[track_caller]
fn assert_mean(all: &[Vec<Vec<f64>>], of: impl Fn(&[Vec<f64>]) -> f64, exact: f64) {
    let (mean, error) = mean_and_error(all.iter().map(|path| of(path)));
    assert_within_4_errors("a moment", mean, error, exact);
}

fn each_kind_has_its_covariance(backend: Backend) {
    let draw = |sampling| {
        perturbations(
            &mut free(&backend, sampling).noise([[1.0, 0.0], [0.6, 0.3]]).build().unwrap(),
        )
    };
    let (white, correlated, knots) =
        (Sampling::white(), Sampling::correlated(0.5), Sampling::knots(5));
    // Knots are five steps apart, and independent.
    for (sampling, lagged) in
        [(white, 0.0), (correlated, (-1f64).exp()), (knots, 0.0), (Sampling::knots(1), 1.0)]
    {
        let all = draw(sampling);
        for step in [0, 7, 20] {
            assert_mean(&all, |u| u[step][0], 0.0);
            assert_mean(&all, |u| u[step][0].powi(2), 1.0);
            assert_mean(&all, |u| u[step][0] * u[step][1], 0.6);
            assert_mean(&all, |u| u[step][1].powi(2), 0.45);
        }
        assert_mean(&all, |u| u[5][0] * u[10][0], lagged);

        let all = draw(sampling.on_rate(true));
        assert_mean(&all, |u| u.iter().map(|u| u[0] * u[0]).sum::<f64>() / STEPS as f64, 1.0);
        let all = draw(sampling.taper(0.25));
        for (step, exact) in [(0, 0.0625), (10, 0.25), (20, 1.0)] {
            assert_mean(&all, |u| u[step][0].powi(2), exact);
        }
    }
    // A random walk's variance grows with the step, and its mean over 21 steps is 11 times the first.
    assert_mean(&draw(white.on_rate(true)), |u| u[3][0] * u[15][0], 4.0 / 11.0);
    let roughness = |u: &[Vec<f64>]| {
        u.windows(2).map(|pair| (pair[1][0] - pair[0][0]).powi(2)).sum::<f64>() / 20.0
    };
    assert!(mean_and_error(draw(knots).iter().map(|path| roughness(path))).0 < 0.15);
}

fn heavy_tails_keep_the_variance(backend: Backend) {
    for base in [Sampling::white(), Sampling::knots(4)] {
        let all = perturbations(&mut free(&backend, base.heavy_tails(0.4)).build().unwrap());
        assert_mean(&all, |u| u[3][0].powi(2), 1.0);
        assert_mean(
            &all,
            |u| u[3][0].abs(),
            (-0.08f64).exp() * (2.0 / std::f64::consts::PI).sqrt(),
        );
        assert_mean(&all, |u| u[3][0].powi(4), 3.0 * 0.64f64.exp());
    }
}

fn pairs_and_lattices_lower_the_error_without_bias(backend: Backend) {
    // From 1, with a prior N(0, 1) and λ = 4, the mean control is −1/5.
    let model = integrator().terminal(|[x]| 0.5 * x * x);
    for base in [Sampling::white(), Sampling::knots(1)] {
        let error_of = |sampling| {
            let builder = one_step(&model, backend.clone()).sampling(sampling).temperature(4.0);
            let mut controller = builder.samples(4096).build().unwrap();
            let (mean, error) = mean_and_error((0..60).map(|_| {
                controller.reset();
                controller.step(&[1.0]).unwrap().control[0]
            }));
            // Up to two paths are the plan itself, which adds at most this.
            assert_close("the mean", mean, -0.2, 4.0 * error + 0.2 * 2.0 * 1.2 / 4096.0);
            error
        };
        let plain = error_of(base);
        assert!(error_of(base.antithetic(true)) < 0.6 * plain);
        assert!(error_of(base.low_discrepancy(true)) < 0.1 * plain);
        assert!(error_of(base.low_discrepancy(true).antithetic(true)) < 0.1 * plain);
    }
    let all = perturbations(
        &mut free(&backend, Sampling::default().antithetic(true)).samples(100).build().unwrap(),
    );
    assert!(all.chunks(2).all(|pair| pair[0][9][1] == -pair[1][9][1]));
}

fn annealing_shrinks_each_round(backend: Backend) {
    let mut controller = free(&backend, Sampling::white().anneal(0.5)).rounds(3).build().unwrap();
    for _ in 0..2 {
        assert_mean(&perturbations(&mut controller), |u| u[4][1].powi(2), 0.0625);
    }
}

fn the_covariance_adapts_to_the_cost(backend: Backend) {
    // Only the sum of the controls costs, so under N(0, I) and λ = 1 its variance falls from 2 to 2/5.
    let model = Model::new(|[x], [_, _], _| [x]).cost(|_, [a, b], _| (a + b).square());
    for base in [Sampling::white(), Sampling::knots(1)] {
        let builder = one_step(&model, backend.clone()).sampling(base.adapt(1.0)).temperature(1.0);
        let mut controller = builder.samples(100_000).rounds(2).build().unwrap();
        controller.step(&[0.0]).unwrap();
        let paths = controller.diagnostics(usize::MAX).unwrap().best_paths;
        // The floor adds 0.0025 to each variance. The first round's error is about as large again.
        for (sign, exact) in [(1.0, 0.405), (-1.0, 2.005)] {
            let squares =
                paths.iter().map(|path| (path.controls[0][0] + sign * path.controls[0][1]).powi(2));
            let (variance, error) = mean_and_error(squares);
            // A quarter of the paths keep the noise that was set.
            assert_within_4_errors("a variance", variance, 2.0 * error, 0.75 * exact + 0.25 * 2.0);
        }
    }
}

fn adapted_noise_still_explores(backend: Backend) {
    // After 100 calm cycles, a deeper well opens thirty times the adapted noise away.
    let model = Model::new(|[x], [_], _| [x])
        .cost(|_, [u], t| (t.gt(99.5) & (u - 1.5).abs().lt(0.3)).select(-1.0, u.abs()));
    let mut controller =
        one_step(&model, backend).sampling(Sampling::knots(1).adapt(0.2)).build().unwrap();
    let commands: Vec<_> = (0..=100).map(|_| controller.step(&[0.0]).unwrap().control[0]).collect();
    assert!(
        commands[99].abs() < 0.01 && (commands[100] - 1.5).abs() < 0.3,
        "{:?}",
        &commands[99..]
    );
}

fn a_candidate_is_taken_when_it_is_best(backend: Backend) {
    let model = integrator().arrival_cost(|[x], t| (x - 50.0 * t).abs());
    for sampling in [Sampling::default(), Sampling::white().antithetic(true)] {
        let builder = one_step(&model, backend.clone()).horizon(5).sampling(sampling).candidates(2);
        let mut controller = builder.temperature(Temperature::Fixed(1.0)).build().unwrap();
        controller.set_candidate(0, &[[-50.0]]).unwrap();
        controller.set_candidate(1, &[[50.0]]).unwrap();
        let command = controller.step(&[0.0]).unwrap();
        assert_eq!((command.status, command.search.free_energy), (Status::Ok, None));
        command.plan.iter().for_each(|row| assert_close("the plan", row[0], 50.0, 1e-9));
    }
}
