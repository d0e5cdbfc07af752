"""Scores with their standard errors, allowing for the words that items share and for the subjects who rated them.

A model's errors belong to words, and a word recurs in many items, so the items are not independent. The variance here
is cluster-robust in each of an item's words (Aronow, Samii & Assenova 2015). It needs no resampling.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmsem.evaluation.statistics import Interval, mid_ranks

_TAIL = 0.025  # On each side of a 95% interval.
ROUNDING = 1e-6  # A smaller difference between two scores is float32's rounding.


@dataclass(frozen=True)
class Estimate:
    """A score, and each item's influence on it: to first order, how much its being in the sample moves the score."""

    by_subject: np.ndarray  # (subjects,). Ratings that are not by subject count as one subject's.
    influences: np.ndarray  # (subjects, items). Each row sums to 0.

    @property
    def value(self) -> float:
        return float(self.by_subject.mean())

    def is_comparable_with(self, other: Estimate) -> bool:
        """Whether both can be tested, on the same subjects."""
        return self.influences.size > 0 and self.influences.shape == other.influences.shape

    def __sub__(self, other: Estimate) -> Estimate:
        differences = self.by_subject - other.by_subject
        return Estimate(np.where(abs(differences) < ROUNDING, 0.0, differences), self.influences - other.influences)


def mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    """Of scores on the same items and subjects."""
    by_subject = np.mean([estimate.by_subject for estimate in estimates], axis=0)
    influences = sum((estimate.influences for estimate in estimates[1:]), estimates[0].influences)
    return Estimate(by_subject, influences / len(estimates))


def over_subjects(estimates: Sequence[Estimate]) -> Estimate:
    """The group's score, which is the mean of its subjects'."""
    by_subject = np.concatenate([estimate.by_subject for estimate in estimates])
    return Estimate(by_subject, np.concatenate([estimate.influences for estimate in estimates]))


def _estimate(value: float, influences: np.ndarray, scored: np.ndarray) -> Estimate:
    """The items that are not scored have no influence."""
    all_items = np.zeros((1, len(scored)))
    all_items[0, scored] = influences
    return Estimate(np.array([value]), all_items)


def untested(value: float) -> Estimate:
    """A score that is given with no interval and no test."""
    return Estimate(np.array([value]), np.empty((1, 0)))


def mean(values: np.ndarray, scored: np.ndarray) -> Estimate:
    chosen = values[scored]
    value = chosen.mean(dtype=float)
    return _estimate(value, (chosen - value) / len(chosen), scored)


def spearman(predictions: np.ndarray, ratings: np.ndarray, scored: np.ndarray) -> Estimate:
    """For standardised ranks x and g of N items, ρ = Σxg / N, and an item's influence is (xg - ρ(x² + g²)/2) / N.

    An item also raises the ranks of the items above it, which adds a term for each of the two rankings.
    """
    predicted = mid_ranks(predictions[scored])
    rated = mid_ranks(ratings[scored])
    x = _standardised(predicted)
    g = _standardised(rated)
    rho = float((x * g).mean())
    direct = x * g - rho * (x**2 + g**2) / 2
    through_ranks = _through_ranks(predicted, g - rho * x) + _through_ranks(rated, x - rho * g)
    return _estimate(rho, (direct + through_ranks) / len(x), scored)


def _through_ranks(ranks: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """For each item, the summed slopes of those ranked above it and half of those tied with it. Centred."""
    levels = np.rint(2 * ranks).astype(np.int64)  # Mid-ranks are whole or halves.
    at_level = np.bincount(levels, slopes)
    above = at_level.sum() - at_level.cumsum() + at_level / 2
    effects = above[levels] / (ranks.std() or 1)
    return effects - effects.mean()


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def r_squared(predictions: np.ndarray, ratings: np.ndarray, scored: np.ndarray) -> Estimate:
    """R² = 1 - Σe² / Σd², for errors e and deviations d from the mean rating."""
    errors = (predictions[scored] - ratings[scored]) ** 2
    deviations = (ratings[scored] - ratings[scored].mean()) ** 2
    unexplained = errors.sum() / deviations.sum()
    return _estimate(1 - unexplained, (unexplained * deviations - errors) / deviations.sum(), scored)


class StandardError(NamedTuple):
    size: float
    freedom: float  # The degrees of freedom of Student's t.

    @property
    def half_width(self) -> float:
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 1 - _TAIL)) * self.size

    def interval(self, value: float) -> Interval:
        return Interval(value - self.half_width, value + self.half_width)

    def correlation_interval(self, correlation: float) -> Interval:
        """On Fisher's z = atanh(ρ), where the error is nearer to normal, and which keeps it between -1 and 1."""
        if abs(correlation) > 1 - ROUNDING:
            return Interval(correlation, correlation)
        z = math.atanh(correlation)
        half_width = self.half_width / (1 - correlation**2)
        return Interval(math.tanh(z - half_width), math.tanh(z + half_width))

    def p(self, difference: float) -> float:
        """Two-tailed, against no difference."""
        from scipy.special import stdtr

        if abs(difference) < ROUNDING:
            return 1.0
        return float(2 * stdtr(self.freedom, -abs(difference) / max(self.size, ROUNDING)))


