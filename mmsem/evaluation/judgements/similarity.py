"""Judgements that a model answers with the cosines of pairs of words."""

import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from mmsem.evaluation.folds import Folds
from mmsem.evaluation.judgements.base import Judgements
from mmsem.semantics.fusion import Fusion, Mixture
from mmsem.semantics.tuning import Pairs, fused_cosines
from mmsem.space import Space

# From the answers of some candidates, (candidates, items), to their scores, (candidates, rounds).
Scorer = Callable[[np.ndarray], np.ndarray]
_BATCH_VALUES = 2**22  # Candidates are scored together, in one matrix product, while their answers fit in this.


class SimilarityJudgements(Judgements):
    @abstractmethod
    def answers(self, cosines: np.ndarray) -> np.ndarray:
        """From (sides, items) to a model's answer to each item."""

    @abstractmethod
    def scorer(self, training: np.ndarray) -> Scorer:
        """For the items of each mask in `training`."""

    def on_common_scale(self, answers: np.ndarray) -> np.ndarray:
        """So that the answers of different fusions can be pooled."""
        return answers

    def predict(self, space: Space, rows: np.ndarray, seed: int) -> np.ndarray:
        cosines = space.cosines(*self._pairs(rows))
        return self.answers(cosines.reshape(len(self.sides), -1))[None]

    def training_scores(
        self, mixture: Mixture, fusions: list[Fusion], rows: np.ndarray, training: np.ndarray
    ) -> np.ndarray:
        return self.scores_of(fused_cosines(mixture, fusions, self.pairs(rows)), self.scorer(training))

    def pairs(self, rows: np.ndarray) -> Pairs:
        """Those whose cosines answer the items."""
        return Pairs.of(*self._pairs(rows))

    def scores_of(self, cosines: Iterable[np.ndarray], score: Scorer) -> np.ndarray:
        """(candidates, rounds), from each candidate's cosines for `pairs`."""
        answers = self._answers_to(cosines)
        batch_size = max(1, _BATCH_VALUES // len(self))
        batches = itertools.batched(answers, batch_size, strict=False)
        return np.concatenate([score(np.array(batch, np.float32)) for batch in batches])

    def held_out_predictions(
        self, mixture: Mixture, choices: Mapping[int, Fusion], rows: np.ndarray, folds: Folds
    ) -> np.ndarray:
        fusions = sorted(dict.fromkeys(choices.values()), key=lambda fusion: str(fusion.rank))
        predictions = np.full((1, len(self)), np.nan)
        by_fusion = self._answers_to(fused_cosines(mixture, fusions, self.pairs(rows)))
        for fusion, answers in zip(fusions, by_fusion, strict=True):
            rounds = [round_ for round_, chosen in choices.items() if chosen == fusion]
            is_test = np.isin(folds.round_of_item, rounds)
            predictions[0, is_test] = self.on_common_scale(answers)[is_test]
        return predictions

    def _answers_to(self, candidates: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        for cosines in candidates:
            yield self.answers(cosines.reshape(len(self.sides), -1))

    def _pairs(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the first and of the second word, of one side after another."""
        firsts, seconds = zip(*self.sides, strict=True)
        return rows[list(firsts)].ravel(), rows[list(seconds)].ravel()
