"""log P(caption | photo) = Σₜ log P(tokenₜ | its context, photo), by a forward pass."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mmsem.mlbl.batches import batches, each_batch, on_device
from mmsem.mlbl.captions import Captions, plain_distances
from mmsem.mlbl.model import LogBilinear


@torch.inference_mode()
def log_likelihoods(
    model: LogBilinear, captions: Captions, features: np.ndarray, pairs: np.ndarray | None = None
) -> np.ndarray:
    """For each row (caption, photo) of `pairs`; by default, each caption with its own photo."""
    if pairs is None:
        pairs = np.column_stack([np.arange(len(captions)), captions.photos])
    encoded_photos = model.encode_photos(on_device(model, features))
    totals = np.empty(len(pairs))

    def score(batch: slice) -> None:
        caption_rows, photo_rows = pairs[batch].T
        positions, owners = captions.positions(caption_rows)
        encoded_contexts = _encode_contexts_once(model, captions, positions)
        logits = model.predict(encoded_contexts, encoded_photos[on_device(model, photo_rows[owners])])
        tokens = on_device(model, captions.tokens[positions])
        losses = functional.cross_entropy(logits.float(), tokens, reduction="none")  # (positions,)
        totals[batch] = -np.bincount(owners, losses.cpu().numpy())

    each_batch(model, score, batches(model, len(pairs), captions.lengths.mean()))
    return totals


def _encode_contexts_once(model: LogBilinear, captions: Captions, positions: np.ndarray) -> Tensor:
    """Shape (positions, dim). Positions recur when a caption is paired with several photos."""
    distinct, copies = np.unique(positions, return_inverse=True)
    contexts = captions.contexts(distinct, plain_distances(model.shape.context))
    encoded = model.encode_contexts(on_device(model, contexts))
    return encoded[on_device(model, copies)]


def perplexity(log_likelihood: np.ndarray, captions: Captions) -> float:
    """exp(−Σ log P / tokens), pooled over all tokens, the end token included."""
    return float(np.exp(-log_likelihood.sum() / len(captions.tokens)))
