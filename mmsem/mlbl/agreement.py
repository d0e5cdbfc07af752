"""How far a caption agrees with the other candidates for its photo. What most of them say is most likely right."""

import numpy as np
from scipy import sparse

from mmsem.matrices import Matrix, squared_lengths, stack, unit
from mmsem.mlbl.captions import END, Captions

_ORDERS = 4  # n-grams of one to four words.
_MAX_TRAINING_TOKENS = 1_000_000  # Enough to tell common n-grams from telling ones.
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)


class Agreement:
    """As in CIDEr: the mean over orders of the cosine of two captions' n-grams, weighted by their rarity."""

    def __init__(self, training_tokens: np.ndarray) -> None:
        training = Captions.without_photos(training_tokens[:_MAX_TRAINING_TOKENS])
        self._captions = len(training)
        self._counts = [np.unique(_ngrams(training.tokens, order)[0], return_counts=True) for order in range(_ORDERS)]

    def within_photos(self, captions: Captions) -> np.ndarray:
        """Each caption's mean agreement with the other captions of its photo."""
        vectors = self._vectors(captions)
        members = sparse.csr_array((np.ones(len(captions)), (captions.photos, np.arange(len(captions)))))
        with_all = (members @ vectors)[captions.photos].multiply(vectors).sum(axis=1)
        others = np.bincount(captions.photos)[captions.photos] - 1
        return (with_all - squared_lengths(vectors)) / others.clip(1)

    def _vectors(self, captions: Captions) -> Matrix:
        """Their dot products are the agreements."""
        by_order = [unit(self._weighted_counts(captions, order)) for order in range(_ORDERS)]
        return stack(by_order, side_by_side=True) / _ORDERS**0.5

    def _weighted_counts(self, captions: Captions, order: int) -> Matrix:
        keys, owners = _ngrams(captions.tokens, order)
        distinct, columns = np.unique(keys, return_inverse=True)
        known, counts = self._counts[order]
        frequencies = np.ones(len(distinct))
        _, in_distinct, in_known = np.intersect1d(distinct, known, assume_unique=True, return_indices=True)
        frequencies[in_distinct] = counts[in_known]
        rarities = np.log(self._captions / frequencies).clip(0).astype(np.float32)
        return sparse.csr_array((rarities[columns], (owners, columns)), (len(captions), len(distinct)))


def _ngrams(tokens: np.ndarray, extra_words: int) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each n-gram within a caption, and that caption's number."""
    starts = max(0, len(tokens) - extra_words)
    keys = np.zeros(starts, np.uint64)
    is_within = np.ones(starts, bool)
    for place in range(extra_words + 1):
        words = tokens[place : place + starts]
        keys = keys * _HASH_FACTOR + words.astype(np.uint64)
        is_within &= words != END
    owners = np.cumsum(tokens == END)[:starts]
    return keys[is_within], owners[is_within]
