"""Choosing the rows and columns from the words of a corpus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mmsem.errors import MmsemError
from mmsem.text.rules import VocabularyRule
from mmsem.text.type_table import TypeTable
from mmsem.word_classes import WORD_CLASSES
from mmsem.words import split_suffix, without_sense

DROPPED = -1
BOUNDARY = -2
_FORMS_PER_STOP_WORD = 1 + len(WORD_CLASSES)  # Bare, and with each suffix.


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # Most frequent first; the first `contexts` of them are the columns.
    frequencies: np.ndarray
    contexts: int
    rows: np.ndarray  # The words that get rows.
    of_type: np.ndarray  # Each type's word, or DROPPED or BOUNDARY.


@dataclass(frozen=True)
class _Candidates:
    """Every distinct word of the corpus and the targets. Candidate 0 is the empty word."""

    spellings: np.ndarray  # Of str.
    frequencies: np.ndarray
    of_type: np.ndarray  # Each type's candidate.
    of_target: np.ndarray

    def stem(self, candidate: int) -> str:
        return split_suffix(self.spellings[candidate])[0]

    def pos(self, candidate: int) -> str:
        return split_suffix(self.spellings[candidate])[1]

    def by_frequency(self, candidates: list[int]) -> list[int]:
        """Ties go by spelling, so the order does not depend on how the corpus was cut."""
        alphabetical = np.array(sorted(candidates, key=self.spellings.__getitem__), np.int64)
        order = np.argsort(-self.frequencies[alphabetical], kind="stable")
        return alphabetical[order].tolist()


def choose_vocabulary(words: list[str], counts: np.ndarray, rule: VocabularyRule, *, suffixes: bool) -> Vocabulary:
    """The most frequent words, then the other targets.

    `words` gives each type's word, or "" to drop it, and `counts` gives each type's tokens.
    With `suffixes`, words end in their part of speech, as dog-n does.
    """
    candidates = _candidates(words, counts, rule.targets)
    targets = _suffixed_targets(candidates) if suffixes else set(candidates.of_target.tolist())
    targets -= _unseen_senses(candidates, targets)
    frequent = _most_frequent(candidates, targets, rule)
    rare_targets = candidates.by_frequency(list(targets - set(frequent)))
    chosen = np.array(frequent + rare_targets)
    is_row = np.isin(chosen, list(targets))
    is_row[: min(rule.max_words, len(frequent))] = True
    return Vocabulary(
        words=candidates.spellings[chosen].tolist(),
        frequencies=candidates.frequencies[chosen],
        contexts=min(rule.contexts, len(frequent)),
        rows=np.flatnonzero(is_row),
        of_type=_word_of_type(candidates, chosen),
    )


def _candidates(words: list[str], counts: np.ndarray, targets: Sequence[str]) -> _Candidates:
    table = TypeTable(len(words))  # Much faster and smaller than a dict, for millions of words.
    ids = table.add_lines("\n".join([*words, *targets, ""]).encode())
    of_type, of_target = np.split(ids, [len(words)])
    spellings = np.empty(len(table), object)
    spellings[ids] = [*words, *targets]
    frequencies = np.bincount(of_type, weights=counts, minlength=len(table)).astype(np.int64)
    frequencies[0] = 0  # Boundaries and dropped types.
    return _Candidates(spellings, frequencies, of_type, of_target)


def _suffixed_targets(candidates: _Candidates) -> set[int]:
    """A bare target stands for the word under every part of speech, or for itself if there is no such word."""
    wanted = set(candidates.spellings[candidates.of_target])
    occurring = np.flatnonzero(candidates.frequencies).tolist()
    matches = {word for word in occurring if candidates.stem(word) in wanted}
    matched_stems = {candidates.stem(word) for word in matches}
    unmatched = {word for word in candidates.of_target.tolist() if candidates.spellings[word] not in matched_stems}
    return matches | unmatched


def _unseen_senses(candidates: _Candidates, targets: set[int]) -> set[int]:
    """An empty row for bat1 would keep look-up from finding bat."""
    return {word for word in targets if not candidates.frequencies[word] and without_sense(candidates.spellings[word])}


def _most_frequent(candidates: _Candidates, targets: set[int], rule: VocabularyRule) -> list[int]:
    """The candidates that earn a row or a column by their frequency."""
    size = max(rule.contexts, rule.max_words)
    cutoff = _frequency_cutoff(candidates.frequencies, size, rule)
    words = candidates.by_frequency(np.flatnonzero(candidates.frequencies >= cutoff).tolist())
    # A stop word can come this far as another form's lemma, or under a suffix.
    words = [word for word in words if word in targets or candidates.stem(word) not in rule.stop_words]
    if rule.quotas:
        words = _within_quotas(words, candidates, rule.quotas)
    if not words:
        raise MmsemError(
            f"No word occurs {rule.min_count} times or more among the corpus's {candidates.frequencies.sum():,} "
            "tokens, stop words aside. Lower --min-count, or give more text."
        )
    return words[:size]


def _frequency_cutoff(frequencies: np.ndarray, size: int, rule: VocabularyRule) -> int:
    """No rarer word can be among the `size` chosen, so the rest need not be sorted by spelling, which is slow."""
    if rule.quotas:  # A rare part of speech may fill its quota from far down the list.
        return rule.min_count
    last_rank = min(len(frequencies), size + _FORMS_PER_STOP_WORD * len(rule.stop_words))
    return max(int(np.sort(frequencies)[-last_rank]), rule.min_count)


def _within_quotas(words: list[int], candidates: _Candidates, quotas: Mapping[str, int]) -> list[int]:
    places_left = dict(quotas)
    kept = []
    for word in words:
        pos = candidates.pos(word)
        if places_left.get(pos, 0) > 0:
            places_left[pos] -= 1
            kept.append(word)
    return kept


def _word_of_type(candidates: _Candidates, chosen: np.ndarray) -> np.ndarray:
    word_of_candidate = np.full(len(candidates.spellings), DROPPED, np.int32)
    word_of_candidate[chosen] = np.arange(len(chosen))
    word_of_type = word_of_candidate[candidates.of_type]
    word_of_type[0] = BOUNDARY
    return word_of_type
