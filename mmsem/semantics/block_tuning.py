"""The search for each block's weight and rank. There are too many combinations to try, so it climbs."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mmsem.matrices import inverse_root
from mmsem.semantics.blocks import BlockFusion, Blocks
from mmsem.semantics.tuning import Pairs, Products, products_within
from mmsem.settings.semantics import Rank

# From each candidate's cosines to its score on the tuning set.
Scorer = Callable[[Iterable[np.ndarray]], np.ndarray]
_RANKS = (512, 256, 128, 64, 32, 16)
_MAX_ROUNDS = 10  # Three or four are usual.
_DECIMALS = 6


@dataclass(frozen=True)
class BlockCandidates:
    """Where the climb starts, and what it may change."""

    start: BlockFusion
    weight_step: float
    free_weights: tuple[int, ...]  # The blocks whose weights are not fixed.
    are_ranks_free: bool


def climb(blocks: Blocks, candidates: BlockCandidates, pairs: Pairs, scorer: Scorer) -> dict[BlockFusion, float]:
    """Every fusion that was tried, with its score. Each move keeps the best of the fusions that it reaches."""
    cosines = _BlockCosines(blocks, pairs)
    scores: dict[BlockFusion, float] = {}

    def best_of(fusions: list[BlockFusion]) -> BlockFusion:
        untried = [fusion for fusion in dict.fromkeys(fusions) if fusion not in scores]
        if untried:
            values = np.nan_to_num(scorer(map(cosines.of, untried)), nan=-np.inf)
            scores.update(zip(untried, values.tolist(), strict=True))
        return max(fusions, key=scores.__getitem__)

    best = best_of([_on_steps(candidates)])
    for _ in range(_MAX_ROUNDS):
        before = best
        for first, second in itertools.combinations(candidates.free_weights, 2):
            best = best_of([best, *_traded(best, first, second, candidates.weight_step)])
        for cut in _cuts(blocks) if candidates.are_ranks_free else []:
            best = best_of([best, *_with_each_rank(best, cut, blocks)])
        if best == before:
            break
    return scores


def _on_steps(candidates: BlockCandidates) -> BlockFusion:
    """The start, with its free weights rounded to whole steps. The largest takes up what that leaves over."""
    weights = list(candidates.start.weights)
    for block in candidates.free_weights:
        weights[block] = candidates.weight_step * (weights[block] // candidates.weight_step)
    if candidates.free_weights:
        weights[max(candidates.free_weights, key=weights.__getitem__)] += 1 - sum(weights)
    return replace(candidates.start, weights=tuple(round(weight, _DECIMALS) for weight in weights))


def _traded(fusion: BlockFusion, first: int, second: int, step: float) -> Iterator[BlockFusion]:
    """Every way for two blocks to share what they have between them."""
    total = fusion.weights[first] + fusion.weights[second]
    for steps in range(int(total / step) + 2):  # The last one passes the total, so that it is always tried.
        weights = list(fusion.weights)
        weights[first] = round(min(total, steps * step), _DECIMALS)
        weights[second] = abs(round(total - weights[first], _DECIMALS))
        yield replace(fusion, weights=tuple(weights))


def _cuts(blocks: Blocks) -> list[list[int]]:
    """The blocks to cut in one move: all at once, which may help where no single cut does, and then each alone."""
    cuttable = [block for block in range(len(blocks.widths)) if blocks.can_be_cut(block)]
    return [cuttable, *([block] for block in cuttable)]


def _with_each_rank(fusion: BlockFusion, cut: list[int], blocks: Blocks) -> Iterator[BlockFusion]:
    for rank in (max(blocks.widths), *_RANKS):
        ranks = list(fusion.ranks)
        for block in cut:
            ranks[block] = rank if rank < blocks.widths[block] else "full"
        yield replace(fusion, ranks=tuple(ranks))


class _BlockCosines:
    """A block's cosines are found once for each rank. Weights only rescale them."""

    def __init__(self, blocks: Blocks, pairs: Pairs) -> None:
        self._blocks = blocks
        self._pairs = pairs
        self._products: dict[tuple[int, Rank], Products] = {}

    def of(self, fusion: BlockFusion) -> np.ndarray:
        parts = [self._block(block, rank) for block, rank in enumerate(fusion.ranks)]
        dots = sum(weight * part.dots for weight, part in zip(fusion.weights, parts, strict=True))
        squares = sum(weight * part.squares for weight, part in zip(fusion.weights, parts, strict=True))
        inverse_lengths = inverse_root(np.asarray(squares))
        cosines = dots * inverse_lengths[self._pairs.left] * inverse_lengths[self._pairs.right]
        return self._pairs.with_exact_ones(cosines, inverse_lengths)

    def _block(self, block: int, rank: Rank) -> Products:
        if (block, rank) not in self._products:
            rows = self._blocks.rows(block, rank, self._pairs.rows)
            self._products[block, rank] = products_within(rows, self._pairs)
        return self._products[block, rank]
