"""The codebook: k-means on SIFT descriptors. Its centres are bytes, like the descriptors."""

import numpy as np

from mmsem.matrices import spans
from mmsem.runtime.compiled import kernel
from mmsem.runtime.execution import in_threads
from mmsem.runtime.progress import log, progress
from mmsem.vision.assignment import Assigner

_DESCRIPTORS_PER_TASK = 2**13  # Enough to repay a task's start, and few enough that a sample fills every thread.


def learn_codebook(sample: np.ndarray, size: int, iterations: int, seed: int, device: str = "cpu") -> np.ndarray:
    """Lloyd's k-means from distinct random descriptors. Returns (size, 384) uint8 centres."""
    random = np.random.default_rng(seed)
    centres = _first_distinct(sample, random.permutation(len(sample)), size)
    if len(centres) < size:
        log.warning("Only %d distinct descriptors: the codebook has that size, not %d.", len(centres), size)
    for _ in progress(range(iterations), "Codebook", iterations):
        labels = _assign(sample, Assigner(centres), device)
        centres = _means(sample, labels, len(centres), random)
    return centres


def _first_distinct(sample: np.ndarray, order: np.ndarray, size: int) -> np.ndarray:
    """Up to `size` different descriptors, taken in this order."""
    row_of: dict[bytes, int] = {}
    for row in order:
        row_of.setdefault(sample[row].tobytes(), row)
        if len(row_of) == size:
            break
    return sample[list(row_of.values())]


def _assign(sample: np.ndarray, assigner: Assigner, device: str) -> np.ndarray:
    pieces = (sample[rows] for rows in spans(len(sample), _DESCRIPTORS_PER_TASK))
    return np.concatenate(in_threads(lambda piece: assigner.nearest(piece, device), pieces))


def _means(sample: np.ndarray, labels: np.ndarray, size: int, random: np.random.Generator) -> np.ndarray:
    """Each cluster's mean, rounded to bytes. An empty cluster starts again from a random descriptor."""
    members = np.bincount(labels, minlength=size)
    means = _sums(sample, labels, size) / members.clip(1)[:, None]
    centres = means.round().astype(np.uint8)
    empty = members == 0
    centres[empty] = sample[random.integers(len(sample), size=empty.sum())]
    return centres


@kernel
def _sums(descriptors: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    sums = np.zeros((size, descriptors.shape[1]), np.int64)
    for i in range(len(labels)):
        total = sums[labels[i]]
        descriptor = descriptors[i]
        for j in range(len(descriptor)):
            total[j] += descriptor[j]
    return sums
