"""What training minimises: the cross-entropy of some captions' next words, and its gradient."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mmsem.mlbl.batches import on_device
from mmsem.mlbl.captions import Split, plain_distances
from mmsem.mlbl.dropout import seed_dropout
from mmsem.mlbl.kneser_ney import KneserNey
from mmsem.mlbl.model import LogBilinear
from mmsem.mlbl.options import TrainingPlan
from mmsem.mlbl.skip_grams import SkipGrams
from mmsem.runtime import devices

_LEAST_PROBABILITY = 1e-30  # Keeps the reported loss finite when a probability underflows.


class Evaluation(NamedTuple):
    loss: float  # Summed over the tokens, each counted once.
    gradient: tuple[Tensor, ...]  # For each parameter. Adam is blind to its scale, so a sum serves as well as a mean.


class Objective:
    """It changes nothing in the model, so several threads can call it at once."""

    def __init__(self, model: LogBilinear, train: Split, plan: TrainingPlan, precision: str) -> None:
        self._model = model
        self._parameters = list(model.parameters())
        self._captions = train.captions
        self._features = on_device(model, train.features)
        self._precision = precision
        shape = model.shape
        self._skip_grams: SkipGrams | None = None
        self._kneser_ney: KneserNey | None = None
        if plan.labels == "skip-gram":
            self._skip_grams = SkipGrams(shape.context, plan.skips)
        if plan.labels == "kneser-ney":
            self._kneser_ney = KneserNey(train.captions, shape.words, shape.context, photo_discount=plan.discount)

    def __call__(self, batch: np.ndarray, seed: int) -> Evaluation:
        """For the captions with these numbers. The seed is dropout's."""
        model = self._model
        captions = self._captions
        seed_dropout(seed, model.device.type)
        positions, owners = captions.positions(batch)
        token_count = len(positions)
        window = model.shape.context
        is_kept = None
        if self._skip_grams:
            examples = self._skip_grams.examples(captions.places[positions])
            positions = positions[examples.tokens]
            owners = owners[examples.tokens]
            window = self._skip_grams.window
            is_kept = on_device(model, examples.is_kept)
        contexts = on_device(model, captions.contexts(positions, plain_distances(window)))
        features = self._features[on_device(model, captions.photos[batch])]  # (captions, features)
        with devices.autocast(model.device.type, self._precision):
            encoded_photos = model.encode_photos(features)
            by_token = encoded_photos.index_select(0, on_device(model, owners))
            logits = model.predict(model.encode_contexts(contexts, is_kept), by_token)  # (tokens, words)

        tokens = on_device(model, captions.tokens[positions])
        loss, logit_gradient = cross_entropy(logits, tokens, self._soft_labels(positions))
        with torch.autograd.set_multithreading_enabled(False):  # On a GPU, torch's own thread would lack a context.
            gradient = torch.autograd.grad(logits, self._parameters, logit_gradient)
        return Evaluation(float(loss) * (token_count / len(positions)), gradient)

    def _soft_labels(self, positions: np.ndarray) -> Tensor | None:
        """Shape (tokens, words). None if the labels are just the next words."""
        if self._kneser_ney is None:
            return None
        return on_device(self._model, self._kneser_ney.distributions(self._captions, positions))


@torch.no_grad()
def cross_entropy(logits: Tensor, tokens: Tensor, soft_labels: Tensor | None) -> tuple[Tensor, Tensor]:
    """−Σ log P(token), and the cross-entropy's gradient, softmax(logits) − labels, in one pass over the logits.

    The logits and any soft labels are (n, words); otherwise the labels are the true next `tokens`, (n,).
    """
    rows = torch.arange(len(tokens), device=tokens.device)
    gradient = functional.softmax(logits, dim=1)
    probabilities = gradient[rows, tokens].float().clamp(min=_LEAST_PROBABILITY)
    if soft_labels is None:
        gradient[rows, tokens] -= 1
    else:
        gradient -= soft_labels
    return -probabilities.log().sum(), gradient
