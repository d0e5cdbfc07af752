import itertools
import math

import numpy as np
import pytest
import torch

from mmsem.evaluation.recall import caption_ranks, photo_ranks
from mmsem.mlbl import decoding, retrieval, training
from mmsem.mlbl.captions import END, SPECIAL, UNKNOWN, Captions
from mmsem.mlbl.model import Dropout, LogBilinear, Shape
from mmsem.mlbl.scoring import log_likelihoods, perplexity
from mmsem.settings import TrainMlbl

WORDS = [*SPECIAL, "a", "b", "c"]
FEATURES = np.random.default_rng(0).normal(size=(7, 5)).astype(np.float32)
CAPTIONS = Captions.encode([[list("abc"), list("a")], [list("cxb")], [[]], [list("bbbca")]], WORDS)


def model(kind):
    torch.manual_seed(0)
    built = LogBilinear(Shape(kind, len(WORDS), 5, 2, 4, 1)).eval().requires_grad_(False)
    built.embeddings.normal_(), built.bias.normal_()
    return built


def test_perplexity_equals_a_hand_worked_case():
    """The first word is "a" with chance 1/2. After "a", the end has chance 1/7, since its logit is ln 1 of ln 7."""
    lbl = LogBilinear(Shape("lbl", 4, 1, 1, 1, 1)).eval().requires_grad_(False)
    lbl.embeddings[:, 0] = torch.tensor([0, 0, 0, 1])
    lbl.bias[:] = torch.tensor([1, 1, 1, 3]).log()
    lbl.context.weight[:] = math.log(4 / 3)
    captions = Captions.encode([[["a"]]], WORDS[:4])
    assert perplexity(log_likelihoods(lbl, captions, np.zeros((1, 1), np.float32)), captions) == pytest.approx(14**0.5)


@pytest.mark.parametrize("kind", ["lbl", "b", "f"])
def test_logits_follow_the_papers_equations(kind):
    built = model(kind)
    if kind == "f":
        built.factors.normal_()
    w = {name: value.numpy() for name, value in built.state_dict().items()}
    table = w["embeddings"] @ w["factors"] if kind == "f" else w["embeddings"]
    r = sum(c @ table[word] for c, word in zip(np.split(w["context.weight"], 2, axis=1), (3, 5), strict=True))
    if kind != "lbl":
        r += w["image_context.weight"] @ (x := (w["image.weight"] @ FEATURES[0] + w["image.bias"]).clip(0))
    if kind == "f":
        r = (w["factors"] @ r) * (w["gate.weight"] @ x + w["gate.bias"])
    found = built(torch.tensor([[3, 5]]), built.see(torch.from_numpy(FEATURES[:1])))
    np.testing.assert_allclose(found[0], w["embeddings"] @ r + w["bias"], atol=1e-4)


def every_pair(built, features=FEATURES):
    pairs = [np.array([pair]) for pair in np.ndindex(len(CAPTIONS), len(features))]
    return np.reshape([log_likelihoods(built, CAPTIONS, features, pair) for pair in pairs], (len(CAPTIONS), -1))


def test_fast_retrieval_equals_a_forward_pass_per_pair():
    np.testing.assert_allclose(retrieval.all_pairs(model("b"), CAPTIONS, FEATURES), every_pair(model("b")), atol=1e-4)


def test_a_full_shortlist_is_exact_and_a_short_one_stays_on_top():
    deep, additive, bank = model("deep"), model("b"), FEATURES[::-1] * 2
    mean, mean_bank = ((every_pair(deep, each) + every_pair(additive, each)) / 2 for each in (FEATURES, bank))
    photos, captions = retrieval.Ranker(deep, additive, 99).both_ways(CAPTIONS, FEATURES, bank, per_token=False)
    np.testing.assert_allclose(photos, mean, atol=1e-4)
    np.testing.assert_allclose(captions, mean - np.log(np.exp(mean_bank).mean(axis=1, keepdims=True)), atol=1e-4)
    short = retrieval.Ranker(deep, additive, 2).photos_for(CAPTIONS, FEATURES)
    np.testing.assert_array_equal(*(np.sort(np.argsort(-scores)[:, :2]) for scores in (short, every_pair(additive))))


def test_ranks_count_ties_against_the_model():
    scores, owners = np.array([[3.0, 1], [2, 2], [5, 4]]), np.array([0, 0, 1])
    assert photo_ranks(scores, owners).tolist() == [1, 2, 2]
    assert caption_ranks(scores, owners).tolist() == [2, 1]


def test_a_wide_beam_finds_the_most_probable_captions():
    built = model("deep")
    built.bias[UNKNOWN] += 5
    candidates = [list(words) for length in (1, 2, 3) for words in itertools.product("abc", repeat=length)]
    for features, found in zip(FEATURES, decoding.beam_search(built, FEATURES, 40, 3, 0.7), strict=True):
        scores = log_likelihoods(built, Captions.encode([candidates], WORDS), features[None])
        scores += 0.7 * np.array(list(map(len, candidates)))
        assert [[WORDS[token] for token in tokens] for tokens, _ in found[:3]] == [
            candidates[at] for at in np.argsort(-scores)[:3]
        ]
        assert found[0][1] == pytest.approx(scores.max(), abs=1e-4)


def test_samples_follow_the_model_and_hold_only_words():
    built, random = model("b"), np.random.default_rng(0)
    drawn = decoding.sample(built, FEATURES[[0] * 4000], np.full(4000, 3), random, may_end=False)
    assert {len(tokens) for tokens, _ in drawn} == {3}
    assert min(min(tokens) for tokens, _ in drawn) > UNKNOWN > END
    expected = built(torch.zeros(1, 2, dtype=int), built.see(torch.from_numpy(FEATURES[:1])))[0, 3:].softmax(0)
    np.testing.assert_allclose(
        np.bincount([tokens[0] for tokens, _ in drawn], minlength=6)[3:] / 4000, expected, atol=0.03
    )


@pytest.mark.parametrize("soft", [False, True])
def test_the_hand_made_gradient_is_that_of_cross_entropy(soft):
    logits, tokens = torch.randn(5, 6, requires_grad=True), torch.tensor([0, 2, 2, 5, 1])
    targets = torch.rand(5, 6).softmax(1) if soft else None
    [expected] = torch.autograd.grad(
        torch.nn.functional.cross_entropy(logits, targets if soft else tokens, reduction="sum"), logits
    )
    training._backward(logits, targets, tokens)
    torch.testing.assert_close(logits.grad, expected)


def test_dropout_drops_its_share_and_keeps_the_mean():
    kept = Dropout(0.25)(torch.ones(100_003))
    assert (float((kept == 0).float().mean()), float(kept.mean())) == pytest.approx((0.25, 1), abs=0.01)


def test_training_stops_early_and_keeps_the_best_epoch():
    train, dev = (training.Split(Captions.encode([[list(text)] * 8], WORDS), FEATURES[:1]) for text in ("abc", "cba"))
    trainer = training.Trainer(
        model("b").shape, train, TrainMlbl(epochs=50, patience=2, learning_rate=0.05, precision="float32"), "cpu"
    )
    trainer.fit(dev, lambda state: None)
    assert len(trainer.dev_perplexities) == np.argmin(trainer.dev_perplexities) + 3
    best = training.load_weights(model("b"), trainer.best)
    assert perplexity(log_likelihoods(best, dev.captions, dev.features), dev.captions) == pytest.approx(
        min(trainer.dev_perplexities)
    )
