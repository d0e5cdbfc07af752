"""The execution seam: tasks are mapped on threads or on Dask, and come back in order."""

import contextlib
import importlib.util
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from types import FrameType

from mmsem.errors import UsageError
from mmsem.runtime import allowance

_TASKS_PER_THREAD = 2  # One running and one waiting, so that no thread idles while a result is used.
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


@dataclass(frozen=True)
class Workers:
    """Threads to run tasks on, here or on a cluster."""

    executor: Executor
    width: Callable[[], int]  # The number of threads, which on a cluster changes during a run.
    watch: Callable[[Future], None] | None = None  # Waits for a task, and meanwhile checks on the workers.

    def map[T, R](self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Results in task order. Few are under way at once, which bounds memory."""
        pending: deque[Future[R]] = deque()
        for task in tasks:
            pending.append(self.executor.submit(function, task))
            if len(pending) > _TASKS_PER_THREAD * self.width():
                yield self._result(pending.popleft())
        while pending:
            yield self._result(pending.popleft())

    def _result[R](self, task: Future[R]) -> R:
        if self.watch:
            self.watch(task)
        return task.result()


def workers(scheduler: str | None = None) -> contextlib.AbstractContextManager[Workers]:
    """This job's threads, or the cluster behind a Dask scheduler."""
    if scheduler:
        return _cluster_workers(scheduler)
    return local_workers()


def in_threads[T, R](function: Callable[[T], R], tasks: Iterable[T]) -> list[R]:
    """Map over local threads, for kernels that work on arrays in this process's memory."""
    with local_workers() as pool:
        return list(pool.map(function, tasks))


@contextlib.contextmanager
def local_workers(threads: int | None = None, prepare_thread: Callable[[], None] | None = None) -> Iterator[Workers]:
    """By default, as many threads as the job is allowed."""
    width = threads or allowance.jobs()
    executor = ThreadPoolExecutor(width, initializer=prepare_thread)
    try:
        yield Workers(executor, lambda: width)
    finally:
        # An error or Ctrl-C must not wait for the tasks that are under way.
        executor.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def _cluster_workers(scheduler: str) -> Iterator[Workers]:
    if importlib.util.find_spec("distributed") is None:
        raise UsageError('--scheduler needs Dask. In the mmsem checkout, run: pip install ".[cluster]"')
    from mmsem.runtime.cluster import connected

    with connected(scheduler) as cluster:
        yield Workers(cluster.executor, cluster.threads, cluster.wait_for)


@contextlib.contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back SIGTERM and SIGINT until the block ends, so that what gets saved is consistent."""
    if threading.current_thread() is not threading.main_thread():
        yield  # Python handles signals only in the main thread.
        return
    held: list[int] = []

    def hold(number: int, _frame: FrameType | None) -> None:
        held.append(number)

    previous_handlers = {number: signal.signal(number, hold) for number in _STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
