"""Whether precomputed features come from the same network as known ones, which nothing in their file says.

One network gives a photo the same features each time. It also gives all photos features of one size, which vary along
some of the same axes even if the photos are of quite another kind.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmsem.datasets.photos.inventory import is_known_by_name
from mmsem.matrices import column_scales, row_dots, squared_lengths, unit

_SAMPLE_PHOTOS = 1000
_SAME_PHOTO_COSINE = 0.9  # Of standardised features. Another number format or resizing stays above this.
_LARGEST_SPREAD_RATIO = 4  # Photos of another kind stay within a factor of about 1.5.
_LEAST_PHOTOS = 8  # Fewer show nothing of how features vary.
_PHOTOS_PER_AXIS = 4
_COLUMNS_PER_AXIS = 8
_SHUFFLES = 30
_STANDARD_DEVIATIONS = 3.5
_LEAST_LIKENESS = 0.2  # Photos of another kind show about this share of the known photos' own excess over chance.


@dataclass(frozen=True)
class FeatureSample:
    features: np.ndarray
    hashes: list[str]  # Each row's photo. Empty if that is not known.

    def thinned(self) -> FeatureSample:
        photos = len(self.features)
        rows = np.linspace(0, photos - 1, min(photos, _SAMPLE_PHOTOS)).astype(int)
        return FeatureSample(self.features[rows], [self.hashes[row] for row in rows])


class Verdict(NamedTuple):
    is_same_network: bool | None  # None if the features do not show it.
    reason: str = ""


def compare_features(known: FeatureSample, new: FeatureSample) -> Verdict:
    mean = known.features.mean(axis=0)
    scale = column_scales(known.features)
    known_rows = (known.features - mean) / scale

    place_of = {hash_: place for place, hash_ in enumerate(known.hashes)}
    shared = [row for row, hash_ in enumerate(new.hashes) if hash_ in place_of]
    by_spread = _by_spread(known_rows, (new.thinned().features - mean) / scale)
    if not shared or not known_rows.any():
        return by_spread
    as_before = known_rows[[place_of[new.hashes[row]] for row in shared]]
    cosines = row_dots(unit(as_before), unit((new.features[shared] - mean) / scale))
    if np.median(cosines) >= _SAME_PHOTO_COSINE:
        return Verdict(True)
    may_be_namesakes = all(is_known_by_name(new.hashes[row]) for row in shared)
    if may_be_namesakes and by_spread.is_same_network:
        return by_spread
    sharing = "the same names" if may_be_namesakes else "the same files"
    return Verdict(False, f"{len(shared):,} photos with {sharing} now have other features")


def _by_spread(known: np.ndarray, new: np.ndarray) -> Verdict:
    """Both are standardised by the known rows."""
    if len(known) < _LEAST_PHOTOS or not known.any():
        return Verdict(None)
    spread_ratio = np.sqrt(np.mean(new**2) / np.mean(known**2))
    if spread_ratio > _LARGEST_SPREAD_RATIO:
        return Verdict(False, f"they lie {spread_ratio:.0f} times as far from the known photos' mean as those do")
    if len(new) < _LEAST_PHOTOS:
        return Verdict(None)
    return _by_axes(unit(known), unit(new - new.mean(axis=0)))


def _by_axes(known: np.ndarray, new: np.ndarray) -> Verdict:
    """Whether more of the new unit rows lies along the known rows' leading axes than along shuffled ones."""
    fitted = known[::2]
    held_out = known[1::2]
    rank = max(1, min(len(fitted) // _PHOTOS_PER_AXIS, known.shape[1] // _COLUMNS_PER_AXIS))
    axes = np.linalg.svd(fitted, full_matrices=False).Vh[:rank]
    random = np.random.default_rng(0)
    by_chance = [_share_along(random.permutation(axes, axis=1), new) for _ in range(_SHUFFLES)]
    usual = np.mean(by_chance)
    least_telling = _STANDARD_DEVIATIONS * np.std(by_chance)
    if _share_along(axes, new) - usual > least_telling:
        return Verdict(True)
    if _LEAST_LIKENESS * (_share_along(axes, held_out) - usual) < least_telling:
        return Verdict(None)
    return Verdict(False, "they do not vary along the axes that the known photos do")


def _share_along(axes: np.ndarray, rows: np.ndarray) -> float:
    return float(squared_lengths(rows @ axes.T).mean())
