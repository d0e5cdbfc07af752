"""What mixing gives, and the spaces that can be made from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mmsem.lexicon import Lexicon
from mmsem.matrices import Table, placed
from mmsem.provenance import Provenance
from mmsem.semantics.blocks import Block, BlockFusion, Blocks, BlockTable, leading_block, uncut
from mmsem.semantics.fusion import CONCATENATION, TEXT_ALONE, VISUAL_ALONE, FusedTable, Fusion, Mixture
from mmsem.space import Space


@dataclass(frozen=True)
class Mixed:
    """`photos` and `observed` are those of the leading added block."""

    lexicon: Lexicon
    mixture: Mixture
    added: list[Block]  # A text control has none.
    singular: np.ndarray
    photos: np.ndarray  # Each word's number of photos.
    observed: np.ndarray | None  # If rows were predicted: those of the pictured words before that.
    basis: np.ndarray  # The rows that give each block's principal axes.
    predicted_text: np.ndarray  # The rows that the text itself did not have.
    unmatched: list[str]  # Tags and caption words with no text row.
    provenance: Provenance

    @property
    def is_pictured(self) -> np.ndarray:
        return self.photos > 0

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.mixture, self.added, self.basis)

    def space(self, fusion: Fusion | BlockFusion = CONCATENATION, *, pictured_only: bool = False) -> Space:
        """The default covers every word that any fusion does."""
        if isinstance(fusion, BlockFusion):
            return self._space(BlockTable(self.blocks, fusion))
        return self._space(FusedTable(self.mixture, fusion, self.is_pictured if pictured_only else None))

    def text_space(self) -> Space:
        """The text's own rows, with nothing predicted."""
        is_own = np.ones(len(self.photos), bool)
        is_own[self.predicted_text] = False
        return self._space(FusedTable(self.mixture, TEXT_ALONE, is_own))

    def visual_space(self) -> Space:
        """The leading added block's rows, predicted or not."""
        if len(self.added) <= 1:
            return self.space(VISUAL_ALONE)
        weights = [0.0] * len(self.blocks.widths)
        weights[1 + leading_block(self.added)] = 1.0
        return self.space(BlockFusion(tuple(weights), uncut(len(weights))))

    def observed_space(self) -> Space:
        """The visual rows as the photos gave them, with nothing predicted."""
        if self.observed is None:
            return self.visual_space()
        return self._space(placed(self.observed, np.flatnonzero(self.is_pictured), len(self.photos)))

    def _space(self, vectors: Table) -> Space:
        return Space(self.lexicon, vectors, self.photos, self.provenance)
