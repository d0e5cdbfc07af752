"""Kills, signals, full disks and clusters, with real processes. MMSEM_TEST_KILLS sets the kills per stage."""

import os
import random
import re
import resource
import shutil
import signal
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

import mmsem
from tests.processes import start, wait_for
from tests.stored import Stored

KILLS = int(os.environ.get("MMSEM_TEST_KILLS", "2"))


def contents(path):
    """Every stored array as plain h5py reads it, and the hash that later stages go by."""
    arrays = {}

    def read(name, node):
        if isinstance(node, h5py.Dataset) and not name.startswith("stamps/"):
            arrays[name] = node[()]

    with h5py.File(path) as file:
        file.visititems(read)
        assert any(array.dtype.kind in "fu" and array.size > 100 for array in map(np.asarray, arrays.values()))
        return arrays | {"content": file.attrs["content"]}


def assert_same_contents(first, second):
    np.testing.assert_equal(contents(first), contents(second))


@pytest.fixture
def commands(run, world, encoder, tiny, here):
    here("big.txt", (world / "corpus.txt").read_text() * 60)
    return {
        "count": "count big.txt",
        "visual-words": f"visual-words {world} --size 500 --sample 5000 --step 3 --jobs 1",
        "encode": f"encode {world} --model {encoder} --jobs 1",
        "embed": f"embed {run.text} --model {tiny('siglip')} --precision float32 --jobs 1",
        "train-mlbl": f"train-mlbl {run.images} --dim 32 --epochs 4 --jobs 1 --device cpu",
    }


@pytest.mark.parametrize("stage", ["count", "visual-words", "encode", "train-mlbl"])
def test_a_kill_harms_nothing_and_the_rerun_equals_an_unbroken_run(commands, cli, stage):
    began = time.monotonic()
    cli(f"{commands[stage]} -o unbroken.h5")
    duration, moments = time.monotonic() - began, random.Random(0)
    shutil.copy("unbroken.h5", "out.h5")
    for _ in range(KILLS):
        with start(f"{commands[stage]} --force -o out.h5") as process:
            wait_for(
                lambda: any(Path().glob(f".out.h5.*-{process.pid}-*/*")) or any(Path().glob(".out.h5.resume/*.h5")),
                process,
            )
            time.sleep(moments.uniform(0, min(duration, 1)))
            process.kill()
        assert_same_contents("out.h5", "unbroken.h5")
    cli(f"{commands[stage]} --force -o out.h5")
    assert_same_contents("out.h5", "unbroken.h5")
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    ("stage", "saved", "resumed"),
    [("visual-words", 3, r"[1-9]\d* are done already"), ("train-mlbl", 1, "Resuming after")],
)
def test_sigterm_saves_progress(commands, cli, stage, saved, resumed):
    with start(f"{commands[stage]} -o out.h5") as process:
        wait_for(lambda: len(list(Path().glob(".out.h5.resume/*.h5"))) >= saved, process)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
        assert "Traceback" not in process.stderr.read()
    assert not Path("out.h5").exists()
    assert re.search(resumed, cli(f"{commands[stage]} -o out.h5").stderr)
    cli(f"{commands[stage]} -o unbroken.h5")
    assert_same_contents("out.h5", "unbroken.h5")


def test_progress_counts_photos(world, encoder, cli, monkeypatch):
    monkeypatch.setattr("mmsem.runtime.progress._SECONDS_BETWEEN_LINES", -1)
    lines = re.findall(
        r"^Photos: (\d+) of (\d+)", cli(f"encode {world} --model {encoder} -o a.h5").stderr, re.MULTILINE
    )
    assert lines == [(str(done), "216") for done in range(1, 217)]


def test_a_full_disk_keeps_the_earlier_artifact(run, here):
    shutil.copy(run.fused, "out.h5")
    with start(
        f"fuse {run.mixed} -o out.h5", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    ) as process:
        assert process.wait() == 1
        assert re.match(r"Error: .*out\.h5: File too large", process.stderr.read().splitlines()[-1])
    assert Path("out.h5").read_bytes() == run.fused.read_bytes()
    assert os.listdir() == ["out.h5"]  # noqa: PTH208


def test_two_jobs_with_one_output_and_no_home(world, here):
    environment = {"PATH": os.environ["PATH"]}
    jobs = [start(f"count {world}/corpus.txt --window {window} -o out.h5", env=environment) for window in (2, 3)]
    assert [job.communicate()[1].endswith("Wrote out.h5.\n") for job in jobs] == [True, True]
    window = Stored("out.h5").settings["window"]
    assert_same_contents("out.h5", mmsem.count(world / "corpus.txt", "alone.h5", window=window))


def test_kernels_work_with_no_cache_folder(monkeypatch):
    from numba.core.caching import CacheImpl

    from mmsem.runtime.compiled import kernel

    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    assert kernel(lambda x: x + 1)(1) == 2


def test_dask_gives_the_local_result_even_if_a_worker_dies(commands, cluster, cli):
    address, worker = cluster
    for stage in ("count", "encode", "embed"):
        cli(f"{commands[stage]} -o {stage}-local.h5")
        cli(f"{commands[stage]} --scheduler {address} -o {stage}-dask.h5")
    assert_same_contents("count-dask.h5", "count-local.h5")
    np.testing.assert_allclose(*(Stored(f"encode-{where}.h5")["features"] for where in ("dask", "local")), atol=1e-4)
    np.testing.assert_allclose(*(Stored(f"embed-{where}.h5")["vectors"] for where in ("dask", "local")), atol=1e-4)
    with start(f"{commands['visual-words']} --scheduler scheduler.json -o dask.h5") as process:
        wait_for(lambda: len(list(Path().glob(".dask.h5.resume/*.h5"))) >= 3, process)
        assert process.poll() is None
        worker.kill()
        assert process.wait() == 0
    cli(f"{commands['visual-words']} -o local.h5")
    assert_same_contents("dask.h5", "local.h5")


def test_without_dask_the_message_gives_the_install_command(world, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert 'pip install ".[cluster]"' in cli(f"count {world}/corpus.txt --scheduler 127.0.0.1:1 -o a.h5", 2).stderr
