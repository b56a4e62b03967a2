"""The parts of a controller's search, which combine freely."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, ParamSpec, TypeVar

from numpy.typing import ArrayLike

from . import _native
from .errors import InvalidError
from .wrappers import ReadOnly

P = ParamSpec("P")
T = TypeVar("T")


class _Constructor(Generic[P, T]):
    """A static method that never drops the instance it is called on.

    That call goes to the instance's method `_with_<name>`, or else is an error.
    """

    def __init__(self, make: Callable[P, T]) -> None:
        self._make, self.__doc__ = make, make.__doc__

    def __get__(self, instance: object, owner: type) -> Callable[P, T]:
        if instance is None:
            return self._make
        name, kind = self._make.__name__, owner.__name__

        def refuse(*_arguments: Any, **_keywords: Any) -> T:
            raise InvalidError(f"{name} would drop all before it; begin with {kind}.{name}(...)")

        return getattr(instance, f"_with_{name}", refuse)


@dataclass(frozen=True)
class Sampling:
    """The kind of noise.

    `Sampling()` is the default, and each method changes one part of it: `Sampling().knots(12)`.
    `Sampling.white()`, `Sampling.correlated(...)` and `Sampling.knots(...)` have all else off.
    """

    choices: tuple[tuple[str, float], ...] = ()

    @_Constructor
    @staticmethod
    def white() -> Sampling:
        """Independent normal noise at each step: plain MPPI, which sends any feasible mean."""
        return Sampling()._with("white", 0)

    @_Constructor
    @staticmethod
    def correlated(seconds: float) -> Sampling:
        """Noise whose correlation falls to 1/e in this many seconds."""
        return Sampling()._with("correlated", seconds)

    @_Constructor
    @staticmethod
    def knots(count: int) -> Sampling:
        """A cubic spline through this many normal knots."""
        return Sampling()._with("knots", _native.count("the number of knots", count))

    def _with_correlated(self, seconds: float) -> Sampling:
        return self._with("with_correlation", seconds)

    def _with_knots(self, count: int) -> Sampling:
        return self._with("with_knots", _native.count("the number of knots", count))

    def on_rate(self, on: bool = True) -> Sampling:
        """Puts the noise on the control's rate, so that it builds up along the horizon."""
        return self._with("on_rate", on)

    def heavy_tails(self, spread: float) -> Sampling:
        """Multiplies each path's noise by a log-normal number with this spread, from 0 to 3."""
        return self._with("heavy_tails", spread)

    def antithetic(self, on: bool = True) -> Sampling:
        """Draws paths in opposite pairs."""
        return self._with("antithetic", on)

    def low_discrepancy(self, on: bool = True) -> Sampling:
        """Draws from a randomly shifted lattice."""
        return self._with("low_discrepancy", on)

    def taper(self, ratio: float) -> Sampling:
        """Makes the first step's noise this multiple of the last one's."""
        return self._with("taper", ratio)

    def anneal(self, ratio: float) -> Sampling:
        """Makes each round's noise this share of the one before."""
        return self._with("anneal", ratio)

    def adapt(self, share: float) -> Sampling:
        """Moves the covariance this share of the way to that of the weighted paths, each round."""
        return self._with("adapt", share)

    def _with(self, kind: str, value: float) -> Sampling:
        return Sampling((*self.choices, (kind, float(value))))


@dataclass(frozen=True)
class _Method(ReadOnly):
    kind: str
    value: float = 0.0


class Weights(_Method):
    """How costs become weights."""

    @_Constructor
    @staticmethod
    def exponential() -> Weights:
        """As in MPPI, and by default."""
        return Weights("exponential")

    @_Constructor
    @staticmethod
    def tsallis(q: float) -> Weights:
        """The q-exponential: below 1 it cuts poor paths off, and above 1 it has a heavy tail."""
        return Weights("tsallis", q)

    @_Constructor
    @staticmethod
    def elite(count: int) -> Weights:
        """Equal for this many of the cheapest paths, as in the cross-entropy method."""
        return Weights("elite", _native.count("the size of the elite", count))

    @_Constructor
    @staticmethod
    def best() -> Weights:
        """The cheapest path alone, as in predictive sampling."""
        return Weights("best")


class Temperature(_Method):
    """A rule that tunes the temperature in each round. For a fixed one, give a plain number."""

    @_Constructor
    @staticmethod
    def auto() -> Temperature:
        """The default: an effective sample size of 3/8 of the root of the number of paths."""
        return Temperature("auto")

    @_Constructor
    @staticmethod
    def ess(target: float) -> Temperature:
        """Whatever gives this effective sample size."""
        return Temperature("ess", target)

    @_Constructor
    @staticmethod
    def information(nats: float) -> Temperature:
        """Whatever puts the weights this far from equal ones."""
        return Temperature("information", nats)


class Risk(_Method):
    """How the costs of one control sequence under an ensemble's members become one."""

    @_Constructor
    @staticmethod
    def mean() -> Risk:
        """The mean cost."""
        return Risk("mean")

    @_Constructor
    @staticmethod
    def worst() -> Risk:
        """The highest cost."""
        return Risk("worst")

    @_Constructor
    @staticmethod
    def cvar(share: float) -> Risk:
        """The mean of the worst costs that together have this share."""
        return Risk("cvar", share)

    @_Constructor
    @staticmethod
    def free_energy(beta: float) -> Risk:
        """-log(mean of exp(-beta cost)) / beta: cautious below 0, and optimistic above."""
        return Risk("free_energy", beta)


@dataclass(frozen=True)
class Member:
    """One version of the world, with its own parameters, inputs and offset of the start."""

    parameters: Mapping[str, ArrayLike] = field(default_factory=dict)
    inputs: Mapping[str, ArrayLike] = field(default_factory=dict)
    offset: ArrayLike | None = None
    weight: float = 1.0
