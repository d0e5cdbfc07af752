"""Inputs that several benchmarks share, made once in the work folder."""

import shutil
from argparse import Namespace
from pathlib import Path

import h5py
import numpy as np

import mmsem
from mmsem.artifacts.hdf5.checksums import append_checksums
from mmsem.artifacts.hdf5.writing import Blocks
from mmsem.artifacts.images import ImagesFile, write_images
from mmsem.artifacts.job import Job
from mmsem.datasets.benchmarks.options import BenchmarkOptions
from mmsem.datasets.corpora import shards as corpora
from mmsem.datasets.corpora.blocks import read_shard
from mmsem.datasets.corpora.reading import CorpusReading
from mmsem.datasets.photos.dataset import photo_files
from mmsem.datasets.photos.inventory import Inventory
from mmsem.datasets.photos.photo import Photo
from mmsem.datasets.terms import read_terms
from mmsem.lemmas import lemmatize
from mmsem.runtime import files
from mmsem.settings.photos import VisualWords
from mmsem.text.stop_words import english_stop_words
from mmsem.text.terms import as_text
from mmsem.text.tokens import encode, tokenize
from mmsem.vision.extractors import Extractor, PrecomputedExtractor
from mmsem.words import fold_all

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_MADE_UP = PrecomputedExtractor("generated")


def men(setup: Namespace, split: str) -> Path:
    return setup.data / f"benchmarks/MEN/MEN_dataset_lemma_form.{split}"


def corpus(setup: Namespace) -> Path:
    """The text that `make run` takes."""
    downloaded = setup.data / "wikipedia-2018"
    return downloaded if downloaded.exists() else setup.data / "wikipedia"


def raw_text(setup: Namespace) -> Path:
    """The corpus as one plain file."""
    if not (path := setup.work / "raw.txt").exists():
        with files.atomic(path) as temporary, temporary.open("wb") as file:
            for part in corpora.corpus_files([corpus(setup)]):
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


def lemma_text(setup: Namespace) -> Path:
    """The words that `count --config best` counts: lemmas, without stop words."""
    path = setup.work / "lemmas.txt"
    if path.exists():
        return path
    stop_words = set(english_stop_words())
    with files.atomic(path) as temporary, temporary.open("w") as file, raw_text(setup).open() as raw:
        while lines := raw.readlines(2**23):
            ids, spellings = encode(lines)
            forms = fold_all(spellings)
            pairs = zip(forms, lemmatize(spellings, forms, "en"), strict=True)
            pieces = ["" if {form, lemma} & stop_words else lemma + " " for form, lemma in pairs]
            pieces[0] = "\n"  # Id 0 ends a line.
            file.writelines(pieces[id_] for id_ in ids.tolist())
    return path


def tenfold_text(setup: Namespace) -> Path:
    """Ten copies of the corpus. Each respells every word with a j, q, x or z, so that new words keep coming."""
    path = setup.work / "tenfold.txt"
    if path.exists():
        return path
    with files.atomic(path) as temporary, temporary.open("wb") as file:
        for copy in range(10):
            text = raw_text(setup).read_bytes()
            for letter in (b"q", b"x", b"z", b"j") if copy else ():
                text = text.replace(letter, b"%b%d" % (letter, copy))
            file.write(text)
    return path


def word_list(setup: Namespace, number: int) -> Path:
    """English words, rare ones too."""
    terms = read_terms([setup.data / "benchmarks/concreteness.txt"], BenchmarkOptions()).value
    path = setup.work / f"words-{number}.txt"
    path.write_text("".join(f"{as_text(term)}\n" for term in terms[:: len(terms) // number][:number]))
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


def generated_words(number: int) -> list[str]:
    return [f"word{place}" for place in range(number)]


def zipf_chances(words: int) -> np.ndarray:
    chances = 1 / np.arange(1, words + 1)
    return chances / chances.sum()


def write_generated_images(path: Path, photos: list[Photo], features: Blocks, extractor: Extractor = _MADE_UP) -> Path:
    inventory = Inventory(path, photos, [photo.name for photo in photos])
    job = Job.start(path, ImagesFile, VisualWords("generated", path), [])
    return write_images(job, inventory, features, extractor)


def captioned_images(setup: Namespace, number: int, held_out: int = 500) -> Path:
    """Random features, each with five captions of about ten of 10,000 words. `number` photos are for training."""
    path = setup.work / f"captioned-{number}.h5"
    if path.exists():
        return path
    random = np.random.default_rng(0)
    splits = ["train"] * number + ["dev", "test"] * held_out
    words = np.array(generated_words(10_000), object)
    tokens = words[random.choice(len(words), (len(splits), 5, 13), p=zipf_chances(len(words)))]
    photos = []
    for place, split in enumerate(splits):
        captions = [" ".join(caption[: random.integers(8, 14)]) for caption in tokens[place]]
        photos.append(Photo(f"{place}.jpg", captions=captions, split=split))
    # With a generator of their own, so that a photo has the same features in a set of any size.
    features = np.random.default_rng(1).standard_normal((len(splits), 768), np.float32)
    return write_generated_images(path, photos, Blocks.whole(features))


def random_vectors(setup: Namespace, rows: int) -> Path:
    """A word2vec text file with 300 columns of five decimals."""
    from mmsem.datasets.vectors.writing import write_vectors

    if not (path := setup.work / f"vectors-{rows}.txt").exists():
        names = generated_words(rows)
        values = np.random.default_rng(0).standard_normal((rows, 300), np.float32).round(5)
        with files.atomic(path) as temporary:
            write_vectors(temporary, "word2vec", names, values, path)
    return path
