"""Reference paths and race tracks. A model carries its progress along one as a state."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from ..data import Data, owner_of
from ..tracing import Floats, Value, node, nodes, values, wrap_angle
from .shapes import Footprint, outline_of


@dataclass(slots=True)
class Location:
    """Where a point is: `lateral` is positive to the left, and `widths` are right and left."""

    progress: float
    lateral: float
    widths: tuple[float, float]
    is_on_track: bool


class Station:
    """A track at some progress, with its `heading`, `curvature`, `speed` and `widths`."""

    def __init__(self, track: Track, progress: Value) -> None:
        self._track, self._progress = track, progress
        self.heading, self.curvature, self.speed, *self.widths = values(
            track._native.station(node(progress))
        )

    def _relate(self, point: Value) -> Any:
        return values(self._track._native.relate(node(self._progress), nodes(point)))

    def offset(self, point: Value) -> Any:
        """How far a point is ahead of this place, and to the left of it."""
        return self._relate(point)[:2]

    def lateral(self, point: Value) -> Any:
        """How far a point is to the left of the line."""
        return self._relate(point)[1]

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


class Track:
    """A line through points, with for each of them any (right, left) widths and any speed.

    Attributes:
        length: Once round, if it is closed.
        duration: The seconds that it takes at its speeds, if it has any.
        is_closed, has_widths: Whether it is a loop, and whether it has edges.
    """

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
    def load(name: str, path: str | os.PathLike[str]) -> Track:
        """Reads an F1TENTH or TUM centre line or race line, or plain x and y."""
        return Track.__new__(Track)._adopt(name, _native.Track.load(name, path))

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
