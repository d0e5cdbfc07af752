"""`mix` and `fuse` with several blocks, in a world where each block knows another part of the truth."""

import csv
import itertools
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

import mmsem
from mmsem.lexicon import Lexicon
from mmsem.matrices import gram, unit
from tests.stored import Stored

WORDS = ["".join(letters) for letters in itertools.product("bcdfgh", "aeiou", "klmnprst")]


@pytest.fixture
def blocks(here):
    """The ratings follow the text and the 16 leading axes of `useful`. `noise` knows nothing."""
    random = np.random.default_rng(0)
    text, signal, tail, noise = (random.standard_normal((len(WORDS), width)) for width in (20, 16, 84, 24))
    vectors = {"text": text, "useful": np.hstack([signal, 0.6 * tail]) + 3, "noise": noise}
    for name, rows in vectors.items():
        mmsem.Space(WORDS, rows).save(f"{name}.h5")
    truth = 0.4 * gram(unit(text)) + 0.6 * gram(unit(signal))
    pairs = [(first, second) for first, second in random.integers(len(WORDS), size=(1500, 2)) if first < second]
    with Path("dev.csv").open("w") as file:
        csv.writer(file).writerows((WORDS[i], WORDS[j], truth[i, j]) for i, j in dict.fromkeys(pairs))
    return {name: unit(rows.astype(np.float32)) for name, rows in vectors.items()}


def cosines(path):
    return gram(unit(mmsem.load_space(path).vectors))


def test_given_weights_and_ranks_give_the_weighted_mean_of_the_blocks_cosines(blocks, cli):
    cli("mix text.h5 useful.h5 noise.h5 --no-centre -o mixed.h5")
    cli("fuse mixed.h5 --weights 5,3,2 --block-ranks full,7,full -o fused.h5")
    leading_axes = np.linalg.svd(blocks["useful"]).Vh[:7]
    cut = unit(blocks["useful"] @ leading_axes.T)
    expected = 0.5 * gram(blocks["text"]) + 0.3 * gram(cut) + 0.2 * gram(blocks["noise"])
    np.testing.assert_allclose(cosines("fused.h5"), expected, atol=1e-3)
    assert mmsem.load_space("fused.h5").vectors.shape[1] == 20 + 7 + 24


def test_imported_vectors_are_centred_and_evened_out(blocks, cli):
    cli("mix text.h5 useful.h5 --whiten-vectors 0.5 -o mixed.h5")
    analysis = PCA().fit(blocks["useful"])
    variances = analysis.explained_variance_
    damped = variances + variances[0] * (50 / len(WORDS)) ** 2
    expected = unit(analysis.transform(blocks["useful"]) * damped**-0.25)
    np.testing.assert_allclose(gram(Stored("mixed.h5")["visual"]), gram(expected), atol=1e-3)
    assert abs(gram(Stored("mixed.h5")["text"]).mean()) < 1e-3


def test_tuning_finds_each_blocks_weight_and_rank(blocks, cli):
    cli("mix text.h5 noise.h5 useful.h5 -o mixed.h5")
    log = cli("fuse mixed.h5 --tune dev.csv -o fused.h5").stderr
    fusion = mmsem.info("fused.h5")["fusion"]
    assert fusion["weights"] == pytest.approx([0.4, 0, 0.6], abs=0.11)
    assert (fusion["ranks"][0], fusion["ranks"][2]) == ("full", 16)
    space = mmsem.load_space("fused.h5")
    rows = list(csv.reader(Path("dev.csv").read_text().split()))
    score = spearmanr([space.similarity(*row[:2]) for row in rows], [float(row[2]) for row in rows]).statistic
    assert f"spearman {score:.3f} on the tuning set" in log
    assert score > 0.85
    cli("fuse mixed.h5 --tune dev.csv --text-weight 0.7 -o fixed.h5")
    assert mmsem.info("fixed.h5")["fusion"]["weights"] == pytest.approx([0.7, 0, 0.3], abs=0.051)
    assert "Text" in cli("evaluate mixed.h5 -b dev.csv").stdout
    cli("report mixed.h5 fused.h5 -o report.html")


