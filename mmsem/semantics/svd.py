"""Truncated SVD of blocks that stand side by side, M = [w₀B₀ | w₁B₁ | ...], without joining them."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mmsem.errors import MmsemError
from mmsem.matrices import (
    BLOCK_VALUES,
    Matrix,
    Rows,
    Table,
    dense,
    gram,
    is_sparse,
    row_blocks,
    spans,
    squared_lengths,
    unit,
)
from mmsem.runtime.progress import log, progress
from mmsem.semantics.products import times, transposed

_EXACT_SIDE = 3000  # Up to here, the eigenvectors of a Gram matrix cost less than iterating.
_FLOAT64_SIDE = 1000  # Below this, eigenvectors are quick enough to find in float64.
_NOISE = 1e-6  # Eigenvalues below this share of the largest are float32 rounding.

_STEP_WIDTH = 128  # Basis vectors added by a Lanczos step: one pass of `times` over a sparse matrix.
_BASIS_PER_RANK = 2.4  # Makes the result as accurate as scikit-learn's after four power iterations.
_EXTRA_STEPS = 2  # So that a low rank gets several steps too.
_DEPENDENT = 0.1 * _NOISE  # A direction with a smaller share of the largest squared length repeats the others.
_MIN_SURVIVING_LENGTH = 0.1  # A unit vector that shrinks below this lay in the basis, but for rounding.


@dataclass(frozen=True)
class Decomposition:
    """M ≈ U Σ Wᵀ."""

    scores: np.ndarray  # U Σ, (rows, rank).
    singular: np.ndarray  # The diagonal of Σ, descending.
    first_gram: np.ndarray  # W₀ᵀW₀, where W₀ is the first block's rows of W.

    def axes(self, matrix: Matrix) -> np.ndarray:
        """W = Mᵀ (U Σ) / Σ², given the M of one block. Shape (columns, rank)."""
        return times(transposed(matrix), self.scores / self.singular**2)


class _Factors(NamedTuple):
    scores: np.ndarray  # U Σ, (rows, rank).
    singular: np.ndarray
    axes: np.ndarray  # W, (columns, rank).


class _Block(NamedTuple):
    matrix: Matrix
    weight: np.float32


class _Joined:
    """M, as its blocks."""

    def __init__(self, blocks: list[_Block]) -> None:
        self.blocks = blocks
        self.rows = blocks[0].matrix.shape[0]
        self._edges = np.cumsum([block.matrix.shape[1] for block in blocks])
        self.columns = int(self._edges[-1])

    def dense_rows(self, rows: slice) -> np.ndarray:
        return np.hstack([dense(matrix[rows]) * weight for matrix, weight in self.blocks])

    def times(self, vectors: np.ndarray) -> np.ndarray:
        """M V = Σᵢ wᵢ Bᵢ Vᵢ, where Vᵢ is block i's rows of V."""
        parts = np.split(vectors, self._edges[:-1])
        terms = (times(block.matrix, part * block.weight) for block, part in zip(self.blocks, parts, strict=True))
        return functools.reduce(np.add, terms)

    def transpose_times(self, vectors: np.ndarray) -> np.ndarray:
        """Mᵀ V."""
        return np.vstack([times(matrix, vectors * weight) for matrix, weight in self._transposes])

    @functools.cached_property
    def _transposes(self) -> list[_Block]:
        return [_Block(transposed(matrix), weight) for matrix, weight in self.blocks]


def decompose(blocks: Sequence[Matrix], rank: int, seed: int = 0, weights: Sequence[float] = (1, 1)) -> Decomposition:
    """The SVD of M, cut to `rank` or to the rank of M if that is lower. Each block needs a weight."""
    weighted = [_Block(block, np.float32(weight)) for block, weight in zip(blocks, weights, strict=False)]
    joined = _Joined([block for block in weighted if block.matrix.shape[1]])
    steps = math.ceil(_BASIS_PER_RANK * rank / _STEP_WIDTH) + _EXTRA_STEPS
    if min(joined.rows, joined.columns) > max(_EXACT_SIDE, steps * _STEP_WIDTH):
        factors = _lanczos(joined, rank, steps, seed)
    elif joined.columns <= joined.rows:
        factors = _by_columns(joined, rank)
    else:
        return _by_rows(joined, rank)
    first_axes = factors.axes[: blocks[0].shape[1]]
    return Decomposition(factors.scores, factors.singular, first_axes.T @ first_axes)


