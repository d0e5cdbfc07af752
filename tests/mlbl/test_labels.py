import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsem.mlbl.captions import END, START, Captions, plain_distances
from mmsem.mlbl.kneser_ney import KneserNey
from mmsem.mlbl.skip_grams import SkipGrams

WORDS = 9
SENTENCES = st.lists(st.lists(st.integers(2, WORDS - 1), max_size=7), min_size=1, max_size=12)


def encoded(sentences):
    """Two captions per photo."""
    tokens = [token for sentence in sentences for token in (*sentence, END)]
    return Captions(np.array(tokens), np.arange(len(sentences)) // 2)


def grams(sentences, context):
    """Each token's photo and n-gram."""
    for number, sentence in enumerate(sentences):
        padded = [START] * context + sentence + [END]
        for start in range(len(sentence) + 1):
            yield number // 2, tuple(padded[start : start + context + 1])


def every_distribution(model, captions):
    return model.distributions(captions, np.arange(len(captions.tokens)))


def interpolate(counts, context, discount, lower):
    seen = np.array([counts[(*context, word)] for word in range(WORDS)])
    if not seen.any():
        return lower
    return ((seen - discount).clip(0) + discount * np.count_nonzero(seen) * lower) / seen.sum()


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
    model = KneserNey(encoded(train), WORDS, context, discount=0.6)
    captions = encoded(test)
    expected = np.array([textbook(train, gram[:-1], 0.6) for _, gram in grams(test, context)])
    np.testing.assert_allclose(every_distribution(model, captions), expected, atol=1e-6)
    of_true_tokens = expected[range(len(expected)), captions.tokens]
    np.testing.assert_allclose(np.exp(model.log_probabilities(captions)), of_true_tokens)


@given(SENTENCES, st.sampled_from([0, 0.3]))
def test_the_top_level_counts_within_a_photo(train, photo_discount):
    captions = encoded(train)
    photo_counts = Counter((photo, *gram) for photo, gram in grams(train, 2))
    expected = [
        interpolate(photo_counts, (photo, *gram[:-1]), photo_discount, textbook(train, gram[:-1], 0.6))
        for photo, gram in grams(train, 2)
    ]
    model = KneserNey(captions, WORDS, 2, photo_discount=photo_discount, discount=0.6)
    np.testing.assert_allclose(every_distribution(model, captions), expected, atol=1e-6)


@given(SENTENCES, st.integers(1, 3))
def test_estimated_discounts_give_distributions_even_with_no_singletons(train, copies):
    captions = encoded(train * copies)
    distributions = every_distribution(KneserNey(captions, WORDS, 3, photo_discount=0.2), captions)
    np.testing.assert_allclose(distributions.sum(axis=1), 1, atol=1e-5)
    assert (distributions[:, START + 1 :] > 0).all()


def test_kneser_ney_matches_nltk():
    lm = pytest.importorskip("nltk.lm", reason="nltk is absent")
    sentences = np.random.default_rng(0).integers(2, WORDS, (60, 6)).tolist()
    trigrams = [tuple(map(str, gram)) for _, gram in grams(sentences, 2)]
    oracle = lm.KneserNeyInterpolated(3, discount=0.6)
    oracle.fit([trigrams + [gram[1:] for gram in trigrams]], map(str, range(WORDS)))
    captions = encoded(sentences)
    ours = np.exp(KneserNey(captions, WORDS, 2, discount=0.6).log_probabilities(captions))
    # nltk has no uniform floor under its unigrams, which moves a probability by a thousandth.
    np.testing.assert_allclose(ours, [oracle.score(gram[-1], gram[:-1]) for gram in trigrams], atol=2e-3)


@given(st.integers(0, 7), st.integers(1, 4), st.integers(1, 3))
def test_skip_grams_equal_brute_force(length, context, skips):
    captions = encoded([list(range(3, 3 + length))])
    padded = [START] * context + captions.tokens.tolist()
    expected = Counter()
    for places in itertools.combinations(range(len(padded)), context + 1):
        skipped = places[-1] - places[0] - context
        if skipped <= skips:
            expected[tuple((places[-1] - place, padded[place]) for place in places)] += 1

    examples = SkipGrams(context, skips).examples(captions.places)
    distances = plain_distances(context + skips)
    ours = Counter()
    for position, is_kept in zip(*examples, strict=True):
        [words] = captions.contexts(np.array([position]), distances[is_kept]).tolist()
        ours[(*zip(distances[is_kept].tolist(), words, strict=True), (0, captions.tokens[position]))] += 1
    assert ours == expected
