"""Traced values, and how NumPy's functions act on them.

A model's functions run once, on `Expr` values and arrays of them, and their arithmetic is recorded.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from . import _native
from .errors import InvalidError, TraceError

Floats = NDArray[np.float64]
#: A number or an array, traced or not.
Value = Any

_NUMBERS = (int, float, np.integer, np.floating, np.bool_)


def _operator(name: str, reflected: bool = False) -> Callable[[Expr, Value], Any]:
    def method(self: Expr, other: Value) -> Any:
        if not isinstance(other, (Expr, *_NUMBERS)):
            other = array(other) if isinstance(other, list | tuple) else other
            if not isinstance(other, np.ndarray):
                return NotImplemented
        operands = (other, self) if reflected else (self, other)
        return (_elementwise(name, 2) if isinstance(other, np.ndarray) else _scalar(name))(
            *operands
        )

    return method


class Expr:
    """A number in a model. It works with operators and with NumPy's functions.

    It has no value while the model is traced, so choose with `where` and not with `if`, and combine
    comparisons with `&`, `|` and `~`.
    """

    __slots__ = ("_node",)

    def __init__(self, node: Any) -> None:
        self._node = node

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", True)
    __floordiv__, __rfloordiv__ = _operator("floor_divide"), _operator("floor_divide", True)
    __mod__, __rmod__ = _operator("remainder"), _operator("remainder", True)
    __pow__, __rpow__ = _operator("power"), _operator("power", True)
    __and__ = __rand__ = _operator("logical_and")
    __or__ = __ror__ = _operator("logical_or")
    __xor__ = __rxor__ = _operator("logical_xor")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]

    def __neg__(self) -> Expr:
        return _apply("negative", self)

    def __pos__(self) -> Expr:
        return self

    def __abs__(self) -> Expr:
        return _apply("absolute", self)

    def __invert__(self) -> Expr:
        return _apply("logical_not", self)

    def __round__(self, decimals: int = 0) -> Expr:
        return _apply("rint", self * 10.0**decimals) / 10.0**decimals

    def __bool__(self) -> bool:
        return bool(
            self._constant(
                "a traced value has no truth, so it cannot steer `if`, `and`, `or`, `min` or "
                "`max`. Write pathsum.where(condition, a, b), `&`, `|`, np.minimum or np.maximum. "
                "To compare or clip an array, make it with pathsum.array and not with np.array"
            )
        )

    def __float__(self) -> float:
        return self._constant(
            "a traced value is no float. Write np.sin for math.sin, and so on; leave out "
            "dtype=float; and make arrays to fill with pathsum.array or np.zeros_like(x)"
        )

    def __index__(self) -> NoReturn:
        raise TraceError("a traced value is no integer. Write np.floor, or look it up in a Grid")

    def _constant(self, advice: str) -> float:
        value: float | None = self._node.constant()
        if value is None:
            raise TraceError(advice)
        return value

    def __repr__(self) -> str:
        value = self._node.constant()
        return "Expr(traced)" if value is None else f"Expr({value})"

    def __deepcopy__(self, memo: object) -> Expr:
        return self

    def __getattr__(self, name: str) -> Any:
        # On a plain array of objects, np.sin calls each entry's `sin`.
        if isinstance(getattr(np, name, None), np.ufunc):
            return functools.partial(_scalar(name), self)
        # Like NumPy's own numbers, it has the methods of an array.
        if name.startswith("_") or not hasattr(Array, name):
            raise AttributeError(f"a traced value has no attribute {name!r}")
        return getattr(_objects(self).view(Array), name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _call_function(function, args, options)


class Array(np.ndarray):
    """An array whose entries may be traced."""

    def astype(self, dtype: Any, *more: Any, **options: Any) -> Any:
        """The entries as numbers or as conditions, which stay traced."""
        name = {"f": "number", "b": "truth", "i": "trunc"}.get(np.dtype(dtype).kind)
        return _elementwise(name, 1)(self) if name else super().astype(dtype, *more, **options)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _call_function(function, args, options)


def _objects(value: Value) -> NDArray[Any]:
    if isinstance(value, np.matrix):
        raise TraceError("np.matrix cannot be traced. Write np.array, and @ for products")
    return np.asarray(value, dtype=object)


def _traced(result: Any) -> Any:
    """Gives back to NumPy's results the class that makes them traced."""
    if isinstance(result, tuple | list) and not hasattr(result, "_fields"):
        return type(result)(_traced(part) for part in result)
    if isinstance(result, np.ndarray) and result.dtype == object:
        return (
            result[()] if not result.ndim and isinstance(result[()], Expr) else result.view(Array)
        )
    return result


