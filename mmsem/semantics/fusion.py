"""Fusion: a text block and a visual block, mixed or not, become one table whose cosine is the model.

With M ≈ U Σ Wᵀ and G = WtᵀWt, the rank-k blocks have Tk Tkᵀ = Z G Zᵀ and Vk Vkᵀ = Z (I - G) Zᵀ, where Z = U Σ.
So k columns stand in for each block, and Tk and Vk are never built.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mmsem.matrices import Matrix, inverse_root, scaled, squared_lengths, stack
from mmsem.settings import Level, Rank

_EMPTY = 1e-4  # A mixed block with less of a row's squared length is rounding noise, and counts as zero.


@dataclass(frozen=True)
class Mixture:
    text: Matrix  # Unit rows.
    visual: Matrix  # Unit rows, or zeros.
    scores: np.ndarray  # Z, of [√(1 - share) · text | √share · visual].
    text_gram: np.ndarray  # G
    share: float

    @property
    def rank(self) -> int:
        return self.scores.shape[1]


@dataclass(frozen=True)
class Fusion:
    level: Level
    rank: Rank
    text_weight: float

    def factors(self, text: np.ndarray, visual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What each word's blocks are multiplied by, given their squared lengths."""
        text, visual = (np.where(block > _EMPTY * (text + visual), block, 0) for block in (text, visual))
        weight = self.text_weight
        if self.level == "feature":
            return weight * (text > 0), (1 - weight) * (visual > 0)
        return weight**0.5 * inverse_root(text), (1 - weight) ** 0.5 * inverse_root(visual)


class FusedTable:
    """Computes rows on demand. Rows outside `only` are zero."""

    def __init__(self, mixture: Mixture, fusion: Fusion, only: np.ndarray | None = None) -> None:
        self._mixture, self._fusion, self._only = mixture, fusion, only

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self._mixture.text.shape[0], self[:1].shape[1]

    @cached_property
    def _axes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """G's eigenvectors, and the scale of each in the text and in the visual block, without the block weights."""
        rank, share = int(self._fusion.rank), self._mixture.share
        values, axes = np.linalg.eigh(self._mixture.text_gram[:rank, :rank])
        values = values.clip(0, 1)
        return axes, np.sqrt(values / (1 - share)), np.sqrt((1 - values) / share)

    def __getitem__(self, rows: Any) -> Matrix:
        fusion, mixture = self._fusion, self._mixture
        if fusion.rank == "full":
            text, visual = mixture.text[rows], mixture.visual[rows]
        else:
            axes, in_text, in_visual = self._axes
            rotated = mixture.scores[rows, : fusion.rank] @ axes
            text, visual = rotated * in_text, rotated * in_visual
        wanted = 1 if self._only is None else self._only[rows]
        factors = fusion.factors(squared_lengths(text), squared_lengths(visual))
        text, visual = (scaled(block, factor * wanted) for block, factor in zip((text, visual), factors, strict=True))
        if fusion.text_weight in (0, 1):
            return text if fusion.text_weight else visual
        if fusion.rank != "full" and fusion.level == "feature":  # Both blocks lie along the same k axes.
            return np.copysign(np.hypot(text, visual), rotated)
        return stack([text, visual], side_by_side=True)
