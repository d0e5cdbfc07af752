"""The codebook: k-means on SIFT descriptors, and assignment to the nearest centre.

Centres are bytes, like descriptors. Distances are then whole numbers that int8 and float32 products both give
exactly, so every processor and GPU makes the same assignment.
"""

import numpy as np
import torch

from mmsem import devices
from mmsem.compiled import kernel
from mmsem.execution import in_threads, spans
from mmsem.progress import log, progress


class Assigner:
    """argmin |x - c|² = argmax 2 x·c - |c|². Ties go to the first centre."""

    def __init__(self, centres: np.ndarray, device: str = "cpu") -> None:
        self._device = device
        self._integer = device == "cpu" and devices.cpu_has("avx512_vnni")
        signed = _signed(centres)
        self._lengths = (signed.to(torch.int32) ** 2).sum(dim=1, dtype=torch.int32)
        self._centres = signed.T.contiguous().to(device, torch.int8 if self._integer else torch.float32)
        self._batch = max(16, (2**21 if device == "cpu" else 2**27) // len(centres))

    def nearest(self, descriptors: np.ndarray) -> np.ndarray:
        labels = np.empty(len(descriptors), np.int32)
        products = torch.empty(
            (min(self._batch, len(labels)), len(self._lengths)), dtype=torch.int32, device=self._device
        )
        for rows in spans(len(labels), self._batch):
            batch, out = _signed(descriptors[rows]).to(self._device), products[: rows.stop - rows.start]
            if self._integer:
                torch._int_mm(batch, self._centres, out=out)
            else:
                out.copy_(batch.float() @ self._centres)
            if self._device == "cpu":
                _best(out.numpy(), self._lengths.numpy(), labels[rows])
            else:
                labels[rows] = (2 * out - self._lengths.to(self._device)).argmax(dim=1).cpu().numpy()
        return labels


def _signed(values: np.ndarray) -> torch.Tensor:
    return torch.from_numpy((values ^ np.uint8(128)).view(np.int8))


@kernel
def _best(products: np.ndarray, lengths: np.ndarray, labels: np.ndarray) -> None:
    """Two passes that vectorise are quicker than one that tracks the index."""
    for i in range(len(products)):
        row, best, label = products[i], np.int32(-(2**31)), np.int32(len(lengths))
        for j in range(len(row)):
            best = max(best, np.int32(2 * row[j] - lengths[j]))
        for j in range(len(row)):
            label = min(label, np.int32(j) if np.int32(2 * row[j] - lengths[j]) == best else np.int32(2**31 - 1))
        labels[i] = label


@kernel
def _sums(descriptors: np.ndarray, labels: np.ndarray, size: int) -> np.ndarray:
    sums = np.zeros((size, descriptors.shape[1]), np.uint32)
    for i in range(len(labels)):
        total, descriptor = sums[labels[i]], descriptors[i]
        for j in range(len(descriptor)):
            total[j] += descriptor[j]
    return sums


def learn_codebook(sample: np.ndarray, size: int, iterations: int, seed: int, device: str = "cpu") -> np.ndarray:
    """Lloyd's k-means from distinct random descriptors. Returns (size, 384) uint8 centres."""
    random = np.random.default_rng(seed)
    centres = _distinct(sample, random.permutation(len(sample)), size)
    if len(centres) < size:
        log.warning("Only %d distinct descriptors: the codebook has that size, not %d.", len(centres), size)
    for _ in progress(range(iterations), "Codebook", iterations):
        labels = _assign(sample, Assigner(centres, device))
        members = np.bincount(labels, minlength=len(centres))
        centres = (_sums(sample, labels, len(centres)) / members.clip(1)[:, None]).round().astype(np.uint8)
        centres[members == 0] = sample[random.integers(len(sample), size=(members == 0).sum())]
    return centres


def _assign(sample: np.ndarray, assigner: Assigner) -> np.ndarray:
    def task(rows: slice) -> np.ndarray:
        devices.use_one_thread()
        return assigner.nearest(sample[rows])

    return np.concatenate(in_threads(task, spans(len(sample), 2**13)))


def _distinct(sample: np.ndarray, order: np.ndarray, size: int) -> np.ndarray:
    found: dict[bytes, int] = {}
    for row in order:
        found.setdefault(sample[row].tobytes(), row)
        if len(found) == size:
            break
    return sample[list(found.values())]
