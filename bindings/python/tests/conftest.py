import os
import runpy
import subprocess

import numpy as np
import pytest
from manual import ROOT

import pathsum as ps


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def built():
    """Where `scripts/test.sh` has built the command and the examples."""
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug"


@pytest.fixture(scope="session")
def installed(built, tmp_path_factory):
    """The prefix of the C and C++ libraries, installed from the same build."""
    folder = tmp_path_factory.mktemp("c")
    as_tested = ["-DPATHSUM_PROFILE=dev", "-DPATHSUM_PACKAGES=--workspace;--lib;--examples"]
    for arguments in [
        ["-S", ROOT / "bindings/c", "-B", ".", *as_tested, f"-DPATHSUM_TARGET_DIR={built.parent}"],
        ["--build", "."],
        ["--install", ".", "--prefix", "prefix"],
    ]:
        subprocess.run(["cmake", *arguments], cwd=folder, check=True)
    return folder / "prefix"


@pytest.fixture
def example():
    """Runs an example, and gives its result."""
    return lambda name: runpy.run_path(ROOT / f"bindings/python/examples/{name}.py")["main"]()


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
