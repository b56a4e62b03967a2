"""What a model reads by name, which can change between runs without compiling anything.

Each of these gives traced values inside a model's functions, and plain numbers outside them.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from .errors import InvalidError
from .tracing import Floats, Value, nodes, values


class Parameter:
    """A named number or array."""

    def __init__(self, name: str, initial: ArrayLike) -> None:
        self.name = name
        self.initial = np.array(initial, dtype=float)

    def get(self) -> Any:
        """The value, in the shape that it was given in."""
        read = values(_native.read_parameter(self.name, self.initial.ravel()))
        return read.reshape(self.initial.shape) if self.initial.ndim else read[0]


class Input:
    """A named row for each step, such as a reference trajectory. The last row holds."""

    def __init__(self, name: str, initial: ArrayLike) -> None:
        self.name = name
        self.initial = np.array(initial, dtype=float)

    def get(self) -> Any:
        """The row of the current step."""
        return values(_native.read_input(self.name, self.initial))


class Grid:
    """A named table, indexed as `values[x]`, `values[y, x]` or `values[z, y, x]`.

    Values belong to the centres of the cells. `origin` is the outer corner of the first cell and
    `resolution` the size of one, as a number or in the order x, y, z. Beyond the edge it gives
    `outside`, or without that the value at the edge. Look-ups are linear unless `nearest` is set,
    which allows infinite cells.
    """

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
        cells = np.asarray(values, dtype=np.float32)
        self.name, self.yaw, self.outside = name, yaw, outside
        self.nearest, self.half_precision = nearest, half_precision
        self.resolution, self.origin = each(resolution, cells.ndim), each(origin, cells.ndim)
        self._native = _native.Grid(cells, self)

    def at(self, position: Value) -> Any:
        """The value at x, at (x, y) or at (x, y, z)."""
        return values(self._native.at(nodes(position)))[0]


class Network:
    """A named chain of dense layers, with one activation after each but the last.

    `weights` is a PyTorch module or state dict of `Linear` layers, or the path of a safetensors
    file. Layers are those whose names start with `prefix`, in the order of the numbers in their
    names; or else name them in `layers`. The activation is "tanh", "relu", "sigmoid" or "silu".
    """

    def __init__(
        self,
        name: str,
        weights: Any,
        activation: str,
        *,
        prefix: str = "",
        layers: Sequence[str] | None = None,
    ) -> None:
        if isinstance(weights, str | os.PathLike):
            packed = Path(weights).read_bytes()
        else:
            tensors = weights if isinstance(weights, Mapping) else weights.state_dict()
            arrays = {key: _to_numpy(tensor) for key, tensor in tensors.items()}
            packed = _native.Network.pack(
                [(key, a.shape, a.tobytes()) for key, a in arrays.items()]
            )
        self.name = name
        self._native = _native.Network(name, packed, prefix, layers, activation)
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
        return values(self._native.apply(nodes(inputs)))

    __call__ = apply


def _to_numpy(tensor: Any) -> Any:
    if hasattr(tensor, "detach"):
        tensor = tensor.detach().cpu().float().numpy()
    return np.asarray(tensor, dtype="<f4")


def each(value: ArrayLike, count: int) -> list[float]:
    """A list as it is, or one number for each of `count` entries."""
    numbers = np.asarray(value, dtype=float)
    return [float(x) for x in (numbers.flat if numbers.ndim else np.full(count, numbers))]


class Data:
    """The named data of one sampler, controller or simulator. A change shows in its next run."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def parameter(self, name: str) -> Floats:
        """The values of a `Parameter`, as a flat array."""
        return np.array(_native.parameter(self._owner, name))

    def set_parameter(self, name: str, values: ArrayLike) -> None:
        """Changes a `Parameter`."""
        _native.set_parameter(self._owner, name, np.ravel(values))

    def set_input(self, name: str, rows: ArrayLike) -> None:
        """Replaces the rows of an `Input`. To a controller, row 0 is always now."""
        _native.set_input(self._owner, name, rows)

    def set_grid(self, grid: Grid) -> None:
        """Replaces the grid of the same name. Its size, place and cells may all differ."""
        grid._native.send(self._owner)

    def patch_grid(self, name: str, corner: Sequence[int], values: ArrayLike) -> None:
        """Overwrites a box of cells from `corner`, which is (x, y), with `values[y, x]`."""
        _native.patch_grid(self._owner, name, corner, np.asarray(values, dtype=np.float32))

    def set_network(self, network: Network) -> None:
        """Swaps in the weights of a network with the same name, sizes and activation."""
        network._native.send(self._owner)
