"""The `mmsem` program."""

import atexit
import gc
import os
import signal
import sys

import click

from mmsem.cli.commands import build_command
from mmsem.cli.help import write_commands
from mmsem.settings.commands import COMMANDS
from mmsem.version import VERSION

_ALLOCATIONS_BETWEEN_COLLECTIONS = 200_000  # Sooner ones would only walk the long-lived objects that imports make.
_SIGNAL_STATUS = 128  # A shell adds the signal's number to this.
_STDERR = 2


class _Stopped(BaseException):
    """A signal, as an exception, so that stages save their progress on the way out."""

    def __init__(self, number: int) -> None:
        self.number = number


class _InGivenOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_commands(formatter)


cli = _InGivenOrder(
    "mmsem",
    commands=[build_command(settings, function) for settings, function in COMMANDS.items()],
    help=(
        "Test whether photos add to what text says about word meaning, build word vectors from both, "
        "and search and caption photos.\n\nMost commands write one .h5 file, which later commands read. "
        "`mmsem COMMAND --help` explains a command."
    ),
    epilog='\b\nShell completion (bash; or zsh_source, fish_source):\n  eval "$(_MMSEM_COMPLETE=bash_source mmsem)"',
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
click.version_option(VERSION, prog_name="mmsem")(cli)


def _stop(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.
    raise _Stopped(number)


def _silence_stderr() -> None:
    """`main` leaves its objects uncollected, which Triton, a part of torch, would report as a page of leaks."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), _STDERR)


def main() -> None:
    atexit.register(_silence_stderr)  # Now, so that it runs after the handlers of the libraries that stages load.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, _stop)
    try:
        cli(prog_name="mmsem")
    except _Stopped as stopped:
        click.echo("Stopped. Run the same command again to go on.", err=True)
        sys.stdout.flush()
        os._exit(_SIGNAL_STATUS + stopped.number)  # Without waiting for threads that are deep in a task.
    finally:
        gc.freeze()  # The collection at exit would walk those objects too.
