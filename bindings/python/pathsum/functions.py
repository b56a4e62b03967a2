"""Recording a user's function, whatever arguments it takes and however it gives its results."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _native, tracing
from .errors import InvalidError, PathsumError, TraceError

Function = Callable[..., Any]

#: What NumPy says when it meets traced values in an array of its own.
_OF_PLAIN_ARRAYS = (
    "loop of ufunc",
    "not supported for the input types",
    "dtype('O')",
    "'float' object has no attribute",
    "'int' object has no attribute",
)


def _record(
    name: str, function: Function, takes: str, sizes: tuple[int, int], read: Function
) -> Any:
    """`takes` spells its arguments: x for the state, u for the control, t for the time."""
    if not callable(function):
        raise InvalidError(
            f"{name} must be a function of ({', '.join(takes)}), but is {function!r}"
        )
    states, controls = sizes

    def body(nodes: list[Any]) -> list[Any]:
        every = tracing.values(nodes)
        given = {"x": every[:states], "u": every[states:-1], "t": every[-1]}
        try:
            result = function(*(given[letter] for letter in takes))
        except PathsumError:
            raise
        except (TypeError, ValueError, AttributeError, IndexError) as error:
            # NumPy hides what a traced value says when it is put into an array of floats.
            if isinstance(error.__cause__, TraceError):
                raise TraceError(str(error.__cause__)) from error
            if any(symptom in str(error) for symptom in _OF_PLAIN_ARRAYS):
                advice = "make an array of traced values with pathsum.array, not with np.array"
                raise TraceError(f"in {name}, {advice}") from error
            if "arrays used as indices" in str(error):
                raise TraceError(f"in {name}, choose with np.where and not with a mask") from error
            raise
        if result is None:
            raise TraceError(f"{name} returned nothing")
        return list(read(result))

    return _native.Function(states + controls + 1, body)


def trace(
    name: str, function: Function, takes: str, sizes: tuple[int, int], shape: tuple[int, ...]
) -> Any:
    """Records a function whose result has this shape, give or take axes of length 1."""

    def read(result: Any) -> list[Any]:
        found = np.shape(np.asarray(result, dtype=object))
        if [n for n in found if n != 1] != [n for n in shape if n != 1]:
            wanted = f"the shape {shape}" if shape else "one value"
            raise InvalidError(f"{name} must return {wanted}, but returns the shape {found}")
        return tracing.nodes(result)

    return _record(name, function, takes, sizes, read)


def trace_condition(name: str, function: Function, sizes: tuple[int, int]) -> Any:
    """Records a function of (x, t) that says yes or no."""
    return _record(
        name, function, "xt", sizes, lambda result: [_native.apply("truth", [tracing.node(result)])]
    )


def trace_terms(
    name: str, function: Function, takes: str, sizes: tuple[int, int]
) -> tuple[list[str], Any]:
    """Records costs or constraints, which may come as a dict. Gives the name of each result too."""
    names: list[str] = []
    are_margins = name.endswith("constraints")

    def read(result: Any) -> list[Any]:
        terms: list[Any] = []
        for key, term in (result if isinstance(result, Mapping) else {name: result}).items():
            found = tracing.nodes(term)
            if len(found) != 1 and not are_margins:
                raise InvalidError(f"{key} must be one cost, but is {len(found)}; add them up")
            names.extend([str(key)] * len(found))
            terms += [_native.apply("margin", [node]) for node in found] if are_margins else found
        return terms

    return names, _record(name, function, takes, sizes, read)
