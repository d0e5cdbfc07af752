"""Each stage beside its peer, on the same input and cores.

A row has the work, the peer, mmsem's time, the peer's time, the second over the first, and how their results agree.
"""

import shutil
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import mmsem as api
from benchmarks import commands, inputs, scale, sides, vlfeat
from benchmarks.measure import Absent, Timing, function, mmsem, peer, require, row, run_cases, shell, stored, words
from mmsem.matrices import unit
from mmsem.pretrained.hub import locate_model
from mmsem.semantics.reduction import svd_rows
from mmsem.settings.embed import Embed
from mmsem.settings.photos import Encode

# GloVe counts every word and ends windows at line ends; these settings make the same matrix.
_AS_GLOVE = "--max-words 30000 --contexts 30000 --min-count 1 --decay none --subsample 0 --force"


def _row(work: str, peer_name: str, ours: Timing, theirs: Timing, agreement: str) -> str:
    return row(work, peer_name, ours, theirs, f"{theirs.seconds / ours.seconds:.1f}×", agreement)


def _both(side: Callable[..., Any], setup: Namespace, *arguments: Any) -> list[Timing]:
    return [function(side, ours, *arguments, repeats=setup.repeats) for ours in (True, False)]


def _cosines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (unit(first.astype(np.float32)) * unit(second.astype(np.float32))).sum(axis=1)[second.any(axis=1)]


def count(setup: Namespace) -> Iterator[str]:
    if not (shutil.which("vocab_count") and shutil.which("cooccur")):
        raise Absent("GloVe")
    text = inputs.tokenised_text(setup)
    output = setup.work / "counts.h5"
    for window in (2, 20):
        options = f"--tokenizer whitespace --window {window} {_AS_GLOVE}"
        ours = mmsem("count", text, options, "-o", output, repeats=setup.repeats)
        vocabulary = words("vocab_count -verbose 0 -max-vocab 30000 <", text, "> vocabulary.txt")
        # GloVe breaks ties at the cut-off in its own way, so it counts with our word list.
        (setup.work / "words.txt").write_text("".join(f"{word} 1\n" for word in stored(output, "words")))
        options = f"-verbose 0 -memory 16 -distance-weighting 0 -vocab-file words.txt -window-size {window}"
        pairs = words("cooccur", options, "<", text, "> glove.bin")
        theirs = shell(words("cd", setup.work, "&&", vocabulary, "&&", pairs), setup.repeats)
        cells = np.fromfile(setup.work / "glove.bin", "i4,i4,f8")
        counts = sparse.csr_array((cells["f2"], (cells["f0"] - 1, cells["f1"] - 1)), (30_000, 30_000))
        agreement = f"{(counts != stored(output, 'counts')).nnz} of {counts.nnz:,} cells differ"
        yield _row(f"`count`, window {window}", "GloVe", ours, theirs, agreement)


def skip_gram(setup: Namespace) -> Iterator[str]:
    """gensim is given the lemmas without stop words, and mmsem the raw text."""
    require("gensim")
    counts = setup.work / "lemma-counts.h5"
    reduced = setup.work / "reduced.h5"
    count = mmsem("count", inputs.raw_text(setup), "--config best --force -o", counts, repeats=setup.repeats)
    reduce = mmsem("reduce", counts, "--rank 300 --force -o", reduced, repeats=setup.repeats)
    ours = Timing(count.seconds + reduce.seconds, max(count.megabytes, reduce.megabytes))
    theirs = peer("skip_gram", inputs.lemma_text(setup), setup.work / "skip-gram.bin")
    imported = api.import_vectors(setup.work / "skip-gram.bin", setup.work / "skip-gram.h5", lemmatize="en")
    records = api.evaluate([reduced, imported], benchmark=inputs.men(setup, "dev"))
    own_score, their_score = (record["value"] for record in records if record["metric"] == "spearman")
    agreement = f"MEN dev {own_score:.3f} and {their_score:.3f}"
    yield _row("`count` and `reduce`, 300 columns", "gensim's skip-gram", ours, theirs, agreement)


