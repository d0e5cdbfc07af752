"""Safe output: checks before any work, scratch space that is cleaned up, and atomic renames."""

import contextlib
import glob
import os
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import xxhash

from mmsem.errors import MmsemError, UsageError

_HOST = xxhash.xxh32_hexdigest(socket.gethostname().encode())  # A hash, since a host's name may hold dots and dashes.
_ANY_HOST = "[0-9a-f]" * len(_HOST)
_ABANDONED_AFTER_SECONDS = 7 * 24 * 3600  # Longer than most queues let a job run.
_SECONDS_BETWEEN_SYNCS = 0.1
_SYSTEM_FILES = ("__MACOSX", "Thumbs.db", "desktop.ini")


def require(path: Path) -> Path:
    if not path.exists():
        raise MmsemError(f"{path}: no such file or folder.")
    return path


def is_visible(name: str) -> bool:
    """Whether a file is the user's, and not a dot file or what macOS and Windows leave in folders."""
    return not name.startswith(".") and name not in _SYSTEM_FILES


def visible_files(folder: Path) -> list[Path]:
    """Every visible file below a folder, sorted. Links are followed."""
    return list(_walk(folder, ancestors=frozenset()))


def _walk(folder: Path, ancestors: frozenset[str]) -> Iterator[Path]:
    real_path = os.path.realpath(folder)
    if real_path in ancestors:  # A link that leads back up would be followed for ever.
        return
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not is_visible(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(folder / entry.name, ancestors | {real_path})
        else:
            yield folder / entry.name


def prepare_output(output: Path, inputs: Iterable[Path] = ()) -> bool:
    """Refuse an output that is an input or cannot be written. Returns whether it would replace something."""
    if output.exists():
        if not output.is_file():
            raise UsageError(f"The output {output} is a folder or a device. Give a file name.")
        if any(path.exists() and output.samefile(path) for path in inputs):
            raise UsageError(f"The output {output} is also an input. Choose another output.")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with scratch(output):  # Making one proves that the folder can be written in.
            _remove_leftovers(output.resolve())
    except OSError as error:
        raise MmsemError(f"Cannot write in {output.parent}: {error.strerror}. Choose another output.") from None
    return output.exists() and output.stat().st_size > 0


def prepare_replaceable(
    output: Path, inputs: Iterable[Path], kind: str, is_of_kind: Callable[[Path], bool], *, force: bool
) -> None:
    """The same for an output that is not an artifact. Unless forced, it replaces only a file of its own kind."""
    would_replace = prepare_output(output, inputs)
    if would_replace and not force and not is_of_kind(output):
        raise UsageError(f"The output {output} exists and is not {kind}. Choose another, or use --force.")


def head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


@contextlib.contextmanager
def scratch(output: Path) -> Iterator[Path]:
    """A folder beside the output, so on its file system. Its name, .OUTPUT.HOST-PID-RANDOM.tmp, gives its owner."""
    output = output.resolve()
    prefix = f".{output.name}.{_HOST}-{os.getpid()}-"
    folder = Path(tempfile.mkdtemp(prefix=prefix, suffix=".tmp", dir=output.parent))
    try:
        yield folder
    except OSError as error:
        if error.errno and not error.filename:  # A full disk does not say which one it is.
            error.filename = str(output)
        raise
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def atomic(output: Path) -> Iterator[Path]:
    """A temporary path that becomes `output` if the block succeeds."""
    with scratch(output) as folder:
        partial = folder / "partial"
        with _synced_meanwhile(partial):
            yield partial
        _sync(partial)  # Or a crash could leave the new name on data that never reached the disk.
        partial.replace(output.resolve())


@contextlib.contextmanager
def _synced_meanwhile(path: Path) -> Iterator[None]:
    """The disk then works while the rest of a large file is computed, and little is left to wait for at the end."""
    finished = threading.Event()

    def sync_until_finished() -> None:
        while not finished.wait(_SECONDS_BETWEEN_SYNCS):
            if path.exists():
                _sync(path)

    with ThreadPoolExecutor(1) as thread:
        syncing = thread.submit(sync_until_finished)
        try:
            yield
        finally:
            finished.set()
    syncing.result()  # The system reports a failed write only once.


def _sync(path: Path) -> None:
    with path.open("rb") as file:
        os.fsync(file.fileno())


def write_text(output: Path, text: str) -> None:
    with atomic(output) as path:
        path.write_text(text, encoding="utf-8")


def _remove_leftovers(output: Path) -> None:
    """Delete the scratch folders that killed runs left beside this output."""
    prefix = f".{output.name}."
    for folder in output.parent.glob(f"{glob.escape(prefix)}{_ANY_HOST}-[0-9]*-*.tmp"):
        host, pid, _ = folder.name.removeprefix(prefix).split("-", 2)
        with contextlib.suppress(OSError, ValueError):  # Another run removed it first, or it is not ours.
            if _is_abandoned(folder, host, pid):
                shutil.rmtree(folder)


def _is_abandoned(folder: Path, host: str, pid: str) -> bool:
    if host == _HOST:
        return not _is_running(int(pid))
    # Another host's process cannot be asked whether it is alive.
    idle_seconds = time.time() - folder.stat().st_mtime
    return idle_seconds > _ABANDONED_AFTER_SECONDS


def _is_running(pid: int) -> bool:
    if pid == os.getpid():  # The usual case, which need not wait for psutil to load.
        return True
    import psutil

    return psutil.pid_exists(pid)
