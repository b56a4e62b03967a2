"""Requests that are within the limits, in a process that has too little memory for them."""

import os
import pickle
import resource
import subprocess
import sys
import traceback
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse

import pathsum as ps
from pathsum import decision, world

#: Each request is tried with this many megabytes to spare, and must succeed with the last.
ROOMS = [16, 32, 64, 128, 256, 512, 2048]
MILLION, X = 1 << 20, np.zeros(2)


def model(controls=2, reads=lambda x: 0):
    return ps.Model(2, controls, lambda x, u, t: u[:2], cost=lambda x, u, t: x @ x + reads(x))


def controller(own=None, **more):
    settings = {"dt": 1, "horizon": 2, "noise": 1, "backend": "cpu", "threads": 1}
    return ps.Controller(own or model(), **settings | more)


def sampler(own=None, **more):
    settings = {"dt": 1, "steps": 2, "noise": 1, "backend": "cpu", "threads": 1}
    return ps.Sampler(own or model(), **settings | more)


def stepped(own):
    own.step(X)
    return own


def cells():
    return np.zeros((4096, 4096), np.float32)


def on_a_grid():
    return model(reads=ps.Grid("g", cells()).at)


def room():
    return world.Map(np.zeros((2048, 2048), np.int8), 0.1)


def ring(states=MILLION // 4):
    moves = scipy.sparse.eye_array(states, k=1) + scipy.sparse.eye_array(states, k=1 - states)
    return moves.tocsr(), np.ones(states), 1


def line():
    return np.column_stack([np.arange(MILLION / 2) / 100, np.zeros(MILLION // 2)])


#: Each prepares a request, and returns the call that makes it.
REQUESTS = {
    "ask": lambda: partial(controller(horizon=100, samples=40_000).ask, X),
    "a long horizon": lambda: lambda: controller(model(64), horizon=10_000, samples=9).step(X),
    "a long horizon with noise at each step": lambda: (
        lambda: controller(
            model(64), horizon=10_000, samples=9, sampling=ps.Sampling.white(), control_cost=1
        ).step(X)
    ),
    "many samples": lambda: partial(controller(horizon=9, samples=MILLION).step, X),
    "instances": lambda: lambda: controller(instances=40_000, samples=9).step_many([X] * 40_000),
    "fan": lambda: partial(stepped(controller(horizon=500)).fan, 1000),
    "diagnostics": lambda: stepped(controller(samples=MILLION)).diagnostics,
    "many steps": lambda: lambda: sampler(model(64), steps=20_000).estimate(X, 9),
    "estimate_many": lambda: partial(sampler().estimate_many, np.zeros((40_000, 2)), 2),
    "scores": lambda: partial(sampler().scores, X, 2 * MILLION),
    "long paths": lambda: partial(sampler(steps=500).draw, X, 9, 1000),
    "short paths": lambda: partial(sampler(steps=1).draw, X, 9, 100_000),
    "grid": lambda: partial(ps.Grid, "g", cells(), half_precision=True),
    "grid values": lambda: partial(getattr, ps.Grid("g", cells()), "values"),
    "patch": lambda: partial(controller(on_a_grid()).data.patch_grid, "g", (0, 0), [[1]]),
    "input": lambda: partial(
        controller(model(reads=lambda x: ps.Input("i", [X]).get() @ x)).data.set_input,
        "i",
        np.zeros((4 * MILLION, 2)),
    ),
    "network": lambda: partial(ps.Network, "n", [(np.eye(1024), np.ones(1024))] * 9, "tanh"),
    "save": lambda: partial(pickle.dumps, on_a_grid()),
    "load": lambda: partial(pickle.loads, pickle.dumps(on_a_grid())),
    "subdivided": lambda: partial(room().subdivided, 4),
    "distance field": lambda: partial(world.DistanceField, "w", room()),
    "cost-to-go": lambda: partial(
        world.CostToGo, "c", world.DistanceField("w", room()), (9, 9), 1, 1
    ),
    "track": lambda: partial(world.Track, "t", line()),
    "choice": lambda: partial(decision.Choice.uniform, np.zeros(4 * MILLION)),
    "solve": lambda: partial(decision.Choice.uniform(np.zeros(4 * MILLION)).equivalent, 1, 2),
    "frontier": lambda: partial(decision.Choice.uniform(np.zeros(MILLION)).frontier, 9),
    "transitions": lambda: partial(decision.MarkovProblem, *ring(MILLION)),
    "horizon": lambda: partial(
        decision.MarkovProblem(*ring(1000)).finite_horizon, np.ones(1000), 5000
    ),
    "first exit": lambda: partial(decision.MarkovProblem(*ring()).first_exit, [0]),
    "average cost": lambda: decision.MarkovProblem(*ring()).average_cost,
    "path": lambda: partial(decision.MarkovProblem(*ring(2)).sample_path, 0, X, (), 2 * MILLION),
}


def attempt(call, megabytes):
    """In a forked process: 0 for success, 1 for an error about memory, and else a failure."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + megabytes * MILLION,) * 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        call()
    except BaseException as error:
        if isinstance(error, MemoryError | ps.PathsumError) and "memory" in repr(error).lower():
            os._exit(1)
        traceback.print_exception(error)
        os._exit(2)
    os._exit(0)


def refuses_or_succeeds(name):
    call, outcomes = REQUESTS[name](), []
    for megabytes in ROOMS:
        outcomes.append(attempt(call, megabytes))
        if outcomes[-1] == 0:
            break
    print(name, dict(zip(ROOMS, outcomes)), flush=True)
    return set(outcomes[:-1]) == {1} and outcomes[-1] == 0


def test_a_request_that_does_not_fit_is_an_error_and_no_abort():
    # With one heap that keeps no large block, the address space is the memory in use.
    exact = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "131072"}
    subprocess.run([sys.executable, __file__], env=os.environ | exact, check=True)


if __name__ == "__main__":
    failed = [name for name in sys.argv[1:] or REQUESTS if not refuses_or_succeeds(name)]
    sys.exit(f"these failed: {failed}" if failed else 0)
