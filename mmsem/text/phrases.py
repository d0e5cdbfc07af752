"""Target phrases: runs of tokens that count as one word."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mmsem.text.tokens import tokenize


class Phrases:
    """Finds phrases in a stream of type ids, leftmost and longest first.

    A token matches a phrase's word by its form or its lemma. Phrase i gets the id len(forms) + i.
    """

    def __init__(self, terms: Sequence[str], forms: Sequence[str], lemmas: Sequence[str]) -> None:
        spelt = zip(terms, tokenize([term.replace("_", " ") for term in terms]), strict=True)
        words_of = {term: words for term, words in spelt if len(words) > 1}
        self.terms = list(words_of)
        parts = {word: part for part, word in enumerate({w for words in words_of.values() for w in words}, 1)}
        self._ids = {tuple(map(parts.get, words)): len(forms) + i for i, words in enumerate(words_of.values())}
        self._longest = max(map(len, self._ids), default=1)
        self._base = len(parts) + 1
        self._openings = np.array([parts[words[0]] * self._base + parts[words[1]] for words in words_of.values()])
        pairs = zip(forms, lemmas, strict=True) if parts else []
        self._part_of = np.array([parts.get(form) or parts.get(lemma, 0) for form, lemma in pairs], np.int64)

    def join(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The same stream with each phrase as one id, wherever the blocks were cut."""
        if not self.terms:
            yield from blocks
            return
        rest = np.empty(0, np.uint32)
        for block in blocks:
            ids = np.concatenate([rest, block])
            joined, rest = self._join(ids, max(0, len(ids) - self._longest + 1))
            yield joined
        yield self._join(rest, len(rest))[0]

    def _join(self, ids: np.ndarray, settled: int) -> tuple[np.ndarray, np.ndarray]:
        """Join the phrases that start before `settled`. Returns the finished ids, and the rest."""
        parts, keep, free = self._part_of[ids], np.ones(len(ids), bool), 0
        starts = np.flatnonzero(parts[:-1][:settled])
        for start in starts[np.isin(parts[starts] * self._base + parts[starts + 1], self._openings)].tolist():
            ahead = tuple(parts[start : start + self._longest].tolist()) if start >= free else ()
            for length in range(len(ahead), 1, -1):
                if phrase := self._ids.get(ahead[:length]):
                    ids[start], free = phrase, start + length
                    keep[start + 1 : free] = False
                    break
        end = max(settled, free)
        return ids[:end][keep[:end]], ids[end:]
