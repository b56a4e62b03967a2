"""Checks on arguments that the native half does not see as they were given."""

import reprlib
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InvalidError

T = TypeVar("T")


def expect(name: str, value: object, kind: type[T]) -> T:
    """The value, which must be of this class."""
    if not isinstance(value, kind):
        raise InvalidError(f"{name} must be a {kind.__name__}, but is {reprlib.repr(value)}")
    return value


def _is_masked(value: object) -> bool:
    """Whether an array, or one in a list of any depth, has entries that NumPy would unmask."""
    if isinstance(value, list | tuple):
        nests = not set(map(type, value)) <= {float, int}
        return nests and any(map(_is_masked, value))
    return type(value) is not np.ndarray and hasattr(value, "mask") and np.ma.is_masked(value)


def require_unmasked(name: str, value: object) -> None:
    """A masked entry hides some number, which is not the one that is meant."""
    if _is_masked(value):
        raise InvalidError(f"{name} has masked entries; give them values with `filled`")


def _as_array(value: Any) -> NDArray[Any]:
    try:
        return np.asarray(value)
    except (RuntimeError, TypeError):
        # NumPy cannot view a tensor that is on a GPU, or that tracks its gradient.
        if not hasattr(value, "tolist"):
            raise
        return np.asarray(value.tolist())


def _is_real(entry: object) -> bool:
    return hasattr(entry, "__float__") and not isinstance(entry, str | bytes | np.complexfloating)


def numbers(name: str, value: ArrayLike, limit: int) -> NDArray[Any]:
    """An array of at most `limit` real numbers. It is the caller's own, if that is one."""
    try:
        found = _as_array(value)
        if found.size <= limit and found.dtype == object and all(map(_is_real, found.flat)):
            found = found.astype(float)
    except (ValueError, TypeError, OverflowError) as error:
        raise InvalidError(f"{name} must be numbers: {error}") from error
    if found.size > limit:
        shape = list(found.shape)
        raise InvalidError(f"{name} has the shape {shape}, above the limit of {limit} entries")
    require_unmasked(name, value)
    if found.dtype.kind == "c":
        if found.imag.any():
            raise InvalidError(f"{name} must be real numbers, but has complex ones")
        return found.real
    if found.dtype.kind not in "biuf":
        raise InvalidError(f"{name} must be numbers, but is {reprlib.repr(value)}")
    return found


def given(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """Of a constructor's `locals()`, those that are not None, nor `self` or among the others."""
    left_out = ("self", *others)
    return {name: v for name, v in arguments.items() if v is not None and name not in left_out}
