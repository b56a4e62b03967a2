"""Times pathsum from Python: the workloads beside their Rust times, the start-up, and a cluster.

python from_python.py PATHSUM    # the command, built with --release
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
from workloads import WORKLOADS, Ops

import pathsum as ps
from pathsum import distributed

FIRST_COMMAND = """
import time; began = time.perf_counter()
import numpy as np, pathsum as ps
model = ps.Model(2, 1, lambda x, u, t: [x[0] + 0.05 * x[1], x[1] + 0.05 * (u[0] - np.sin(x[0]))],
                 cost=lambda x, u, t: x @ x)
ps.Controller(model, dt=0.05, horizon=30, low=-1, high=1, backend="cpu").step([1, 0])
print(time.perf_counter() - began)
"""


def sampler(name: str) -> ps.Sampler:
    """A workload from the very functions that the peers run."""

    def grid(cells: np.ndarray, resolution: float) -> Any:
        table = ps.Grid("map", cells, resolution=resolution)
        return lambda x, y: table.at([x, y])

    def mlp(layers: list[tuple[np.ndarray, np.ndarray]]) -> Any:
        return ps.Network("dynamics", layers, "tanh")

    work = WORKLOADS[name]
    dynamics, cost = work.build(Ops(np, np.clip, grid, mlp))
    model = ps.Model(
        len(work.x0),
        len(work.sigma),
        step=lambda x, u, t: dynamics(x, u),
        arrival_cost=lambda x, t: cost(x),
    )
    return ps.Sampler(
        model,
        dt=0.02,
        steps=work.horizon,
        alpha=work.temperature,
        noise=work.sigma,
        low=work.low,
        high=work.high,
        standard_errors=False,
        backend="cpu",
    )


def seconds(call: Callable[..., Any], *arguments: Any) -> float:
    began = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - began


def workloads(command: str) -> None:
    for name in list(WORKLOADS)[:5]:
        own, start = sampler(name), np.array(WORKLOADS[name].x0)
        for samples in (256, 2048, 16384):
            rust, python = [], []
            # In turns, so that both see the same moods of the machine.
            for _ in range(5):
                options = f"--backend cpu --seconds 0.2 --workloads {name} --samples {samples}"
                row = json.loads(
                    subprocess.check_output([command, "bench", "--json", *options.split()])
                )
                rust.append(row["microseconds"])
                calls = range(5 + int(2e5 / rust[-1]))
                python.append(1e6 * median(seconds(own.estimate, start, samples) for _ in calls))
            print(
                f"{name:10} {samples:6} paths: Rust {median(rust):8.1f} us,"
                f" Python {median(python):8.1f} us;"
                f" log Z {row['log_z']:.2f} and {own.estimate(start, samples).log_z:.2f}"
            )


def cluster() -> None:
    from distributed import Client, LocalCluster

    own, start, times = sampler("cartpole"), WORKLOADS["cartpole"].x0, []
    for workers in (1, 2):
        options: Any = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with LocalCluster(n_workers=workers, **options) as local, Client(local) as client:
            distributed.estimate(client, own, start, 2_000_000, "cpu")
            times.append(seconds(distributed.estimate, client, own, start, 90_000_000, "cpu"))
    print(f"one worker: {times[0]:.2f} s; two: {times[1]:.2f} s, {times[0] / times[1]:.2f}x")


if __name__ == "__main__":
    starts = [
        float(subprocess.check_output([sys.executable, "-c", FIRST_COMMAND])) for _ in range(5)
    ]
    print(f"import, trace and first command: {median(starts):.3f} s")
    workloads(sys.argv[1])
    cluster()
