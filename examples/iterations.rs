//! The three iterations on one small problem, where each has a closed form and they all differ.

use pathsum::{Iteration, Model, Sampler};
use pathsum_plot::Panel;

const ALPHA: f64 = 0.5;
const STIFFNESS: f64 = 0.5;
const SPREAD: f64 = 0.8;
const START: f64 = 3.0;
const SAMPLES: usize = 20_000;
const R: f64 = STIFFNESS * SPREAD * SPREAD / ALPHA;

/// The mean of the state after the step, in round j.
fn exact(iteration: Iteration, j: f64) -> f64 {
    match iteration {
        Iteration::AdaptProposal => START / (1.0 + R),
        Iteration::PosteriorBecomesPrior => START / (1.0 + j * R),
        Iteration::MeanBecomesPrior => START / (1.0 + R).powf(j),
    }
}

fn main() -> anyhow::Result<()> {
    let model = Model::new(|[x], [u], _t| [x + u]).terminal(|[x]| STIFFNESS * x * x / 2.0);
    let mut means = Panel::new("The mean end: exact lines, sampled dots", "round", "start + ⟨u⟩");
    let mut shares = Panel::new("The paths that count", "round", "ESS / paths");

    for (label, iteration) in [
        ("adapt the proposal", Iteration::AdaptProposal),
        ("posterior becomes prior", Iteration::PosteriorBecomesPrior),
        ("mean becomes prior", Iteration::MeanBecomesPrior),
    ] {
        let mut sampler =
            Sampler::builder(&model).alpha(ALPHA).noise(SPREAD).dt(1.0).steps(1).build()?;
        let (mut ends, mut ess) = (vec![], vec![]);
        for round in (1..=8).map(f64::from) {
            let estimate = sampler.iterate(iteration, &[START], SAMPLES)?;
            ends.push((round, START + estimate.control[0], estimate.control_error[0]));
            ess.push((round, estimate.ess / SAMPLES as f64));
        }
        let rounds = (10..=80).map(|tenths| f64::from(tenths) / 10.0);
        means = means.line(label, rounds.map(|j| (j, exact(iteration, j)))).estimates(label, ends);
        shares = shares.curve(label, ess);
    }

    pathsum_plot::save("iterations.png", "Three iterations", 2, &[means, shares])?;
    println!("wrote iterations.png");
    Ok(())
}
