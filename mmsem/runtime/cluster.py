"""A Dask cluster as the place where tasks run, with messages for the ways in which one fails."""

import concurrent.futures
import contextlib
import importlib
import time
from collections.abc import Iterator
from pathlib import Path

from distributed import Client, KilledWorker
from distributed.comm import CommClosedError

from mmsem.errors import MmsemError, UsageError
from mmsem.runtime.progress import log
from mmsem.version import VERSION

_SECONDS_BETWEEN_CHECKS = 2
_SECONDS_BETWEEN_WARNINGS = 300  # Workers can wait in a queue for hours.
_RERUN = "Run the command again, and it resumes where it can."


class Cluster:
    def __init__(self, client: Client, name: str) -> None:
        self._client = client
        self._name = name
        self._checked: set[str] = set()  # The addresses of workers that are known to have this version.
        self._next_warning = time.monotonic()
        self.executor = client.get_executor(pure=False)  # Tasks read files, so equal tasks can give unequal results.

    def threads(self) -> int:
        """At least 1, so that tasks can be sent while all the workers are still in the queue."""
        by_worker = self._client.nthreads()
        self._check_versions(by_worker.keys() - self._checked)
        if not by_worker and time.monotonic() >= self._next_warning:
            log.warning("The Dask scheduler at %s has no workers. Waiting for one to join.", self._name)
            self._next_warning = time.monotonic() + _SECONDS_BETWEEN_WARNINGS
        return max(1, sum(by_worker.values()))

    def wait_for(self, task: concurrent.futures.Future) -> None:
        """Workers come and go, so they are checked again before any result is used."""
        is_done = False
        while not is_done:
            concurrent.futures.wait([task], _SECONDS_BETWEEN_CHECKS)
            is_done = task.done()
            self.threads()

    def _check_versions(self, workers: set[str]) -> None:
        if not workers:
            return
        # A lambda is sent whole. A function of this module would be looked for in the worker's own mmsem.
        versions = self._client.run(
            lambda: importlib.import_module("mmsem.version").VERSION, workers=list(workers), on_error="return"
        )
        for worker, version in versions.items():
            if isinstance(version, OSError):  # It has just left.
                continue
            if version != VERSION:
                installed = f"mmsem {version}" if isinstance(version, str) else "no working mmsem"
                raise MmsemError(
                    f"The Dask worker at {worker} has {installed}, but this is mmsem {VERSION}. "
                    "Install the same version there, and start the worker again."
                )
            self._checked.add(worker)


@contextlib.contextmanager
def connected(scheduler: str) -> Iterator[Cluster]:
    """`scheduler` is an address or a scheduler file."""
    with _client(scheduler) as client:
        try:
            yield Cluster(client, scheduler)
        except KilledWorker as error:
            raise MmsemError(
                f"{error.allowed_failures + 1} Dask workers died on one task. Give them more memory or time. {_RERUN}"
            ) from None
        except Exception as error:
            # Dask raises many kinds of error for this, depending on what it was doing.
            if client.status != "running" or isinstance(error, CommClosedError | concurrent.futures.CancelledError):
                raise MmsemError(f"The Dask scheduler at {scheduler} was lost. {_RERUN}") from None
            raise


def _client(scheduler: str) -> Client:
    is_file = Path(scheduler).is_file()
    if not is_file and ":" not in scheduler:
        raise UsageError(f"--scheduler {scheduler} is neither a scheduler file nor an address with a port.")
    try:
        if is_file:
            return Client(scheduler_file=scheduler, set_as_default=False)
        return Client(address=scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MmsemError(f"No Dask scheduler answers at {scheduler}: {error}") from None
