"""Reference paths and race tracks. A model carries its progress along one as a state."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .. import _native
from ..data import Data
from ..tracing import Floats, Value, node, nodes, values, wrap_angle
from .shapes import Footprint


@dataclass(slots=True)
class Location:
    """Where a point is: `lateral` is positive to the left, and `widths` are right and left."""

    progress: float
    lateral: float
    widths: tuple[float, float]
    is_on_track: bool


class Station:
    """A track at some progress, with its `heading`, `curvature`, `speed` and `widths`."""

    def __init__(self, track: Any, progress: Value) -> None:
        self._track, self._progress = track, node(progress)
        self.heading, self.curvature, self.speed, *self.widths = values(
            track.station([self._progress])
        )

    def _relate(self, point: Value) -> Any:
        return values(self._track.relate(self._progress, nodes(point)))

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
        return values(self._track.clearance(self._progress, footprint._native, nodes(pose)))[0]


class Track:
    """A line through points, with for each of them any (right, left) widths and any speed.

    Attributes:
        length: Once round, if it is closed.
        duration: The seconds that it takes at its speeds, if it has any.
    """

    def __init__(
        self,
        name: str,
        points: ArrayLike,
        *,
        widths: ArrayLike | None = None,
        speeds: ArrayLike | None = None,
        closed: bool = False,
    ) -> None:
        lists = [
            own if own is None else np.asarray(own, float).tolist()
            for own in (points, widths, speeds)
        ]
        self._adopt(_native.Track(name, *lists, closed))

    def _adopt(self, native: Any) -> Track:
        self._native = native
        self.length, self.is_closed, self.has_widths, self.duration = native.describe()
        return self

    @staticmethod
    def load(name: str, path: str | os.PathLike[str]) -> Track:
        """Reads an F1TENTH or TUM centre line or race line, or plain x and y."""
        return Track.__new__(Track)._adopt(_native.Track.load(name, path))

    def smoothed(self, length: float) -> Track:
        """The same line without the jitter of recorded points, over about this length."""
        return Track.__new__(Track)._adopt(self._native.smoothed(length))

    def limit_speeds(
        self, speed: float, cornering: float, accelerating: float, braking: float
    ) -> Track:
        """The same line with speeds that a vehicle can drive, given its limits in m/s and m/s^2."""
        return Track.__new__(Track)._adopt(
            self._native.limit_speeds(speed, cornering, accelerating, braking)
        )

    @property
    def points(self) -> Floats:
        """The line's points."""
        return self._native.points()

    def at(self, progress: Value) -> Station:
        """The track at some progress. A loop repeats for ever."""
        return Station(self._native, progress)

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
        self._native.send(data._owner)
