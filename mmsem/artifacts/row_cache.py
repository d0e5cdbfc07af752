"""Rows that are slow to compute, each under a key. They are saved as they come, so that a killed run resumes."""

import itertools
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mmsem.artifacts.checkpoints import Checkpoints
from mmsem.artifacts.hdf5.writing import Blocks
from mmsem.matrices import Matrix, spans, stack
from mmsem.runtime.execution import uninterrupted

SECONDS_BETWEEN_SAVES = 2.0  # The most finished work that a kill can lose.
_ROWS_PER_BLOCK = 1024  # Written at once, so that no second copy of all rows is made.


class _Place(NamedTuple):
    batch: int
    row: int


class RowCache:
    def __init__(self, checkpoints: Checkpoints, maker: str) -> None:
        """`maker` is a digest of what computes the rows. It starts with those of an interrupted run."""
        self._checkpoints = checkpoints
        self._maker = maker
        self._batches: list[Matrix] = []
        self._places: dict[str, _Place] = {}
        self._unsaved: dict[str, Matrix] = {}
        for saved in checkpoints.load_all(maker):
            self.add(saved["keys"], saved["rows"])

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def add(self, keys: Sequence[str], rows: Matrix) -> None:
        """Rows that are stored already."""
        batch = len(self._batches)
        self._batches.append(rows)
        self._places.update({key: _Place(batch, row) for row, key in enumerate(keys)})

    def collect(self, results: Iterable[tuple[str, Matrix]]) -> None:
        """Take one-row matrices while they are computed. An error or a signal loses none that came before it."""
        saved_at = time.monotonic()
        try:
            for key, row in results:
                self._unsaved[key] = row
                if time.monotonic() - saved_at > SECONDS_BETWEEN_SAVES:
                    self._save()
                    saved_at = time.monotonic()
        finally:
            self._save()

    def blocks(self, keys: Sequence[str]) -> Blocks:
        """These rows, in this order."""
        width = self._batches[self._places[keys[0]].batch].shape[1]
        pieces = spans(len(keys), _ROWS_PER_BLOCK)
        return Blocks((len(keys), width), (self.rows(keys[piece]) for piece in pieces))

    def rows(self, keys: Sequence[str]) -> Matrix:
        """Rows that follow each other in one batch are taken together, as indexing a sparse matrix is slow."""
        places = [self._places[key] for key in keys]
        pieces = []
        for batch, same_batch in itertools.groupby(places, key=lambda place: place.batch):
            pieces.append(self._batches[batch][[place.row for place in same_batch]])
        return stack(pieces)

    def _save(self) -> None:
        if not self._unsaved:
            return
        with uninterrupted():
            keys = list(self._unsaved)
            rows = stack(list(self._unsaved.values()))
            self._unsaved.clear()
            self.add(keys, rows)
            self._checkpoints.add(self._maker, {"keys": keys, "rows": rows})
