"""What the word benchmarks share: named spaces, and which items each one is scored on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from mmsem.datasets.benchmarks.kinds import Categories, Norms, Pairs, Triplets
from mmsem.evaluation.cases import Case
from mmsem.evaluation.estimates import Estimate, Sample
from mmsem.evaluation.score import Difference, Origin, Score
from mmsem.evaluation.statistics import Resampling
from mmsem.provenance import Provenance
from mmsem.semantics.fusion import Fusion
from mmsem.space import Space


@dataclass(frozen=True)
class Model:
    artifact: str  # The path as given.
    space: Space
    origin: Origin | None = None
    case: Case | None = None  # For one of the models of a mixed artifact.
    fusion: Fusion | None = None  # What tuning chose for that case.

    @property
    def name(self) -> str:
        return f"{self.artifact}:{self.case.value}" if self.case else self.artifact

    @property
    def narrows(self) -> bool:
        """Whether the others lose the items that it lacks. The Image cases lack every word with no photo by design."""
        return self.case not in (Case.IMAGE, Case.IMAGE_MIXED)

    def blank_score(self, benchmark: str, metric: str) -> Score:
        """A score that says whose it is, and has no value yet."""
        return Score(
            model=self.name,
            benchmark=benchmark,
            metric=metric,
            file=self.artifact if self.case else None,
            case=self.case,
            fusion=self.fusion,
            origin=self.origin,
        )


@dataclass(frozen=True)
class Scoring:
    resampling: Resampling
    common_items: bool  # Score every model on what all cover, and not each on what it does.

    def scored(self, covered: np.ndarray, narrows: Sequence[bool]) -> np.ndarray:
        """Which items each model is scored on, given which it covers. Both are (models, items)."""
        if not self.common_items:
            return covered
        return covered & covered[np.array(narrows)].all(axis=0)


def difference(gain: Estimate, sample: Sample | None) -> Difference:
    """With its interval and test, if the sample allows them."""
    error = sample.standard_error(gain) if sample else None
    if error is None:
        return Difference(gain.value)
    interval = error.interval(gain.value)
    return Difference(gain.value, interval.low, interval.high, error.p(gain.value))


@dataclass(frozen=True)
class Unseen[Items: Pairs | Triplets | Norms | Categories]:
    """A benchmark without the items that a model was tuned on."""

    name: str
    items: Items
    overlap: int
    is_tuning_set: bool

    def blank_score(self, model: Model, metric: str) -> Score:
        return self.marked(model.blank_score(self.name, metric))

    def marked(self, score: Score) -> Score:
        return replace(score, overlap=self.overlap, tuning_set=self.is_tuning_set)


def unseen_in_tuning[Items: Pairs | Triplets | Norms | Categories](
    name: str, benchmark: Items, provenances: Iterable[Provenance]
) -> Unseen[Items]:
    """A tuning set itself is scored whole, and marked."""
    tuning_sets = {items for provenance in provenances for items in provenance.tuning_sets}
    if not tuning_sets:
        return Unseen(name, benchmark, 0, is_tuning_set=False)
    keys = benchmark.keys
    itself = frozenset(keys)
    seen_elsewhere = frozenset().union(*(tuning_sets - {itself}))
    is_unseen = np.array([key not in seen_elsewhere for key in keys])
    items = cast(Items, benchmark.select(is_unseen))
    return Unseen(name, items, int((~is_unseen).sum()), is_tuning_set=itself in tuning_sets)
