"""Occupancy maps, and the fields that are measured on them."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _native
from ..data import Data, Grid
from ..errors import InvalidError
from ..tracing import Floats, Value, nodes, values
from .shapes import Footprint


def _occupancies(cells: ArrayLike) -> NDArray[np.int8]:
    given = np.asarray(cells)
    if given.dtype == bool:
        given = 100 * given
    if not np.all((given >= -1) & (given <= 100) & (given == np.round(given))):
        raise InvalidError("each map cell must be a whole number from 0 to 100, or -1")
    return given.astype(np.int8)


class Map:
    """An occupancy map. `cells[y, x]` is from 0, free, to 100 or True, occupied; or -1, unknown.

    Row 0 is the lowest, as in ROS's OccupancyGrid, and `origin` is the pose of its outer corner.
    """

    def __init__(
        self, cells: ArrayLike, resolution: float, origin: Sequence[float] = (0.0, 0.0, 0.0)
    ) -> None:
        self.cells, self.resolution, self.origin = _occupancies(cells), resolution, tuple(origin)
        self.cells.flags.writeable = False
        self._native = _native.Map(self.cells, resolution, origin)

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

    def __reduce__(self) -> tuple[Any, ...]:
        return Map, (self.cells, self.resolution, self.origin)


class DistanceField:
    """The signed distance to the nearest obstacle of a map, up to `reach`, by default 3 m.

    Obstacles are cells of `threshold` or more, by default 100, and unless they are set to False,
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
        self._native = _native.DistanceField(
            name, map._native, (threshold, unknown, off_map, reach)
        )

    def at(self, point: Value) -> Any:
        """The distance at (x, y)."""
        return values(self._native.at(nodes(point)))[0]

    def clearance(self, footprint: Footprint, pose: Value) -> Any:
        """A margin that is negative where an obstacle may overlap the footprint."""
        return values(self._native.clearance(footprint._native, nodes(pose)))[0]

    def swept_clearance(
        self, footprint: Footprint, start: Value, end: Value, tests: int = 1
    ) -> Any:
        """A margin for `step_constraints` that cannot jump a wall. More tests waste less room."""
        return values(
            self._native.swept_clearance(footprint._native, nodes(start), nodes(end), tests)
        )[0]

    def touches(self, footprint: Footprint, pose: ArrayLike) -> bool:
        """Whether the exact outline overlaps an obstacle. It cannot be traced."""
        return self._native.touches(footprint._native, pose)

    def send(self, data: Data) -> None:
        """Replaces the field of the same name."""
        self._native.send(data._owner)

    def patch(self, data: Data, corner: Sequence[int], cells: ArrayLike) -> None:
        """Gives the map's cells from `corner`, which is (x, y), new values, here and in `data`."""
        self._native.patch(data._owner, corner, _occupancies(cells))


class CostToGo:
    """The length of the best way to a goal, for a robot of `radius` that keeps a `berth` if it can.

    As a cost, it leads out of dead ends with no planner.
    """

    def __init__(
        self, name: str, field: DistanceField, goal: ArrayLike, radius: float, berth: float = 0.3
    ) -> None:
        self._native = _native.CostToGo(name, field._native, goal, radius, berth)

    def at(self, point: Value) -> Any:
        """The cost in metres from (x, y)."""
        return values(self._native.at(nodes(point)))[0]

    def is_reachable_from(self, point: ArrayLike) -> bool:
        """Whether any way leads from a point to the goal."""
        return self._native.is_reachable_from(point)

    def send(self, data: Data) -> None:
        """Replaces the cost-to-go of the same name, as for a new goal."""
        self._native.send(data._owner)
