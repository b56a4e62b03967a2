//! Each way of weighing, against the same sum made by hand from the round's own paths.

use pathsum::{Backend, Command, Temperature, Weights};

use super::{integrator, one_step};
use crate::support::assert_close;

on_every_backend!(
    each_curve_gives_its_weighted_mean,
    temperatures_meet_their_goals,
    a_few_live_paths_are_still_told_apart,
);

/// A command, and the control and the gap of each of its paths, best first.
fn round(
    backend: &Backend,
    weights: Weights,
    temperature: Temperature,
    paths: usize,
) -> (Command, Vec<[f64; 2]>) {
    let model = integrator().terminal(|[x]| 3.0 * (x - 0.7).abs() + x.max(0.7));
    let builder = one_step(&model, backend.clone()).weights(weights).temperature(temperature);
    let mut controller = builder.samples(paths).build().unwrap();
    let command = controller.step(&[0.0]).unwrap().clone();
    let all = controller.diagnostics(paths).unwrap().best_paths;
    (command, all.iter().map(|path| [path.controls[0][0], path.score - all[0].score]).collect())
}

fn each_curve_gives_its_weighted_mean(backend: Backend) {
    type Weight = fn(usize, f64) -> f64;
    let curves: [(Weights, Weight); 7] = [
        (Weights::Exponential, |_, x| (-x).exp()),
        (Weights::Tsallis(1.0), |_, x| (-x).exp()),
        (Weights::Tsallis(0.5), |_, x| (1.0 - 0.5 * x).max(0.0).powi(2)),
        (Weights::Tsallis(2.0), |_, x| 1.0 / (1.0 + x)),
        (Weights::Elite(37), |rank, _| f64::from(rank < 37)),
        (Weights::Elite(1 << 20), |_, _| 1.0),
        (Weights::Best, |rank, _| f64::from(rank == 0)),
    ];
    for ((weights, weight), paths) in
        curves.into_iter().flat_map(|curve| [(curve, 301), (curve, 9001)])
    {
        let is_by_rank = matches!(weights, Weights::Elite(_) | Weights::Best);
        let temperature = if is_by_rank { Temperature::Auto } else { 0.4.into() };
        let (command, samples) = round(&backend, weights, temperature, paths);
        let w: Vec<_> =
            samples.iter().enumerate().map(|(rank, [_, gap])| weight(rank, gap / 0.4)).collect();
        let sum: f64 = w.iter().sum();
        let mean = w.iter().zip(&samples).map(|(w, [u, _])| w * u).sum::<f64>() / sum;
        let ess = sum * sum / w.iter().map(|w| w * w).sum::<f64>();
        let kl =
            w.iter().filter(|&&w| w > 0.0).map(|w| w / sum * (paths as f64 * w / sum).ln()).sum();
        // Each cost is rounded to f32 by a few parts in 10⁷ of about 10 temperatures.
        assert_close(&format!("{weights:?}"), command.control[0], mean, 1e-5);
        assert_close("the ESS", command.search.ess / ess, 1.0, 1e-5);
        assert_close("the KL", command.search.kl, kl, 1e-5);
        assert_eq!(command.search.free_energy.is_some(), weights == Weights::Exponential);
    }
}

fn temperatures_meet_their_goals(backend: Backend) {
    for weights in [Weights::Exponential, Weights::Tsallis(0.3), Weights::Tsallis(1.5)] {
        for ess in [1.5, 20.0, 900.0] {
            let search = round(&backend, weights, Temperature::Ess(ess), 1000).0.search;
            assert_close("the ESS", search.ess / ess, 1.0, 1e-4);
        }
        for nats in [0.05, 1.0, 5.0] {
            let search = round(&backend, weights, Temperature::Information(nats), 1000).0.search;
            assert_close("the information", search.kl, nats, 1e-4);
        }
    }
    assert_close(
        "the default ESS",
        round(&backend, Weights::Exponential, Temperature::Auto, 1024).0.search.ess,
        12.0,
        1e-3,
    );
    for paths in [1, 2, 3] {
        let search = round(&backend, Weights::Exponential, Temperature::Ess(50.0), paths).0.search;
        assert_close("the ESS of too few paths", search.ess, paths as f64, 1e-3);
    }
}

fn a_few_live_paths_are_still_told_apart(backend: Backend) {
    let model = integrator().terminal(|[x]| x).constraints(|[x], _| x - 2.0);
    let mut controller =
        one_step(&model, backend).temperature(Temperature::Ess(200.0)).build().unwrap();
    let search = controller.step(&[0.0]).unwrap().search;
    let live = (search.samples - search.dead) as f64;
    assert!((10.0..50.0).contains(&live));
    assert_close("the ESS", search.ess, live / 2.0, 1e-2);
}
