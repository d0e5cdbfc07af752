"""Each stage beside its peer, on the same input and cores. Rows read: work, mmsem, peer, ratio, agreement."""

import importlib.util
import shutil
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import mmsem as api
from benchmarks import inputs, scale, sides, vlfeat
from benchmarks.measure import Absent, Timing, function, mmsem, row, run_cases, shell, stored, words
from mmsem.datasets.benchmarks.options import BenchmarkOptions
from mmsem.datasets.terms import read_terms
from mmsem.matrices import unit
from mmsem.settings.embed import Embed
from mmsem.settings.photos import Encode

# GloVe counts every word and ends windows at line ends; these settings make the same matrix.
_AS_GLOVE = "--max-words 30000 --contexts 30000 --min-count 1 --decay none --subsample 0 --force"


def _row(work: str, ours: Timing, peer: Timing, agreement: str) -> str:
    return row(work, ours, peer, f"{peer.seconds / ours.seconds:.1f}×", agreement)


def _both(side: Callable[..., Any], setup: Namespace, *arguments: Any) -> list[Timing]:
    return [function(side, ours, *arguments, repeats=setup.repeats) for ours in (True, False)]


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (unit(first.astype(np.float32)) * unit(second.astype(np.float32))).sum(axis=1)[second.any(axis=1)]


def count(setup: Namespace) -> Iterator[str]:
    text, output = inputs.tokenised_text(setup), setup.work / "counts.h5"
    if not (shutil.which("vocab_count") and shutil.which("cooccur")):
        raise Absent("GloVe")
    for window in (2, 20):
        command = ("count", text, "--tokenizer whitespace --window", window, _AS_GLOVE, "-o", output)
        ours, alone = (mmsem(*command, *jobs, repeats=setup.repeats) for jobs in ([], ["--jobs 1"]))
        vocabulary = words("vocab_count -verbose 0 -max-vocab 30000 <", text, "> vocabulary.txt")
        # GloVe breaks ties at the cut-off in its own way, so it counts with our word list.
        (setup.work / "words.txt").write_text("".join(f"{word} 1\n" for word in stored(output, "words")))
        pairs = words(
            "cooccur -verbose 0 -memory 16 -distance-weighting 0 -vocab-file words.txt -window-size",
            window,
            "<",
            text,
            "> glove.bin",
        )
        peer = shell(words("cd", setup.work, "&&", vocabulary, "&&", pairs), setup.repeats)
        cells = np.fromfile(setup.work / "glove.bin", "i4,i4,f8")
        theirs = sparse.csr_array((cells["f2"], (cells["f0"] - 1, cells["f1"] - 1)), (30_000, 30_000))
        yield _row(
            f"`count`, window {window}",
            ours,
            peer,
            f"{(theirs != stored(output, 'counts')).nnz} of {theirs.nnz:,} cells differ",
        )
        yield _row("The same on one core", alone, peer, "")


def raw(setup: Namespace) -> Iterator[str]:
    shared = ("--window 2", _AS_GLOVE, "-o", setup.work / "counts.h5")
    tokenised = mmsem("count", inputs.tokenised_text(setup), "--tokenizer whitespace", *shared, repeats=setup.repeats)
    for label, corpus in (
        ("raw text", inputs.raw_text(setup)),
        ("raw text as it is stored, compressed", setup.data / "wikipedia"),
    ):
        ours = mmsem("count", corpus, "--lemmatize en", *shared, repeats=setup.repeats)
        yield row(
            f"`count` with lemmas, {label}", ours, tokenised, f"{ours.seconds / tokenised.seconds:.2f} of the time"
        )


def sift(setup: Namespace) -> Iterator[str]:
    for dataset, number in (("flickr8k", 100), ("coco", 20)):
        ours, peer = _both(sides.sift, setup, inputs.photos(setup, dataset, number))
        yield _row(
            f"Dense SIFT, one core, {number} {dataset} photos",
            ours,
            peer,
            f"mean cosine {_cosines(ours.result, peer.result).mean():.4f}",
        )


