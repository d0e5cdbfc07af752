"""A space: words with vectors, compared by cosine."""

import operator
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

import mmsem
from mmsem.errors import MmsemError
from mmsem.given_vectors import checked_vectors, checked_words
from mmsem.lemmas import check_language
from mmsem.lexicon import Lexicon
from mmsem.matrices import (
    Matrix,
    dense,
    gram,
    highest,
    in_memory,
    inverse_root,
    is_sparse,
    pair_dots,
    spans,
    squared_lengths,
    unit,
)
from mmsem.provenance import Provenance

MISSING = -1  # The row of a word that has no vector.
_QUERIES_AT_ONCE = 128  # Each has a cosine with every word. With fewer, the time would go to reading the matrix.


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Space:
    """Words with their vectors. `word in space` tells whether look-up finds a word a vector."""

    lexicon: Lexicon
    vectors: Matrix  # Or a Table, which computes its rows on demand.
    photos: np.ndarray | None  # Each word's number of photos.
    provenance: Provenance
    is_ppmi: bool

    def __init__(
        self,
        lexicon: Lexicon | Iterable[str],
        vectors: Matrix,
        photos: np.ndarray | None = None,
        provenance: Provenance | None = None,
        is_ppmi: bool = False,
        *,
        lemmatize: str = "none",
    ) -> None:
        """`Space(words, array)` checks and copies a dense or sparse array that has a row for each word.

        If the words are lemmas, `lemmatize` is their language code. A Lexicon has its own, and nothing is then checked.
        """
        if not isinstance(lexicon, Lexicon):
            check_language(lemmatize)
            lexicon = Lexicon(checked_words(lexicon), lemmatize)
            vectors = checked_vectors(vectors, lexicon.words)
        provenance = provenance or Provenance()
        vars(self).update(lexicon=lexicon, vectors=vectors, photos=photos, provenance=provenance, is_ppmi=is_ppmi)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> Path:
        """Write a vectors artifact, which keeps the lemma rule and the provenance. Returns its path."""
        return mmsem.save_space(self, path, force=force)  # Loaded on first use, as artifacts are built on this module.

    def __repr__(self) -> str:
        return f"<Space of {len(self.words):,} words and {self.vectors.shape[1]:,} columns>"

    @property
    def words(self) -> list[str]:
        return self.lexicon.words

    def __contains__(self, word: str) -> bool:
        return bool(self.locate([word])[0] != MISSING)

    def locate(self, words: Sequence[str]) -> np.ndarray:
        """Each word's row, or MISSING if it has none or a row of zeros, which has no cosine."""
        row_of = {word: self.lexicon.find(word) for word in set(words)}
        rows = np.array([row_of[word] for word in words], np.int64)
        present = np.unique(rows[rows != MISSING])
        empty = present[squared_lengths(self.vectors[present]) == 0]
        return np.where(np.isin(rows, empty), MISSING, rows)

    def locate_pairs(self, first: list[str], second: list[str]) -> np.ndarray:
        """The rows of both words of each pair. Shape (2, pairs)."""
        return self.locate(first + second).reshape(2, -1)

    def vector(self, word: str) -> np.ndarray:
        return dense(self.vectors[self._required_row(word)])[0]

    def similarity(self, first: str, second: str) -> float:
        """The cosine of two words."""
        return float(self.cosines(self._required_row(first), self._required_row(second))[0])

    def cosines(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The cosine of each pair of rows, or NaN where either is MISSING."""
        covered = (first != MISSING) & (second != MISSING)
        rows, places = np.unique([first[covered], second[covered]], return_inverse=True)
        vectors = unit(self.vectors[rows])
        cosines = np.full(len(first), np.nan)
        cosines[covered] = pair_dots(vectors, vectors, *places.reshape(2, -1)).clip(-1, 1)
        cosines[covered & (first == second)] = 1  # Exactly, so that such pairs tie.
        return cosines

    def cosine_matrix(self, rows: np.ndarray) -> np.ndarray:
        cosines = gram(unit(self.vectors[rows]))
        return cosines.clip(-1, 1, out=cosines)

    def neighbours(self, word: str, number: int = 10) -> list[tuple[str, float]]:
        """The nearest other words with their cosines, nearest first."""
        [nearest] = self.neighbours_of_rows(self._required_row(word), number)
        return nearest

    def neighbours_of_rows(
        self, rows: np.ndarray, number: int, times: Callable[[Matrix, np.ndarray], np.ndarray] = operator.matmul
    ) -> Iterator[list[tuple[str, float]]]:
        """The neighbours of each row in turn. `times` multiplies the space's matrix by a dense one."""
        matrix = in_memory(self.vectors)
        inverse_lengths = inverse_root(squared_lengths(matrix))
        is_empty = inverse_lengths == 0
        number = min(number, int(np.count_nonzero(~is_empty)) - 1)
        for block in spans(len(rows), _QUERIES_AT_ONCE):
            queries = dense(unit(matrix[rows[block]]))
            products = times(matrix, queries.T).T if is_sparse(matrix) else queries @ matrix.T
            for row, dots in zip(rows[block], products, strict=True):
                cosines = dots * inverse_lengths
                cosines[is_empty] = -np.inf
                cosines[row] = -np.inf
                yield [(self.words[other], min(1.0, float(cosines[other]))) for other in highest(cosines, number)]

    def tuned_on(self, items: Iterable[str]) -> Self:
        """The same space, known to have been chosen on these items of a benchmark."""
        return replace(self, provenance=self.provenance.with_tuning_set(items))

    def _required_row(self, word: str) -> np.ndarray:
        """Shape (1,)."""
        row = self.locate([word])
        if row[0] == MISSING:
            raise MmsemError(f"The space has no vector for '{word}'.")
        return row
