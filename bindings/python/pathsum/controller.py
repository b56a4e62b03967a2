"""Receding-horizon control."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from .arguments import expect, given
from .data import Data, Shapes, check_shape, noting_shapes
from .errors import InvalidError
from .functions import Function, trace
from .methods import Member, Risk, Sampling, Temperature, Weights
from .model import Dynamics, Model, native_of
from .results import Command, Diagnostics, SampledPath, command_of
from .runner import Runner
from .tracing import Floats
from .wrappers import Live, ReadOnly


def _members(members: Sequence[Member], shapes: Shapes) -> list[Member]:
    checked = [expect("each member of an ensemble", member, Member) for member in members]
    for member in checked:
        if not isinstance(member.parameters, Mapping):
            raise InvalidError("a member's parameters must be a dict of names")
        for name, values in member.parameters.items():
            check_shape(shapes, name, values)
    return checked


class _Instances(Live):
    """Setters act on a range of a controller's instances, and questions ask the first of them."""

    _which: tuple[int, int]
    _instead = "write the controller with `save`, and build it again from `pathsum.load`"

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


class Instance(ReadOnly, _Instances):
    """One of a controller's `instances`."""

    _remedy = "call set_parameter or set_input, or change the controller"

    def __init__(self, controller: Controller, index: int) -> None:
        self._native, self._shapes = controller._native, controller.data._shapes
        self._which = index, index + 1

    def set_parameter(self, name: str, values: ArrayLike) -> None:
        """Gives a parameter a value of this instance's own, which hides the shared one."""
        check_shape(self._shapes, name, values)
        self._native.set_parameter(self._which, name, values)

    def set_input(self, name: str, rows: ArrayLike) -> None:
        """Gives an input rows of this instance's own, which hide the shared ones."""
        self._native.set_input(self._which, name, rows)


class Controller(Runner, _Instances):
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
        fallback: (x, t) to what to command when no path is feasible.
        escapes: Whether to send the plan that does least harm then, if it beats the fallback or
            zero. The default is to do so unless there is a `fallback`.
        deadline: The seconds that a cycle may take; it then searches for as many rounds as fit.
        noise: Each control's standard deviation, or a Cholesky factor of their covariance.
        sampling, weights: The kind of noise, and how costs become weights.
        temperature: A number in units of cost, or a rule that tunes it.
        control_cost: The gamma of Williams et al. The default is 0.
        candidates: The number of plans that `set_candidate` will give.
        rounds: The most rounds in a cycle.
        ensemble, risk: Versions of the model to roll every path out under, and how to score them.
        tube, tube_gain: How far each state may stray from a nominal one, and the feedback on that.
        instances: The number of independent controllers, for `step_many`.
        backend: "auto", "gpu", "cpu" or "reference".
        threads, adapter: The most threads for the CPU, and a place in `adapters()`.
        seed: Chooses the noise. The default is 0.

    `horizon`, `period` and `instances` are read-only attributes too, as are `dt`, `states`,
    `controls` and `data`.
    """

    horizon: int
    period: float
    instances: int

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
        settings, saved = given(locals(), "model", "threads", "adapter"), native_of(model)
        sizes = self.states, self.controls = model.states, model.controls
        with noting_shapes(model._shapes) as shapes:
            for name, takes in [("projection", "ux"), ("fallback", "xt")]:
                if name in settings:
                    settings[name] = trace(name, settings[name], takes, sizes, (self.controls,))
        for name, kind in [("sampling", Sampling), ("weights", Weights), ("risk", Risk)]:
            if name in settings:
                expect(name, settings[name], kind)
        if ensemble is not None:
            settings["ensemble"] = _members(ensemble, shapes)
        settings["backend"] = self._hardware = backend, threads, adapter
        self._native = _native.Controller(saved, settings)
        self.horizon, self.dt, period, self.instances = self._native.sizes()
        self.period = period or self.dt
        self._which, self.data = (0, self.instances), Data(self._native, shapes)

    def __repr__(self) -> str:
        sizes = f"states={self.states}, controls={self.controls}"
        return f"Controller({sizes}, dt={self.dt}, horizon={self.horizon})"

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
        return Instance(self, range(*self._which)[index])

    def set_rate_limits(self, rate_limits: ArrayLike) -> None:
        """Sets each control's (fall, rise) in a second."""
        self._native.set("rate_limits", rate_limits)

    def set_noise(self, noise: ArrayLike) -> None:
        """Sets each control's standard deviation, or a Cholesky factor of their covariance."""
        self._native.set("noise", noise)

    def set_temperature(self, temperature: float | Temperature) -> None:
        """Sets a fixed temperature, or a rule that tunes it."""
        self._native.set("temperature", temperature)

    def set_weights(self, weights: Weights) -> None:
        """Sets how costs become weights."""
        self._native.set("weights", expect("weights", weights, Weights))

    def set_samples(self, samples: int) -> None:
        """Sets the paths in each round."""
        self._native.set("samples", samples)

    def set_ensemble(self, members: Sequence[Member], risk: Risk | None = None) -> None:
        """Sets the versions of the model that every path is rolled out under.

        Without a `risk`, it keeps the last one, or else takes the mean.
        """
        own = None if risk is None else expect("risk", risk, Risk)
        self._native.set("ensemble", (_members(members, self.data._shapes), own))
