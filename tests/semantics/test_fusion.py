import numpy as np
import pytest
from scipy import sparse

from mmsem.matrices import dense, gram, unit
from mmsem.semantics import grounding, tuning
from mmsem.semantics.fusion import FusedTable, Fusion, Mixture
from mmsem.semantics.photo_axes import whitened
from mmsem.semantics.svd import decompose

WORDS = 40


def mixture(share=0.5, unpictured=0, kind=sparse.csr_array):
    random = np.random.default_rng(0)
    text, visual = (unit(random.random((WORDS, width), np.float32) ** 4) for width in (30, 50))
    visual[:unpictured] = 0
    joint = decompose([kind(text), kind(visual)], 64, weights=np.sqrt([1 - share, share]))
    return Mixture(kind(text), kind(visual), joint.scores, joint.first_gram, share)


def literal(blocks, fusion):
    """The paper's route: a dense SVD, the rank-k matrix, and a split back into blocks."""
    weights = np.sqrt([1 - blocks.share, blocks.share])
    u, singular, wt = np.linalg.svd(
        np.hstack([weights[0] * dense(blocks.text), weights[1] * dense(blocks.visual)]), full_matrices=False
    )
    rank = WORDS if fusion.rank == "full" else fusion.rank
    text, visual = np.split((u[:, :rank] * singular[:rank]) @ wt[:rank], [30], axis=1)
    if fusion.level == "score":
        return fusion.text_weight * gram(unit(text)) + (1 - fusion.text_weight) * gram(unit(visual))
    return gram(
        unit(np.hstack([fusion.text_weight * text / weights[0], (1 - fusion.text_weight) * visual / weights[1]]))
    )


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_both_levels_equal_the_papers_literal_route(share):
    blocks = mixture(share)
    for fusion in tuning.Candidates(0.25).grid(blocks):
        np.testing.assert_allclose(gram(unit(FusedTable(blocks, fusion)[:])), literal(blocks, fusion), atol=2e-4)


@pytest.mark.parametrize("kind", [sparse.csr_array, np.array])
def test_the_tuner_scores_exactly_the_table_even_with_empty_rows(kind):
    blocks, rows = mixture(0.3, unpictured=9, kind=kind), np.arange(WORDS)
    fusions, first, second = tuning.Candidates(0.25).grid(blocks), rows.repeat(2), np.tile(rows[::-1], 2)
    for fusion, matrix, pairs in zip(
        fusions,
        tuning.fused_cosines(blocks, fusions, tuning.Pairs.among(rows)),
        tuning.fused_cosines(blocks, fusions, tuning.Pairs.of(first, second)),
        strict=True,
    ):
        expected = gram(unit(FusedTable(blocks, fusion)[:]))
        np.testing.assert_allclose(matrix, expected, atol=5e-4)
        np.testing.assert_allclose(pairs, expected[first, second], atol=5e-4)


def test_the_naive_cases_are_equal_and_tables_are_narrow():
    blocks = mixture()
    feature, score = (gram(unit(FusedTable(blocks, Fusion(level, "full", 0.5))[:])) for level in ("feature", "score"))
    np.testing.assert_allclose(feature, score, atol=1e-6)
    assert [FusedTable(blocks, Fusion(level, 16, 0.7)).shape for level in ("feature", "score")] == [
        (WORDS, 16),
        (WORDS, 32),
    ]


def test_the_papers_grid_has_198_mixed_models():
    blocks = Mixture(np.ones((1, 1)), np.ones((1, 1)), np.ones((1, 4096)), None, 0.5)
    assert sum(fusion.rank != "full" for fusion in tuning.Candidates(0.1).grid(blocks)) == 198


def test_a_near_tie_goes_to_text():
    fusions, values = [Fusion("score", "full", weight) for weight in (0.5, 0.6, 0.7)], np.array([0.8, 0.7995, 0.79])
    assert [tuning.choose(fusions, values, tie) for tie in (0, 0.001)] == [0, 1]


def test_predictions_are_a_ridge_regression_blended_by_the_number_of_photos():
    from sklearn.linear_model import Ridge

    random = np.random.default_rng(0)
    text, observed = (unit(random.normal(size=shape).astype(np.float32)) for shape in ((50, 6), (20, 4)))
    photos = random.integers(1, 30, 20)
    share = (photos / (photos + 5))[:, None]
    predicted = unit(Ridge(1, fit_intercept=False).fit(text[:20], observed, share[:, 0]).predict(text))
    expected = np.vstack([unit(share * observed + (1 - share) * predicted[:20]), predicted[20:]])
    blended = grounding.with_predictions(text, np.arange(20), observed, grounding.trust(photos))
    np.testing.assert_allclose(blended, expected, atol=1e-5)


def test_whitening_evens_out_axes_only_when_many_words_are_pictured():
    features = (np.random.default_rng(0).normal(size=(400, 6)) * [9, 5, 3, 2, 1, 1]).astype(np.float32)
    many, few = (whitened(features, 6, 1, words, 0)[0].std(axis=0) for words in (5000, 20))
    assert many.max() / many.min() < 1.01
    assert few.max() / few.min() > 5


@pytest.mark.parametrize("kind", [sparse.csr_array, np.array])
def test_the_projection_puts_each_photo_where_whitening_did(kind):
    features = kind(np.random.default_rng(0).poisson(0.5, size=(60, 90)).astype(np.float32))
    rows, projection = whitened(features, 12, 1, 500, 0)
    np.testing.assert_allclose(projection(features[10:]), unit(rows[10:]), atol=2e-3)
