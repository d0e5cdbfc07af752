"""Dropout that is fast on a CPU."""

import threading

import torch
from torch import Tensor, nn

_BYTE_VALUES = 256
_BYTES_PER_DRAW = 8  # An int64.
_thread = threading.local()  # Holds `generator`.


def seed_dropout(seed: int, device: str) -> None:
    """For the calling thread alone, so that threads can share a model and still draw repeatable numbers."""
    _thread.generator = torch.Generator(device).manual_seed(seed)


class Dropout(nn.Module):
    """Draws one random byte per value. torch's own draws a double, which takes much of a CPU training step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = round(_BYTE_VALUES * rate)  # A value is dropped if its byte is below this.

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.threshold:
            return values
        scale = _BYTE_VALUES / (_BYTE_VALUES - self.threshold)  # Keeps the mean.
        factors = _random_bytes(values).to(values.dtype).ge_(self.threshold).mul_(scale)  # Booleans would be slower.
        return values * factors


def _random_bytes(like: Tensor) -> Tensor:
    count = like.numel()
    draws = torch.empty(count // _BYTES_PER_DRAW + 1, dtype=torch.int64, device=like.device)
    generator = getattr(_thread, "generator", None)
    draws.random_(-(2**63), None, generator=generator)  # The whole range, so that all 64 bits are random.
    return draws.view(torch.uint8)[:count].view(like.shape)
