"""The axes that a mixture's visual rows lie on, and how any photo is put on them."""

from dataclasses import dataclass

import numpy as np

from mmsem.matrices import Matrix, is_sparse, row_blocks, stack, unit, with_values
from mmsem.semantics.evening import evening_scales


@dataclass(frozen=True)
class PhotoProjection:
    """row = directions(features) · axes − offset. With no axes, the directions are the row."""

    mean: np.ndarray | None  # Of dense features.
    axes: np.ndarray | None = None  # (features, rank). Those of histograms are large, and so are float16.
    scale: np.ndarray | None = None  # Of each axis.
    offset: np.ndarray | None = None

    @classmethod
    def unreduced(cls, features: Matrix) -> PhotoProjection:
        return cls(None if is_sparse(features) else features.mean(axis=0))

    def directions(self, features: Matrix) -> Matrix:
        return hellinger(features) if self.mean is None else unit(features - self.mean)

    def __call__(self, features: Matrix) -> Matrix:
        """Unit rows."""
        if self.axes is None:
            return self.directions(features)
        axes = self.axes.astype(np.float32)
        scores = stack([self.directions(features[rows]) @ axes for rows in row_blocks(features)])
        return unit((scores - self.offset) * self.scale)


def hellinger(histograms: Matrix) -> Matrix:
    """Square roots at unit length, so that one repeated texture does not dominate a photo."""
    return unit(with_values(histograms, np.sqrt(histograms.data, dtype=np.float32)))


def whitened(features: Matrix, rank: int, power: float, words: int, seed: int) -> tuple[np.ndarray, PhotoProjection]:
    """Photos on their leading principal axes, evened out for this many pictured words, and the way there.

    A few axes of scene type carry most of the variance, and drown out what tells words apart.
    """
    from mmsem.semantics.svd import decompose

    unreduced = PhotoProjection.unreduced(features)
    directions = unreduced.directions(features)
    decomposition = decompose([directions], rank, seed)
    axes = decomposition.axes(directions).astype(np.float16 if is_sparse(features) else np.float32)
    offset = decomposition.scores.mean(axis=0)
    scores = decomposition.scores - offset
    scale = evening_scales(scores.var(axis=0), power, words)
    return scores * scale, PhotoProjection(unreduced.mean, axes, scale, offset)
