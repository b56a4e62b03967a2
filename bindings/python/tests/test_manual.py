"""The manual's snippets, but for Rust's, which are doctests; and the reference in the sources."""

import inspect
import os
import re
import subprocess
import sys

import pytest
from manual import PAGES, ROOT, needs_torch, provide_files, run_python, snippets

import pathsum as ps
import pathsum.distributed

COMPILERS = {"c": ["cc", "-std=c99"], "cpp": ["c++", "-std=c++17"]}
#: Values for the placeholders of a synopsis.
PLACEHOLDERS = {"X,Y,YAW": "0,0,0", "X,Y": "2,1", "N": "1"}


def commands(code):
    """Each line that starts the command, with its optional parts, and benchmarks cut short."""
    for line in re.findall(r"^pathsum .*", code.replace("\\\n", " "), re.M):
        line = " ".join(PLACEHOLDERS.get(word, word) for word in re.sub(r"[][]", "", line).split())
        for option, value in [("--seconds", 0), ("--samples", 64)]:
            if option not in line:
                line = line.replace("pathsum bench", f"pathsum bench {option} {value}")
        yield line


def runnable(page):
    return [
        (kind, code)
        for kind, code in snippets(page)
        if kind in (*COMPILERS, "cmake")
        or (kind == "python" and not needs_torch(code))
        or (kind == "sh" and any(commands(code)))
    ]


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(page, built, installed, tmp_path):
    path = {"PATH": f"{built}{os.pathsep}{os.environ['PATH']}"}

    def run(*command):
        subprocess.run(command, cwd=tmp_path, check=True, env=os.environ | path)

    (library,) = installed.glob("lib*")
    for kind, code in runnable(page):
        if kind == "python":
            run_python(code, tmp_path)
        elif kind == "sh":
            for line in commands(code):
                provide_files(line, tmp_path)
                if rows := re.match(r"pathsum report (\S+)", line):
                    bench = "pathsum bench --backend cpu --seconds 0 --samples 64 --json"
                    line = f"{bench} > {rows[1]} && {line}"
                run("sh", "-c", line)
        elif kind == "cmake":
            (tmp_path / "node.cpp").write_text(
                "#include <pathsum.h>\nint main() { pathsum_version(); }"
            )
            head = "cmake_minimum_required(VERSION 3.18)\nproject(node CXX)\n"
            (tmp_path / "CMakeLists.txt").write_text(head + code)
            run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={installed}")
            run("cmake", "--build", "build")
        else:
            provide_files(code, tmp_path)
            (tmp_path / f"snippet.{kind}").write_text(code)
            flags = ["-Wall", "-Werror", f"-I{installed}/include", "-o", "snippet"]
            links = [f"-L{library}", f"-Wl,-rpath,{library}", "-lpathsum_c", "-lm"]
            run(*COMPILERS[kind], *flags, f"snippet.{kind}", *links)
            run("./snippet")


def test_each_language_is_found():
    kinds = {kind for page in PAGES for kind, _ in runnable(page)}
    assert kinds >= {"python", "c", "cpp", "sh"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_rust_snippets_are_doctests_and_links_lead_somewhere(page):
    text = page.read_text()
    fences = set(re.findall(r"^```(rust.*)", text, re.M))
    assert not fences or (fences == {"rust"} and page.name in (ROOT / "src/lib.rs").read_text())
    for file, anchor in re.findall(r"\]\((?!http)([\w./-]*)#?([\w-]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_every_public_python_item_has_a_docstring():
    public = [ps, ps.world, ps.decision, pathsum.distributed]
    items = [getattr(module, name) for module in public for name in module.__all__]
    for kind in filter(inspect.isclass, list(items)):
        bases = [base for base in kind.__mro__ if base.__module__.startswith("pathsum")]
        items += [v for base in bases for name, v in vars(base).items() if name[0] != "_"]
    kinds = type | property | staticmethod | type(commands)
    items = [item for item in public + items if item in public or isinstance(item, kinds)]
    # A dataclass without a docstring is given its signature as one.
    bare = [item for item in items if not item.__doc__ or re.match(r"\w+\(\w+: ", item.__doc__)]
    assert len(items) > 200 and not bare


def test_every_c_function_has_a_comment():
    header = (ROOT / "bindings/c/include/pathsum.h").read_text()
    before = re.findall(r"^(.*)\n\w.*\bpathsum_\w+\(", header, re.M)
    assert len(before) > 30 and all(line.startswith("// ") for line in before)


def test_numpy_is_the_only_import():
    code = "import sys, pathsum.distributed; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"torch", "scipy", "dask", "distributed"}
