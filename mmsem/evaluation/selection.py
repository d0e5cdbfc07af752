"""Choosing among a mixture's fusions on a tuning set."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmsem.datasets.benchmarks.kinds import Categories, TuningSet
from mmsem.errors import MmsemError
from mmsem.evaluation.categories import can_cluster
from mmsem.evaluation.cross_validation import wrong_direction
from mmsem.evaluation.judgements.base import LEAST_ITEMS
from mmsem.evaluation.judgements.kinds import judgements_of
from mmsem.evaluation.judgements.similarity import SimilarityJudgements
from mmsem.evaluation.look_up import warn_of_collapsed
from mmsem.runtime.execution import workers
from mmsem.runtime.progress import progress
from mmsem.semantics import tuning
from mmsem.semantics.block_tuning import BlockCandidates, Scorer, climb
from mmsem.semantics.blocks import BlockFusion
from mmsem.semantics.fusion import Fusion
from mmsem.semantics.mixed import Mixed
from mmsem.space import MISSING, Space


@dataclass(frozen=True)
class Selection:
    tie: float  # Within this of the best score, the highest text weight wins.
    seed: int
    allows_negative: bool = False  # The user vouches that higher ratings mean more alike.


class _Objective(NamedTuple):
    metric: str
    pairs: tuning.Pairs  # Those whose cosines the scorer takes.
    scorer: Scorer


def tune(
    mixed: Mixed, fusions: list[Fusion], tuning_set: TuningSet, selection: Selection, *, pictured_only: bool = False
) -> tuning.Search[Fusion]:
    objective = _objective(mixed.space(pictured_only=pictured_only), tuning_set, selection.seed)
    return _search(_grid_scores(mixed, fusions, objective), objective, selection)


def tune_with_blocks(
    mixed: Mixed, fusions: list[Fusion], by_block: BlockCandidates | None, tuning_set: TuningSet, selection: Selection
) -> tuning.Search[Fusion | BlockFusion]:
    """Among these fusions, and those that a climb over the blocks' weights and ranks reaches."""
    objective = _objective(mixed.space(), tuning_set, selection.seed)
    scores: dict[Fusion | BlockFusion, float] = {}
    scores.update(_grid_scores(mixed, fusions, objective).items())
    if by_block:
        scores.update(climb(mixed.blocks, by_block, objective.pairs, objective.scorer).items())
    return _search(scores, objective, selection)


def _grid_scores(mixed: Mixed, fusions: list[Fusion], objective: _Objective) -> dict[Fusion, float]:
    if not fusions:
        return {}
    cosines = progress(tuning.fused_cosines(mixed.mixture, fusions, objective.pairs), "Tuning", len(fusions))
    return dict(zip(fusions, objective.scorer(cosines).tolist(), strict=True))


def _search[F: Fusion | BlockFusion](
    scores: dict[F, float], objective: _Objective, selection: Selection
) -> tuning.Search[F]:
    fusions = list(scores)
    values = np.array(list(scores.values()))
    return tuning.Search(fusions, objective.metric, values, fusions[tuning.choose(fusions, values, selection.tie)])


def review_tuning[F: Fusion | BlockFusion](
    name: str, mixed: Mixed, tuning_set: TuningSet, searches: list[tuning.Search[F]], selection: Selection
) -> None:
    """Name what tuning had to leave out, and refuse ratings that run the wrong way."""
    if isinstance(tuning_set, Categories):
        return
    _, look_ups = judgements_of(tuning_set).locate(mixed.space())
    warn_of_collapsed(name, look_ups.collapsed_pairs)
    best = max(search.values.max() for search in searches)
    if best < 0 and not selection.allows_negative:
        raise wrong_direction(name)


def _objective(space: Space, tuning_set: TuningSet, seed: int) -> _Objective:
    """On the items that `space` covers."""
    if isinstance(tuning_set, Categories):
        return _purity(space, tuning_set, seed)
    every_judgement = judgements_of(tuning_set)
    rows, _ = every_judgement.locate(space)
    covered = rows[0] != MISSING
    judgements = every_judgement.select(covered)
    if len(judgements) < LEAST_ITEMS:
        raise MmsemError(
            f"Cannot tune: the model covers only {covered.sum()} of the tuning set's {len(covered)} {judgements.noun}."
        )
    assert isinstance(judgements, SimilarityJudgements)
    judgements.require_variation()
    on_every_item = judgements.scorer(np.ones((1, len(judgements)), bool))

    def scorer(cosines: Iterable[np.ndarray]) -> np.ndarray:
        return judgements.scores_of(cosines, on_every_item)[:, 0]

    return _Objective(judgements.metric, judgements.pairs(rows[:, covered]), scorer)


def _purity(space: Space, categories: Categories, seed: int) -> _Objective:
    from mmsem.evaluation.clustering import correctly_placed

    rows = space.locate(categories.words)
    membership = categories.membership[rows != MISSING]
    if not can_cluster(membership):
        raise MmsemError(f"Cannot tune: the model covers only {len(membership)} of the tuning set's {len(rows)} words.")

    def purity(cosines: np.ndarray) -> float:
        return correctly_placed(cosines, membership, seed, restarts=1).mean()

    def scorer(cosines: Iterable[np.ndarray]) -> np.ndarray:
        with workers() as pool:
            return np.array(list(pool.map(purity, cosines)))

    return _Objective("purity", tuning.Pairs.among(rows[rows != MISSING]), scorer)
