import itertools
import math

import numpy as np
import pytest
import torch

from mmsem.evaluation.recall import caption_ranks, photo_ranks
from mmsem.mlbl import decoding, retrieval
from mmsem.mlbl.captions import END, SPECIAL, START, UNKNOWN, Captions
from mmsem.mlbl.dropout import Dropout
from mmsem.mlbl.model import LogBilinear
from mmsem.mlbl.scoring import log_likelihoods, perplexity
from mmsem.mlbl.trained import Shape

WORDS = [*SPECIAL, "a", "b", "c"]
FEATURES = np.random.default_rng(0).normal(size=(7, 5)).astype(np.float32)
CAPTIONS = Captions.encode([[list("abc"), list("a")], [list("cxb")], [[]], [list("bbbca")]], WORDS)


def model(kind):
    torch.manual_seed(0)
    built = LogBilinear(Shape(kind, len(WORDS), 5, 2, 4, 1)).eval().requires_grad_(False)
    built.embeddings.normal_()
    built.bias.normal_()
    return built


def logits_after(built, context):
    """With the first photo."""
    encoded_photos = built.encode_photos(torch.from_numpy(FEATURES[:1]))
    return built(torch.tensor([context]), encoded_photos)[0]


def test_perplexity_equals_a_hand_worked_case():
    """The first word is "a" with chance 1/2. After "a", the end has chance 1/7, since its logit is ln 1 of ln 7."""
    lbl = LogBilinear(Shape("lbl", 4, 1, 1, 1, 1)).eval().requires_grad_(False)
    lbl.embeddings[:, 0] = torch.tensor([0, 0, 0, 1])
    lbl.bias[:] = torch.tensor([1, 1, 1, 3]).log()
    lbl.context.weight[:] = math.log(4 / 3)
    captions = Captions.encode([[["a"]]], WORDS[:4])
    scores = log_likelihoods(lbl, captions, np.zeros((1, 1), np.float32))
    assert perplexity(scores, captions) == pytest.approx(14**0.5)


@pytest.mark.parametrize("kind", ["lbl", "b", "f"])
def test_logits_follow_the_papers_equations(kind):
    built = model(kind)
    if kind == "f":
        built.factors.normal_()
    w = built.weights()
    table = w["embeddings"] @ w["factors"] if kind == "f" else w["embeddings"]
    older, newer = np.split(w["context.weight"], 2, axis=1)
    r = older @ table[3] + newer @ table[5]
    if kind != "lbl":
        x = (w["image.weight"] @ FEATURES[0] + w["image.bias"]).clip(0)
        r += w["image_context.weight"] @ x
    if kind == "f":
        r = (w["factors"] @ r) * (w["gate.weight"] @ x + w["gate.bias"])
    np.testing.assert_allclose(logits_after(built, [3, 5]), w["embeddings"] @ r + w["bias"], atol=1e-4)


def every_pair(built, features=FEATURES):
    pairs = [np.array([pair]) for pair in np.ndindex(len(CAPTIONS), len(features))]
    return np.reshape([log_likelihoods(built, CAPTIONS, features, pair) for pair in pairs], (len(CAPTIONS), -1))


def test_fast_retrieval_equals_a_forward_pass_per_pair():
    np.testing.assert_allclose(retrieval.all_pairs(model("b"), CAPTIONS, FEATURES), every_pair(model("b")), atol=1e-4)


def test_a_full_shortlist_is_exact_and_a_short_one_stays_on_top():
    deep = model("deep")
    additive = model("b")
    bank = FEATURES[::-1] * 2

    def mean_of_both(features):
        return (every_pair(deep, features) + every_pair(additive, features)) / 2

    log_priors = np.log(np.exp(mean_of_both(bank)).mean(axis=1, keepdims=True))
    [rankings] = retrieval.Ranker(deep, additive, 99).both_ways(CAPTIONS, FEATURES, bank, per_token=False)
    np.testing.assert_allclose(rankings.photos, mean_of_both(FEATURES), atol=1e-4)
    np.testing.assert_allclose(rankings.captions, mean_of_both(FEATURES) - log_priors, atol=1e-4)

    def best_two(scores):
        return np.sort(np.argsort(-scores)[:, :2])

    short = retrieval.Ranker(deep, additive, 2).photos_for(CAPTIONS, FEATURES)
    np.testing.assert_array_equal(best_two(short), best_two(every_pair(additive)))


