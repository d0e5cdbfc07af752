"""Running the program as a real process."""

import contextlib
import subprocess
import sys
import time

# The program as users run it, but saving after every batch, since these inputs take only a moment.
PROGRAM = "import mmsem.artifacts.row_cache as p, mmsem.cli.main as m; p.SECONDS_BETWEEN_SAVES = 0; m.main()"


def start(line, **options):
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM, *line.split()], stderr=subprocess.PIPE, text=True, **options
    )


def wait_for(condition, process=None):
    deadline = time.monotonic() + 120
    while not condition() and (process is None or process.poll() is None):
        assert time.monotonic() < deadline
        time.sleep(0.002)


@contextlib.contextmanager
def dask_process(*role):
    """A scheduler or a worker on this machine. They find each other through scheduler.json."""
    options = "--host 127.0.0.1 --scheduler-file scheduler.json --no-dashboard --dashboard-address 127.0.0.1:0"
    command = [sys.executable, "-m", "dask", *role, *options.split()]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()
