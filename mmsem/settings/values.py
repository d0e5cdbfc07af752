"""The types that settings have, and how a value is checked, whether it comes from a flag, a config or Python."""

import contextlib
import dataclasses
import math
import os
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, Self, runtime_checkable

from mmsem.errors import UsageError
from mmsem.settings.options import Declaration


class Parsed[Given, Kept]:
    """The annotation of a setting that callers give as one type, and that the stage reads as another.

    Type checkers take a descriptor's `__set__` for the keyword's type, and its `__get__` for the attribute's.
    """

    if TYPE_CHECKING:

        def __set__(self, settings: object, value: Given) -> None: ...
        def __get__(self, settings: object, owner: type) -> Kept: ...


STAND_IN_FOLDER = "mmsem-in-memory-"  # The start of the name of a stand-in's folder.


class StandIn(Path):
    """A temporary file for something in memory. It opens by its path, and prints as its name alone.

    So scores, digests, logs and errors, which all quote paths, are the same on every run.
    """

    def __fspath__(self) -> str:
        return super().__str__()

    def __str__(self) -> str:
        folder, name = os.path.split(self)
        return name if Path(folder).name.startswith(STAND_IN_FOLDER) else os.fspath(self)


@runtime_checkable
class Saveable(Protocol):
    """A Space. Naming that class here would load numpy for `--help`."""

    def save(self, path: Path) -> Path: ...


@runtime_checkable
class Frame(Protocol):
    """A data frame, such as those of pandas and polars."""

    @property
    def columns(self) -> Iterable[object]: ...

    def __getitem__(self, heading: str, /) -> Iterable[object]: ...


PathLike = str | os.PathLike[str]
# What may be in memory. A mapping gives names to such inputs.
GivenSpace = PathLike | Saveable | Mapping[str, Saveable]
GivenSpaces = GivenSpace | Iterable[GivenSpace]
_Row = Iterable[object]
_Table = Frame | Iterable[_Row]
GivenTables = PathLike | Frame | Mapping[str, _Table] | Iterable[PathLike | Frame | _Row]
_Line = str | Iterable[str]
GivenCorpus = PathLike | Mapping[str, Iterable[_Line]] | Iterable[PathLike | _Line]
GivenWords = PathLike | Saveable | Frame | Iterable[PathLike | Saveable | Frame | Iterable[str]]

SpaceInput = Parsed[GivenSpace, Path]
SpaceInputs = Parsed[GivenSpaces, tuple[Path, ...]]
TableInputs = Parsed[GivenTables, tuple[Path, ...]]
CorpusInputs = Parsed[GivenCorpus, tuple[Path, ...]]
WordInputs = Parsed[GivenWords, tuple[Path, ...]]
File = Parsed[PathLike, Path]
OptionalFile = Parsed[PathLike | None, Path | None]
Files = Parsed[PathLike | Iterable[PathLike], tuple[Path, ...]]
Names = Parsed[str | Iterable[str], tuple[str, ...]]
OptionalNames = Parsed[str | Iterable[str] | None, tuple[str, ...] | None]

_NOUNS = {int: "a whole number", float: "a number", bool: "true or false", str: "text", Path: "a path"}
_LARGEST = 2**62  # numpy and the kernels take 64-bit integers.


@dataclass(frozen=True)
class Setting:
    """One field of a settings class."""

    name: str
    default: object  # dataclasses.MISSING if it must be given.
    declared: Declaration
    given_type: object
    kept_type: object

    @classmethod
    def of(cls, field: dataclasses.Field[object]) -> Self:
        given_type = kept_type = field.type
        if typing.get_origin(field.type) is Parsed:
            given_type, kept_type = typing.get_args(field.type)
        return cls(field.name, field.default, field.metadata["declaration"], given_type, kept_type)

    @property
    def key(self) -> str:
        """Its name in a config."""
        return self.name.replace("_", "-")

    @property
    def flag(self) -> str:
        return str(self.declared.metavar) if self.declared.is_argument else f"--{self.key}"

    @property
    def is_repeated(self) -> bool:
        return typing.get_origin(self.kept_type) is tuple and not self.declared.parse

    @property
    def words(self) -> list[str]:
        """The fixed words that it accepts, such as `auto`."""
        literals = [part for part in self._alternatives if typing.get_origin(part) is Literal]
        return [word for literal in literals for word in typing.get_args(literal)]

    @property
    def types(self) -> list[type]:
        """The types that it accepts beside those words."""
        return [kind for kind in _NOUNS if kind in self._alternatives]

    @property
    def _alternatives(self) -> tuple[object, ...]:
        if self.declared.parse:
            return (str,)
        return _alternatives_in(self.kept_type)

    def checked(self, value: object) -> object:
        """The value as the stage reads it. Numbers, paths and lists may be given as text."""
        if value is None and (self.default is None or type(None) in self._alternatives):
            return None
        if self.declared.parse:
            return self.declared.parse(_list_items(value))
        if self.is_repeated:
            return tuple(self._single(item) for item in _one_or_many(value))
        return self._single(value)

    def _single(self, value: object) -> object:
        if isinstance(value, StandIn):
            return value
        if str(value).lower() in self.words and not isinstance(value, os.PathLike):
            return str(value).lower()
        for kind in self.types:
            with contextlib.suppress(ValueError):
                return self._within_range(_converted(value, kind))
        expected = [repr(word) for word in self.words] + [_NOUNS[kind] for kind in self.types]
        raise UsageError(f"{self.flag} must be {' or '.join(expected)}, not {value!r}.")

    def _within_range(self, value: object) -> object:
        if isinstance(value, bool) or not isinstance(value, int | float):
            return value
        least = self.declared.least
        most = self.declared.most
        if least <= value <= min(most, _LARGEST):
            return value
        bounds = f"at least {least:,}" if most == math.inf else f"from {least:,} to {most:,}"
        raise UsageError(f"{self.flag} must be {bounds}, not {value}.")

    def recorded(self, value: object) -> object:
        """A checked value as JSON holds it. Files go by name alone, so that an artifact gives away no folders."""
        if value is not None and self.declared.parse:
            return ",".join(_list_items(value))
        if isinstance(value, tuple):
            return [self.recorded(item) for item in value]
        return value.name if isinstance(value, Path) else value


def user_path(path: PathLike) -> Path:
    """With ~ for the home folder."""
    if isinstance(path, StandIn):
        return path
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises for a name such as ~notes.


def _alternatives_in(annotation: object) -> tuple[object, ...]:
    if typing.get_origin(annotation) in (typing.Union, types.UnionType, tuple):
        return tuple(part for argument in typing.get_args(annotation) for part in _alternatives_in(argument))
    return (annotation,)


def _converted(value: object, kind: type) -> object:
    """Raises ValueError if the value is not of that kind."""
    if kind is bool:
        return bool(["false", "true"].index(str(value).lower()))
    if value is None or isinstance(value, bool | list | dict):
        raise ValueError
    text = os.fspath(value) if isinstance(value, os.PathLike) else str(value)
    return user_path(text) if kind is Path else kind(text)


def _one_or_many(value: object) -> Iterable[object]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict):
        return value
    return [value]


def _list_items(value: object) -> list[str]:
    """The items of a list that is given as text with commas, as a sequence, or as a mapping of `name=value`."""
    if isinstance(value, Mapping):
        return [f"{name}={item}" for name, item in value.items()]
    items = value.split(",") if isinstance(value, str) else _one_or_many(value)
    return [str(item).strip() for item in items if str(item).strip()]
