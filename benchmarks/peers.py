"""What a user would run in place of a command, each as a whole program: python -m benchmarks.peers NAME ARGUMENT...

A program imports only what it needs, so that its start costs what it would cost its own user.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

CORES = len(os.sched_getaffinity(0))


def skip_gram(corpus: str, output: str) -> None:
    """gensim's defaults, but for the size. `corpus_file` is its fastest way to read."""
    from gensim.models import Word2Vec

    model = Word2Vec(corpus_file=corpus, sg=1, vector_size=300, workers=CORES)
    model.wv.save_word2vec_format(output, binary=True)


def read_vectors(path: str, output: str) -> None:
    from gensim.models import KeyedVectors

    np.save(output, KeyedVectors.load_word2vec_format(path).vectors)


def svd(matrix: str, output: str) -> None:
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    left, singular, _ = randomized_svd(sparse.load_npz(matrix), 500, n_iter=4, random_state=0)
    np.savez(output, left=left, singular=singular)


def visual_words(folder: str, codebook: str, output: str) -> None:
    """VLFeat and faiss's exact search: one photo per core, and a 4 x 4 grid."""
    import cv2
    import faiss

    from benchmarks import vlfeat
    from mmsem.vision.decoding import decode

    cv2.setNumThreads(0)
    index = faiss.IndexFlatL2(384)
    index.add(np.load(codebook).astype(np.float32))

    def columns(path: Path) -> np.ndarray:
        faiss.omp_set_num_threads(1)
        pixels = np.asarray(decode(path, 500))
        descriptors, centres = vlfeat.phow(pixels)
        x, y = (centres.astype(int) * 4 // pixels.shape[1::-1]).T
        return (4 * y + x) * index.ntotal + index.search(descriptors.astype(np.float32), 1)[1][:, 0]

    with ThreadPoolExecutor(CORES) as pool:
        np.savez(output, *pool.map(columns, sorted(Path(folder).iterdir())))


def _best_plain_precision() -> Any:
    from mmsem.runtime.devices import autocast, choose_precision

    return autocast("cpu", choose_precision("auto", "cpu"))


def encode(folder: str, model_folder: str, output: str) -> None:
    import torch
    from PIL import Image
    from transformers import AutoImageProcessor, AutoModel

    processor = AutoImageProcessor.from_pretrained(model_folder)
    model = AutoModel.from_pretrained(model_folder).eval()

    def features(batch: list[Path]) -> torch.Tensor:
        pixels = processor([Image.open(path).convert("RGB") for path in batch], return_tensors="pt")
        if hasattr(model, "get_image_features"):
            return model.get_image_features(**pixels).pooler_output
        tokens = model(**pixels).last_hidden_state
        return torch.cat([tokens[:, 0], tokens[:, 1:].mean(dim=1)], dim=1)

    paths = sorted(Path(folder).iterdir())
    with torch.inference_mode(), _best_plain_precision():
        rows = [features(paths[start : start + 16]).float() for start in range(0, len(paths), 16)]
    np.save(output, torch.cat(rows).numpy())


def embed(word_list: str, model_folder: str, output: str) -> None:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model_folder)
    model = AutoModel.from_pretrained(model_folder).eval()
    is_image_text = hasattr(model, "get_text_features")

    def vectors(batch: list[str]) -> torch.Tensor:
        tokens = tokenizer(batch, padding="max_length" if is_image_text else True, return_tensors="pt")
        if is_image_text:
            return model.get_text_features(**tokens).pooler_output
        mask = tokens["attention_mask"][:, :, None]
        return (model(**tokens).last_hidden_state * mask).sum(dim=1) / mask.sum(dim=1)

    words = Path(word_list).read_text().splitlines()
    size = 32 if is_image_text else 256
    with torch.inference_mode(), _best_plain_precision():
        rows = [vectors(words[start : start + size]).float() for start in range(0, len(words), size)]
    np.save(output, torch.cat(rows).numpy())


def train(images_file: str, captioner_file: str) -> None:
    """One epoch of each of a captioner's two networks, in a usual PyTorch loop. Prints the first's dev perplexity.

    There is no other implementation of these models, so the networks and the data's layout are mmsem's own.
    """
    import torch

    from benchmarks.sides import caption_split
    from mmsem.artifacts.captioner import CaptionerFile
    from mmsem.matrices import spans
    from mmsem.mlbl import optimisation, scoring
    from mmsem.mlbl.captions import plain_distances
    from mmsem.mlbl.dropout import Dropout
    from mmsem.mlbl.options import TrainingPlan
    from mmsem.records import from_record

    file = CaptionerFile.open(Path(captioner_file))
    trained = file.trained()
    plan = from_record(TrainingPlan, file.settings)
    split = caption_split(Path(images_file), "train", trained)
    dev = caption_split(Path(images_file), "dev", trained)
    captions = split.captions
    features = torch.from_numpy(split.features)
    order = np.random.default_rng(0).permutation(len(captions))
    batches = [order[span] for span in spans(len(order), plan.batch_size)]
    perplexities = []
    for shape in (trained.shape, trained.shape.for_shortlists()):
        model = optimisation.initial_model(shape, captions, plan, None)
        for name, module in list(model.named_modules()):
            if isinstance(module, Dropout):
                model.set_submodule(name, torch.nn.Dropout(module.threshold / 256))
        matrices = {"params": [parameter for parameter in model.parameters() if parameter.ndim > 1]}
        vectors = {"params": [parameter for parameter in model.parameters() if parameter.ndim == 1], "weight_decay": 0}
        optimizer = torch.optim.AdamW(
            [matrices, vectors], plan.learning_rate, optimisation.ADAM_BETAS, weight_decay=plan.weight_decay, fused=True
        )
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: optimisation.schedule((step + 1) / (len(batches) + 1))
        )
        for batch in batches:
            positions, owners = captions.positions(batch)
            contexts = torch.from_numpy(captions.contexts(positions, plain_distances(shape.context)))
            with _best_plain_precision():
                logits = model(contexts, model.encode_photos(features[captions.photos[batch]])[owners])
            torch.nn.functional.cross_entropy(logits, torch.from_numpy(captions.tokens[positions])).backward()
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        scores = scoring.log_likelihoods(model.eval(), dev.captions, dev.features)
        perplexities.append(scoring.perplexity(scores, dev.captions))
    print(perplexities[0])


PROGRAMS = {program.__name__: program for program in (skip_gram, read_vectors, svd, visual_words, encode, embed, train)}

if __name__ == "__main__":
    PROGRAMS[sys.argv[1]](*sys.argv[2:])
