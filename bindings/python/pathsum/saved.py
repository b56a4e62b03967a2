"""Reading a saved model."""

import os
from typing import Any

from . import _native
from .controller import Controller
from .model import Dynamics, model_of
from .sampler import Sampler
from .wrappers import ReadOnly


class SavedModel(ReadOnly):
    """A model from a file, with its data and any settings that were saved beside it."""

    _remedy = "give settings to its `controller` or `sampler` method"

    def __init__(self, with_settings: Dynamics) -> None:
        self._with_settings = with_settings

    @property
    def model(self) -> Dynamics:
        """The model alone."""
        return model_of(self._with_settings._native.without_settings(), self._with_settings._shapes)

    def controller(self, **settings: Any) -> Controller:
        """The saved controller. Any arguments of `Controller` replace the saved ones."""
        return Controller(self._with_settings, **settings)

    def sampler(self, **settings: Any) -> Sampler:
        """The saved sampler. Any arguments of `Sampler` replace the saved ones."""
        return Sampler(self._with_settings, **settings)


def load(path: str | os.PathLike[str]) -> SavedModel:
    """Reads a file that `save` wrote, in any language. Loading executes nothing."""
    saved = _native.Saved.load(path)
    shapes = {name: tuple(shape) for name, shape in saved.shapes().items()}
    return SavedModel(model_of(saved, shapes))
