"""Times each row through each interface, as CPU time on one core. `run.sh` builds and starts it.

A row makes its input and times an operation on it in Python. The Rust and the C program then get
the operation's name and the size, and print their seconds for it, or "-" if they lack it.
"""

import functools
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import inputs as on
import numpy as np

import pathsum as ps
from pathsum import decision, world

BODY, PICKER, PATCH = world.Footprint.rectangle(0.5, 0.3), decision.Rejection(), np.zeros((8, 8))


def cycle_after(change: Callable[[Any, Any], Any]) -> Any:
    return lambda n, own, x, data: (change(own.data, data), own.step(x))


#: Each takes the size, and then the parts of the row's input.
OPERATIONS: dict[str, Any] = {
    "trace": lambda n, _: on.chain(n),
    "build_sampler": lambda n, saved: saved.sampler(backend="cpu"),
    "load_controller": lambda n, *_: ps.load("model.pathsum").controller(backend="cpu"),
    "save": lambda n, own, x: own.save("copy.pathsum"),
    "estimate_paths": lambda n, own, x: own.estimate(x, n),
    "estimate": lambda n, own, x: own.estimate(x, 1024),
    "estimate_many": lambda n, own, x: own.estimate_many(np.tile(x, (n, 1)), 64),
    "gradient": lambda n, own, x: own.gradient(x, 1024),
    "differences": lambda n, own, x: own.gradient(x, 1024, step=0.01),
    "iterate": lambda n, own, x: own.iterate("adapt_proposal", x, n),
    "scores": lambda n, own, x: own.scores(x, n),
    "draw": lambda n, own, x: own.draw(x, 1024, n),
    "draw_exactly": lambda n, own, x: own.draw_exactly(x, 0, n, 10**7),
    "merge": lambda n, own, x: own.finish(
        functools.reduce(
            ps.Partial.merge, (own.partial(x, range(64 * i, 64 * i + 64)) for i in range(n))
        )
    ),
    "step": lambda n, own, x, *_: own.step(x),
    "step_many": lambda n, own, x: own.step_many(np.tile(x, (n, 1))),
    "ask_tell": lambda n, own, x: own.tell(own.ask(x)[:, 0, 0]),
    "gain": lambda n, own, x: own.gain(),
    "diagnostics": lambda n, own, x: own.diagnostics(10),
    "fan": lambda n, own, x: own.fan(n),
    "set_parameter": cycle_after(lambda data, values: data.set_parameter("data", values)),
    "set_input": cycle_after(lambda data, rows: data.set_input("data", rows)),
    "set_grid": cycle_after(lambda data, cells: data.set_grid(ps.Grid("data", cells))),
    "patch_grid": cycle_after(lambda data, cells: data.patch_grid("data", (0, 0), cells)),
    "set_network": cycle_after(lambda data, own: data.set_network(ps.Network("data", own, "tanh"))),
    "simulate": lambda n, plant: plant.step([0.0, 0.0]),
    "load_map": lambda n, _: world.Map.load("map.yaml"),
    "field": lambda n, own: world.DistanceField("walls", own),
    "patch_field": lambda n, own, x, walls: walls.patch(own.data, (0, 0), PATCH),
    "distance": lambda n, walls: walls.at([1.0, 1.0]),
    "touches": lambda n, walls: walls.touches(BODY, [1.6, 1.6, 0.5]),
    "cost_to_go": lambda n, walls: world.CostToGo("way", walls, [3, 3], 0.2),
    "load_track": lambda n, _: world.Track.load("line", "line.csv"),
    "track": lambda n, points: world.Track("line", points, is_closed=True),
    "profile": lambda n, own: own.smoothed(0.5).limit_speeds(8, 4, 2, 4),
    "locate": lambda n, own: own.locate([0, 10]),
    "follow": lambda n, own: own.locate([12, 0.5], 0.4),
    "choice": lambda n, costs: decision.Choice.uniform(costs).solve(2),
    "information": lambda n, own: own.beta_for_information(0.5),
    "frontier": lambda n, own: own.frontier(20),
    "choose": lambda n, own: PICKER.choose(own, 2, 0),
    "best_of": lambda n, own: PICKER.best_of(own, 2, n),
    "markov": lambda n, walk, costs: decision.MarkovProblem(walk, costs, 1),
    "finite_horizon": lambda n, own, costs: own.finite_horizon(costs, 20),
    "first_exit": lambda n, own, costs: own.first_exit([0]),
    "average_cost": lambda n, own, costs: own.average_cost(),
    "policy": lambda n, own, costs: own.policy(0, costs),
    "solve_tree": lambda n, tree: decision.solve(tree),
    "list_tree": lambda n, tree: tree.listed(),
    "action": lambda n, tree: PICKER.action(tree),
}

