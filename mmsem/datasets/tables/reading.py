"""A file as rows of cells, with the choice of its separator or its sheet."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from mmsem.datasets import workbooks
from mmsem.datasets.rows import Accepts, Row
from mmsem.datasets.summaries import without_summary
from mmsem.datasets.tables import delimited
from mmsem.datasets.tables.decoding import decode, read_bytes

SEPARATORS = "\t;|,: "  # In the order in which they are tried: the less usual in text, the earlier.
_SEPARATOR_NAMES = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", ":": "colon", " ": "space"}
_NAMED_SEPARATORS = {name: separator for separator, name in _SEPARATOR_NAMES.items()}
_EXCEL_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*(?=[\r\n])')
_CODE_FENCE = "```"
_OPENING_FENCE = re.compile(rf"\A(\s*){_CODE_FENCE}\w* *(?=[\r\n])")
# The separator is chosen on the start of the file, so that a large one is split only once.
_SAMPLE_CHARACTERS = 2**16
_SAMPLE_ROWS = 200


@dataclass(frozen=True)
class TableOptions:
    encoding: str = "auto"
    separator: str = "auto"  # Or its name, such as "tab".
    sheet: str | None = None
    quotes: str = field(default="auto", kw_only=True)  # Whether quotation marks wrap cells: auto, yes or no.


@dataclass(frozen=True)
class Table:
    rows: list[Row]  # Those that are not blank.
    how: str  # Such as "semicolons, Windows-1252 (élève)".
    sheet: str | None = None  # Only a workbook has one.
    separator: str = ""  # A workbook has none.


def read_table(path: Path, options: TableOptions, accepts: Accepts, separators: str = SEPARATORS) -> Table:
    """The separator is the one given, or the one that the file states, or the first whose rows the reader accepts.

    If it accepts none, the rows are split by the commonest separator, so that the reader can say what they lack.
    """
    return parse_table(read_bytes(path), path, options, accepts, separators)


def parse_table(
    data: bytes, path: Path, options: TableOptions, accepts: Accepts, separators: str = SEPARATORS
) -> Table:
    """`read_table` for a caller that has the bytes already, as a pipe can be read only once."""
    if workbooks.is_workbook(data):
        sheet, rows = workbooks.read_workbook(data, path, options.sheet, lambda rows: accepts(rows[:_SAMPLE_ROWS]))
        return _without_summary(Table(rows, f"sheet '{sheet}'", sheet))
    text, encoding = decode(data, path, options.encoding)
    text = _without_code_fence(text)
    stated = _EXCEL_SEPARATOR_LINE.match(text)
    if stated:
        text = text[stated.end() :]  # Its line stays, blank, so that the others keep their numbers.

    if options.separator != "auto":
        separator = _NAMED_SEPARATORS[options.separator]
    elif stated:
        separator = stated[1]
    else:
        separator = _first_accepted(text[:_SAMPLE_CHARACTERS], separators, accepts, options.quotes, path)
    rows, remark = delimited.split_rows(text, separator, options.quotes, path)
    how = [_described(separator, rows), remark, encoding]
    return _without_summary(Table(rows, ", ".join(filter(None, how)), separator=separator))


def _without_code_fence(text: str) -> str:
    """A table that was copied from Markdown may still have its fence. The other lines keep their numbers."""
    if not _OPENING_FENCE.match(text):
        return text
    return _OPENING_FENCE.sub(r"\1", text).rstrip().removesuffix(_CODE_FENCE)


def _without_summary(table: Table) -> Table:
    rows = without_summary(table.rows)
    if len(rows) == len(table.rows):
        return table
    how = f"totals or means from line {table.rows[len(rows)].line} on are left out; {table.how}"
    return replace(table, rows=rows, how=how)


def _first_accepted(sample: str, separators: str, accepts: Accepts, quotes: str, path: Path) -> str:
    for separator in separators:
        if accepts(_first_rows(sample, separator, quotes, path)):
            return separator
    lines = sample.splitlines()
    return max(separators, key=lambda separator: sum(separator in line for line in lines))


def _first_rows(sample: str, separator: str, quotes: str, path: Path) -> list[Row]:
    """The sample may end inside a quoted cell. Only the whole file shows whether its quotation marks are at fault."""
    try:
        rows = delimited.split_rows(sample, separator, quotes, path).rows
    except delimited.BadQuotes:
        rows = delimited.rows_line_by_line(sample, separator)
    return rows[:_SAMPLE_ROWS]


def _described(separator: str, rows: list[Row]) -> str:
    if all(len(row.cells) == 1 for row in rows):
        return "one column"
    if separator in _SEPARATOR_NAMES:
        return f"{_SEPARATOR_NAMES[separator]}s"
    return f"separated by '{separator}'"
