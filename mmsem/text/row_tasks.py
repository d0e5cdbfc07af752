"""Dividing the rows of the count matrix among tasks, so that the work is even and fits the memory budget."""

from dataclasses import dataclass

import numpy as np

from mmsem.text.stream import Stream
from mmsem.text.vocabulary import Vocabulary

# Memory. Of what the libraries leave, the stream's segments get one share and the tasks' arrays another.
_LIBRARY_BYTES = 2**28  # Python, numba and the word tables take about this much before any counting.
_SEGMENT_SHARE = 1 / 4
_TASK_SHARE = 1 / 2
_MAX_TASK_BYTES = 2**29  # A result is written, or sent between machines, in one piece.
_MIN_SEGMENT_TOKENS = 2**12  # Each segment costs a pass over the rows, however small the budget.
_MAX_SEGMENT_TOKENS = 2**31 - 2**12  # With the margins, positions still fit 32 bits.
_BYTES_PER_POSITION = 2 * 4  # A uint32 in corpus order, and another sorted by word.
_BYTES_PER_COLUMN_INDEX = 4
_COPIES_OF_COUNTS = 2  # Those before a segment, and those after it.

# Time, in units of adding one context to a row.
_WORK_PER_TOKEN = 8  # Finding a token, sorting it and fetching its window.
_WORK_PER_CELL = 6  # Moving a count out of the accumulator.
_WORK_PER_ROW = 1
_TASKS_PER_WORKER = 3  # More would even out the finish, but each task reads the whole stream.


@dataclass(frozen=True)
class RowTask:
    stream: Stream
    rows: np.ndarray  # Ascending word ids.
    contexts: int
    weights: np.ndarray  # What a context adds at distance 1, 2, ...; its dtype is that of the counts.
    segment_tokens: int  # Tokens in memory at once.
    max_tokens: int  # At most this many tokens are words from the first row to the last.
    max_cells: int  # At most this many counts are not zero.


def plan_rows(stream: Stream, vocabulary: Vocabulary, weights: np.ndarray, memory: int, workers: int) -> list[RowTask]:
    """Row ranges of about equal work, small enough that all those under way fit in `memory` bytes."""
    budget = max(memory - _LIBRARY_BYTES, memory // 2)
    segment_tokens = _segment_tokens(stream, budget, workers)
    frequencies = vocabulary.frequencies[vocabulary.rows]
    cells = np.minimum(2 * len(weights) * frequencies, vocabulary.contexts)
    # A task gathers the tokens of a whole range of words, also of those between its rows that are only columns.
    gathered = np.add.reduceat(vocabulary.frequencies, vocabulary.rows)
    tokens_per_segment = gathered * min(1, segment_tokens / max(1, stream.length))
    loads = np.maximum(
        _memory_loads(tokens_per_segment, cells, weights.itemsize, budget, workers),
        _work_loads(frequencies, cells, len(weights), workers),
    )
    return [
        RowTask(
            stream=stream,
            rows=vocabulary.rows[rows],
            contexts=vocabulary.contexts,
            weights=weights,
            segment_tokens=segment_tokens,
            max_tokens=int(gathered[rows].sum()),
            max_cells=int(cells[rows].sum()),
        )
        for rows in _ranges_of_unit_load(loads)
    ]


def _segment_tokens(stream: Stream, budget: int, workers: int) -> int:
    bytes_per_worker = int(_SEGMENT_SHARE * budget) // workers
    tokens = bytes_per_worker // stream.dtype.itemsize
    return min(max(tokens, _MIN_SEGMENT_TOKENS), _MAX_SEGMENT_TOKENS)


def _memory_loads(tokens: np.ndarray, cells: np.ndarray, count_bytes: int, budget: int, workers: int) -> np.ndarray:
    """The share of one task's memory that each row needs."""
    bytes_per_cell = _COPIES_OF_COUNTS * (_BYTES_PER_COLUMN_INDEX + count_bytes)
    row_bytes = _BYTES_PER_POSITION * tokens + bytes_per_cell * cells
    tasks_in_memory = 2 * workers + 1  # As many as `Workers.map` keeps under way.
    bytes_per_task = min(_MAX_TASK_BYTES, _TASK_SHARE * budget / tasks_in_memory)
    return row_bytes / bytes_per_task


def _work_loads(frequencies: np.ndarray, cells: np.ndarray, window: int, workers: int) -> np.ndarray:
    """The share of one task's time that each row needs."""
    work = frequencies * (_WORK_PER_TOKEN + 2 * window) + _WORK_PER_CELL * cells + _WORK_PER_ROW
    return work / work.sum() * _TASKS_PER_WORKER * workers


def _ranges_of_unit_load(loads: np.ndarray) -> list[np.ndarray]:
    """Consecutive rows whose loads add up to about 1: a row goes to task ⌊the load of all rows before it⌋."""
    task_of_row = (loads.cumsum() - loads).astype(int)
    first_rows = np.flatnonzero(np.diff(task_of_row)) + 1
    return np.split(np.arange(len(loads)), first_rows)
