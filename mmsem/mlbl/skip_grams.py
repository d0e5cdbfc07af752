"""Contexts with gaps, which give the model more varied examples than the captions' own n-grams."""

import itertools
from typing import NamedTuple

import numpy as np


class Examples(NamedTuple):
    tokens: np.ndarray  # (examples,): which of the given tokens each one predicts.
    is_kept: np.ndarray  # (examples, context + skips): the words of its window that it has, oldest first.


class SkipGrams:
    """The n-grams of a padded caption that skip at most `skips` tokens in all (Guthrie et al. 2006).

    The plain n-gram is among them. A word stays at its true distance, so a skip leaves a gap in a wider window.
    """

    def __init__(self, context: int, skips: int) -> None:
        self._context = context
        self.window = context + skips
        choices = itertools.combinations(range(1, self.window + 1), context)
        # Shortest reach first, so those that fit a place in a caption are the first few.
        distances = np.array(sorted(choices, key=max))
        self._reaches = distances.max(axis=1)
        self._is_kept = np.zeros((len(distances), self.window), bool)
        np.put_along_axis(self._is_kept, self.window - distances, True, axis=1)

    def examples(self, places: np.ndarray) -> Examples:
        """For tokens at these places, every skip-gram that stays within the caption and its `context` start tokens."""
        available = np.searchsorted(self._reaches, places + self._context, side="right")
        tokens = np.repeat(np.arange(len(places)), available)
        examples_before = available.cumsum() - available
        choices = np.arange(len(tokens)) - examples_before[tokens]
        return Examples(tokens, self._is_kept[choices])
