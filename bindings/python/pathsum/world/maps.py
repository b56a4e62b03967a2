"""Occupancy maps, and the fields that are measured on them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from ..arguments import expect, numbers
from ..data import Data, Grid, owner_of
from ..errors import InvalidError
from ..tracing import Floats, Value, nodes, values
from ..wrappers import Plain, ReadOnly
from .shapes import Footprint, outline_of


def _occupancies(cells: ArrayLike) -> NDArray[np.int8]:
    given = numbers("the map", cells, _native.GRID_CELLS)
    if given.dtype == bool:
        return given * np.int8(100)
    is_whole = given.dtype.kind != "f" or np.array_equal(given, np.round(given))
    if not (is_whole and float(given.min(initial=0)) >= -1 and given.max(initial=0) <= 100):
        raise InvalidError(
            "each map cell must be a whole number from 0 to 100, its chance of being occupied in "
            "percent, or -1 if that is unknown; or else give bools, with True for a wall"
        )
    return given.astype(np.int8)


class Map(Plain, ReadOnly):
    """An occupancy map. `cells[y, x]` is from 0, free, to 100 or True, occupied; or -1, unknown.

    Row 0 is the lowest, as in ROS's OccupancyGrid, and `origin` is the pose of its outer corner.
    """

    cells: NDArray[np.int8]
    resolution: float
    origin: tuple[float, ...]

    def __init__(
        self, cells: ArrayLike, resolution: float, origin: Sequence[float] = (0.0, 0.0, 0.0)
    ) -> None:
        self.cells = _occupancies(cells)
        self._native = _native.Map(self.cells, resolution, origin)
        self.cells.flags.writeable = False
        self.resolution, self.origin = resolution, tuple(origin)
        self._remake = partial(Map, self.cells, resolution, self.origin)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Map:
        """Reads a map_server YAML file and its image, as Nav2 does."""
        return Map(**_native.Map.load(path))

    def cell_at(self, point: ArrayLike) -> int | None:
        """The cell that holds a point, unless that is off the map."""
        return self._native.cell_at(point)

    def point(self, cells: ArrayLike) -> Floats:
        """The point that lies this many cells across and up from the origin."""
        return np.array(self._native.point(cells))

    def subdivided(self, parts: int) -> Map:
        """The same map with each cell cut into `parts` by `parts`."""
        return Map(**self._native.subdivided(parts))

    def grid(self, name: str, value: Callable[[Any], ArrayLike], **options: Any) -> Grid:
        """A `Grid` in the same place, of `value(cells)`: a cost, say, or a speed limit."""
        x, y, yaw = self.origin
        return Grid(
            name,
            value(self.cells.astype(float)),
            resolution=self.resolution,
            origin=(x, y),
            yaw=yaw,
            **options,
        )


class DistanceField(ReadOnly):
    """The signed distance to the nearest obstacle of a map, up to `reach`, by default 3 m.

    Obstacles are cells of `threshold` or more, by default 50, and unless they are set to False,
    `unknown` cells and all space `off_map`.
    """

    def __init__(
        self,
        name: str,
        map: Map,
        *,
        threshold: int | None = None,
        unknown: bool | None = None,
        off_map: bool | None = None,
        reach: float | None = None,
    ) -> None:
        self._name, self._map = name, expect("the map", map, Map)
        self._rules: dict[str, Any] = dict(
            threshold=threshold, unknown=unknown, off_map=off_map, reach=reach
        )
        self._native = _native.DistanceField(name, map._native, **self._rules)
        self._patched: NDArray[np.int8] | None = None

    @property
    def map(self) -> Map:
        """The map that it measures, with any patches."""
        if self._patched is not None:
            self._map = Map(self._patched, self._map.resolution, self._map.origin)
            self._patched = None
        return self._map

    def _recipe(self) -> Callable[[], DistanceField]:
        return partial(DistanceField, self._name, self.map, **self._rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._recipe(), ()

    def at(self, point: Value) -> Any:
        """The distance at (x, y)."""
        return values(self._native.at(nodes(point)))[0]

    def clearance(self, footprint: Footprint, pose: Value) -> Any:
        """A margin at one pose, for a cost of nearness. `swept_clearance` keeps off walls."""
        return values(self._native.clearance(outline_of(footprint), nodes(pose)))[0]

    def swept_clearance(
        self, footprint: Footprint, start: Value, end: Value, tests: int = 1
    ) -> Any:
        """A margin for `step_constraints` that cannot jump a wall. More tests waste less room."""
        return values(
            self._native.swept_clearance(outline_of(footprint), nodes(start), nodes(end), tests)
        )[0]

    def touches(self, footprint: Footprint, pose: ArrayLike) -> bool:
        """Whether the exact outline overlaps an obstacle. It cannot be traced."""
        return self._native.touches(outline_of(footprint), pose)

    def send(self, data: Data) -> None:
        """Replaces the field of the same name."""
        self._native.send(owner_of(data))

    def patch(self, data: Data, corner: Sequence[int], cells: ArrayLike) -> None:
        """Gives the map's cells from `corner`, which is (x, y), new values, here and in `data`."""
        patch = _occupancies(cells)
        self._native.patch(owner_of(data), corner, patch)
        if self._patched is None:
            self._patched = self._map.cells.copy()
        self._patched[int(corner[1]) :, int(corner[0]) :][: len(patch), : patch.shape[1]] = patch


class CostToGo(Plain, ReadOnly):
    """The length of the best way to a goal, for a robot of `radius` that keeps a `berth` if it can.

    As a cost, it leads out of dead ends with no planner.
    """

    def __init__(
        self, name: str, field: DistanceField, goal: ArrayLike, radius: float, berth: float = 0.3
    ) -> None:
        measured = expect("the field", field, DistanceField)._native
        self._native = _native.CostToGo(name, measured, goal, radius, berth)
        # The field may be patched later.
        self._remake = partial(CostToGo._over, field._recipe(), name, np.array(goal), radius, berth)

    @staticmethod
    def _over(field: Callable[[], DistanceField], name: str, *arguments: Any) -> CostToGo:
        return CostToGo(name, field(), *arguments)

    def at(self, point: Value) -> Any:
        """The cost in metres from (x, y)."""
        return values(self._native.at(nodes(point)))[0]

    def is_reachable_from(self, point: ArrayLike) -> bool:
        """Whether any way leads from a point to the goal."""
        return self._native.is_reachable_from(point)

    def send(self, data: Data) -> None:
        """Replaces the cost-to-go of the same name, as for a new goal."""
        self._native.send(owner_of(data))
