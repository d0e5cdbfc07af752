"""Photo features as the model takes them: dense and standardised."""

from dataclasses import dataclass

import numpy as np

from mmsem.matrices import Matrix, column_scales, dense, is_sparse

# Weaker axes of histograms fit the noise of the training photos, and new photos have next to nothing along them.
_MAX_AXES = 256
_MIN_AXES = 2
_PHOTOS_PER_AXIS = 16


@dataclass(frozen=True)
class Standardiser:
    """x = (features · projection − mean) / scale."""

    mean: np.ndarray
    scale: np.ndarray
    projection: np.ndarray | None = None  # For histograms: their leading singular vectors, as float16.

    @classmethod
    def fit(cls, features: Matrix, seed: int) -> Standardiser:
        """From training photos alone."""
        projection = _leading_axes(features, seed) if is_sparse(features) else None
        values = _project(features, projection)
        return cls(values.mean(axis=0), column_scales(values), projection)

    def __call__(self, features: Matrix) -> np.ndarray:
        values = _project(features, self.projection)
        return ((values - self.mean) / self.scale).astype(np.float32)

    def undone(self, standardised: np.ndarray) -> np.ndarray:
        """The dense features that give these values."""
        return standardised * self.scale + self.mean


def _project(features: Matrix, projection: np.ndarray | None) -> np.ndarray:
    if projection is None:
        return dense(features)
    # These load numba, which storing or loading a Standardiser must not.
    from mmsem.semantics.photo_axes import hellinger
    from mmsem.semantics.products import times

    return times(hellinger(features), projection.astype(np.float32))


def _leading_axes(histograms: Matrix, seed: int) -> np.ndarray:
    """Shape (bins, axes)."""
    from mmsem.semantics.photo_axes import hellinger
    from mmsem.semantics.svd import decompose

    rows = hellinger(histograms)
    supported_axes = max(_MIN_AXES, rows.shape[0] // _PHOTOS_PER_AXIS)
    return decompose([rows], min(_MAX_AXES, supported_axes), seed).axes(rows).astype(np.float16)