#: Whole runs, which only the command has.
RUNS = {
    "run": "--model model.pathsum --cycles {} --trace trace.csv",
    "navigate": "navigate --map map.yaml --start 1,1,0 --goal 3,3",
    "race": "race --line line.csv",
}


def saved(_: Any) -> ps.SavedModel:
    return ps.load("model.pathsum")


MASSES, PATHS, STEPS, FEW = (2, 20, 200), (64, 2048, 20480), (5, 50, 500), (1, 10, 100)
SIDES, POINTS, MANY = (100, 1000, 3162), (100, 10_000, 100_000), (100, 100_000, 1_000_000)

#: The title, the operation, a small size, a usual one and ten times that, and the input of a size.
ROWS: list[tuple[str, str, tuple[int, ...], Any]] = [
    ("Trace: masses", "trace", MASSES, int),
    ("Build a sampler: masses", "build_sampler", MASSES, lambda n: saved(on.sampler(n))),
    ("Build a sampler: steps", "build_sampler", STEPS, lambda n: saved(on.sampler(steps=n))),
    ("Load a controller: masses", "load_controller", MASSES, on.controller),
    ("Load a controller: steps", "load_controller", STEPS, lambda n: on.controller(horizon=n)),
    ("Load a controller: grid side", "load_controller", SIDES, on.with_grid),
    ("Save: masses", "save", MASSES, on.controller),
    ("Save: grid side", "save", SIDES, on.with_grid),
    ("Estimate: paths", "estimate_paths", PATHS, lambda n: on.sampler()),
    ("Estimate: steps", "estimate", STEPS, lambda n: on.sampler(steps=n)),
    ("Estimate: masses", "estimate", MASSES, on.sampler),
    ("Batch of 64 paths each: starts", "estimate_many", (2, 100, 1000), lambda n: on.sampler()),
    ("Gradient: masses", "gradient", (2, 4, 40), on.sampler),
    ("Gradient by differences: masses", "differences", (2, 4, 40), on.sampler),
    ("Iteration: paths", "iterate", PATHS, lambda n: on.sampler()),
    ("Scores: paths", "scores", PATHS, lambda n: on.sampler()),
    ("Drawn paths", "draw", FEW, lambda n: on.sampler()),
    ("Exact paths", "draw_exactly", FEW, lambda n: on.sampler()),
    ("Partials of 64 paths, merged", "merge", (2, 100, 1000), lambda n: on.sampler()),
    ("Cycle: paths", "step", PATHS, lambda n: on.controller(samples=n)),
    ("Cycle: steps", "step", STEPS, lambda n: on.controller(horizon=n)),
    ("Cycle: masses", "step", MASSES, on.controller),
    ("Cycle: delay in steps", "step", (1, 4, 40), lambda n: on.controller(delays=0.02 * n)),
    ("Cycle: members", "step", FEW, lambda n: on.controller(ensemble=on.ensemble(n))),
    ("Cycle: grid side", "step", SIDES, on.with_grid),
    ("Cycle: network width", "step", (8, 32, 101), on.with_network),
    ("Cycle on a map: movers", "step", FEW, lambda n: on.robot(movers=n)),
    (
        "Cycle of 64 paths: instances",
        "step_many",
        (2, 100, 1000),
        lambda n: on.controller(instances=n, samples=64),
    ),
    ("Ask and tell: paths", "ask_tell", PATHS, lambda n: on.controller(samples=n)),
    ("Feedback gain: masses", "gain", (2, 4, 40), on.controller),
    ("Diagnostics: paths", "diagnostics", PATHS, lambda n: on.controller(samples=n)),
    ("Fan: paths", "fan", (10, 100, 1000), lambda n: on.controller()),
    (
        "Set a parameter, brief cycle: values",
        "set_parameter",
        (1, 100, 1000),
        lambda n: (*on.with_parameter(n), np.ones(n)),
    ),
    (
        "Set an input, brief cycle: rows",
        "set_input",
        STEPS,
        lambda n: (*on.with_input(), np.ones((n, 2))),
    ),
    (
        "Set a grid, brief cycle: side",
        "set_grid",
        SIDES,
        lambda n: (*on.with_grid(n, **on.BRIEF), np.ones((n, n), np.float32)),
    ),
    (
        "Patch a grid, brief cycle: side",
        "patch_grid",
        SIDES,
        lambda n: (*on.with_grid(n, **on.BRIEF), PATCH),
    ),
    (
        "Set a network, brief cycle: width",
        "set_network",
        (8, 128, 405),
        lambda n: (*on.with_network(n, **on.BRIEF), on.weights(n)),
    ),
    (
        "Simulator step: masses",
        "simulate",
        MASSES,
        lambda n: ps.Simulator(saved(on.sampler(n)).model, on.start(n), 0.001),
    ),
    ("Load a map: side", "load_map", SIDES, on.orchard),
    ("Distance field: side", "field", SIDES, on.orchard),
    ("Patch a field: side", "patch_field", SIDES, on.robot),
    ("Distance at a point: side", "distance", SIDES, on.field),
    ("Footprint contact: side", "touches", SIDES, on.field),
    ("Cost-to-go: side", "cost_to_go", SIDES, on.field),
    ("Load a track: points", "load_track", POINTS, on.clover),
    ("Make a track: points", "track", POINTS, on.clover),
    ("Smooth and limit speeds: points", "profile", POINTS, on.track),
    ("Locate anywhere: points", "locate", POINTS, on.track),
    ("Locate nearby: points", "follow", POINTS, on.track),
    ("Make and solve a choice: options", "choice", MANY, on.costs),
    ("Beta for information: options", "information", MANY, on.choice),
    ("Frontier of 20: options", "frontier", (10, 1000, 10_000), on.choice),
    ("Pick by rejection: options", "choose", MANY, on.choice),
    ("Best of: options and draws", "best_of", POINTS, on.choice),
    ("Make a Markov problem: states", "markov", MANY, lambda n: (on.ring(n), on.costs(n))),
    ("Finite horizon of 20: states", "finite_horizon", MANY, on.markov),
    ("First exit: states", "first_exit", POINTS, on.markov),
    ("Average cost: states", "average_cost", (100, 1000, 10_000), on.markov),
    ("Policy of a state: states", "policy", MANY, on.markov),
    ("Solve a tree: nodes", "solve_tree", POINTS, on.Heap),
    ("List a tree: nodes", "list_tree", POINTS, on.Heap),
    ("Action by rejection: nodes", "action", POINTS, on.Heap),
    ("Run a model, plot and trace: cycles", "run", (10, 400, 4000), lambda n: on.controller()),
    ("Navigate 3 m and plot: side", "navigate", SIDES, on.orchard),
    ("Race a lap and plot: points", "race", POINTS, on.clover),
]


