"""A robot's outline, and obstacles that move."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from .. import _native
from ..arguments import expect
from ..data import Data, owner_of
from ..errors import InvalidError
from ..tracing import Floats, Value, nodes, values
from ..wrappers import Plain, ReadOnly


class Footprint(Plain, ReadOnly):
    """A robot's outline in its own frame, with x ahead. Use `circle`, `rectangle` or `polygon`."""

    def __init__(self, shape: str, *arguments: Any) -> None:
        if shape not in ("circle", "rectangle", "polygon"):
            raise InvalidError("make a footprint with Footprint.circle, rectangle or polygon")
        self._native = getattr(_native.Footprint, shape)(*arguments)
        self._remake = partial(Footprint, shape, *copy.deepcopy(arguments))

    @staticmethod
    def circle(radius: float) -> Footprint:
        """A circle about the robot's position."""
        return Footprint("circle", radius)

    @staticmethod
    def rectangle(length: float, width: float) -> Footprint:
        """A rectangle about the robot's position."""
        return Footprint("rectangle", length, width)

    @staticmethod
    def polygon(corners: ArrayLike) -> Footprint:
        """Any polygon, from its corners in order."""
        return Footprint("polygon", corners)

    @property
    def radius(self) -> float:
        """Half of the narrowest gap that it can pass."""
        return self._native.radius()

    def outline(self, pose: ArrayLike) -> Floats:
        """Its corners at a pose, to draw."""
        return self._native.outline(pose)


def outline_of(footprint: Footprint) -> Any:
    """The native half of what must be a footprint."""
    return expect("the footprint", footprint, Footprint)._native


@dataclass(slots=True)
class Mover:
    """A disc, with its centre now, one step from now, and so on. It stays at the last."""

    radius: float
    path: ArrayLike

    @staticmethod
    def steady(
        radius: float, position: ArrayLike, velocity: ArrayLike, dt: float, steps: int
    ) -> Mover:
        """One that keeps its velocity."""
        return Mover(radius, _native.MovingObstacles.steady(position, velocity, dt, steps))


class MovingObstacles(Plain, ReadOnly):
    """Room in a model for up to `capacity` movers. It starts empty."""

    def __init__(self, name: str, capacity: int) -> None:
        self._native = _native.MovingObstacles(name, capacity)
        self._remake = partial(MovingObstacles, name, capacity)

    def clearance(self, footprint: Footprint, pose: Value) -> Any:
        """The gap between the footprint and the nearest mover."""
        return values(self._native.clearance(outline_of(footprint), nodes(pose)))[0]

    def swept_clearance(self, footprint: Footprint, start: Value, end: Value) -> Any:
        """The least gap during a step from one pose to another, for `step_constraints`."""
        return values(
            self._native.swept_clearance(outline_of(footprint), nodes(start), nodes(end))
        )[0]

    def send(self, data: Data, movers: Iterable[Mover]) -> None:
        """Replaces the predictions. Send fresh ones before each cycle."""
        checked = (expect("each mover", mover, Mover) for mover in movers)
        self._native.send(owner_of(data), [(mover.radius, mover.path) for mover in checked])
