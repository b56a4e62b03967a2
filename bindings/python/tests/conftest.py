from pathlib import Path

import numpy as np
import pytest

import pathsum as ps


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[3]


@pytest.fixture(params=["reference", "cpu", "gpu"])
def backend(request):
    return request.param


@pytest.fixture
def particle():
    """A sampler of the oracle lq_scalar_coarse, given any other settings."""
    model = ps.Diffusion(
        states=1,
        controls=1,
        drift=lambda x, t: -0.3 * x,
        gain=lambda x, t: [[0.8]],
        cost=lambda x, t: 0.5 * x[0] ** 2,
        terminal=lambda x: x @ x,
    )
    return lambda **more: ps.Sampler(
        model, **{"alpha": 0.5, "sigma": [[1.2]], "dt": 0.2, "steps": 5} | more
    )


@pytest.fixture
def slider():
    goal = ps.Parameter("goal", 0.0)
    return ps.Model(
        states=2,
        controls=1,
        step=lambda x, u, t: [x[0] + 0.05 * x[1], x[1] + 0.05 * u[0]],
        cost=lambda x, u, t: {"goal": (x[0] - goal.get()) ** 2, "speed": 0.1 * np.square(x[1])},
        constraints=lambda x, t: {"speed": 1.5 - abs(x[1])},
    )
