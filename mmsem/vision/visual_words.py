"""A photo as a histogram of visual words over a spatial grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mmsem.datasets.photos.storage import PhotoData
from mmsem.matrices import Matrix, csr
from mmsem.vision.assignment import Assigner
from mmsem.vision.decoding import Unreadable, decode
from mmsem.vision.sift import LENGTH, SMALLEST_SIDE, Patches, dense_sift


def read_patches(photo: PhotoData, step: int, max_side: int) -> tuple[np.ndarray, Patches]:
    """The photo's pixels, (height, width, 3), and its descriptors."""
    pixels = np.asarray(decode(photo, max_side))
    if min(pixels.shape[:2]) < SMALLEST_SIDE:
        raise Unreadable(f"too small for one patch of {SMALLEST_SIDE} pixels")
    return pixels, dense_sift(pixels, step)


def sample_descriptors(
    photos: Sequence[tuple[PhotoData, int]], per_photo: int, step: int, max_side: int
) -> list[np.ndarray]:
    """A task: up to `per_photo` descriptors for each (photo, seed). Unreadable photos are reported later."""
    samples = []
    for photo, seed in photos:
        try:
            _, patches = read_patches(photo, step, max_side)
        except Unreadable:
            samples.append(np.empty((0, LENGTH), np.uint8))
            continue
        order = np.random.default_rng(seed).permutation(len(patches.descriptors))
        samples.append(patches.descriptors[order[:per_photo]])
    return samples


@dataclass(frozen=True)
class Histograms:
    """Column = (grid row * grid + grid column) * codebook size + visual word."""

    assigner: Assigner
    grid: int
    step: int
    max_side: int
    device: str = "cpu"

    def __call__(self, photos: Sequence[PhotoData]) -> list[Matrix | str]:
        """A task: each photo's row, or the reason that it has none."""
        rows: list[Matrix | str] = []
        for photo in photos:
            try:
                rows.append(self._histogram(photo))
            except Unreadable as reason:
                rows.append(str(reason))
        return rows

    def _histogram(self, photo: PhotoData) -> Matrix:
        pixels, patches = read_patches(photo, self.step, self.max_side)
        words = self.assigner.nearest(patches.descriptors, self.device)
        codebook_size = len(self.assigner.centres)
        columns = self._cells(pixels, patches) * codebook_size + words
        indices, counts = np.unique(columns.astype(np.int32), return_counts=True)
        indptr = np.array([0, len(indices)])
        return csr(counts.astype(np.uint32), indices, indptr, self.grid**2 * codebook_size)

    def _cells(self, pixels: np.ndarray, patches: Patches) -> np.ndarray:
        """The grid cell that holds each patch's centre, counted row by row."""
        height, width = pixels.shape[:2]
        grid_columns = patches.frames[:, 0] * self.grid // width
        grid_rows = patches.frames[:, 1] * self.grid // height
        return grid_rows * self.grid + grid_columns
