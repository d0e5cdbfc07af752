"""The rows of totals and means that people add at the foot of a spreadsheet."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from mmsem.datasets.rows import Row, heading, number

_STATISTIC = re.compile(r"(grand)?totals?|sum|mean|average|avg|median|sd|std|stdev|se|sem|min|max|n|count")
_ROUNDING = 0.0051  # They may be written with two decimals.


def summary_rows(labels: Sequence[str], values: np.ndarray) -> int:
    """How many of the last rows sum up the others. `values` is (rows, columns), with NaN for an empty cell.

    "Total" and "mean" are also words, so one of those rows must really hold the sums or the means.
    """
    candidates = _statistics_at_end(labels)
    if not candidates or len(labels) - candidates < 2:
        return 0
    values = values[:, [not _steps_evenly(column) for column in values.T]]
    body = np.ma.masked_invalid(values[:-candidates])
    statistics = (body.sum(axis=0, dtype=float).filled(np.nan), body.mean(axis=0, dtype=float).filled(np.nan))
    is_summary = any(_agree(row, statistic) for row in values[-candidates:] for statistic in statistics)
    return candidates if is_summary else 0


def without_summary(rows: list[Row]) -> list[Row]:
    """For a table of any layout. A row's label is all its text, so a pair such as "total, sum" has none of these."""
    if not _statistics_at_end([_label(row) for row in rows[-1:]]):
        return rows
    width = max(len(row.cells) for row in rows)
    numbers = np.array([[number(row.cell(column)) for column in range(width)] for row in rows], float)
    return rows[: len(rows) - summary_rows([_label(row) for row in rows], numbers)]


def _label(row: Row) -> str:
    return " ".join(cell for cell in row.cells if number(cell) is None)


def _statistics_at_end(labels: Sequence[str]) -> int:
    return len(list(itertools.takewhile(_STATISTIC.fullmatch, map(heading, reversed(labels)))))


def _steps_evenly(column: np.ndarray) -> bool:
    """Whether it is an index or a constant. Those equal a sum or a mean only by chance."""
    steps = np.diff(column[np.isfinite(column)])
    return len(np.unique(steps)) <= 1


def _agree(row: np.ndarray, statistic: np.ndarray) -> bool:
    is_given = np.isfinite(row)
    return bool(is_given.any()) and np.allclose(row[is_given], statistic[is_given], atol=_ROUNDING)
