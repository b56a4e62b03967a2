"""Reference paths and race tracks. A model carries its progress along one as a state."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from ..arguments import expect
from ..data import Data, owner_of
from ..tracing import Floats, Value, node, nodes, values, wrap_angle
from ..wrappers import ReadOnly
from .shapes import Footprint, outline_of


@dataclass(slots=True)
class Location:
    """Where a point is: `lateral` is positive to the left, and `widths` are right and left."""

    progress: float
    lateral: float
    widths: tuple[float, float]
    is_on_track: bool


class Station(ReadOnly):
    """A track at some progress, with its `heading`, `curvature`, `speed` and `widths`.

    The heading is that of travel. `direction` is 1 where a vehicle drives forward, and -1 where it
    backs. The speed is never negative, and is 0 at an open path's end.
    """

    heading: Any
    direction: Any
    curvature: Any
    speed: Any
    widths: list[Any]

    def __init__(self, track: Track, progress: Value) -> None:
        self._track, self._progress = track, progress
        self.heading, self.direction, self.curvature, self.speed, *self.widths = values(
            track._native.station(node(progress))
        )

    def _relate(self, point: Value) -> Any:
        return values(self._track._native.relate(node(self._progress), nodes(point)))

    def offset(self, point: Value) -> Any:
        """How far a point is ahead of this place, and to the left of it."""
        return self._relate(point)[:2]

    def lateral(self, point: Value) -> Any:
        """How far a point is to the left of the line, or how far from an open path's end."""
        return self._relate(point)[3]

    def overshoot(self, point: Value) -> Any:
        """How far a point is past the end of an open path, or 0."""
        return self._relate(point)[4]

    def progress_at(self, point: Value) -> Any:
        """The progress of a vehicle that was here and has moved to a point. It cannot jump."""
        return self._relate(point)[2]

    def heading_error(self, yaw: Value) -> Any:
        """How far a yaw is to the left of the heading."""
        return wrap_angle(yaw - self.heading)

    def clearance(self, footprint: Footprint, pose: Value) -> Any:
        """The gap between a footprint near this place and the nearer edge."""
        arguments = node(self._progress), outline_of(footprint), nodes(pose)
        return values(self._track._native.clearance(*arguments))[0]


Columns = str | Iterable[str | None] | Mapping[str, str]


def _entries(columns: Columns) -> list[str]:
    if isinstance(columns, str):
        return columns.split(",")
    if isinstance(columns, Mapping):
        return [f"{name}={expect('each heading', own, str)}" for name, own in columns.items()]
    return ["_" if name is None else expect("each column's name", name, str) for name in columns]


class Track(ReadOnly):
    """A line through points, with for each of them any (right, left) widths and any speed.

    Attributes:
        length: Once round, if it is closed.
        duration: The seconds that it takes at its speeds, if it has any.
        is_closed, has_widths: Whether it is a loop, and whether it has edges.
    """

    name: str
    length: float
    duration: float | None
    is_closed: bool
    has_widths: bool

    def __init__(
        self,
        name: str,
        points: ArrayLike,
        *,
        widths: ArrayLike | None = None,
        speeds: ArrayLike | None = None,
        is_closed: bool = False,
    ) -> None:
        self._adopt(name, _native.Track(name, points, widths, speeds, is_closed))

    def _adopt(self, name: str, native: Any, remake: Callable[[], Track] | None = None) -> Track:
        self.name, self._native, self._remake = name, native, remake
        self.length, self.is_closed, self.has_widths, self.duration = native.describe()
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self._remake:
            return self._remake, ()
        points, widths, speeds = self._native.arrays()
        options = {"widths": widths, "speeds": speeds, "is_closed": self.is_closed}
        return partial(Track, self.name, points, **options), ()

    @staticmethod
    def load(
        name: str,
        path: str | os.PathLike[str],
        *,
        columns: Columns | None = None,
        speed_unit: str | None = None,
        is_closed: bool | None = None,
    ) -> Track:
        """Reads a CSV file: a centre line, a race line, waypoints or a log.

        Where the file could be read in two ways, the error says which, and these settle it.

        Args:
            columns: "x", "y", and any of "right", "left" and "speed". List them in the file's
                order, with "_" for one to skip, or map each to its heading in the file.
            speed_unit: "m/s", "km/h", "mph", "knots", "cm/s", "mm/s" or "ft/s".
            is_closed: Whether it is a loop, which keeps one lap. An open line keeps all the file.
        """
        entries = None if columns is None else _entries(columns)
        native = _native.Track.load(name, path, entries, speed_unit, is_closed)
        return Track.__new__(Track)._adopt(name, native)

    def _derive(self, method: str, *arguments: float) -> Track:
        native, remake = (
            getattr(self._native, method)(*arguments),
            partial(self._derive, method, *arguments),
        )
        return Track.__new__(Track)._adopt(self.name, native, remake)

    def smoothed(self, length: float) -> Track:
        """The same line without the jitter of recorded points, over about this length."""
        return self._derive("smoothed", length)

    def limit_speeds(
        self, speed: float, cornering: float, accelerating: float, braking: float
    ) -> Track:
        """The same line with speeds that a vehicle can drive, given its limits in m/s and m/s^2."""
        return self._derive("limit_speeds", speed, cornering, accelerating, braking)

    @property
    def edges(self) -> tuple[Floats, Floats]:
        """The right and the left edge, beside each of the line's points."""
        return self._native.edges()

    @property
    def points(self) -> Floats:
        """The line's points."""
        return self._native.points()

    @property
    def reversals(self) -> Floats:
        """The progress at each place where the line turns back."""
        return self._native.reversals()

    def at(self, progress: Value) -> Station:
        """The track at some progress. A loop repeats for ever."""
        return Station(self, progress)

    def pose(self, progress: float, lateral: float = 0.0) -> Floats:
        """The pose of a vehicle that is `lateral` to the left of the line, and heading along it."""
        return np.array(self._native.pose(progress, lateral))

    def locate(self, point: ArrayLike, last: float | None = None) -> Location:
        """Finds a point on the track. With its `last` progress, it stays on that stretch."""
        return Location(**self._native.locate(point, last))

    def advance(self, start: float, end: float) -> float:
        """The progress made between two places, the shorter way round a loop."""
        return self._native.advance(start, end)

    def send(self, data: Data) -> None:
        """Replaces the track of the same name."""
        self._native.send(owner_of(data))
