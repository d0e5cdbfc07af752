"""The log-bilinear models. R holds the word embeddings, for both input and output."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

IMAGE_UNITS = 256


@dataclass(frozen=True)
class Shape:
    model: str
    words: int
    features: int
    context: int
    dim: int
    layers: int

    @property
    def additive(self) -> bool:
        """Whether logits = a(context) + c(photo), which makes retrieval one matrix product."""
        return self.model in ("lbl", "b")


class Dropout(nn.Module):
    """Draws one random byte per value. torch's own draws a double, which takes much of a CPU training step."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.threshold = round(256 * rate)

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.threshold:
            return values
        words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device).random_(-(2**63), None)
        keep = words.view(torch.uint8)[: values.numel()].view(values.shape) >= self.threshold
        return values * keep.view(torch.uint8).to(values.dtype).mul_(256 / (256 - self.threshold))


class LogBilinear(nn.Module):
    """r = Σᵢ Cᵢ R[wᵢ] + Cₘ x, and logits = R r + b. `lbl` has no x; `f` gates r by x; `deep` refines r."""

    def __init__(self, shape: Shape, dropout: float = 0.0) -> None:
        super().__init__()
        self.shape, dim = shape, shape.dim
        self.embeddings = nn.Parameter(0.05 * torch.randn(shape.words, dim))  # R; in `f`, Wfh transposed.
        self.bias = nn.Parameter(torch.zeros(shape.words))
        self.context = nn.Linear(shape.context * dim, dim, bias=False)  # The Cᵢ, side by side.
        # Photos are few, so their path needs the most dropout.
        self.dropout, self.light_dropout, self.word_dropout = (Dropout(dropout / part) for part in (1, 3, 4))
        if shape.model != "lbl":
            self.image = nn.Linear(shape.features, IMAGE_UNITS)
            self.image_context = nn.Linear(IMAGE_UNITS, dim, bias=False)  # Cₘ
        if shape.model == "f":
            self.factors = nn.Parameter(torch.eye(dim))  # Wfr
            self.gate = nn.Linear(IMAGE_UNITS, dim)  # Wfx; its bias starts the gate open.
            nn.init.ones_(self.gate.bias)
        depth = shape.layers if shape.model == "deep" else 0
        self.layers = nn.ModuleList(_Residual(dim, dropout) for _ in range(depth))

    def see(self, features: Tensor) -> Tensor:
        """All that the model needs of each photo, computed once per photo. (photos, features) → (photos, width)."""
        if self.shape.model == "lbl":
            return features.new_zeros(len(features), self.shape.dim)
        x = self.dropout(functional.relu(self.image(self.dropout(features))))
        gates = [self.gate(x)] if self.shape.model == "f" else []
        return torch.cat([self.image_context(x), *gates], dim=1)

    def read(self, contexts: Tensor) -> Tensor:
        """Σᵢ Cᵢ R[wᵢ]. (n, context) → (n, dim)."""
        table = self.embeddings @ self.factors if self.shape.model == "f" else self.embeddings
        words = functional.embedding(contexts, table.float())  # Its gradient is summed in float32.
        words = words.bfloat16() if torch.is_autocast_enabled(words.device.type) else words
        if self.training:
            words = self.light_dropout(words * self.word_dropout(words.new_ones(*contexts.shape, 1)))
        return self.context(words.flatten(1))

    def predict(self, read: Tensor, seen: Tensor) -> Tensor:
        """(n, dim) and (n, width) → logits, (n, words)."""
        r = read + seen[:, : self.shape.dim]
        if self.shape.model == "f":
            r = functional.linear(r, self.factors) * seen[:, self.shape.dim :]
        for layer in self.layers:
            r = layer(r)
        return functional.linear(self.light_dropout(r), self.embeddings, self.bias)

    def forward(self, contexts: Tensor, seen: Tensor) -> Tensor:
        return self.predict(self.read(contexts), seen)


class _Residual(nn.Module):
    """A gated layer: its product of two projections lets the photo and the context interact."""

    def __init__(self, dim: int, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(dim)
        self.up = nn.Linear(dim, 4 * dim)
        self.down = nn.Linear(2 * dim, dim)
        self.dropout = Dropout(dropout)

    def forward(self, r: Tensor) -> Tensor:
        value, gate = self.up(self.norm(r)).chunk(2, dim=1)
        return r + self.down(self.dropout(value * functional.silu(gate)))
