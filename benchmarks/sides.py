"""The two sides of each in-process comparison. A function loads its inputs, and returns the work to time."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.measure import Absent, stored
from mmsem.artifacts.captioner import CaptionerFile
from mmsem.artifacts.images import ImagesFile
from mmsem.matrices import stack
from mmsem.mlbl.captions import tokenize_captions
from mmsem.mlbl.trained import TrainedCaptioner
from mmsem.runtime import allowance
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


def vlfeat_and_faiss(folder: Path, codebook_file: Path, output: Path) -> None:
    """The peer of `visual-words --codebook`, as a program: one photo per core, exact search, a 4 x 4 grid."""
    import cv2
    import faiss

    from benchmarks import vlfeat

    cv2.setNumThreads(0)
    index = faiss.IndexFlatL2(384)
    index.add(stored(codebook_file, "codebook").astype(np.float32))

    def columns(path: Path) -> np.ndarray:
        faiss.omp_set_num_threads(1)
        descriptors, centres = vlfeat.phow(pixels := np.asarray(decode(path, 500)))
        x, y = (centres.astype(int) * 4 // pixels.shape[1::-1]).T
        return (4 * y + x) * index.ntotal + index.search(descriptors.astype(np.float32), 1)[1][:, 0]

    with ThreadPoolExecutor(allowance.jobs()) as pool:
        np.savez(output, *pool.map(columns, sorted(folder.iterdir())))


def svd_matrix(path: Path) -> Any:
    """The matrix that `reduce` decomposes for counts, or that `mix` did for a mixed artifact."""
    from mmsem import info, load_space
    from mmsem.semantics.reduction import svd_rows

    if info(path)["kind"] == "counts":
        return svd_rows(load_space(path))
    return stack([stored(path, "text"), stored(path, "visual")], side_by_side=True) * np.float32(0.5**0.5)


def svd(ours: bool, path: Path) -> Work:
    from sklearn.utils.extmath import randomized_svd

    from mmsem.semantics.svd import decompose

    matrix = svd_matrix(path)
    return lambda: (
        decompose([matrix], 500).singular if ours else randomized_svd(matrix, 500, n_iter=4, random_state=0)[1]
    )


def encode(ours: bool, paths: list[Path], name: str) -> Work:
    import torch
    from transformers import AutoImageProcessor, AutoModel

    from mmsem.matrices import spans
    from mmsem.pretrained.hub import locate_model
    from mmsem.runtime.devices import autocast, choose_precision
    from mmsem.vision.extractors import EncoderExtractor, extract_features

    files = locate_model(name, str)
    if ours:
        extractor = EncoderExtractor.of(files, "auto")
        extract_features(extractor, paths[:1], "cpu")
        return lambda: extract_features(extractor, paths, "cpu")[1]
    processor = AutoImageProcessor.from_pretrained(files.folder)
    model = AutoModel.from_pretrained(files.folder).eval()

    @torch.inference_mode()
    def features(batch: list[Path]) -> np.ndarray:
        pixels = processor([decode(path, 4096) for path in batch], return_tensors="pt")
        with autocast("cpu", choose_precision("auto", "cpu")):
            if files.has_both_sides:
                return model.get_image_features(**pixels).pooler_output.float().numpy()
            tokens = model(**pixels).last_hidden_state.float()
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1).numpy()

    return lambda: np.vstack([features(paths[span]) for span in spans(len(paths), 16)])


def embed(ours: bool, words: list[str], name: str) -> Work:
    import torch
    from transformers import AutoModel, AutoTokenizer

    from mmsem.matrices import spans
    from mmsem.pretrained.hub import locate_model
    from mmsem.runtime.devices import autocast, choose_precision
    from mmsem.runtime.execution import workers
    from mmsem.text.embedding import TextEncoder

    files = locate_model(name, str, "text")
    if ours:
        encoder = TextEncoder.of(files, "cpu")
        encoder(words[:1])

        def work() -> np.ndarray:
            with workers() as pool:
                return np.vstack([row for _, row in encoder.each(words, pool, "Words")])

        return work
    tokenizer = AutoTokenizer.from_pretrained(files.folder)
    model = AutoModel.from_pretrained(files.folder).eval()

    @torch.inference_mode()
    def vectors(batch: list[str]) -> np.ndarray:
        tokens = tokenizer(batch, padding="max_length" if files.has_both_sides else True, return_tensors="pt")
        with autocast("cpu", choose_precision("auto", "cpu")):
            if files.has_both_sides:
                return model.get_text_features(**tokens).pooler_output.float().numpy()
            hidden = model(**tokens).last_hidden_state.float()
        mask = tokens["attention_mask"][:, :, None]
        return ((hidden * mask).sum(dim=1) / mask.sum(dim=1)).numpy()

    batch_size = 32 if files.has_both_sides else 256
    return lambda: np.vstack([vectors(words[span]) for span in spans(len(words), batch_size)])


def search(images: Path) -> Work:
    import mmsem

    mmsem.search(images, "a first query loads the model")
    return lambda: mmsem.search(images, "a dog in the snow")


def caption_split(images_file: Path, split: str, trained: TrainedCaptioner) -> Any:
    from mmsem.mlbl.training import encode_split

    images = ImagesFile.open(images_file)
    return encode_split(images.captioned_photos(images.captioned_rows(split)), trained.words, trained.standardiser)


def epoch(ours: bool, images_file: Path, captioner_file: Path) -> Work:
    """One epoch from the same start. Each repeat has its own seed; the work returns their mean dev perplexity."""
    import torch

    from mmsem.mlbl import optimisation, scoring
    from mmsem.mlbl.captions import plain_distances
    from mmsem.mlbl.options import TrainingPlan
    from mmsem.mlbl.trainer import Trainer
    from mmsem.records import from_record
    from mmsem.settings.captions import TrainMlbl

    captioner = CaptionerFile.open(captioner_file).captioner("cpu")
    settings = TrainMlbl(images_file, captioner_file, epochs=1)
    train = caption_split(images_file, "train", captioner.trained)
    dev = caption_split(images_file, "dev", captioner.trained)

    def plain_loop(trainer: Trainer) -> None:
        model, order = (
            trainer.model.train(),
            np.random.default_rng([trainer.plan.seed, 0]).permutation(len(train.captions)),
        )
        for name, module in list(model.named_modules()):
            if hasattr(module, "threshold"):
                model.set_submodule(name, torch.nn.Dropout(module.threshold / 256))
        optimizer = torch.optim.AdamW(
            [{"params": g["params"], "weight_decay": g["weight_decay"]} for g in trainer.optimizer.param_groups],
            settings.learning_rate,
            (0.9, 0.98),
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: optimisation.schedule((step + 1) / (len(trainer.batches) + 1))
        )
        for batch in trainer.batches:
            positions, owners = train.captions.positions(order[batch])
            contexts = torch.from_numpy(train.captions.contexts(positions, plain_distances(settings.context)))
            logits = model(contexts, model.encode_photos(trainer.features[train.captions.photos[order[batch]][owners]]))
            torch.nn.functional.cross_entropy(logits, torch.from_numpy(train.captions.tokens[positions])).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()

    perplexities: list[float] = []

    def work() -> float:
        plan = from_record(TrainingPlan, vars(settings) | {"seed": len(perplexities)})
        trainer = Trainer(captioner.model.shape, train, plan, "cpu")
        trainer.run_epoch() if ours else plain_loop(trainer)
        scores = scoring.log_likelihoods(trainer.model.eval(), dev.captions, dev.features)
        perplexities.append(scoring.perplexity(scores, dev.captions))
        return float(np.mean(perplexities))

    return work


def retrieval(ours: bool, images_file: Path, captioner_file: Path, photos: int) -> Work:
    """Ours scores every pair. The peer scores all captions with the first `photos` photos, a batch at a time."""
    from mmsem.mlbl.retrieval import all_pairs
    from mmsem.mlbl.scoring import log_likelihoods

    captioner = CaptionerFile.open(captioner_file).captioner("cpu")
    test = caption_split(images_file, "test", captioner.trained)
    if ours:
        return lambda: all_pairs(captioner.additive, test.captions, test.features)
    pairs = np.argwhere(np.ones((photos, len(test.captions))))[:, ::-1]
    return lambda: log_likelihoods(captioner.additive, test.captions, test.features, pairs).reshape(photos, -1).T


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


def gensim_import(path: Path) -> Work:
    from gensim.models import KeyedVectors

    return lambda: KeyedVectors.load_word2vec_format(path).vectors[::100]


if __name__ == "__main__":
    vlfeat_and_faiss(*map(Path, sys.argv[1:]))
