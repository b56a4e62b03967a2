"""Running a user's function on plain numbers, to see that its trace means the same.

A trace freezes whatever the function does besides arithmetic on its arguments: a random number is
drawn once, and a counter is read once. Only a finite disagreement that repeats counts as proof of
that. A run that raises, is not finite or lies at a jump is passed over.
"""

from __future__ import annotations

import random
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from inspect import ismodule
from typing import Any

import numpy as np

from . import _native
from .errors import TraceError
from .tracing import Floats

#: Runs the function on a point, with the time as the given type, and gives a node for each result.
Run = Callable[[Floats, type], Sequence[Any]]

#: How many points are tried, and how often one that disagrees is tried again.
_TRIES = 8
#: The same for a function that was seen to draw random numbers, which may matter only rarely.
_TRIES_IF_RANDOM = 200
#: The spreads of the points, in turn. The first also stands for a point with positive entries.
_SPREADS = (0.5, 1.0, 3.0, 20.0)
#: A random number may matter only far out, so the later tries of such a function go there too.
_WIDE_SPREADS = (*_SPREADS, 300.0, 1e4)
#: Relative differences below these are rounding: in float64, and in code that uses float32.
_DOUBLE_ROUNDING, _SINGLE_ROUNDING = 1e-12, 1e-5
#: Seconds after which a slow function is tried at no further point.
_PATIENCE = 0.2

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)


def named_by(function: Any) -> list[Any]:
    """The objects that a function can name, and their attributes."""
    defaults = getattr(function, "__defaults__", None) or ()
    found = [getattr(function, "__self__", function), *defaults]
    if code := getattr(function, "__code__", None):
        found += map(function.__globals__.get, code.co_names)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # The cell of a variable that is not yet set.
                found.append(cell.cell_contents)
    owners = [each for each in found if type(each).__dictoffset__ and not ismodule(each)]
    return found + [value for owner in owners for value in list(vars(owner).values())]


def _state_of(generator: Any) -> Any:
    if isinstance(generator, np.random.Generator):
        return generator.bit_generator.state
    if hasattr(generator, "get_state"):
        return generator.get_state(legacy=False)
    return generator.getstate()


def _are_equal(a: Any, b: Any) -> bool:
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_are_equal(a[key], b[key]) for key in a)
    return np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b


class RandomState:
    """The present state of the global generators, and of those that a function can name."""

    def __init__(self, function: Any) -> None:
        named = [each for each in named_by(function) if type(each) in _GENERATORS]
        self._states = [(each, _state_of(each)) for each in [np.random, random, *named]]

    def has_moved(self) -> bool:
        """Whether a number has been drawn since."""
        return not all(_are_equal(_state_of(each), state) for each, state in self._states)


@contextmanager
def _quietly() -> Iterator[None]:
    # `catch_warnings` would leave its filter behind if two threads were in it at once.
    filters: Any = warnings.filters
    filters.insert(0, ignore_all := ("ignore", None, Warning, None, 0))
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        with suppress(ValueError):
            filters.remove(ignore_all)


def _points(size: int, count: int) -> Iterator[Floats]:
    generator = np.random.default_rng(0)
    for index in range(count):
        spreads = _SPREADS if index < _TRIES else _WIDE_SPREADS
        spread = spreads[index % len(spreads)]
        point = spread * generator.standard_normal(size)
        point[-1] = abs(point[-1])
        yield abs(point) if spread == _SPREADS[0] else point


def _attempt(run: Run, point: Floats, time_type: type = float) -> Sequence[Any] | None:
    try:
        return run(point, time_type)
    except Exception:
        return None


def runs_on_numbers(run: Run, size: int) -> bool:
    """Whether the function has a result at some point."""
    if _native.is_tracing():
        return False
    with _quietly():
        return any(_attempt(run, point) is not None for point in _points(size, _TRIES))


