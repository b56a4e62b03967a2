//! Costs from 10⁻³⁰ to 10³⁰, temperatures from 10⁻⁶ to 10⁶, and 10¹² added to every cost.

use std::f64::consts::LN_2;

use pathsum::decision::{Choice, ExplicitTree, MarkovProblem, Rejection, solve};

use super::markov::corridor;
use super::{assert_all_close, assert_law, tally};
use crate::support::{assert_close, assert_fails};

/// Eighths, which stay exact beside [`SHIFT`]. In a corridor, one cycle is the cheapest.
const COSTS: [f64; 8] = [0.5, 1.0, 0.375, 0.25, 0.875, 0.625, 0.125, 0.75];
const SHIFT: f64 = 1e12;

/// Each size of cost with each α.
fn extremes() -> impl Iterator<Item = (f64, f64)> {
    (-10..=10).flat_map(|power| [1e-6, 1.0, 1e6].map(|alpha| (1e3f64.powi(power), alpha)))
}

#[test]
fn a_choice_has_its_closed_form_at_any_scale() {
    for (size, alpha) in extremes() {
        let (choice, x) = (Choice::uniform(&[0.0, size]).unwrap(), size / alpha);
        let (share, log_z) = (1.0 / (1.0 + x.exp()), ((-x).exp_m1() / 2.0).ln_1p());
        let kl = if x < 2e-3 { x * x / 8.0 * (1.0 - x * x / 8.0) } else { -log_z - x * share };
        let d = choice.solve(1.0 / alpha).unwrap();
        assert_all_close(
            &format!("a cost of {size:e} at {alpha:e}"),
            &[d.posterior[1], -d.value / (alpha * log_z), d.kl / kl, d.search_cost / (alpha * kl)],
            &[share, 1.0, 1.0, 1.0],
        );
        let half = choice.solve(choice.beta_for_information(LN_2 / 2.0).unwrap()).unwrap();
        assert_all_close("half a bit", &[half.kl], &[LN_2 / 2.0]);
    }
}

#[test]
fn markov_values_scale_with_the_costs() {
    let walk = corridor(COSTS.len());
    let solve = |size: f64, alpha: f64| {
        let costs = COSTS.map(|cost| size * cost);
        let problem = MarkovProblem::new(&walk, &costs, alpha).unwrap();
        let (finite, average) = (problem.first_values(&costs, 5), problem.average_cost().unwrap());
        let all = [
            problem.first_exit(&[0]).unwrap(),
            finite.unwrap(),
            average.values,
            vec![average.rate],
        ];
        all.concat().into_iter().map(|value| value / size).collect::<Vec<_>>()
    };
    for (size, alpha) in extremes() {
        // Far enough out, it is Bellman's problem or the plain expectation.
        let alike = match alpha / size {
            ..1e-13 => 0.0,
            1e13.. => 1e100,
            ratio => ratio,
        };
        assert_all_close(
            &format!("{size:e} at {alpha:e}"),
            &solve(size, alpha),
            &solve(1.0, alike),
        );
    }
}

#[test]
fn a_constant_in_every_cost_moves_only_the_values() {
    let (walk, shifted) = (corridor(COSTS.len()), COSTS.map(|cost| cost + SHIFT));
    let rounding = SHIFT * f64::EPSILON;
    for alpha in [1e-6, 1.0, 1e6] {
        let [near, far] = [COSTS, shifted].map(|costs| Choice::uniform(&costs).unwrap());
        assert_eq!(near.beta_for_information(0.3), far.beta_for_information(0.3));
        let [near, far] = [near, far].map(|choice| choice.solve(1.0 / alpha).unwrap());
        assert_close("the value", far.value - SHIFT, near.value, rounding);
        assert_eq!(
            (far.posterior, far.kl, far.search_cost),
            (near.posterior, near.kl, near.search_cost)
        );

        let problems =
            [&COSTS, &shifted].map(|costs| MarkovProblem::new(&walk, costs, alpha).unwrap());
        let [near, far] = problems.each_ref().map(|problem| problem.average_cost().unwrap());
        assert_close("the rate", far.rate - SHIFT, near.rate, rounding);
        assert_all_close("the relative values", &far.values, &near.values);
        let [near, far] = problems.map(|problem| problem.first_values(&[0.0; 8], 4).unwrap());
        for (near, far) in near.into_iter().zip(far) {
            // A value of four shifts is rounded on its way to an exponent, and on its way back.
            assert_close("a value", far - 4.0 * SHIFT, near, 16.0 * rounding);
        }
    }
}

#[test]
fn samplers_keep_their_laws_beside_a_constant() {
    // The costs are one rounding apart.
    let (step, mut sampler) = (SHIFT.next_up() - SHIFT, Rejection::new(0));
    let (choice, beta) = (Choice::uniform(&[SHIFT, SHIFT + step]).unwrap(), 1.0 / step);
    let (law, proposals) = ([-1f64, 1.0].map(|x| 1.0 / (1.0 + x.exp())), choice.proposals());
    let tree = ExplicitTree::node(
        beta,
        choice.costs().iter().map(|&cost| (0.5, cost, ExplicitTree::LEAF)),
    );
    let tree = tree.unwrap();
    assert_all_close("a tree's posterior", &solve(&tree, &[]).unwrap().posterior, &law);
    assert_law("action", &tally(2, 5000, || sampler.action(&tree, &[]).unwrap().value), &law);
    assert_law(
        "choose",
        &tally(2, 5000, || sampler.choose(&proposals, beta, SHIFT).unwrap().value),
        &law,
    );
    assert_law(
        "best_of",
        &tally(2, 5000, || sampler.best_of(&proposals, beta, 200).unwrap()),
        &law,
    );
    assert_fails(sampler.choose(&proposals, 1.0, SHIFT + 0.5), "no lower than the bound");
}

#[test]
fn nan_and_minus_infinity_are_refused_as_costs() {
    let walk = corridor(2);
    let problem = MarkovProblem::new(&walk, &[0.0; 2], 1.0).unwrap();
    for bad in [f64::NAN, f64::NEG_INFINITY] {
        assert_fails(Choice::uniform(&[0.0, bad]), "option 1");
        assert_fails(MarkovProblem::new(&walk, &[0.0, bad], 1.0), "state 1");
        assert_fails(problem.finite_horizon(&[0.0, bad], 1), "state 1");
        assert_fails(problem.policy(0, &[0.0, bad]), "state 1");
        assert_fails(ExplicitTree::node(1.0, [(1.0, bad, ExplicitTree::LEAF)]), "each cost");
        assert_fails(Rejection::new(0).best_of(|_| ((), bad), 1.0, 1), "the cost of a proposal");
    }
}
