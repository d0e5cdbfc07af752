"""Timing commands and functions, each in a process of its own so that its peak memory is its own."""

import argparse
import importlib.util
import multiprocessing
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmsem.artifacts.artifact import Artifact

MMSEM = Path(sys.executable).with_name("mmsem")
# A process starts with the peak memory of the one that forked it, so a small one stands in between.
_WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1], shell=True).pid, 0)
open(sys.argv[2], "w").write(f"{time.perf_counter() - start} {usage.ru_maxrss}")
sys.exit(status != 0)
"""

# These keep each library, and so mmsem's own choices, from using any instructions newer than AVX2.
_AVX2_ALONE = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
    "NPY_ENABLE_CPU_FEATURES": "X86_V3",
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "FAISS_OPT_LEVEL": "avx2",
}


class Absent(Exception):
    """A peer is not installed."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    result: Any = None

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def _median(runs: list[Timing]) -> Timing:
    return Timing(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs), runs[-1].result)


def shell(line: str, repeats: int = 1) -> Timing:
    """A whole command line."""
    runs = []
    for _ in range(repeats):
        os.sync()  # So that one command does not wait for the disk to take what another wrote.
        with tempfile.NamedTemporaryFile("r") as figures:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _WATCHER, line, figures.name], capture_output=True, text=True
            )
            if done.returncode:
                raise RuntimeError(f"{line}\n{done.stderr}")
            seconds, kilobytes = map(float, figures.read().split())
        runs.append(Timing(seconds, kilobytes / 1024, done.stdout))
    return _median(runs)


def words(*parts: object) -> str:
    """A command line. Paths are quoted; text is taken as typed."""
    return " ".join(shlex.quote(str(part)) if isinstance(part, Path) else str(part) for part in parts)


def stored(path: Path, name: str) -> Any:
    """One array, list of labels or sparse matrix of an artifact."""
    file = Artifact.open(path).file
    return file.labels(name) if file.is_text(name) else file.matrix(name)


def row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def mmsem(*arguments: object, repeats: int = 1) -> Timing:
    return shell(words(MMSEM, *arguments), repeats)


def peer(*arguments: object, repeats: int = 1) -> Timing:
    """A program of benchmarks/peers.py."""
    return shell(words(Path(sys.executable), "-m benchmarks.peers", *arguments), repeats)


def require(*modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise Absent(module)


def _timed(prepare: Callable[..., Callable[[], Any]], arguments: tuple[Any, ...], repeats: int) -> Timing:
    try:
        work, runs = prepare(*arguments), []
    except ImportError as error:
        raise Absent(error.name) from None
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        runs.append(time.perf_counter() - start)
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return Timing(statistics.median(runs), int(peak.split()[1]) / 1024, result)


def function(prepare: Callable[..., Callable[[], Any]], *arguments: Any, repeats: int) -> Timing:
    """`prepare` loads what it needs, which is not timed, and returns the work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_timed, prepare, arguments, repeats).result()


def run_cases(cases: Mapping[str, Callable[[argparse.Namespace], Iterable[str]]], description: str | None) -> None:
    """Print each chosen case's lines, and save them in the work folder."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("only", nargs="*", help=f"any of: {' '.join(cases)}")
    parser.add_argument("--data", type=lambda path: Path(path).absolute(), required=True)
    parser.add_argument("--work", type=lambda path: Path(path).absolute(), required=True)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--avx2", action="store_true", help="as on a processor that has only AVX2")
    setup = parser.parse_args()
    if setup.avx2:
        os.environ.update(_AVX2_ALONE)
    setup.work.mkdir(parents=True, exist_ok=True)
    for name in setup.only or cases:
        with (setup.work / f"{name}.md").open("w") as saved:
            try:
                for line in cases[name](setup):
                    print(line, flush=True)
                    print(line, file=saved, flush=True)
            except Absent as tool:
                print(f"{name}: skipped, as {tool} is absent.", flush=True)
