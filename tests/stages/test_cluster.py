"""The ways in which a Dask cluster fails, with a real scheduler on this machine."""

import runpy
import sys
from pathlib import Path
from unittest import mock

import pytest

import mmsem
from tests.processes import dask_process, start, wait_for

pytest.importorskip("distributed", reason="the cluster extra is not installed")


@pytest.fixture
def waiting_job(world, here, monkeypatch):
    """A job whose scheduler has no workers, once it has said so."""
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "5s")  # So long it tries to reconnect.
    with dask_process("scheduler", "--port", "0") as scheduler:
        wait_for(Path("scheduler.json").exists, scheduler)
        with start(f"count {world}/corpus.txt --scheduler scheduler.json -o out.h5") as job:
            try:
                assert any("has no workers" in line for line in job.stderr)
                yield job, scheduler
            finally:
                job.kill()


def test_a_job_says_that_it_waits_and_goes_on_when_a_worker_joins(waiting_job):
    job, _ = waiting_job
    with dask_process("worker", "--no-nanny"):
        assert job.wait(120) == 0
    assert mmsem.info("out.h5")["kind"] == "counts"


def test_a_lost_scheduler_is_one_line(waiting_job):
    job, scheduler = waiting_job
    scheduler.kill()
    messages = job.stderr.read()
    assert job.wait() == 1
    assert "Traceback" not in messages
    assert messages.splitlines()[-1].startswith("Error: The Dask scheduler at scheduler.json was lost.")
    assert not Path("out.h5").exists()


def test_a_worker_with_another_version_is_refused(waiting_job, here):
    job, _ = waiting_job
    here("older.py", "import mmsem.version\nmmsem.version.VERSION = '0.0.1'\n")
    with dask_process("worker", "--no-nanny", "--preload", "older.py"):
        assert "has mmsem 0.0.1, but this is mmsem" in job.stderr.read()
    assert job.wait() == 1
    assert not Path("out.h5").exists()


def test_the_slurm_example_retires_workers_in_time_and_replaces_them(monkeypatch):
    jobqueue = mock.MagicMock()
    monkeypatch.setitem(sys.modules, "dask_jobqueue", jobqueue)
    monkeypatch.setattr(mmsem, "visual_words", mock.Mock())
    monkeypatch.setattr(sys, "argv", ["dask_slurm.py", "photos", "out.h5", "--workers", "3", "--interface", "lo"])
    runpy.run_path(str(Path(__file__).parents[2] / "configs/dask_slurm.py"), run_name="__main__")
    assert "--lifetime" in jobqueue.SLURMCluster.call_args.kwargs["worker_extra_args"]
    jobqueue.SLURMCluster().__enter__().adapt.assert_called_once_with(minimum_jobs=3, maximum_jobs=3)
