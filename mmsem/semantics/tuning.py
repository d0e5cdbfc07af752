"""The search over fusion levels, ranks and weights, all from one decomposition."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, gram, inverse_root, pair_dots, row_dots, squared_lengths
from mmsem.semantics.blocks import BlockFusion
from mmsem.semantics.fusion import Fusion, Mixture
from mmsem.settings.semantics import Level, Rank

_LEVELS: tuple[Level, ...] = ("score", "feature")
_RANKS = [2**power for power in range(4, 13)]  # 16 to 4,096, as in the paper.
_DECIMALS = 6  # Weights and scores that agree this far are equal.
_LEAST_TIE = 1e-9


@dataclass(frozen=True)
class Candidates:
    """Which fusions may be chosen. A value that is given fixes its axis of the grid."""

    weight_step: float
    level: Level | None = None
    rank: Rank | None = None
    text_weight: float | None = None

    def grid(self, mixture: Mixture) -> list[Fusion]:
        """Those of one rank come together."""
        mixing_ranks = sorted({min(rank, mixture.rank) for rank in _RANKS})
        ranks: list[Rank] = [self.rank] if self.rank else ["full", *mixing_ranks]
        levels = [self.level] if self.level else _LEVELS
        combinations = itertools.product(ranks, levels, self._text_weights(mixture))
        return [Fusion(level, rank, weight) for rank, level, weight in combinations]

    def untuned(self, mixture: Mixture, usual_weight: float) -> Fusion:
        """The choice where there is nothing to tune on."""
        fixed_weight = self._fixed_weight(mixture)
        weight = usual_weight if fixed_weight is None else fixed_weight
        return Fusion(self.level or "score", self.rank or "full", weight)

    def _text_weights(self, mixture: Mixture) -> list[float]:
        fixed_weight = self._fixed_weight(mixture)
        if fixed_weight is not None:
            return [fixed_weight]
        steps = range(int(1 / self.weight_step) + 2)  # The last one passes 1, so that 1 is always tried.
        return sorted({min(1.0, round(self.weight_step * step, _DECIMALS)) for step in steps})

    def _fixed_weight(self, mixture: Mixture) -> float | None:
        if not mixture.is_text_control:
            return self.text_weight
        if self.text_weight == 0:
            raise MmsemError("--text-weight 0 leaves nothing of a text control.")
        return 1.0


@dataclass(frozen=True)
class Search[F: Fusion | BlockFusion]:
    """The fusions that were tried, and their scores on the tuning set."""

    fusions: list[F]
    metric: str
    values: np.ndarray
    chosen: F

    @property
    def score(self) -> float:
        """That of the chosen fusion."""
        return float(self.values[self.fusions.index(self.chosen)])


def choose(fusions: Sequence[Fusion | BlockFusion], values: np.ndarray, tie: float) -> int:
    """The best candidate. Among those within `tie` of it, the highest text weight, which generalises better."""
    values = np.nan_to_num(values, nan=-np.inf)
    close = np.flatnonzero(values >= values.max() - max(tie, _LEAST_TIE)).tolist()
    return max(close, key=lambda index: (fusions[index].text_weight, round(values[index], _DECIMALS)))


class Pairs(NamedTuple):
    """Pairs among some rows. `left` and `right` index those rows, and broadcast against each other."""

    rows: np.ndarray
    left: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> Pairs:
        rows, places = np.unique([first, second], return_inverse=True)
        left, right = places.reshape(2, -1)
        return cls(rows, left, right)

    @classmethod
    def among(cls, rows: np.ndarray) -> Pairs:
        """All of them, as a matrix."""
        places = np.arange(len(rows))
        return cls(rows, places[:, None], places[None, :])

    def with_exact_ones(self, cosines: np.ndarray, inverse_lengths: np.ndarray) -> np.ndarray:
        """So that all pairs of a row with itself tie."""
        is_same_row = (self.left == self.right) & (inverse_lengths[self.left] > 0)
        return np.where(is_same_row, 1, cosines)


class Products(NamedTuple):
    """Of one block."""

    dots: np.ndarray  # For each pair.
    squares: np.ndarray  # For each row.


def fused_cosines(mixture: Mixture, fusions: Sequence[Fusion], pairs: Pairs) -> Iterator[np.ndarray]:
    """Each fusion's cosines. Dot products are found once for each rank; levels and weights only rescale them."""
    for rank, same_rank in itertools.groupby(fusions, key=lambda fusion: fusion.rank):
        text, visual = _block_products(mixture, rank, pairs)
        for fusion in same_rank:
            yield _cosines(fusion, text, visual, pairs)


def _block_products(mixture: Mixture, rank: Rank, pairs: Pairs) -> tuple[Products, Products]:
    if rank == "full":
        return products_within(mixture.text[pairs.rows], pairs), products_within(mixture.visual[pairs.rows], pairs)
    scores = mixture.scores[pairs.rows, :rank]
    in_text = scores @ mixture.text_gram[:rank, :rank]  # Z G
    in_visual = scores - in_text  # Z (I - G)
    return (
        _mixed_products(in_text / (1 - mixture.share), scores, pairs),
        _mixed_products(in_visual / mixture.share, scores, pairs),
    )


def products_within(block: Matrix, pairs: Pairs) -> Products:
    dots = gram(block) if pairs.left.ndim == 2 else pair_dots(block, block, pairs.left, pairs.right)
    return Products(dots, squared_lengths(block))


def _mixed_products(projected: np.ndarray, scores: np.ndarray, pairs: Pairs) -> Products:
    """The block's dot products are projected · scoresᵀ."""
    dots = projected @ scores.T if pairs.left.ndim == 2 else pair_dots(projected, scores, pairs.left, pairs.right)
    return Products(dots, row_dots(projected, scores))


def _cosines(fusion: Fusion, text: Products, visual: Products, pairs: Pairs) -> np.ndarray:
    """cos(i, j) = tᵢ tⱼ Tᵢ·Tⱼ + vᵢ vⱼ Vᵢ·Vⱼ, where the factors t and v bring each fused row to unit length."""
    text_factors, visual_factors = fusion.factors(text.squares, visual.squares)
    inverse_lengths = inverse_root(text_factors**2 * text.squares + visual_factors**2 * visual.squares)
    text_factors = text_factors * inverse_lengths
    visual_factors = visual_factors * inverse_lengths
    from_text = text_factors[pairs.left] * text_factors[pairs.right] * text.dots
    from_visual = visual_factors[pairs.left] * visual_factors[pairs.right] * visual.dots
    return pairs.with_exact_ones(from_text + from_visual, inverse_lengths)
