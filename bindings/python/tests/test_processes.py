"""Forked processes, and the priority and the cores of the helper threads."""

import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import pathsum as ps
from pathsum.decision import Choice, Rejection

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")

#: Enough paths for the `particle` sampler to call in helpers.
MANY = 100_000


def in_child(work):
    """What `work` returns in a forked process, or raises there."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(60)
            try:
                outcome = work()
            except Exception as error:
                outcome = error
            os.write(writer, pickle.dumps(outcome))
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        sent = pipe.read()
    assert os.waitpid(child, 0)[1] == 0, "the child hung or crashed"
    if isinstance(outcome := pickle.loads(sent), Exception):
        raise outcome
    return outcome


def in_thread(work):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work).result()


def threads():
    return {int(task.name) for task in Path("/proc/self/task").iterdir()}


def started_by(work):
    """The threads that `work` leaves running."""
    before = threads()
    work()
    return threads() - before


def niceness(thread=0):
    return os.getpriority(os.PRIO_PROCESS, thread)


def test_a_child_starts_helpers_of_its_own_and_gets_the_same_bits(particle):
    sampler = particle(backend="cpu", threads=3)
    expected = sampler.estimate([1], MANY).log_z

    def again():
        sampler.reseed(0)
        return sampler.estimate([1], MANY).log_z

    assert in_child(again) == expected
    assert in_child(lambda: len(started_by(again))) == 2
    assert in_child(lambda: (again(), in_child(again))) == (expected, expected)


def test_a_fork_while_another_thread_is_at_work(particle):
    busy, calls = Rejection(), itertools.count()
    is_inside, may_go_on = threading.Event(), threading.Event()

    def propose(random):
        # The first block of 256 draws is the caller's alone, and later ones are the pool's.
        if next(calls) > 256:
            is_inside.set()
            may_go_on.wait()
        return 0, 0.0

    thread = threading.Thread(target=busy.best_of, args=(propose, 1, 768))
    thread.start()
    is_inside.wait()
    try:
        with pytest.raises(ps.InvalidError, match="when the process forked"):
            in_child(lambda: busy.best_of(Choice.uniform([0]), 1, 1))
        fresh = particle(backend="cpu")
        assert in_child(lambda: fresh.estimate([1], MANY).log_z) == fresh.estimate([1], MANY).log_z
    finally:
        may_go_on.set()
        thread.join()


def test_a_child_is_refused_its_parents_gpu_and_auto_goes_on(particle):
    samplers = {"gpu": particle(backend="gpu"), "auto": particle(backend="auto", adapter=0)}
    for sampler in samplers.values():
        sampler.estimate([1], 99)
        sampler.reseed(0)
    for use in [
        lambda: samplers["gpu"].estimate([1], 99),
        lambda: particle(backend="gpu"),
        lambda: particle(backend="gpu", adapter=0),
    ]:
        with pytest.raises(ps.GpuError, match="forked.*spawn"):
            in_child(use)
    on_the_cpu = particle(backend="cpu").estimate([1], MANY).log_z
    assert in_child(lambda: samplers["auto"].estimate([1], MANY).log_z) == on_the_cpu
    assert in_child(lambda: particle().estimate([1], MANY).log_z) == on_the_cpu
    assert in_child(ps.adapters) == ps.adapters()
    in_child(samplers.clear)
    assert samplers["gpu"].estimate([1], MANY).log_z == pytest.approx(on_the_cpu, abs=1e-4)


def test_a_child_has_a_gpu_if_its_parent_used_none_and_either_child_can_exit():
    script = """
import os, signal, sys, pathsum as ps
model = ps.Model(1, 1, lambda x, u, t: x + u)
for child_uses_it in (True, False):
    if os.fork() == 0:
        signal.alarm(60)
        if child_uses_it:
            ps.Sampler(model, noise=1, dt=1, steps=2, backend="gpu").estimate([0], 9)
        sys.exit(0)
    assert os.wait()[1] == 0
    sampler = ps.Sampler(model, noise=1, dt=1, steps=2, backend="gpu")
    sampler.estimate([0], 9)
"""
    subprocess.run([sys.executable, "-W", "ignore", "-c", script], check=True)


@pytest.mark.parametrize("setting", ["niceness", "policy", "affinity"])
def test_helpers_are_scheduled_as_their_caller_is_and_not_as_the_first(setting, particle):
    sampler = particle(backend="cpu", threads=2)

    def scheduling(thread):
        return niceness(thread), os.sched_getscheduler(thread), os.sched_getaffinity(thread)

    def helpers_are_alike():
        helpers = started_by(lambda: sampler.estimate([1], MANY))
        return [scheduling(helper) for helper in helpers] == [scheduling(0)]

    def in_background():
        if setting == "niceness":
            os.setpriority(os.PRIO_PROCESS, 0, 19)
        elif setting == "policy":
            os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))
        else:
            os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        return helpers_are_alike()

    assert in_child(lambda: in_thread(in_background) and helpers_are_alike())


def test_the_default_number_of_threads_follows_the_caller(particle):
    def on_one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        return particle(backend="cpu")

    def descriptions():
        sampler = in_thread(on_one_core)
        built = sampler.backend
        sampler.estimate([1], MANY)
        return built, sampler.backend

    built, run = in_child(descriptions)
    assert "1 thread)" in built and run == particle(backend="cpu").backend


def test_a_helper_that_is_given_a_lower_priority_is_replaced(particle):
    sampler = particle(backend="cpu", threads=2)

    def niceness_of_the_next():
        (helper,) = started_by(lambda: sampler.estimate([1], MANY))
        # The helper notes its priority as it starts, and then sleeps.
        while "sleeping" not in Path(f"/proc/self/task/{helper}/status").read_text():
            time.sleep(0.01)
        os.setpriority(os.PRIO_PROCESS, helper, 19)
        while not (started := started_by(lambda: sampler.estimate([1], MANY))):
            pass
        return niceness(*started)

    assert in_child(niceness_of_the_next) == niceness()
