"""What the rows are timed on. Each input is left in the current folder for the other interfaces."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse

import pathsum as ps
from pathsum import decision, world

#: A cycle so short that a change of data shows beside it.
BRIEF = {"samples": 16, "horizon": 4}


def chain(masses: int = 4, extra: Any = lambda x: 0.0) -> ps.Diffusion:
    """Masses between two walls, joined by hardening springs, and pushed at both ends."""

    def drift(x: Any, t: Any) -> Any:
        stretch = np.diff(np.concatenate([[0.0], x[:masses], [0.0]]))
        pull = stretch + 0.3 * stretch**3
        return np.concatenate([x[masses:], np.diff(pull) - 0.1 * x[masses:]])

    gain = np.zeros((2 * masses, 2))
    gain[masses, 0] = gain[-1, 1] = 1
    return ps.Diffusion(2 * masses, 2, drift, lambda x, t: gain, lambda x, t: x @ x + extra(x))


def start(masses: int = 4) -> Any:
    return np.full(2 * masses, 0.1)


def sampler(masses: int = 4, steps: int = 50) -> Any:
    own = ps.Sampler(chain(masses), sigma=1, dt=0.02, steps=steps, backend="cpu")
    own.save("model.pathsum")
    return own, start(masses)


def controller(masses: int = 4, extra: Any = lambda x: 0.0, **settings: Any) -> Any:
    usual: Any = {"dt": 0.02, "horizon": 50, "low": -1, "high": 1, "backend": "cpu"}
    own = ps.Controller(chain(masses, extra), **usual | settings)
    own.save("model.pathsum")
    own.step_many([start(masses)] * settings.get("instances", 1))
    return own, start(masses)


def ensemble(members: int) -> list[ps.Member]:
    return [ps.Member(offset=start() * i / members) for i in range(members)]


def with_parameter(count: int) -> Any:
    return controller(extra=lambda x: ps.Parameter("data", np.ones(count)).get()[0], **BRIEF)


def with_input() -> Any:
    return controller(extra=lambda x: ps.Input("data", [[0, 0]]).get() @ x[:2], **BRIEF)


def with_grid(side: int, **settings: Any) -> Any:
    cells = np.random.default_rng(0).random((side, side))
    grid = ps.Grid("data", cells, resolution=1 / side, origin=-0.5)
    return controller(extra=lambda x: grid.at(x[:2]), **settings)


def weights(width: int) -> dict[str, Any]:
    sizes = enumerate([(width, 8), (width, width), (1, width)])
    return {f"{i}.weight": np.full(shape, 0.01, np.float32) for i, shape in sizes}


def with_network(width: int, **settings: Any) -> Any:
    return controller(extra=lambda x: ps.Network("data", weights(width), "tanh")(x)[0], **settings)


def orchard(side: int) -> world.Map:
    """Rows of trunks 2 m apart, on `side` by `side` cells of 5 cm."""
    y, x = np.mgrid[:side, :side] % 40
    trunks = np.hypot(x - 36, y - 36) < 3
    pixels = np.where(trunks, 0, 254).astype(np.uint8)[::-1]
    Path("map.pgm").write_bytes(b"P5 %d %d 255\n" % (side, side) + pixels.tobytes())
    place = "image: map.pgm\nresolution: 0.05\norigin: [0, 0, 0]\n"
    Path("map.yaml").write_text(place + "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2")
    own = world.Map(trunks, 0.05)
    own.cells.tofile("map.cells")
    return own


def field(side: int) -> world.DistanceField:
    return world.DistanceField("walls", orchard(side))


def robot(side: int = 400, movers: int = 1) -> Any:
    walls, body = field(side), world.Footprint.rectangle(0.5, 0.3)
    way, people = world.CostToGo("way", walls, [3, 3], 0.2), world.MovingObstacles("people", movers)
    model = world.DifferentialDrive().model(
        0.05,
        arrival_cost=lambda x, t: way.at(x[:2]),
        constraints=lambda x, t: [walls.clearance(body, x), people.clearance(body, x)],
    )
    own = ps.Controller(model, dt=0.05, horizon=50, low=-1, high=1, backend="cpu")
    people.send(own.data, [world.Mover(0.2, [[9, 9]])] * movers)
    own.save("model.pathsum")
    return own, np.array([1.0, 1.0, 0.0]), walls


def clover(points: int) -> Any:
    """A loop of about 70 m with three lobes."""
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    line = (10 + 2 * np.cos(3 * angles))[:, None] * np.c_[np.cos(angles), np.sin(angles)]
    header = "x_m,y_m,w_tr_right_m,w_tr_left_m"
    np.savetxt("line.csv", np.c_[line, np.ones_like(line)], "%.9f", ",", header=header)
    line.tofile("line.points")
    return line


def track(points: int) -> world.Track:
    return world.Track("line", clover(points), is_closed=True)


def costs(count: int) -> Any:
    return 1 + np.sin(np.arange(count))


def choice(options: int) -> decision.Choice:
    return decision.Choice.uniform(costs(options))


def ring(states: int) -> Any:
    """A walk round a ring, by one state or by seven, either way."""
    rows = np.arange(states).repeat(4)
    columns = (rows + np.tile([-7, -1, 1, 7], states)) % states
    return scipy.sparse.csr_array((np.full(4 * states, 0.25), (rows, columns)))


def markov(states: int) -> Any:
    return decision.MarkovProblem(ring(states), costs(states), 1), costs(states)


class Heap(decision.Tree):
    """A binary tree whose nodes are numbered from 1, level by level."""

    def __init__(self, nodes: int) -> None:
        self.nodes = nodes

    def root(self) -> int:
        return 1

    def edges(self, node: int) -> list[tuple[float, float]]:
        return [(0.5, 0.0), (0.5, node % 3 / 30)] if 2 * node < self.nodes else []

    def child(self, node: int, edge: int) -> int:
        return 2 * node + edge

    def beta(self, node: int) -> float:
        return 1.0

    def bounds(self, node: int) -> tuple[float, float]:
        return 0.0, 2.0

    def listed(self, node: int = 1) -> decision.ExplicitTree | None:
        edges = [(*edge, self.listed(2 * node + i)) for i, edge in enumerate(self.edges(node))]
        return decision.ExplicitTree(1, edges) if edges else None
