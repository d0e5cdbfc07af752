"""Fusion block by block: each keeps its leading axes and gets a weight, and the model is the mean of their cosines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from mmsem.matrices import Matrix, Rows, is_sparse, stack, unit
from mmsem.records import Record
from mmsem.semantics.evening import principal_axes
from mmsem.semantics.fusion import Mixture
from mmsem.settings.semantics import Rank

# Photos, as histograms or as an encoder's features; or a space, made from visual words, by `embed`, or otherwise.
BlockKind = Literal["visual-words", "photos", "visual-word-vectors", "embedded", "vectors"]
# With nothing to tune on, this is a block's weight if it alone is added to the text.
_UNTUNED_WEIGHTS: dict[BlockKind, float] = {
    "visual-words": 0.15,
    "photos": 0.3,
    "visual-word-vectors": 0.15,
    "embedded": 0.6,
    "vectors": 0.3,
}
_DECIMALS = 2


@dataclass(frozen=True)
class Block:
    """One of the blocks that stand side by side in a mixture's visual part."""

    name: str
    kind: BlockKind
    width: int

    @property
    def is_photos(self) -> bool:
        return self.kind in ("visual-words", "photos")


@dataclass(frozen=True)
class BlockFusion:
    """The text's weight and rank come first."""

    weights: tuple[float, ...]  # They add up to 1.
    ranks: tuple[Rank, ...]

    @property
    def text_weight(self) -> float:
        return self.weights[0]

    def record(self) -> Record:
        return {
            "level": "score",
            "rank": "full",
            "text_weight": self.text_weight,
            "weights": list(self.weights),
            "ranks": list(self.ranks),
        }


def uncut(blocks: int) -> tuple[Rank, ...]:
    return tuple("full" for _ in range(blocks))


def leading_block(added: Sequence[Block]) -> int:
    """The place of the first block of photos, or else of the first block."""
    return next((place for place, block in enumerate(added) if block.is_photos), 0)


def untuned_weights(added: Sequence[Block], text_weight: float | None = None) -> tuple[float, ...]:
    """Those that did best on several development sets together. A given text weight leaves the rest to the others."""
    alone = np.array([_UNTUNED_WEIGHTS[block.kind] for block in added])
    ratios = alone / (1 - alone)  # To the text's weight.
    if text_weight is None:
        text_weight = round(1 / (1 + float(ratios.sum())), _DECIMALS)
    others = (1 - text_weight) * ratios / ratios.sum()
    return (text_weight, *others.tolist())


class Blocks:
    """A mixture's text block, and then each added one."""

    def __init__(self, mixture: Mixture, added: Sequence[Block], basis: np.ndarray) -> None:
        self._mixture = mixture
        self._basis = basis
        self._edges = np.cumsum([0, *(block.width for block in added)])
        self._axes: dict[int, np.ndarray] = {}
        self.widths = [mixture.text.shape[1], *(block.width for block in added)]
        self.words = mixture.text.shape[0]

    def can_be_cut(self, block: int) -> bool:
        return len(self._basis) > 0 and not is_sparse(self._mixture.visual if block else self._mixture.text)

    def rows(self, block: int, rank: Rank, rows: Rows) -> Matrix:
        """At unit length, on the block's leading principal axes."""
        if block == 0:
            vectors = self._mixture.text[rows]
        else:
            vectors = self._mixture.visual[rows][:, self._edges[block - 1] : self._edges[block]]
        if rank == "full" or rank >= self.widths[block]:
            return unit(vectors)
        if block not in self._axes:
            _, self._axes[block] = principal_axes(self.rows(block, "full", self._basis))
        return unit(vectors @ self._axes[block][:, :rank])


class BlockTable:
    """[√w₀·B₀ | √w₁·B₁ | ...], whose cosine is Σ wᵢ·cos(Bᵢ). It computes rows on demand."""

    def __init__(self, blocks: Blocks, fusion: BlockFusion) -> None:
        self._blocks = blocks
        self._fusion = fusion

    @cached_property
    def shape(self) -> tuple[int, int]:
        return self._blocks.words, self[:1].shape[1]

    def __getitem__(self, rows: Rows) -> Matrix:
        parts = []
        for block, (weight, rank) in enumerate(zip(self._fusion.weights, self._fusion.ranks, strict=True)):
            if weight > 0:
                parts.append(self._blocks.rows(block, rank, rows) * np.float32(weight**0.5))
        return stack(parts, side_by_side=True)
