import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import mmsem
from mmsem import MmsemError
from mmsem.artifacts.images import ImagesFile
from tests.stored import Stored, forged

SMALL = {"dim": 32, "context": 4, "epochs": 6, "dropout": 0.1, "learning_rate": 0.01}


def perplexity(images, **options):
    mmsem.train_mlbl(images, "c.h5", **SMALL | options)
    return mmsem.evaluate("c.h5", images=images, tasks="perplexity", resamples=0)[0]["value"]


@pytest.fixture(scope="module")
def text_only(run, tmp_path_factory):
    captioner = mmsem.train_mlbl(run.images, tmp_path_factory.mktemp("lbl") / "c.h5", model="lbl", **SMALL)
    return mmsem.evaluate(captioner, images=run.images)[0]["value"]


@pytest.mark.parametrize(("model", "labels"), [("b", "ngram"), ("f", "kneser-ney"), ("deep", "skip-gram")])
def test_photos_lower_the_perplexity(run, here, text_only, model, labels):
    options = {"discount": 0.1} if labels == "kneser-ney" else {}
    assert perplexity(run.images, model=model, labels=labels, **options) < 0.95 * text_only


def test_shuffling_the_photos_removes_the_gain(run, here, text_only):
    with forged(run.images, Path("shuffled.h5")) as file:
        shuffled = ImagesFile.open(run.images).features[np.random.default_rng(0).permutation(216)]
        for part in ("data", "indices", "indptr"):
            file[f"features/{part}"][:] = getattr(shuffled, part)
    assert perplexity("shuffled.h5", model="b") > 0.98 * text_only


def test_held_out_captions_never_reach_training(run, world, here):
    images = ImagesFile.open(run.images)
    test_photos = {images.names[row] for row in images.rows("test")}
    rows = [line.split(",") for line in (world / "manifest.csv").read_text().splitlines()]
    manifest = here(
        "m.csv", "".join(f"{name},{'leak leak' if name in test_photos else text},{tag}\n" for name, text, tag in rows)
    )
    changed = mmsem.visual_words(manifest, "i.h5", images=world, codebook=run.images)
    first, second = (
        Stored(mmsem.train_mlbl(path, f"{at}.h5", **SMALL | {"epochs": 1}))
        for at, path in enumerate([run.images, changed])
    )
    np.testing.assert_equal(first["model"], second["model"])
    with pytest.raises(MmsemError, match="--split train"):
        mmsem.train_mlbl(run.images, "c.h5", embeddings=run.fused)


def test_embeddings_start_from_a_space(run, here):
    space = mmsem.fuse(mmsem.mix(run.text, run.images, "m.h5", split="train", block_rank=8, photo_rank=8), "f.h5")
    trained = Stored(
        mmsem.train_mlbl(run.images, "c.h5", model="b", embeddings=space, dim=16, epochs=1, learning_rate=1e-7)
    )
    start, expected = (
        trained["model/weights/embeddings"][trained["words"].index(run.word)],
        mmsem.load_space(space).vector(run.word),
    )
    np.testing.assert_allclose(start / np.linalg.norm(start), expected, atol=1e-3)


def test_new_photos_are_captioned_and_searched(run, here, cli):
    mmsem.demo_data("new", photos=250)
    shutil.copytree("new/photos", "plain", ignore=lambda _, names: sorted(names)[:216])
    cli(f"visual-words plain --codebook {run.captioner} -o plain.h5")
    from_files, from_artifact = (
        json.loads(cli(f"caption {run.captioner} {source} -n 2 --json").stdout) for source in ("plain", "plain.h5")
    )
    assert len(from_files) == 68
    assert [record["caption"] for record in from_files] == [record["caption"] for record in from_artifact]
    assert not any(
        "<" in record["caption"]
        for record in from_files + mmsem.caption(run.captioner, "plain.h5", sample=True, number=3)
    )
    rows = [line.split(",") for line in Path("new/manifest.csv").read_text().splitlines()[-68::2]]
    hits = [
        Path(name).name in {r["photo"] for r in mmsem.search(run.captioner, "plain.h5", text, number=5)}
        for name, text, _ in rows
    ]
    assert np.mean(hits) > 0.5  # By chance, 5 in 34.
    assert "know: zebra" in cli(f"search {run.captioner} plain.h5 'a red zebra'").stderr
    assert "none of these words: zebra" in cli(f"search {run.captioner} plain.h5 zebra", 1).stderr
    cli("visual-words plain --size 100 --grid 2 --step 8 -o other.h5")
    assert "--codebook" in cli(f"search {run.captioner} other.h5 red", 1).stderr


def test_scores_carry_signatures_and_captions_export(run, here):
    records = mmsem.evaluate(run.captioner, images=run.images, coco_results="results.json", baseline="mean-photo")
    scores = {(record["model"] == str(run.captioner), record["metric"]): record["value"] for record in records}
    assert all(record["signature"] for record in records)
    assert scores[True, "perplexity"] < scores[False, "perplexity"]
    assert 0.2 < scores[True, "image_r1"] <= scores[True, "image_r5"] <= 1
    assert scores[True, "bleu1"] > scores[True, "sampled_bleu1"] > scores[True, "sampled_bleu4"]
    results = json.loads(Path("results.json").read_text())
    assert (len(results), set(results[0])) == (len(ImagesFile.open(run.images).rows("test")), {"image_id", "caption"})


def test_a_photo_of_another_world_is_marked_and_its_caption_fits_less(run, world, here, cli):
    from PIL import Image

    for number, name in enumerate(ImagesFile.open(run.images).names[:8]):
        here(f"alike/{number}.png", (world / name).read_bytes())
        noise = np.random.default_rng(number).integers(256, size=(96, 96, 3), dtype=np.uint8)
        Image.fromarray(noise).save(here(f"other/{number}.png", b""))
    alike, other = (mmsem.caption(run.captioner, folder) for folder in ("alike", "other"))
    assert sum(record["unfamiliar"] for record in alike) <= 1
    assert all(record["unfamiliar"] for record in other)
    assert np.mean([record["fit"] for record in alike]) > np.mean([record["fit"] for record in other]) + 0.05
    assert "8 of 8 photos are unlike" in cli(f"caption {run.captioner} other").stderr


def test_the_baseline_copies_a_typical_caption_and_one_photo_has_no_cider(here):
    captions = {
        "a.jpg,train": ["odd words here", "a red square is here", "a red square", "the red square is big"],
        "b.jpg,train": ["a blue circle"] * 9,
        "c.jpg,test": ["a red square is here"],
    }
    lines = [f"{photo},{text}" for photo, texts in captions.items() for text in texts]
    np.savez("f.npz", names=["a.jpg", "b.jpg", "c.jpg"], features=[[1.0, 0], [0, 1], [0.9, 0.1]])
    images = mmsem.encode(here("m.csv", "\n".join(["image,split,caption", *lines])), "i.h5", features="f.npz")
    captioner = mmsem.train_mlbl(images, "c.h5", model="b", dim=4, epochs=1, min_count=1)
    records = mmsem.evaluate(captioner, images=images, tasks="captions")
    copied = {record["metric"]: record for record in records if record["model"] == "Nearest training photo"}
    assert copied["bleu4"]["value"] == pytest.approx(1)
    assert [(r["value"], bool(r["undefined"])) for r in records if r["metric"] == "cider"] == [(None, True)] * 2
