"""Choosing the rows and columns from the words of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources

import numpy as np

from mmsem.errors import MmsemError
from mmsem.settings import Count
from mmsem.text.types import TypeTable
from mmsem.words import split_suffix

DROPPED, BOUNDARY = -1, -2


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # Most frequent first; the first `contexts` of them are the columns.
    frequencies: np.ndarray
    contexts: int
    rows: np.ndarray  # The words that get rows.
    of_type: np.ndarray  # Each type's word, or DROPPED or BOUNDARY.


def english_stop_words() -> list[str]:
    return resources.files("mmsem.text").joinpath("stop_words_english.txt").read_text("utf-8").split()


def choose_vocabulary(
    names: list[str],
    counts: np.ndarray,
    settings: Count,
    targets: Sequence[str],
    stop_words: set[str],
    quotas: dict[str, int],
) -> Vocabulary:
    """`names` gives each type's word, or "" to drop it; `counts` gives each type's tokens."""
    table = TypeTable()
    word_of = table.add_lines("\n".join([*names, *targets, ""]).encode())
    spelling = np.empty(len(table), object)
    spelling[word_of] = [*names, *targets]
    totals = np.bincount(word_of[: len(names)], counts, len(table)).astype(np.int64)
    totals[0] = 0
    listed = _listed(spelling, word_of[len(names) :], totals, suffixes=settings.pos_suffix or bool(quotas))
    size = max(settings.contexts, settings.max_words)
    # Only words that can make the cut are sorted by spelling. With suffixes, a stop word has up to 5 forms.
    least = np.sort(totals)[-min(len(totals), size + 5 * len(stop_words))] if not quotas else 0
    frequent = _by_frequency(np.flatnonzero(totals >= max(least, settings.min_count)), spelling, totals)
    frequent = [word for word in frequent if word in listed or split_suffix(spelling[word])[0] not in stop_words]
    frequent = _within_quotas(frequent, spelling, quotas)[:size]
    if not frequent:
        raise MmsemError(
            f"No word occurs {settings.min_count} times or more among the corpus's {totals.sum():,} tokens, "
            "stop words aside. Lower --min-count, or give more text."
        )
    chosen = np.array(frequent + _by_frequency(np.array(list(listed - set(frequent)), int), spelling, totals))
    is_row = np.isin(chosen, list(listed))
    is_row[: min(settings.max_words, len(frequent))] = True
    place = np.full(len(table), DROPPED, np.int32)
    place[chosen] = np.arange(len(chosen))
    of_type = place[word_of[: len(names)]]
    of_type[0] = BOUNDARY
    contexts = min(settings.contexts, len(frequent))
    return Vocabulary(spelling[chosen].tolist(), totals[chosen], contexts, np.flatnonzero(is_row), of_type)


def _listed(spelling: np.ndarray, targets: np.ndarray, totals: np.ndarray, *, suffixes: bool) -> set[int]:
    """The targets' words. With suffixes, a bare target stands for the word under every part of speech."""
    if not suffixes:
        return set(targets.tolist())
    wanted = set(spelling[targets])
    tagged = {word for word in np.flatnonzero(totals).tolist() if split_suffix(spelling[word])[0] in wanted}
    met = {split_suffix(spelling[word])[0] for word in tagged}
    return tagged | {word for word in targets.tolist() if spelling[word] not in met}


def _by_frequency(words: np.ndarray, spelling: np.ndarray, totals: np.ndarray) -> list[int]:
    """Ties go by spelling, so the order does not depend on how the corpus was cut."""
    alphabetical = np.array(sorted(words.tolist(), key=spelling.__getitem__), np.int64)
    return alphabetical[np.argsort(-totals[alphabetical], kind="stable")].tolist()


def _within_quotas(words: list[int], spelling: np.ndarray, quotas: dict[str, int]) -> list[int]:
    if not quotas:
        return words
    left, kept = dict(quotas), []
    for word in words:
        if left.get(pos := split_suffix(spelling[word])[1], 0) > 0:
            left[pos] -= 1
            kept.append(word)
    return kept
