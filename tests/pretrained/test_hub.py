import json
import shutil
from pathlib import Path
from unittest import mock

import pytest
from huggingface_hub.errors import GatedRepoError

from mmsem import MmsemError
from mmsem.pretrained.hub import locate_model
from mmsem.runtime.hashing import Fingerprints
from mmsem.vision.extractors import EncoderExtractor, rebuild_extractor

FIRST, SECOND = "1" * 40, "2" * 40


@pytest.fixture
def hub(tiny, tmp_path, monkeypatch):
    """A model cache that has lab/model, and a mock of the hub that completes it."""
    home = tmp_path / "models--lab--model"
    (home / "refs").mkdir(parents=True)
    for branch, commit, name in (("main", FIRST, "clip"), ("v2", SECOND, "siglip")):
        (home / "refs" / branch).write_text(commit)
        shutil.copytree(tiny(name), home / "snapshots" / commit)
    folder = home / "snapshots" / FIRST
    download = mock.Mock(side_effect=lambda *_, **__: shutil.copytree(tiny("clip"), folder, dirs_exist_ok=True))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.HfApi.model_info", mock.Mock())
    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return folder, download


def located(side="photos", revision=None):
    return locate_model("lab/model", Fingerprints().of, side, revision)


@pytest.mark.parametrize(
    ("lacking", "side", "is_fetched"),
    [
        ("model.safetensors", "photos", True),
        ("preprocessor_config.json", "photos", True),
        ("preprocessor_config.json", "text", False),
        ("tokenizer.json", "text", True),
        ("tokenizer.json", "photos", False),
    ],
)
def test_a_half_filled_cache_is_completed(hub, lacking, side, is_fetched):
    folder, download = hub
    (folder / lacking).unlink()
    assert located(side).folder == folder
    assert download.called == (folder / lacking).exists() == is_fetched


def test_a_lacking_shard_is_noticed_and_named_without_a_network(hub):
    folder, download = hub
    (folder / "model.safetensors").rename(folder / "model-1.safetensors")
    shards = {"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(shards))
    download.side_effect = OSError
    with pytest.raises(MmsemError, match="mmsem download encoder --model lab/model"):
        located()
    with pytest.raises(MmsemError, match=r"no safetensors weights \(model-2"):
        locate_model(str(folder), str)


def test_a_gated_model_is_called_so(hub):
    folder, download = hub
    (folder / "model.safetensors").unlink()
    download.side_effect = GatedRepoError("401", response=mock.MagicMock())
    with pytest.raises(MmsemError, match=r"is gated.*HF_TOKEN"):
        located()


def test_a_revision_is_found_again_after_its_branch_moves(hub):
    folder, _ = hub
    description = EncoderExtractor.of(located(revision="v2"), "float32").describe()
    assert description["revision"] != located().revision
    Path(folder.parents[1] / "refs/v2").write_text(FIRST)
    assert rebuild_extractor(description, None).located("photos").commit == SECOND
    with pytest.raises(MmsemError, match="is a folder"):
        locate_model(str(folder), str, revision="v2")
