import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.neighbors import NearestNeighbors

from mmsem.matrices import unit
from mmsem.mlbl.agreement import Agreement
from mmsem.mlbl.captions import END, Captions
from mmsem.mlbl.guide import Guide
from mmsem.mlbl.guiding import best_weight
from mmsem.mlbl.matching import Matcher
from mmsem.mlbl.novelty import are_unfamiliar, likenesses

SENTENCES = st.lists(st.lists(st.integers(2, 6), min_size=1, max_size=6), min_size=1, max_size=8)


def tokens_of(sentences):
    return np.array([token for sentence in sentences for token in (*sentence, END)])


def ngrams(sentences, order):
    return Counter(tuple(words[at : at + order]) for words in sentences for at in range(len(words) - order + 1))


def slow_agreement(first, second, training):
    total = 0
    for order in range(1, 5):
        seen = ngrams(training, order)
        left, right = (
            {gram: count * max(0, math.log(len(training) / max(1, seen[gram]))) for gram, count in counts.items()}
            for counts in (ngrams([first], order), ngrams([second], order))
        )
        lengths = math.hypot(*left.values()) * math.hypot(*right.values())
        total += sum(weight * right.get(gram, 0) for gram, weight in left.items()) / lengths if lengths else 0
    return total / 4


@given(SENTENCES, SENTENCES)
def test_agreement_equals_its_definition(training, candidates):
    photos = np.arange(len(candidates)) // 3
    expected = []
    for place, caption in enumerate(candidates):
        others = [candidates[other] for other in np.flatnonzero(photos == photos[place]) if other != place]
        expected.append(sum(slow_agreement(caption, other, training) for other in others) / max(1, len(others)))
    agreements = Agreement(tokens_of(training)).within_photos(Captions(tokens_of(candidates), photos))
    np.testing.assert_allclose(agreements, expected, atol=1e-5)


def test_a_word_gains_by_its_evidence_and_needs_some_in_an_unfamiliar_photo():
    bank = np.random.default_rng(0).standard_normal((500, 4)).astype(np.float32)
    guide = Guide(np.eye(4, dtype=np.float32)[:3], np.array([1.5, 1.5, 0]), 0.25, None, 1, 1)
    photo = np.array([[1, 0, 0.2, 0]] * 2, np.float32)
    familiar, unfamiliar = guide.nudges(photo, bank, np.array([False, True]))
    # A direction in four dimensions has a standard deviation of 1/2 along each axis.
    assert familiar == pytest.approx([0.25 * 2, -0.25 * 0.6 * 1.5**2, 0], abs=0.08)
    assert unfamiliar[0] > familiar[0]
    assert unfamiliar[1] < familiar[1] - 3.5
    assert unfamiliar[2] == 0


def test_a_match_equals_its_definition():
    captions, training, texts, photos = map(unit, np.random.default_rng(0).standard_normal((4, 40, 9), np.float32))
    expected_captions = Ridge().fit(training, captions).predict(photos)
    popularity = np.sort(photos @ captions.T)[:, -10:].mean(axis=1)
    expected = texts @ photos.T - popularity / 2 - 0.1 * cdist(texts, expected_captions, "sqeuclidean")
    np.testing.assert_allclose(Matcher.fit(captions, 3 * training)(texts, 2 * photos), expected, atol=1e-5)


@pytest.mark.parametrize("noise", [0.01, 0.003])
def test_the_retrieval_weight_is_the_one_that_theory_gives(noise):
    """Each source should count by its signal over its variance."""
    random = np.random.default_rng(0)
    log_probabilities = 10 * np.eye(400) + 5 * random.standard_normal((400, 400))
    cosines = noise * (1.5 * np.eye(400) + random.standard_normal((400, 400)))
    assert best_weight(log_probabilities, cosines) == pytest.approx((1.5 / noise) / (10 / 25), rel=0.3)


def test_one_familiar_photo_in_twenty_is_marked_and_nearly_all_others():
    random = np.random.default_rng(0)
    kinds = random.standard_normal((10, 40))
    bank, alike = (kinds[random.integers(10, size=900)] + random.standard_normal((900, 40)) for _ in range(2))
    others = 1.4 * random.standard_normal((200, 40))
    distances, _ = NearestNeighbors(n_neighbors=20, metric="cosine").fit(bank).kneighbors(others)
    np.testing.assert_allclose(likenesses(others, bank), 1 - distances.mean(axis=1), atol=1e-5)
    assert 0.025 < are_unfamiliar(alike, bank).mean() < 0.08
    assert are_unfamiliar(others, bank).mean() > 0.9
