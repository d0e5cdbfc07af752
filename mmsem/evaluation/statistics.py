"""Rank correlation and bootstrap intervals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mmsem.matrices import spans

_BATCH_VALUES = 2**18  # Draws are made in batches of this many values, which stay in the cache.
_LEAST_P = 0.001
_PERCENTILES = (2.5, 97.5)  # The ends of a 95% interval.


@dataclass(frozen=True)
class Resampling:
    draws: int  # With none, there are no intervals and no tests.
    seed: int


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


def mid_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks with ties averaged."""
    _, group, sizes = np.unique(values, return_inverse=True, return_counts=True)
    last_rank = sizes.cumsum()  # Of each group of equal values.
    return (last_rank - (sizes - 1) / 2)[group]


def standard_ranks(values: np.ndarray) -> np.ndarray:
    """Ranks with mean 0 and length 1, so that a dot product of two is their Spearman correlation."""
    ranks = mid_ranks(values) - (len(values) + 1) / 2
    return ranks / (np.linalg.norm(ranks) or 1)


def pearson(x: np.ndarray, y: np.ndarray) -> float:
    """NaN if a side is constant."""
    x = x - x.mean(dtype=float)
    y = y - y.mean(dtype=float)
    with np.errstate(invalid="ignore", divide="ignore"):
        return float(x @ y / np.sqrt((x @ x) * (y @ y)))


def _bootstrap_weights(items: int, resampling: Resampling) -> Iterator[np.ndarray]:
    """How often each item is drawn, with replacement. Each batch has the shape (items, draws)."""
    random = np.random.default_rng(resampling.seed)
    for batch in spans(resampling.draws, _BATCH_VALUES // items):
        draws = batch.stop - batch.start
        drawn = random.integers(items, size=(items, draws))
        cells = drawn * draws + np.arange(draws)  # In a flat table of (item, draw).
        yield np.bincount(cells.ravel(), minlength=items * draws).reshape(items, draws).astype(np.float32)


def interval(statistic: Callable[[np.ndarray], np.ndarray], items: int, resampling: Resampling) -> Interval | None:
    """The 95% percentile interval of a statistic, which maps a batch of weights to a value for each draw."""
    batches = [statistic(weights) for weights in _bootstrap_weights(items, resampling)]
    values = np.concatenate([np.empty(0), *batches])
    values = values[np.isfinite(values)]
    if not len(values):
        return None
    low, high = np.percentile(values, _PERCENTILES).tolist()
    return Interval(low, high)


def mean_interval(values: np.ndarray, resampling: Resampling) -> Interval | None:
    return interval(lambda weights: values @ weights / len(values), len(values), resampling)


def p_text(p: float) -> str:
    """A p below what is printed is a bound, and never 0."""
    return f"<{_LEAST_P}" if p < _LEAST_P else f"{p:.3f}"


def p_clause(p: float) -> str:
    return f"p < {_LEAST_P}" if p < _LEAST_P else f"p = {p:.3f}"
