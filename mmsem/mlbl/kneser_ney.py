"""Interpolated Kneser-Ney, as a baseline and, with a level per photo on top, as training labels."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mmsem.matrices import Matrix
from mmsem.mlbl.captions import START, Captions, plain_distances


@dataclass(frozen=True)
class _Level:
    """P(w | context) = shares[context, w] + backoff[context] · P(w | the context without its oldest word).

    Both have one more row than there are contexts: an unseen context, which only backs off.
    """

    keys: np.ndarray
    shares: Matrix
    backoff: np.ndarray

    def rows(self, keys: np.ndarray) -> np.ndarray:
        rows = np.searchsorted(self.keys, keys)
        return np.where(self.keys[rows.clip(max=len(self.keys) - 1)] == keys, rows, len(self.keys))


def estimate_discount(counts: np.ndarray) -> float:
    """Ney's n₁ / (n₁ + 2 n₂), kept away from 0 and 1, which it reaches when either kind of n-gram is absent."""
    once, twice = np.count_nonzero(counts == 1), np.count_nonzero(counts == 2)
    return float(np.clip(once / (once + 2 * twice), 0.1, 0.95)) if once else 0.5


class KneserNey:
    def __init__(
        self,
        captions: Captions,
        words: int,
        context: int,
        *,
        photo_discount: float | None = None,
        discount: float | None = None,
    ) -> None:
        self._words, self._context, self._by_photo = words, context, photo_discount is not None
        history = self._history(captions, np.arange(len(captions.tokens)))
        self._base = max(words, int(captions.photos.max()) + 1)
        keys, rows = [np.zeros(1, np.int64)], [np.zeros(len(history), np.int64)]
        for column in history.T:  # A context's key is the shorter context's row, and its own oldest item.
            distinct, inverse = np.unique(rows[-1] * self._base + column, return_inverse=True)
            keys.append(distinct)
            rows.append(inverse)
        self._levels = []
        for order, (own_keys, own_rows) in enumerate(zip(keys, rows, strict=True)):
            events = slice(None)
            if order < context:  # Continuation counts: each longer n-gram counts once.
                events = np.unique(rows[order + 1] * words + captions.tokens, return_index=True)[1]  # type: ignore[assignment]
            level_discount = photo_discount if order > context else discount
            self._levels.append(self._level(own_keys, own_rows[events], captions.tokens[events], level_discount))

    def _history(self, captions: Captions, positions: np.ndarray) -> np.ndarray:
        """Each position's context, newest word first. The photo acts as one more, oldest word."""
        history = captions.contexts(positions, plain_distances(self._context))[:, ::-1]
        owners = np.searchsorted(captions.starts, positions, side="right") - 1
        return np.column_stack([history, captions.photos[owners]]) if self._by_photo else history

    def _level(self, keys: np.ndarray, rows: np.ndarray, targets: np.ndarray, discount: float | None) -> _Level:
        counts = sparse.csr_array((np.ones(len(rows)), (rows, targets)), (len(keys) + 1, self._words))
        discount = estimate_discount(counts.data) if discount is None else discount
        totals, kinds = counts.sum(axis=1).clip(1), np.diff(counts.indptr)
        counts.data = (counts.data - discount) / np.repeat(totals, kinds)
        return _Level(keys, counts, np.where(kinds, discount * kinds / totals, 1))

    def _terms(self, captions: Captions, positions: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Each level's row for each position, and the weights of the uniform floor and then of the levels."""
        rows = [np.zeros(len(positions), np.int64)]
        for level, column in zip(self._levels[1:], self._history(captions, positions).T, strict=True):
            rows.append(level.rows(rows[-1] * self._base + column))
        backoffs = [level.backoff[own] for level, own in zip(self._levels, rows, strict=True)]
        return rows, np.cumprod([np.ones(len(positions)), *backoffs[::-1]], axis=0)[::-1]

    def distributions(self, captions: Captions, positions: np.ndarray) -> np.ndarray:
        """P(w | context) for every word. Shape (positions, words)."""
        rows, weights = self._terms(captions, positions)
        unigram = self._levels[0].shares[[0]].toarray()[0] + self._levels[0].backoff[0] / (self._words - 1)
        unigram[START] = 0
        result = np.outer(weights[1].astype(np.float32), unigram.astype(np.float32))
        for level, own, weight in zip(self._levels[1:], rows[1:], weights[2:], strict=True):
            shares = level.shares[own]
            owners = np.repeat(np.arange(len(own)), np.diff(shares.indptr))
            result[owners, shares.indices] += shares.data * weight[owners]
        return result

    def log_probabilities(self, captions: Captions) -> np.ndarray:
        """Of each token that the captions have."""
        rows, weights = self._terms(captions, np.arange(len(captions.tokens)))
        shares = (level.shares[own, captions.tokens] for level, own in zip(self._levels, rows, strict=True))
        return np.log(weights[0] / (self._words - 1) + sum(s * w for s, w in zip(shares, weights[1:], strict=True)))
