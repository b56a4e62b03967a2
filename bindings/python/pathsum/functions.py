"""Recording a user's function, whatever arguments it takes and however it gives its results."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _native, blind_calls, probe, tracing
from .errors import InvalidError, PathsumError, TraceError

Function = Callable[..., Any]
#: Takes a function's result apart, into nodes that each have a name.
Reader = Callable[[Any], list[tuple[str, Any]]]

#: The arguments that a function may take, by the letters that spell them.
_ARGUMENTS = {"x": "x", "u": "u", "y": "next_x", "t": "t"}

#: What NumPy says when it meets traced values in an array of its own.
_OF_PLAIN_ARRAYS = (
    "loop of ufunc",
    "not supported for the input types",
    "dtype('O')",
    "'float' object has no attribute",
    "'int' object has no attribute",
)


class Recording:
    """One of the user's functions, and its trace.

    `takes` spells its arguments: x for the state, u for the control or y for the next state, and t
    for the time. `sizes` are those of x, and of u or y.
    """

    def __init__(
        self, name: str, function: Function, takes: str, sizes: tuple[int, int], read: Reader
    ) -> None:
        self.name, self._function, self._takes, self._read = name, function, takes, read
        self._states, self._size = sizes[0], sum(sizes) + 1
        self._form = (
            f"{name} must be a function of ({', '.join(map(_ARGUMENTS.__getitem__, takes))})"
        )
        self.result_names: list[str] = []
        if not callable(function):
            raise InvalidError(f"{self._form}, but is {function!r}")
        random_state = probe.RandomState(function)
        try:
            with blind_calls.refused_in(function):
                self.native = _native.Function(self._size, self._trace)
        except PathsumError:
            raise
        except Exception as error:
            if (explained := self._explain(error)) is None:
                raise
            raise explained from error
        self._draws_numbers = random_state.has_moved()

    def _call(self, numbers: Any, time: Any) -> list[tuple[str, Any]]:
        second = numbers[self._states : -1]
        given = {"x": numbers[: self._states], "u": second, "y": second, "t": time}
        result = self._function(*(given[letter] for letter in self._takes))
        if result is None:
            raise TraceError(f"{self.name} returned nothing")
        return self._read(result)

    def _trace(self, arguments: list[Any]) -> list[Any]:
        time = arguments[-1]
        results = self._call(tracing.values(arguments), tracing.Expr(time, float))
        self.result_names = [name for name, _ in results]
        if not self.name.endswith("constraints"):
            return [node for _, node in results]
        # As a constant, False would be the margin 0, which passes.
        never = _native.apply("less", [time, time])
        return [never if n.is_condition() and n.constant() == 0 else n for _, n in results]

    def _run_on_numbers(self, point: tracing.Floats, time_type: type) -> Sequence[Any]:
        return [node for _, node in self._call(point.copy(), time_type(point[-1]))]

    def _explain(self, error: Exception) -> PathsumError | None:
        """A better error for one that tracing met, unless it is the function's own."""
        if isinstance(error, TypeError | IndexError) and (mismatch := self._wrong_arguments()):
            return InvalidError(f"{self._form}, but {mismatch}")
        # NumPy hides what a traced value says when it is put into an array of floats.
        if isinstance(error.__cause__, TraceError):
            return TraceError(str(error.__cause__))
        if any(symptom in str(error) for symptom in _OF_PLAIN_ARRAYS):
            advice = "make an array of traced values with pathsum.array, not with np.array"
            return TraceError(f"in {self.name}, {advice}")
        if "arrays used as indices" in str(error):
            return TraceError(f"in {self.name}, choose with np.where and not with a mask")
        if probe.runs_on_numbers(self._run_on_numbers, self._size):
            return TraceError(f"{self.name} runs on numbers, but cannot be traced: {error}")
        return None

    def _wrong_arguments(self) -> str | None:
        try:
            signature = inspect.signature(self._function)
        except (TypeError, ValueError):
            return None
        names, wanted = list(signature.parameters), [_ARGUMENTS[letter] for letter in self._takes]
        mismatch = f"takes ({', '.join(names)})"
        try:
            signature.bind(*wanted)
        except TypeError:
            return mismatch
        is_misplaced = any(a != b and a in _ARGUMENTS and b in names for a, b in zip(names, wanted))
        return mismatch if is_misplaced else None

    def check(self) -> None:
        """Raises a `TraceError` if the function, on plain numbers, is not what was recorded."""
        probe.compare(self.name, self._run_on_numbers, self.native, self._size, self._draws_numbers)


def record(
    name: str, function: Function, takes: str, sizes: tuple[int, int], shape: tuple[int, ...]
) -> Recording:
    """Records a function whose result has this shape, give or take axes of length 1."""

    def read(result: Any) -> list[tuple[str, Any]]:
        found = np.shape(np.asarray(result, dtype=object))
        if [n for n in found if n != 1] != [n for n in shape if n != 1]:
            wanted = f"the shape {shape}" if shape else "one value"
            raise InvalidError(f"{name} must return {wanted}, but returns the shape {found}")
        return [(name, node) for node in tracing.nodes(result)]

    return Recording(name, function, takes, sizes, read)


def record_condition(name: str, function: Function, sizes: tuple[int, int]) -> Recording:
    """Records a function of (x, t) that says yes or no."""

    def read(result: Any) -> list[tuple[str, Any]]:
        return [(name, _native.apply("truth", [tracing.node(result)]))]

    return Recording(name, function, "xt", sizes, read)


def record_terms(name: str, function: Function, takes: str, sizes: tuple[int, int]) -> Recording:
    """Records costs or constraints, which may come as a dict."""

    def read(result: Any) -> list[tuple[str, Any]]:
        terms: list[tuple[str, Any]] = []
        for key, term in (result if isinstance(result, Mapping) else {name: result}).items():
            found = tracing.nodes(term)
            if len(found) != 1 and not name.endswith("constraints"):
                raise InvalidError(f"{key} must be one cost, but is {len(found)}; add them up")
            terms += [(str(key), node) for node in found]
        return terms

    return Recording(name, function, takes, sizes, read)


def trace(
    name: str, function: Function, takes: str, sizes: tuple[int, int], shape: tuple[int, ...]
) -> Any:
    """Records a function as `record` does, checks it, and gives its native half."""
    recording = record(name, function, takes, sizes, shape)
    recording.check()
    return recording.native
