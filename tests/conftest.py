import functools
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest
from click.testing import CliRunner

import mmsem
from mmsem.cli.main import cli as program

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=80,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
SHARED = Path(__file__).parents[2] / "shared/data"
LONGEST_ID = 60


def pytest_make_parametrize_id(val, argname):
    """Keeps file contents out of tests' names. An archive holds the time, and all workers must find the same names."""
    is_content = isinstance(val, bytes) or (isinstance(val, str) and len(val) > LONGEST_ID)
    return argname if is_content else None


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data is not beside the checkout")
    return SHARED


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    return mmsem.demo_data(tmp_path_factory.mktemp("demo") / "world", photos=216)


@pytest.fixture(scope="session")
def run(world):
    """One small run of every stage on the demo world. Tests must not change its files."""
    folder, dev = world.parent, world / "synthetic-dev.csv"
    text = mmsem.count(world / "corpus.txt", folder / "text.h5", window=5, subsample=0, stop_words="english")
    images = mmsem.visual_words(world, folder / "images.h5", size=100, grid=2, step=8)
    mixed = mmsem.mix(text, images, folder / "mixed.h5", block_rank=8, photo_rank=16)
    fused = mmsem.fuse(mixed, folder / "fused.h5", tune=dev)
    captioner = mmsem.train_mlbl(
        images, folder / "captioner.h5", dim=32, context=4, epochs=8, dropout=0.1, learning_rate=0.01
    )
    word = mmsem.load_space(images).words[0]
    return SimpleNamespace(
        text=text,
        images=images,
        mixed=mixed,
        fused=fused,
        captioner=captioner,
        dev=dev,
        test=world / "synthetic-test.csv",
        word=word,
    )


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny DINOv2 with random weights, so that no test downloads a model."""
    import torch
    from transformers import Dinov2Config, Dinov2Model

    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    config = Dinov2Config(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, image_size=56, patch_size=14)
    Dinov2Model(config).save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(
        '{"image_processor_type": "ViTImageProcessor", "size": {"height": 56, "width": 56}}'
    )
    return str(folder)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Works in an empty folder, and writes files there."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def cli(here):
    def invoke(line, status=0, **options):
        result = CliRunner().invoke(program, shlex.split(line), catch_exceptions=False, **options)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives the folder of a tiny model with random weights, by its name in tiny_models.py."""

    @functools.cache
    def folder_of(name):
        from tests.tiny_models import save_model

        folder = tmp_path_factory.mktemp(name)
        save_model(name, folder)
        return str(folder)

    return folder_of


@pytest.fixture(scope="session")
def few_photos(world, tmp_path_factory):
    """Twelve photos, in one folder for each of three labels."""
    folder = tmp_path_factory.mktemp("few")
    for number, path in enumerate(sorted((world / "photos").iterdir())[:12]):
        label = folder / ("cat", "dog", "tree")[number % 3]
        label.mkdir(exist_ok=True)
        shutil.copy(path, label)
    return folder
