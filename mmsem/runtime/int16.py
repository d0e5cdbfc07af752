"""Matrix products in 16-bit integers, of which a processor with only AVX2 does twice as many as of float32.

Each row is scaled to a fixed length and rounded. By the Cauchy-Schwarz inequality, no dot product of two such rows
can overflow 32 bits. The rounding error is less than bfloat16's, and a row's result never depends on the other rows.

Fewer of a processor's units can multiply than can add. Winograd's (1968) identity trades half of the multiplications
for additions, and is exact in integers:

    x₀w₀ + x₁w₁ = (x₀ + w₁)(x₁ + w₀) − x₀x₁ − w₀w₁

The last two terms, summed over a row, are that row's *excess*. Here each xᵢ is a pair of values in one int32.
"""

from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic

from mmsem.runtime import simd
from mmsem.runtime.compiled import float_kernel
from mmsem.runtime.simd import INDEX

_ROW_LENGTH = 16_000  # The sum of two values fits 16 bits.
# A tile's sums take 8 of the 16 registers, and the terms of one step take the rest.
_TILE_ROWS = 4
_TILE_REGISTERS = 2
_TILE_COLUMNS = _TILE_REGISTERS * simd.LANES
_PAIRS_PER_TURN = 4  # Of the inner loop: two steps.
_ROWS_IN_CACHE = 12 * _TILE_ROWS  # These stay in the second-level cache while all the weights pass by.


class Rounded(NamedTuple):
    """Rows of whole numbers. Zeros fill the last tile, and the last turn of the inner loop."""

    pairs: np.ndarray  # (rows, pairs) int32; or as panels, (panels, pairs, rows of a panel).
    excesses: np.ndarray  # (rows,) int32
    scales: np.ndarray  # (rows,): what restores each row's length.


class Int16Layer:
    """x Wᵀ + b, for weights W of shape (outputs, inputs)."""

    def __init__(self, weights: np.ndarray, bias: np.ndarray) -> None:
        panels = as_panels(np.ascontiguousarray(weights, np.float32))
        aligned = simd.aligned_zeros(panels.pairs.shape, np.int32)
        aligned[...] = panels.pairs
        self._weights = panels._replace(pairs=aligned)
        self._outputs = len(weights)
        self._bias = np.zeros_like(panels.scales)
        self._bias[: self._outputs] = bias

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        result = _apply(np.ascontiguousarray(rows, np.float32), self._weights, self._bias)
        return np.ascontiguousarray(result[: len(rows), : self._outputs])


@float_kernel
def _apply(rows: np.ndarray, weights: Rounded, bias: np.ndarray) -> np.ndarray:
    result = np.empty((len(rows) + -len(rows) % _TILE_ROWS, len(bias)), np.float32)
    for start in range(0, len(rows), _ROWS_IN_CACHE):
        multiply(as_rows(rows[start : start + _ROWS_IN_CACHE]), weights, bias, result[start:])
    return result


@float_kernel
def as_rows(rows: np.ndarray) -> Rounded:
    """The left side of a product."""
    return _rounded(rows, _TILE_ROWS)


