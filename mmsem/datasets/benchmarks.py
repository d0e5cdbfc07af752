"""Word benchmarks. The kind of a file is told from its columns."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from mmsem.datasets import tables
from mmsem.datasets.tables import Row, heading, number
from mmsem.errors import MmsemError
from mmsem.words import bare

RELATIONS = ("coord", "hyper", "mero", "attri", "event", "random-n", "random-j", "random-v")
MAX_CATEGORY_WORDS = 20_000
_SCORE = re.compile(
    r"(human|gold|mean|average|avg)?(mean|average|avg|score|rating|sim|similarity|relatedness|simlex999|concm|concreteness|gold|human)(score|rating)?"
)
_INDEX = re.compile(r"|id|no|nr|num|number|index|item|row|trial|pair|pairid|itemid|unnamed0")
_WORD = re.compile(
    r"(word|w|term|concept|stimulus|item|noun)[12ab]|words?|term|concept|noun|(first|second|left|right)(word)?|prime|target|cue"
)
_CLASS = re.compile(r"category|class|categories|label|group|cluster")


@dataclass(frozen=True)
class Pairs:
    first: list[str]
    second: list[str]
    ratings: np.ndarray

    @property
    def keys(self) -> list[str]:
        """Each item, spelt so that it can be recognised in another file."""
        return ["\t".join(sorted([bare(a), bare(b)])) for a, b in zip(self.first, self.second, strict=True)]

    def select(self, keep: np.ndarray) -> Self:
        rows = np.flatnonzero(keep)
        return type(self)([self.first[i] for i in rows], [self.second[i] for i in rows], self.ratings[rows])


@dataclass(frozen=True)
class Categories:
    words: list[str]
    membership: np.ndarray  # (words, classes), boolean: a word may be in several classes.

    @property
    def keys(self) -> list[str]:
        return list(map(bare, self.words))

    def select(self, keep: np.ndarray) -> Self:
        return type(self)([self.words[i] for i in np.flatnonzero(keep)], self.membership[keep])


@dataclass(frozen=True)
class Relations:
    concepts: list[str]
    relata: list[str]
    relations: np.ndarray  # Indices into RELATIONS.


@dataclass(frozen=True)
class Norms:
    """One rating per word, such as concreteness."""

    ratings: dict[str, float]


Benchmark = Pairs | Categories | Relations | Norms


def _fits(cells: list[str]) -> float:
    """How much a row looks like a benchmark's: best is a pair of words with a number."""
    numbers = sum(number(cell) is not None for cell in cells)
    words = sum(map(bool, cells)) - numbers + any("#" in cell for cell in cells)
    leftovers = any(re.search(r"[\t;|]|,[^ ]*$", cell) and number(cell) is None for cell in cells)
    return 0 if len(cells) < 2 else (3 if words >= 2 and numbers else 1) / (4 if leftovers else 1)


