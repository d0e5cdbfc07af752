"""The CPUs and memory that this job is allowed, which on a cluster is not what the node has."""

import contextlib
import os
import re
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from threadpoolctl import threadpool_limits

from mmsem.errors import MmsemError, UsageError

LEAST_MEMORY = 2**20  # A smaller size is a number whose unit was forgotten.
_LARGEST_REUSED_BYTES = 31 * 2**20  # glibc takes no notice of blocks above 32 MiB.
_UNIT_BYTES = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}
_SIZE = re.compile(r"(?P<amount>\d+(?:\.\d+)?) *(?P<unit>[KMGT]?)(?:I?B)?")
_POOL_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# As torch says it on a GPU and on a CPU, and as OpenCV and C++ do. Only the first has a class of its own.
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|not enough memory|Insufficient memory|bad_alloc")
_jobs: ContextVar[int | None] = ContextVar("jobs", default=None)


def jobs() -> int:
    """The threads that the running stage may use."""
    return _jobs.get() or _allowed_cpus()


def _allowed_cpus() -> int:
    import joblib

    cpus = joblib.cpu_count()  # Unlike os.cpu_count, it heeds the affinity mask and the cgroup quota.
    granted = _slurm("SLURM_CPUS_PER_TASK")
    return min(cpus, granted) if granted else cpus


@contextlib.contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Hold our pools and those of BLAS and OpenMP to `threads`, or to the allowance."""
    threads = threads or jobs()
    token = _jobs.set(threads)
    try:
        # threadpoolctl reaches the libraries that are loaded; the variables reach those that load later.
        with _pool_variables(threads), threadpool_limits(threads):
            yield
    finally:
        _jobs.reset(token)


@contextlib.contextmanager
def _pool_variables(threads: int) -> Iterator[None]:
    before = {name: os.environ[name] for name in _POOL_VARIABLES if name in os.environ}
    os.environ.update(dict.fromkeys(_POOL_VARIABLES, str(threads)))
    try:
        yield
    finally:
        for name in _POOL_VARIABLES:
            os.environ.pop(name, None)
        os.environ.update(before)


def reuse_freed_memory() -> None:
    """Keep glibc from handing each batch's arrays back to the system, which would clear their pages for the next.

    It keeps freed memory up to twice the size of the largest block that has been freed (see mallopt(3)).
    """
    bytes(_LARGEST_REUSED_BYTES)  # These pages are never touched.


@contextlib.contextmanager
def memory_errors() -> Iterator[None]:
    """Raise Python's own MemoryError when a library runs out of memory, whatever it calls that."""
    try:
        yield
    except Exception as error:
        is_ours = isinstance(error, MmsemError | MemoryError | OSError)
        if is_ours or not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise MemoryError("Give the job more, or lower --jobs or the options that set a size.") from error


def memory(size: str | None) -> int:
    """The bytes in a size such as 2G; with none, the least of the machine's, cgroup's and queue's limits."""
    if size is None:
        return _allowed_memory()
    match = _SIZE.fullmatch(size.strip().upper())
    if match:
        size_bytes = int(float(match["amount"]) * _UNIT_BYTES[match["unit"]])
        if size_bytes >= LEAST_MEMORY:
            return size_bytes
    raise UsageError(f"--memory must be a size with its unit, such as 500M or 2G, not {size!r}.")


def _allowed_memory() -> int:
    import psutil

    queue_megabytes = _slurm("SLURM_MEM_PER_NODE") or _slurm("SLURM_MEM_PER_CPU") * _allowed_cpus()
    limits = [psutil.virtual_memory().available, queue_megabytes * _UNIT_BYTES["M"], *cgroup_limits()]
    return min(limit for limit in limits if limit)  # Zero stands for no limit.


def cgroup_limits(root: Path = Path("/")) -> Iterator[int]:
    """The memory limits of this process's control groups and their parents, in either cgroup version."""
    memberships = root / "proc/self/cgroup"
    if not memberships.exists():
        return
    for line in memberships.read_text().splitlines():
        _, controller, group = line.split(":", 2)
        for path in _limit_files(root / "sys/fs/cgroup", controller, Path(group.lstrip("/"))):
            with contextlib.suppress(OSError, ValueError):  # No such file, or "max".
                yield int(path.read_text())


def _limit_files(mount: Path, controller: str, group: Path) -> list[Path]:
    """Version 1 has a tree of groups for each controller. Version 2 has one tree, and names no controller."""
    name = "memory.limit_in_bytes" if controller else "memory.max"
    return [mount / controller / ancestor / name for ancestor in (group, *group.parents)]


def _slurm(variable: str) -> int:
    """What Slurm granted, or 0 if it does not say."""
    value = os.environ.get(variable, "")
    return int(value) if value.isdecimal() else 0