def codebook(setup: Namespace) -> Iterator[str]:
    from sklearn.metrics import pairwise_distances_argmin_min

    from mmsem.vision.visual_words import sample_descriptors

    seeded = [(path, seed) for seed, path in enumerate(inputs.photos(setup, "flickr8k", 550))]
    descriptors = np.concatenate(sample_descriptors(seeded, 400, 5, 500))
    np.save(setup.work / "sample.npy", descriptors[:200_000])
    ours, peer = _both(sides.codebook, setup, setup.work / "sample.npy")
    others = descriptors[200_000:].astype(np.float32)
    errors = [
        np.mean(pairwise_distances_argmin_min(others, side.result.astype(np.float32))[1] ** 2) for side in (ours, peer)
    ]
    yield _row(
        "Codebook, 5,000 centres, 200,000 descriptors",
        ours,
        peer,
        f"error on other photos {errors[0] / errors[1] - 1:+.2%}",
    )


def visual_words(setup: Namespace) -> Iterator[str]:
    if not (vlfeat.LIBRARY and importlib.util.find_spec("faiss")):
        raise Absent("libvlfeat or faiss")
    donor, output = inputs.visual_words(setup), setup.work / "histograms.h5"
    for dataset, number in (("flickr8k", 400), ("coco", 80)):
        folder = inputs.linked(inputs.photos(setup, dataset, number), setup.work / dataset)
        ours = mmsem("visual-words", folder, "--force --codebook", donor, "-o", output, repeats=setup.repeats)
        peer = shell(
            words(Path(sys.executable), "-m benchmarks.sides", folder, donor, setup.work / "peer.npz"), setup.repeats
        )
        own = stored(output, "features").toarray()
        theirs = np.array(
            [np.bincount(columns, minlength=own.shape[1]) for columns in np.load(setup.work / "peer.npz").values()]
        )
        yield _row(
            f"`visual-words --codebook`, {number} {dataset} photos",
            ours,
            peer,
            f"{np.minimum(own, theirs).sum() / theirs.sum():.2%} of assignments",
        )


def svd(setup: Namespace) -> Iterator[str]:
    text, mixed = setup.work / "text.h5", setup.work / "mixed.h5"
    mmsem("count", inputs.raw_text(setup), "--config bruni2014 -o", text)
    images = inputs.visual_words(setup)
    reduce = mmsem("reduce", text, "--rank 500 --force -o", setup.work / "reduced.h5", repeats=setup.repeats)
    paper = "--block-rank full --visual-share 0.5 --min-photos 5 --force"
    mix = mmsem("mix", text, images, paper, "--missing zero --rank 500 -o", mixed, repeats=setup.repeats)
    for name, command, path in (("reduce", reduce, text), ("mix", mix, mixed)):
        own, peer = _both(sides.svd, setup, path)
        # Each finds lower bounds on the true singular values, so higher is more accurate.
        ratios = own.result / peer.result
        yield _row(
            f"`{name}`, rank 500, whole process",
            command,
            peer,
            f"singular values {ratios.min():.5f} to {ratios.max():.3f} of the peer's",
        )
        yield _row("Its SVD alone", own, peer, "")
    mix = mmsem("mix", text, images, paper, "--missing drop --rank 4096 -o", mixed, repeats=setup.repeats)
    fuse = scale.paper_grid(setup, mixed, setup.repeats)
    yield f"| `fuse --tune`, the paper's grid | {fuse} | {mix} | {fuse.seconds / mix.seconds:.2f} of the time | |"


