"""Vectors that were made elsewhere, prepared to be one block among others.

They share a large common direction, and a few axes hold most of their variance. Both hide what tells words apart.
"""

import numpy as np

from mmsem.matrices import gram, is_sparse, row_blocks, squared_lengths, unit
from mmsem.provenance import Provenance
from mmsem.space import Space

FREQUENT_WORDS = 10_000  # A vocabulary's long tail is mostly names and misspellings.
_LEAST_WORDS = 3  # Two centred rows would always be opposites.
_WORDS_TO_WHITEN = 50  # With this many words, the leading axis is evened out by half.
_MAX_COLUMNS = 4096  # Finding the axes of a wider block would take minutes, so it is only centred.
_TINY = 1e-12  # Keeps an axis with no variance from dividing by zero.
_FOREIGN_STAGES = {"import", "embed", "save"}


def is_foreign(space: Space) -> bool:
    """Whether its vectors are dense, and no stage has centred them or pooled them from photos."""
    return not is_sparse(space.vectors) and space.photos is None and is_made_elsewhere(space.provenance)


def is_made_elsewhere(provenance: Provenance) -> bool:
    return {label.partition(" ")[0] for label in provenance.steps} <= _FOREIGN_STAGES


def evening_scales(variances: np.ndarray, whiten: float, words: int) -> np.ndarray:
    """(λ + λ₁·(50/words)²)^(-whiten/2), for each principal axis's variance λ.

    With few words, the leading axes are those words, and evening them out would make all equally similar.
    So the effect fades in with the number of words.
    """
    damping = variances.max(initial=0) * (_WORDS_TO_WHITEN / words) ** 2
    return ((variances + damping + _TINY) ** (-whiten / 2)).astype(np.float32)


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean square along each axis, largest first, and all the axes as columns."""
    squares, axes = np.linalg.eigh(gram(rows.T).astype(np.float64) / len(rows))
    return squares[::-1].clip(0), axes[:, ::-1].astype(np.float32)


def evened(vectors: np.ndarray, basis: np.ndarray, whiten: float) -> np.ndarray:
    """Unit rows, less the mean of the rows in `basis`, and evened out along those rows' axes. Zero rows stay zero."""
    is_present = squared_lengths(vectors) > 0
    reference = vectors[basis[is_present[basis]]]
    if len(reference) < _LEAST_WORDS or vectors.shape[1] == 1:
        return vectors
    mean = reference.mean(axis=0)
    mapping = None
    if whiten and vectors.shape[1] <= _MAX_COLUMNS:
        variances, axes = principal_axes(reference - mean)
        mapping = axes * evening_scales(variances, whiten, len(reference))
    result = np.empty_like(vectors)
    for rows in row_blocks(vectors):
        centred = (vectors[rows] - mean) * is_present[rows, None]
        result[rows] = unit(centred if mapping is None else centred @ mapping)
    return result
