import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from mmsem.vision.assignment import Assigner
from mmsem.vision.codebook import learn_codebook
from mmsem.vision.shortlists import LANES, SHORTLIST
from mmsem.vision.visual_words import Histograms, read_patches, sample_descriptors


def smooth(rows, seed=0):
    """Like descriptors, most of their variance lies along a few axes."""
    random = np.random.default_rng(seed)
    axes = np.random.default_rng(9).normal(size=(200, 384)) / np.arange(1, 201)[:, None] ** 0.7
    return (100 + 40 * random.normal(size=(rows, 200)) @ axes).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(("rows", "size"), [(1, 1), (3, 7), (300, 64), (1500, 1333)])
def test_assignment_is_the_nearest_on_its_shortlist(rows, size):
    descriptors, centres = smooth(rows), smooth(size, 1)
    descriptors[0] = 255
    descriptors[-1] = 0
    assigner = Assigner(centres)
    x, c = (assigner.project(points).astype(np.int64) for points in (descriptors, centres))
    rough = ((c**2).sum(axis=1) // 2 - x @ c.T).astype(float)
    exact = cdist(descriptors, centres, "sqeuclidean")
    lanes = np.array([rough[:, lane::LANES].min(axis=1, initial=np.inf) for lane in range(LANES)]).T
    cutoffs = np.array([sorted(set(minima))[:SHORTLIST][-1:] for minima in lanes])
    expected = np.where(rough <= cutoffs, exact, np.inf).argmin(axis=1)
    np.testing.assert_array_equal(assigner.nearest(descriptors), expected)
    np.testing.assert_array_equal(assigner.nearest_by_torch(descriptors, "cpu"), expected)
    assert (expected == exact.argmin(axis=1)).mean() > 0.99


def test_real_descriptors_go_to_their_nearest_centre(shared):
    photos = [(path, 0) for path in sorted((shared / "coco/train2017").iterdir())[:20]]
    sample = np.concatenate(sample_descriptors(photos, 600, 5, 200))
    centres, others = learn_codebook(sample[:10_000], 2000, 3, 0), sample[10_000:]
    assert (Assigner(centres).nearest(others) == cdist(others, centres, "sqeuclidean").argmin(axis=1)).mean() > 0.99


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
    for (x, y, _), word in zip(
        patches.frames, cdist(patches.descriptors, codebook, "sqeuclidean").argmin(axis=1), strict=True
    ):
        expected[3 * y // pixels.shape[0], 3 * x // pixels.shape[1], word] += 1
    np.testing.assert_array_equal(Histograms(Assigner(codebook), 3, 7, 500)([path])[0].toarray()[0], expected.ravel())
