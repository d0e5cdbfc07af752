"""Captions as text, as words and as token ids, and the contexts that predict each token."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmsem.matrices import Matrix

SPECIAL = ["<s>", "</s>", "<unk>"]  # Every vocabulary begins with these.
START = 0
END = 1
UNKNOWN = 2
_MIN_COUNT = 5  # As in published caption models.
_SMALL_DATA_MIN_COUNT = 3
_MOST_UNKNOWN = 0.05  # A share of the tokens.


@dataclass(frozen=True)
class CaptionedPhotos:
    captions: Sequence[Sequence[str]]  # For each photo, the text of its one or more captions.
    features: Matrix  # A row for each photo, as the extractor gave it.

    def __len__(self) -> int:
        return len(self.captions)


def tokenize_captions(by_photo: Sequence[Sequence[str]]) -> list[list[list[str]]]:
    """For each photo, each caption's words."""
    from mmsem.text.tokens import tokenize  # It loads numba.

    tokenized = iter(tokenize(list(itertools.chain.from_iterable(by_photo))))
    return [list(itertools.islice(tokenized, len(captions))) for captions in by_photo]


def usual_min_count(counts: Counter[str]) -> int:
    """A caption cannot be written past an unknown word, so a small data set must keep rarer ones."""
    lost = sum(count for count in counts.values() if count < _MIN_COUNT)
    return _MIN_COUNT if lost <= _MOST_UNKNOWN * counts.total() else _SMALL_DATA_MIN_COUNT


def choose_words(counts: Counter[str], min_count: int) -> list[str]:
    """The vocabulary: the special tokens, then the words from the most frequent down."""
    frequent = [word for word, count in counts.items() if count >= min_count]
    return SPECIAL + sorted(frequent, key=lambda word: (-counts[word], word))


@dataclass(frozen=True)
class Captions:
    """Captions as token ids. A token's position is its index in `tokens`; its place counts from its caption's start."""

    tokens: np.ndarray  # All captions in a row, each closed by END.
    photos: np.ndarray  # Each caption's photo.

    @classmethod
    def encode(cls, by_photo: Sequence[Sequence[list[str]]], words: list[str]) -> Captions:
        ids = {word: index for index, word in enumerate(words)}
        tokens = []
        for caption in itertools.chain.from_iterable(by_photo):
            tokens += [ids.get(word, UNKNOWN) for word in caption]
            tokens.append(END)
        captions_per_photo = [len(captions) for captions in by_photo]
        photos = np.repeat(np.arange(len(by_photo)), captions_per_photo)
        return cls(np.array(tokens, np.int64), photos)

    @classmethod
    def without_photos(cls, tokens: np.ndarray) -> Captions:
        """For a model of the text alone."""
        count = np.count_nonzero(tokens == END)
        return cls(tokens.astype(np.int64), np.zeros(count, np.int64))

    def __len__(self) -> int:
        return len(self.photos)

    @cached_property
    def lengths(self) -> np.ndarray:
        """Each caption's number of tokens, END included."""
        return np.diff(np.flatnonzero(self.tokens == END), prepend=-1)

    @cached_property
    def starts(self) -> np.ndarray:
        """The position of each caption's first token."""
        return self.lengths.cumsum() - self.lengths

    @cached_property
    def places(self) -> np.ndarray:
        """Each token's place in its caption."""
        return np.arange(len(self.tokens)) - np.repeat(self.starts, self.lengths)

    def positions(self, captions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The positions of these captions' tokens, and each token's owner, as an index into `captions`."""
        lengths = self.lengths[captions]
        owners = np.repeat(np.arange(len(captions)), lengths)
        tokens_before = lengths.cumsum() - lengths
        places = np.arange(len(owners)) - tokens_before[owners]
        return self.starts[captions][owners] + places, owners

    def contexts(self, positions: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """The tokens at these distances before each position, or START before the caption. Shape (n, context)."""
        inside = distances <= self.places[positions, None]
        earlier = np.maximum(positions[:, None] - distances, 0)
        return np.where(inside, self.tokens[earlier], START)


@dataclass(frozen=True)
class Split:
    captions: Captions
    features: np.ndarray  # (photos, features), standardised


def plain_distances(context: int) -> np.ndarray:
    """The distances of an n-gram that skips nothing, oldest word first."""
    return np.arange(context, 0, -1)
