"""Cells in which a user's words stay text, in a terminal or a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from mmsem.errors import encodable

DECIMALS = 6
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA_OPENINGS = ("=", "+", "-", "@")


def printable(text: str) -> str:
    """Without control characters, and without the stray bytes of a file name."""
    return _CONTROL_CHARACTER.sub("\ufffd", encodable(text))


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue().removesuffix("\n")


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.{DECIMALS}f}"
    if not isinstance(value, str):
        return value
    if value.lstrip().startswith(_FORMULA_OPENINGS):
        return "'" + printable(value)  # A spreadsheet takes what follows an apostrophe as text.
    return printable(value)
