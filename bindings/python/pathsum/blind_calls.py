"""Refusing a call of NumPy's that would pass over traced values without a word.

`np.nan_to_num` returns a list or a plain array of objects as it is, and asks its entries nothing.
So only the interpreter's profile hook can tell that it was called.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

import numpy as np

from .errors import TraceError
from .probe import named_by
from .tracing import Expr

#: How many calls deep a function's helpers are searched for the name.
_DEPTH = 3


def _names(code: CodeType) -> set[str]:
    inner = (own for own in code.co_consts if isinstance(own, CodeType))
    return set(code.co_names).union(*map(_names, inner))


def _may_call(function: Any, depth: int = _DEPTH) -> bool:
    code = getattr(function, "__code__", None)
    if code and "nan_to_num" in _names(code):
        return True
    named = named_by(function) if depth else []
    helpers = (own for own in named if inspect.isfunction(own) and own is not function)
    return any(_may_call(helper, depth - 1) for helper in helpers)


def _refuse(frame: FrameType, event: str, _: Any) -> None:
    if event == "call" and frame.f_code is inspect.unwrap(np.nan_to_num).__code__:
        entries = np.asarray(frame.f_locals["x"], dtype=object).flat
        if any(isinstance(entry, Expr) for entry in entries):
            raise TraceError(
                "np.nan_to_num does nothing to a list or a plain array of traced values. "
                "Make the array with pathsum.array, or guard each value alone"
            )


@contextmanager
def refused_in(function: Any) -> Iterator[None]:
    """Watches while the function is traced. That is slow, so it must name the call."""
    if sys.getprofile() or not _may_call(function):
        yield
        return
    sys.setprofile(_refuse)
    try:
        yield
    finally:
        sys.setprofile(None)
