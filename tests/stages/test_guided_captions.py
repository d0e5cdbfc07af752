"""A captioner whose photos were encoded by an image-text model."""

import json
from types import SimpleNamespace

import numpy as np
import pytest

import mmsem
from mmsem.matrices import row_dots, unit
from mmsem.mlbl.matching import Matcher
from tests.stored import Stored
from tests.tiny_models import own_text_vectors

SMALL = {"model": "b", "dim": 16, "context": 3, "epochs": 3, "learning_rate": 0.02, "device": "cpu"}


@pytest.fixture(scope="module")
def guided(world, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guided")
    path = mmsem.encode(world, folder / "images.h5", model=tiny("clip"), precision="float32")
    captioner = mmsem.train_mlbl(path, folder / "captioner.h5", **SMALL)
    return SimpleNamespace(path=path, images=mmsem.load_images(path), captioner=captioner, model=tiny("clip"))


def scores_by_photo(*arguments, **options):
    records = mmsem.search(*arguments, number=999, **options)
    return np.array([record["score"] for record in sorted(records, key=lambda record: record["photo"])])


def test_search_adds_the_weighted_match_and_hears_unknown_words(guided):
    weight = mmsem.info(guided.captioner)["guide"]["photo_weight"]
    alone = scores_by_photo(guided.captioner, guided.path, "a red zebra", guide=False)
    matcher = Matcher(**Stored(guided.captioner)["guide/matcher"])
    features = guided.images.features[np.argsort(guided.images.names)]
    for text in ("a red zebra", "a red okapi"):
        expected = alone + weight * matcher(unit(own_text_vectors(guided.model, [text])), features)[0]
        np.testing.assert_allclose(scores_by_photo(guided.captioner, guided.path, text), expected, rtol=1e-3, atol=1e-2)
    assert len(mmsem.search(guided.captioner, guided.path, "a zebra")) == 10


@pytest.mark.parametrize("options", [{}, {"sample": True}])
def test_a_captions_fit_is_the_models_cosine(guided, options):
    records = mmsem.caption(guided.captioner, guided.path, number=2, **options)[:8]
    features = guided.images.features[[guided.images.names.index(record["photo"]) for record in records]]
    texts = own_text_vectors(guided.model, [record["caption"] for record in records])
    assert [record["fit"] for record in records] == pytest.approx(row_dots(unit(texts), unit(features)), abs=0.02)


def test_a_guided_captions_score_is_still_the_captioners_own(guided):
    first = mmsem.caption(guided.captioner, guided.path, length_bonus=0)[0]
    found = mmsem.search(guided.captioner, guided.path, first["caption"], number=999, guide=False)
    [score] = [record["score"] for record in found if record["photo"] == first["photo"]]
    assert first["score"] == pytest.approx(score, abs=1e-3)


def test_evaluate_shows_each_source_beside_the_combination(guided, cli):
    command = f"evaluate {guided.captioner} --images {guided.path} --tasks retrieval --json"
    records = json.loads(cli(command).stdout)
    by_model = {}
    for record in records:
        by_model.setdefault(record["model"], {})[record["metric"]] = record["value"]
    name = str(guided.captioner)
    assert list(by_model) == [name, f"{name}:Captioner alone", "Image-text model alone"]
    alone = {record["metric"]: record["value"] for record in json.loads(cli(f"{command} --no-guide").stdout)}
    assert by_model[f"{name}:Captioner alone"] == alone

    test = np.flatnonzero(np.array(guided.images.splits) == "test")
    texts = [caption for photo in test for caption in guided.images.captions[photo]]
    owners = np.repeat(range(len(test)), [len(guided.images.captions[photo]) for photo in test])
    order = np.argsort(-unit(own_text_vectors(guided.model, texts)) @ unit(guided.images.features[test]).T)
    expected = (order[:, :10] == owners[:, None]).any(axis=1).mean()
    assert by_model["Image-text model alone"]["image_r10"] == pytest.approx(expected, abs=0.05)


def test_the_guide_changes_no_weights_and_can_be_left_out(guided, here):
    plain = mmsem.train_mlbl(guided.path, "plain.h5", guide=False, **SMALL)
    assert "guide" not in mmsem.info(plain)
    np.testing.assert_equal(Stored(plain)["model"], Stored(guided.captioner)["model"])
    assert mmsem.caption(plain, guided.path) == mmsem.caption(guided.captioner, guided.path, guide=False)
