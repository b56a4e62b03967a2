"""A real cluster of two processes, on loopback."""

import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster, SchedulerPlugin

import pathsum as ps
from pathsum import distributed


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        with Client(cluster) as client:
            yield client


def assert_same(found, expected):
    assert found.samples == expected.samples
    assert found.log_z == pytest.approx(expected.log_z, abs=1e-6)
    np.testing.assert_allclose(found.plan, expected.plan, atol=1e-6)
    np.testing.assert_allclose(found.plan_error, expected.plan_error, rtol=1e-4)


def test_an_estimate_and_a_batch_equal_the_local_ones(client, particle):
    remote, local = particle(seed=5), particle(seed=5)
    for alpha, samples in [(0.5, 3_000_001), (2, 10)]:
        remote.set_alpha(alpha)
        local.set_alpha(alpha)
        assert_same(
            distributed.estimate(client, remote, [1], samples), local.estimate([1], samples)
        )

    starts = np.linspace(-2, 2, 101)[:, None]
    found = distributed.estimate_many(client, remote, starts, 5000)
    for pair in zip(found, local.estimate_many(starts, 5000), strict=True):
        assert_same(*pair)
    for start, samples, words in [([1, 2], 10, "1 entries"), ([1], 0, "at least 1")]:
        with pytest.raises(ps.InvalidError, match=words):
            distributed.estimate(client, remote, start, samples)
    assert remote.round == local.round


def test_a_worker_that_is_stopped_midway_changes_nothing(client, particle):
    processes, scheduler, done = client.run(os.getpid), client.cluster.scheduler, []

    class Stop(SchedulerPlugin):
        def transition(self, key, start, finish, *args, worker=None, **more):
            if (start, finish) == ("processing", "memory"):
                done.append(key)
                if len(done) == 8:
                    os.kill(processes[worker], signal.SIGKILL)

    scheduler.add_plugin(Stop())
    found = distributed.estimate(client, particle(steps=50), [1], 10_000_000)
    assert len(done) > len(set(done)), "what the stopped worker held was done again"
    assert_same(found, particle(steps=50).estimate([1], 10_000_000))
