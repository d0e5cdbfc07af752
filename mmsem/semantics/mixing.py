"""Mixing: a text block and the blocks that are added to it, with the same rows, decomposed together."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from mmsem.errors import MmsemError, UsageError
from mmsem.matrices import Matrix, is_sparse, placed, stack, unit
from mmsem.runtime.progress import log
from mmsem.semantics import grounding
from mmsem.semantics.alignment import Aligned
from mmsem.semantics.blocks import Block, BlockKind, leading_block
from mmsem.semantics.fusion import Mixture
from mmsem.semantics.mixed import Mixed
from mmsem.semantics.observation import LEAST_PICTURED, Observed
from mmsem.semantics.reduction import reduced_block

_PREDICTOR_RANK = 500  # A sparse text block is too wide to regress from, so it is first reduced this far.


@dataclass(frozen=True)
class Mixing:
    rank: int
    visual_share: float
    missing: Literal["predict", "zero", "drop"]  # What words with no photos get.
    text_control: bool  # Leave the visual block out.
    power: float  # Of the singular values, where sparse text is reduced to predict from.
    seed: int


class Added(NamedTuple):
    name: str
    kind: BlockKind
    observed: Observed


def mix_blocks(aligned: Aligned, added: Sequence[Added], mixing: Mixing) -> Mixed:
    if mixing.missing == "drop":
        aligned, added = _with_shared_words(aligned, added)
    text = aligned.text
    filled = [visual_block(text.vectors, block.observed, mixing) for block in added]
    blocks = [Block(block.name, block.kind, rows.shape[1]) for block, (rows, _) in zip(added, filled, strict=True)]
    leading = leading_block(blocks)
    observed = added[leading].observed
    _, is_predicted = filled[leading]
    visual = side_by_side([rows for rows, _ in filled])
    del filled
    mixture, singular = decomposed(text.vectors, visual, mixing)
    rank = len(singular)
    if rank < mixing.rank:
        log.info("The blocks have rank %d, so the decomposition has that rank, not %d.", rank, mixing.rank)

    photos = np.zeros(len(text.words), np.int64)
    photos[observed.words] = observed.photos
    provenance = text.provenance
    for block in [] if mixing.text_control else added:
        provenance = provenance.joined(block.observed.provenance)
    return Mixed(
        lexicon=text.lexicon,
        mixture=mixture,
        added=[] if mixing.text_control else blocks,
        singular=singular,
        photos=photos,
        observed=observed.vectors if is_predicted else None,
        basis=aligned.basis,
        predicted_text=aligned.predicted_text,
        unmatched=observed.unmatched,
        provenance=provenance,
    )


def _with_shared_words(aligned: Aligned, added: Sequence[Added]) -> tuple[Aligned, list[Added]]:
    """Only the words that every block has."""
    words = functools.reduce(np.intersect1d, (block.observed.words for block in added))
    if len(words) < LEAST_PICTURED:
        raise MmsemError(f"Only {len(words)} words are in every block. Use --missing predict or zero.")
    text = replace(aligned.text, lexicon=aligned.text.lexicon.subset(words), vectors=aligned.text.vectors[words])
    basis = np.flatnonzero(np.isin(words, aligned.basis))
    kept = [block._replace(observed=block.observed.among(words)) for block in added]
    return replace(aligned, text=text, basis=basis), kept


def side_by_side(blocks: Sequence[Matrix]) -> Matrix:
    """Blocks with unit rows as one, in which they count equally."""
    if len(blocks) == 1:
        return blocks[0]
    joined = stack(list(blocks), side_by_side=True)
    joined /= np.float32(len(blocks) ** 0.5)
    return joined


def decomposed(text: Matrix, visual: Matrix, mixing: Mixing) -> tuple[Mixture, np.ndarray]:
    """M = [√(1 - s)·T | √s·V] ≈ U Σ Wᵀ, for the visual share s. Returns Σ too."""
    from mmsem.semantics.svd import decompose

    block_weights = np.sqrt([1 - mixing.visual_share, mixing.visual_share]).tolist()
    joint = decompose([text, visual], mixing.rank, mixing.seed, block_weights)
    return Mixture(text, visual, joint.scores, joint.first_gram, mixing.visual_share), joint.singular


def visual_block(text: Matrix, observed: Observed, mixing: Mixing) -> tuple[Matrix, bool]:
    """A row for each text row, and whether predictions went into them."""
    words = text.shape[0]
    if mixing.text_control:
        return np.zeros((words, 0), np.float32), False
    if mixing.missing == "predict" and not is_sparse(observed.vectors):
        predictors = unit(reduced_block(text, _PREDICTOR_RANK, mixing.power, mixing.seed)) if is_sparse(text) else text
        return grounding.with_predictions(predictors, observed.words, observed.vectors, observed.trust), True
    if mixing.missing == "predict" and len(observed.words) < words:
        raise UsageError(
            "Full-rank histograms cannot be predicted. With --block-rank full, use --missing drop or zero."
        )
    return placed(observed.vectors, observed.words, words), False