def test_a_word_that_a_block_lacks_is_predicted_zero_or_dropped(blocks, cli):
    mmsem.Space(WORDS[40:], blocks["useful"][40:]).save("late.h5")
    mmsem.Space(WORDS[:200], blocks["noise"][:200]).save("early.h5")
    command = "mix text.h5 late.h5 early.h5 --no-centre -o mixed.h5"
    cli(command)
    ridge = Ridge(fit_intercept=False).fit(blocks["text"][40:], blocks["useful"][40:])
    late = unit(Stored("mixed.h5")["visual"][:, :100])
    np.testing.assert_allclose(late, np.vstack([unit(ridge.predict(blocks["text"][:40])), late[40:]]), atol=1e-4)
    np.testing.assert_allclose(late[40:], blocks["useful"][40:], atol=1e-5)
    cli(f"{command} --missing drop")
    assert Stored("mixed.h5")["words"] == WORDS[40:200]
    np.testing.assert_allclose(unit(Stored("mixed.h5")["visual"][:, 100:]), blocks["noise"][40:200], atol=1e-5)
    cli(f"{command} --missing zero")
    assert not Stored("mixed.h5")["visual"][:40, :100].any()
    log = cli("fuse mixed.h5 --tune dev.csv -o fused.h5").stderr
    assert f"{mmsem.evaluate('fused.h5', benchmark='dev.csv')[0]['value']:.3f} on the tuning set" in log


def test_targets_do_not_shape_a_blocks_axes(blocks):
    rows = []
    for listed in (10, 90):
        words = WORDS[: 150 + listed]
        space = mmsem.Space(Lexicon(words, targets=words[150:]), blocks["useful"][: len(words)])
        rows.append(Stored(mmsem.mix("text.h5", space, "mixed.h5"))["visual"][:160])
    np.testing.assert_allclose(*rows, atol=1e-5)


def test_embedded_words_that_the_text_lacks_get_rows_but_not_as_text(run, tiny, here, cli):
    here("list.txt", "hot dog\n")
    cli(f"embed {run.text} list.txt --model {tiny('bert')} -o words.h5")
    assert "predicted from words.h5: hot_dog" in cli(f"mix {run.text} words.h5 {run.images} -o mixed.h5").stderr
    cli("fuse mixed.h5 -o fused.h5")
    assert "hot dog" in mmsem.load_space("fused.h5")
    assert "hot dog" not in mmsem.load_mixed("mixed.h5").text_space()
    assert Stored("mixed.h5")["photos"].sum() == Stored(run.mixed)["photos"].sum()
    assert len(mmsem.search("mixed.h5", run.images, "hot dog", number=3)) == 3
    cli(f"mix {run.text} words.h5 {run.images} --control text -o control.h5")
    assert Stored("control.h5")["words"] == Stored(run.mixed)["words"]


def test_the_untuned_text_weight_follows_what_was_added(run, world, encoder, here):
    encoded = mmsem.mix(run.text, mmsem.encode(world, "images.h5", model=encoder), "mixed.h5")
    weights = [mmsem.info(mmsem.fuse(mixed, "fused.h5"))["fusion"]["text_weight"] for mixed in (run.mixed, encoded)]
    assert weights == [0.85, 0.7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--weights 1,2", "in this order: the text, useful.h5, noise.h5"),
        ("--weights 1,-1,1", "numbers of 0 or more"),
        ("--weights 0,0,0", "numbers of 0 or more"),
        ("--block-ranks 0,1,2", "whole numbers or full"),
        ("--weights 1,1,1 --text-weight 0.5", "--text-weight does not apply"),
        ("--block-ranks 4,4,4 --level feature", "--level does not apply"),
    ],
)
def test_refusals(blocks, cli, options, message):
    cli("mix text.h5 useful.h5 noise.h5 -o mixed.h5")
    assert message in cli(f"fuse mixed.h5 {options} -o fused.h5", 2).stderr
