"""A space: words with vectors, compared by cosine."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, Table, dense, gram, inverse_root, pair_dots, squared_lengths, unit
from mmsem.words import Lexicon


@dataclass
class Space:
    lexicon: Lexicon
    vectors: Table
    photos: np.ndarray | None = None  # Each word's number of photos.
    learned_from: list[str] = field(default_factory=list)  # Hashes of the photos that shaped the vectors.
    tuned_on: list[str] = field(default_factory=list)  # The benchmark items that chose its settings.

    @property
    def words(self) -> list[str]:
        return self.lexicon.words

    def __contains__(self, word: str) -> bool:
        return bool(self.locate([word])[0] >= 0)

    def locate(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row, or -1 if it has none or a row of zeros, which has no cosine."""
        found = {word: self.lexicon.find(word) for word in set(words)}
        rows = np.array([found[word] for word in words], np.int64)
        present = np.unique(rows[rows >= 0])
        empty = present[squared_lengths(self.vectors[present]) == 0]
        return np.where(np.isin(rows, empty), -1, rows)

    def vector(self, word: str) -> np.ndarray:
        return dense(self.vectors[self._require([word])])[0]

    def similarity(self, first: str, second: str) -> float:
        return float(self.cosines(self._require([first]), self._require([second]))[0])

    def cosines(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The cosine of each pair of rows, or NaN where either is -1."""
        covered = (first >= 0) & (second >= 0)
        rows, inverse = np.unique([first[covered], second[covered]], return_inverse=True)
        vectors = unit(self.vectors[rows])
        result = np.full(len(first), np.nan)
        result[covered] = pair_dots(vectors, vectors, *inverse.reshape(2, -1)).clip(-1, 1)
        result[covered & (first == second)] = 1
        return result

    def cosine_matrix(self, rows: np.ndarray) -> np.ndarray:
        return gram(unit(self.vectors[rows])).clip(-1, 1)

    def neighbours(self, word: str, number: int = 10) -> list[tuple[str, float]]:
        """The nearest other words with their cosines, nearest first."""
        row = self._require([word])
        table: Matrix = self.vectors if hasattr(self.vectors, "dtype") else self.vectors[:]
        inverse = inverse_root(squared_lengths(table))
        cosines = (table @ dense(unit(table[row]))[0]) * inverse
        inverse[row] = 0
        others = np.flatnonzero(inverse)
        best = others[np.argsort(-cosines[others], kind="stable")[:number]]
        return [(self.words[other], min(1.0, float(cosines[other]))) for other in best]

    def _require(self, words: list[str]) -> np.ndarray:
        rows = self.locate(words)
        if rows.min() < 0:
            raise MmsemError(f"The space has no vector for '{words[rows.argmin()]}'.")
        return rows
