"""What samplers and controllers have in common."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .data import Data
from .wrappers import ReadOnly


class Runner(ReadOnly):
    """A model on a back end.

    Attributes:
        states, controls: The model's sizes.
        dt: The length of a step in seconds.
        data: The model's named data, to change between runs.
    """

    states: int
    controls: int
    dt: float
    data: Data
    _native: Any
    _hardware: tuple[str, int | None, int | None]

    @property
    def backend(self) -> str:
        """The back end and the hardware of the last run. "auto" decides in the first."""
        return self._native.backend()

    def set_backend(
        self, backend: str, threads: int | None = None, adapter: int | None = None
    ) -> None:
        """Moves to another back end, with the settings, the data and any plan."""
        self._native.set("backend", (backend, threads, adapter))
        self._hardware = backend, threads, adapter

    def set_time(self, time: float) -> None:
        """Sets the time at which the paths of the next run start."""
        self._native.set("time", time)

    def set_bounds(self, low: ArrayLike | None, high: ArrayLike | None) -> None:
        """Sets the bounds of each control. A side that is None is free.

        A controller's command that lies outside them returns as fast as its rate limits allow.
        """
        sides = -np.inf if low is None else low, np.inf if high is None else high
        self._native.set("bounds", (*sides, self.controls))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model with its data and all that has been set, as it is now."""
        self._native.saved().save(path, self.data._shapes)