def leading_eigen(symmetric: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray]:
    """The square roots of the largest eigenvalues, and their eigenvectors, each with its largest entry positive.

    Only the lower triangle is read.
    """
    from scipy.linalg import eigh

    precision = np.float64 if len(symmetric) < _FLOAT64_SIDE else np.float32
    values, vectors = eigh(symmetric.astype(precision), driver="evd")  # Ascending.
    above_noise = np.flatnonzero(values > _NOISE * values.max(initial=0))
    leading = above_noise[::-1][:rank]
    roots = np.sqrt(values[leading]).astype(np.float32)
    vectors = vectors[:, leading].astype(np.float32)
    largest_entries = vectors[abs(vectors).argmax(axis=0), range(len(leading))]
    return roots, vectors * np.sign(largest_entries)


def _by_columns(joined: _Joined, rank: int) -> _Factors:
    """Exact, from MᵀM = W Σ² Wᵀ and U Σ = M W."""
    bands = spans(joined.rows, BLOCK_VALUES // joined.columns)
    column_gram = np.zeros((joined.columns, joined.columns))
    for rows in bands:
        column_gram += gram(joined.dense_rows(rows).T)
    singular, axes = leading_eigen(column_gram, rank)
    scores = np.empty((joined.rows, len(singular)), np.float32)
    for rows in bands:
        scores[rows] = joined.dense_rows(rows) @ axes
    return _Factors(scores, singular, axes)


def _by_rows(joined: _Joined, rank: int) -> Decomposition:
    """Exact, from M Mᵀ = U Σ² Uᵀ. W = Mᵀ U Σ⁻¹ is never built: W₀ᵀW₀ = (U Σ⁻¹)ᵀ w₀² B₀B₀ᵀ (U Σ⁻¹)."""
    grams = [gram(matrix) * weight**2 for matrix, weight in joined.blocks]
    singular, left = leading_eigen(functools.reduce(np.add, grams), rank)
    inverse = left / singular
    first_gram = inverse.T @ (grams[0] @ inverse)
    return Decomposition(left * singular, singular, first_gram)


def _lanczos(joined: _Joined, rank: int, steps: int, seed: int) -> _Factors:
    """Block Lanczos. With an orthonormal basis Q, and Qᵀ MᵀM Q = R Σ² Rᵀ, W ≈ Q R and U Σ ≈ (M Q) R."""
    krylov = _krylov_space(joined, steps, seed)
    singular, rotation = leading_eigen(krylov.projection, rank)
    return _Factors(krylov.images @ rotation, singular, krylov.basis @ rotation)


class _KrylovSpace(NamedTuple):
    basis: np.ndarray  # Q, (columns, size).
    images: np.ndarray  # M Q, (rows, size).
    projection: np.ndarray  # The lower triangle of Qᵀ MᵀM Q, which is block tridiagonal.


def _krylov_space(joined: _Joined, steps: int, seed: int) -> _KrylovSpace:
    """The span of V, (MᵀM) V, (MᵀM)² V, ... Keeping every iterate takes far fewer products than power iteration."""
    capacity = steps * _STEP_WIDTH
    # Column-major, so that the leading columns are one piece of memory for BLAS.
    basis = np.empty((joined.columns, capacity), np.float32, order="F")
    images = np.empty((joined.rows, capacity), np.float32, order="F")
    projection = np.zeros((capacity, capacity), np.float32)
    size = 0
    vectors = _starting_vectors(joined, seed)
    for step in progress(range(steps), "SVD", steps):
        newest = slice(size, size + vectors.shape[1])
        size = newest.stop
        image = joined.times(vectors)
        basis[:, newest] = vectors
        images[:, newest] = image
        projection[newest, newest] = image.T @ image
        if step == steps - 1:
            break
        iterate = joined.transpose_times(image)
        vectors = _new_directions(iterate, basis[:, :size], noise=_NOISE * float(projection.max()))
        if not vectors.shape[1]:  # The basis holds the whole matrix.
            break
        projection[size : size + vectors.shape[1], newest] = vectors.T @ iterate
    return _KrylovSpace(basis[:, :size], images[:, :size], projection[:size, :size])


def _starting_vectors(joined: _Joined, seed: int) -> np.ndarray:
    """Orthonormal vectors that span random mixtures of M's rows."""
    mixtures = np.random.default_rng(seed).standard_normal((joined.rows, _STEP_WIDTH), np.float32)
    nearly_orthonormal = _orthonormal(joined.transpose_times(mixtures), min_length=0)
    return _orthonormal(nearly_orthonormal, _MIN_SURVIVING_LENGTH)


def _new_directions(iterate: np.ndarray, basis: np.ndarray, noise: float) -> np.ndarray:
    """An orthonormal basis for what the iterate adds to `basis`, without directions shorter than `noise`.

    In exact arithmetic, an iterate overlaps only the vectors of the last two steps. A second round, against the whole
    basis, removes what float32 rounding leaves.
    """
    last_two_steps = basis[:, -2 * _STEP_WIDTH :]
    nearly_orthonormal = _orthonormal(_outside(last_two_steps, iterate), noise)
    return _orthonormal(_outside(basis, nearly_orthonormal), _MIN_SURVIVING_LENGTH)


def _outside(basis: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """V - Q QᵀV: the part of the vectors V that is orthogonal to the orthonormal basis Q."""
    return vectors - basis @ (basis.T @ vectors)


def _orthonormal(vectors: np.ndarray, min_length: float) -> np.ndarray:
    """V R Λ^(-1/2), where VᵀV = R Λ Rᵀ: orthonormal columns that span V, without its shortest directions."""
    squares, rotation = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    kept = squares > max(min_length**2, _DEPENDENT * squares.max(initial=0))
    whitening = rotation[:, kept] / np.sqrt(squares[kept])
    return vectors @ whitening.astype(np.float32)


def reduce_rows(matrix: Matrix, rank: int, power: float, *, centre: bool = True, seed: int = 0) -> np.ndarray:
    """U Σ^power at unit length and then, if asked, centred. Zero rows stay zero."""
    present = squared_lengths(matrix) > 0
    if not present.any():
        raise MmsemError("Every row is zero: no word is associated with any context. Give more varied data.")
    decomposition = decompose([matrix], rank, seed)
    singular = decomposition.singular
    if len(singular) < rank:
        log.info("The matrix has rank %d, so the result has that many columns, not %d.", len(singular), rank)
    vectors = unit(decomposition.scores * singular ** np.float32(power - 1) * present[:, None])
    # Centring would leave two rows exactly opposite, and could turn a single column into zeros.
    if centre and present.sum() > 2 and vectors.shape[1] > 1:
        mean_of_present = vectors.mean(axis=0) / present.mean()
        vectors[present] -= mean_of_present
    return vectors


class _Projected:
    """A table's unit rows on some axes, computed when they are asked for."""

    def __init__(self, table: Table, axes: np.ndarray) -> None:
        self._table = table
        self._axes = axes
        self.shape = (table.shape[0], axes.shape[1])

    def __getitem__(self, rows: Rows) -> np.ndarray:
        return unit(self._table[rows]) @ self._axes


def narrowed(table: Table, width: int, seed: int) -> Table:
    """The unit rows on their `width` leading axes, which keeps cosines best. A dense table is only streamed."""
    if is_sparse(table[:1]):
        return decompose([unit(table[:])], width, seed).scores
    column_gram = np.zeros((table.shape[1], table.shape[1]))
    for rows in row_blocks(table):
        column_gram += gram(unit(table[rows]).T)
    _, axes = leading_eigen(column_gram, width)
    return _Projected(table, axes)
