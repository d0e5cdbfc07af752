"""A command: parse its options, call its function, print the result."""

import contextlib
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import click

import mmsem
from mmsem.cli.help import write_parameters
from mmsem.cli.parameters import parameter, variable
from mmsem.errors import MmsemError, UsageError
from mmsem.runtime.progress import log
from mmsem.settings.captions import Caption
from mmsem.settings.common import Settings
from mmsem.settings.evaluation import Evaluate
from mmsem.settings.info import Info
from mmsem.settings.queries import Neighbours, Similarity
from mmsem.settings.search import Label, Search
from mmsem.settings.study import Study

_PRINTING = (Study, Evaluate, Neighbours, Similarity, Caption, Search, Label, Info)


class _Command(click.Command):
    def __init__(self, settings: type[Settings], callback: Callable[..., None]) -> None:
        example = f"\b\nExample:\n  mmsem {settings.command} {settings.example}"
        super().__init__(
            settings.command, callback=callback, help=settings.__doc__, short_help=settings.summary(), epilog=example
        )
        self._settings = settings

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_parameters(self._settings, self.get_params(ctx), ctx, formatter)

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        """They are made on first use, as making every command's would slow every start."""
        if not self.params:
            declared = [parameter(self._settings.command, setting) for setting in self._settings.declared()]
            self.params = [*declared, *_display_options(self._settings)]
        return super().get_params(ctx)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click would keep the last value of an option that is given twice, and drop the first in silence."""
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            takes_many = not isinstance(option, click.Option) or option.multiple
            is_plain_switch = isinstance(option, click.Option) and option.is_flag and not option.secondary_opts
            if times > 1 and not (takes_many or is_plain_switch or ctx.resilient_parsing):
                raise click.UsageError(f"{option.opts[-1]} is given {times} times. Give it once.", ctx)
        return super().parse_args(ctx, args)


def build_command(settings: type[Settings], function: str) -> click.Command:
    def run(
        quiet: bool, as_json: bool = False, layout: str | None = None, list_changes: bool = False, **parsed: object
    ) -> None:
        given = {name: value for name, value in parsed.items() if value not in (None, ())}
        with _logging_to_stderr(quiet), _errors_as_one_line():
            _check_display(as_json, layout, list_changes)
            result = _function(settings, function)(**given)
            if settings in _PRINTING:
                from mmsem.cli.printing.results import render

                for text in render(settings, result, "json" if as_json else layout or "table", list_changes):
                    _print(text)

    return _Command(settings, run)


def _function(settings: type[Settings], name: str) -> Callable[..., Any]:
    if settings is Similarity:
        from mmsem.stages.queries import similarity_to_print

        return similarity_to_print
    return getattr(mmsem, name)


def _display_options(settings: type[Settings]) -> Iterator[click.Option]:
    """Those that only the command line has."""
    if settings in _PRINTING:
        yield click.Option(["--json", "as_json"], is_flag=True, help="Print JSON, for another program to read.")
    if settings in (Evaluate, Study):
        layouts = click.Choice(["table", "csv", "markdown", "latex"])
        yield click.Option(["--format", "layout"], type=layouts, help="How to print the tables.  [default: table]")
        yield click.Option(
            ["--list-changes"],
            is_flag=True,
            help="Also list the words that were missing, or were found under another form.",
        )
    yield click.Option(
        ["-q", "--quiet"], is_flag=True, envvar=variable(settings.command, "quiet"), help="Log only problems."
    )


def _check_display(as_json: bool, layout: str | None, list_changes: bool) -> None:
    if as_json and layout:
        raise UsageError("Give --json or --format, but not both.")
    if list_changes and layout == "csv":
        raise UsageError("--list-changes does not apply, because CSV holds one table. Use --json or another --format.")


def _print(text: str) -> None:
    try:
        click.echo(text)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        raise MmsemError(
            f"The output holds {character!a}, which its encoding, {sys.stdout.encoding}, cannot. "
            "Set PYTHONIOENCODING=utf-8, or use --json."
        ) from None


@contextlib.contextmanager
def _logging_to_stderr(quiet: bool) -> Iterator[None]:
    handler = logging.StreamHandler()
    log.addHandler(handler)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(logging.NOTSET)


@contextlib.contextmanager
def _errors_as_one_line() -> Iterator[None]:
    """Turn what users can mend into a message and an exit status."""
    try:
        yield
    except BrokenPipeError:
        raise  # click ends quietly when a reader such as `head` has had enough.
    except (MmsemError, OSError, MemoryError) as error:
        click.echo(f"Error: {_message(error)}", err=True)
        status = error.exit_status if isinstance(error, MmsemError) else MmsemError.exit_status
        raise click.exceptions.Exit(status) from None


def _message(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    if isinstance(error, OSError):
        cause = error.strerror or str(error)
        return f"{error.filename}: {cause}" if error.filename else cause
    return str(error)
