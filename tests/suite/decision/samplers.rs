//! Samplers against the exact laws.

use pathsum::decision::rand::RngExt;
use pathsum::decision::{Choice, Edge, ExplicitTree, Rejection, Tree};
use pathsum::tasks::Staircase;

use super::trees::{from_json, leaves};
use super::{assert_law, random_tree, seeded, tally};
use crate::oracle_problems::case;
use crate::support::{assert_fails, assert_within_4_errors};

const DRAWS: usize = 20_000;

fn choice() -> Choice {
    Choice::new(&[0.1, 0.4, 0.3, 0.2], &[0.0, 1.0, 0.5, 2.0]).unwrap()
}

/// Trials are geometric, with a variance of mean² − mean.
#[track_caller]
fn assert_trials(total: u64, draws: usize, mean: f64) {
    assert_within_4_errors(
        "the trials",
        total as f64 / draws as f64,
        ((mean * mean - mean) / draws as f64).sqrt(),
        mean,
    );
}

#[test]
fn rejection_draws_the_posterior_in_the_expected_trials() {
    let (choice, mut sampler) = (choice(), Rejection::new(1));
    // The last takes some 800 trials, and so several blocks and threads.
    for (beta, bound, draws) in
        [(1.7, -0.25, DRAWS), (-0.8, 2.0, DRAWS), (0.0, 9.0, DRAWS), (1.0, -6.0, 3000)]
    {
        let (exact, mut trials) = (choice.solve(beta).unwrap(), 0);
        let counts = tally(4, draws, || {
            let accepted = sampler.choose(choice.proposals(), beta, bound).unwrap();
            trials += accepted.trials;
            accepted.value
        });
        assert_law("rejection", &counts, &exact.posterior);
        assert_trials(trials, draws, (beta * (exact.value - bound)).exp());
    }
}

#[test]
fn a_seed_repeats_whatever_the_threads_do() {
    let run = |seed| {
        let mut sampler = Rejection::new(seed);
        (0..20)
            .map(|_| sampler.action(&Staircase { depth: 80, beta: 0.2 }, &[]).unwrap())
            .collect::<Vec<_>>()
    };
    assert!(run(5) == run(5) && run(5) != run(6));
}

#[test]
fn equalised_coins_have_any_real_power() {
    let (choice, mut sampler) = (choice(), Rejection::new(2));
    for (beta, other) in [
        (0.8, 0.0),
        (0.8, 0.24),
        (0.8, 1.6),
        (-0.6, -1.4),
        (0.8, -0.3),
        (0.5, -0.85),
        (-0.7, 0.9f64),
    ] {
        let margin = if beta * other < 0.0 { 0.5 / beta } else { 0.0 };
        let bound = if other < 0.0 { 2.0 } else { 0.0 } + margin;
        let chance = (-other * (choice.solve(beta).unwrap().value - bound)).exp();
        let counts = tally(2, DRAWS, || {
            sampler.coin(choice.proposals(), beta, [0.0, 2.0], other).unwrap().into()
        });
        assert_law(&format!("from {beta} to {other}"), &counts, &[1.0 - chance, chance]);
    }
}

#[test]
fn the_anytime_forms_have_their_laws() {
    let (choice, mut sampler) = (choice(), Rejection::new(3));
    let exact = choice.solve(1.7).unwrap();
    let fails = (1.0 - (-1.7 * exact.value).exp()).powi(3);
    let mixed: Vec<_> =
        (0..4).map(|i| (1.0 - fails) * exact.posterior[i] + fails * choice.prior()[i]).collect();
    assert_law(
        "cut short",
        &tally(4, DRAWS, || sampler.choose_within(choice.proposals(), 1.7, 0.0, 3).unwrap().value),
        &mixed,
    );

    // The chance that an option is no cheaper than each, less that of its being dearer.
    let best = [(1.0, 0.9), (0.6, 0.2), (0.9, 0.6), (0.2, 0.0)]
        .map(|(a, b): (f64, f64)| a.powi(3) - b.powi(3));
    assert_law(
        "the best of three",
        &tally(4, DRAWS, || sampler.best_of(choice.proposals(), f64::INFINITY, 3).unwrap()),
        &best,
    );
    for beta in [1.7, 0.0, -0.8] {
        let counts = tally(4, 4000, || sampler.best_of(choice.proposals(), beta, 600).unwrap());
        assert_law("Gumbel", &counts, &choice.solve(beta).unwrap().posterior);
    }
}

fn assert_samples_its_paths(name: &str, tree: &ExplicitTree, draws: usize) {
    let ((paths, law), mut sampler): ((Vec<_>, Vec<_>), _) =
        (leaves(tree).into_iter().unzip(), Rejection::new(4));
    let counts = tally(law.len(), draws, || {
        let path = sampler.path(tree).unwrap().value;
        paths.iter().position(|known| *known == path).unwrap()
    });
    assert_law(name, &counts, &law);
    let beta = tree.beta(tree);
    if beta.is_normal() {
        let mean = (beta * (tree.root_value() - tree.bounds(tree)[usize::from(beta < 0.0)])).exp();
        assert_trials(
            (0..draws).map(|_| sampler.action(tree, &[]).unwrap().trials).sum(),
            draws,
            mean,
        );
    }
}