def test_ranks_count_ties_against_the_model():
    scores = np.array([[3.0, 1], [2, 2], [5, 4]])
    photos = np.array([0, 0, 1])
    assert photo_ranks(scores, photos).tolist() == [1, 2, 2]
    assert caption_ranks(scores, photos).tolist() == [2, 1]


def test_a_wide_beam_finds_the_most_probable_captions():
    built = model("deep")
    built.bias[UNKNOWN] += 5
    candidates = [list(words) for length in (1, 2, 3) for words in itertools.product("abc", repeat=length)]
    by_photo = decoding.beam_search(built, FEATURES, beam=40, longest=3, bonus=0.7)
    for features, hypotheses in zip(FEATURES, by_photo, strict=True):
        scores = log_likelihoods(built, Captions.encode([candidates], WORDS), features[None])
        scores += 0.7 * np.array([len(words) for words in candidates])
        expected = [candidates[index] for index in np.argsort(-scores)[:3]]
        written = [[WORDS[token] for token in hypothesis.tokens] for hypothesis in hypotheses[:3]]
        assert written == expected
        assert hypotheses[0].score == pytest.approx(scores.max(), abs=1e-4)


def test_samples_follow_the_model_and_hold_only_words():
    built = model("b")
    draws = 4000
    samples = decoding.sample(built, FEATURES[[0] * draws], np.full(draws, 3), np.random.default_rng(0), may_end=False)
    tokens = np.array([hypothesis.tokens for hypothesis in samples])
    assert tokens.shape == (draws, 3)
    assert tokens.min() > UNKNOWN > END
    first_words = np.bincount(tokens[:, 0], minlength=len(WORDS))[len(SPECIAL) :]
    expected = logits_after(built, [START, START])[len(SPECIAL) :].softmax(0)
    np.testing.assert_allclose(first_words / draws, expected, atol=0.03)


def test_dropout_drops_its_share_and_keeps_the_mean():
    values = Dropout(0.25)(torch.ones(100_003)).numpy()
    assert np.mean(values == 0) == pytest.approx(0.25, abs=0.01)
    assert values.mean() == pytest.approx(1, abs=0.01)


def test_a_boost_is_added_and_helps_to_choose_the_shortlist():
    deep = model("deep")
    additive = model("b")
    boost = 100 * np.random.default_rng(0).standard_normal((len(CAPTIONS), len(FEATURES)), np.float32)
    boosts = retrieval.Rankings(boost, 2 * boost)
    plain, boosted = retrieval.Ranker(deep, additive, 99).both_ways(
        CAPTIONS, FEATURES, FEATURES, boosts, per_token=False
    )
    np.testing.assert_allclose(boosted.photos, plain.photos + boost, atol=1e-3)
    np.testing.assert_allclose(boosted.captions, plain.captions + 2 * boost, atol=1e-3)
    short = retrieval.Ranker(deep, additive, 1).photos_for(CAPTIONS, FEATURES, boost)
    np.testing.assert_array_equal(short.argmax(axis=1), (every_pair(additive) + boost).argmax(axis=1))


def test_a_nudge_brings_a_word_in_once_and_can_keep_one_out():
    built = model("deep")
    nudges = np.zeros((len(FEATURES), built.shape.words), np.float32)
    nudges[:, 3:5] = [30, -30]
    for best, *_ in decoding.beam_search(built, FEATURES, 3, 4, 0, nudges):
        assert best.tokens[0] == 3
        assert 4 not in best.tokens
        assert best.tokens != [3] * 4


@torch.no_grad()
def test_a_skip_gram_keeps_each_word_at_its_own_distance():
    shape = model("b").shape
    wide = LogBilinear(shape, skips=1).eval()
    torch.nn.init.normal_(wide.far_context.weight)
    window = torch.arange(1, shape.context + 2)[None]
    matrices = torch.cat([wide.far_context.weight, wide.context.weight], dim=1).split(shape.dim, dim=1)
    terms = torch.stack([matrix @ wide.embeddings[word] for matrix, word in zip(matrices, window[0], strict=True)])
    for skipped in range(shape.context + 1):
        is_kept = torch.arange(shape.context + 1)[None] != skipped
        torch.testing.assert_close(wide.encode_contexts(window, is_kept)[0], terms[is_kept[0]].sum(dim=0))
    torch.testing.assert_close(wide.encode_contexts(window[:, 1:])[0], terms[1:].sum(dim=0))
