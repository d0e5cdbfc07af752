"""Answers about the words that a user names. `name` is what messages call the space."""

from collections.abc import Iterator

import numpy as np

from mmsem.errors import MmsemError, some
from mmsem.matrices import is_sparse
from mmsem.runtime.progress import log
from mmsem.space import MISSING, Space

_FEW_QUERIES = 16  # For these, loading the fast sparse product would take longer than it saves.


def locate_and_report(space: Space, words: list[str], name: str) -> np.ndarray:
    """Each word's row. Missing words are named: in a warning, or in an error if there is no other."""
    rows = space.locate(words)
    missing = list(dict.fromkeys(word for word, row in zip(words, rows, strict=True) if row == MISSING))
    if (rows == MISSING).all():
        raise MmsemError(f"{name} has no vector for: {some(missing)}.")
    if missing:
        log.warning("%s has no vector for: %s.", name, some(missing))
    return rows


def present_words(space: Space, words: list[str], name: str) -> tuple[list[str], np.ndarray]:
    """Those that have vectors, and their rows. The others are reported."""
    rows = locate_and_report(space, words, name)
    present = [word for word, row in zip(words, rows, strict=True) if row != MISSING]
    return present, rows[rows != MISSING]


def nearest_words(space: Space, rows: np.ndarray, number: int) -> Iterator[list[tuple[str, float]]]:
    """Each row's neighbours, with their cosines."""
    if is_sparse(space.vectors) and len(rows) > _FEW_QUERIES:
        from mmsem.semantics.products import times

        return space.neighbours_of_rows(rows, number, times)
    return space.neighbours_of_rows(rows, number)


def pair_similarities(space: Space, first: list[str], second: list[str], name: str) -> np.ndarray:
    """NaN where a word is missing."""
    rows = locate_and_report(space, first + second, name)
    return space.cosines(*rows.reshape(2, -1))


def similarity_matrix(space: Space, words: list[str], name: str) -> np.ndarray:
    """NaN in the row and the column of a missing word."""
    rows = locate_and_report(space, words, name)
    is_missing = rows == MISSING
    matrix = space.cosine_matrix(np.where(is_missing, rows.max(), rows))  # Any row holds a missing word's place.
    matrix[is_missing] = np.nan
    matrix[:, is_missing] = np.nan
    return matrix
