import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from mmsem import devices
from mmsem.vision.codebook import Assigner, learn_codebook
from mmsem.vision.visual_words import Histograms, read_patches


@pytest.mark.parametrize("integer", [True, False])
@pytest.mark.parametrize(("rows", "centres"), [(1, 1), (3, 7), (700, 333)])
def test_assignment_is_exact(monkeypatch, integer, rows, centres):
    if not integer:
        monkeypatch.setattr(devices, "cpu_has", lambda _: False)
    descriptors, codebook = np.split(np.random.default_rng(0).choice([0, 1, 90, 255], (rows + centres, 384)).astype(np.uint8), [rows])
    np.testing.assert_array_equal(Assigner(codebook).nearest(descriptors), cdist(descriptors, codebook, "sqeuclidean").argmin(axis=1))


def test_kmeans_is_as_good_as_scikit_learns():
    random = np.random.default_rng(0)
    sample = (128 + 5 * random.normal(size=(3000, 6)) @ random.normal(size=(6, 384))).clip(0, 255).astype(np.uint8)
    error = cdist(sample, learn_codebook(sample, 30, 20, 0), "sqeuclidean").min(axis=1).sum()
    assert error < 1.03 * KMeans(30, random_state=0).fit(sample.astype(float)).inertia_


def test_few_descriptors_lower_the_size(caplog):
    assert len(learn_codebook(np.eye(384, dtype=np.uint8)[[0, 1, 2, 0, 1]], 10, 2, 0)) == 3
    assert "Only 3" in caplog.text


def test_histograms_count_each_patch_in_its_cell(world):
    path = world / "photos/00001.png"
    pixels, patches = read_patches(path, 7, 500)
    codebook, expected = patches.descriptors[::37], np.zeros((3, 3, len(patches.descriptors[::37])))
    for (x, y, _), word in zip(patches.frames, cdist(patches.descriptors, codebook, "sqeuclidean").argmin(axis=1), strict=True):
        expected[3 * y // pixels.shape[0], 3 * x // pixels.shape[1], word] += 1
    np.testing.assert_array_equal(Histograms(codebook, 3, 7, 500)([path])[0].toarray()[0], expected.ravel())
