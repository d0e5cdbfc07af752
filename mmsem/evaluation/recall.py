"""Ranks of the right answers in retrieval. A tie counts against the model."""

import numpy as np


def photo_ranks(scores: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each caption, the rank of its photo. `scores` is (captions, photos)."""
    return (scores >= scores[np.arange(len(owners)), owners, None]).sum(axis=1)


def caption_ranks(scores: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each photo, the rank of the best of its own captions."""
    own = owners[:, None] == np.arange(scores.shape[1])
    return 1 + ((scores >= scores.max(axis=0, where=own, initial=-np.inf)) & ~own).sum(axis=0)
