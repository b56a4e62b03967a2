"""A function that is not its trace is refused, and a sound one is left in peace."""

import functools
import itertools
import random
import time
import warnings

import numpy as np
import pytest

import pathsum as ps


def with_numbers_from(source):
    return lambda x, u, t: x + u + source()


def with_rare_kicks():
    generator = np.random.default_rng(3)
    return lambda x, u, t: x + u + (generator.random() < 0.03)


class Smoother:
    def __init__(self):
        self.last = 0.0

    def __call__(self, x, u, t):
        self.last = 0.5 * (self.last + u)
        return x + self.last


class Delay:
    def __init__(self):
        self.last = 0.0

    def __call__(self, x, u, t):
        applied, self.last = self.last, u
        return x + applied


UNSOUND = {
    "NumPy's generator": lambda: with_numbers_from(np.random.normal),
    "Python's generator": lambda: with_numbers_from(random.random),
    "its own generator": lambda: with_numbers_from(np.random.default_rng(1).normal),
    "a fresh generator": lambda: with_numbers_from(lambda: np.random.default_rng().normal()),
    "faint noise": lambda: with_numbers_from(lambda: np.random.normal(0, 1e-8)),
    "noise in a zone": lambda: lambda x, u, t: x + np.where(x > 9, np.random.normal(), u),
    "rare kicks": with_rare_kicks,
    "a counter": lambda: with_numbers_from(itertools.count().__next__),
    "a clock": lambda: with_numbers_from(lambda: time.perf_counter_ns() % 1_000_003),
    "a filter": Smoother,
    "a delay": Delay,
    "a test of the type": lambda: lambda x, u, t: x + isinstance(u[0], float),
}


@pytest.mark.parametrize("name", UNSOUND)
def test_randomness_and_hidden_state_are_refused(name):
    with pytest.raises(ps.TraceError, match="step .* recorded once"):
        ps.Model(1, 1, UNSOUND[name]())


def test_every_function_is_checked(slider):
    def noisy(*_):
        return np.random.normal()

    with pytest.raises(ps.TraceError, match="terminal"):
        ps.Model(1, 1, lambda x, u, t: x, terminal=noisy)
    with pytest.raises(ps.TraceError, match="height"):
        ps.Sampler(slider, noise=1, dt=1, steps=1, observe_end={"height": noisy})
    with pytest.raises(ps.TraceError, match="fallback"):
        ps.Controller(slider, dt=1, horizon=2, noise=1, fallback=noisy)


def only_traced(x, u, t):
    assert isinstance(x[0], ps.Expr)
    return x


def warning_on_numbers(x, u, t):
    if not isinstance(x[0], ps.Expr):
        warnings.warn("out of range")
    return x


def in_place(x, u, t):
    x += u
    u *= 0
    return x


@functools.cache
def drawn_once():
    return np.random.normal()


@functools.cache
def read_once():
    return ps.Parameter("gain", 2.0).get()


SOUND = {
    "raising": only_traced,
    "warning": warning_on_numbers,
    "never finite": lambda x, u, t: np.log(-1 - x * x) + np.exp(1e4 * u),
    "always at a jump": lambda x, u, t: np.floor(np.linalg.solve(np.diag(u), 3 * u)),
    "only rounding": lambda x, u, t: 1e12 * (np.tan(u) - np.sin(u) / np.cos(u)),
    "chaotic": lambda x, u, t: np.sin(1e15 * np.sinh(x)),
    "float32": lambda x, u, t: np.sin(300 * x.astype(np.float32)) + np.float32(0.1) * t,
    "negated time": lambda x, u, t: np.where(~(t > 1), x, u),
    "in place": in_place,
    "seeded": lambda x, u, t: x + np.random.default_rng(0).normal(),
    "drawn once": lambda x, u, t: x + drawn_once(),
    "read once": lambda x, u, t: x * read_once(),
    "with data": lambda x, u, t: ps.Input("r", [[1], [2]]).get() + ps.Grid("g", [1, 5]).at(x),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_function_is_accepted_in_silence(name):
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="raise"):
        warnings.simplefilter("always")
        filters = list(warnings.filters)
        ps.Model(1, 1, SOUND[name])
        assert warnings.filters == filters
    assert not caught


def test_the_check_takes_few_calls_and_no_random_numbers():
    calls = []
    np.random.seed(5)
    ps.Model(1, 1, lambda x, u, t: calls.append(t) or x + u)
    assert np.random.random() == np.random.RandomState(5).random()
    assert len(calls) <= 9


def test_a_random_number_that_matters_only_far_out_is_refused():
    with pytest.raises(ps.TraceError, match="random numbers"):
        ps.Model(1, 1, lambda x, u, t: x + u + np.where(x[0] > 100, np.random.normal(), 0))


@pytest.mark.parametrize("container", [list, np.array])
def test_a_guard_that_numpy_would_skip_is_refused(container):
    def guarded(values):
        return np.nan_to_num(container(values))

    with pytest.raises(ps.TraceError, match="nan_to_num does nothing"):
        ps.Model(2, 1, lambda x, u, t: guarded([x[0] / x[1], x[1]]))
