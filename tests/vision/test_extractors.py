import dataclasses
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import mmsem
from mmsem import MmsemError
from mmsem.datasets.photos.inventory import Inventory
from mmsem.datasets.photos.photo import Photo
from mmsem.pretrained.hub import download_model, locate_model
from mmsem.runtime import devices
from mmsem.runtime.hashing import Fingerprints
from mmsem.vision.extractors import (
    EncoderExtractor,
    PrecomputedExtractor,
    VisualWordsExtractor,
    extract_features,
    rebuild_extractor,
)
from mmsem.vision.sampling import plan_sample

CODEBOOK = (np.arange(5 * 384) % 251).astype(np.uint8).reshape(5, 384)
# Released artifacts hold descriptions like these, so the identities must never change.
RELEASED = [
    {"type": "visual-words", "grid": 2, "step": 9, "max_side": 100, "identity": "854fd9b648814c9a0f44e359ccbdb2ad"},
    {
        "type": "encoder",
        "model": "a/b",
        "revision": "r",
        "precision": "float32",
        "identity": "5935d70145d852b316e070aa261d8f72",
    },
    {"type": "precomputed", "identity": "ee12e4bd8b5610e5ef8c963957039a45"},
]


@pytest.fixture
def model(encoder, tmp_path):
    return shutil.copytree(encoder, tmp_path / "model")


@pytest.fixture
def photos(world):
    return sorted((world / "photos").iterdir())[:3]


def located(model, precision="float32"):
    return EncoderExtractor.of(locate_model(str(model), Fingerprints().of), precision)


def write_processor(model, mean):
    settings = json.loads((model / "preprocessor_config.json").read_text()) | {"image_mean": [mean] * 3}
    (model / "processor_config.json").write_text(json.dumps({"image_processor": settings}))


@pytest.mark.parametrize("description", RELEASED)
def test_a_released_description_rebuilds_to_itself(description):
    assert rebuild_extractor(description, CODEBOOK).describe() == description


def test_new_features_are_comparable_with_released_ones(model):
    files = dataclasses.replace(located(model).files, revision="r")
    extractors = [
        VisualWordsExtractor(CODEBOOK, grid=2, step=9, max_side=100),
        EncoderExtractor.of(files, "bfloat16"),
        PrecomputedExtractor.of(7, "a/b"),
    ]
    assert [extractor.identity for extractor in extractors] == [description["identity"] for description in RELEASED]


def test_rows_depend_on_the_precision_but_not_on_the_folder(model, encoder):
    assert located(model).rows_key == located(encoder).rows_key
    assert located(model).rows_key != located(model, "bfloat16").rows_key


def test_an_output_is_not_current_after_a_change_to_the_processor_file(model, photos, tmp_path):
    (tmp_path / "set/thing").mkdir(parents=True)
    shutil.copy(photos[0], tmp_path / "set/thing")
    written = []
    for mean in (0.1, 0.9):
        write_processor(model, mean)
        output = mmsem.encode(tmp_path / "set", tmp_path / "images.h5", model=str(model))
        written.append(output.read_bytes())
    assert written[0] != written[1]


def test_a_changed_processor_file_gives_new_features_in_the_same_process(model, photos):
    before = located(model)
    _, old_features = extract_features(before, photos, "cpu")
    write_processor(model, 0.9)
    after = located(model)
    _, new_features = extract_features(after, photos, "cpu")
    assert after.revision == before.revision
    assert after.identity != before.identity
    assert not np.allclose(old_features, new_features)


def test_a_rebuilt_encoder_checks_what_its_description_records(model):
    description = located(model).describe()
    released = {key: value for key, value in description.items() if key != "processor"}
    write_processor(model, 0.9)
    rebuild_extractor(released, None).task("cpu")
    with pytest.raises(MmsemError, match="has changed"):
        rebuild_extractor(description, None).task("cpu")
    (model / "config.json").write_text("{}")
    with pytest.raises(MmsemError, match="has changed"):
        rebuild_extractor(released, None).task("cpu")


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_only_a_rebuilt_encoder_chooses_its_own_precision(model, precision):
    extractor = located(model, precision)
    assert pickle.loads(pickle.dumps(extractor.task("cpu"))).placement.precision == precision
    rebuilt = rebuild_extractor(extractor.describe(), None).task("cpu")
    assert rebuilt.placement.precision == devices.choose_inference_precision("auto", "cpu")


def test_the_processor_file_is_downloaded(monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.HfApi.model_info", lambda *_, **__: None)
    monkeypatch.setattr(
        "huggingface_hub.snapshot_download", lambda _, allow_patterns, **__: asked.extend(allow_patterns) or ""
    )
    download_model("a/b")
    assert "processor_config.json" in asked


def test_skipped_photos_are_named_and_the_others_keep_their_rows(model, photos, caplog):
    for extractor in (located(model), VisualWordsExtractor(CODEBOOK, grid=2, step=9, max_side=100)):
        first, reason, last = extractor.task("cpu")([photos[0], Path("absent.png"), photos[1]])
        names, features = extract_features(extractor, [photos[0], Path("absent.png"), photos[1]], "cpu")
        assert reason == "missing"
        assert names == [str(photos[0]), str(photos[1])]
        assert abs(features[[0]] - first).max() < 1e-4
        assert abs(features[[1]] - last).max() < 1e-4
        with pytest.raises(MmsemError, match="No photo"):
            extract_features(extractor, [Path("absent.png")], "cpu")
    assert caplog.text.count("absent.png (missing)") >= 2


def test_precomputed_features_cannot_be_extended(photos):
    with pytest.raises(MmsemError, match="encode --features"):
        extract_features(PrecomputedExtractor.of(7, "a/b"), photos, "cpu")


@pytest.mark.parametrize(
    ("candidates", "codebook_size", "photos", "per_photo"),
    [(30, 10, 30, 67), (9000, 10, 200, 10), (9000, 5000, 1250, 400)],
)
def test_a_sample_is_spread_over_distinct_photos(candidates, codebook_size, photos, per_photo):
    names = [str(number) for number in range(candidates)]
    inventory = Inventory(Path("set"), [Photo(name, split="train") for name in names], names)
    plan = plan_sample(inventory, codebook_size, max_descriptors=500_000, seed=0)
    assert len(set(plan.hashes)) == len(plan.seeds) == photos
    assert plan.per_photo == per_photo


def test_describing_and_planning_load_nothing_heavy():
    program = "import sys, mmsem.vision.extractors, mmsem.vision.sampling; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & {"torch", "numba", "cv2", "PIL"}
