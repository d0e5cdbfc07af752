"""The four log-bilinear models, behind one interface: encode the photos, encode the contexts, predict."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mmsem.mlbl.dropout import Dropout
from mmsem.mlbl.trained import Shape, Weights

IMAGE_UNITS = 256
TRAINING_ONLY = "far_context.weight"
EMBEDDING_DEVIATION = 0.05  # Of the starting values. It is small, so that the bias makes the first predictions.


class LogBilinear(nn.Module):
    """P(next word) = softmax(logits), from the context's words wᵢ and the photo's hidden layer x.

        lbl    r = Σᵢ Cᵢ R[wᵢ]                logits = R r + b
        b      r = Σᵢ Cᵢ R[wᵢ] + Cₘ x         logits = R r + b
        deep   r as in b                      logits = R layers(r) + b
        f      r = Σᵢ Cᵢ (R F)[wᵢ] + Cₘ x     logits = R (F r ⊙ G x) + b

    R holds the word embeddings, for both input and output. The paper calls R, F and G of `f` Wfhᵀ, Wfr and Wfx.
    """

    def __init__(self, shape: Shape, dropout: float = 0.0, skips: int = 0) -> None:
        """With `skips`, it also has the Cᵢ of the further words that skip-grams reach in training."""
        super().__init__()
        self.shape = shape
        dim = shape.dim
        self.embeddings = nn.Parameter(EMBEDDING_DEVIATION * torch.randn(shape.words, dim))  # R
        self.bias = nn.Parameter(torch.zeros(shape.words))  # b
        self.context = nn.Linear(shape.context * dim, dim, bias=False)  # The Cᵢ, side by side.
        # Photos are few, so their path needs the most dropout.
        self.dropout = Dropout(dropout)
        self.light_dropout = Dropout(dropout / 3)
        self.word_dropout = Dropout(dropout / 4)
        if shape.uses_photos:
            self.image = nn.Linear(shape.features, IMAGE_UNITS)
            self.image_context = nn.Linear(IMAGE_UNITS, dim, bias=False)  # Cₘ
        if shape.model == "f":
            self.factors = nn.Parameter(torch.eye(dim))  # F
            self.gate = nn.Linear(IMAGE_UNITS, dim)  # G
            nn.init.ones_(self.gate.bias)  # The gate starts open.
        depth = shape.layers if shape.model == "deep" else 0
        self.layers = nn.ModuleList(_Residual(dim, dropout) for _ in range(depth))
        if skips:
            self.far_context = nn.Linear(skips * dim, dim, bias=False)
            nn.init.zeros_(self.far_context.weight)

    @property
    def device(self) -> torch.device:
        return self.bias.device

    def encode_photos(self, features: Tensor) -> Tensor:
        """Cₘ x, and beside it G x in `f`: all that the model needs of a photo. (photos, features) → (photos, width)."""
        if not self.shape.uses_photos:
            return features.new_zeros(len(features), self.shape.dim)
        x = functional.relu(self.image(self.dropout(features)))  # (photos, IMAGE_UNITS)
        x = self.dropout(x)
        if self.shape.model != "f":
            return self.image_context(x)
        gate = self.gate(x)
        return torch.cat([self.image_context(x), gate], dim=1)

    def encode_contexts(self, contexts: Tensor, is_kept: Tensor | None = None) -> Tensor:
        """Σᵢ Cᵢ R[wᵢ]. (n, context) → (n, dim). Skip-grams come as wider windows, with a mask of the words in them."""
        table = self.embeddings @ self.factors if self.shape.model == "f" else self.embeddings
        # The look-up is in float32, so that its gradient is summed in float32.
        words = functional.embedding(contexts, table.float())  # (n, context, dim)
        if torch.is_autocast_enabled(words.device.type):
            words = words.bfloat16()
        if self.training:
            kept_words = self.word_dropout(words.new_ones(*contexts.shape, 1))  # (n, context, 1)
            words = self.light_dropout(words * kept_words)
        if is_kept is None:
            return self.context(words.flatten(1))
        words = words * is_kept[:, :, None]
        far_words = words[:, : -self.shape.context]
        near_words = words[:, -self.shape.context :]
        return self.far_context(far_words.flatten(1)) + self.context(near_words.flatten(1))

    def predict(self, encoded_contexts: Tensor, encoded_photos: Tensor) -> Tensor:
        """(n, dim) and (n, width) → logits, (n, words)."""
        dim = self.shape.dim
        r = encoded_contexts + encoded_photos[:, :dim]
        if self.shape.model == "f":
            r = functional.linear(r, self.factors) * encoded_photos[:, dim:]
        for layer in self.layers:
            r = layer(r)
        return functional.linear(self.light_dropout(r), self.embeddings, self.bias)

    def forward(self, contexts: Tensor, encoded_photos: Tensor) -> Tensor:
        """(n, context) and (n, width) → logits, (n, words)."""
        return self.predict(self.encode_contexts(contexts), encoded_photos)

    def weights(self) -> Weights:
        """A copy, which later updates leave alone."""
        return {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}

    def load_weights(self, weights: Weights) -> None:
        self.load_state_dict({name: torch.from_numpy(value) for name, value in weights.items()})


class _Residual(nn.Module):
    """r + down(value ⊙ silu(gate)). The product of two projections of r lets the photo and the context interact."""

    def __init__(self, dim: int, dropout: float) -> None:
        super().__init__()
        hidden = 2 * dim
        self.norm = nn.LayerNorm(dim)
        self.up = nn.Linear(dim, 2 * hidden)  # The value and the gate, side by side.
        self.down = nn.Linear(hidden, dim)
        self.dropout = Dropout(dropout)

    def forward(self, r: Tensor) -> Tensor:
        value, gate = self.up(self.norm(r)).chunk(2, dim=1)  # Each (n, hidden)
        gated = value * functional.silu(gate)
        return r + self.down(self.dropout(gated))
