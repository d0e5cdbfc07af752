import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsem.mlbl.captions import END, START, Captions, SkipGrams
from mmsem.mlbl.kneser_ney import KneserNey

WORDS = 9
SENTENCES = st.lists(st.lists(st.integers(2, WORDS - 1), max_size=7), min_size=1, max_size=12)


def encoded(sentences):
    """Two captions per photo."""
    return Captions(
        np.array([token for sentence in sentences for token in (*sentence, END)]), np.arange(len(sentences)) // 2
    )


def grams(sentences, context):
    for at, sentence in enumerate(sentences):
        padded = [START] * context + sentence + [END]
        yield from ((at // 2, tuple(padded[i : i + context + 1])) for i in range(len(sentence) + 1))


def interpolate(counts, context, discount, lower):
    seen = np.array([counts[(*context, word)] for word in range(WORDS)])
    return ((seen - discount).clip(0) + discount * np.count_nonzero(seen) * lower) / seen.sum() if seen.any() else lower


def textbook(sentences, context, discount):
    """Chen and Goodman's recursion, with dictionaries."""
    counts = Counter(gram for _, gram in grams(sentences, len(context)))
    levels = [counts]
    for _ in context:
        levels.append(Counter(gram[1:] for gram in levels[-1]))
    distribution = (np.arange(WORDS) != START) / (WORDS - 1)
    for length, level in enumerate(reversed(levels)):
        distribution = interpolate(level, context[len(context) - length :], discount, distribution)
    return distribution


@given(SENTENCES, SENTENCES, st.integers(1, 4))
def test_kneser_ney_equals_the_textbook_recursion(train, test, context):
    model, captions = KneserNey(encoded(train), WORDS, context, discount=0.6), encoded(test)
    expected = np.array([textbook(train, gram[:-1], 0.6) for _, gram in grams(test, context)])
    np.testing.assert_allclose(model.distributions(captions, np.arange(len(expected))), expected, atol=1e-6)
    np.testing.assert_allclose(
        np.exp(model.log_probabilities(captions)), expected[range(len(expected)), captions.tokens]
    )


@given(SENTENCES, st.sampled_from([0, 0.3]))
def test_the_top_level_counts_within_a_photo(train, photo_discount):
    captions, own = encoded(train), Counter((photo, *gram) for photo, gram in grams(train, 2))
    expected = [
        interpolate(own, (photo, *gram[:-1]), photo_discount, textbook(train, gram[:-1], 0.6))
        for photo, gram in grams(train, 2)
    ]
    model = KneserNey(captions, WORDS, 2, photo_discount=photo_discount, discount=0.6)
    np.testing.assert_allclose(model.distributions(captions, np.arange(len(expected))), expected, atol=1e-6)


@given(SENTENCES, st.integers(1, 3))
def test_estimated_discounts_give_distributions_even_with_no_singletons(train, copies):
    captions = encoded(train * copies)
    found = KneserNey(captions, WORDS, 3, photo_discount=0.2).distributions(captions, np.arange(len(captions.tokens)))
    np.testing.assert_allclose(found.sum(axis=1), 1, atol=1e-5)
    assert (found[:, START + 1 :] > 0).all()


def test_kneser_ney_matches_nltk():
    lm = pytest.importorskip("nltk.lm", reason="nltk is absent")
    sentences = np.random.default_rng(0).integers(2, WORDS, (60, 6)).tolist()
    trigrams = [tuple(map(str, gram)) for _, gram in grams(sentences, 2)]
    oracle = lm.KneserNeyInterpolated(3, discount=0.6)
    oracle.fit([trigrams + [gram[1:] for gram in trigrams]], map(str, range(WORDS)))
    ours = np.exp(KneserNey(encoded(sentences), WORDS, 2, discount=0.6).log_probabilities(encoded(sentences)))
    # nltk has no uniform floor under its unigrams, which moves a probability by a thousandth.
    np.testing.assert_allclose(ours, [oracle.score(gram[-1], gram[:-1]) for gram in trigrams], atol=2e-3)


@given(st.integers(0, 7), st.integers(1, 4), st.integers(1, 3))
def test_skip_grams_equal_brute_force(length, context, skips):
    captions, skip_grams = encoded([list(range(3, 3 + length))]), SkipGrams(context, skips)
    padded = [START] * context + captions.tokens.tolist()
    chosen = (c for c in itertools.combinations(range(len(padded)), context + 1) if c[-1] - c[0] - context <= skips)
    found = [
        (*captions.contexts(np.array([at]), distances)[0].tolist(), token)
        for at, token in enumerate(captions.tokens.tolist())
        for distances in skip_grams.distances[: skip_grams.available(captions.places)[at]]
    ]
    assert Counter(found) == Counter(tuple(padded[at] for at in places) for places in chosen)
    drawn = skip_grams.draw(np.full(2000, length), np.random.default_rng(0))
    assert len(np.unique(drawn, axis=0)) == skip_grams.available(np.array(length))
