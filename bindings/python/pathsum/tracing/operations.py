"""NumPy's ufuncs on single traced numbers of each type.

The graph has only floats and conditions. NumPy is asked which types an operation works in, and its
meaning for booleans and integers is then written out in those.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .. import _native
from ..errors import TraceError

#: A value of the graph, as the native half has it.
Node = Any
Operation = Callable[..., Node]

#: Python's own numbers, which adapt to the type of a NumPy operand.
PYTHON_TYPES = (bool, int, float)


def apply(name: str, *operands: Node | float) -> Node:
    """A native operation, which takes its operands as floats or as conditions."""
    return _native.apply(
        name, [_native.Node(x, False) if isinstance(x, int | float) else x for x in operands]
    )


@functools.cache
def common_type(*types: type) -> type:
    """The type that NumPy promotes these to."""
    return np.result_type(*(kind() if kind in PYTHON_TYPES else kind for kind in types)).type


def _require_traceable(dtype: np.dtype[Any]) -> None:
    if dtype == np.float16:
        raise TraceError(
            "NumPy computes this in float16, which cannot be traced. Convert conditions and small "
            "integers with .astype(float) first"
        )
    if dtype.kind not in "biuf":
        raise TraceError(f"values of the type {dtype} cannot be traced")


def _as_integer(node: Node, dtype: np.dtype[Any]) -> Node:
    """A whole number as an integer type holds it: wrapped around, and with no negative zero."""
    if node.is_condition():
        return node
    if dtype != np.int64:
        limits = np.iinfo(dtype)
        span = 2.0**limits.bits
        turns = apply("floor", apply("multiply", apply("subtract", node, limits.min), 1 / span))
        node = apply("subtract", node, apply("multiply", turns, span))
    return apply("add", node, 0.0)


def cast(node: Node, source: type, target: type) -> Node:
    """As `astype`."""
    dtype = np.dtype(target)
    _require_traceable(dtype)
    if dtype.kind == "b":
        return apply("truth", node)
    if dtype.kind == "f" or node.is_condition() or np.can_cast(source, dtype):
        return node
    return _as_integer(apply("trunc", node) if np.dtype(source).kind == "f" else node, dtype)


def _bitwise_and(a: Node, b: Node) -> Node:
    if a.is_condition() and b.is_condition():
        return apply("logical_and", a, b)
    if a.is_condition() or (a.constant() is not None and not b.is_condition()):
        a, b = b, a
    if b.is_condition():
        return apply("multiply", b, apply("remainder", a, 2))
    if b.constant() is None:
        raise TraceError("of two integers joined by &, | or ^, one must be a constant")
    return _masked(a, int(b.constant()))


def _masked(value: Node, mask: int) -> Node:
    """`value & mask`. Each run of ones in the mask is the difference of two remainders."""
    if mask < 0:
        return apply("subtract", value, _masked(value, ~mask))
    if mask == 0:
        return _native.Node(0.0, False)
    lowest = mask & -mask
    above = (mask + lowest) & -(mask + lowest)
    run = apply("remainder", value, above)
    if lowest > 1:
        run = apply("subtract", run, apply("remainder", value, lowest))
    return apply("add", run, _masked(value, mask & -above))


def _sum_less_shared_bits(logical: str, times: int) -> Operation:
    """a | b is a + b - (a & b), and a ^ b takes the shared bits away twice."""

    def operation(a: Node, b: Node) -> Node:
        if a.is_condition() and b.is_condition():
            return apply(logical, a, b)
        return apply("subtract", apply("add", a, b), apply("multiply", _bitwise_and(a, b), times))

    return operation


def _power_of_two(exponent: Node) -> float:
    if exponent.constant() is None or not 0 <= exponent.constant() < 53:
        raise TraceError("a traced integer can be shifted only by a constant from 0 to 52")
    return float(2 ** exponent.constant())


def _integer_power(base: Node, exponent: Node) -> Node:
    if exponent.constant() is not None and exponent.constant() < 0:
        raise TraceError("NumPy has no negative powers of integers. Convert with .astype(float)")
    return apply("rint", apply("power", base, exponent))


def _integer_division(name: str) -> Operation:
    """NumPy's integers give 0 where the divisor is 0."""
    return lambda a, b: apply("where", b, apply(name, a, b), 0)


