"""Ground robots' surroundings: ROS maps, obstacles, race tracks, and vehicles to drive there.

Methods give traced values inside a model's functions, and plain numbers outside them. `send` swaps
a part into a running controller. Lengths are in metres, and a pose is (x, y, yaw).
"""

from .maps import CostToGo, DistanceField, Map
from .shapes import Footprint, Mover, MovingObstacles
from .tracks import Location, Station, Track
from .vehicles import DifferentialDrive, KinematicCar, Omnidirectional, RaceCar, Vehicle

__all__ = [
    "CostToGo",
    "DifferentialDrive",
    "DistanceField",
    "Footprint",
    "KinematicCar",
    "Location",
    "Map",
    "Mover",
    "MovingObstacles",
    "Omnidirectional",
    "RaceCar",
    "Station",
    "Track",
    "Vehicle",
]
