"""What a model reads by name, which can change between runs without compiling anything.

Each of these gives traced values inside a model's functions, and plain numbers outside them.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from .arguments import expect, numbers, require_unmasked
from .errors import FileError, InvalidError
from .tracing import Floats, Value, nodes, values
from .wrappers import Live, Plain, ReadOnly

#: Each parameter's shape. A running model knows only its size.
Shapes = dict[str, tuple[int, ...]]

_shapes: ContextVar[Shapes] = ContextVar("shapes")


@contextmanager
def noting_shapes(known: Shapes) -> Iterator[Shapes]:
    """A copy of `known`, which gains each parameter that is read meanwhile."""
    token = _shapes.set(dict(known))
    try:
        yield _shapes.get()
    finally:
        _shapes.reset(token)


def check_shape(shapes: Shapes, name: str, values: ArrayLike) -> None:
    """Values must be flat, or have their parameter's shape, give or take axes of length 1."""
    if name in shapes and getattr(values, "ndim", 2) > 1:
        found = numbers(name, values, _native.HORIZON_VALUES)
        if found.ndim > 1 and [n for n in found.shape if n != 1] != [
            n for n in shapes[name] if n != 1
        ]:
            wanted = f"the shape {shapes[name]}"
            raise InvalidError(f"parameter {name!r} must have {wanted}, but has {found.shape}")


class _Numbers(ReadOnly):
    """A name, and the numbers that it stands for until a `Data` changes them."""

    name: str

    def __init__(self, name: str, initial: ArrayLike) -> None:
        self.name = expect("the name", name, str)
        self._initial = numbers(name, initial, _native.HORIZON_VALUES).astype(float)

    @property
    def initial(self) -> Floats:
        """The numbers that a model starts with, as a read-only array."""
        view = self._initial.view()
        view.flags.writeable = False
        return view


class Parameter(_Numbers):
    """A named number or array."""

    _remedy = "call set_parameter on the `data` of a controller, a sampler or a simulator"

    def get(self) -> Any:
        """The value, in the shape that it was given in."""
        _shapes.get({})[self.name] = self.initial.shape
        read = values(_native.read_parameter(self.name, self.initial))
        return read.reshape(self.initial.shape) if self.initial.ndim else read[0]


class Input(_Numbers):
    """A named row for each step, such as a reference trajectory. The last row holds."""

    _remedy = "call set_input on the `data` of a controller, a sampler or a simulator"

    def get(self) -> Any:
        """The row of the current step."""
        return values(_native.read_input(self.name, self.initial))


class Grid(ReadOnly):
    """A named table, indexed as `values[x]`, `values[y, x]` or `values[z, y, x]`.

    Values belong to the centres of the cells. `origin` is the outer corner of the first cell and
    `resolution` the size of one, as a number or in the order x, y, z. Beyond the edge it gives
    `outside`, or without that the value at the edge. Look-ups are linear unless `nearest` is set,
    which allows infinite cells.
    """

    name: str
    _remedy = "make a new one, and give it to `data.set_grid`"

    def __init__(
        self,
        name: str,
        values: ArrayLike,
        *,
        resolution: ArrayLike = 1.0,
        origin: ArrayLike = 0.0,
        yaw: float = 0.0,
        outside: float | None = None,
        nearest: bool = False,
        half_precision: bool = False,
    ) -> None:
        self._options: dict[str, Any] = {
            "resolution": numbers("the resolution", resolution, 3).copy(),
            "origin": numbers("the origin", origin, 3).copy(),
            "yaw": yaw,
            "outside": outside,
            "nearest": nearest,
            "half_precision": half_precision,
        }
        self.name, self._native = name, _native.Grid(name, values, self._options)

    @property
    def values(self) -> NDArray[np.float32]:
        """A copy of the cells."""
        return self._native.values()

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Grid, self.name, self.values, **self._options), ()

    def at(self, position: Value) -> Any:
        """The value at x, at (x, y) or at (x, y, z)."""
        require_unmasked("the position", position)
        return values(self._native.at(nodes(position)))[0]


