import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mmsem.evaluation import estimates, statistics
from mmsem.evaluation.caption_metrics import Comparison, bleu
from mmsem.evaluation.clustering import cluster, correctly_placed
from mmsem.evaluation.models import difference
from mmsem.evaluation.statistics import Resampling
from mmsem.matrices import gram, unit

SENTENCE = st.lists(st.sampled_from("abcde"), min_size=1, max_size=12)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 9)), min_size=3, max_size=40))
def test_correlations_equal_scipys_with_ties(items):
    x, y = np.array([*items, (0, 0), (1, 1)], float).T
    expected = stats.spearmanr(x, y).statistic
    assert estimates.spearman(x, y, np.ones(len(x), bool)).value == pytest.approx(expected)
    assert statistics.standard_ranks(x) @ statistics.standard_ranks(y) == pytest.approx(expected)
    assert statistics.pearson(x, y) == pytest.approx(stats.pearsonr(x, y).statistic)


def test_a_bootstrap_interval_matches_scipys():
    values = np.random.default_rng(0).normal(size=300)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    interval = statistics.mean_interval(values, Resampling(4000, 0))
    assert (interval.low, interval.high) == pytest.approx(tuple(expected), abs=0.01)


def test_a_gain_on_separate_words_is_tested_as_by_scipys_paired_t_test():
    ours, theirs = np.random.default_rng(1).normal([[0.6], [0]], 1, (2, 12))
    scored = np.ones(12, bool)
    sample = estimates.Sample(np.arange(12)[None], scored)
    own = estimates.mean(ours, scored)
    found = difference(own - estimates.mean(theirs, scored), sample)
    expected = stats.ttest_rel(ours, theirs)
    assert (found.gain_low, found.gain_high) == pytest.approx(tuple(expected.confidence_interval()))
    assert found.p == pytest.approx(expected.pvalue)
    assert difference(own - own, sample).p == 1


@pytest.mark.parametrize("size", [2, 3])
def test_the_variance_sums_over_all_items_that_share_a_word(size):
    items = np.array(list(itertools.combinations(range(14), size)))
    values = np.random.default_rng(0).normal(size=14)[items].sum(axis=1)
    deviations = (values - values.mean()) / len(values)
    share_a_word = np.array([[bool(set(first) & set(second)) for second in items] for first in items])
    expected = deviations @ share_a_word @ deviations * 14 / (14 - (size**2 - 1))
    scored = np.ones(len(items), bool)
    error = estimates.Sample(items.T, scored).standard_error(estimates.mean(values, scored))
    assert (error.size**2, error.freedom) == (pytest.approx(expected), 13)


@pytest.mark.parametrize(("p", "text"), [(0, "<0.001"), (0.00099, "<0.001"), (0.001, "0.001"), (0.25, "0.250")])
def test_a_p_too_small_to_print_is_a_bound(p, text):
    assert statistics.p_text(p) == text


def test_clustering_reaches_the_best_objective_of_all_partitions():
    vectors = unit(np.random.default_rng(0).random((8, 4)) ** 3)

    def objective(labels):
        return sum(np.linalg.norm(vectors[np.equal(labels, label)].sum(axis=0)) for label in range(3))

    assert objective(cluster(gram(vectors), 3, 0, 10)) == pytest.approx(
        max(map(objective, itertools.product(range(3), repeat=8)))
    )


def test_purity_counts_a_word_under_any_of_its_classes():
    vectors = unit(np.repeat(np.eye(2), 3, axis=0) + 0.01 * np.arange(6)[:, None])
    membership = np.array([[1, 0], [1, 0], [0, 1], [0, 1], [0, 1], [1, 1]], bool)
    assert correctly_placed(gram(vectors), membership, 0).tolist() == [True, True, False, True, True, True]


def joined(sentences):
    return [" ".join(words) for words in sentences]


def shares_an_ngram(candidate, references, order):
    ngrams = ["".join(candidate[start : start + order]) for start in range(len(candidate) - order + 1)]
    return any(ngram in "".join(reference) for ngram in ngrams for reference in references)


@given(st.lists(st.tuples(SENTENCE, st.lists(SENTENCE, min_size=1, max_size=4)), min_size=2, max_size=8))
def test_caption_metrics_equal_pycocoevalcaps(items):
    bleu_oracle = pytest.importorskip("pycocoevalcap.bleu.bleu", reason="pycocoevalcap is absent").Bleu()
    cider_oracle = pytest.importorskip("pycocoevalcap.cider.cider").Cider()
    rouge_oracle = pytest.importorskip("pycocoevalcap.rouge.rouge").Rouge()
    candidates, references = zip(*items, strict=True)
    comparison = Comparison(candidates, references)
    texts = (
        {photo: joined(sentences) for photo, sentences in enumerate(references)},
        {photo: joined([sentence]) for photo, sentence in enumerate(candidates)},
    )
    # Where nothing matches, pycocoevalcap's smoothing constants leave a small number in place of zero.
    matched = [any(shares_an_ngram(*item, order) for item in items) for order in (1, 2, 3, 4)]
    expected = np.where(matched, bleu_oracle.compute_score(*texts, verbose=0)[0], 0)
    np.testing.assert_allclose(bleu(comparison.bleu_statistics().sum(axis=0)), expected, atol=1e-7)
    np.testing.assert_allclose(comparison.cider(), cider_oracle.compute_score(*texts)[1], atol=1e-9)
    np.testing.assert_allclose(comparison.rouge_l(), rouge_oracle.compute_score(*texts)[1], atol=1e-9)


def test_corpus_bleu_equals_sacrebleus():
    sacrebleu = pytest.importorskip("sacrebleu", reason="sacrebleu is absent")
    random = np.random.default_rng(0)

    def sentences(longest):
        return [random.choice(list("abc"), random.integers(4, longest + 1)).tolist() for _ in range(30)]

    written = sentences(8)
    reference_sets = [sentences(longest) for longest in (9, 10, 11)]
    expected = sacrebleu.corpus_bleu(joined(written), list(map(joined, reference_sets)), tokenize="none")
    comparison = Comparison(written, list(zip(*reference_sets, strict=True)))
    *_, bleu4 = bleu(comparison.bleu_statistics().sum(axis=0))
    assert bleu4 == pytest.approx(expected.score / 100)
