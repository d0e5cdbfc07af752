"""The two sides of each comparison of one step. A function loads its inputs, and returns the work to time."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Absent
from mmsem.artifacts.captioner import CaptionerFile
from mmsem.artifacts.images import ImagesFile
from mmsem.mlbl.captions import tokenize_captions
from mmsem.mlbl.trained import TrainedCaptioner
from mmsem.vision.decoding import decode

Work = Callable[[], Any]


def sift(ours: bool, paths: list[Path]) -> Work:
    from benchmarks import vlfeat
    from mmsem.vision.sift import dense_sift

    if not vlfeat.LIBRARY:
        raise Absent("libvlfeat")
    pictures = [np.asarray(decode(path, 4096)) for path in paths]
    describe = (lambda rgb: dense_sift(rgb, 5).descriptors) if ours else (lambda rgb: vlfeat.phow(rgb)[0])
    describe(pictures[0])
    return lambda: np.concatenate([describe(picture)[::20] for picture in pictures])


def codebook(ours: bool, sample_file: Path, device: str = "cpu") -> Work:
    sample = np.load(sample_file)
    if ours:
        from mmsem.vision.codebook import learn_codebook

        learn_codebook(sample[:100], 10, 1, 0, device)
        return lambda: learn_codebook(sample, 5000, 10, 0, device)
    import faiss

    kmeans, values = faiss.Kmeans(384, 5000, niter=10, max_points_per_centroid=10**6), sample.astype(np.float32)
    return lambda: (kmeans.train(values), kmeans.centroids)[1]


def caption_split(images_file: Path, split: str, trained: TrainedCaptioner) -> Any:
    from mmsem.mlbl.training import encode_split

    images = ImagesFile.open(images_file)
    return encode_split(images.captioned_photos(images.captioned_rows(split)), trained.words, trained.standardiser)


def retrieval(ours: bool, images_file: Path, captioner_file: Path, captions: int) -> Work:
    """Ours scores every pair. The other side is mmsem's own forward pass, for the first `captions` with all photos.

    Its pairs come caption by caption, so that each caption's contexts are encoded once for a batch of photos.
    """
    from mmsem.mlbl.retrieval import all_pairs
    from mmsem.mlbl.scoring import log_likelihoods

    captioner = CaptionerFile.open(captioner_file).captioner("cpu")
    test = caption_split(images_file, "test", captioner.trained)
    if ours:
        return lambda: all_pairs(captioner.additive, test.captions, test.features)
    pairs = np.argwhere(np.ones((captions, len(test.features))))
    return lambda: log_likelihoods(captioner.additive, test.captions, test.features, pairs).reshape(captions, -1)


def caption_metrics(ours: bool, images_file: Path) -> Work:
    """Each photo's first caption against its others."""
    from mmsem.evaluation.caption_metrics import Comparison, bleu

    captions = tokenize_captions([texts for texts in ImagesFile.open(images_file).captions if texts])

    def own() -> list[float]:
        comparison = Comparison([each[0] for each in captions], [each[1:] for each in captions])
        return [*bleu(comparison.bleu_statistics().sum(axis=0)), comparison.cider().mean(), comparison.rouge_l().mean()]

    if ours:
        return own
    from pycocoevalcap.bleu.bleu import Bleu
    from pycocoevalcap.cider.cider import Cider
    from pycocoevalcap.rouge.rouge import Rouge

    texts = [
        {at: [" ".join(words) for words in each[part]] for at, each in enumerate(captions)}
        for part in (slice(1, None), slice(1))
    ]
    return lambda: [
        *Bleu().compute_score(*texts, verbose=0)[0],
        Cider().compute_score(*texts)[0],
        Rouge().compute_score(*texts)[0],
    ]