class Network(ReadOnly, Plain):
    """A named chain of dense layers, with one activation after each but the last.

    `weights` is a list of each layer's (matrix, bias), a PyTorch module or state dict of `Linear`
    layers, or a safetensors file's path or bytes. A matrix has the shape (outputs, inputs). Layers
    are those of the module `prefix`, or whose names start with it, in the order of the numbers in
    their names; or else name them in `layers`. The activation is "tanh", "relu", "sigmoid", "silu"
    or "identity".
    """

    name: str
    _remedy = "make a new one, and give it to `data.set_network`"

    def __init__(
        self,
        name: str,
        weights: Any,
        activation: str,
        *,
        prefix: str = "",
        layers: Sequence[str] | None = None,
    ) -> None:
        packed, names = _safetensors(weights), None if layers is None else _under(prefix, layers)
        self.name, self._native = name, _native.Network(name, packed, prefix, names, activation)
        self._remake = partial(Network, name, packed, activation, prefix=prefix, layers=names)
        if callable(weights) and not prefix and layers is None:
            self._require_same_as(weights, activation)

    def _require_same_as(self, module: Any, activation: str) -> None:
        """Weights alone do not show which activations a module has."""
        weight = next(module.parameters())
        points = np.sin(np.arange(1.0, 1 + 4 * self._native.inputs())).reshape(4, -1)
        expected = _to_numpy(module(weight.new_tensor(points)))
        found = _native.Function(0, lambda _: nodes([self.apply(row) for row in points])).evaluate()
        rounding = 1e-3 if weight.element_size() > 2 else 0.05
        if not np.allclose(found, expected.ravel(), atol=rounding * abs(expected).max()):
            raise InvalidError(
                f"the module is not Linear layers with {activation} after each but the last; "
                "give its state_dict, and write the rest as arithmetic"
            )

    def apply(self, inputs: Value) -> Any:
        """The outputs for one list of inputs."""
        require_unmasked("the input of a network", inputs)
        if sum(length != 1 for length in getattr(inputs, "shape", ())) > 1:
            shape = np.shape(np.asarray(inputs))
            raise InvalidError(f"a network takes one list of inputs, but got the shape {shape}")
        return values(self._native.apply(nodes(inputs)))

    __call__ = apply


def _under(prefix: str, layers: Sequence[str]) -> list[str]:
    """The full names of some layers, which may be given without the prefix."""
    if isinstance(layers, str | set | frozenset):
        raise InvalidError(f"layers must be a list of names in order, but is {layers!r}")
    module = prefix.removesuffix(".")
    return [name if name.startswith(prefix) else f"{module}.{name}" for name in map(str, layers)]


def _to_numpy(tensor: Any, name: str = "a tensor") -> Any:
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu().float().numpy()
    return numbers(name, tensor, _native.GRID_CELLS).astype("<f4", copy=False)


def _safetensors(weights: Any) -> bytes:
    """The bytes of a safetensors file, from any of the forms that `Network` takes."""
    if isinstance(weights, bytes):
        return weights
    if isinstance(weights, str | os.PathLike):
        try:
            if Path(weights).is_file() and os.path.getsize(weights) <= _native.MODEL_BYTES:
                return Path(weights).read_bytes()
        except OSError as error:
            raise FileError(str(error)) from error
        raise FileError(f"{weights}: this is no file, or is above the limit of 2 GB")
    if isinstance(weights, list | tuple) and all(isinstance(own, list | tuple) for own in weights):
        parts = ("weight", "bias")
        for index, own in enumerate(weights):
            if len(own) not in (1, 2):
                raise InvalidError(
                    f"layer {index} must be (matrix, bias), but has {len(own)} parts"
                )
        weights = {
            f"{index}.{part}": tensor
            for index, own in enumerate(weights)
            for part, tensor in zip(parts, own)
            if tensor is not None or part == "weight"
        }
    elif hasattr(weights, "state_dict"):
        weights = weights.state_dict()
    if not isinstance(weights, Mapping):
        raise InvalidError("the weights must be pairs, a module, a state dict or a file")
    arrays = {str(key): _to_numpy(tensor, str(key)) for key, tensor in weights.items()}
    return _native.Network.pack([(key, a.shape, a.tobytes()) for key, a in arrays.items()])


class Data(ReadOnly, Live):
    """The named data of one sampler, controller or simulator. A change shows in its next run."""

    _instead = "it is only a view, so save or pickle what it belongs to"
    _remedy = "call set_parameter, set_input, set_grid or set_network"

    def __init__(self, owner: Any, shapes: Shapes) -> None:
        self._native, self._shapes = owner, shapes

    def parameter(self, name: str) -> Floats:
        """The values of a `Parameter`, as a flat array."""
        return _native.parameter(self._native, name)

    def set_parameter(self, name: str, values: ArrayLike) -> None:
        """Changes a `Parameter`, to values that have its shape or are flat."""
        check_shape(self._shapes, name, values)
        _native.set_parameter(self._native, name, values)

    def set_input(self, name: str, rows: ArrayLike) -> None:
        """Replaces the rows of an `Input`. To a controller, row 0 is always now."""
        _native.set_input(self._native, name, rows)

    def set_grid(self, grid: Grid) -> None:
        """Replaces the grid of the same name. Its size, place and cells may all differ."""
        expect("the grid", grid, Grid)._native.send(self._native)

    def patch_grid(self, name: str, corner: Sequence[int], values: ArrayLike) -> None:
        """Overwrites a box of cells from `corner`, which is (x, y), with `values[y, x]`."""
        _native.patch_grid(self._native, name, corner, values)

    def set_network(self, network: Network) -> None:
        """Swaps in the weights of a network with the same name, sizes and activation."""
        expect("the network", network, Network)._native.send(self._native)


def owner_of(data: Data) -> Any:
    """The native sampler, controller or simulator, for a `send`."""
    return expect("the target, such as controller.data,", data, Data)._native
