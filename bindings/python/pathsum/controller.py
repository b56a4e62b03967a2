"""Receding-horizon control."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from .data import Data
from .errors import InvalidError
from .functions import Function, trace
from .methods import Member, Risk, Sampling, Temperature, Weights
from .model import Dynamics, Model, native_of
from .results import Command, Diagnostics, SampledPath, command_of
from .settings import given, per_entry, ranges
from .tracing import Floats


class _Instances:
    """Setters act on a range of a controller's instances, and questions ask the first of them."""

    _native: Any
    _which: tuple[int, int]

    def set_plan(self, rows: ArrayLike) -> None:
        """Sets the plan that the next cycle starts from. The last row holds."""
        self._native.set_plan(self._which, rows)

    def set_candidate(self, number: int, rows: ArrayLike) -> None:
        """Sets one of the `candidates`, the plans that every round tries."""
        self._native.set_candidate(self._which, number, rows)

    def set_previous_control(self, control: ArrayLike) -> None:
        """Says what the plant has been getting, as when taking over a moving robot."""
        self._native.set_previous_control(self._which, control)

    def reset(self) -> None:
        """Forgets the plan. Settings stay, and so do the commands already sent."""
        self._native.reset(self._which)

    def diagnostics(self, paths: int = 10) -> Diagnostics:
        """The share of clipped controls and the best paths of the last round."""
        clipped, best = self._native.diagnostics(self._which[0], paths)
        return Diagnostics(clipped, [SampledPath(**own) for own in best])

    def fan(self, paths: int = 100) -> list[SampledPath]:
        """Some of the last round's paths, good and bad alike, to draw."""
        return [SampledPath(**own) for own in self._native.fan(self._which[0], paths)]

    def gain(self, steps: Sequence[float] | None = None) -> Floats:
        """du/dx for the last command, as the slope over `steps` either side of each state."""
        return self._native.gain(self._which[0], steps)


class Instance(_Instances):
    """One of a controller's `instances`."""

    def __init__(self, native: Any, index: int) -> None:
        self._native, self._which = native, (index, index + 1)

    def set_parameter(self, name: str, values: ArrayLike) -> None:
        """Gives a parameter a value of this instance's own, which hides the shared one."""
        self._native.set_parameter(self._which, name, np.ravel(values))

    def set_input(self, name: str, rows: ArrayLike) -> None:
        """Gives an input rows of this instance's own, which hide the shared ones."""
        self._native.set_input(self._which, name, rows)