def array(values: Value) -> Any:
    """As `np.array`, for entries that may be traced. All of NumPy's comparisons then work on it."""
    return (
        _traced(np.array(values, dtype=object)) if _native.is_tracing() else np.array(values, float)
    )


def _compute(name: str, *operands: Value) -> Any:
    """A native operation on each entry, which on plain numbers gives plain numbers."""
    with np.errstate(all="ignore"):
        result = _elementwise(name, len(operands))(*operands)
    return result if _native.is_tracing() else _objects(result).astype(float)[()]


def where(condition: Value, then: Value, otherwise: Value) -> Any:
    """`then` where the condition holds, and `otherwise` elsewhere. An infinite cost is a wall."""
    return _compute("where", condition, then, otherwise)


def wrap_angle(angle: Value) -> Any:
    """The same direction, as an angle in [-pi, pi]."""
    return _compute("wrap_angle", angle)


def sigmoid(value: Value) -> Any:
    """1 / (1 + exp(-value))."""
    return _compute("expit", value)


def node(value: Value) -> Any:
    """One traced value or number, as the native half takes it."""
    if isinstance(value, Expr):
        return value._node
    if isinstance(value, np.ndarray) and value.size == 1:
        return node(value.flat[0])
    if not isinstance(value, _NUMBERS):
        raise TraceError(f"expected a number or a traced value, but got {value!r}")
    return _native.Node(float(value), isinstance(value, bool | np.bool_))


def nodes(values: Value) -> list[Any]:
    """All entries, row by row."""
    if isinstance(values, np.ndarray) and values.size > _native.HORIZON_VALUES:
        raise InvalidError(f"an array of the shape {values.shape} is above the limit for a model")
    return [node(value) for value in _objects(values).flat]


def values(results: Sequence[Any]) -> Any:
    """The native half's nodes as a traced array, or its numbers as a plain one."""
    if results and isinstance(results[0], float):
        return np.array(results)
    return _objects([Expr(result) for result in results]).view(Array)


def _apply(name: str, *operands: Value) -> Expr:
    return Expr(_native.apply(name, [node(operand) for operand in operands]))


#: The ufuncs that are other ufuncs by another name, or are made of them.
_DERIVED: dict[str, Callable[..., Any]] = {
    "positive": lambda x: x,
    "conjugate": lambda x: x,
    "fabs": abs,
    "fmin": np.minimum,
    "fmax": np.maximum,
    "float_power": np.power,
    "bitwise_and": np.logical_and,
    "bitwise_or": np.logical_or,
    "bitwise_xor": np.logical_xor,
    "invert": np.logical_not,
    "logical_xor": lambda a, b: _apply("truth", a) != _apply("truth", b),
    "sign": lambda x: (x > 0) - (x < 0),
    "copysign": lambda x, sign: np.where(sign < 0, -abs(x), abs(x)),
    "heaviside": lambda x, at_zero: np.where(x == 0, at_zero, x > 0),
    "trunc": lambda x: np.where(x < 0, np.ceil(x), np.floor(x)),
    "floor_divide": lambda a, b: np.floor(a / b),
    "remainder": lambda a, b: a - b * np.floor(a / b),
    "fmod": lambda a, b: a - b * np.trunc(a / b),
    "cbrt": lambda x: np.sign(x) * abs(x) ** (1 / 3),
    "exp2": lambda x: np.exp(x * np.log(2)),
    "expm1": lambda x: np.tanh(x / 2) * (np.exp(x) + 1),
    "log1p": lambda x: np.log(1 + x),
    "arcsinh": lambda x: np.sign(x) * np.log(abs(x) + np.hypot(x, 1)),
    "arccosh": lambda x: np.log(x + np.sqrt(x * x - 1)),
    "arctanh": lambda x: np.log((1 + x) / (1 - x)) / 2,
    "deg2rad": lambda x: x * (np.pi / 180),
    "rad2deg": lambda x: x * (180 / np.pi),
    "radians": np.deg2rad,
    "degrees": np.rad2deg,
}
_IDENTITIES = {"add": 0.0, "multiply": 1.0, "logical_and": True, "logical_or": False}


@functools.cache
def _scalar(name: str) -> Callable[..., Any]:
    derived = _DERIVED.get(name)
    if derived is None:
        return functools.partial(_apply, name)
    return lambda *operands: derived(*(Expr(node(operand)) for operand in operands))


@functools.cache
def _ufunc(name: str, count: int) -> np.ufunc:
    return np.frompyfunc(_scalar(name), count, 1, identity=_IDENTITIES.get(name))