@float_kernel
def as_panels(rows: np.ndarray) -> Rounded:
    """The right side of a product, whose rows give the result's columns."""
    pairs, excesses, scales = _rounded(rows, _TILE_COLUMNS)
    panels = np.empty((len(pairs) // _TILE_COLUMNS, pairs.shape[1], _TILE_COLUMNS), np.int32)
    for panel in range(len(panels)):
        for pair in range(pairs.shape[1]):
            for row in range(_TILE_COLUMNS):
                panels[panel, pair, row] = pairs[np.uint64(panel * _TILE_COLUMNS + row), pair]
    return Rounded(panels, excesses, scales)


@float_kernel
def _rounded(rows: np.ndarray, tile: int) -> Rounded:
    height = len(rows) + -len(rows) % tile
    width = rows.shape[1] + -rows.shape[1] % (2 * _PAIRS_PER_TURN)
    values = np.zeros((height, width), np.int16)
    excesses = np.zeros(height, np.int32)
    scales = np.zeros(height, np.float32)
    half = np.uint64(width // 2)
    for row in range(len(rows)):
        squares = np.float32(0)
        for column in range(rows.shape[1]):
            squares += rows[row, column] * rows[row, column]
        if squares == 0:
            continue
        scales[row] = np.sqrt(squares) / _ROW_LENGTH
        factor = np.float32(1) / scales[row]
        for column in range(rows.shape[1]):
            values[row, column] = np.int32(np.rint(rows[row, column] * factor))
        # A value's partner in the identity is half a row away, which lets this loop vectorise.
        excess = np.int32(0)
        for first in range(half):
            excess = np.int32(excess + np.int32(values[row, first]) * np.int32(values[row, first + half]))
        excesses[row] = excess
    return Rounded(values.view(np.int32), excesses, scales)


@float_kernel
def multiply(left: Rounded, right: Rounded, bias: np.ndarray, out: np.ndarray) -> None:
    """out = left · rightᵀ + bias, with the padding of both."""
    pairs, excesses, scales = left
    panels, panel_excesses, panel_scales = right
    for panel in range(len(panels)):
        for row in range(0, len(pairs), _TILE_ROWS):
            _tile(pairs, excesses, scales, panels, panel_excesses, panel_scales, bias, out, row, panel)


@intrinsic
def _tile(
    _typing: object,
    pairs: types.Array,
    excesses: types.Array,
    scales: types.Array,
    panels: types.Array,
    panel_excesses: types.Array,
    panel_scales: types.Array,
    bias: types.Array,
    out: types.Array,
    row: types.Integer,
    panel: types.Integer,
) -> tuple[Signature, object]:
    """The part of `multiply` that starts at this row and panel."""
    signature = types.void(pairs, excesses, scales, panels, panel_excesses, panel_scales, bias, out, row, panel)
    return signature, _generate_tile


def _generate_tile(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
) -> ir.Value:
    *array_values, first_row, panel = arguments
    pairs, excesses, scales, panels, *by_column, out = simd.arrays(context, builder, signature, array_values)
    pairs_per_row = cgutils.unpack_tuple(builder, pairs.shape)[1]
    columns = cgutils.unpack_tuple(builder, out.shape)[1]
    rows = [builder.add(first_row, INDEX(offset)) for offset in range(_TILE_ROWS)]
    first_column = builder.mul(panel, INDEX(_TILE_COLUMNS))
    row_starts = [builder.gep(pairs.data, [builder.mul(row, pairs_per_row)]) for row in rows]
    panel_start = builder.gep(panels.data, [builder.mul(first_column, pairs_per_row)])
    sums = _sums(builder, row_starts, panel_start, pairs_per_row)

    column_excesses, column_scales, bias = (builder.gep(array.data, [first_column]) for array in by_column)
    for row, row_sums in zip(rows, sums, strict=True):
        row_excess = simd.load_into_every_lane(builder, excesses.data, row)
        row_scale = simd.load_into_every_lane(builder, scales.data, row)
        out_start = builder.gep(out.data, [builder.add(builder.mul(row, columns), first_column)])
        for index, total in enumerate(row_sums):
            excess = builder.add(row_excess, simd.load(builder, column_excesses, index))
            dots = builder.sitofp(builder.sub(builder.load(total), excess), simd.FLOATS)
            scale = builder.fmul(row_scale, simd.load(builder, column_scales, index, simd.FLOATS))
            result = builder.fadd(builder.fmul(dots, scale), simd.load(builder, bias, index, simd.FLOATS))
            simd.store(builder, result, out_start, index)
    return context.get_dummy_value()


def _sums(builder: ir.IRBuilder, rows: list[ir.Value], panel: ir.Value, pairs: ir.Value) -> list[list[ir.Value]]:
    """The variables that hold Σ (x₀ + w₁)(x₁ + w₀), for each row and each register of the panel's width."""
    sums = [[cgutils.alloca_once_value(builder, simd.REGISTER(None)) for _ in range(_TILE_REGISTERS)] for _ in rows]
    half = builder.udiv(pairs, INDEX(2))
    steps = _PAIRS_PER_TURN // 2
    with cgutils.for_range(builder, builder.udiv(half, INDEX(steps))) as loop:
        for step in range(steps):
            first = builder.add(builder.mul(loop.index, INDEX(steps)), INDEX(step))
            places = (first, builder.add(first, half))
            starts = [builder.gep(panel, [builder.mul(place, INDEX(_TILE_COLUMNS))]) for place in places]
            weights = [[simd.load(builder, start, index) for start in starts] for index in range(_TILE_REGISTERS)]
            for row, row_sums in zip(rows, sums, strict=True):
                x0, x1 = (simd.load_into_every_lane(builder, row, place) for place in places)
                for (w0, w1), total in zip(weights, row_sums, strict=True):
                    factors = simd.add_shorts(builder, x0, w1), simd.add_shorts(builder, x1, w0)
                    builder.store(builder.add(builder.load(total), simd.short_pair_products(builder, *factors)), total)
    return sums
