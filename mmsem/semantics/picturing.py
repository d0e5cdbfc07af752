"""Photos and words compared on a mixture's visual axes, where even a word that had no photo has a row."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from mmsem.matrices import Matrix, dense, squared_lengths, unit
from mmsem.semantics.photo_axes import PhotoProjection
from mmsem.semantics.queries import present_words
from mmsem.space import Space
from mmsem.text.queries import content_words
from mmsem.text.stop_words import english_stop_words

_FREQUENT_WORDS = 10_000  # Rarer words have poor predictions, and so many would win by chance.


@dataclass(frozen=True)
class Picturing:
    name: str  # For messages.
    space: Space  # The words' visual rows.
    projection: PhotoProjection

    def query(self, text: str) -> np.ndarray:
        """The text's own row if it is a term, or else the sum of its words' rows. Shape (1, axes)."""
        from mmsem.text.tokens import words_in

        terms = [text.strip()] if text.strip() and text in self.space else words_in(text)
        rows = self.space.locate(content_words(terms, self.space.__contains__, self.name))
        return unit(dense(unit(self.space.vectors[rows])).sum(axis=0, keepdims=True))

    def cosines(self, queries: np.ndarray, features: Matrix) -> np.ndarray:
        """Shape (queries, photos)."""
        return (self.projection(features) @ queries.T).T

    def candidates(self, words: list[str]) -> tuple[list[str], Matrix]:
        """Those of these words that have rows, and their unit rows."""
        present, rows = present_words(self.space, words, self.name)
        return present, unit(self.space.vectors[rows])

    def usual_candidates(self) -> tuple[list[str], Matrix]:
        """The pictured words, the targets and the frequent words, but for function words."""
        assert self.space.photos is not None
        words = np.array(self.space.words, object)
        is_usual = (self.space.photos > 0) | _are_among(self.space.words, self.space.lexicon.targets)
        is_usual[:_FREQUENT_WORDS] = True
        rows = np.flatnonzero(is_usual & ~_are_among(self.space.words, english_stop_words()))
        rows = rows[squared_lengths(self.space.vectors[rows]) > 0]
        return words[rows].tolist(), unit(self.space.vectors[rows])


def _are_among(words: list[str], others: Iterable[str]) -> np.ndarray:
    """numpy's `isin` would compare every word with every other."""
    members = set(others)
    return np.array([word in members for word in words], bool)
