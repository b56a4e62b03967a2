"""What samplers and controllers give back. Each `_error` is a standard error."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from .tracing import Floats


@dataclass(slots=True)
class Estimate:
    """The outcome of sampling from one start. An error is infinite where there is none.

    Attributes:
        log_z: The log of the prior mean of exp(-cost / alpha).
        value: The free energy, -alpha log Z.
        control: The posterior mean of the first control.
        plan: The same for each step.
        cost: The posterior mean of a path's cost.
        kl: The divergence of the posterior from the prior, in nats.
        ess: The effective sample size.
        dead: The paths whose cost was infinite.
        invalid: The paths whose cost was NaN, which points to a fault in the model.
        is_reliable: Whether the error bars should cover the truth. No check can see a region that
            no path visited.
        doubt: If they may not, why, and what to do.
        observed: For each observed quantity, rows of its mean and that mean's error.
    """

    log_z: float
    log_z_error: float
    value: float
    value_error: float
    control: Floats
    control_error: Floats
    plan: Floats
    plan_error: Floats
    cost: float
    cost_error: float
    kl: float
    kl_error: float
    ess: float
    samples: int
    dead: int
    invalid: int
    is_reliable: bool
    observed: dict[str, Floats]
    doubt: str | None


@dataclass(slots=True)
class Gradient:
    """The gradient of log Z, and the mean control from it, by "derivatives" or "differences".

    Attributes:
        ess: The lowest effective sample size behind any entry.
        is_reliable, doubt: As for an `Estimate`.
    """

    log_z: Floats
    log_z_error: Floats
    control: Floats
    control_error: Floats
    method: str
    ess: float
    is_reliable: bool
    doubt: str | None


@dataclass(slots=True)
class Scores:
    """The cost and the log-weight of each path of a round."""

    round: int
    costs: Floats
    log_weights: Floats


@dataclass(slots=True)
class Path:
    """One path in float64. Its round and its index name it, for `Sampler.replay`."""

    round: int
    index: int
    cost: float
    log_weight: float
    states: Floats
    controls: Floats


@dataclass(slots=True)
class ExactPaths:
    """Independent paths from the posterior, and the trials that they took."""

    paths: list[Path]
    trials: int


class Status(str, Enum):
    """Where a command came from. Each member equals its name in lower case."""

    #: The search's plan meets every constraint.
    OK = "ok"
    #: It did not, so this is the best sampled path, which does.
    BEST_SAMPLE = "best_sample"
    #: No sampled path did, so this is the fallback, which does.
    FALLBACK = "fallback"
    #: Nothing did. This is the fallback, and it is expected to fail.
    INFEASIBLE = "infeasible"

    @property
    def is_feasible(self) -> bool:
        """Whether the command's plan, rolled out, meets every constraint at a finite cost."""
        return self is not Status.INFEASIBLE

    def __str__(self) -> str:
        return self.value


@dataclass(slots=True)
class Search:
    """The figures of a cycle's last round."""

    rounds: int
    samples: int
    dead: int
    invalid: int
    ess: float
    temperature: float
    kl: float
    free_energy: float | None

    @property
    def dead_share(self) -> float:
        """The share of the paths that weigh nothing, because they are dead or invalid."""
        return (self.dead + self.invalid) / max(self.samples, 1)


@dataclass(slots=True)
class Command:
    """What one cycle decided.

    Attributes:
        control: What to send now. It is always finite, and within the limits.
        gpu_failed: Whether "auto" has lost its GPU, and goes on with the CPU. The controller's
            `backend` says why.
        plan: The commands planned for each step.
        path: The states that the model predicts, from the measured one on.
        cost: The plan's cost, which is infinite if it is infeasible.
        costs: Each named cost along the path.
        violations: By how much each named constraint is broken along it.
    """

    control: Floats
    status: Status
    gpu_failed: bool
    plan: Floats
    path: Floats
    cost: float
    costs: dict[str, float]
    violations: dict[str, float]
    search: Search


_STATUSES = {status.value: status for status in Status}


def command_of(fields: dict[str, Any]) -> Command:
    """From the native half's record."""
    fields["status"], fields["search"] = _STATUSES[fields["status"]], Search(**fields["search"])
    return Command(**fields)


@dataclass(slots=True)
class SampledPath:
    """One path of a controller's search. Its score is infinite if it is dead."""

    score: float
    states: Floats
    controls: Floats


@dataclass(slots=True)
class Diagnostics:
    """The share of sampled controls that a limit changed, and the best paths, best first."""

    clipped: float
    best_paths: list[SampledPath]