def _elementwise(name: str, count: int) -> Callable[..., Any]:
    return lambda *operands: _traced(_ufunc(name, count)(*map(_objects, operands)))


def _call_ufunc(
    ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]
) -> Any:
    (out,) = options.pop("out", (None,))
    options.pop("dtype", None)
    mask, operands = options.pop("where", True), [_objects(each) for each in inputs]
    if mask is not True and (method != "__call__" or out is None):
        raise TraceError(f"in np.{ufunc.__name__}, choose with np.where and not with where=")
    if method != "__call__" and ufunc.__name__.startswith("logical"):
        operands[0] = _objects(_elementwise("truth", 1)(operands[0]))
    # Products of matrices need only + and *, which NumPy does on objects by itself.
    own = ufunc if ufunc.signature else _ufunc(ufunc.__name__, ufunc.nin)
    # Folding a constant such as 1/0 sets flags that NumPy would take for its own.
    with np.errstate(all="ignore"):
        result = _traced(getattr(own, method)(*operands, **options))
    if out is None:
        return result
    out[...] = result if mask is True else where(mask, result, out)
    return out


def _norm(x: Value, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    x, along = np.atleast_1d(_objects(x)).view(Array), {"axis": axis, "keepdims": keepdims}
    if ord not in (None, "fro") and (x.ndim > 1 if axis is None else np.size(axis) > 1):
        raise TraceError("of a traced matrix, only the Frobenius norm can be taken")
    if ord in (None, "fro", 2):
        return np.sqrt((x * x).sum(**along))
    if abs(ord) == np.inf:
        return abs(x).max(**along) if ord > 0 else abs(x).min(**along)
    return (x != 0).sum(**along) if ord == 0 else (abs(x) ** ord).sum(**along) ** (1 / ord)


def _determinant(matrix: Value) -> Any:
    rows = _objects(matrix)
    if rows.shape != (len(rows),) * 2 or len(rows) > 7:
        raise TraceError("a traced determinant needs a square matrix of at most 7 rows")
    minors = (_determinant(np.delete(rows[1:], j, axis=1)) for j in range(len(rows)))
    return sum((-1) ** j * rows[0, j] * minor for j, minor in enumerate(minors)) if len(rows) else 1


def _solve(matrix: Value, right: Value) -> Any:
    if _objects(matrix).shape != (len(right),) * 2:
        raise TraceError(f"solving for {len(right)} unknowns needs a square matrix of that size")
    if np.ndim(_objects(right)) == 2:
        return np.stack([_solve(matrix, column) for column in _objects(right).T], axis=1)
    return values(_native.solve(nodes(matrix), nodes(right)))


def _interp(x: Value, xp: Value, fp: Value) -> Any:
    xp, fp = 1.0 * array(xp), 1.0 * array(fp)
    shares = (np.clip((x - low) / (high - low), 0, 1) for low, high in zip(xp[:-1], xp[1:]))
    return sum((share * rise for share, rise in zip(shares, np.diff(fp))), fp[0])


def _select(conditions: Value, choices: Value, default: Value = 0) -> Any:
    pairs = reversed(list(zip(conditions, choices, strict=True)))
    return functools.reduce(lambda rest, pair: where(pair[0], pair[1], rest), pairs, default)


#: The functions whose own code would ask a traced value for its truth or for a float.
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _elementwise("where", 3),
    np.select: _select,
    np.interp: _interp,
    np.round: lambda x, decimals=0: _traced(np.frompyfunc(round, 2, 1)(_objects(x), decimals)),
    np.linalg.det: _determinant,
    np.linalg.norm: _norm,
    np.linalg.solve: _solve,
    np.linalg.inv: lambda matrix: _solve(matrix, np.eye(len(matrix))),
}
_FACTORISATIONS = {"cholesky", "eig", "eigh", "eigvals", "lstsq", "pinv", "qr", "slogdet", "svd"}


def _call_function(function: Any, args: Sequence[Any], options: dict[str, Any]) -> Any:
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](*args, **options)

    def as_arrays(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(as_arrays, value))
        return _objects(value).view(Array) if isinstance(value, Expr) else value

    if function.__module__ == "numpy.linalg" and function.__name__ in _FACTORISATIONS:
        raise TraceError(f"np.linalg.{function.__name__} cannot be traced; solve and inv can")
    # An array's own method runs NumPy's code, without coming back here.
    run = np.ndarray.__array_function__
    return _traced(run(np.empty(0), function, (np.ndarray,), as_arrays(tuple(args)), options))
