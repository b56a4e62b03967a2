"""The benchmark problems, written once over a small set of operations.

One iteration is the same work for every system: draw K x T x m fresh normals,
set u = mean + sigma * noise, clamp u, roll out x <- dynamics(x, u), add up
cost(x) on each new state, weigh paths by exp(-total / temperature), and hand the
weighted mean sequence to the caller on the host. Everything is float32.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from math import pi
from typing import Any

import numpy as np

Vector = tuple[Any, ...]
Functions = tuple[Callable[[Vector, Vector], Vector], Callable[[Vector], Any]]


@dataclass(frozen=True)
class Ops:
    """What a system must supply to run a workload."""

    xp: Any  # sin, cos, sqrt, log, abs, floor, arctan
    clip: Callable[..., Any]  # (value, low, high)
    grid: Callable[..., Any]  # (cells[row=y, col=x], metres per cell) -> f(x, y)
    mlp: Callable[..., Any]  # [(weights[out, in], bias)] -> f(inputs); tanh, linear last


@dataclass(frozen=True)
class Workload:
    build: Callable[[Ops], Functions]
    x0: tuple[Any, ...]  # each entry a number, or a tuple of numbers
    horizon: int
    sigma: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    temperature: float


def diffdrive(ops: Ops) -> Functions:
    """The task of the MPPI-Generic benchmark (Vlahov et al., 2024), costs summed."""
    xp, clip = ops.xp, ops.clip
    cells = np.zeros((110, 110), np.float32)
    for col, row, side in [(80, 80, 4), (40, 60, 5), (60, 50, 3)]:
        cells[row : row + side, col : col + side] = 250
    costmap = ops.grid(cells, 0.1)

    def dynamics(x: Vector, u: Vector) -> Vector:
        px, py, yaw = x
        travel = 0.01 * (u[0] + u[1])
        return px + travel * xp.cos(yaw), py + travel * xp.sin(yaw), yaw + 0.02 * (u[0] - u[1])

    def cost(x: Vector) -> Any:
        px, py, yaw = x
        turn = yaw - 2 * pi * xp.floor(yaw / (2 * pi) + 0.5)
        margin = 0.1 - xp.log(253 / clip(costmap(px, py), 1.0, 253.0))
        distance = xp.sqrt((px - 10) ** 2 + (py - 10) ** 2)
        return 5 * distance + 5 * xp.abs(turn) + 20 * clip(margin, 0.0, 0.1)

    return dynamics, cost


def cartpole(ops: Ops) -> Functions:
    """Swing-up; the angle is zero when the pole hangs."""
    xp = ops.xp

    def dynamics(x: Vector, u: Vector) -> Vector:
        p, angle, v, w = x
        s, c = xp.sin(angle), xp.cos(angle)
        mass = 1 + 0.1 * s * s
        dv = (u[0] + 0.1 * s * (0.5 * w * w + 9.81 * c)) / mass
        dw = -2 * (u[0] * c + 0.05 * w * w * c * s + 10.791 * s) / mass
        return p + 0.02 * v, angle + 0.02 * w, v + 0.02 * dv, w + 0.02 * dw

    def cost(x: Vector) -> Any:
        p, angle, v, w = x
        return p * p + 50 * (1 + xp.cos(angle)) ** 2 + 0.1 * (v * v + w * w)

    return dynamics, cost


def quadrotor(ops: Ops) -> Functions:
    """A rigid body with a unit quaternion; controls are extra thrust and three torques."""
    xp, dt = ops.xp, 0.02

    def dynamics(x: Vector, u: Vector) -> Vector:
        px, py, pz, vx, vy, vz, qw, qx, qy, qz, wx, wy, wz = x
        push = dt * (9.81 + u[0])
        nw = qw - dt / 2 * (qx * wx + qy * wy + qz * wz)
        nx = qx + dt / 2 * (qw * wx + qy * wz - qz * wy)
        ny = qy + dt / 2 * (qw * wy + qz * wx - qx * wz)
        nz = qz + dt / 2 * (qw * wz + qx * wy - qy * wx)
        unit = 1 / xp.sqrt(nw * nw + nx * nx + ny * ny + nz * nz)
        return (
            px + dt * vx,
            py + dt * vy,
            pz + dt * vz,
            vx + push * 2 * (qx * qz + qw * qy),
            vy + push * 2 * (qy * qz - qw * qx),
            vz + push * (1 - 2 * (qx * qx + qy * qy)) - dt * 9.81,
            nw * unit,
            nx * unit,
            ny * unit,
            nz * unit,
            wx + dt * (20 * u[1] - 0.8 * wy * wz),
            wy + dt * (20 * u[2] + 0.8 * wx * wz),
            wz + dt * 10 * u[3],
        )

    def cost(x: Vector) -> Any:
        px, py, pz, vx, vy, vz, _, qx, qy, qz, wx, wy, wz = x
        return (
            10 * ((px - 2) ** 2 + (py - 1) ** 2 + (pz - 1) ** 2)
            + (vx * vx + vy * vy + vz * vz)
            + 5 * (qx * qx + qy * qy + qz * qz)
            + 0.1 * (wx * wx + wy * wy + wz * wz)
        )

    return dynamics, cost


def ring_track_cost(ops: Ops) -> Callable[[Vector], Any]:
    """Stay on a circle of radius 20 m about (25, 25) at 6 m/s; a 1000 x 1000 map."""
    centres = (np.arange(1000) + 0.5) * 0.05 - 25
    off_line = np.abs(np.hypot(centres[None, :], centres[:, None]) - 20)
    costmap = ops.grid(np.minimum(off_line, 3).astype(np.float32), 0.05)

    def cost(x: Vector) -> Any:
        return 20 * costmap(x[0], x[1]) ** 2 + (x[3] - 6) ** 2 + x[4] ** 2

    return cost


def racecar(ops: Ops) -> Functions:
    """A single-track car with Pacejka tyres; controls are acceleration and steering."""
    xp, clip, dt = ops.xp, ops.clip, 0.02

    def dynamics(x: Vector, u: Vector) -> Vector:
        px, py, yaw, vx, vy, w = x
        speed = clip(vx, 1.0, 100.0)
        front = 5 * xp.sin(1.4 * xp.arctan(4 * (u[1] - xp.arctan((vy + 0.16 * w) / speed))))
        rear = 5 * xp.sin(1.4 * xp.arctan(-5 * xp.arctan((vy - 0.17 * w) / speed)))
        s, c, across = xp.sin(yaw), xp.cos(yaw), front * xp.cos(u[1])
        return (
            px + dt * (vx * c - vy * s),
            py + dt * (vx * s + vy * c),
            yaw + dt * w,
            vx + dt * (u[0] - front * xp.sin(u[1]) + vy * w),
            vy + dt * (rear + across - vx * w),
            w + dt * 40 * (0.16 * across - 0.17 * rear),
        )

    return dynamics, ring_track_cost(ops)


def learned_car(ops: Ops, hidden: tuple[int, ...]) -> Functions:
    """Learned car dynamics with made-up weights. AutoRally's shape is 6-32-32-4."""
    xp, dt = ops.xp, 0.02
    layers = []
    for fan_in, fan_out in pairwise((6, *hidden, 4)):
        index = np.arange(fan_out * fan_in, dtype=np.float64).reshape(fan_out, fan_in)
        weights = np.sin(0.7 * index * index + fan_out) / np.sqrt(fan_in)
        bias = 0.1 * np.cos(np.arange(fan_out))
        layers.append((weights.astype(np.float32), bias.astype(np.float32)))
    network = ops.mlp(layers)

    def dynamics(x: Vector, u: Vector) -> Vector:
        px, py, yaw, vx, vy, w, roll = x
        rate = network((0.2 * vx, vy, w, roll, u[0], u[1]))
        s, c = xp.sin(yaw), xp.cos(yaw)
        return (
            px + dt * (vx * c - vy * s),
            py + dt * (vx * s + vy * c),
            yaw + dt * w,
            vx + dt * rate[0],
            vy + dt * rate[1],
            w + dt * rate[2],
            roll + dt * rate[3],
        )

    return dynamics, ring_track_cost(ops)


