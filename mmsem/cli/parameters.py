"""click's arguments and options, built from a command's settings. Values stay text: the settings check them."""

import dataclasses
from pathlib import Path

import click

from mmsem.settings.values import Setting

_METAVARS = {int: "N", float: "X", str: "TEXT", Path: "FILE"}


def variable(command: str, option: str) -> str:
    return f"MMSEM_{command}_{option}".upper().replace("-", "_")


def parameter(command: str, setting: Setting) -> click.Parameter:
    if setting.name == "output":
        return _output(setting)
    if setting.declared.is_argument:
        return _argument(setting)
    return _option(command, setting)


def _argument(setting: Setting) -> click.Argument:
    return click.Argument(
        [setting.name],
        metavar=f"{setting.flag}..." if setting.is_repeated else setting.flag,
        nargs=-1 if setting.is_repeated else 1,
        required=setting.default is dataclasses.MISSING,
        type=click.Path(readable=False),
    )


def _output(setting: Setting) -> click.Option:
    """In Python it follows the arguments; on the command line it is an option."""
    return click.Option(
        ["-o", "--output"],
        type=click.Path(readable=False),
        metavar=setting.declared.metavar,
        required=setting.default is dataclasses.MISSING,
        help=setting.declared.help,
    )


def _option(command: str, setting: Setting) -> click.Option:
    """Its default is None, so that a config can fill what was not given."""
    envvar = variable(command, setting.name)
    if setting.types == [bool]:
        return click.Option([f"{setting.flag}/--no-{setting.key}"], default=None, envvar=envvar, help=_help(setting))
    placeholders = [setting.declared.metavar or _METAVARS[kind] for kind in setting.types]
    return click.Option(
        [setting.declared.short, setting.flag] if setting.declared.short else [setting.flag],
        default=None,
        type=click.Path() if setting.types else click.Choice(setting.words, case_sensitive=False),
        multiple=setting.is_repeated,
        metavar="|".join(setting.words + placeholders),
        envvar=envvar,
        help=_help(setting),
    )


def _help(setting: Setting) -> str:
    if setting.default is False or setting.default in (None, ()):
        return setting.declared.help
    return f"{setting.declared.help}  [default: {setting.default}]"
