import cv2
import numpy as np
import pytest

from benchmarks import vlfeat
from mmsem.matrices import unit
from mmsem.vision.decoding import decode
from mmsem.vision.sift import dense_sift

needs_vlfeat = pytest.mark.skipif(not vlfeat.LIBRARY, reason="VLFeat is absent: install Debian's libvlfeat-dev")


def assert_matches_vlfeat(rgb, step):
    ours, (theirs, centres) = dense_sift(rgb, step), vlfeat.phow(rgb, step)
    np.testing.assert_array_equal(ours.frames[:, :2], centres)
    textured = theirs.any(axis=1)
    assert (ours.descriptors.any(axis=1) == textured).mean() > 0.995
    assert (unit(ours.descriptors.astype(float)) * unit(theirs.astype(float))).sum(axis=1)[textured].mean() > 0.995
    assert np.median(abs(ours.descriptors.astype(int) - theirs)) <= 1


@needs_vlfeat
@pytest.mark.parametrize(("height", "width", "step"), [(31, 31, 5), (64, 97, 3), (150, 120, 5), (140, 90, 27)])
def test_descriptors_match_vlfeat(height, width, step):
    blobs = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
    rgb = cv2.resize(blobs, (width, height), interpolation=cv2.INTER_CUBIC)
    rgb[70:] = 128
    assert_matches_vlfeat(rgb, step)


@needs_vlfeat
def test_descriptors_match_vlfeat_on_real_photos(shared):
    for path in sorted((shared / "coco/train2017").iterdir())[:3]:
        assert_matches_vlfeat(np.asarray(decode(path, 500)), 5)


def test_a_flat_photo_has_empty_descriptors():
    assert not dense_sift(np.full((50, 40, 3), (200, 30, 90), np.uint8), 5).descriptors.any()
