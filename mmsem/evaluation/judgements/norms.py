"""Word norms: how well a ridge regression from a model's vectors predicts the ratings of words it has not seen."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

import numpy as np

from mmsem.datasets.benchmarks.kinds import Norms
from mmsem.errors import MmsemError
from mmsem.evaluation import estimates
from mmsem.evaluation.folds import DEFAULT_FOLDS, Folds
from mmsem.evaluation.judgements.base import LEAST_ITEMS, Judgements, Measure
from mmsem.matrices import Matrix, is_sparse, unit
from mmsem.semantics.fusion import FusedTable, Fusion, Mixture
from mmsem.semantics.tuning import Candidates
from mmsem.space import MISSING, Space

if TYPE_CHECKING:
    from sklearn.linear_model import RidgeCV

PENALTIES = np.logspace(-3, 3, 13)  # For vectors of unit length.
_LEAST_WEIGHT_STEP = 0.25  # Each candidate costs a regression for each fold, and nearby weights predict alike.
_MAX_SPARSE_WORDS = 10_000  # The regression then works on a matrix of every word against every other.
_METRICS = {"r2": estimates.r_squared, "spearman": estimates.spearman}


class NormJudgements(Judgements):
    noun = "words"
    metric = "r2"

    def __init__(self, norms: Norms) -> None:
        super().__init__([norms.words], norms.values, norms.columns)
        self._norms = norms

    def select(self, keep: np.ndarray) -> Self:
        return type(self)(self._norms.select(keep))

    def predict(self, space: Space, rows: np.ndarray, seed: int) -> np.ndarray:
        covered = rows[0] != MISSING
        vectors = unit(space.vectors[rows[0, covered]])
        if is_sparse(vectors) and covered.sum() > _MAX_SPARSE_WORDS:
            raise MmsemError(
                f"Predicting norms from a sparse space is limited to {_MAX_SPARSE_WORDS:,} words. "
                "Run `mmsem reduce` on it first."
            )
        folds = Folds.deal(self.word_ids[:, covered], DEFAULT_FOLDS, seed)
        ratings = self.ratings[:, covered]
        held_out = np.full(ratings.shape, np.nan)
        for round_, training in enumerate(folds.training):
            held_out[:, folds.test(round_)] = _regress(vectors, ratings, training, folds.test(round_))
        predictions = np.full(self.ratings.shape, np.nan)
        predictions[:, covered] = held_out
        return predictions

    def measures(self, predictions: np.ndarray, scored: np.ndarray, *, by_subject: bool = True) -> list[Measure]:
        """With several columns, their means come first."""
        by_column = [
            self._measure(metric, predictions, column, scored)
            for column in range(len(self.columns))
            for metric in _METRICS
        ]
        if len(self.columns) == 1:
            return [Measure(measure.metric, measure.estimate, measure.undefined) for measure in by_column]
        return [*(_mean_measure(metric, by_column) for metric in _METRICS), *by_column]

    def _measure(self, metric: str, predictions: np.ndarray, column: int, scored: np.ndarray) -> Measure:
        ratings = self.ratings[column]
        rated = scored & np.isfinite(ratings) & np.isfinite(predictions[column])
        reason = self.too_few(rated)
        if reason is None and np.ptp(ratings[rated]) == 0:
            reason = "the ratings are constant"
        estimate = None if reason else _METRICS[metric](predictions[column], ratings, rated)
        return Measure(metric, estimate, reason, column=self.columns[column])

    def candidates(self, mixture: Mixture, weight_step: float) -> list[Fusion]:
        """The regression's penalty does what a lower rank would, so only the weight is tuned."""
        return Candidates(max(weight_step, _LEAST_WEIGHT_STEP), "score", "full").grid(mixture)

    def training_scores(
        self, mixture: Mixture, fusions: list[Fusion], rows: np.ndarray, training: np.ndarray
    ) -> np.ndarray:
        """The mean leave-one-out R², of the largest set of columns that rate the same words."""
        columns = max(_columns_alike(self.ratings), key=len)
        is_rated = np.isfinite(self.ratings[columns[0]])
        scores = np.zeros((len(fusions), len(training)))
        if len(fusions) == 1:  # There is nothing to choose.
            return scores
        for candidate, fusion in enumerate(fusions):
            vectors = unit(FusedTable(mixture, fusion)[rows[0]])
            for round_, mask in enumerate(training & is_rated):
                if mask.sum() >= LEAST_ITEMS:
                    scores[candidate, round_] = _leave_one_out(vectors[mask], self.ratings[columns][:, mask].T)
        return scores

    def held_out_predictions(
        self, mixture: Mixture, choices: Mapping[int, Fusion], rows: np.ndarray, folds: Folds
    ) -> np.ndarray:
        predictions = np.full(self.ratings.shape, np.nan)
        for round_, fusion in choices.items():
            vectors = unit(FusedTable(mixture, fusion)[rows[0]])
            is_test = folds.test(round_)
            predictions[:, is_test] = _regress(vectors, self.ratings, folds.training[round_], is_test)
        return predictions


def _mean_measure(metric: str, by_column: list[Measure]) -> Measure:
    defined = [measure.estimate for measure in by_column if measure.metric == metric and measure.estimate]
    if not defined:
        return Measure(metric, undefined=by_column[0].undefined)
    return Measure(metric, estimates.mean_estimate(defined))


def _columns_alike(ratings: np.ndarray) -> list[np.ndarray]:
    """The columns, grouped by which words they rate. Each group takes one regression."""
    _, groups = np.unique(np.isfinite(ratings), axis=0, return_inverse=True)
    return [np.flatnonzero(groups == group) for group in np.unique(groups)]


def _regress(vectors: Matrix, ratings: np.ndarray, training: np.ndarray, test: np.ndarray) -> np.ndarray:
    """(columns, test words). NaN for a column that has too few words to learn from."""
    predictions = np.full((len(ratings), test.sum()), np.nan)
    for columns in _columns_alike(ratings):
        rated = training & np.isfinite(ratings[columns[0]])
        if rated.sum() >= LEAST_ITEMS:
            ridge = _fit(vectors[rated], ratings[columns][:, rated].T)
            predictions[columns] = ridge.predict(vectors[test].astype(float)).reshape(test.sum(), -1).T
    return predictions


def _leave_one_out(vectors: Matrix, ratings: np.ndarray) -> float:
    mean_squared_errors = -_fit(vectors, ratings).best_score_
    variances = ratings.var(axis=0)
    return float(np.mean(1 - mean_squared_errors / np.where(variances > 0, variances, np.inf)))


def _fit(vectors: Matrix, ratings: np.ndarray) -> RidgeCV:
    """Each column's penalty is the one with the least leave-one-out error. `ratings` is (words, columns)."""
    from sklearn.linear_model import RidgeCV

    return RidgeCV(PENALTIES, alpha_per_target=True).fit(vectors.astype(float), ratings)
