import numpy as np
import pytest
import torch

import mmsem
from mmsem.artifacts.images import ImagesFile
from mmsem.matrices import unit

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DEVICES = ("cpu", "cuda")


def test_visual_words_are_identical(world, here):
    cpu, cuda = (
        ImagesFile.open(mmsem.visual_words(world, f"{device}.h5", size=300, device=device)) for device in DEVICES
    )
    np.testing.assert_array_equal(cpu.extractor.codebook, cuda.extractor.codebook)
    assert (cpu.features != cuda.features).nnz == 0


def test_encoder_features_agree(world, encoder, here):
    cpu, cuda = (
        ImagesFile.open(mmsem.encode(world, f"{device}.h5", model=encoder, device=device)).features
        for device in DEVICES
    )
    assert (unit(cpu) * unit(cuda)).sum(axis=1).min() > 0.999


@pytest.mark.parametrize("name", ["siglip", "clip", "bert"])
def test_word_vectors_agree(tiny, here, name):
    cpu, cuda = (
        mmsem.load_space(mmsem.embed(["dog", "red square"], f"{d}.h5", model=tiny(name), centre=False, device=d))
        for d in DEVICES
    )
    assert (unit(cpu.vectors) * unit(cuda.vectors)).sum(axis=1).min() > 0.999


@pytest.mark.parametrize(("model", "labels"), [("b", "skip-gram"), ("f", "kneser-ney"), ("deep", "ngram")])
def test_a_model_trained_on_the_gpu_scores_alike_on_both(run, here, model, labels):
    captioner = mmsem.train_mlbl(
        run.images, "c.h5", model=model, labels=labels, dim=32, epochs=6, learning_rate=0.01, dropout=0.1, device="cuda"
    )
    tasks = "perplexity,captions,sampled"
    cpu, cuda = (
        [r["value"] for r in mmsem.evaluate(captioner, images=run.images, tasks=tasks, device=d)] for d in DEVICES
    )
    assert cuda == pytest.approx(cpu, rel=0.02, abs=0.02)
    assert cuda[0] < cuda[1]  # The perplexity, and the baseline's.
    # Scores, not ranks: the world has near-identical photos and captions, between which rounding decides.
    cpu, cuda = (
        {r["photo"]: r["score"] for r in mmsem.search(captioner, run.images, "a red square", number=999, device=d)}
        for d in DEVICES
    )
    assert cuda == pytest.approx(cpu, abs=1e-3)
