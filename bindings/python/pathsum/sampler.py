"""Estimates of log Z and of posterior means."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from numpy.typing import ArrayLike

from . import _native
from .arguments import expect, given, numbers
from .data import Data, Shapes, noting_shapes
from .errors import InvalidError, PathsumError
from .functions import Function, trace
from .model import Dynamics, model_from_bytes, native_of
from .results import Estimate, ExactPaths, Gradient, Path, Scores
from .runner import Runner
from .wrappers import ReadOnly


class Partial(ReadOnly):
    """The sums over some of an estimate's paths. It pickles, to travel between machines."""

    def __init__(self, native: Any) -> None:
        self._native = native

    @property
    def samples(self) -> int:
        """The number of paths that it covers."""
        return self._native.samples()

    def merge(self, other: Partial) -> Partial:
        """The sums over the paths of both, which must be of one estimate and must not overlap."""
        return Partial(self._native.merge(expect("the other part", other, Partial)._native))

    def __getstate__(self) -> bytes:
        return self._native.to_bytes()

    def __setstate__(self, packed: bytes) -> None:
        self._native = _native.Partial(packed)


class Sampler(Runner):
    """Samples noisy paths of a model, weighs each by exp(-cost / alpha), and reports on them.

    Each call draws fresh noise. A sampler pickles with its data and its round.

    Args:
        dt, steps: The length of a step in seconds, and their number.
        alpha: The temperature, in units of cost. The default is 1.
        sigma: The prior's sigma, as a number, a diagonal or a matrix. A step's control is its mean
            plus sqrt(alpha / dt) sigma times standard normals.
        noise: In place of `sigma`, the spread of one step's control, as MPPI states it.
        prior_mean: A sequence of controls, whose last row holds, or a function of (x, t).
        low, high: A clamp on each control.
        time: When paths start.
        proposal_mean, proposal_feedback, proposal_sigma: Another sequence, a function of (x, t) to
            add, and another sigma or a function of (x, t) that gives it, to draw paths from. The
            same quantities are estimated, and `doubt` tells of a proposal that leaves paths out.
        observe_end: Functions of (x) by name, whose means at the last state are wanted.
        observe_total, observe_steps: The same for functions of (x, u, t), summed or at each step.
        standard_errors: False leaves out those of means, and the check of a proposal, for speed.
        backend: "auto", "gpu", "cpu" or "reference".
        threads, adapter: The most threads for the CPU, and a place in `adapters()`.
        seed: Chooses the noise. The default is 0.

    `dt` and `steps` are attributes too, as are `states`, `controls` and `data`.
    """

    steps: int

    def __init__(
        self,
        model: Dynamics,
        *,
        dt: float | None = None,
        steps: int | None = None,
        alpha: float | None = None,
        sigma: ArrayLike | None = None,
        noise: ArrayLike | None = None,
        prior_mean: ArrayLike | Function | None = None,
        low: ArrayLike | None = None,
        high: ArrayLike | None = None,
        time: float | None = None,
        proposal_mean: ArrayLike | None = None,
        proposal_feedback: Function | None = None,
        proposal_sigma: ArrayLike | Function | None = None,
        observe_end: Mapping[str, Function] | None = None,
        observe_total: Mapping[str, Function] | None = None,
        observe_steps: Mapping[str, Function] | None = None,
        standard_errors: bool | None = None,
        backend: str = "auto",
        threads: int | None = None,
        adapter: int | None = None,
        seed: int | None = None,
    ) -> None:
        settings, saved = given(locals(), "model", "threads", "adapter"), native_of(model)
        sizes = self.states, self.controls = model.states, model.controls
        with noting_shapes(model._shapes) as shapes:
            for name, axes in [("prior_mean", 1), ("proposal_feedback", 1), ("proposal_sigma", 2)]:
                if callable(settings.get(name)):
                    shape = (self.controls,) * axes
                    settings[name] = trace(name, settings[name], "xt", sizes, shape)
            for span, takes in [("end", "x"), ("total", "xut"), ("steps", "xut")]:
                functions = settings.get(name := f"observe_{span}", {})
                if not isinstance(functions, Mapping):
                    raise InvalidError(f"{name} must be a dict of functions by their names")
                settings[name] = [(k, trace(k, f, takes, sizes, ())) for k, f in functions.items()]
        if callable(prior_mean):
            saved = saved.with_prior_mean(settings["prior_mean"])
            # A saved sequence would be added to the law.
            settings["prior_mean"] = [[0.0] * self.controls]
        settings["backend"] = self._hardware = backend, threads, adapter
        self._native = _native.Sampler(saved, settings)
        self.steps, self.dt = self._native.sizes()
        self.data = Data(self._native, shapes)

    def __repr__(self) -> str:
        sizes = f"states={self.states}, controls={self.controls}"
        return f"Sampler({sizes}, dt={self.dt}, steps={self.steps})"

    def estimate(self, start: ArrayLike, samples: int, time: float | None = None) -> Estimate:
        """Estimates from `samples` paths that leave `start`, at `time` or else the sampler's."""
        return Estimate(**self._native.estimate(start, samples, time))

    def estimate_many(
        self, starts: ArrayLike, samples: int, time: float | None = None
    ) -> list[Estimate | PathsumError]:
        """Estimates from many starts in one run. One where no path survives has its exception."""
        results = self._native.estimate_many(starts, samples, time)
        return [Estimate(**own) if isinstance(own, dict) else own for own in results]

    def gradient(
        self, start: ArrayLike, samples: int, time: float | None = None, step: float | None = None
    ) -> Gradient:
        """The gradient of log Z: by differences if `step` is given or the cost has a jump."""
        return Gradient(**self._native.gradient(start, samples, step, time))

    def iterate(self, iteration: str, start: ArrayLike, samples: int) -> Estimate:
        """Estimates, and hands something on to the next round.

        "adapt_proposal" gives the same answer with smaller errors, "posterior_becomes_prior" closes
        in on the cheapest paths, and "mean_becomes_prior" descends the noise-smoothed cost.
        """
        return Estimate(**self._native.iterate(iteration, start, samples))

    def restart_iterations(self) -> None:
        """Returns to the temperature alpha, and draws paths around the prior mean again."""
        self._native.restart_iterations()

    def scores(self, start: ArrayLike, samples: int) -> Scores:
        """Rolls paths out, and gives the cost and the weight of each."""
        return Scores(**self._native.scores(start, samples))

    def draw(self, start: ArrayLike, samples: int, count: int) -> list[Path]:
        """Picks `count` of `samples` paths by their weights."""
        return [Path(**own) for own in self._native.draw(start, samples, count)]

    def draw_exactly(
        self, start: ArrayLike, bound: float, count: int, most_trials: int
    ) -> ExactPaths:
        """Draws independent posterior paths by rejection. No path may cost less than `bound`."""
        paths, trials = self._native.draw_exactly(start, bound, count, most_trials)
        return ExactPaths([Path(**own) for own in paths], trials)

    def replay(self, start: ArrayLike, round: int, index: int) -> Path:
        """Computes one path again. It uses up no round."""
        return Path(**self._native.replay(start, round, index))

    def partial(self, start: ArrayLike, paths: range) -> Partial:
        """The sums over a range of the paths of the next estimate. It uses up no round."""
        return self.partials(numbers("the state", start, _native.STATES)[None], 0, paths)[0]

    def partials(self, starts: Any, first: int, paths: range) -> list[Partial]:
        """As `partial`, for the starts of an `estimate_many` from place `first` on."""
        if expect("the paths", paths, range).step != 1:
            raise InvalidError(f"the paths must count up in steps of 1, but are {paths}")
        return [
            Partial(own) for own in self._native.partials(starts, first, paths.start, paths.stop)
        ]

    def finish(self, partial: Partial) -> Estimate:
        """The estimate from all the paths of a part."""
        return Estimate(**self._native.finish(expect("the part", partial, Partial)._native))

    @property
    def time(self) -> float:
        """When paths start."""
        return self._native.time()

    @property
    def round(self) -> int:
        """The round of noise that the next call will use."""
        return self._native.round()

    def next_round(self) -> None:
        """Moves on to fresh noise, as every estimate does by itself."""
        self._native.next_round()

    def reseed(self, seed: int, round: int = 0) -> None:
        """Chooses the noise of the next call."""
        self._native.reseed(seed, round)

    def set_alpha(self, alpha: float) -> None:
        """Sets the temperature."""
        self._native.set("alpha", alpha)

    def set_sigma(self, sigma: ArrayLike) -> None:
        """Replaces what was given as `sigma` or `noise`."""
        self._native.set("sigma", sigma)

    def set_prior_mean(self, rows: ArrayLike) -> None:
        """Sets the prior's sequence, which paths are then drawn around too."""
        self._native.set("prior_mean", rows)

    def set_proposal_mean(self, rows: ArrayLike) -> None:
        """Draws paths around this sequence, to estimate the same quantities with other errors."""
        self._native.set("proposal_mean", rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return sampler_from_bytes, (
            self._native.saved().to_bytes(),
            self.data._shapes,
            *self._hardware,
        )


def sampler_from_bytes(
    packed: bytes, shapes: Shapes, backend: str, threads: int | None, adapter: int | None
) -> Sampler:
    """A copy of the sampler that was packed, on some hardware."""
    saved = model_from_bytes(packed, shapes)
    return Sampler(saved, backend=backend, threads=threads, adapter=adapter)
