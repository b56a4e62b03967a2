"""NumPy's functions whose own code would ask a traced value for its truth, or for its type."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

import numpy as np

from .. import _native
from ..errors import TraceError
from .operations import common_type
from .traced import REPLACEMENTS, Array, Expr, Value, entries, map_entries, objects, type_of

Replacement = TypeVar("Replacement", bound=Callable[..., Any])


def _replaces(*functions: Any) -> Callable[[Replacement], Replacement]:
    def register(replacement: Replacement) -> Replacement:
        REPLACEMENTS.update(dict.fromkeys(functions, replacement))
        return replacement

    return register


def _traced(value: Value, dtype: Any = None) -> Any:
    """A traced array, or a single traced value, in its own type or another."""
    return entries(value).view(Array).astype(dtype or type_of(value))


def _floats(value: Value) -> Any:
    return _traced(value, float)


def _is_float(value: Value) -> bool:
    return issubclass(type_of(value), np.floating)


def _constants(value: Value) -> Any:
    """The entries as plain floats, or nothing if one of them is traced."""
    found = [entry._node.constant() for entry in entries(value).flat]
    return None if None in found else np.array(found)


@_replaces(np.where)
def where(condition: Value, *choices: Value) -> Any:
    """As `np.where` with three arguments."""
    if len(choices) != 2:
        raise TraceError("np.where cannot find traced indices. Give it two values to choose from")

    def choose(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
        node = _native.apply("where", [condition._node, then._node, otherwise._node])
        return Expr(node, common_type(then._type, otherwise._type))

    return map_entries(choose, condition, *choices)


@_replaces(np.select)
def _select(condlist: Value, choicelist: Value, default: Value = 0) -> Any:
    pairs = reversed(list(zip(condlist, choicelist, strict=True)))
    return functools.reduce(lambda rest, pair: where(pair[0], pair[1], rest), pairs, default)


@_replaces(np.round, np.around)
def _round(a: Value, decimals: int = 0) -> Any:
    a, scale = _traced(a), 10.0 ** abs(decimals)
    if type_of(a) is np.bool_:
        raise TraceError("a condition cannot be rounded. Convert it with .astype(float)")
    if decimals < 0:
        return _traced(np.rint(a / scale) * scale, type_of(a))
    if not _is_float(a):
        return a
    return np.rint(a * scale) / scale if decimals else np.rint(a)


@_replaces(np.diff)
def _diff(a: Value, n: int = 1, axis: int = -1, prepend: Value = None, append: Value = None) -> Any:
    a = np.moveaxis(_traced(a), axis, -1)

    def as_columns(end: Value) -> Any:
        end = entries(end)
        return np.moveaxis(end, axis, -1) if end.ndim else np.broadcast_to(end, (*a.shape[:-1], 1))

    if n:
        before, after = ([] if end is None else [as_columns(end)] for end in (prepend, append))
        a = np.concatenate([*before, a, *after], axis=-1)
    difference = np.not_equal if type_of(a) is np.bool_ else np.subtract
    for _ in range(n):
        a = difference(a[..., 1:], a[..., :-1])
    return np.moveaxis(a, -1, axis)


@_replaces(np.full_like)
def _full_like(
    a: Value, fill_value: Value, dtype: Any = None, *_: Any, shape: Any = None, **__: Any
) -> Any:
    own_type = dtype is None or np.dtype(dtype).kind == "O"
    shape = objects(a).shape if shape is None else shape
    filled = np.broadcast_to(objects(_traced(fill_value, type_of(a) if own_type else dtype)), shape)
    return filled.copy().view(Array)


@_replaces(np.zeros_like, np.empty_like)
def _zeros_like(a: Value, *args: Any, **options: Any) -> Any:
    return _full_like(a, 0, *args, **options)


@_replaces(np.ones_like)
def _ones_like(a: Value, *args: Any, **options: Any) -> Any:
    return _full_like(a, 1, *args, **options)


@_replaces(np.copyto)
def _copyto(dst: Value, src: Value, casting: str = "same_kind", where: Value = True) -> None:
    dst[...] = src if where is True else np.where(where, src, dst)


@_replaces(np.count_nonzero)
def _count_nonzero(a: Value, axis: Any = None, *, keepdims: bool = False) -> Any:
    return np.sum(_traced(a, bool), axis=axis, keepdims=keepdims)


# NaN and infinity


@_replaces(np.nan_to_num)
def _nan_to_num(
    x: Value, copy: bool = True, nan: Value = 0.0, posinf: Value = None, neginf: Value = None
) -> Any:
    result = given = _traced(x)
    if _is_float(given):
        largest = float(np.finfo(type_of(given)).max)
        result = where(np.isnan(given), nan, np.clip(given, -largest, largest))
        for infinity, replacement in [(np.inf, posinf), (-np.inf, neginf)]:
            if replacement is not None:
                result = where(given == infinity, replacement, result)
    if copy or not isinstance(x, Array):
        return result
    x[...] = result
    return x


def _without_nan(reduction: Callable[..., Any], identity: int) -> Callable[..., Any]:
    def replacement(a: Value, *args: Any, **options: Any) -> Any:
        a = _traced(a)
        return reduction(where(np.isnan(a), identity, a) if _is_float(a) else a, *args, **options)

    return replacement


@_replaces(np.nanmean)
def _nanmean(a: Value, axis: Any = None, *, keepdims: bool = False) -> Any:
    a, along = _floats(a), {"axis": axis, "keepdims": keepdims}
    return np.nansum(a, **along) / np.sum(~np.isnan(a), **along)


@_replaces(np.isclose)
def _isclose(
    a: Value, b: Value, rtol: Value = 1e-5, atol: Value = 1e-8, equal_nan: bool = False
) -> Any:
    a, b = _floats(a), _floats(b)
    is_close = ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)
    return is_close | (np.isnan(a) & np.isnan(b)) if equal_nan else is_close


REPLACEMENTS.update(
    {
        np.nansum: _without_nan(np.sum, 0),
        np.nanprod: _without_nan(np.prod, 1),
        np.nancumsum: _without_nan(np.cumsum, 0),
        np.nancumprod: _without_nan(np.cumprod, 1),
        np.nanmin: lambda a, axis=None, **more: np.fmin.reduce(_traced(a), axis, **more),
        np.nanmax: lambda a, axis=None, **more: np.fmax.reduce(_traced(a), axis, **more),
        np.allclose: lambda *args, **options: np.all(_isclose(*args, **options)),
        np.isposinf: lambda x: _traced(x) == np.inf,
        np.isneginf: lambda x: _traced(x) == -np.inf,
    }
)


# Tables


@_replaces(np.interp)
def _interp(
    x: Value, xp: Value, fp: Value, left: Value = None, right: Value = None, period: Value = None
) -> Any:
    x, xp, fp = _floats(x), _floats(xp), _floats(fp)
    if np.ndim(xp) != 1 or np.shape(xp) != np.shape(fp) or not len(xp):
        raise TraceError("np.interp needs two lists of one length, as xp and fp")
    if period is not None:
        x, xp, fp = _over_one_period(x, xp, fp, abs(period))
        left = right = None
    knots, heights = _constants(xp), _constants(fp)
    if knots is not None and not (knots[:-1] <= knots[1:]).all():
        raise TraceError("the xp of np.interp must be in increasing order")
    is_constant = knots is not None and heights is not None
    if len(xp) == 1:
        result = fp[0] + np.zeros_like(x)
    elif is_constant and np.isfinite([knots, heights]).all() and np.diff(knots).all():
        result = _blend(x, knots, heights)
    else:
        result = _look_up_segment(x, xp, fp)
    if left is not None:
        result = where(x < xp[0], left, result)
    return result if right is None else where(x > xp[-1], right, result)


def _over_one_period(x: Value, xp: Value, fp: Value, period: Value) -> tuple[Any, Any, Any]:
    knots = _constants(xp % period)
    if knots is None or not period:
        raise TraceError("with a period, np.interp needs a constant xp and period, which is not 0")
    order = np.argsort(knots)
    knots = np.r_[knots[order[-1]] - float(period), knots[order], knots[order[0]] + float(period)]
    return x % period, _floats(knots), fp[np.r_[order[-1], order, order[0]]]


def _blend(x: Value, knots: Any, heights: Any) -> Any:
    """A weighted sum of the heights. It has no comparison, so a gradient can use its slope."""
    passed = [np.clip((x - low) / (high - low), 0, 1) for low, high in zip(knots, knots[1:])]
    weights = (before - after for before, after in zip([1, *passed], [*passed, 0]))
    return sum(weight * height for weight, height in zip(weights, heights))


def _look_up_segment(x: Value, xp: Value, fp: Value) -> Any:
    """For a table that may have infinite entries or repeated knots: only one segment is read."""
    segments = list(zip(xp, fp, [*xp[1:], xp[-1]], [*fp[1:], fp[-1]]))
    ends: Any = segments[0]
    for segment in segments[1:]:
        is_reached = x >= segment[0]
        ends = [where(is_reached, new, old) for new, old in zip(segment, ends)]
    x0, y0, x1, y1 = ends
    slope = (y1 - y0) / (x1 - x0)
    # Where one end is infinite, the line is drawn from the other.
    result = slope * (x - x0) + y0
    result = where(np.isnan(result), slope * (x - x1) + y1, result)
    result = where((x <= x0) | (y0 == y1), y0, result)
    return where(np.isnan(x), x, result)


# Linear algebra


@_replaces(np.linalg.norm)
def _norm(x: Value, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x, along = np.atleast_1d(_floats(x)), {"axis": axis, "keepdims": keepdims}
    if ord not in (None, "fro") and (x.ndim > 1 if axis is None else np.size(axis) > 1):
        raise TraceError("of a traced matrix, only the Frobenius norm can be taken")
    if ord in (None, "fro", 2):
        return np.sqrt((x * x).sum(**along))
    if abs(ord) == np.inf:
        return abs(x).max(**along) if ord > 0 else abs(x).min(**along)
    return 1.0 * (x != 0).sum(**along) if ord == 0 else (abs(x) ** ord).sum(**along) ** (1 / ord)


@_replaces(np.linalg.det)
def _determinant(a: Value) -> Any:
    def expand(rows: Any) -> Any:
        if len(rows) == 1:
            return rows[0, 0]
        minors = (expand(np.delete(rows[1:], j, axis=1)) for j in range(len(rows)))
        return sum((-1) ** j * rows[0, j] * minor for j, minor in enumerate(minors))

    rows = objects(_floats(a))
    if rows.ndim != 2 or not 0 < rows.shape[0] == rows.shape[1] <= 7:
        raise TraceError("a traced determinant needs a square matrix of at most 7 rows")
    return expand(rows)


@_replaces(np.linalg.solve)
def _solve(a: Value, b: Value) -> Any:
    matrix, right = entries(a), entries(b)
    if matrix.shape != (len(right),) * 2 or right.ndim > 2:
        raise TraceError(f"solving for {len(right)} unknowns needs a square matrix of that size")
    if right.ndim == 2:
        return np.stack([_solve(matrix, column) for column in right.T], axis=1)
    solution = _native.solve([x._node for x in matrix.flat], [x._node for x in right])
    return _floats([Expr(node) for node in solution])


@_replaces(np.linalg.inv)
def _inverse(a: Value) -> Any:
    return _solve(a, np.eye(len(a)))


def _refuse(name: str, *args: Any, **options: Any) -> NoReturn:
    raise TraceError(f"np.linalg.{name} cannot be traced; solve and inv can")


for _name in "cholesky eig eigh eigvals lstsq pinv qr slogdet svd".split():
    REPLACEMENTS[getattr(np.linalg, _name)] = functools.partial(_refuse, _name)
