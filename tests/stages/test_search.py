import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import mmsem
from mmsem.matrices import unit
from tests.tiny_models import own_text_vectors, pixels_of

CONCEPTS = [f"{first}{second}x" for first in "bcdfgh" for second in "aeiouy"]


@torch.no_grad()
def own_cosines(folder, texts, paths):
    photos = transformers.AutoModel.from_pretrained(folder).get_image_features(pixels_of(folder, paths)).pooler_output
    return unit(own_text_vectors(folder, texts)) @ unit(photos.numpy()).T


@pytest.mark.parametrize("name", ["clip", "siglip"])
def test_search_with_no_model_gives_the_encoders_own_cosines(tiny, few_photos, cli, name):
    images = mmsem.load_images(mmsem.encode(few_photos, "i.h5", model=tiny(name), precision="float32"))
    [expected] = own_cosines(tiny(name), ["a red/blue square"], images.paths)
    records = json.loads(cli("search i.h5 'a red/blue square' -n 4 --device cpu --json").stdout)
    assert [record["photo"] for record in records] == [images.names[row] for row in np.argsort(-expected)[:4]]
    assert [record["score"] for record in records] == pytest.approx(sorted(expected)[::-1][:4], abs=1e-4)
    assert mmsem.search("i.h5", "a red/blue square", number=4, device="cpu") == records
    assert "only function words" in cli("search i.h5 'Of the 犬'", 1).stderr


def test_label_by_an_image_text_model(tiny, few_photos, here, cli):
    paths = sorted(few_photos.glob("cat/*"))
    words = ["dog", "hot_dog", "tree"]
    expected = own_cosines(tiny("clip"), ["the dog", "the hot dog", "the tree"], paths).T
    records = mmsem.label(tiny("clip"), few_photos / "cat", words=words, prompt="the {}", number=9)
    scores = {(record["photo"], record["word"]): record["score"] for record in records}
    np.testing.assert_allclose([[scores[str(path), word] for word in words] for path in paths], expected, atol=0.02)
    assert [record["score"] for record in records[:3]] == sorted((r["score"] for r in records[:3]), reverse=True)
    here("words.txt", "dog\ncat\n")
    cli(f"encode {few_photos} --model {tiny('clip')} -o i.h5")
    assert len(cli(f"label {tiny('clip')} i.h5 --words words.txt -n 1").stdout.splitlines()) == 13
    assert "another encoder" in cli(f"label {tiny('siglip')} i.h5 --words words.txt", 1).stderr
    assert "--words FILE" in cli(f"label {tiny('clip')} i.h5", 2).stderr
    assert "not an image-text model" in cli(f"label {tiny('swin')} i.h5 --words words.txt", 1).stderr


@pytest.fixture
def features(here):
    """Writes the photos of some concepts as one network sees them: a linear image of the text vector, with noise."""
    meanings = np.random.default_rng(0).standard_normal((len(CONCEPTS), 6))
    mmsem.Space(CONCEPTS, meanings).save("text.h5")

    def write(name, concepts, network=0, prefix=None, seed=1):
        view = np.random.default_rng([9, network]).standard_normal((6, 64))
        rows = np.repeat(concepts, 5)
        noise = np.random.default_rng(seed).standard_normal((len(rows), 64))
        names = [f"{prefix or name}-{number:03}.jpg" for number in range(len(rows))]
        lines = [f"{photo},{CONCEPTS[row]},a {CONCEPTS[row]}" for photo, row in zip(names, rows, strict=True)]
        here(f"{name}.csv", "\n".join(["image,tags,caption", *lines]))
        np.save(f"{name}.npy", (meanings[rows] @ view + 0.3 * noise + 1).astype(np.float32))
        return mmsem.encode(f"{name}.csv", f"{name}.h5", features=f"{name}.npy"), [CONCEPTS[row] for row in rows]

    return write