def arm(ops: Ops) -> Functions:
    """Seven joints, alternately about the link and across it, with a sphere on each link."""
    xp, clip = ops.xp, ops.clip
    obstacles = [
        ((0.4, 0.0, 0.9), 0.15),
        ((0.3, 0.3, 0.6), 0.1),
        ((0.5, -0.3, 0.7), 0.12),
        ((0.0, 0.4, 1.0), 0.1),
    ]

    def dynamics(x: Vector, u: Vector) -> Vector:
        return tuple(value + 0.02 * rate for value, rate in zip(x, (*x[7:], *u), strict=True))

    def squared_distance(a: Any, b: Any) -> Any:
        return sum((a[i] - b[i]) ** 2 for i in range(3))

    def cost(x: Vector) -> Any:
        axes: list[Any] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]
        tip, total = [0.0 * x[0]] * 3, 0.0
        for joint, length in enumerate((0.34, 0.2, 0.2, 0.2, 0.2, 0.1, 0.1)):
            s, c, (a, b) = xp.sin(x[joint]), xp.cos(x[joint]), [(0, 1), (2, 0)][joint % 2]
            axes[a], axes[b] = (
                [axes[a][i] * c + axes[b][i] * s for i in range(3)],
                [axes[b][i] * c - axes[a][i] * s for i in range(3)],
            )
            tip = [tip[i] + axes[2][i] * length for i in range(3)]
            for centre, radius in obstacles:
                depth = radius + 0.08 - xp.sqrt(squared_distance(tip, centre))
                total = total + 500 * clip(depth, 0.0, None) ** 2
            total = total + 0.05 * x[joint + 7] ** 2
        return total + 10 * squared_distance(tip, (0.6, 0.2, 0.5))

    return dynamics, cost


