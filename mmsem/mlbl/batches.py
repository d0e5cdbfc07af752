"""Handing arrays to a model's device, in batches of a size that suits it."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from mmsem.matrices import spans
from mmsem.mlbl.model import LogBilinear
from mmsem.runtime import devices

# The logits are the largest tensor. A CPU is fastest while they stay in its cache; a GPU needs many to be kept busy.
_LOGITS_AT_ONCE = {"cpu": 2**21, "cuda": 2**27}


def on_device(model: LogBilinear, values: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(values)).to(model.device)


def batches(model: LogBilinear, items: int, predictions_per_item: float) -> list[slice]:
    """range(items) in pieces. An item, such as a caption, needs the logits of that many next words at once."""
    predictions_at_once = _LOGITS_AT_ONCE[model.device.type] // model.shape.words
    return spans(items, int(predictions_at_once / predictions_per_item))


def each_batch[R](model: LogBilinear, compute: Callable[[slice], R], pieces: list[slice]) -> list[R]:
    """The batches' results, computed side by side with no gradients, and in the caller's number format."""
    device = model.device.type
    precision = "bfloat16" if torch.is_autocast_enabled(device) else "float32"

    def task(batch: slice) -> R:
        with torch.inference_mode(), devices.autocast(device, precision):
            return compute(batch)

    with devices.torch_workers(device) as pool:
        return list(pool.map(task, pieces))