class Controller(_Instances):
    """A sampling-based model-predictive controller, of which MPPI is one setting.

    Give it `dt`, `horizon`, and `low` and `high` or else `noise`; the rest needs no tuning. Threads
    may share one, and take turns.

    Args:
        dt, horizon: The length of the model's step in seconds, and the steps to look ahead.
        low, high: The bounds of each control, which hold in every rollout and in the command.
        samples: The paths in each round. The default is 1,024.
        period: The seconds between cycles. The default is `dt`.
        rate_limits: For each control, the (fall, rise) that it may have in a second.
        projection: (u, x) to an allowed control, for limits that couple the controls.
        delays: The seconds that each control takes to act.
        fallback: (x, t) to what to command when no path is feasible. The default is zero.
        escapes: Whether to send the plan that violates least, when even the fallback fails.
        deadline: The seconds that a cycle may take; it then searches for as many rounds as fit.
        noise: Each control's standard deviation, or a root of their covariance.
        temperature: A number in units of cost, or a rule that tunes it.
        control_cost: The gamma of Williams et al. The default is 0.
        candidates: The number of plans that `set_candidate` will give.
        rounds: The most rounds in a cycle.
        ensemble, risk: Versions of the model to roll every path out under, and how to score them.
        tube, tube_gain: How far each state may stray from a nominal one, and the feedback on that.
        instances: The number of independent controllers, for `step_many`.
        backend: "auto", "gpu", "cpu" or "reference".
        threads, adapter: The most threads for the CPU, and a place in `adapters()`.
    """

    def __init__(
        self,
        model: Dynamics,
        *,
        dt: float | None = None,
        horizon: int | None = None,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        samples: int | None = None,
        period: float | None = None,
        rate_limits: ArrayLike | None = None,
        projection: Function | None = None,
        delays: ArrayLike | None = None,
        fallback: Function | None = None,
        escapes: bool | None = None,
        deadline: float | None = None,
        noise: ArrayLike | None = None,
        sampling: Sampling | None = None,
        weights: Weights | None = None,
        temperature: float | Temperature | None = None,
        control_cost: float | None = None,
        candidates: int | None = None,
        rounds: int | None = None,
        ensemble: Sequence[Member] | None = None,
        risk: Risk | None = None,
        tube: ArrayLike | None = None,
        tube_gain: ArrayLike | None = None,
        instances: int | None = None,
        backend: str = "auto",
        threads: int | None = None,
        adapter: int | None = None,
        seed: int | None = None,
    ) -> None:
        saved = native_of(model)
        states, controls = sizes = model.states, model.controls

        def law(name: str, function: Function | None, takes: str) -> Any:
            return None if function is None else trace(name, function, takes, sizes, (controls,))

        if tube_gain is not None and np.shape(np.atleast_2d(tube_gain)) != (controls, states):
            raise InvalidError(f"tube_gain must have the shape {(controls, states)}")
        settings = given(
            dt=dt,
            horizon=horizon,
            low=per_entry(low, controls),
            high=per_entry(high, controls),
            samples=samples,
            period=period,
            rate_limits=rate_limits,
            projection=law("projection", projection, "ux"),
            delays=per_entry(delays, controls),
            fallback=law("fallback", fallback, "xt"),
            escapes=escapes,
            deadline=deadline,
            noise=noise,
            sampling=sampling,
            weights=weights,
            temperature=temperature,
            control_cost=control_cost,
            candidates=candidates,
            rounds=rounds,
            ensemble=ensemble,
            risk=risk,
            tube=per_entry(tube, states),
            tube_gain=tube_gain,
            instances=instances,
            backend=(backend, threads, adapter),
            seed=seed,
        )
        self._native = _native.Controller(saved, settings)
        self._controls, self._which = controls, (0, self._native.describe()[1])
        self.data = Data(self._native)

    @staticmethod
    def without_model(controls: int, **settings: Any) -> Controller:
        """A controller for a simulator that cannot be traced, to use through `ask` and `tell`."""
        return Controller(Model(0, controls, step=lambda x, u, t: x), **settings)

    def step(self, state: ArrayLike, time: float | None = None) -> Command:
        """Runs one cycle from the measured state, at `time` or else one period after the last."""
        return command_of(self._native.step(state, time))

    def step_many(self, states: ArrayLike, time: float | None = None) -> list[Command]:
        """Runs one cycle of all instances, each from its own state."""
        return [command_of(own) for own in self._native.step_many(states, time)]

    def ask(self, state: ArrayLike = (), time: float | None = None) -> Floats:
        """Control sequences for a simulator to score, with the shape (paths, steps, controls)."""
        return self._native.ask(state, time)

    def tell(self, costs: ArrayLike) -> Command | None:
        """Takes a cost for each sequence. Gives the command, or None while there is more to ask."""
        fields = self._native.tell(costs)
        return fields and command_of(fields)

    def instance(self, index: int) -> Instance:
        """One of the instances, counted from 0."""
        return Instance(self._native, range(*self._which)[index])

    @property
    def backend(self) -> str:
        """The back end and its hardware. "auto" decides in the first cycle."""
        return self._native.describe()[0]

    def set_backend(
        self, backend: str, threads: int | None = None, adapter: int | None = None
    ) -> None:
        """Moves to another back end, with the plan, the settings and the data."""
        self._native.set("backend", (backend, threads, adapter))

    def set_time(self, time: float) -> None:
        """Sets the time that the model sees in the next cycle."""
        self._native.set("time", time)

    def set_bounds(self, low: ArrayLike, high: ArrayLike) -> None:
        """Sets the bounds. A command outside them returns as fast as the rate limits allow."""
        self._native.set("bounds", ranges(low, high, self._controls))

    def set_rate_limits(self, rate_limits: ArrayLike) -> None:
        """Sets each control's (fall, rise) in a second."""
        self._native.set("rate_limits", rate_limits)

    def set_noise(self, noise: ArrayLike) -> None:
        """Sets each control's standard deviation, or a root of their covariance."""
        self._native.set("noise", noise)

    def set_temperature(self, temperature: float | Temperature) -> None:
        """Sets a fixed temperature, or a rule that tunes it."""
        self._native.set("temperature", temperature)

    def set_weights(self, weights: Weights) -> None:
        """Sets how costs become weights."""
        self._native.set("weights", weights)

    def set_samples(self, samples: int) -> None:
        """Sets the paths in each round."""
        self._native.set("samples", samples)

    def set_ensemble(self, members: Sequence[Member], risk: Risk = Risk.mean()) -> None:
        """Sets the versions of the model that every path is rolled out under."""
        self._native.set("ensemble", (members, risk))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model with its data and these settings, as they are now, but not the plan."""
        self._native.saved().save(path)

    def __reduce__(self) -> Any:
        raise TypeError("a controller does not pickle; use `save` and `pathsum.load`")
