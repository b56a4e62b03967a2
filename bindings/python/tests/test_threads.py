"""The interpreter's lock, and Ctrl-C."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.sparse

import pathsum as ps
from pathsum.decision import Choice, MarkovProblem, Rejection


def endless_work(name, particle, slider):
    """Each would take minutes at the least."""
    sampler = particle(steps=100_000, backend=name if name in ("reference", "gpu") else "cpu")
    controller = ps.Controller(slider, dt=0.05, horizon=30, noise=1, rounds=10**9)
    chain = MarkovProblem(scipy.sparse.identity(100_000), np.ones(100_000), 1)
    wide = ps.Network("wide", [(np.eye(1024), np.zeros(1024))] * 2, "tanh")
    heavy = ps.Model(1, 1, lambda x, u, t: wide(np.repeat(x + u, 1024))[:1], lambda x, u, t: x[0])
    long_paths = ps.Sampler(heavy, dt=1, steps=500_000, noise=1, backend="cpu")
    return {
        "one block": lambda: long_paths.estimate([1], 9),
        "estimate": lambda: sampler.estimate([1], 10**9),
        "reference": lambda: sampler.estimate([1], 10**9),
        "gpu": lambda: sampler.estimate([1], 10**9),
        "controller": lambda: controller.step([1, 0]),
        "sweeps": lambda: chain.first_values(np.ones(100_000), 10**6),
        "rejection": lambda: Rejection(most_draws=10**15).choose(Choice([1], [99]), 1, 0),
    }[name]


@pytest.mark.parametrize(
    "name", ["estimate", "reference", "gpu", "one block", "controller", "sweeps", "rejection"]
)
def test_ctrl_c_from_another_thread_stops_long_work(name, particle, slider):
    # The timer's thread can only run if the work has let go of the interpreter's lock.
    work = endless_work(name, particle, slider)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        work()
    signal.signal(signal.SIGINT, previous)


def test_threads_take_turns_at_one_controller(slider):
    controller = ps.Controller(slider, dt=0.05, horizon=30, low=-1, high=1)

    def use(number):
        controller.data.set_parameter("goal", number % 2)
        return controller.step([0.5, 0]).status

    with ThreadPoolExecutor(4) as pool:
        assert all(status.is_feasible for status in pool.map(use, range(400)))
