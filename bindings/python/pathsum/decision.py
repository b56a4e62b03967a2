"""Discrete bounded rationality: single choices, Markov problems, trees and rejection sampling.

Costs are minimised. Beta is an inverse temperature with a sign: +inf is a perfect agent, 0 is
chance, and -inf is a perfect adversary.
"""

from __future__ import annotations

import math
import reprlib
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from .arguments import expect, numbers
from .errors import InvalidError
from .tracing import Floats
from .wrappers import Live, Plain, ReadOnly

__all__ = [
    "Accepted",
    "AverageCost",
    "Choice",
    "Decision",
    "ExplicitTree",
    "MarkovProblem",
    "Proposal",
    "Rejection",
    "Tree",
    "solve",
]


@dataclass(slots=True)
class Decision:
    """The best use of information at one beta. `cost` and `search_cost` add up to `value`."""

    beta: float
    posterior: Floats
    value: float
    log_z: float
    cost: float
    kl: float
    search_cost: float


@dataclass(slots=True)
class AverageCost:
    """The long-run cost of a step, and each state's value relative to it."""

    rate: float
    values: Floats


@dataclass(slots=True)
class Accepted:
    """What a sampler picked, and the trials that it took."""

    value: Any
    trials: int


class Choice(ReadOnly):
    """Options with a prior probability and a cost each. An infinite cost is a wall."""

    def __init__(self, prior: ArrayLike, costs: ArrayLike) -> None:
        self._native = _native.Choice(prior, costs)

    @staticmethod
    def _of(native: Any) -> Choice:
        choice = Choice.__new__(Choice)
        choice._native = native
        return choice

    @staticmethod
    def uniform(costs: ArrayLike) -> Choice:
        """With the same prior probability for each option."""
        return Choice._of(_native.Choice(None, costs))

    @property
    def prior(self) -> Floats:
        """A copy of the prior probabilities."""
        return self._native.prior()

    @property
    def costs(self) -> Floats:
        """A copy of the costs."""
        return self._native.costs()

    def solve(self, beta: float) -> Decision:
        """Solves the choice at any beta, including 0 and the infinities."""
        return Decision(**self._native.solve(beta))

    def equivalent(self, beta: float, other_beta: float) -> Choice:
        """The choice that has, at `other_beta`, the posterior and the value of this at `beta`."""
        return Choice._of(self._native.equivalent(beta, other_beta))

    def posterior_as_prior(self, beta: float) -> Choice:
        """The same costs, with the posterior as the prior."""
        return Choice._of(self._native.posterior_as_prior(beta))

    def beta_for_information(self, nats: float) -> float:
        """The beta whose posterior is this far from the prior."""
        return self._native.beta_for_information(nats)

    def frontier(self, points: int) -> list[Decision]:
        """The least cost that each amount of information buys."""
        return [Decision(**own) for own in self._native.frontier(points)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Choice, (self.prior, self.costs)


def _sparse_rows(matrix: Any) -> tuple[Any, Any, Any]:
    if not hasattr(matrix, "tocsr"):
        matrix = numbers("the matrix of transitions", matrix, _native.TRANSITIONS)
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InvalidError(f"the transitions must be square, but have the shape {matrix.shape}")
    if hasattr(matrix, "tocsr"):
        rows = matrix.tocsr()
        return rows.indptr, rows.indices, rows.data
    sources, targets = np.nonzero(matrix)
    starts = np.searchsorted(sources, np.arange(len(matrix) + 1))
    return starts, targets, matrix[sources, targets]


class MarkovProblem(ReadOnly):
    """A linearly solvable problem: v(x) = q(x) - alpha log sum of P(y|x) exp(-v(y) / alpha).

    `transitions` is a SciPy sparse matrix or a dense one, with a row for each state that sums to 1.
    At alpha = 0 this is Bellman's problem. A state that cannot reach an exit has an infinite value.
    """

    def __init__(self, transitions: Any, costs: ArrayLike, alpha: float) -> None:
        self._native = _native.MarkovProblem(*_sparse_rows(transitions), costs, alpha)
        self._alpha = alpha

    def __getstate__(self) -> tuple[Any, ...]:
        return *self._native.arrays(), self._alpha

    def __setstate__(self, arguments: tuple[Any, ...]) -> None:
        self._native, self._alpha = _native.MarkovProblem(*arguments), arguments[-1]

    def finite_horizon(self, terminal: ArrayLike, steps: int) -> Floats:
        """The values at each time from 0 to `steps`, of which the last are the terminal costs."""
        return self._native.finite_horizon(terminal, steps)

    def first_values(self, terminal: ArrayLike, steps: int) -> Floats:
        """The first row of `finite_horizon`, in memory that does not grow with the steps."""
        return self._native.first_values(terminal, steps)

    def first_exit(self, exits: ArrayLike) -> Floats:
        """Each state's value when a path ends at the first of the exits that it reaches.

        The exits are a list of states, or a NumPy mask over all states.
        """
        return self._native.first_exit(exits)

    def average_cost(self) -> AverageCost:
        """The cost of going on for ever. Every state must be able to reach every other."""
        return AverageCost(**self._native.average_cost())

    def policy(self, state: int, values: ArrayLike) -> dict[int, float]:
        """The probability of each next state, given the values of the next step."""
        return dict(self._native.policy(state, values))

    def sample_path(
        self,
        start: int,
        values: ArrayLike,
        exits: ArrayLike = (),
        most_steps: int | None = None,
        seed: int | None = None,
    ) -> list[int]:
        """Follows the policy of any of the solutions, to an exit or to the end of the horizon.

        `most_steps` ends it sooner. With no exits and no horizon, the default is 10,000. Without a
        `seed`, each call draws another path.
        """
        seed = secrets.randbits(64) if seed is None else seed
        return self._native.sample_path(start, values, exits, most_steps, seed)


class ExplicitTree(ReadOnly, Plain):
    """A node from its beta, and each edge's prior, cost and child. A leaf is None."""

    def __init__(
        self, beta: float, edges: Iterable[tuple[float, float, ExplicitTree | None]]
    ) -> None:
        given = [(prior, cost, child) for prior, cost, child in edges]
        listed = [
            (prior, cost, child and expect("a child", child, ExplicitTree)._native)
            for prior, cost, child in given
        ]
        self._native = _native.ExplicitTree(beta, listed)
        self._remake = partial(ExplicitTree, beta, given)

    @property
    def root_value(self) -> float:
        """The value of this node."""
        return self._native.root_value()

    def equivalent(self, beta_at: Callable[[list[int]], float]) -> ExplicitTree:
        """The same values and posteriors with other betas, given by the edges to each node."""
        tree, betas = ExplicitTree.__new__(ExplicitTree), []

        def noted(path: list[int]) -> float:
            betas.append(beta_at(path))
            return betas[-1]

        # The function may not pickle, but its answers do, and are asked for in the same order.
        tree._native, tree._remake = self._native.equivalent(noted), partial(self._replay, betas)
        return tree

    def _replay(self, betas: list[float]) -> ExplicitTree:
        remaining = iter(betas)
        return self.equivalent(lambda _: next(remaining))


class Tree(ABC):
    """A tree that is given a node at a time. Its methods may be called from several threads."""

    @abstractmethod
    def root(self) -> Any:
        """The first node, as any object."""

    @abstractmethod
    def edges(self, node: Any) -> Iterable[tuple[float, float]]:
        """The prior and the cost of each edge from a node. A leaf has none."""

    @abstractmethod
    def child(self, node: Any, edge: int) -> Any:
        """The node that an edge leads to."""

    @abstractmethod
    def beta(self, node: Any) -> float:
        """The beta of a node that has edges."""

    def bounds(self, node: Any) -> tuple[float, float]:
        """For sampling: a lower and an upper bound on the cost still to come."""
        return -math.inf, math.inf

    def value(self, node: Any) -> float | None:
        """A node's value, if it is known. Nothing below it is then visited."""
        return None


def _tree(tree: Tree | ExplicitTree) -> Any:
    if isinstance(tree, Tree):
        return tree
    if isinstance(tree, ExplicitTree):
        return tree._native
    raise InvalidError(f"the tree must be a Tree or an ExplicitTree, but is {reprlib.repr(tree)}")


def solve(tree: Tree | ExplicitTree, path: Sequence[int] = ()) -> Decision:
    """Solves the node that the edges in `path` lead to, by visiting all below it."""
    return Decision(**_native.solve_tree(_tree(tree), path))


#: A `Choice`, or a function that draws an option from the prior and returns it with its cost.
Proposal = Choice | Callable[["np.random.Generator"], tuple[Any, float]]


def _proposal(proposal: Proposal) -> Any:
    if isinstance(proposal, Choice):
        return proposal._native
    if not callable(proposal):
        raise InvalidError("a proposal must be a Choice or a function")
    return lambda seed: proposal(np.random.default_rng(seed))


class Rejection(ReadOnly, Live):
    """Samplers that never sum over the options. A seed gives the same picks on any machine.

    A bound is a lower one on the cost if beta > 0, and an upper one if beta < 0.
    """

    _instead = "make one with a seed of its own there, or within one process use copy.deepcopy"

    def __init__(self, seed: int = 0, most_draws: int | None = None) -> None:
        self._native = _native.Rejection(seed, most_draws)

    def __deepcopy__(self, memo: object = None) -> Rejection:
        twin = Rejection()
        twin._native = self._native.copy()
        return twin

    __copy__ = __deepcopy__

    def choose(self, proposal: Proposal, beta: float, bound: float) -> Accepted:
        """Draws from the posterior exactly."""
        return Accepted(*self._native.choose(_proposal(proposal), beta, bound, None))

    def choose_within(self, proposal: Proposal, beta: float, bound: float, trials: int) -> Accepted:
        """As `choose`, but after `trials` failures it draws from the prior."""
        return Accepted(*self._native.choose(_proposal(proposal), beta, bound, trials))

    def best_of(self, proposal: Proposal, beta: float, draws: int) -> Any:
        """The best of some draws by Gumbel noise, which needs no bound."""
        return self._native.best_of(_proposal(proposal), beta, draws)

    def coin(
        self, proposal: Proposal, beta: float, bounds: tuple[float, float], other_beta: float
    ) -> bool:
        """A success at `other_beta`, from trials at `beta`."""
        return self._native.coin(_proposal(proposal), beta, bounds, other_beta)

    def action(self, tree: Tree | ExplicitTree, path: Sequence[int] = ()) -> Accepted:
        """An edge from the posterior of the node that `path` leads to, without solving the tree."""
        return Accepted(*self._native.action(_tree(tree), path))

    def path(self, tree: Tree | ExplicitTree) -> Accepted:
        """The edges of a whole path from the root to a leaf."""
        return Accepted(*self._native.path(_tree(tree)))
