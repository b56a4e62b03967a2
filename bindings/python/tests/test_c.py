"""The C and C++ interface, installed and found as its users do, on models saved from Python."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest

import pathsum as ps
from pathsum import world


def run(*command, **options):
    return subprocess.check_output([str(part) for part in command], text=True, **options)


@pytest.fixture(scope="module")
def target(root):
    return root / os.environ.get("CARGO_TARGET_DIR", "target")


@pytest.fixture(scope="module")
def programs(root, target, tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    as_tested = ["-DPATHSUM_PROFILE=dev", "-DPATHSUM_PACKAGES=--workspace;--lib;--examples"]
    run(
        "cmake",
        "-S",
        root / "bindings/c",
        "-B",
        folder / "library",
        *as_tested,
        f"-DPATHSUM_TARGET_DIR={target}",
    )
    run("cmake", "--build", folder / "library")
    run("cmake", "--install", folder / "library", "--prefix", folder / "prefix")
    run(
        "cmake",
        "-S",
        root / "bindings/c/tests",
        "-B",
        folder / "tests",
        f"-DCMAKE_PREFIX_PATH={folder}/prefix",
    )
    run("cmake", "--build", folder / "tests")
    return folder / "tests"


def test_the_readme_swings_up_in_cpp_what_it_saved_in_python(root, programs, tmp_path):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (root / "README.md").read_text(), re.DOTALL))
    assert blocks["cpp"] == (root / "bindings/c/example/swing_up.cpp").read_text()
    run(sys.executable, "-c", blocks["python"], cwd=tmp_path)
    run(programs / "example/swing_up", cwd=tmp_path)


def test_one_file_and_seed_give_the_same_bits_in_rust_python_and_c(root, target, programs, backend):
    file = root / "tests/saved/format_1.pathsum"
    controller, state, in_python = ps.load(file).controller(backend=backend, seed=7), [0, 0], []
    for _ in range(50):
        command = controller.step(state)
        state = command.path[1]
        in_python.append(command.control[0])
    in_c = run(programs / "commands", file, backend).split()
    in_rust = run(target / "debug/examples/saved_model", file, backend).split()
    assert in_python == [float.fromhex(x) for x in in_c] == [float(x) for x in in_rust]
    assert len(set(in_python)) > 40


def test_a_cpp_robot_takes_its_map_its_goal_and_its_data_as_it_runs(programs, tmp_path):
    walls = world.DistanceField("walls", world.Map(np.zeros((40, 40)), 0.1))
    way, body = world.CostToGo("way", walls, [2, 2], 0.22), world.Footprint.circle(0.22)
    extra, toll = ps.Parameter("extra", 0), ps.Input("toll", [[0]])
    mud, path = ps.Grid("mud", [[0]], outside=0), world.Track("path", [[0, 0], [1, 0]])
    model = world.DifferentialDrive().model(
        0.05,
        arrival_cost=lambda x, t: way.at(x[:2]),
        step_constraints=lambda x, after, t: walls.swept_clearance(body, x, after),
        terminal=lambda x: extra.get() + toll.get()[0] + mud.at(x[:2]) + 100 * path.at(0).heading,
    )
    controller = ps.Controller(model, dt=0.05, horizon=56, low=[-0.35, -1.9], high=[0.5, 1.9])
    controller.save(tmp_path / "robot.pathsum")
    run(programs / "robot", cwd=tmp_path)
