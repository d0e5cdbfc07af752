"""How a command's arguments and options are declared: once, as the fields of a settings class.

That one declaration gives the flag, its help, the variable, the config key and the typed keyword.
"""

import dataclasses
import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, dataclass_transform

MAIN_GROUP = "Options"
READING_GROUP = "How the files are read"
RUNNING_GROUP = "Running"


@dataclass(frozen=True)
class Declaration:
    help: str
    metavar: str | None = None  # What stands for the value in the help.
    is_argument: bool = False
    affects: bool = True  # Whether it can change the result, and so enters the digest.
    least: float = 0
    most: float = math.inf
    group: str = MAIN_GROUP  # The heading under which the help lists it.
    short: str | None = None
    parse: Callable[[list[str]], object] | None = None  # For a comma-separated list: from its items to its value.


def option(
    default: object,
    help: str,
    *,
    least: float = 0,
    most: float = math.inf,
    affects: bool = True,
    group: str = MAIN_GROUP,
    short: str | None = None,
    metavar: str | None = None,
    parse: Callable[[list[str]], object] | None = None,
) -> Any:
    declaration = Declaration(
        help, metavar, affects=affects, least=least, most=most, group=group, short=short, parse=parse
    )
    return dataclasses.field(default=default, metadata={"declaration": declaration})


def in_group(heading: str) -> Callable[..., Any]:
    """`option`, for those that the help lists under this heading."""
    return functools.partial(option, group=heading)


reading_option = in_group(READING_GROUP)
running_option = in_group(RUNNING_GROUP)


def argument(metavar: str, help: str, *, default: object = dataclasses.MISSING) -> Any:
    """A positional argument. It never enters the digest by name: a stage digests what it reads there."""
    declaration = Declaration(help, metavar, is_argument=True, affects=False)
    return dataclasses.field(default=default, metadata={"declaration": declaration})


# Type checkers are not told that it is frozen: mypy would then give an inherited `Parsed` field its keyword's type.
@dataclass_transform(field_specifiers=(argument, dataclasses.field))
def settings_class[T](cls: type[T]) -> type[T]:
    """A frozen dataclass without the comparison and repr methods, which would slow every start."""
    return dataclass(frozen=True, repr=False, eq=False)(cls)
