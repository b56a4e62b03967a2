"""The traced number and the traced array, which take over the NumPy calls that they are in."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from ..errors import TraceError
from .operations import PYTHON_TYPES, cast, python_type, resolve, resolve_operator

#: A number or an array, traced or not.
Value = Any

#: What is called in place of a NumPy function. The module `replacements` fills it.
REPLACEMENTS: dict[Any, Callable[..., Any]] = {}

_NUMPY_NUMBERS = (np.floating, np.integer, np.bool_)
_NUMBERS = (float, int, *_NUMPY_NUMBERS)


def _operator(ufunc: np.ufunc, reflected: bool = False) -> Callable[[Expr, Value], Any]:
    def method(self: Expr, other: Value) -> Any:
        if isinstance(other, _SCALARS):
            a, b = (scalar(other), self) if reflected else (self, scalar(other))
            operation, result = resolve_operator(ufunc, (a._type, b._type))
            if result is np.bool_ and ufunc is np.add and _is_called_by_a_sum():
                return a._cast(np.int64) + b
            return Expr(operation(a._node, b._node), result)
        if not isinstance(other, list | tuple | np.ndarray):
            return NotImplemented
        return _call_ufunc(ufunc, "__call__", (other, self) if reflected else (self, other), {})

    return method


def _is_called_by_a_sum() -> bool:
    """Whether `+` was called from NumPy's code for `sum`, `mean`, `cumsum` or `trace`.

    Between booleans `+` is a logical or, but these functions count. On a list or a plain array of
    traced values they call `+` all the same, and only the caller tells the two apart.
    """
    module = sys._getframe(2).f_globals.get("__name__", "")
    return module.startswith("numpy.") and module.endswith(("._methods", ".fromnumeric"))


def _unary(ufunc: np.ufunc) -> Callable[[Expr], Expr]:
    def method(self: Expr) -> Expr:
        operation, result = resolve_operator(ufunc, (self._type,))
        return Expr(operation(self._node), result)

    return method


class Expr:
    """A number in a model. It works with operators and with NumPy's functions.

    It has no value while the model is traced, so choose with `where` and not with `if`, and combine
    comparisons with `&`, `|` and `~`. It has the type that the same code gives on plain numbers.
    """

    __slots__ = ("_node", "_type")

    def __init__(self, node: Any, kind: type = np.float64) -> None:
        self._node, self._type = node, kind

    __add__, __radd__ = _operator(np.add), _operator(np.add, True)
    __sub__, __rsub__ = _operator(np.subtract), _operator(np.subtract, True)
    __mul__, __rmul__ = _operator(np.multiply), _operator(np.multiply, True)
    __truediv__, __rtruediv__ = _operator(np.divide), _operator(np.divide, True)
    __floordiv__, __rfloordiv__ = _operator(np.floor_divide), _operator(np.floor_divide, True)
    __mod__, __rmod__ = _operator(np.remainder), _operator(np.remainder, True)
    __pow__, __rpow__ = _operator(np.power), _operator(np.power, True)
    __lshift__, __rlshift__ = _operator(np.left_shift), _operator(np.left_shift, True)
    __rshift__, __rrshift__ = _operator(np.right_shift), _operator(np.right_shift, True)
    __and__ = __rand__ = _operator(np.bitwise_and)
    __or__ = __ror__ = _operator(np.bitwise_or)
    __xor__ = __rxor__ = _operator(np.bitwise_xor)
    __lt__, __le__ = _operator(np.less), _operator(np.less_equal)
    __gt__, __ge__ = _operator(np.greater), _operator(np.greater_equal)
    __eq__, __ne__ = _operator(np.equal), _operator(np.not_equal)  # type: ignore[assignment]
    __neg__, __pos__ = _unary(np.negative), _unary(np.positive)
    __abs__, __invert__ = _unary(np.absolute), _unary(np.invert)

    def __divmod__(self, other: Value) -> tuple[Any, Any]:
        return self // other, self % other

    def __round__(self, decimals: int | None = None) -> Any:
        value: Any = self
        return np.round(value)._cast(int) if decimals is None else np.round(value, decimals)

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

    def __int__(self) -> int:
        return int(self._constant("a traced value is no int. Write .astype(int), or np.floor"))

    def __index__(self) -> int:
        advice = "a traced value is no index. Choose with np.where, or look it up in a Grid"
        if python_type(self._type) is float:
            raise TraceError(advice)
        return int(self._constant(advice))

    def _constant(self, advice: str) -> float:
        value: float | None = self._node.constant()
        if value is None:
            raise TraceError(advice)
        return value

    def _cast(self, kind: type) -> Expr:
        return self if kind is self._type else Expr(cast(self._node, self._type, kind), kind)

    def __repr__(self) -> str:
        value = self._node.constant()
        return "Expr(traced)" if value is None else f"Expr({value})"

    def __deepcopy__(self, memo: object) -> Expr:
        return self

    def __getattr__(self, name: str) -> Any:
        # On a plain array of objects, np.sin calls each entry's `sin`.
        if isinstance(ufunc := getattr(np, name, None), np.ufunc):
            return functools.partial(ufunc, self)
        # Like NumPy's own numbers, it has the methods of an array.
        if name.startswith("_") or not hasattr(Array, name):
            raise AttributeError(f"a traced value has no attribute {name!r}")
        return getattr(objects(self).view(Array), name)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _call_function(function, args, options)


_SCALARS = (Expr, *_NUMBERS)


def _as_function(function: Callable[..., Any]) -> Any:
    """A method that does what NumPy's function of the same name does."""
    return lambda self, *args, **options: function(self, *args, **options)


