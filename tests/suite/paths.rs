//! Replaying paths, and drawing them from the posterior.

use pathsum::{Backend, Model, Simulator};

use crate::support::{assert_close, assert_within_4_errors, one_step, particle, particle_sampler};

on_every_backend!(a_path_replays_from_its_index, drawn_paths_follow_the_posterior);

fn a_path_replays_from_its_index(backend: Backend) {
    let mut sampler = particle_sampler(backend).proposal_mean(&[[-0.4]]).seed(5).build().unwrap();
    sampler.estimate(&[1.0], 10).unwrap();
    let score = sampler.scores(&[1.0], 500).unwrap()[321];
    let path = sampler.replay(&[1.0], score.id).unwrap();
    assert_eq!((score.id.round, score.id.index, sampler.round()), (1, 321, 2));
    assert_close("the cost", path.score.cost, score.cost, 1e-5);
    assert_close("the log-weight", path.score.log_weight, score.log_weight, 1e-5);

    let mut plant = Simulator::new(&particle(), &[1.0], 0.2).unwrap();
    for (control, state) in path.controls.iter().zip(&path.states[1..]) {
        assert_close("a state", plant.step(control).unwrap()[0], state[0], 1e-12);
    }
    assert_close(
        "the simulated cost",
        plant.cost() + plant.state()[0].powi(2),
        path.score.cost,
        1e-12,
    );
}

fn drawn_paths_follow_the_posterior(backend: Backend) {
    // The posterior of the end is the upper half of N(0, ½). The run takes three slices.
    let model = Model::new(|[x], [u], _| [x + u])
        .terminal(|[x]| x.lt(0.0).select(f64::INFINITY, 0.5 * x * x));
    let (samples, count) = (2_500_000, 4000);
    let paths = one_step(&model, backend).build().unwrap().draw(&[0.0], samples, count).unwrap();
    let mean =
        |of: &dyn Fn(&pathsum::Path) -> f64| paths.iter().map(of).sum::<f64>() / count as f64;
    let error = |variance: f64| (variance / count as f64).sqrt();
    let half_normal_mean = std::f64::consts::PI.sqrt().recip();
    assert!(paths.len() == count && paths.iter().all(|path| path.states[1][0] >= 0.0));
    assert_within_4_errors(
        "the end",
        mean(&|p| p.states[1][0]),
        error(0.5 - half_normal_mean.powi(2)),
        half_normal_mean,
    );
    assert_within_4_errors("its square", mean(&|p| p.states[1][0].powi(2)), error(0.5), 0.5);
    assert_within_4_errors(
        "the index",
        mean(&|p| f64::from(p.score.id.index) / samples as f64),
        error(1.0 / 12.0),
        0.5,
    );
}

#[test]
fn a_cost_below_its_bound_is_reported_as_it_is() {
    let model = Model::new(|[x], [_], _| [x]).terminal(|[x]| x);
    let mut sampler = one_step(&model, Backend::Cpu).alpha(4.0).build().unwrap();
    crate::support::assert_fails(sampler.draw_exactly(&[3.0], 5.0, 1, 10), "but is 3");
}

#[test]
fn a_refused_call_uses_no_round_and_an_interrupted_one_does() {
    let mut sampler = particle_sampler(Backend::Cpu).build().unwrap();
    assert!(sampler.estimate(&[f64::NAN], 10).is_err() && sampler.round() == 0);
    let outcome = pathsum::interruptible(|| true, || sampler.estimate(&[1.0], 1 << 30));
    assert_eq!((outcome, sampler.round()), (Err(pathsum::Error::Interrupted), 1));
}
