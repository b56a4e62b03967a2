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


def numbers(name: str, value: ArrayLike, limit: int) -> NDArray[Any]:
    """An array of at most `limit` real numbers. It is the caller's own, if that is one."""
    try:
        found = np.asarray(value)
    except ValueError as error:
        raise InvalidError(f"{name} must be numbers: {error}") from error
    if found.dtype.kind not in "biuf":
        raise InvalidError(f"{name} must be numbers, but is {reprlib.repr(value)}")
    if found.size > limit:
        shape = list(found.shape)
        raise InvalidError(f"{name} has the shape {shape}, above the limit of {limit} entries")
    return found


def given(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """Of a constructor's `locals()`, those that are not None, nor `self` or among the others."""
    left_out = ("self", *others)
    return {name: v for name, v in arguments.items() if v is not None and name not in left_out}
