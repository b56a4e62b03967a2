"""Models, and stepping one as a plant."""

from __future__ import annotations

import os
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from .data import Data
from .errors import InvalidError
from .functions import Function, trace, trace_condition, trace_terms
from .tracing import Floats


class Dynamics:
    """A `Model` or a `Diffusion`. It keeps only the traces of its functions, so it pickles."""

    states: int
    controls: int
    _native: Any

    def _build(
        self,
        states: int,
        controls: int,
        integrator: str,
        substeps: int,
        takes: dict[str, str],
        given: dict[str, Function | None],
    ) -> None:
        for name, size in [("states", states), ("controls", controls), ("substeps", substeps)]:
            if not hasattr(size, "__index__") or not 0 <= size <= 2**16:
                raise InvalidError(f"{name} must be a count, but is {size!r}")
        sizes, parts = (states, controls), {}
        shapes = {"gain": sizes, "prior_mean": (controls,)} | dict.fromkeys(
            ["drift", "step", "rates"], (states,)
        )
        takes = {"terminal": "x", "change_cost": "u"} | takes
        for name, function in given.items():
            if function is None:
                continue
            if name in shapes:
                parts[name] = (
                    [""],
                    trace(name, function, takes.get(name, "xt"), sizes, shapes[name]),
                )
            elif name == "ends_when":
                parts[name] = ([""], trace_condition(name, function, sizes))
            elif name == "step_constraints":
                parts[name] = trace_terms(name, function, "xut", (states, states))
            else:
                parts[name] = trace_terms(name, function, takes.get(name, "xt"), sizes)
        self.states, self.controls = sizes
        self._native = _native.Saved(states, controls, parts, integrator, substeps)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model alone. `Controller.save` and `Sampler.save` add their settings."""
        self._native.save(path)

    def __reduce__(self) -> tuple[Any, ...]:
        return _model_from_bytes, (self._native.to_bytes(),)

    def __repr__(self) -> str:
        return f"{type(self).__name__}(states={self.states}, controls={self.controls})"


class Model(Dynamics):
    """Any discrete-time model. Each function runs once, on traced arrays; `t` is in seconds.

    A cost or a constraint may be a dict of named ones, which a controller reports apart.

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
    ) -> None:
        given = dict(
            step=step,
            rates=rates,
            cost=cost,
            arrival_cost=arrival_cost,
            terminal=terminal,
            change_cost=change_cost,
            constraints=constraints,
            step_constraints=step_constraints,
            ends_when=ends_when,
            prior_mean=prior_mean,
        )
        self._build(
            states,
            controls,
            integrator,
            substeps,
            dict.fromkeys(["step", "rates", "cost"], "xut"),
            given,
        )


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
        given = dict(
            drift=drift,
            gain=gain,
            cost=cost,
            terminal=terminal,
            change_cost=change_cost,
            constraints=constraints,
            step_constraints=step_constraints,
            ends_when=ends_when,
            prior_mean=prior_mean,
        )
        self._build(states, controls, integrator, substeps, {}, given)


def model_of(saved: Any) -> Dynamics:
    """Wraps a native model, with whatever settings it has."""
    facts = saved.describe()
    model = Dynamics.__new__(Diffusion if facts["is_diffusion"] else Model)
    model.states, model.controls, model._native = facts["states"], facts["controls"], saved
    return model


def _model_from_bytes(packed: bytes) -> Dynamics:
    return model_of(_native.Saved.from_bytes(packed))


def native_of(model: Dynamics) -> Any:
    """The native half of what must be a model."""
    if not isinstance(model, Dynamics):
        raise InvalidError(f"expected a Model or a Diffusion, but got {model!r}")
    return model._native


class Simulator:
    """A state that moves under a model in float64, without noise, to stand in for the plant."""

    def __init__(self, model: Dynamics, state: ArrayLike, dt: float) -> None:
        self._native = _native.Simulator(native_of(model), state, dt)
        self.data = Data(self._native)

    def step(self, control: ArrayLike) -> Floats:
        """Applies a control for one step, and returns the new state."""
        self._native.step(control)
        return self.state

    def set_state(self, state: ArrayLike) -> None:
        """Moves to another state, as a disturbance would."""
        self._native.set_state(state)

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