def in_python(operation: str, size: int, parts: Any) -> float | None:
    """Doubles the calls until they take a tenth of a second."""
    if operation in RUNS:
        return None
    call = functools.partial(
        OPERATIONS[operation], size, *(parts if isinstance(parts, tuple) else [parts])
    )
    calls = 1
    while True:
        began = time.process_time()
        for _ in range(calls):
            call()
        if (taken := time.process_time() - began) > 0.1:
            return taken / calls
        calls *= 2


def in_program(program: str, operation: str, size: int) -> float | None:
    seconds = subprocess.check_output([program, operation, str(size)], text=True).strip()
    return None if seconds == "-" else float(seconds)


def in_command(command: str, operation: str, size: int, parts: Any) -> float | None:
    def run(options: str) -> tuple[float, Any]:
        began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        words = [command, "run", *options.split(), "--backend", "cpu", "--json"]
        done = subprocess.run(words, capture_output=True, check=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - began, done.stdout

    if operation == "step":
        # This one is the command's own figure, which is the median wall time.
        outcome = run(f"--model model.pathsum --cycles 9 --start {','.join(map(str, parts[1]))}")[1]
        return json.loads(outcome)["cycle_microseconds"] / 1e6
    return run(RUNS[operation].format(size))[0] if operation in RUNS else None


def readable(seconds: float) -> str:
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def main(rust: str, c: str, command: str, *chosen: str) -> None:
    print("| Feature | Sizes | Rust | Python | C | Command |\n|---|---|---|---|---|---|")
    for title, operation, sizes, make in ROWS:
        if chosen and not any(words.lower() in title.lower() for words in chosen):
            continue
        times = []
        for size in sizes:
            # What is in the folder tells the programs which kind of input it is.
            for file in os.listdir():
                os.remove(file)
            parts = make(size)
            native = [in_program(program, operation, size) for program in (rust, c)]
            python = in_python(operation, size, parts)
            times.append(
                [native[0], python, native[1], in_command(command, operation, size, parts)]
            )
        cells = [" · ".join(readable(t) for t in own if t is not None) for own in zip(*times)]
        print("|", " | ".join([title, " · ".join(map(str, sizes)), *cells]), "|", flush=True)


if __name__ == "__main__":
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(*sys.argv[1:])
