"""Running the program as a real process."""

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
