"""The search over fusion levels, ranks and weights, all from one decomposition."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from mmsem.matrices import Matrix, dense, gram, inverse_root, pair_dots, squared_lengths
from mmsem.semantics.fusion import Fusion, Mixture
from mmsem.settings import Level, Rank

LEVELS: tuple[Level, ...] = ("score", "feature")


def grid(
    mixture: Mixture, step: float, level: Level | None = None, rank: Rank | None = None, weight: float | None = None
) -> list[Fusion]:
    """The candidates, with those of one rank together. A value that is given fixes its axis."""
    ranks: list[Rank] = ["full", *sorted({min(2**power, mixture.rank) for power in range(4, 13)})]
    weights = (
        sorted({min(1.0, round(step * at, 6)) for at in range(int(1 / step) + 2)}) if mixture.visual.shape[1] else [1.0]
    )
    axes = ([rank] if rank else ranks, [level] if level else LEVELS, weights if weight is None else [weight])
    return [
        Fusion(each_level, each_rank, each_weight) for each_rank, each_level, each_weight in itertools.product(*axes)
    ]


def cosines(
    mixture: Mixture, fusions: Sequence[Fusion], first: np.ndarray, second: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """Each fusion's cosines for pairs of rows; with no `second`, the matrix of all pairs of `first`."""
    if second is None:
        rows, (left, right) = first, np.ogrid[: len(first), : len(first)]
    else:
        rows, inverse = np.unique([first, second], return_inverse=True)
        left, right = inverse.reshape(2, -1)

    def products(a: Matrix, b: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """The wanted dot products, and each row's with itself."""
        own = squared_lengths(a) if a is b else np.einsum("ij,ij->i", a, b)
        return (pair_dots(a, b, left, right) if second is not None else gram(a) if a is b else dense(a @ b.T)), own

    for rank, same_rank in itertools.groupby(fusions, key=lambda fusion: fusion.rank):
        (text_dots, text), (visual_dots, visual) = itertools.starmap(products, _factors(mixture, rank, rows))
        for fusion in same_rank:
            t, v = fusion.factors(text, visual)
            inverse_length = inverse_root(t**2 * text + v**2 * visual)
            t, v = t * inverse_length, v * inverse_length
            found = t[left] * t[right] * text_dots + v[left] * v[right] * visual_dots
            yield np.where((left == right) & (inverse_length[left] > 0), 1, found)


def _factors(mixture: Mixture, rank: Rank, rows: np.ndarray) -> list[tuple[Matrix, Matrix]]:
    """For each block, A and B such that its rows' dot products are A Bᵀ."""
    if rank == "full":
        return [(block := each[rows], block) for each in (mixture.text, mixture.visual)]
    scores = mixture.scores[rows, :rank]
    in_text = scores @ mixture.text_gram[:rank, :rank]
    return [(in_text / (1 - mixture.share), scores), ((scores - in_text) / mixture.share, scores)]


def choose(fusions: Sequence[Fusion], values: np.ndarray, tie: float) -> int:
    """The best candidate. Among those within `tie` of it, the highest text weight, which generalises better."""
    values = np.nan_to_num(values, nan=-np.inf)
    close = np.flatnonzero(values >= values.max() - max(tie, 1e-9)).tolist()
    return max(close, key=lambda at: (fusions[at].text_weight, round(values[at], 6)))