def reduce(setup: Namespace) -> Iterator[str]:
    text = api.count(inputs.raw_text(setup), setup.work / "text.h5", config="bruni2014")
    sparse.save_npz(setup.work / "rows.npz", svd_rows(api.load_space(text)), compressed=False)
    ours = mmsem("reduce", text, "--rank 500 --force -o", setup.work / "reduced.h5", repeats=setup.repeats)
    theirs = peer("svd", setup.work / "rows.npz", setup.work / "peer.npz", repeats=setup.repeats)
    from mmsem.semantics.svd import decompose

    singular = decompose([sparse.load_npz(setup.work / "rows.npz")], 500).singular
    ratios = singular / np.load(setup.work / "peer.npz")["singular"]
    agreement = f"singular values {ratios.min():.4f} to {ratios.max():.3f} of the peer's"
    yield _row("`reduce`, 500 columns", "scikit-learn's `randomized_svd`", ours, theirs, agreement)


def visual_words(setup: Namespace) -> Iterator[str]:
    require("faiss")
    if not vlfeat.LIBRARY:
        raise Absent("libvlfeat")
    donor = inputs.visual_words(setup)
    output = setup.work / "histograms.h5"
    np.save(setup.work / "codebook.npy", stored(donor, "codebook"))
    for dataset, number in (("flickr8k", 400), ("coco", 80)):
        folder = inputs.linked(inputs.photos(setup, dataset, number), setup.work / dataset)
        ours = mmsem("visual-words", folder, "--force --codebook", donor, "-o", output, repeats=setup.repeats)
        arguments = (folder, setup.work / "codebook.npy", setup.work / "peer.npz")
        theirs = peer("visual_words", *arguments, repeats=setup.repeats)
        own = stored(output, "features").toarray()
        by_photo = np.load(setup.work / "peer.npz").values()
        exact = np.array([np.bincount(columns, minlength=own.shape[1]) for columns in by_photo])
        agreement = f"{np.minimum(own, exact).sum() / exact.sum():.2%} of assignments"
        yield _row(f"`visual-words`, {number} {dataset} photos", "VLFeat with faiss", ours, theirs, agreement)


def _beside_transformers(setup: Namespace, command: str, source: Path, model: str, work: str) -> str:
    output = setup.work / f"{command}.h5"
    options, stored_as = ("--no-centre", "vectors") if command == "embed" else ("", "features")
    ours = mmsem(command, source, "--model", model, options, "--force -o", output, repeats=setup.repeats)
    folder = locate_model(model, str, "text" if command == "embed" else "photos").folder
    theirs = peer(command, source, folder, setup.work / "peer.npy", repeats=setup.repeats)
    cosines = _cosines(stored(output, stored_as), np.load(setup.work / "peer.npy"))
    return _row(f"`{command}`, {work}", "transformers", ours, theirs, f"lowest cosine {cosines.min():.5f}")