def _on_floats(method: Callable[..., Any]) -> Any:
    """A method that converts integers and booleans first, as NumPy's does if it sees them."""
    return lambda self, *args, **options: method(self.astype(float), *args, **options)


class Array(np.ndarray):
    """An array of traced values. Its `dtype` is `object`, and its entries have the real type."""

    def astype(self, dtype: Any, *more: Any, **options: Any) -> Any:
        """The entries in another type, which stay traced."""
        if np.dtype(dtype).kind == "O":
            return super().astype(dtype, *more, **options)
        return map_entries(lambda entry: entry._cast(np.dtype(dtype).type), self)

    def __setitem__(self, place: Any, value: Value) -> None:
        own = objects(self)
        kind = type_of(own[place])
        own[place] = map_entries(lambda entry: entry._cast(kind), value)

    def fill(self, value: Value) -> None:
        """Sets every entry."""
        self[...] = value

    def item(self, *place: Any) -> Any:
        """One entry, which then behaves as one of Python's own numbers."""
        return _as_python_number(scalar(super().item(*place)))

    def tolist(self) -> Any:
        """Nested lists of entries, which then behave as Python's own numbers."""
        return objects(map_entries(_as_python_number, self)).tolist()

    mean = _on_floats(np.ndarray.mean)
    var, std = _on_floats(np.ndarray.var), _on_floats(np.ndarray.std)
    round, dot = _as_function(np.round), _as_function(np.dot)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return _call_ufunc(ufunc, method, inputs, options)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _call_function(function, args, options)


def _as_python_number(value: Expr) -> Expr:
    return Expr(value._node, python_type(value._type))


def scalar(value: Value) -> Expr:
    """A number as a traced value of the same type."""
    if isinstance(value, Expr):
        return value
    if isinstance(value, _NUMPY_NUMBERS):
        return Expr(_native.Node(float(value), isinstance(value, np.bool_)), type(value))
    for kind in PYTHON_TYPES:
        if isinstance(value, kind):
            return Expr(_native.Node(float(value), kind is bool), kind)
    if isinstance(value, np.ndarray) and not value.ndim:
        return scalar(value[()])
    raise TraceError(f"expected a number or a traced value, but got {value!r}")


def objects(value: Value) -> NDArray[Any]:
    """A plain array of the entries, on which NumPy does not call back."""
    if isinstance(value, np.matrix):
        raise TraceError("np.matrix cannot be traced. Write np.array, and @ for products")
    return np.asarray(value, dtype=object)


def type_of(value: Value) -> type:
    """The type that `np.array` would give to the entries."""
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.dtype.type
    return _array_type(frozenset(scalar(entry)._type for entry in objects(value).flat))


@functools.cache
def _array_type(types: frozenset[type]) -> type:
    return np.result_type(*types).type if types else np.float64


def entries(value: Value) -> NDArray[Any]:
    """A plain array of traced values of one type. A single number keeps the type that it has."""
    if isinstance(value, _SCALARS):
        return objects(scalar(value))
    found, kind = objects(value), type_of(value)
    if all(isinstance(entry, Expr) and entry._type is kind for entry in found.flat):
        return found
    # The common type holds every entry as it is.
    return objects([Expr(scalar(entry)._node, kind) for entry in found.flat]).reshape(found.shape)


def _traced(result: Any) -> Any:
    """Gives back to NumPy's results the class that makes them traced."""
    if isinstance(result, tuple | list) and not hasattr(result, "_fields"):
        return type(result)(_traced(part) for part in result)
    if isinstance(result, np.ndarray) and result.dtype == object:
        return entries(result).view(Array) if result.ndim else result[()]
    return result


def map_entries(function: Callable[..., Expr], *operands: Value) -> Any:
    """Calls a function of traced values on each entry of the operands, which are broadcast."""
    if all(isinstance(operand, _SCALARS) for operand in operands):
        return function(*map(scalar, operands))
    # Folding a constant such as 1/0 sets flags that NumPy would take for its own.
    with np.errstate(all="ignore"):
        return _traced(np.frompyfunc(function, len(operands), 1)(*map(entries, operands)))


def _call(ufunc: np.ufunc, dtype: type | None, *operands: Value) -> Expr:
    scalars = [scalar(operand) for operand in operands]
    operation, result = resolve(ufunc, tuple([x._type for x in scalars]), dtype)
    return Expr(operation(*[x._node for x in scalars]), result)


