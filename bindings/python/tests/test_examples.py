"""The examples, the manual's Python, and the benchmark's problems."""

import re
import runpy
import subprocess
import sys

import pytest


def example(root, name):
    return runpy.run_path(root / f"bindings/python/examples/{name}.py")["main"]()


def test_gymnasium_itself_gives_the_returns(root):
    pendulum, mountain_car = example(root, "gymnasium_tasks")
    assert pendulum >= -135 and mountain_car > 90


@pytest.mark.parametrize("name", ["learned_dynamics", "mujoco_cartpole"])
def test_the_pole_ends_upright(root, name):
    assert example(root, name) < 0.1


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/pytorch_mppi.md", "docs/embedding.md"]
)
def test_the_manual_runs(root, page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (root / page).read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        (tmp_path / "block.py").write_text(block)
        subprocess.run([sys.executable, "block.py"], cwd=tmp_path, check=True)


def test_numpy_is_the_only_import():
    code = "import sys, pathsum.distributed; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"torch", "scipy", "dask", "distributed"}