def chain(ops: Ops) -> Functions:
    """80 pendulums joined by stiffening springs, driven at both ends.

    The state is two arrays, the angles and the rates, as an array library's user would write it.
    """
    xp = ops.xp

    def dynamics(x: Vector, u: Vector) -> Vector:
        angles, rates = x
        stretch = angles[1:] - angles[:-1]
        springs = stretch * (40 + 15 * stretch * stretch) + 0.3 * (rates[1:] - rates[:-1])
        pulls = xp.concatenate([-u[0][None], springs, u[1][None]])
        push = pulls[1:] - pulls[:-1] - 9.81 * xp.sin(angles) - 0.2 * rates * xp.abs(rates)
        return angles + 0.02 * rates, rates + 0.02 * push

    def cost(x: Vector) -> Any:
        return ((x[0] - 0.3) ** 2 + 0.1 * x[1] ** 2).sum(0)

    return dynamics, cost


ON_RING = (45.0, 25.0, pi / 2, 4.0, 0.0, 0.0)
CAR_CONTROLS = (0.5, 0.5), (-1.0, -1.0), (1.0, 1.0)
BENT = (0.0, 0.3, 0.0, 0.6, 0.0, 0.4) + (0.0,) * 8
HOVERING = (0.0,) * 6 + (1.0,) + (0.0,) * 6

WORKLOADS = {
    "diffdrive": Workload(diffdrive, (0.0,) * 3, 100, (0.2, 0.2), (-0.35, -0.35), (0.5, 0.5), 100),
    "cartpole": Workload(cartpole, (0.0,) * 4, 100, (8.0,), (-10.0,), (10.0,), 2000),
    "quadrotor": Workload(
        quadrotor, HOVERING, 50, (3.0, 0.5, 0.5, 0.5), (-9.81, -2, -2, -2), (10, 2, 2, 2), 200
    ),
    "racecar": Workload(racecar, ON_RING, 60, (2.0, 0.15), (-5.0, -0.4), (5.0, 0.4), 100),
    "neural": Workload(
        partial(learned_car, hidden=(32, 32)), (*ON_RING, 0.0), 100, *CAR_CONTROLS, 500
    ),
    "arm": Workload(arm, BENT, 50, (4.0,) * 7, (-8.0,) * 7, (8.0,) * 7, 100),
    "chain": Workload(chain, ((0.0,) * 80,) * 2, 50, (10.0,) * 2, (-20.0,) * 2, (20.0,) * 2, 10),
    "deep": Workload(
        partial(learned_car, hidden=(128, 128, 128)), (*ON_RING, 0.0), 50, *CAR_CONTROLS, 100
    ),
}