class _Table:
    """A table's body, with each column typed by what most of its cells hold."""

    def __init__(self, path: Path, rows: list[Row]) -> None:
        self.path = path
        rows = (
            rows[:1] + tables.without_comments(rows[1:])
            if rows and len(rows[0].cells) > 1
            else tables.without_comments(rows)
        )
        if not (wide := [row for row in rows if len(row.cells) > 1]):
            raise MmsemError(
                f"{path} is not a benchmark: it needs two words and a rating, or a word and its class, per row."
            )
        sample = wide[:: max(1, len(wide) // 300)]
        self.numeric: list[int] = []
        self.text: list[int] = []
        for column in range(max(len(row.cells) for row in sample)):
            cells = [row.cell(column) for row in sample if row.cell(column)]
            if cells and 2 * len(cells) >= len(sample):
                numbers = sum(number(cell) is not None for cell in cells)
                (self.numeric if 2 * numbers >= len(cells) else self.text).append(column)
        start = next((at for at, row in enumerate(rows) if self._is_data(row)), len(rows))
        headers = [row for row in rows[:start] if all(map(row.cell, self.text)) and len(row.cells) > 1]
        self.header = headers[-1] if headers else None
        self.rows = [row for row in rows[start:] if not self.header or row.cells != self.header.cells]
        if (
            len(headers) > 1
            and self.numeric
            and any(self._is_header(row) for row in headers[:-1])
            and not self._is_header(headers[-1])
        ):
            self.header, self.rows = headers[-2], [headers[-1], *self.rows]  # A first row with a bad rating.
        if not self.rows:
            raise MmsemError(f"{path} has headings, but no rows of words and ratings under them.")

    def _is_header(self, row: Row) -> bool:
        return sum(
            bool(_WORD.fullmatch(name) or _CLASS.fullmatch(name)) for name in map(heading, row.cells)
        ) > 1 or any(_SCORE.fullmatch(heading(row.cell(column))) for column in self.numeric)

    def _is_data(self, row: Row) -> bool:
        if not all(map(row.cell, self.text[:2])) or self._is_header(row) or row.cells[0].startswith("# "):
            return False
        numbers = [number(row.cell(column)) is not None for column in self.numeric]
        named = any(row.cell(column) and number(row.cell(column)) is None for column in self.numeric[:2])
        return not numbers or (any(numbers) and not named)

    def name(self, column: int) -> str:
        return heading(self.header.cell(column)) if self.header else ""

    def named(self, pattern: re.Pattern[str], columns: list[int]) -> list[int]:
        return [column for column in columns if pattern.fullmatch(self.name(column))]

    def column(self, column: int) -> list[str]:
        return [row.cell(column) for row in self.rows]

    def words(self, column: int) -> list[str]:
        for row in self.rows:
            if not row.cell(column) or "\n" in row.cell(column):
                raise MmsemError(f"{self.path}, line {row.line}: expected a word in column {column + 1}.")
        return self.column(column)

    def values(self, column: int) -> np.ndarray:
        values = [number(cell) for cell in self.column(column)]
        if None in values:
            row = self.rows[values.index(None)]
            raise MmsemError(
                f"{self.path}, line {row.line}: expected a number in column {column + 1}, not '{row.cell(column)}'. "
                "Correct the row or delete it."
            )
        return np.array(values)

    def is_index(self, column: int) -> bool:
        if self.name(column):
            return bool(_INDEX.fullmatch(self.name(column)))
        cells = self.column(column)
        return (
            column < min(self.text, default=0)
            and all(map(str.isdecimal, cells))
            and (len(self.numeric) > 1 or cells[0] in "01")
        )

    def measures(self) -> list[int]:
        return [column for column in self.numeric if not self.is_index(column)]

    def score_column(self, chosen: str | None) -> int:
        candidates = self.measures()
        if chosen and (match := [c for c in self.numeric if heading(chosen) in (self.name(c), str(c + 1))]):
            return min(match, key=lambda column: self.name(column) != heading(chosen))
        likely = candidates if len(candidates) == 1 else self.named(_SCORE, candidates) or self._means(candidates)
        if len(likely) == 1 and not (chosen and len(candidates) > 1):
            return likely[0]
        names = [self.header.cell(c) if self.header and self.header.cell(c) else str(c + 1) for c in candidates]
        problem = f"no column '{chosen}'" if chosen else "several columns of numbers"
        raise MmsemError(f"{self.path} has {problem}. Choose the ratings with --score-column: {', '.join(names)}.")

    def _means(self, columns: list[int]) -> list[int]:
        """The first column, if it is the mean of the raters' columns after it, as in RareWords."""
        rows = (
            [[n for cell in row.cells[columns[0] :] if (n := number(cell)) is not None] for row in self.rows]
            if columns
            else []
        )
        agree = [abs(row[0] - np.mean(row[1:])) < 0.051 for row in rows if len(row) > 2]
        return columns[:1] if agree and np.mean(agree) > 0.8 else []

    def word_pairs(self) -> tuple[list[str], list[str]] | None:
        joined = [column for column in self.text if all(cell.count("#") == 1 for cell in self.column(column))]
        if len(joined) == 1:
            halves = [cell.split("#") for cell in self.column(joined[0])]
            return [a for a, _ in halves], [b for _, b in halves]
        columns = self.named(_WORD, self.text)
        if len(columns) != 2:
            columns = [c for c in self.text if not self.name(c) or not _INDEX.fullmatch(self.name(c))]
            # Of more than two, those with few distinct values are labels such as a part of speech.
            varied = [c for c in columns if len(set(self.column(c))) > min(5, len(self.rows) // 2)]
            columns = varied if len(columns) > 2 and len(varied) >= 2 else columns
        return (self.words(columns[0]), self.words(columns[1])) if len(columns) > 1 else None


def read_benchmark(path: Path, score_column: str | None = None) -> Benchmark:
    table = _Table(path, tables.read_table(path, _fits))
    if not table.text:
        raise MmsemError(f"{path} has no column of words.")
    for column in table.text[1:-1]:
        if {cell.lower() for cell in table.column(column)} <= set(RELATIONS):
            relations = np.array([RELATIONS.index(cell.lower()) for cell in table.column(column)])
            return Relations(table.words(table.text[0]), table.words(table.text[-1]), relations)
    has_classes = table.named(_CLASS, table.text) and len(table.named(_WORD, table.text)) == 1
    if has_classes or not table.measures():
        return _categories(table)
    if table.named(re.compile("concm|concreteness"), table.numeric) or (pairs := table.word_pairs()) is None:
        ratings = table.values(table.score_column(None)).tolist()
        return Norms(dict(zip(map(bare, table.words(table.text[0])), ratings, strict=True)))
    column = table.score_column(score_column)
    # A decimal comma between commas splits a rating in two.
    width = len(table.header.cells) if table.header else max(table.text + table.numeric) + 1
    for row in table.rows if table.header or len(table.measures()) == 1 else []:
        if column < width and row.cell(width).isdecimal():
            raise MmsemError(
                f"{path}, line {row.line}: one number too many. With commas between cells, use decimal points."
            )
    return Pairs(*pairs, table.values(column))


def _categories(table: _Table) -> Categories:
    if len(table.text) < 2:
        raise MmsemError(f"{table.path} is not a benchmark: it has words, but no ratings or classes.")
    by_variety = sorted(table.text[:2], key=lambda column: len(set(table.column(column))))
    label = (table.named(_CLASS, table.text) or by_variety)[0]
    word = next(column for column in table.named(_WORD, table.text) + table.text if column != label)
    table.rows = [row for row in table.rows if row.cell(word)]  # AP has rows with no word.
    if not table.header and table.column(label).count(table.rows[0].cell(label)) == 1:
        table.rows = table.rows[1:]  # Headings in another language: no class has just one word.
    words, labels = table.column(word), [cell.casefold() for cell in table.words(label)]
    rows, classes = (
        {w: i for i, w in enumerate(dict.fromkeys(words))},
        {c: i for i, c in enumerate(dict.fromkeys(labels))},
    )
    if not rows or len(table.named(_WORD, table.text)) > 1 or 3 * len(classes) > 2 * len(rows):
        raise MmsemError(f"{table.path} has no column of ratings, and its words do not fall into a few classes.")
    if len(rows) > MAX_CATEGORY_WORDS:
        raise MmsemError(f"{table.path} is past the limit of {MAX_CATEGORY_WORDS:,} words for clustering.")
    membership = np.zeros((len(rows), len(classes)), bool)
    membership[[rows[w] for w in words], [classes[c] for c in labels]] = True
    return Categories(list(rows), membership)


def read_tuning_set(path: Path, score_column: str | None) -> Pairs | Categories:
    benchmark = read_benchmark(path, score_column)
    if not isinstance(benchmark, Pairs | Categories):
        raise MmsemError(f"{path} cannot be tuned on: it needs rated pairs, or words with their classes.")
    return benchmark


def read_queries(path: Path, is_term: Callable[[str], bool]) -> tuple[list[str], list[str] | None]:
    """Two lists for a file of pairs, rated or not; one for a word list.

    Two words with only a space between them are a pair, unless such lines are terms that the space has.
    """
    rows = tables.read_list_rows(path)
    lines = [row.cells[0] for row in rows if len(row.cells) == 1]
    if len(lines) == len(rows) and all(len(line.split()) > 1 for line in lines) and not any(map(is_term, lines)):
        rows = [Row(row.line, row.cells[0].split()) for row in rows]
    if 2 * sum(len(row.cells) > 1 for row in rows) > len(rows):
        table = _Table(path, rows)
        if len(table.named(_WORD, table.text)) != 1 and (pairs := table.word_pairs()):
            return pairs
    return tables.word_list(rows, path), None
