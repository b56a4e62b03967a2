"""An array of another shape or type is read as it is meant, or refused."""

import re
from fractions import Fraction

import numpy as np
import pytest

import pathsum as ps
from pathsum import decision, world

STATE = np.array([1.0, 2.0, 3.0])
CHAIN = decision.MarkovProblem(np.full((4, 4), 0.25), [1, 2, 3, 0], 2)


def model():
    return ps.Model(3, 4, lambda x, u, t: x + 0.1 * u[:3], cost=lambda x, u, t: x @ x)


def controller(**more):
    return ps.Controller(model(), **{"dt": 0.1, "horizon": 5, "noise": 1, "backend": "cpu"} | more)


def sampler():
    return ps.Sampler(model(), dt=0.1, steps=5, noise=1, backend="cpu")


@pytest.mark.parametrize(
    "state",
    [
        STATE[:, None],
        STATE[None],
        STATE.reshape(1, 3, 1),
        [[1], [2], [3]],
        STATE.astype(">f4"),
        STATE.astype(np.uint8)[:, None],
        STATE.astype(object),
        STATE + 0j,
        np.array([3.0, 0, 2, 0, 1])[::-2],
        np.frombuffer(b"\0" + STATE.tobytes(), offset=1),
        np.ma.masked_invalid(STATE),
        [Fraction(1), np.float16(2), np.array(3)],
    ],
    ids=range(12),
)
def test_each_form_of_a_state_gives_the_same(state):
    for use in [
        lambda x: controller().step(x).plan,
        lambda x: controller().step_many([x])[0].plan,
        lambda x: sampler().estimate(x, 99).plan,
        lambda x: sampler().estimate_many([x, x], 99)[1].plan,
        lambda x: ps.Simulator(model(), x, 0.1).step(np.ones((4, 1))),
    ]:
        np.testing.assert_array_equal(use(state), use(STATE))


@pytest.mark.parametrize(
    "call, words",
    [
        (lambda: controller().step(STATE + 1j), "complex"),
        (lambda: controller().step(np.ma.masked_equal(STATE, 2)), "masked"),
        (lambda: controller().step_many([np.ma.masked_equal(STATE, 2)]), "masked"),
        (lambda: controller().step(["1", "2", "3"]), "must be numbers"),
        (lambda: controller().step([1, None, 3]), "must be numbers"),
        (lambda: controller().step(STATE.astype("m8[ms]")), "must be numbers"),
        (lambda: controller().step(STATE, np.timedelta64(5, "ns")), "a real number"),
        (lambda: controller(dt=np.complex128(0.1 + 1j)), "a real number"),
        (lambda: controller(horizon=True), "a whole number"),
        (lambda: controller(low=-np.ones((2, 2))), "the shape [2, 2]"),
        (lambda: controller().set_previous_control(np.eye(2)), "the shape [2, 2]"),
        (lambda: controller(backend="reference", threads=2), "the number of threads"),
        (lambda: controller(adapter=0), "an adapter needs"),
        (lambda: ps.Grid("g", np.ma.masked_equal(STATE, 2)), "masked"),
        (lambda: ps.Grid("g", STATE).at(np.ma.masked_all(1)), "masked"),
        (lambda: ps.Parameter("p", STATE * 1j), "complex"),
        (lambda: world.Map(np.ma.masked_all((2, 2), np.int8), 1), "masked"),
        (lambda: CHAIN.first_exit([False, False, False, True]), "indices and not a mask"),
        (lambda: CHAIN.first_exit([0, 0, 0, 1]), "a 0 or a 1 for each state"),
        (lambda: CHAIN.first_exit(np.ones(3, bool)), "must have 4 entries"),
        (lambda: CHAIN.first_exit(np.nonzero([[0, 0], [0, 1]])), "the shape [2, 1]"),
        (lambda: CHAIN.sample_path(0, np.zeros((1, 4)), [3]), "a horizon of no steps"),
        (lambda: CHAIN.first_values(np.eye(2), 1), "the shape [2, 2]"),
        (lambda: decision.solve(decision.ExplicitTree(1, [(1, 0, None)]), [False]), "not a mask"),
    ],
)
def test_what_would_be_misread_is_refused(call, words):
    with pytest.raises(ps.InvalidError, match=re.escape(words)):
        call()


def test_a_mask_of_exits_is_the_states_that_it_marks():
    mask, values = np.arange(4) == 3, CHAIN.first_exit([3])
    np.testing.assert_array_equal(CHAIN.first_exit(mask), values)
    for seed in range(9):
        path = CHAIN.sample_path(0, values, [3], seed=seed)
        assert CHAIN.sample_path(0, values[:, None], mask, seed=seed) == path


def test_a_path_is_drawn_afresh_and_ends_where_it_is_told_to():
    flat = np.zeros(4)
    assert CHAIN.sample_path(0, flat) != CHAIN.sample_path(0, flat)
    assert len(CHAIN.sample_path(0, CHAIN.finite_horizon(flat, 9), most_steps=2)) == 3

    slow = decision.MarkovProblem([[1 - 1e-5, 1e-5], [0, 1]], [0, 0], 1)
    paths = [slow.sample_path(0, [0, 0], [1], seed=seed) for seed in range(3)]
    assert [path[-1] for path in paths] == [1, 1, 1] and max(map(len, paths)) > 10_001


@pytest.mark.parametrize("nearest", [False, True])
@pytest.mark.parametrize("lost", [np.nan, np.inf, -np.inf])
def test_a_lost_position_is_outside_a_grid(nearest, lost):
    for axes in (1, 2, 3):
        grid = ps.Grid("g", np.ones((2,) * axes), outside=77, nearest=nearest)
        assert [grid.at(np.roll([lost, 1, 1][:axes], turn)) for turn in range(axes)] == [77] * axes


def test_nan_passes_through_data_outside_a_model_as_it_does_inside():
    assert np.isnan(ps.Grid("g", [1, 2]).at(np.nan))
    assert np.isnan(ps.Network("n", [([[1]], [0])], "tanh")([np.nan])).all()
