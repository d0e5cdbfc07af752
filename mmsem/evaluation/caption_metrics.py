"""BLEU, CIDEr-D and ROUGE-L as the COCO caption benchmark defines them, on tokenised text."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Words = Sequence[str]
ORDERS = 4


@dataclass(frozen=True)
class _Grams:
    """One order's n-grams: a row for each distinct (sentence, n-gram)."""

    sentence: np.ndarray
    gram: np.ndarray
    count: np.ndarray
    # For references' rows, the row of the same n-gram in their candidate, or -1.
    partner: np.ndarray


class Comparison:
    """Candidates beside their references. Sentences are numbered candidates first."""

    def __init__(self, candidates: Sequence[Words], references: Sequence[Sequence[Words]]) -> None:
        self._candidates, self._references, self._size = candidates, references, len(candidates)
        sentences = [*candidates, *itertools.chain.from_iterable(references)]
        self._lengths = np.array([len(sentence) for sentence in sentences])
        self._item = np.r_[np.arange(self._size), np.repeat(np.arange(self._size), list(map(len, references)))]
        ids: dict[str, int] = {}
        words = np.array([ids.setdefault(word, len(ids)) for sentence in sentences for word in sentence], np.int64)
        owner, grams = np.repeat(np.arange(len(sentences)), self._lengths), words
        self._grams = []
        for order in range(ORDERS):
            if order:
                grams = np.unique(grams[:-1] * len(ids) + words[order:], return_inverse=True)[1]
            inside = owner[: len(grams)] == owner[order:]
            self._grams.append(self._tally(owner[order:][inside], grams[inside], max(1, len(words))))

    def _tally(self, sentence: np.ndarray, gram: np.ndarray, base: int) -> _Grams:
        keys, count = np.unique(sentence * base + gram, return_counts=True)
        sentence, gram = np.divmod(keys, base)
        wanted = self._item[sentence] * base + gram
        found = np.searchsorted(keys, wanted)  # Never past the row itself, as candidates come first.
        return _Grams(sentence, gram, count, np.where((keys[found] == wanted) & (sentence >= self._size), found, -1))

    def bleu_statistics(self) -> np.ndarray:
        """Per candidate: clipped matches and totals for each order, its length, and the closest reference's."""
        matches = []
        for grams in self._grams:
            allowed, shared = np.zeros_like(grams.count), grams.partner >= 0
            np.maximum.at(allowed, grams.partner[shared], grams.count[shared])
            matches.append(np.bincount(grams.sentence, np.minimum(allowed, grams.count), len(self._item))[: self._size])
        own, others, item = self._lengths[: self._size], self._lengths[self._size :], self._item[self._size :]
        closest = np.full(self._size, 2**62)
        np.minimum.at(closest, item, abs(others - own[item]) << 24 | others)
        return np.column_stack([*matches, *((own - order).clip(0) for order in range(ORDERS)), own, closest % 2**24])

    def cider(self) -> np.ndarray:
        """Per candidate. Document frequencies come from these references."""
        total, sentences = np.zeros(len(self._item)), len(self._item)
        for grams in self._grams:
            is_reference, base = grams.sentence >= self._size, int(grams.gram.max(initial=0)) + 1
            documents = np.unique((self._item[grams.sentence] * base + grams.gram)[is_reference]) % base
            weight = grams.count * np.log(self._size / np.bincount(documents, minlength=base).clip(1))[grams.gram]
            norms, shared = np.sqrt(np.bincount(grams.sentence, weight**2, sentences)), grams.partner >= 0
            overlap = np.minimum(weight[grams.partner[shared]], weight[shared]) * weight[shared]
            total += np.bincount(grams.sentence[shared], overlap, sentences) / (norms * norms[self._item]).clip(1e-30)
        bigrams = (self._lengths - 1).clip(0)
        total *= np.exp(-((bigrams - bigrams[self._item]) ** 2) / 72)
        return 10 / ORDERS * np.bincount(self._item, total) / (np.bincount(self._item) - 1)

    def rouge_l(self) -> np.ndarray:
        """Per candidate: F with β = 1.2, of the best precision and the best recall over its references."""
        scores = []
        for candidate, references in zip(self._candidates, self._references, strict=True):
            common = _common_lengths(candidate, references)
            precision = max(common) / max(1, len(candidate))
            recall = max(length / max(1, len(other)) for length, other in zip(common, references, strict=True))
            scores.append(2.44 * precision * recall / (recall + 1.44 * precision) if precision else 0.0)
        return np.array(scores)


def _common_lengths(candidate: Words, references: Sequence[Words]) -> list[int]:
    """Longest common subsequences, with a row of the table as the bits of one integer (Allison & Dix 1986)."""
    places: dict[str, int] = {}
    for place, word in enumerate(candidate):
        places[word] = places.get(word, 0) | 1 << place
    lengths = []
    for reference in references:
        row = 0
        for matches in filter(None, map(places.get, reference)):
            either = matches | row
            row = either & ~(either - (row << 1 | 1))
        lengths.append(row.bit_count())
    return lengths


def bleu(statistics: np.ndarray) -> np.ndarray:
    """BLEU-1 to BLEU-4 with the brevity penalty, along the last axis. Sum the statistics for corpus BLEU."""
    matches, totals, length, reference = np.split(statistics, [ORDERS, 2 * ORDERS, 2 * ORDERS + 1], axis=-1)
    precisions = np.cumprod(matches / totals.clip(1e-9), axis=-1) ** (1 / np.arange(1, ORDERS + 1))
    return precisions * np.exp((1 - reference / length.clip(1e-9)).clip(max=0))
