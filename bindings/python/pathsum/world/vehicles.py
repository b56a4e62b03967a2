"""How common ground vehicles move. The first three states of each are its pose."""

from dataclasses import dataclass
from typing import Any, ClassVar

from .. import _native
from ..model import Model
from ..tracing import Value, nodes, values
from ..wrappers import ReadOnly

_F1TENTH = _native.race_car()


class Vehicle(ReadOnly):
    """What all vehicles can do."""

    states: ClassVar[int] = 3
    controls: ClassVar[int] = 2
    _kind: ClassVar[str]

    def step(self, state: Value, control: Value, dt: float) -> Any:
        """The state after `dt` seconds under a control."""
        return values(_native.move_vehicle(self._kind, self, nodes(state), nodes(control), dt))

    def model(self, dt: float, **parts: Any) -> Model:
        """A model with steps of `dt` seconds, and any of the costs and constraints of `Model`."""
        sizes = self.states, self.controls
        return Model(*sizes, lambda x, u, t: self.step(x, u, dt), dt=dt, **parts)


class DifferentialDrive(Vehicle):
    """Two driven wheels. The controls are the speed and the turn rate."""

    _kind = "differential"


class Omnidirectional(Vehicle):
    """A base that moves any way. The controls are its speeds ahead and left, and its turn rate."""

    controls = 3
    _kind = "omnidirectional"


@dataclass(frozen=True)
class KinematicCar(Vehicle):
    """A car that does not slip, placed by its rear axle. The controls are speed and steering."""

    wheelbase: float
    _kind = "kinematic"


@dataclass(frozen=True)
class RaceCar(Vehicle):
    """A single-track car with tyre forces; by default an F1TENTH one. Pairs are (front, rear).

    The state ends with the speeds ahead and to the left, and the turn rate. The controls are the
    acceleration and the steering angle. A model has the friction as the parameter "friction".
    """

    friction: float = _F1TENTH["friction"]
    stiffness: tuple[float, float] = _F1TENTH["stiffness"]
    axles: tuple[float, float] = _F1TENTH["axles"]
    height: float = _F1TENTH["height"]
    mass: float = _F1TENTH["mass"]
    inertia: float = _F1TENTH["inertia"]
    top_speed: float = _F1TENTH["top_speed"]
    states = 6
    _kind = "race"

    @property
    def grip(self) -> float:
        """The largest acceleration that its tyres can give."""
        return _native.grip(self)