def _reduce(
    ufunc: np.ufunc, method: str, inputs: Sequence[Any], dtype: type | None, options: dict[str, Any]
) -> Any:
    """`reduce`, `accumulate` or `reduceat`."""
    kind = type_of(inputs[0])
    if dtype is None:
        # NumPy widens the type of a sum, for one, so that it counts booleans.
        dtype = type(ufunc.reduce(np.ones(1, kind))) if kind is not np.float64 else None
    kind = dtype or resolve(ufunc, (kind, kind))[1]
    if options.get("initial") is not None:
        options["initial"] = scalar(options["initial"])._cast(kind)
    elif "where" in options and ufunc.identity is not None:
        options["initial"] = scalar(ufunc.identity)._cast(kind)
    operand = objects(map_entries(lambda entry: entry._cast(kind), inputs[0]))
    own = np.frompyfunc(functools.partial(_call, ufunc, None), 2, 1, identity=ufunc.identity)
    result = getattr(own, method)(operand, *inputs[1:], **options)
    return map_entries(lambda entry: entry._cast(kind), result)


def _call_ufunc(
    ufunc: np.ufunc, method: str, inputs: Sequence[Any], options: dict[str, Any]
) -> Any:
    name, (out, *_) = ufunc.__name__, options.pop("out", (None,))
    dtype, casting = options.pop("dtype", None), options.pop("casting", "same_kind")
    dtype = None if dtype is None or np.dtype(dtype).kind == "O" else np.dtype(dtype).type
    mask = options.pop("where", True)
    if "signature" in options or (ufunc.signature and dtype):
        raise TraceError(f"in np.{name}, convert the operands with .astype and name no type")
    if method == "at":
        raise TraceError(f"np.{name}.at cannot be traced. Assign to the entries one by one")
    if method == "reduce" and mask is not True and np.asarray(mask).dtype != object:
        options["where"], mask = mask, True
    if mask is not True and (method != "__call__" or out is None):
        raise TraceError(f"in np.{name}, choose with np.where and not with where=")

    function = functools.partial(_call, ufunc, dtype)
    if method == "__call__" and not ufunc.signature:
        result = map_entries(function, *inputs)
    else:
        with np.errstate(all="ignore"):
            if ufunc.signature:
                # Products of matrices need only + and *, which NumPy does on objects by itself.
                result = _traced(ufunc(*map(entries, inputs), **options))
            elif method == "outer":
                result = _traced(np.frompyfunc(function, 2, 1).outer(*map(entries, inputs)))
            else:
                result = _reduce(ufunc, method, inputs, dtype, options)
    if out is None:
        return result
    if isinstance(out, Array) and not np.can_cast(type_of(result), type_of(out), casting):
        names = type_of(result).__name__, type_of(out).__name__
        raise TraceError(f"np.{name} gives {names[0]}, which an array of {names[1]} cannot take")
    out[...] = result if mask is True else np.where(mask, result, out)
    return out


def _map_traced(function: Callable[[Any], Any], value: Any) -> Any:
    """Replaces each traced value or array in some arguments or results."""
    if isinstance(value, dict):
        return {key: _map_traced(function, part) for key, part in value.items()}
    if isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        return type(value)(_map_traced(function, part) for part in value)
    is_traced = isinstance(value, Expr) or (isinstance(value, np.ndarray) and value.dtype == object)
    return function(value) if is_traced else value


def _result_type(function: Any, args: Any, options: Any) -> type | None:
    """What NumPy's result would be made of, found by running it on ones. Nothing for floats."""
    types: set[type] = set()

    def as_ones(value: Value) -> Any:
        types.add(kind := type_of(value))
        is_python_number = isinstance(value, Expr) and value._type in PYTHON_TYPES
        return value._type(1) if is_python_number else np.ones(objects(value).shape, kind)

    args, options = _map_traced(as_ones, (args, options))
    if types <= {np.float64}:
        return None
    # Were there an array to write to, it must not be the caller's.
    options.pop("out", None)
    with np.errstate(all="ignore"):
        result = function(*args, **options)
    return result.dtype.type if isinstance(result, np.ndarray | np.generic) else None


def _call_function(function: Any, args: Sequence[Any], options: dict[str, Any]) -> Any:
    if function in REPLACEMENTS:
        return REPLACEMENTS[function](*args, **options)
    # NumPy's code reads the type from `dtype`, which is `object` here, so it needs help with it.
    kind = _result_type(function, tuple(args), options)

    def as_array(value: Value) -> Any:
        array = entries(value).view(Array)
        return objects(array.astype(float)).view(Array) if kind is np.float64 else array

    dtype = options.get("dtype")
    if dtype is not None and function in (np.stack, np.hstack, np.vstack, np.concatenate):
        kind = np.dtype(options.pop("dtype")).type
    # An array's own method runs NumPy's code, without coming back here.
    run, args = np.ndarray.__array_function__, _map_traced(as_array, tuple(args))
    result = _traced(run(np.empty(0), function, (np.ndarray,), args, options))
    if kind is None or not isinstance(result, Expr | Array) or type_of(result) is kind:
        return result
    return map_entries(lambda entry: entry._cast(kind), result)