def encode(setup: Namespace) -> Iterator[str]:
    for name, number in ((Encode.model, 128), (Embed.model, 48)):
        photos = inputs.photos(setup, "flickr8k", number * 3 // 4) + inputs.photos(setup, "coco", number // 4)
        ours, peer = _both(sides.encode, setup, photos, name)
        agreement = f"lowest cosine {_cosines(ours.result, peer.result).min():.5f}"
        yield _row(f"`encode`, {name}, {number} photos", ours, peer, agreement)


def embed(setup: Namespace) -> Iterator[str]:
    words = read_terms([setup.data / "benchmarks/concreteness.txt"], BenchmarkOptions()).value
    for name, number in ((Embed.model, 144), (inputs.TEXT_ENCODER, 8000)):
        ours, peer = _both(sides.embed, setup, words[:: len(words) // number][:number], name)
        agreement = f"lowest cosine {_cosines(ours.result, peer.result).min():.5f}"
        yield _row(f"`embed`, {name}, {number:,} words", ours, peer, agreement)


def search(setup: Namespace) -> Iterator[str]:
    """Random features stand in for the photos, under the description of a real artifact."""
    few = api.encode(
        inputs.linked(inputs.photos(setup, "coco", 4), setup.work / "few"), setup.work / "few.h5", model=Embed.model
    )
    many = inputs.with_random_photos(few, 100_000, setup.work / "many.h5")
    for photos, images in ((4, few), (100_000, many)):
        whole = mmsem("search", images, "'a dog in the snow'", repeats=setup.repeats)
        loaded = function(sides.search, images, repeats=setup.repeats)
        yield row(f"`search`, {photos:,} photos", f"{whole} as a command", f"{loaded} with the model loaded")


def captions(setup: Namespace) -> Iterator[str]:
    images = inputs.encoded(setup)
    captioner = api.train_mlbl(images, setup.work / "captioner.h5", epochs=1, train_share=0.2)
    ours, peer = _both(sides.epoch, setup, images, captioner)
    yield _row("`train-mlbl`, one epoch", ours, peer, f"perplexity {ours.result:.2f} and {peer.result:.2f}")
    ours, peer = _both(sides.retrieval, setup, images, captioner, 5)
    whole = Timing(peer.seconds * ours.result.shape[1] / 5, peer.megabytes)
    yield _row(
        "Retrieval, model `b`; the peer's time is scaled up from 5 photos",
        ours,
        whole,
        f"log probabilities within {abs(ours.result[:, :5] - peer.result).max():.0e}",
    )
    ours, peer = _both(sides.caption_metrics, setup, images)
    yield _row("BLEU, CIDEr and ROUGE-L", ours, peer, f"within {abs(np.subtract(ours.result, peer.result)).max():.0e}")


def vectors(setup: Namespace) -> Iterator[str]:
    path, output = inputs.random_vectors(setup, 200_000), setup.work / "imported.h5"
    peer = function(sides.gensim_import, path, repeats=setup.repeats)
    ours = mmsem("import", path, "--force -o", output, repeats=setup.repeats)
    yield _row(
        "`import`, 200,000 × 300",
        ours,
        peer,
        f"within {abs(stored(output, 'vectors')[::100] - peer.result).max():.0e}",
    )


def small(setup: Namespace) -> Iterator[str]:
    text = api.count(inputs.raw_text(setup), setup.work / "small-text.h5", window=2, max_words=40_000, contexts=2000)
    table = api.reduce(text, setup.work / "small.h5")
    for command in (
        ["--help"],
        ["info", table],
        ["neighbours", table, "dog"],
        ["evaluate", table, "-b", inputs.men(setup, "dev")],
    ):
        yield f"| `mmsem {command[0]}` | {mmsem(*command, repeats=5)} |"


if __name__ == "__main__":
    cases = [
        count,
        raw,
        sift,
        codebook,
        visual_words,
        svd,
        encode,
        embed,
        search,
        captions,
        vectors,
        small,
        *scale.CASES,
    ]
    run_cases({case.__name__.replace("_", "-"): case for case in cases}, __doc__)
