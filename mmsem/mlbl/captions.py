"""Captions as token ids, and the contexts that predict each token."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

START, END, UNKNOWN = range(3)
SPECIAL = ["<s>", "</s>", "<unk>"]


def choose_words(captions: Iterable[list[str]], min_count: int) -> list[str]:
    counts = Counter(itertools.chain.from_iterable(captions))
    return SPECIAL + sorted((word for word in counts if counts[word] >= min_count), key=lambda w: (-counts[w], w))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """range(start, start + length) for each, one after another."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


@dataclass(frozen=True)
class Captions:
    tokens: np.ndarray  # All captions in a row, each closed by END.
    photos: np.ndarray  # Each caption's photo.

    @classmethod
    def encode(cls, by_photo: Sequence[Sequence[list[str]]], words: list[str]) -> "Captions":
        ids = {word: index for index, word in enumerate(words)}
        captions = itertools.chain.from_iterable(by_photo)
        tokens = [token for caption in captions for token in (*(ids.get(word, UNKNOWN) for word in caption), END)]
        return cls(np.array(tokens, np.int64), np.repeat(np.arange(len(by_photo)), list(map(len, by_photo))))

    def __len__(self) -> int:
        return len(self.photos)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(np.flatnonzero(self.tokens == END), prepend=-1)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def places(self) -> np.ndarray:
        """Each token's place in its caption."""
        return np.arange(len(self.tokens)) - np.repeat(self.starts, self.lengths)

    def positions(self, captions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the tokens of these captions are, and to which of them each belongs."""
        lengths = self.lengths[captions]
        return ranges(self.starts[captions], lengths), np.repeat(np.arange(len(captions)), lengths)

    def contexts(self, positions: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """The tokens at these distances before each position, or START before the caption. Shape (n, context)."""
        inside = distances <= self.places[positions, None]
        return np.where(inside, self.tokens[np.maximum(positions[:, None] - distances, 0)], START)


def plain_distances(context: int) -> np.ndarray:
    """Oldest word first."""
    return np.arange(context, 0, -1)


class SkipGrams:
    """The n-grams of a padded caption that skip at most `skips` tokens in all (Guthrie et al. 2006)."""

    def __init__(self, context: int, skips: int) -> None:
        choices = itertools.combinations(range(1, context + skips + 1), context)
        # Shortest reach first, so those that fit a place in a caption are the first few.
        self.distances = np.array(sorted(choices, key=max))[:, ::-1]
        self._context = context

    def available(self, places: np.ndarray) -> np.ndarray:
        """How many of `distances` stay within the caption and its `context` start tokens."""
        return np.searchsorted(self.distances[:, 0], places + self._context, side="right")

    def draw(self, places: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One skip-gram per token, so that an epoch has as many updates as with plain n-grams."""
        return self.distances[random.integers(self.available(places))]
