"""Rated pairs: a model's score is the rank correlation of its cosines with the ratings."""

from typing import Self

import numpy as np

from mmsem.datasets.benchmarks.kinds import Pairs
from mmsem.errors import MmsemError
from mmsem.evaluation import estimates
from mmsem.evaluation.judgements.base import LEAST_ITEMS, Measure
from mmsem.evaluation.judgements.similarity import Scorer, SimilarityJudgements
from mmsem.evaluation.statistics import mid_ranks, pearson, standard_ranks
from mmsem.matrices import inverse_root

_CONSTANT = 1e-6  # Cosines within this of each other differ only by rounding.


class PairJudgements(SimilarityJudgements):
    noun = "pairs"
    metric = "spearman"

    def __init__(self, pairs: Pairs) -> None:
        super().__init__([pairs.first, pairs.second], pairs.ratings[None], [pairs.heading or "rating"])
        self._pairs_rated = pairs

    @property
    def sides(self) -> list[tuple[int, int]]:
        return [(0, 1)]

    def select(self, keep: np.ndarray) -> Self:
        return type(self)(self._pairs_rated.select(keep))

    def answers(self, cosines: np.ndarray) -> np.ndarray:
        return cosines[0]

    def on_common_scale(self, answers: np.ndarray) -> np.ndarray:
        """Percentiles among all the pairs."""
        return mid_ranks(answers) / len(answers)

    def measures(self, predictions: np.ndarray, scored: np.ndarray, *, by_subject: bool = True) -> list[Measure]:
        column = self._pairs_rated.column
        reason = self.why_undefined(predictions[0], self.ratings[0], scored)
        if reason:
            return [Measure(metric, undefined=reason, column=column) for metric in ("spearman", "pearson")]
        linear = pearson(predictions[0, scored], self.ratings[0, scored])
        return [
            Measure("spearman", estimates.spearman(predictions[0], self.ratings[0], scored), column=column),
            Measure("pearson", estimates.untested(linear), column=column),
        ]

    def why_undefined(self, cosines: np.ndarray, ratings: np.ndarray, scored: np.ndarray) -> str | None:
        too_few = self.too_few(scored)
        if too_few:
            return too_few
        if np.ptp(ratings[scored]) == 0:
            return "the ratings are constant"
        if np.ptp(cosines[scored]) < _CONSTANT:
            return "the model's scores are constant"
        return None

    def require_variation(self) -> None:
        if np.ptp(self.tuning_target()) == 0:
            raise MmsemError("Cannot tune: the ratings of the covered pairs are constant.")

    def tuning_target(self) -> np.ndarray:
        return self.ratings[0]

    def scorer(self, training: np.ndarray) -> Scorer:
        """The correlation, within each mask, of a candidate's percentiles with the ratings' ranks in that mask.

        A candidate is thus ranked once, and not once for each round. With too few pairs, all candidates tie.
        """
        target = self.tuning_target()
        rating_ranks = np.zeros(training.shape, np.float32)
        for round_, mask in enumerate(training):
            if mask.sum() >= LEAST_ITEMS:
                rating_ranks[round_, mask] = standard_ranks(target[mask])
        members = training.T.astype(np.float32)
        sizes = members.sum(axis=0).clip(1)

        def score(answers: np.ndarray) -> np.ndarray:
            ranks = np.array([self.on_common_scale(candidate) - 0.5 for candidate in answers], np.float32)
            squared_deviations = ranks**2 @ members - (ranks @ members) ** 2 / sizes
            return (ranks @ rating_ranks.T) * inverse_root(squared_deviations)

        return score