def _same(x: Node) -> Node:
    return x


def _native_as(name: str) -> Operation:
    return lambda *operands: _native.apply(name, operands)


_ON_FLOATS: dict[str, Operation] = {
    "positive": _same,
    "conjugate": _same,
    "fabs": _native_as("absolute"),
    "float_power": _native_as("power"),
    "radians": _native_as("deg2rad"),
    "degrees": _native_as("rad2deg"),
}
_ON_WHOLE_NUMBERS: dict[str, Operation] = _ON_FLOATS | dict.fromkeys(
    ["floor", "ceil", "trunc"], _same
)
_ON_INTEGERS: dict[str, Operation] = _ON_WHOLE_NUMBERS | {
    **{name: _integer_division(name) for name in ["floor_divide", "remainder", "fmod"]},
    "power": _integer_power,
    "reciprocal": lambda x: apply("where", x, apply("trunc", apply("reciprocal", x)), 0),
    "invert": lambda x: apply("subtract", -1, x),
    "bitwise_and": _bitwise_and,
    "bitwise_or": _sum_less_shared_bits("logical_or", 1),
    "bitwise_xor": _sum_less_shared_bits("logical_xor", 2),
    "left_shift": lambda x, bits: apply("multiply", x, _power_of_two(bits)),
    "right_shift": lambda x, bits: apply("floor", apply("divide", x, _power_of_two(bits))),
}
_ON_BOOLEANS: dict[str, Operation] = _ON_WHOLE_NUMBERS | {
    **dict.fromkeys(["add", "maximum", "fmax", "bitwise_or"], _native_as("logical_or")),
    **dict.fromkeys(["multiply", "minimum", "fmin", "bitwise_and"], _native_as("logical_and")),
    "bitwise_xor": _native_as("logical_xor"),
    "invert": _native_as("logical_not"),
    "absolute": _same,
    "clip": lambda x, low, high: apply("logical_and", apply("logical_or", x, low), high),
}
_BY_KIND: dict[str, dict[str, Operation]] = {
    "f": _ON_FLOATS,
    "i": _ON_INTEGERS,
    "u": _ON_INTEGERS,
    "b": _ON_BOOLEANS,
}


@functools.cache
def resolve(
    ufunc: np.ufunc, types: tuple[type, ...], dtype: type | None = None
) -> tuple[Operation, type]:
    """What a ufunc does with operands of these types, and the type of its result."""
    name = ufunc.__name__
    if ufunc.nout != 1:
        raise TraceError(f"NumPy's {name} cannot be traced")
    given = [kind if kind in (int, float) else np.dtype(kind) for kind in types]
    options: dict[str, Any] = {"signature": (*[None] * ufunc.nin, dtype)} if dtype else {}
    try:
        *inputs, output = ufunc.resolve_dtypes((*given, None), **options)
    except TypeError as error:
        names = " and ".join(kind.__name__ for kind in types)
        raise TraceError(f"np.{name} is not defined on {names}: {error}") from error
    _require_traceable(output)
    operation = _BY_KIND.get(inputs[0].kind, {}).get(name) or _native_as(name)
    if output.kind in "iu":
        return lambda *operands: _as_integer(operation(*operands), output), output.type
    return operation, output.type


@functools.cache
def resolve_operator(ufunc: np.ufunc, types: tuple[type, ...]) -> tuple[Operation, type]:
    """As `resolve` for an operator, which between Python's own numbers has Python's rules."""
    if not all(kind in PYTHON_TYPES for kind in types):
        return resolve(ufunc, types)
    if ufunc not in (np.bitwise_and, np.bitwise_or, np.bitwise_xor, np.invert):
        types = tuple(int if kind is bool else kind for kind in types)
    numpy_types: tuple[type, ...] = tuple(np.dtype(kind).type for kind in types)
    operation, result = resolve(ufunc, numpy_types)
    return operation, python_type(result)


def python_type(kind: type) -> type:
    """The type that `item` gives."""
    return {"b": bool, "f": float}.get(np.dtype(kind).kind, int)
