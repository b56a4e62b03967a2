"""Finding the manual's snippets, and running them beside small files of the names that they use."""

import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import pathsum as ps

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

_ALIASES = {"py": "python", "c++": "cpp", "bash": "sh", "shell": "sh"}


def snippets(page: Path) -> list[tuple[str, str]]:
    """The language and the code of each fenced block."""
    found = re.findall(r"^ *```([\w+]*).*?\n(.*?)^ *```", page.read_text(), re.DOTALL | re.M)
    return [(_ALIASES.get(kind, kind), textwrap.dedent(code)) for kind, code in found]


def needs_torch(code: str) -> bool:
    return bool(re.search(r"^(import|from) .*torch", code, re.M))


def _room(file: Path) -> None:
    """An empty square from -20 m to 44 m."""
    file.with_suffix(".pgm").write_bytes(b"P5 640 640 255\n" + b"\xfe" * 640**2)
    place = f"image: {file.stem}.pgm\nresolution: 0.1\norigin: [-20, -20, 0]\n"
    file.write_text(place + "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.2")


def _ring(file: Path) -> None:
    angles = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    rows = np.c_[5 * np.cos(angles), 5 * np.sin(angles), np.ones((200, 2))]
    np.savetxt(file, rows, delimiter=",", header="x_m,y_m,w_tr_right_m,w_tr_left_m")


def _pendulum(file: Path) -> None:
    model = ps.Diffusion(
        2,
        1,
        drift=lambda x, t: [x[1], -9.81 * np.sin(x[0])],
        gain=lambda x, t: [[0.0], [1.0]],
        cost=lambda x, t: 1 + np.cos(x[0]) + 0.02 * x[1] ** 2,
    )
    ps.Controller(model, dt=0.02, horizon=100, low=-5, high=5).save(file)


def provide_files(code: str, folder: Path) -> None:
    """Makes each map, line and model that the code names, unless it is there."""
    makers = {"yaml": _room, "csv": _ring, "pathsum": _pendulum}
    for name, ending in re.findall(rf"([\w/-]+\.({'|'.join(makers)}))\b", code):
        if not (file := folder / name.lstrip("/")).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            makers[ending](file)


def run_python(code: str, folder: Path) -> None:
    provide_files(code, folder)
    (folder / "snippet.py").write_text(code)
    subprocess.run([sys.executable, "snippet.py"], cwd=folder, check=True)
