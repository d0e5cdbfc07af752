"""Photos that are unlike the training photos. A captioner can only guess at those."""

import numpy as np

from mmsem.matrices import BLOCK_VALUES, spans, squared_lengths, unit

_NEIGHBOURS = 20
_MARKED_SHARE = 0.05  # Of photos that are just like the training ones.


def likenesses(photos: np.ndarray, bank: np.ndarray, *, are_the_bank: bool = False) -> np.ndarray:
    """Each photo's mean cosine with its nearest training photos. Both are standardised."""
    bank = unit(bank)
    skipped = int(are_the_bank)  # A photo is its own nearest.
    means = []
    for rows in spans(len(photos), BLOCK_VALUES // len(bank)):
        nearest_first = -np.sort(-unit(photos[rows]) @ bank.T, axis=1)
        means.append(nearest_first[:, skipped : skipped + _NEIGHBOURS].mean(axis=1))
    return np.concatenate(means)


def are_unfamiliar(photos: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """Whether each is further from the training photos than nearly all of those are from each other."""
    if len(bank) < 2:
        return np.ones(len(photos), bool)
    threshold = np.quantile(likenesses(bank, bank, are_the_bank=True), _MARKED_SHARE)
    is_far_out = squared_lengths(photos) > squared_lengths(bank).max()  # Cosines are blind to this.
    return (likenesses(photos, bank) < threshold) | is_far_out
