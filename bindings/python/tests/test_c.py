"""The C and C++ interface, installed and found as its users do, on models saved from Python.

Each program is started under $C_RUNNER, if that is set: valgrind, say.
"""

import os
import shlex
import subprocess

import numpy as np
import pytest
from manual import PAGES, provide_files, snippets

import pathsum as ps
from pathsum import world


def output(*command, **options):
    return subprocess.check_output([str(part) for part in command], text=True, **options)


@pytest.fixture(scope="module")
def run(root, installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    output(
        "cmake", "-S", root / "bindings/c/tests", "-B", folder, f"-DCMAKE_PREFIX_PATH={installed}"
    )
    output("cmake", "--build", folder, "--parallel", 2)
    runner = shlex.split(os.environ.get("C_RUNNER", ""))
    return lambda name, *more, **options: output(*runner, folder / name, *more, **options)


def in_c(run, states, *arguments):
    """The back end's description, and the first control for each state."""
    lines = "\n".join(" ".join(float(x).hex() for x in state) for state in states)
    *controls, backend = run("commands", *arguments, input=lines).splitlines()
    return backend, [float.fromhex(control) for control in controls]


@pytest.mark.parametrize("language, program", [("c", "swing_up_c"), ("cpp", "swing_up")])
def test_the_examples_swing_up_and_are_in_the_manual(root, run, language, program, tmp_path):
    code = (root / f"bindings/c/example/swing_up.{language}").read_text()
    assert any((language, code) in snippets(page) for page in PAGES)
    provide_files(code, tmp_path)
    run(f"example/{program}", cwd=tmp_path)


def test_one_file_and_seed_give_the_same_bits_in_rust_python_and_c(root, built, run, backend):
    file = root / "tests/saved/format_1.pathsum"
    controller, states, in_python = ps.load(file).controller(backend=backend, seed=7), [[0, 0]], []
    for _ in range(50):
        command = controller.step(states[-1])
        states.append(command.path[1])
        in_python.append(command.control[0])
    in_rust = [float(x) for x in output(built / "examples/saved_model", file, backend).split()]
    assert in_python == in_c(run, states[:-1], file, backend, 0)[1] == in_rust
    assert len(set(in_python)) > 40


def test_one_seed_gives_the_same_bits_in_each_language_on_1_or_8_threads(
    slider, built, run, tmp_path
):
    file, trace, found = tmp_path / "slider.pathsum", tmp_path / "trace.csv", []
    ps.Controller(slider, dt=0.05, horizon=30, noise=1, samples=20_001).save(file)
    for threads in (1, 8):
        options = f"--backend cpu --threads {threads} --seed 7 --start 1,0 --cycles 12".split()
        report = output(
            built / "pathsum", "run", "--model", file, "--trace", trace, *options, cwd=tmp_path
        )
        rows = np.loadtxt(trace, delimiter=",", skiprows=1)
        controller = ps.load(file).controller(backend="cpu", threads=threads, seed=7)
        in_python = [controller.step(state).control[0] for state in rows[:, 1:3]]
        backend, controls = in_c(run, rows[:, 1:3], file, "cpu", threads)
        assert (
            f"{threads} thread" in backend and backend == controller.backend and backend in report
        )
        found += [list(rows[:, 3]), in_python, controls]
    assert found == [found[0]] * 6 and len(set(found[0])) > 6


def test_mistakes_and_sizes_past_the_limits_are_refused(root, run):
    run("mistakes", root / "tests/saved/format_1.pathsum")


def test_a_cpp_robot_takes_its_map_its_goal_and_its_data_as_it_runs(run, tmp_path):
    walls = world.DistanceField("walls", world.Map(np.zeros((40, 40)), 0.1))
    way, body = world.CostToGo("way", walls, [2, 2], 0.22), world.Footprint.circle(0.22)
    extra, toll = ps.Parameter("extra", 0), ps.Input("toll", [[0]])
    mud, path = ps.Grid("mud", [[0]], outside=0), world.Track("path", [[0, 0], [1, 0]])
    people = world.MovingObstacles("people", 2)
    model = world.DifferentialDrive().model(
        0.05,
        arrival_cost=lambda x, t: {"way": way.at(x[:2])},
        constraints=lambda x, t: {"people": people.clearance(body, x)},
        step_constraints=lambda x, after, t: {"walls": walls.swept_clearance(body, x, after)},
        terminal=lambda x: extra.get() + toll.get()[0] + mud.at(x[:2]) + 100 * path.at(0).heading,
    )
    controller = ps.Controller(model, dt=0.05, horizon=56, low=[-0.35, -1.9], high=[0.5, 1.9])
    controller.save(tmp_path / "robot.pathsum")
    provide_files("room.yaml ring.csv", tmp_path)
    run("robot", cwd=tmp_path)
    assert ps.load(tmp_path / "changed.pathsum").controller().data.parameter("extra") == 100
