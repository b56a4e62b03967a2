//! Choices, Markov problems, trees and their samplers.

mod choices;
mod large_numbers;
mod limits;
mod markov;
mod one_theory;
mod samplers;
mod trees;

use pathsum::decision::rand::{RngExt, SeedableRng};
use pathsum::decision::{ExplicitTree, Random};

use crate::support::assert_close;

#[track_caller]
fn assert_all_close(what: &str, found: &[f64], exact: &[f64]) {
    assert_eq!(found.len(), exact.len(), "{what}");
    for (&found, &exact) in found.iter().zip(exact).filter(|(found, exact)| found != exact) {
        assert_close(what, found, exact, 1e-9 * exact.abs().max(1.0));
    }
}

/// Pearson's test, which a true law fails about three times in 100,000. Rare outcomes are pooled.
#[track_caller]
fn assert_law(what: &str, counts: &[usize], law: &[f64]) {
    let total = counts.iter().sum::<usize>() as f64;
    let mut cells = vec![[0.0; 2]];
    for (&count, &share) in counts.iter().zip(law) {
        assert!(share > 0.0 || count == 0, "{what}: an impossible outcome came up");
        match [count as f64, total * share] {
            cell if cell[1] >= 10.0 => cells.push(cell),
            [count, expected] => cells[0] = [cells[0][0] + count, cells[0][1] + expected],
        }
    }
    cells.retain(|cell| cell[1] >= 5.0);
    let statistic: f64 =
        cells.iter().map(|[count, expected]| (count - expected).powi(2) / expected).sum();
    // Wilson and Hilferty's cube root of χ² is nearly normal.
    let freedom = (cells.len() as f64 - 1.0).max(1.0);
    let limit =
        freedom * (1.0 - 2.0 / (9.0 * freedom) + 4.0 * (2.0 / (9.0 * freedom)).sqrt()).powi(3);
    assert!(
        statistic <= limit,
        "{what}: χ² is {statistic} on {freedom}; {counts:?} against {law:?}"
    );
}

fn tally(outcomes: usize, draws: usize, mut draw: impl FnMut() -> usize) -> Vec<usize> {
    let mut counts = vec![0; outcomes];
    (0..draws).for_each(|_| counts[draw()] += 1);
    counts
}

fn seeded(seeds: u64) -> impl Iterator<Item = Random> {
    (0..seeds).map(Random::seed_from_u64)
}

fn random_prior(random: &mut Random, size: usize) -> Vec<f64> {
    let weights: Vec<f64> = (0..size).map(|_| random.random_range(0.1..1.0)).collect();
    weights.iter().map(|weight| weight / weights.iter().sum::<f64>()).collect()
}

fn random_tree(
    random: &mut Random,
    depth: usize,
    beta: &dyn Fn(&mut Random) -> f64,
) -> ExplicitTree {
    let size = random.random_range(2..4);
    let prior = random_prior(random, size);
    let edge = |prior| {
        let is_leaf = depth == 1 || random.random_bool(0.25);
        let child = if is_leaf { ExplicitTree::LEAF } else { random_tree(random, depth - 1, beta) };
        (prior, random.random_range(-0.3..0.4), child)
    };
    let edges: Vec<_> = prior.into_iter().map(edge).collect();
    ExplicitTree::node(beta(random), edges).unwrap()
}
