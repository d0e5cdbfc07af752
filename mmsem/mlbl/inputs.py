"""Photo features as the model sees them: dense and standardised."""

from dataclasses import dataclass

import numpy as np

from mmsem.matrices import Matrix, dense, is_sparse
from mmsem.semantics.grounding import hellinger

_HISTOGRAM_RANK = 256


@dataclass(frozen=True)
class Standardiser:
    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray | None = None  # For histograms: their leading singular vectors, as float16.

    @classmethod
    def fit(cls, features: Matrix, seed: int) -> "Standardiser":
        """From training photos alone."""
        projection = _leading_axes(features, seed) if is_sparse(features) else None
        values = _project(features, projection)
        spread = values.std(axis=0)
        # A column that hardly varies in training must not explode on a new photo.
        return cls(values.mean(axis=0), np.maximum(spread, 0.01 * spread.mean() or 1), projection)

    def __call__(self, features: Matrix) -> np.ndarray:
        return ((_project(features, self.projection) - self.mean) / self.scale).astype(np.float32)


def _project(features: Matrix, projection: np.ndarray | None) -> np.ndarray:
    if projection is None:
        return dense(features)
    from mmsem.semantics.products import times

    return times(hellinger(features), projection.astype(np.float32))


def _leading_axes(histograms: Matrix, seed: int) -> np.ndarray:
    from mmsem.semantics.products import times, transposed
    from mmsem.semantics.svd import decompose

    rows = hellinger(histograms)
    # Weaker axes fit the noise of the training photos, and new photos have next to nothing along them.
    found = decompose([rows], min(_HISTOGRAM_RANK, max(2, rows.shape[0] // 16)), seed)
    return times(transposed(rows), found.scores / found.singular**2).astype(np.float16)
