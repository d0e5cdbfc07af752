"""From photos to words: observed visual rows, and predicted ones for words with few photos or none."""

import numpy as np

from mmsem.matrices import Matrix, is_sparse, row_blocks, unit, with_values

_HALF_TRUST = 5  # A word with this many photos is half observed and half predicted.
_RIDGE = 1.0  # The penalty of the regression from text rows, which have unit length.


def word_rows(mentions: Matrix, features: Matrix) -> Matrix:
    """Histograms are summed over a word's photos, then weighted by LMI; other features are centred and averaged."""
    has_photo = with_values(mentions, np.ones(mentions.nnz, np.float32))
    if is_sparse(features):
        from mmsem.semantics.products import sum_rows
        from mmsem.semantics.weighting import weigh

        return weigh(sum_rows(has_photo, features), "lmi", overwrite=True)
    photos = np.diff(has_photo.indptr).clip(1).astype(np.float32)
    return (has_photo @ _centred_directions(features)) / photos[:, None]


def _centred_directions(features: np.ndarray) -> np.ndarray:
    return unit(features - features.mean(axis=0))


def trust(photos: np.ndarray) -> np.ndarray:
    """The share of a word's visual row that is observed: n / (n + 5), for n photos."""
    return (photos / (photos + _HALF_TRUST)).astype(np.float32)


def centred(observed: np.ndarray, photos: np.ndarray) -> np.ndarray:
    """Without the direction that all words' photos share."""
    rows = unit(observed)
    if len(rows) <= 2:  # Two centred rows would always be opposites.
        return rows
    return rows - np.average(rows, axis=0, weights=trust(photos))


def with_predictions(text: np.ndarray, pictured: np.ndarray, observed: np.ndarray, trusted: np.ndarray) -> np.ndarray:
    """A unit visual row for every word: ridge regression from its text row, blended with what was observed.

    `observed`, and the share of it that is `trusted`, are those of the `pictured` rows.
    """
    share = trusted[:, None]
    mapping = ridge(text[pictured], observed, trusted)
    visual = np.empty((len(text), observed.shape[1]), np.float32)
    for rows in row_blocks(visual):
        visual[rows] = unit(text[rows] @ mapping)
    visual[pictured] = unit(share * observed + (1 - share) * visual[pictured])
    return visual


def ridge(inputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """B = (XᵀWX + λI)⁻¹ XᵀWY"""
    x = inputs.astype(np.float64)
    w = weights[:, None]
    return np.linalg.solve(x.T @ (w * x) + _RIDGE * np.eye(x.shape[1]), x.T @ (w * y)).astype(np.float32)