class Sample:
    """The items that were scored, as a sample of the words that could have been."""

    def __init__(self, words: np.ndarray, scored: np.ndarray) -> None:
        """`words` is (k, items): a number for each of an item's one, two or three words."""
        self._scored = scored
        words = np.sort(words[:, scored], axis=0)
        self._groups = [_groups(words, size) for size in range(1, len(words) + 1)]
        distinct_words = int(self._groups[0].max(initial=-1)) + 1
        distinct_items = int(self._groups[-1].max(initial=-1)) + 1
        self.units = min(distinct_words, distinct_items)  # Items that share no word are the units themselves.
        self._words = distinct_words
        # Influences are centred on this sample, so the variance loses the share of item pairs that have a word in
        # common. For items of k words among n, that is about (k² - 1) / n.
        self._lost_words = max(1, len(words) ** 2 - 1)

    def unit_name(self, items: str) -> str:
        """What counts as independent: the words, or the items themselves if there are fewer of those."""
        return "words" if self.units == self._words else items

    def standard_error(self, estimate: Estimate) -> StandardError | None:
        """None if there are too few words to tell."""
        if not estimate.influences.size or self.units < 2 or self._words <= self._lost_words:
            return None
        influences = estimate.influences[:, self._scored]
        group_influences = influences.mean(axis=0)
        of_words = self._variance(group_influences)
        subjects = len(influences)
        if subjects == 1:
            return StandardError(math.sqrt(of_words), self.units - 1)

        # Each subject's noise on these very words is in both variances, and must count once (Schütt et al. 2023).
        of_subjects = float(estimate.by_subject.var(ddof=1)) / subjects
        shared = sum(self._variance(row - group_influences) for row in influences) / (subjects * (subjects - 1))
        of_subjects_alone = max(0.0, of_subjects - min(shared, of_words))
        variance = of_words + of_subjects_alone
        # Welch and Satterthwaite's degrees of freedom for a sum of variances.
        spread = of_words**2 / (self.units - 1) + of_subjects_alone**2 / (subjects - 1)
        return StandardError(math.sqrt(variance), variance**2 / spread if spread else self.units - 1)

    def _variance(self, influences: np.ndarray) -> float:
        """The sum of dᵢdⱼ over all items i and j that share a word, by inclusion and exclusion.

        For pairs that is Σs² - Σd², where s sums the influences d of a word's pairs. It is at least what independent
        items would give, and is then raised by n / (n - 3).
        """
        squares = [_summed_squares(groups, influences) for groups in self._groups]
        clustered = sum(square * (-1) ** index for index, square in enumerate(squares))
        return max(clustered, squares[-1]) * self._words / (self._words - self._lost_words)


def _groups(words: np.ndarray, size: int) -> np.ndarray:
    """A number for each set of `size` words that occur in an item together. Shape (sets in an item, items)."""
    base = int(words.max(initial=0)) + 1
    keys = []
    for places in itertools.combinations(range(len(words)), size):
        key = np.zeros(words.shape[1], np.int64)
        for place in places:
            key = key * base + words[place]
        keys.append(key)
    _, groups = np.unique(keys, return_inverse=True)
    return groups.reshape(len(keys), -1)


def _summed_squares(groups: np.ndarray, influences: np.ndarray) -> float:
    sums = np.bincount(groups.ravel(), np.tile(influences, len(groups)))
    return float(sums @ sums)
