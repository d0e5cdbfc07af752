import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import mmsem
from mmsem import MmsemError, UsageError
from mmsem.artifacts.images import ImagesFile
from mmsem.matrices import row_dots, unit
from mmsem.pretrained.hub import download_model, locate_model
from mmsem.pretrained.network import Placement
from mmsem.vision.extractors import extract_features, rebuild_extractor
from tests.tiny_models import own_text_vectors, pixels_of


def auto(folder, **options):
    return transformers.AutoModel.from_pretrained(folder, **options)


OWN_VECTORS = {
    "clip": lambda folder, pixels: auto(folder).get_image_features(pixels).pooler_output,
    "clip-vision": lambda folder, pixels: (
        transformers.CLIPVisionModelWithProjection.from_pretrained(folder)(pixels).image_embeds
    ),
    "siglip": lambda folder, pixels: auto(folder).get_image_features(pixels).pooler_output,
    "swin": lambda folder, pixels: auto(folder)(pixels).pooler_output,
    "mae": lambda folder, pixels: auto(folder, mask_ratio=0.0)(pixels).last_hidden_state[:, 0],
    "vit": lambda folder, pixels: auto(folder)(pixels).last_hidden_state[:, 0],  # Its checkpoint has no pooler.
    "resnet": lambda folder, pixels: auto(folder)(pixels).pooler_output.flatten(1),
}


def encoded(photos, model, **options):
    return mmsem.load_images(mmsem.encode(photos, "images.h5", model=model, device="cpu", force=True, **options))


@pytest.mark.parametrize("name", OWN_VECTORS)
@torch.no_grad()
def test_each_model_gives_its_own_vector(tiny, few_photos, here, name):
    images = encoded(few_photos, tiny(name), precision="float32")
    expected = OWN_VECTORS[name](tiny(name), pixels_of(tiny(name), images.paths)).numpy()
    np.testing.assert_allclose(images.features, expected, atol=1e-4)
    fast = encoded(few_photos, tiny(name), precision="int16").features
    assert row_dots(unit(fast), unit(expected)).min() > 0.99999
    rounded = encoded(few_photos, tiny(name), precision="bfloat16").features
    assert row_dots(unit(rounded), unit(expected)).min() > 0.999


def test_pooling_in_bfloat16_does_not_copy_its_weights_for_each_patch(tiny):
    files = locate_model(tiny("siglip"), str, "photos")

    def largest_allocation(precision):
        network = Placement(files, "photos", "cpu", precision).network()
        side = network.tower.config.image_size
        with torch.profiler.profile(profile_memory=True) as profile:
            network.projected({"pixel_values": torch.ones(2, 3, side, side)})
        return max(event.self_cpu_memory_usage for event in profile.events())

    assert largest_allocation("bfloat16") <= largest_allocation("float32")


@torch.no_grad()
def test_layers_and_poolings(tiny, few_photos, here):
    paths = encoded(few_photos, tiny("clip")).paths
    layers = auto(tiny("clip")).vision_model(pixels_of(tiny("clip"), paths), output_hidden_states=True).hidden_states
    for layer, pooling, expected in [
        (1, "auto", layers[1][:, 0]),
        (0, "mean", layers[0][:, 1:].mean(dim=1)),
        (-2, "class+mean", torch.cat([layers[-2][:, 0], layers[-2][:, 1:].mean(dim=1)], dim=1)),
        (None, "class", layers[-1][:, 0]),
    ]:
        features = encoded(few_photos, tiny("clip"), layer=layer, pooling=pooling, precision="float32").features
        np.testing.assert_allclose(features, expected, atol=1e-4)
    every_patch = auto(tiny("siglip")).vision_model(pixels_of(tiny("siglip"), paths)).last_hidden_state.mean(dim=1)
    features = encoded(few_photos, tiny("siglip"), pooling="mean", precision="float32").features
    np.testing.assert_allclose(features, every_patch, atol=1e-4)
    with pytest.raises(UsageError, match="layers 0 to 2"):
        encoded(few_photos, tiny("clip"), layer=3)


@pytest.mark.parametrize("name", ["siglip", "swin", "resnet"])
def test_a_class_token_that_is_not_there_is_refused(tiny, few_photos, here, name):
    with pytest.raises(UsageError, match="no class token"):
        encoded(few_photos, tiny(name), pooling="class")


@pytest.mark.parametrize("fault", ["renamed", "one lacking", "another shape"])
def test_weights_that_do_not_match_are_refused(encoder, few_photos, cli, fault):
    weights = load_file(Path(shutil.copytree(encoder, "model")) / "model.safetensors")
    if fault == "renamed":
        weights = {f"backbone.{name}": tensor for name, tensor in weights.items()}
    elif fault == "one lacking":
        del weights["layernorm.weight"]
    else:
        weights["layernorm.weight"] = torch.ones(5)
    save_file(weights, "model/model.safetensors")
    assert "would be random" in cli(f"encode {few_photos} --model model -o i.h5", 1).stderr
    assert not Path("i.h5").exists()


def as_released(extractor):
    """The description that versions before 0.3 gave the same model's features."""
    from mmsem.runtime.hashing import digest

    kept = {key: extractor.describe()[key] for key in ("type", "model", "revision", "processor", "precision")}
    return rebuild_extractor(kept | {"identity": digest(extractor.revision)}, None)


@pytest.mark.parametrize("name", ["dinov2", *OWN_VECTORS])
def test_old_features_are_comparable_with_new_ones_only_if_they_are_equal(tiny, encoder, few_photos, here, name):
    images = encoded(few_photos, encoder if name == "dinov2" else tiny(name))
    new = ImagesFile.open(Path("images.h5")).extractor
    old = as_released(new)
    if name == "mae":
        with pytest.raises(MmsemError, match="masked the photos at random"):
            extract_features(old, images.paths, "cpu")
        encoded(few_photos, tiny(name), pooling="class+mean")
        assert old.identity not in (new.identity, ImagesFile.open(Path("images.h5")).extractor.identity)
        return
    _, features = extract_features(old, images.paths, "cpu")
    are_equal = features.shape == images.features.shape and np.allclose(features, images.features, atol=0.05)
    assert are_equal == (old.identity == new.identity) == (name in ("dinov2", "resnet"))


def test_another_pooling_reuses_no_rows(encoder, few_photos, cli):
    cli(f"encode {few_photos} --model {encoder} -o i.h5")
    for options in ("--pooling class", "--pooling class --layer 1"):
        assert "12 photos to process" in cli(f"encode {few_photos} --model {encoder} {options} -o i.h5").stderr
    assert json.loads(cli("info i.h5 --json").stdout)["extractor"]["layer"] == 1


@torch.no_grad()
def test_the_real_siglip_gives_transformers_vectors(shared, here):
    try:
        folder = download_model("google/siglip-base-patch16-224")
    except MmsemError:
        pytest.skip("SigLIP cannot be fetched")
    for path in sorted((shared / "coco/train2017").iterdir())[:2]:
        here(f"set/thing/{path.name}", path.read_bytes())
    images = encoded("set", str(folder))
    expected = auto(folder).get_image_features(pixels_of(folder, images.paths)).pooler_output.numpy()
    assert row_dots(unit(images.features), unit(expected)).min() > 0.999
    words = ["dog", "ice cream", "Zeitgeist"]
    vectors = mmsem.load_space(mmsem.embed(words, "words.h5", model=str(folder), centre=False)).vectors
    assert row_dots(unit(vectors), unit(own_text_vectors(folder, words))).min() > 0.999
