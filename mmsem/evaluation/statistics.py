"""Rank correlation, bootstrap intervals and the paired permutation test."""

from collections.abc import Callable, Iterator

import numpy as np

from mmsem.execution import spans

_BATCH_VALUES = 2**18


def mid_ranks(values: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Ranks with ties averaged. With weights of shape (n, draws), each item counts that many times."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    if weights is not None:
        below = np.cumsum(weights[np.argsort(group)], axis=0)[sizes.cumsum() - 1]
        return (below - (np.diff(below, axis=0, prepend=below.dtype.type(0)) - 1) / 2)[group]
    return (sizes.cumsum() - (sizes - 1) / 2)[group]


def pearson(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Along the first axis; NaN where a side is constant."""
    weights = np.ones(x.shape) if weights is None else weights

    def total(values: np.ndarray, times: np.ndarray) -> np.ndarray:
        return np.einsum("i...,i...->...", values, times)

    with np.errstate(invalid="ignore", divide="ignore"):
        x, y = (side - total(weights, side) / weights.sum(axis=0) for side in (x, y))
        weighted = weights * x
        return total(weighted, y) / np.sqrt(total(weighted, x) * total(weights * y, y))


def spearman(x: np.ndarray, y: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return pearson(mid_ranks(x, weights), mid_ranks(y, weights), weights)


def resample(units: np.ndarray, draws: int, seed: int) -> Iterator[np.ndarray]:
    """Batches of bootstrap weights, (items, draws). `units` is (k, items): what each item is made of.

    Units are drawn with replacement, and an item counts as often as all its units were drawn together.
    """
    random, total = np.random.default_rng(seed), int(units.max()) + 1
    for batch in spans(draws, _BATCH_VALUES // units.shape[1]):
        size = batch.stop - batch.start
        drawn = random.integers(total, size=(total, size)) * size + np.arange(size)
        times = np.bincount(drawn.ravel(), minlength=total * size).reshape(total, size).astype(np.float32)
        yield times[units].prod(axis=0)


def interval(
    statistic: Callable[[np.ndarray], np.ndarray], units: np.ndarray, draws: int, seed: int
) -> dict[str, float]:
    """The 95% percentile interval, as `low` and `high`."""
    values = np.concatenate([np.empty(0), *map(statistic, resample(units, draws, seed))])
    values = values[np.isfinite(values)]
    return dict(zip(("low", "high"), np.percentile(values, [2.5, 97.5]).tolist(), strict=True)) if len(values) else {}


def permutation_test(differences: np.ndarray, draws: int, seed: int) -> float:
    """Two-tailed p for a sum of per-item differences between two models, swapping the models item by item."""
    random, observed, extreme = np.random.default_rng(seed), abs(differences.sum()), 1
    for batch in spans(draws, _BATCH_VALUES // len(differences)):
        signs = 2.0 * random.integers(2, size=(batch.stop - batch.start, len(differences)), dtype=np.int8) - 1
        extreme += int((abs(signs @ differences) >= observed * (1 - 1e-9)).sum())
    return extreme / (draws + 1)


def standard_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks with mean 0 and length 1, so that a dot product of two is their Spearman correlation."""
    ranks = mid_ranks(values) - (len(values) + 1) / 2
    return ranks / (np.linalg.norm(ranks) or 1)
