import ast
import subprocess
import sys
from pathlib import Path

import pytest

import mmsem
from mmsem.settings.commands import COMMANDS

PACKAGE = Path(mmsem.__file__).parent
# A part may import itself, the parts before it, and the base modules beside the packages.
METHODS = ["pretrained", "datasets", "text", "vision", "semantics", "mlbl", "evaluation"]
ORDER = ["runtime", "settings", *METHODS, "artifacts", "report", "stages", "cli"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def sources():
    return [path for path in PACKAGE.rglob("*.py") if not path.name.startswith("__")]


def package_of(path):
    return path.relative_to(PACKAGE).parts[0]


def level(name):
    return ORDER.index(name) if name in ORDER else -1


def test_imports_run_downward():
    upward = [
        (path.name, name)
        for path in sources()
        for name in imports(path)
        if name.startswith("mmsem.") and level(name.split(".")[1]) > level(package_of(path))
    ]
    assert not upward


def test_no_stage_imports_another():
    stages = list((PACKAGE / "stages").glob("*.py"))
    assert len(stages) > 10
    assert not [(path.name, name) for path in stages for name in imports(path) if name.startswith("mmsem.stages")]
    # Nor by way of the package's own names, such as `mmsem.count`.
    public = {"mmsem", *(f"mmsem.{name}" for name in mmsem.__all__)}
    assert not [path.name for path in stages if public.intersection(imports(path))]


def test_methods_take_no_commands_settings():
    forbidden = {f"{cls.__module__}.{cls.__name__}" for settings in COMMANDS for cls in settings.__mro__}
    methods = [path for path in sources() if package_of(path) in METHODS]
    assert not [path.name for path in methods if forbidden.intersection(imports(path))]


@pytest.mark.parametrize(
    ("library", "homes"),
    [
        ("h5py", {"artifacts", "datasets"}),
        ("click", {"cli"}),
        *((peer, set()) for peer in ("pickle", "gensim", "faiss", "nltk")),
    ],
)
def test_a_library_stays_in_its_own_package(library, homes):
    assert {
        package_of(path) for path in sources() if any(name.split(".")[0] == library for name in imports(path))
    } == homes


def loaded_by(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "mmsem", *map(str, arguments)],
        capture_output=True,
        text=True,
        check=True,
    )
    return {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


def test_help_loads_nothing_heavy():
    assert not loaded_by("--help") & {"torch", "numba", "cv2", "sklearn", "numpy"}


def test_small_queries_load_nothing_heavy(run):
    for command in (["neighbours", run.fused, run.word], ["evaluate", run.fused, "-b", run.test]):
        assert not loaded_by(*command) & {"torch", "numba", "cv2", "sklearn", "scipy.stats"}


def test_every_public_name_loads():
    assert all(getattr(mmsem, name) for name in mmsem.__all__)
