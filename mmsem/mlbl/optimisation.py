"""The parts of gradient descent: the starting weights, the optimiser and its schedule."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.adamw import adamw

from mmsem.mlbl.captions import Captions
from mmsem.mlbl.model import EMBEDDING_DEVIATION, LogBilinear
from mmsem.mlbl.options import TrainingPlan
from mmsem.mlbl.trained import Shape

ADAM_BETAS = (0.9, 0.98)
_ADAM_EPSILON = 1e-8
_WARM_UP = 0.04  # The share of all updates in which the learning rate rises.
_PSEUDO_COUNT = 0.5  # Gives a finite bias to a token that the training captions lack.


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


class _Group(NamedTuple):
    """One part of each of the parameters that share a weight decay, as views."""

    members: list[int]  # The parameters' numbers.
    spans: list[slice]
    values: list[Tensor]
    means: list[Tensor]
    mean_squares: list[Tensor]
    weight_decay: float


class AdamW:
    """Each parameter is cut into `parts`, so that as many threads can update the model at once."""

    def __init__(self, model: LogBilinear, weight_decay: float, parts: int) -> None:
        self._parts = parts
        self._parameters = [parameter.detach().view(-1) for parameter in model.parameters()]
        # The running means of each gradient and of its square. Shape (2, values).
        self.moments = {name: values.new_zeros(2, values.numel()) for name, values in model.named_parameters()}
        # Only matrices decay, not biases or the norms' gains.
        matrices = [number for number, parameter in enumerate(model.parameters()) if parameter.ndim > 1]
        vectors = [number for number, parameter in enumerate(model.parameters()) if parameter.ndim == 1]
        self._groups = [
            (self._group(part, matrices, weight_decay), self._group(part, vectors, 0.0)) for part in range(parts)
        ]

    def _group(self, part: int, members: list[int], weight_decay: float) -> _Group:
        moments = list(self.moments.values())
        group = _Group(members, [], [], [], [], weight_decay)
        for member in members:
            size = len(self._parameters[member])
            span = slice(size * part // self._parts, size * (part + 1) // self._parts)
            group.spans.append(span)
            group.values.append(self._parameters[member][span])
            group.means.append(moments[member][0, span])
            group.mean_squares.append(moments[member][1, span])
        return group

    def update(self, part: int, gradients: Sequence[Sequence[Tensor]], updates_done: int, rate: float) -> None:
        """Descend the sum of several gradients, each of which has a tensor for every parameter."""
        for group in self._groups[part]:
            summed = [
                functools.reduce(torch.add, (gradient[member].reshape(-1)[span] for gradient in gradients))
                for member, span in zip(group.members, group.spans, strict=True)
            ]
            counters = summed[0].new_full((len(summed),), updates_done)  # torch adds 1 to each.
            adamw(
                params=group.values,
                grads=summed,
                exp_avgs=group.means,
                exp_avg_sqs=group.mean_squares,
                max_exp_avg_sqs=[],
                state_steps=list(counters),
                fused=True,
                amsgrad=False,
                beta1=ADAM_BETAS[0],
                beta2=ADAM_BETAS[1],
                lr=rate,
                weight_decay=group.weight_decay,
                eps=_ADAM_EPSILON,
                maximize=False,
            )


def schedule(done: float) -> float:
    """The share of the peak learning rate: a short linear warm-up, then a linear fall to zero when `done` is 1."""
    rising = done / _WARM_UP
    falling = (1 - done) / (1 - _WARM_UP)
    return min(rising, falling)
