"""Inputs that several benchmarks share, made once in the work folder."""

import shutil
from argparse import Namespace
from pathlib import Path

import h5py
import numpy as np

import mmsem
from mmsem.artifacts.hdf5.checksums import append_checksums
from mmsem.datasets.corpora import shards as corpora
from mmsem.datasets.corpora.blocks import read_shard
from mmsem.datasets.corpora.reading import CorpusReading
from mmsem.datasets.photos.dataset import photo_files
from mmsem.runtime import files
from mmsem.text.tokens import tokenize

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def men(setup: Namespace, split: str) -> Path:
    return setup.data / f"benchmarks/MEN/MEN_dataset_lemma_form.{split}"


def raw_text(setup: Namespace) -> Path:
    """The corpus as one plain file."""
    if not (path := setup.work / "raw.txt").exists():
        with files.atomic(path) as temporary, temporary.open("wb") as file:
            for part in corpora.corpus_files([setup.data / "wikipedia"]):
                for shard in corpora.plan_shards(part, CorpusReading(), 2**40):
                    with read_shard(shard, CorpusReading()) as (_, blocks):
                        file.writelines(blocks)
    return path


def tokenised_text(setup: Namespace) -> Path:
    """Lower case, with single spaces between words."""
    if not (path := setup.work / "tokens.txt").exists():
        with files.atomic(path) as temporary, temporary.open("w") as file, raw_text(setup).open() as raw:
            while lines := raw.readlines(2**23):
                file.writelines(" ".join(words) + "\n" for words in tokenize(lines))
    return path


def visual_words(setup: Namespace) -> Path:
    return mmsem.visual_words(setup.data / "flickr8k", setup.work.parent / "bruni/images.h5")


def encoded(setup: Namespace) -> Path:
    return mmsem.encode(setup.data / "flickr8k", setup.work.parent / "best/images.h5")


def photos(setup: Namespace, dataset: str, number: int) -> list[Path]:
    return photo_files(setup.data / dataset)[:number]


def linked(paths: list[Path], folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for path in paths:
        if not (folder / path.name).exists():
            (folder / path.name).symlink_to(path)
    return folder


def with_random_photos(images: Path, photos: int, path: Path) -> Path:
    """A copy of an images artifact with this many names and rows of features. It is good only for searching."""
    with h5py.File(shutil.copy(images, path), "r+") as file:
        width = file["features"].shape[1]
        del file["features"], file["names"]
        file["features"] = np.random.default_rng(0).standard_normal((photos, width), np.float32)
        file["names"] = [f"{number}.jpg" for number in range(photos)]
    append_checksums(path)
    return path


def random_vectors(setup: Namespace, rows: int, real_words: list[str] | None = None) -> Path:
    """A word2vec text file with 300 columns of five decimals."""
    from mmsem.datasets.vectors.writing import write_vectors

    if not (path := setup.work / f"vectors-{rows}.txt").exists():
        names = [*(real_words or []), *(f"Word_{number}" for number in range(rows))][:rows]
        values = np.random.default_rng(0).standard_normal((rows, 300), np.float32).round(5)
        with files.atomic(path) as temporary:
            write_vectors(temporary, "word2vec", names, values, path)
    return path
