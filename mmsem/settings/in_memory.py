"""How spaces, tables and lines of text in memory are told from paths, and written to files."""

import csv
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from mmsem.errors import MmsemError, UsageError
from mmsem.settings import values
from mmsem.settings.values import Frame, Saveable, Setting

_A_SPACE = "a Space"
_A_TABLE = "a data frame or a list of rows"
_LINES = "an iterable of lines"
_WORDS = "a list of words, a data frame or a Space"
_FILE_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".h5")
_MISSING_VALUES = ("nan", "<NA>", "NaT", "None")  # As numpy, pandas and Python print them.


@dataclass(frozen=True)
class Kind:
    noun: str  # The name of one that the caller has not named.
    description: str
    # Whether a value is one of these, and not a list of inputs. Looking uses up an iterator, so the value comes back.
    recognise: Callable[[object], tuple[object, bool]]
    write: Callable[[object, Path], None]
    is_text: bool


def kind_of(setting: Setting) -> Kind | None:
    """What a setting takes in place of a file, as its annotation says."""
    if setting.given_type in (values.GivenSpace, values.GivenSpaces):
        return Kind("space", _A_SPACE, _recognise_space, _write_space, is_text=False)
    if setting.given_type == values.GivenTables:
        return Kind(setting.name, _A_TABLE, _recognise_table, _write_table, is_text=True)
    if setting.given_type == values.GivenCorpus:
        return Kind("lines", _LINES, _recognise_lines, _write_lines, is_text=True)
    if setting.given_type == values.GivenWords:
        return Kind("words", _WORDS, _recognise_words, _write_words, is_text=True)
    return None


def is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _items(value: object, description: str, path: Path) -> Iterator[object]:
    if not isinstance(value, Iterable) or not _is_collection(value):
        raise UsageError(f"'{path}' must be {description}, not {type(value).__name__}.")
    return iter(value)


def _recognise_space(value: object) -> tuple[object, bool]:
    """A bare array is taken for one too, so that the caller is told how to make it a space."""
    is_array = len(getattr(value, "shape", ())) > 1
    return value, is_array or isinstance(value, Saveable)


def _write_space(space: object, path: Path) -> None:
    from mmsem.space import Space

    if not isinstance(space, Space):
        raise UsageError(f"'{path}' must be {_A_SPACE}, not {type(space).__name__}. Use mmsem.Space(words, array).")
    space.save(path)


def _recognise_table(value: object) -> tuple[object, bool]:
    if isinstance(value, Frame):
        return value, True
    if not isinstance(value, Iterable) or not _is_collection(value):
        return value, False
    items = list(value)
    return items, any(map(_is_row, items))


def _is_row(value: object) -> bool:
    if not isinstance(value, Iterable) or not _is_collection(value) or isinstance(value, Frame):
        return False
    cells = value.values() if isinstance(value, Mapping) else value
    return not isinstance(value, Iterator) and not any(map(_is_collection, cells))


def _write_table(table: object, path: Path) -> None:
    rows = _frame_rows(table) if isinstance(table, Frame) else _listed_rows(table, path)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> str:
    text = str(value)
    return "" if text in _MISSING_VALUES and not isinstance(value, str) else text


def _frame_rows(frame: Frame) -> list[list[object]]:
    """An index of words comes first, as in a matrix. An index or headings that only count are left out."""
    headings = list(frame.columns)
    if len(set(headings)) < len(headings):
        raise MmsemError("Two columns of the data frame have the same heading. Rename one.")
    columns = [frame[cast(str, heading)] for heading in headings]
    rows = [list(row) for row in zip(*columns, strict=True)]
    has_headings = any(isinstance(heading, str) for heading in headings)
    index = getattr(frame, "index", ())
    labels = [label if isinstance(label, tuple) else (label,) for label in index]
    if any(isinstance(part, str) for label in labels for part in label):
        rows = [[*label, *row] for label, row in zip(labels, rows, strict=True)]
        headings = [*getattr(index, "names", [None]), *headings]
    return [headings, *rows] if has_headings else rows


def _listed_rows(table: object, path: Path) -> list[list[object]]:
    """The keys of dictionaries, or the fields of named tuples, are the headings."""
    rows = list(_items(table, _A_TABLE, path))
    for number, row in enumerate(rows):
        if not _is_row(row) or isinstance(row, Mapping) != isinstance(rows[0], Mapping):
            raise UsageError(
                f"The rows of '{path}' must be all tuples or all dictionaries, but row {number} is {row!r:.60}."
            )
    records = [row for row in rows if isinstance(row, Mapping)]
    if records:
        keys = list(dict.fromkeys(key for record in records for key in record))
        return [keys, *([record.get(key) for key in keys] for record in records)]
    cells = [list(_items(row, "a row", path)) for row in rows]
    fields = getattr(rows[0], "_fields", None) if rows else None
    return [list(fields), *cells] if fields else cells


def _recognise_words(value: object) -> tuple[object, bool]:
    """A list of text is words, unless each one is a file, or one ends as a file's name does."""
    if isinstance(value, Frame | Saveable):
        return value, True
    if not isinstance(value, Iterable) or not _is_collection(value):
        return value, False
    items = list(value)
    texts = [item for item in items if isinstance(item, str)]
    if len(texts) < len(items):
        return items, False
    are_files = all(os.path.isfile(values.user_path(text)) for text in texts)  # noqa: PTH113 - Path may raise.
    return items, not are_files and not any(text.lower().endswith(_FILE_ENDINGS) for text in texts)


def _write_words(words: object, path: Path) -> None:
    if isinstance(words, Saveable):
        _write_space(words, path)
    elif isinstance(words, Frame):
        _write_table(words, path)
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([word] for word in ["word", *_items(words, _WORDS, path)])


def _recognise_lines(value: object) -> tuple[object, bool]:
    """Text in a list, a tuple or a set is paths. From any other iterable it is lines."""
    if not isinstance(value, Iterable) or not _is_collection(value):
        return value, False
    if isinstance(value, Frame):
        raise UsageError("Give the column that holds the text, such as frame['text'], and not the whole data frame.")
    items = iter(value)
    head = list(itertools.islice(items, 1))
    if isinstance(value, list | tuple | Set):
        if isinstance(value, list):
            _refuse_sentence(head)
        return value, bool(head) and isinstance(head[0], list | tuple)
    if head and isinstance(head[0], str) and os.path.exists(head[0]):  # noqa: PTH110 - Path raises for a long line.
        raise UsageError(
            f"The first line, '{head[0]}', is also a file's name. "
            "Give paths in a list, or give lines a name, as in {'corpus': lines}."
        )
    return itertools.chain(head, items), not (head and isinstance(head[0], os.PathLike))


def _refuse_sentence(head: list[object]) -> None:
    for item in head:
        if isinstance(item, str) and len(item.split()) > 1 and not os.path.exists(values.user_path(item)):  # noqa: PTH110
            raise MmsemError(f"{item:.200}: no such file or folder. A list holds paths; give lines as iter(lines).")


def _write_lines(lines: object, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        for number, line in enumerate(_items(lines, _LINES, path), 1):
            if isinstance(line, list | tuple) and all(isinstance(token, str) for token in line):
                line = " ".join(line)
            if not isinstance(line, str):
                raise MmsemError(f"Line {number:,} of '{path}' must be text or a list of words, not {line!r:.60}.")
            file.write(line if line.endswith("\n") else f"{line}\n")