def encode(setup: Namespace) -> Iterator[str]:
    for label, model, number in (("DINOv2", Encode.model, 1000), ("SigLIP", Embed.model, 240)):
        photos = inputs.photos(setup, "coco", number // 12)
        photos += inputs.photos(setup, "flickr8k", number - len(photos))
        folder = inputs.linked(photos, setup.work / label)
        yield _beside_transformers(setup, "encode", folder, model, f"{label}, {number:,} photos")


def embed(setup: Namespace) -> Iterator[str]:
    for label, model, number in (("SigLIP", Embed.model, 800), ("MiniLM", inputs.TEXT_ENCODER, 30_000)):
        yield _beside_transformers(setup, "embed", inputs.word_list(setup, number), model, f"{label}, {number:,} words")


def training(setup: Namespace) -> Iterator[str]:
    images = inputs.encoded(setup)
    captioner = setup.work / "captioner.h5"
    ours = mmsem("train-mlbl", images, "--config best --epochs 1 --force -o", captioner, repeats=setup.repeats)
    theirs = peer("train", images, captioner, repeats=setup.repeats)
    agreement = f"perplexity {stored(captioner, 'model/dev_perplexity')[0]:.1f} and {float(theirs.result):.1f}"
    yield _row("`train-mlbl`, one epoch of both models", "Our own models in a usual loop", ours, theirs, agreement)


def vectors(setup: Namespace) -> Iterator[str]:
    require("gensim")
    path = inputs.random_vectors(setup, 200_000)
    output = setup.work / "imported.h5"
    ours = mmsem("import", path, "--force -o", output, repeats=setup.repeats)
    theirs = peer("read_vectors", path, setup.work / "peer.npy", repeats=setup.repeats)
    difference = abs(stored(output, "vectors") - np.load(setup.work / "peer.npy")).max()
    yield _row("`import`, 200,000 × 300", "gensim", ours, theirs, f"largest difference {difference:.1g}")


def sift(setup: Namespace) -> Iterator[str]:
    ours, theirs = _both(sides.sift, setup, inputs.photos(setup, "coco", 20))
    agreement = f"mean cosine {_cosines(ours.result, theirs.result).mean():.4f}"
    yield _row("Dense SIFT of 20 photos, on one core", "VLFeat", ours, theirs, agreement)


def codebook(setup: Namespace) -> Iterator[str]:
    from sklearn.metrics import pairwise_distances_argmin_min

    from mmsem.vision.visual_words import sample_descriptors

    seeded = [(path, seed) for seed, path in enumerate(inputs.photos(setup, "flickr8k", 550))]
    descriptors = np.concatenate(sample_descriptors(seeded, 400, 5, 500))
    np.save(setup.work / "sample.npy", descriptors[:200_000])
    ours, theirs = _both(sides.codebook, setup, setup.work / "sample.npy")
    others = descriptors[200_000:].astype(np.float32)

    def error(centres: np.ndarray) -> float:
        return np.mean(pairwise_distances_argmin_min(others, centres.astype(np.float32))[1] ** 2)

    agreement = f"error on other photos {error(ours.result) / error(theirs.result) - 1:+.2%}"
    yield _row("5,000 centres from 200,000 descriptors", "faiss's k-means", ours, theirs, agreement)


def retrieval(setup: Namespace) -> Iterator[str]:
    """The forward pass is timed on 25 captions, and scaled up."""
    images = inputs.encoded(setup)
    captioner = api.train_mlbl(images, setup.work / "small-captioner.h5", model="b", epochs=1, train_share=0.1)
    ours, theirs = _both(sides.retrieval, setup, images, captioner, 25)
    whole = Timing(theirs.seconds * len(ours.result) / len(theirs.result), theirs.megabytes)
    agreement = f"largest difference {abs(ours.result[:25] - theirs.result).max():.1g}"
    yield _row("Scoring 5,000 captions with 1,000 photos", "Our own forward pass", ours, whole, agreement)


def caption_metrics(setup: Namespace) -> Iterator[str]:
    ours, theirs = _both(sides.caption_metrics, setup, inputs.encoded(setup))
    agreement = f"largest difference {abs(np.subtract(ours.result, theirs.result)).max():.1g}"
    yield _row("BLEU, CIDEr and ROUGE-L of 8,091 captions", "pycocoevalcap", ours, theirs, agreement)


if __name__ == "__main__":
    whole_commands = [count, skip_gram, reduce, visual_words, encode, embed, training, vectors]
    steps = [sift, codebook, retrieval, caption_metrics]
    cases = [*whole_commands, *steps, commands.every_command, *scale.CASES]
    run_cases({case.__name__.replace("_", "-"): case for case in cases}, __doc__)
