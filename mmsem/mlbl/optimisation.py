"""The parts of gradient descent: the starting weights, the optimiser, its schedule and the gradient."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from mmsem.mlbl.captions import Captions
from mmsem.mlbl.model import EMBEDDING_DEVIATION, LogBilinear
from mmsem.mlbl.options import TrainingPlan
from mmsem.mlbl.trained import Shape

ADAM_BETAS = (0.9, 0.98)
_WARM_UP = 0.04  # The share of all updates in which the learning rate rises.
_PSEUDO_COUNT = 0.5  # Gives a finite bias to a token that the training captions lack.
_LEAST_PROBABILITY = 1e-30  # Keeps the reported loss finite when a probability underflows.


def initial_model(shape: Shape, captions: Captions, plan: TrainingPlan, embeddings: np.ndarray | None) -> LogBilinear:
    """A model that starts near the unigram distribution. `embeddings` has unit rows, or zeros where it has none."""
    torch.manual_seed(plan.seed)
    model = LogBilinear(shape, plan.dropout, plan.skips if plan.labels == "skip-gram" else 0)
    counts = np.bincount(captions.tokens, minlength=shape.words) + _PSEUDO_COUNT
    with torch.no_grad():
        model.bias.copy_(torch.from_numpy(np.log(counts / counts.sum())))
        if embeddings is not None:
            given = torch.from_numpy(embeddings)
            known = torch.from_numpy(embeddings.any(axis=1))
            width = embeddings.shape[1]
            # As long as the random values that they replace.
            model.embeddings[known, :width] = given[known] * EMBEDDING_DEVIATION * math.sqrt(width)
    return model


def adamw(model: LogBilinear, weight_decay: float) -> torch.optim.AdamW:
    """Only matrices decay, not biases or the norms' gains."""
    matrices = [parameter for parameter in model.parameters() if parameter.ndim > 1]
    vectors = [parameter for parameter in model.parameters() if parameter.ndim == 1]
    groups = [{"params": matrices, "weight_decay": weight_decay}, {"params": vectors, "weight_decay": 0.0}]
    return torch.optim.AdamW(groups, betas=ADAM_BETAS, fused=True)


def schedule(done: float) -> float:
    """The share of the peak learning rate: a short linear warm-up, then a linear fall to zero when `done` is 1."""
    rising = done / _WARM_UP
    falling = (1 - done) / (1 - _WARM_UP)
    return min(rising, falling)


def backpropagate(logits: Tensor, tokens: Tensor, soft_labels: Tensor | None) -> float:
    """Back-propagate the cross-entropy from its known gradient, softmax(logits) − labels, in one pass over the logits.

    The logits and any soft labels are (n, words); otherwise the labels are the true next `tokens`, (n,).
    Returns −Σ log P(token).
    """
    with torch.no_grad():
        rows = torch.arange(len(tokens), device=tokens.device)
        gradient = functional.softmax(logits, dim=1)
        probabilities = gradient[rows, tokens].float().clamp(min=_LEAST_PROBABILITY)
        loss = -probabilities.log().sum()
        if soft_labels is None:
            gradient[rows, tokens] -= 1
        else:
            gradient -= soft_labels
    # Adam is blind to the gradient's scale, so the sum serves as well as the mean.
    with torch.autograd.set_multithreading_enabled(False):  # On a GPU, torch's own thread would lack a context.
        logits.backward(gradient)
    return float(loss)
