"""Categorisation: the purity of each space's clusters."""

from dataclasses import replace

import numpy as np

from mmsem.datasets.benchmarks.kinds import Categories
from mmsem.evaluation import estimates
from mmsem.evaluation.judgements.base import LEAST_ITEMS
from mmsem.evaluation.models import Model, Scoring, difference, unseen_in_tuning
from mmsem.evaluation.results import Results
from mmsem.evaluation.score import Coverage, Difference
from mmsem.evaluation.statistics import mean_interval
from mmsem.space import MISSING, Space


def can_cluster(membership: np.ndarray) -> bool:
    """Whether there are enough words, from at least two classes."""
    return len(membership) >= LEAST_ITEMS and int(membership.any(axis=0).sum()) >= 2


def score_categories(models: list[Model], name: str, categories: Categories, scoring: Scoring) -> Results:
    unseen = unseen_in_tuning(name, categories, [model.space.provenance for model in models])
    categories = unseen.items
    rows = np.array([model.space.locate(categories.words) for model in models])
    covered = rows != MISSING
    scored = scoring.scored(covered, [model.narrows for model in models])

    correct = np.full(rows.shape, np.nan)  # Whether each model put each word that it is scored on with its class.
    scores = []
    for index, model in enumerate(models):
        chosen = scored[index]
        coverage = Coverage(int(covered[index].sum()), len(categories.words), int(chosen.sum()))
        score = replace(unseen.blank_score(model, "purity"), coverage=coverage)
        if not can_cluster(categories.membership[chosen]):
            scores.append(replace(score, undefined=f"only {coverage.scored} words, of too few classes, are covered"))
            continue
        placed = _correctly_placed(model.space, rows[index, chosen], categories.membership[chosen], scoring)
        correct[index, chosen] = placed
        gain = _difference(correct[index] - correct[0], categories, scoring) if index > 0 else None
        interval = mean_interval(placed, scoring.resampling)
        scores.append(replace(score, value=float(placed.mean()), interval=interval, difference=gain))
    return Results(scores)


def _correctly_placed(space: Space, rows: np.ndarray, membership: np.ndarray, scoring: Scoring) -> np.ndarray:
    from mmsem.evaluation.clustering import correctly_placed

    return correctly_placed(space.cosine_matrix(rows), membership, scoring.resampling.seed).astype(float)


def _difference(by_word: np.ndarray, categories: Categories, scoring: Scoring) -> Difference | None:
    """On the words that both models are scored on. A cluster is won or lost as a whole, so classes are the units."""
    shared = np.isfinite(by_word)
    if not shared.any():
        return None
    classes = estimates.Sample(categories.membership.argmax(axis=1)[None], shared)
    return difference(estimates.mean(by_word, shared), classes if scoring.resampling.draws else None)
