"""Arguments of the wrong kind, and sizes past the limits."""

import math
import re
import resource
import subprocess
import sys

import numpy as np
import pytest

import pathsum as ps
from pathsum import decision, world

SETTINGS = {"dt": 0.1, "horizon": 5, "noise": 1, "backend": "cpu", "threads": 1}
X = [0, 0]


def still(states=2, controls=1, **more):
    return ps.Model(states, controls, rates=lambda x, u, t: 0 * x, **more)


def controller(**more):
    return ps.Controller(still(), **SETTINGS | more)


def sampler(**more):
    return ps.Sampler(still(), **{"dt": 0.1, "steps": 5, "noise": 1, "backend": "cpu"} | more)


def zeros(*shape):
    """An array of any size that takes no memory."""
    return np.broadcast_to(np.int8(0), shape)


def room():
    return world.Map(np.zeros((9, 9)), 1)


def chain():
    return decision.MarkovProblem([[1]], [0], 1)


def too_deep():
    tree = None
    for _ in range(1002):
        tree = decision.ExplicitTree(1, [(1, 0, tree)])
    decision.solve(tree)


TOO_LARGE = [
    lambda: still(states=4097),
    lambda: still(controls=10**12),
    lambda: still(substeps=10**12),
    lambda: controller(horizon=10**12),
    lambda: controller(samples=2**20 + 1),
    lambda: controller(instances=10**12),
    lambda: controller(candidates=10**12),
    lambda: controller(threads=10**6),
    lambda: controller(horizon=9999, sampling=ps.Sampling.knots(9999)),
    lambda: controller(horizon=9999, delays=500),
    lambda: controller(ensemble=[ps.Member()] * 129),
    lambda: controller(low=zeros(10**10)),
    lambda: controller(noise=zeros(10**10, 0)),
    lambda: controller().step(zeros(10**10)),
    lambda: controller().step(range(10**10)),
    lambda: controller().step_many(zeros(10**10, 0)),
    lambda: controller().set_plan(zeros(10**9, 1)),
    lambda: controller().gain(zeros(10**10)),
    lambda: controller(samples=2**20, horizon=10**4).ask(X),
    lambda: sampler(steps=10**6 + 1),
    lambda: sampler(prior_mean=zeros(10**9, 1)),
    lambda: sampler().estimate(X, 10**10),
    lambda: sampler().estimate_many(zeros(10**9, 2), 1),
    lambda: sampler(steps=10**4).estimate_many(zeros(10**5, 2), 1),
    lambda: sampler().scores(X, 10**9),
    lambda: sampler().draw(X, 9, 10**12),
    lambda: sampler().draw_exactly(X, 0, 10**12, 10**9),
    lambda: ps.Parameter("p", zeros(10**10)),
    lambda: ps.Input("i", zeros(10**10, 0)).get(),
    lambda: ps.Grid("g", zeros(2**14, 2**14 + 1)),
    lambda: ps.Grid("g", zeros(2**22 + 1)),
    lambda: ps.Grid("g", [1]).at(zeros(10**10)),
    lambda: ps.Network("n", [(zeros(1025, 1), zeros(1025))], "tanh"),
    lambda: ps.Network("n", {"weight": zeros(10**5, 10**5)}, "tanh"),
    lambda: world.Map(zeros(10**5, 10**5), 1),
    lambda: room().subdivided(10**6),
    lambda: world.Track("t", zeros(2**22 + 1, 2)),
    lambda: world.Footprint.polygon(zeros(10**9, 2)),
    lambda: world.MovingObstacles("m", 10**12),
    lambda: world.Mover.steady(1, X, X, 1, 10**12),
    lambda: decision.Choice.uniform(zeros(10**10)),
    lambda: decision.Choice.uniform(X).frontier(10**12),
    lambda: decision.MarkovProblem(zeros(10**5, 10**5), [0], 1),
    lambda: chain().finite_horizon([0], 10**12),
    lambda: chain().first_exit(zeros(10**10)),
    too_deep,
]


def refuse_all():
    """In a process of its own, so that a size which gets through cannot take all memory."""
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    for call in TOO_LARGE:
        with pytest.raises(ps.InvalidError, match="limit|at most|from 1 to"):
            call()


def test_sizes_past_the_limits_are_refused_in_little_memory():
    subprocess.run([sys.executable, __file__], check=True)


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: controller().step("up"), "the state must be numbers"),
        (lambda: controller().set_plan([[1], [1, 2]]), "the plan must be numbers"),
        (lambda: controller().fan(-1), "paths must be a whole number"),
        (lambda: controller(seed=2**64), "seed must be a whole number"),
        (lambda: controller(dt="soon"), "dt must be a number, but is 'soon'"),
        (lambda: controller(weights="best"), "weights must be a Weights"),
        (lambda: controller(risk=ps.Risk.worst()), "a risk needs an ensemble"),
        (lambda: controller(tube=1, tube_gain=[[1], [1]]), "tube_gain must have the shape"),
        (lambda: controller().set_ensemble([{}]), "must be a Member"),
        (lambda: ps.Weights.elite(2.5), "must be a whole number"),
        (lambda: sampler().replay(X, 0, 2**32), "index must be a whole number"),
        (lambda: sampler().partial(X, 9), "the paths must be a range"),
        (lambda: sampler().data.set_grid(np.eye(2)), "must be a Grid"),
        (lambda: ps.Network("n", None, "tanh"), "the weights must be"),
        (lambda: world.DistanceField("w", np.eye(2)), "the map must be a Map"),
        (lambda: world.DistanceField("w", room()).send(controller()), "controller.data"),
        (lambda: world.DistanceField("w", room()).touches(1, [1, 1, 0]), "must be a Footprint"),
        (lambda: room().point([math.nan, 0]), "must be finite"),
        (lambda: world.Track("t", [X, [1, 0]]).pose(math.nan), "progress must be finite"),
        (lambda: world.Track("t", np.eye(3)), "a list of pairs"),
        (lambda: chain().first_exit([0.5]), "whole numbers"),
        (lambda: decision.solve(None), "must be a Tree"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, words):
    with pytest.raises(ps.InvalidError, match=re.escape(words)):
        call()


def test_any_count_may_be_written_as_a_float():
    assert controller(samples=1e2, horizon=3.0).step(X).search.samples == 100


if __name__ == "__main__":
    refuse_all()
