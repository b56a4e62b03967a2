import pickle

import numpy as np
import pytest
import scipy.sparse
import scipy.stats

import pathsum as ps
from pathsum.decision import Choice, ExplicitTree, MarkovProblem, Rejection, Tree, solve

PRIOR, COSTS = np.array([0.1, 0.4, 0.3, 0.2]), np.array([0.0, 1.0, 0.5, 2.0])


def posterior(beta):
    return PRIOR * np.exp(-beta * COSTS) / (PRIOR @ np.exp(-beta * COSTS))


def assert_follows(picks, law):
    counts = np.bincount(picks, minlength=len(law))
    assert scipy.stats.chisquare(counts, len(picks) * law).pvalue > 1e-4


def test_a_choice_is_a_softmax():
    choice = pickle.loads(pickle.dumps(Choice(PRIOR, COSTS)))
    decision = pickle.loads(pickle.dumps(choice.solve(1.5)))
    np.testing.assert_allclose(decision.posterior, posterior(1.5))
    np.testing.assert_allclose(choice.equivalent(1.5, -2).solve(-2).posterior, posterior(1.5))
    np.testing.assert_allclose(choice.posterior_as_prior(1).solve(1).posterior, posterior(2))
    assert choice.beta_for_information(decision.kl) == pytest.approx(1.5)
    assert [own.cost for own in choice.frontier(2)] == pytest.approx([PRIOR @ COSTS, 0])
    assert Choice.uniform([1, 3]).solve(0).value == 2


def test_samplers_follow_the_posterior_from_a_choice_or_a_function():
    def propose(random):
        option = random.choice(4, p=PRIOR)
        return option, COSTS[option]

    sampler = Rejection(seed=1)
    for proposal in [Choice(PRIOR, COSTS), propose]:
        assert_follows(
            [sampler.choose(proposal, 1.5, 0).value for _ in range(1000)], posterior(1.5)
        )
        assert_follows(
            [sampler.choose_within(proposal, 1.5, 0, 0).value for _ in range(300)], PRIOR
        )
        assert sampler.best_of(proposal, np.inf, 300) == 0
        coins = [int(sampler.coin(proposal, 1, (0, 2), 1)) for _ in range(500)]
        assert_follows(coins, np.array([1, 0]) + np.array([-1, 1]) * (PRIOR @ np.exp(-COSTS)))
    with pytest.raises(ZeroDivisionError):
        sampler.best_of(lambda random: 1 / 0, 1, 10_000)
    with pytest.raises(ps.NumericalError, match="cap on draws"):
        Rejection(most_draws=10).choose(Choice(PRIOR, COSTS), 1, -50)


@pytest.mark.parametrize(
    "kind", [np.asarray, scipy.sparse.csr_array, scipy.sparse.csc_matrix, scipy.sparse.coo_array]
)
def test_markov_problems_are_linear_in_the_desirability(kind):
    random = np.random.default_rng(0)
    moves = random.random((8, 8)) * (random.random((8, 8)) < 0.4) + np.roll(np.eye(8), 1, axis=1)
    moves, costs = moves / moves.sum(axis=1, keepdims=True), random.random(8)
    problem, linear = MarkovProblem(kind(moves), costs, 2), np.exp(-costs / 2)[:, None] * moves

    values = problem.finite_horizon(np.zeros(8), 3)
    np.testing.assert_allclose(
        np.exp(-values[0] / 2), np.linalg.matrix_power(linear, 3).sum(axis=1)
    )
    np.testing.assert_allclose(problem.first_values(np.zeros(8), 3), values[0])
    assert problem.average_cost().rate == pytest.approx(
        -2 * np.log(abs(np.linalg.eigvals(linear)).max())
    )
    assert len(problem.sample_path(0, values)) == 4

    values = problem.first_exit(np.array([7]))
    np.testing.assert_allclose(np.exp(-values[:7] / 2), linear[:7] @ np.exp(-values / 2))
    assert problem.sample_path(0, values, exits=[7])[-1] == 7
    assert problem.policy(0, values)[1] == pytest.approx(
        linear[0, 1] * np.exp((values[0] - values[1]) / 2)
    )
    with pytest.raises(ps.InvalidError, match="row 0"):
        MarkovProblem(kind(2 * moves), costs, 1)
    with pytest.raises(ps.InvalidError, match="square"):
        MarkovProblem(kind(moves[:3]), costs, 1)


class Stairs(Tree):
    """The same choice, three times over."""

    def root(self):
        return 3

    def edges(self, node):
        return zip(PRIOR, COSTS) if node else []

    def child(self, node, edge):
        return node - 1

    def beta(self, node):
        return 0.5

    def bounds(self, node):
        return 0, 2 * node


def test_listed_and_lazy_trees_are_solved_and_sampled():
    listed = None
    for _ in range(3):
        listed = ExplicitTree(0.5, [(prior, cost, listed) for prior, cost in zip(PRIOR, COSTS)])
    sampler, value = Rejection(), 3 * Choice(PRIOR, COSTS).solve(0.5).value
    for tree in [listed, Stairs()]:
        assert solve(tree).value == pytest.approx(value) == 3 * solve(tree, [0, 1]).value
        assert_follows([sampler.action(tree).value for _ in range(500)], posterior(0.5))
        assert len(sampler.path(tree).value) == 3
    assert listed.equivalent(lambda path: 1 + len(path)).root_value == pytest.approx(value)


def test_an_exception_in_a_lazy_tree_comes_out():
    class Broken(Stairs):
        def child(self, node, edge):
            raise KeyError(node)

    for call in [solve, Rejection().action]:
        with pytest.raises(KeyError):
            call(Broken())
