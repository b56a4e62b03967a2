"""Models, and stepping one as a plant."""

from __future__ import annotations

import os
import reprlib
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from .arguments import given
from .data import Data, Shapes, noting_shapes
from .errors import InvalidError
from .functions import Function, Recording, record, record_condition, record_terms
from .tracing import Floats
from .wrappers import Live, ReadOnly


def _size(name: str, value: int, limit: int) -> int:
    if (size := _native.count(name, value)) > limit:
        raise InvalidError(f"{name} is {size}, above the limit of {limit}")
    return size


def _record_part(name: str, function: Function, takes: str, sizes: tuple[int, int]) -> Recording:
    states, controls = sizes
    shapes = {"gain": sizes, "prior_mean": (controls,)}
    if name in ("drift", "step", "rates", *shapes):
        return record(name, function, takes, sizes, shapes.get(name, (states,)))
    if name == "ends_when":
        return record_condition(name, function, sizes)
    if name == "step_constraints":
        return record_terms(name, function, "xyt", (states, states))
    return record_terms(name, function, takes, sizes)


class Dynamics(ReadOnly):
    """A `Model` or a `Diffusion`. It keeps only the traces of its functions, so it pickles."""

    states: int
    controls: int
    _native: Any
    _shapes: Shapes

    def _build(self, arguments: dict[str, Any], with_control: tuple[str, ...]) -> None:
        """From a constructor's `locals()`, and the names of the functions that take (x, u, t)."""
        sizes = self.states, self.controls = (
            _size("states", arguments["states"], _native.STATES),
            _size("controls", arguments["controls"], _native.CONTROLS),
        )
        takes = {"terminal": "x", "change_cost": "u"} | dict.fromkeys(with_control, "xut")
        functions = given(arguments, "states", "controls", "integrator", "substeps", "dt")
        with noting_shapes({}) as self._shapes:
            recordings = [
                _record_part(name, function, takes.get(name, "xt"), sizes)
                for name, function in functions.items()
            ]
        # Only now, or a number that one function keeps could be compiled into another.
        for recording in recordings:
            recording.check()
        parts = {own.name: (own.result_names, own.native) for own in recordings}
        self._native = _native.Saved(*sizes, parts, arguments["integrator"], arguments["substeps"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model alone. `Controller.save` and `Sampler.save` add their settings."""
        self._native.save(path, self._shapes)

    def __reduce__(self) -> tuple[Any, ...]:
        return model_from_bytes, (self._native.to_bytes(), self._shapes)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(states={self.states}, controls={self.controls})"


class Model(Dynamics):
    """Any discrete-time model. Each function is recorded on traced arrays; `t` is in seconds.

    Each is then run on a few plain numbers too, and refused if it gives something else, as it would
    if it drew random numbers or kept a state. A cost or a constraint may be a dict of named ones,
    which a controller reports apart.

    Args:
        step: (x, u, t) to the next state.
        rates: In place of `step`, (x, u, t) to the state's rate of change, which `integrator`,
            "euler" or "rk4", follows in `substeps`.
        cost: (x, u, t), charged before each step. Infinity is a wall.
        arrival_cost: (x, t), charged on each state reached, as in most MPPI libraries.
        terminal: (x), charged on the last state.
        change_cost: (du), charged on the control less the one before it.
        constraints: (x, t) to margins that must not be negative, or conditions that must hold.
        step_constraints: The same for (x, next_x, t), to cover the ground between steps.
        ends_when: (x, t) to a condition that ends a path.
        prior_mean: (x, t) to a feedback law, to which sampled controls are added.
        dt: The seconds that `step` moves on by, so that running it with another dt is an error.
    """

    def __init__(
        self,
        states: int,
        controls: int,
        step: Function | None = None,
        cost: Function | None = None,
        terminal: Function | None = None,
        *,
        rates: Function | None = None,
        integrator: str = "euler",
        substeps: int = 1,
        arrival_cost: Function | None = None,
        change_cost: Function | None = None,
        constraints: Function | None = None,
        step_constraints: Function | None = None,
        ends_when: Function | None = None,
        prior_mean: Function | None = None,
        dt: float | None = None,
    ) -> None:
        self._build(locals(), ("step", "rates", "cost"))
        if dt is not None:
            self._native = self._native.with_dt(dt)


class Diffusion(Dynamics):
    """The process dx = (f + g mu) dt + sqrt(alpha) g sigma dw, and its cost.

    Args:
        drift: f, of (x, t).
        gain: g, of (x, t), with a row for each state.
        cost: q, of (x, t), per second. Leave the control out: the prior charges for it.

    The other arguments are those of `Model`.
    """

    def __init__(
        self,
        states: int,
        controls: int,
        drift: Function,
        gain: Function,
        cost: Function | None = None,
        terminal: Function | None = None,
        *,
        integrator: str = "euler",
        substeps: int = 1,
        change_cost: Function | None = None,
        constraints: Function | None = None,
        step_constraints: Function | None = None,
        ends_when: Function | None = None,
        prior_mean: Function | None = None,
    ) -> None:
        self._build(locals(), ())


def model_of(saved: Any, shapes: Shapes) -> Dynamics:
    """Wraps a native model, with whatever settings it has."""
    facts = saved.describe()
    model = Dynamics.__new__(Diffusion if facts["is_diffusion"] else Model)
    model.states, model.controls, model._native = facts["states"], facts["controls"], saved
    model._shapes = shapes
    return model


def model_from_bytes(packed: bytes, shapes: Shapes) -> Dynamics:
    """As `model_of`, from what a file would hold."""
    return model_of(_native.Saved.from_bytes(packed), shapes)


def native_of(model: Dynamics) -> Any:
    """The native half of what must be a model."""
    if not isinstance(model, Dynamics):
        raise InvalidError(f"expected a Model or a Diffusion, but got {reprlib.repr(model)}")
    return model._native


class Simulator(ReadOnly, Live):
    """A state that moves under a model in float64, without noise, to stand in for the plant.

    `copy.deepcopy` gives one that goes on from the same state, time, totals and data.
    """

    data: Data
    _instead = "pickle its model and its `state`, or within one process use copy.deepcopy"

    def __init__(self, model: Dynamics, state: ArrayLike, dt: float) -> None:
        self._native = _native.Simulator(native_of(model), state, dt)
        self.data = Data(self._native, model._shapes)

    def __deepcopy__(self, memo: object = None) -> Simulator:
        twin = Simulator.__new__(Simulator)
        twin._native = self._native.copy()
        twin.data = Data(twin._native, self.data._shapes)
        return twin

    __copy__ = __deepcopy__

    def step(self, control: ArrayLike) -> Floats:
        """Applies a control for one step, and returns the new state."""
        return self._native.step(control)

    def set_state(self, state: ArrayLike) -> None:
        """Moves to another state, as a disturbance would."""
        self._native.set_state(state)

    def set_delays(self, seconds: ArrayLike, previous: ArrayLike) -> None:
        """Makes each control arrive this late. Until then, the plant gets `previous`."""
        self._native.set_delays(seconds, previous)

    @property
    def state(self) -> Floats:
        """A copy of the current state."""
        return self._native.state()

    @property
    def time(self) -> float:
        """The seconds simulated so far."""
        return self._native.totals()[0]

    @property
    def cost(self) -> float:
        """The cost so far, without the terminal cost."""
        return self._native.totals()[1]

    @property
    def breaches(self) -> int:
        """The steps so far that broke a constraint."""
        return self._native.totals()[2]

    @property
    def has_ended(self) -> bool:
        """Whether the model has ended the path."""
        return self._native.totals()[3]