class _Comparison:
    """A function beside its trace."""

    def __init__(self, run: Run, traced: Any, tries: int) -> None:
        self._run, self._traced, self._tries = run, traced, tries
        #: How many runs gave a value that was computed from the traced arguments.
        self.stale_runs = 0

    def _recorded(self, point: Floats) -> Floats:
        return np.array(self._traced.evaluate(point.tolist()))

    def _plain(self, point: Floats, count: int, time_type: type = float) -> Floats:
        """The function's results, with NaN for whatever proves nothing."""
        results = _attempt(self._run, point, time_type)
        if results is None or len(results) != count:
            return np.full(count, np.nan)
        self.stale_runs += any(n.reads_arguments and n.constant() is None for n in results)
        found = np.array([node.constant() for node in results], dtype=float)
        return np.where(np.isfinite(found), found, np.nan)

    def disagreement(self, point: Floats) -> tuple[float, float] | None:
        """A result on plain numbers and the recorded one, if they differ beyond doubt."""
        recorded = self._recorded(point)
        recorded[~np.isfinite(recorded)] = np.nan
        count, rounding = len(recorded), _DOUBLE_ROUNDING * abs(recorded)
        first = self._plain(point, count)
        if not (abs(first - recorded) > rounding).any():
            return None

        again = np.array([self._plain(point, count) for _ in range(self._tries)])
        repeats = (abs(first - recorded) > rounding) & (abs(again - recorded) > rounding).any(0)
        # A sum that threads share out may round otherwise each time, by a part of its terms.
        terms = abs(point).max() + abs(recorded)
        is_wrong = repeats & (abs(again - first) > _DOUBLE_ROUNDING * terms).any(0)
        if not is_wrong.any():
            is_wrong = repeats & self._differs_all_around(point, first, recorded)
        if not is_wrong.any():
            return None
        return first[is_wrong][0], recorded[is_wrong][0]

    def _differs_all_around(self, point: Floats, plain: Floats, recorded: Floats) -> Any:
        """For each result, whether the two differ by more than either moves near the point.

        At a jump, or where rounding is amplified, a small move changes the result by as much.
        """
        gap = abs(plain - recorded)
        # A result that should be 0 is left with the rounding of the other numbers.
        floor = 1000 * _DOUBLE_ROUNDING * max(abs(point).max(), np.nanmax(abs(recorded)))
        is_apart = gap > floor + _SINGLE_ROUNDING * (abs(plain) + abs(recorded))
        generator = np.random.default_rng(1)
        for index in range(4 * _TRIES):
            if not is_apart.any():
                break
            near = point * (1 + 1e-6 * generator.standard_normal(len(point)))
            # `~` of a comparison of times is logical only if the time is NumPy's float.
            found = self._plain(near, len(plain), np.float64 if index % 2 else float)
            is_apart &= gap > 4 * (abs(found - plain) + abs(self._recorded(near) - recorded))
        return is_apart


def compare(name: str, run: Run, traced: Any, size: int, draws_numbers: bool) -> None:
    """Raises a `TraceError` if the function of `size` numbers is not the traced one."""
    if _native.is_tracing():
        # Inside another model's function, parameters and grids would not give plain numbers.
        return
    advice = (
        "A function is recorded once, so it must not draw random numbers or keep values between "
        "calls. Put noise in the controls or in an ensemble, what it remembers in the state, and "
        "what changes in a Parameter or an Input"
    )
    tries = _TRIES_IF_RANDOM if draws_numbers else _TRIES
    comparison = _Comparison(run, traced, tries)
    deadline = time.monotonic() + _PATIENCE
    with _quietly():
        for index, point in enumerate(_points(size, tries)):
            if found := comparison.disagreement(point):
                plain, recorded = (f"{value:.12g}" for value in found)
                values = f"gives {plain} on plain numbers where its trace gives {recorded}"
                raise TraceError(f"{name} {values}. {advice}")
            if comparison.stale_runs > 1:
                raise TraceError(f"{name} uses the arguments of an earlier call. {advice}")
            if index and time.monotonic() > deadline:
                return