#[test]
fn trees_of_mixed_signs_are_sampled_exactly() {
    for case in ["tree_same_sign", "tree_mixed_sign", "tree_limits"].map(case) {
        assert_samples_its_paths(case.name(), &from_json(&case.0["parameters"]["root"]), 50_000);
    }
    for (seed, mut random) in seeded(24).enumerate() {
        let tree = random_tree(&mut random, 3, &|random| {
            let size = random.random_range(0.8..2.0);
            [0.0, f64::INFINITY, f64::NEG_INFINITY, -size, -size, -size]
                .get(random.random_range(0..10))
                .copied()
                .unwrap_or(size)
        });
        assert_samples_its_paths(&format!("tree {seed}"), &tree, 8000);
    }
}

#[test]
fn a_tree_of_depth_120_is_sampled_without_being_listed() {
    let (tree, mut sampler, mut trials) =
        (Staircase { depth: 120, beta: 0.1 }, Rejection::new(5), 0);
    let counts = tally(4, 30_000, || {
        let accepted = sampler.action(&tree, &[]).unwrap();
        trials += accepted.trials;
        accepted.value
    });
    let weights = [0.0, 1.0, 2.0, 3.0].map(|step: f64| (-0.1 * step / 3.0).exp());
    let sum: f64 = weights.iter().sum();
    assert_law("the first action", &counts, &weights.map(|weight| weight / sum));
    assert_trials(trials, 30_000, (sum / 4.0).powi(-120));
}

/// A staircase of three levels, with βs and bounds of its own.
struct Altered([f64; 3], fn(usize) -> [f64; 2]);

const STAIRS: Staircase = Staircase { depth: 3, beta: 1.0 };

impl Tree for Altered {
    type Node = usize;

    fn root(&self) -> usize {
        0
    }

    fn edges(&self, level: &usize) -> impl IntoIterator<Item = Edge> {
        STAIRS.edges(level)
    }

    fn child(&self, level: &usize, _: usize) -> usize {
        level + 1
    }

    fn beta(&self, &level: &usize) -> f64 {
        self.0[level]
    }

    fn bounds(&self, &level: &usize) -> [f64; 2] {
        self.1(level)
    }
}

#[test]
fn broken_bounds_and_the_cap_are_errors() {
    let (choice, mut sampler) = (choice(), Rejection::new(6).most_draws(100_000));
    let mut often = |tree: Altered| (0..200).try_for_each(|_| sampler.action(&tree, &[]).map(drop));
    assert_fails(
        often(Altered([1.0; 3], |level| [[0.0, 0.0, 0.5][level], 9.0])),
        "lower bound of node root.",
    );
    assert_fails(
        often(Altered([-1.0; 3], |_| [0.0, f64::INFINITY])),
        "upper bound of node root must be finite",
    );
    assert_fails(
        often(Altered([1.0, -1.0, -1.0], |level| [0.0, 3.0 - level as f64])),
        "0.5/|beta|",
    );
    often(Altered([1.0, -1.0, -1.0], |level| [[-0.5, -0.5, 0.0][level], 3.0 - level as f64]))
        .unwrap();
    assert_fails(
        sampler.action(&Staircase { depth: 120, beta: 5.0 }, &[]),
        "cap on draws was reached at ",
    );
    assert_fails(
        (0..200).try_for_each(|_| sampler.choose(choice.proposals(), 1.0, 0.3).map(drop)),
        "no lower than the bound",
    );
    assert_fails(sampler.choose(choice.proposals(), 1.0, -100.0), "cap on draws");
    assert_fails(sampler.choose(|_| ((), f64::NAN), 1.0, 0.0), "NaN");
    assert_fails(sampler.choose(choice.proposals(), f64::INFINITY, 0.0), "beta");
    assert_fails(sampler.best_of(choice.proposals(), 1.0, 0), "draws");
}

/// Two moves, and an estimate of what follows each.
struct CutOff;

impl Tree for CutOff {
    type Node = Option<usize>;

    fn root(&self) -> Option<usize> {
        None
    }

    fn edges(&self, node: &Option<usize>) -> impl IntoIterator<Item = Edge> {
        std::iter::repeat_n(Edge { prior: 0.5, cost: 0.0 }, if node.is_none() { 2 } else { 0 })
    }

    fn child(&self, _: &Option<usize>, edge: usize) -> Option<usize> {
        Some(edge)
    }

    fn beta(&self, _: &Option<usize>) -> f64 {
        1.0
    }

    fn bounds(&self, _: &Option<usize>) -> [f64; 2] {
        [0.0, 2.0]
    }

    fn value(&self, node: &Option<usize>) -> Option<f64> {
        node.map(|edge| 2.0 * edge as f64)
    }
}

#[test]
fn known_values_count_in_sampling_as_in_solving() {
    let (mut sampler, first) = (Rejection::new(7), 1.0 / (1.0 + (-2f64).exp()));
    super::assert_all_close(
        "solved",
        &pathsum::decision::solve(&CutOff, &[]).unwrap().posterior,
        &[first, 1.0 - first],
    );
    assert_law(
        "sampled",
        &tally(2, DRAWS, || sampler.action(&CutOff, &[]).unwrap().value),
        &[first, 1.0 - first],
    );
}