def test_a_mixture_finds_and_names_concepts_that_had_no_photo(features, cli):
    seen, _ = features("seen", range(28))
    unseen, truth = features("unseen", range(28, 36), seed=2)
    mixed = mmsem.mix("text.h5", seen, "mixed.h5")
    labels = [record["word"] for record in mmsem.label(mixed, unseen, number=1)]
    assert np.mean(np.array(labels) == truth) > 0.8  # By chance, 1 in 36.
    best = [mmsem.search(mixed, unseen, f"The {concept}!", number=1)[0]["photo"] for concept in CONCEPTS[28:]]
    assert [int(name[7:-4]) // 5 for name in best] == list(range(8))
    assert {record["word"] for record in mmsem.label(mixed, unseen, words=["Bax", "bex", "zebra"])} == {"Bax", "bex"}
    assert "none of these words: zebra" in cli("search mixed.h5 unseen.h5 zebra", 1).stderr


def test_features_from_another_network_of_the_same_width_are_refused(features, cli):
    features("seen", range(36))
    cli("train-mlbl seen.h5 --model b --dim 8 --epochs 1 --min-count 1 -o captioner.h5")
    cli("mix text.h5 seen.h5 -o mixed.h5")
    features("new", range(20), seed=2)
    features("namesakes", range(35, 0, -1), prefix="seen", seed=3)
    features("other", range(20), network=1, seed=2)
    features("again", range(36), network=1, prefix="seen")
    for command in ("caption captioner.h5 {}", "search captioner.h5 {} bax", "label mixed.h5 {}"):
        for accepted in ("seen.h5", "new.h5", "namesakes.h5"):
            assert "network" not in cli(command.format(accepted)).stderr
        assert "another network" in cli(command.format("other.h5"), 1).stderr
        assert "now have other features" in cli(command.format("again.h5"), 1).stderr
    assert "another network" in cli("evaluate captioner.h5 --images again.h5", 1).stderr


def test_a_folder_is_searched_as_its_artifact_is(run, world, here):
    names = mmsem.load_images(run.images).names[:9]
    for name in names:
        here(f"folder/{Path(name).name}", (world / name).read_bytes())
    for model in (run.mixed, run.captioner):
        stored = {Path(r["photo"]).name: r["score"] for r in mmsem.search(model, run.images, run.word, number=999)}
        found = mmsem.search(model, "folder", run.word, number=99)
        assert len(found) == 9
        assert [r["score"] for r in found] == pytest.approx([stored[Path(r["photo"]).name] for r in found], abs=1e-3)


def test_a_mixture_of_histograms_names_its_photos(run):
    images = mmsem.load_images(run.images)
    labels = sorted({tags[0] for tags in images.tags})
    best = [record["word"] for record in mmsem.label(run.mixed, run.images, words=labels, number=1)]
    assert np.mean([word in tags for word, tags in zip(best, images.tags, strict=True)]) > 5 / len(labels)


def test_refusals(run, world, here, cli):
    shutil.copy(Path(__file__).parents[1] / "artifacts/version2/mixed.h5", "old.h5")
    cli(f"mix {run.text} {run.images} --control shuffled -o control.h5")
    for line, status, message in [
        (f"search {run.captioner} {run.images} 'a zebra'", 1, "does not know zebra. That leaves only function words"),
        (f"search {run.images} red", 1, "Name a captioner or a mixed artifact"),
        (f"search {run.captioner} {run.images}", 2, "the photos and then the text"),
        (f"search {world} red", 2, "mmsem encode"),
        (f"search {run.mixed} {run.images} red --shortlist 3", 2, "--shortlist does not apply"),
        (f"search old.h5 {run.images} red", 1, "Run `mmsem mix` again"),
        (f"label control.h5 {run.images}", 1, "no --control"),
        (f"label {run.mixed} {run.images} --prompt 'x {{}}'", 2, "--prompt does not apply"),
        (f"label lost.h5 {run.images}", 1, "lost.h5: no such file"),
    ]:
        assert message in cli(line, status).stderr
