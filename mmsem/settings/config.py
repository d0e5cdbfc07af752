"""Config files: TOML with one table per command, keyed by option name."""

import tomllib
from pathlib import Path

from mmsem.errors import UsageError, suggest
from mmsem.records import Record
from mmsem.settings.commands import COMMANDS
from mmsem.settings.common import Settings

_SHIPPED = Path(__file__).parents[1] / "configs"
_MAX_CONFIG_BYTES = 2**20  # The shipped ones have about a thousand.


def read_config(name: Path) -> dict[str, Record]:
    """Each command's checked options.

    Every table is checked, so that a slip in a late stage's settings is found before the first stage runs.
    """
    path = _locate(name)
    commands = {settings.command: settings for settings in COMMANDS}
    config = {}
    for title, table in _parse(path).items():
        command = _canonical(title)
        if not isinstance(table, dict):
            raise UsageError(f"{path}: '{title}' must stand under a command's table, such as [count].")
        if command not in commands:
            raise UsageError(f"{path}: there is no command [{title}]. {suggest(command, commands)}")
        if command in config:
            raise UsageError(f"{path}: there are two tables for [{command}]. Join them.")
        try:
            config[command] = _checked_options(table, commands[command])
        except UsageError as error:
            raise UsageError(f"{path}, [{title}]: {error}") from None
    return config


def _locate(name: Path) -> Path:
    if name.exists() and not name.is_dir():
        return name
    shipped = {path.stem: path for path in _SHIPPED.glob("*.toml")}
    stem = str(name).removesuffix(".toml")
    if stem not in shipped:
        raise UsageError(f"--config {name} is neither a file nor a shipped config. {suggest(stem, shipped)}")
    return shipped[stem]


def _parse(path: Path) -> Record:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_CONFIG_BYTES + 1)
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8, which TOML must be. Save it as UTF-8.") from None
    if len(text) > _MAX_CONFIG_BYTES:
        raise UsageError(f"{path} is past the limit of 1 MB for a config.")
    try:
        return tomllib.loads(text.replace("\u00a0", " "))  # Text copied from a web page has no-break spaces.
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}. Text needs straight quotation marks.") from None
    except RecursionError, ValueError:
        raise UsageError(f"{path} is not a config: it is nested too deeply, or a number is too long.") from None


def _checked_options(table: Record, settings: type[Settings]) -> Record:
    options = {setting.key: setting for setting in settings.declared() if not setting.declared.is_argument}
    del options["config"]
    values: Record = {}
    for key, value in table.items():
        setting = options.get(_canonical(key))
        if setting is None:
            raise UsageError(f"there is no option '{key}'. {suggest(_canonical(key), options)}")
        if setting.name in values:
            raise UsageError(f"'{key}' is set twice.")
        values[setting.name] = setting.checked(value)
    return values


def _canonical(name: str) -> str:
    return name.strip().lower().replace("_", "-")
