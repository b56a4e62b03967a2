"""Traced values, and how NumPy's functions act on them.

A model's functions run on `Expr` values and arrays of them, and their arithmetic is recorded. Each
operation gives what NumPy gives, in the type that NumPy gives it, or raises a `TraceError`.

`operations` has the rules for single numbers, `traced` the classes that NumPy hands its calls to,
and `replacements` the functions whose own code cannot run on traced values.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ..errors import InvalidError
from . import replacements
from .traced import Array, Expr, Value, entries, map_entries, objects, scalar

__all__ = [
    "Expr",
    "Floats",
    "Value",
    "array",
    "node",
    "nodes",
    "sigmoid",
    "values",
    "where",
    "wrap_angle",
]

Floats = NDArray[np.float64]


def array(values: Value) -> Any:
    """An array of floats whose entries may be traced. All of NumPy's comparisons work on it."""
    if not _native.is_tracing():
        return np.array(values, float)
    return entries(values).view(Array).astype(float)


def where(condition: Value, then: Value, otherwise: Value) -> Any:
    """`then` where the condition holds, and `otherwise` elsewhere. An infinite cost is a wall.

    A choice between conditions is a condition, and any other is a float.
    """
    if _native.is_tracing():
        return map_entries(_as_float_or_bool, replacements.where(condition, then, otherwise))
    chosen: Any = np.where(condition, then, otherwise)
    return (chosen if chosen.dtype == bool else chosen.astype(float))[()]


def _as_float_or_bool(value: Expr) -> Expr:
    return value if value._type is np.bool_ else value._cast(np.float64)


def _compute(name: str, value: Value) -> Any:
    """A native operation on each entry, which on plain numbers gives plain numbers."""
    result = map_entries(lambda entry: Expr(_native.apply(name, [entry._node])), value)
    return result if _native.is_tracing() else objects(result).astype(float)[()]


def wrap_angle(angle: Value) -> Any:
    """The same direction, as an angle in [-pi, pi]."""
    return _compute("wrap_angle", angle)


def sigmoid(value: Value) -> Any:
    """1 / (1 + exp(-value))."""
    return _compute("expit", value)


def node(value: Value) -> Any:
    """One traced value or number, as the native half takes it."""
    if isinstance(value, np.ndarray) and value.size == 1:
        return node(value.flat[0])
    return scalar(value)._node


def nodes(values: Value) -> list[Any]:
    """All entries, row by row."""
    if isinstance(values, np.ndarray) and values.size > _native.HORIZON_VALUES:
        raise InvalidError(f"an array of the shape {values.shape} is above the limit for a model")
    return [node(value) for value in objects(values).flat]


def values(results: Sequence[Any]) -> Any:
    """The native half's nodes as a traced array, or its numbers as a plain one."""
    if results and isinstance(results[0], float):
        return np.array(results)
    return objects([Expr(result) for result in results]).view(Array)
