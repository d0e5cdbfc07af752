"""Matrix products in 16-bit integers, of which a processor with only AVX2 does twice as many as of float32.

Each row is scaled to a fixed length and rounded. By the Cauchy-Schwarz inequality, no dot product of two such rows
can overflow 32 bits. The rounding error is about a quarter of bfloat16's, and a row's result never depends on
the other rows.
"""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic

from mmsem.runtime.compiled import float_kernel

_ROW_LENGTH = 32_000  # Each value fits 16 bits, and the square fits 31.
_LANES = 8  # 32-bit sums in an AVX2 register.
# A tile's sums take 12 of the 16 registers.
_TILE_ROWS = 6
_TILE_REGISTERS = 2
_TILE_COLUMNS = _TILE_REGISTERS * _LANES
_ROWS_IN_CACHE = 8 * _TILE_ROWS  # These stay in the second-level cache while all the weights pass by.
_CACHE_LINE_BYTES = 64

_INDEX = ir.IntType(64)
_SUM = ir.IntType(32)
_SUMS = ir.VectorType(_SUM, _LANES)
_VALUES = ir.VectorType(ir.IntType(16), 2 * _LANES)
_WIDE_VALUES = ir.VectorType(_SUM, 2 * _LANES)


class Int16Layer:
    """x Wᵀ + b, for weights W of shape (outputs, inputs)."""

    def __init__(self, weights: np.ndarray, bias: np.ndarray) -> None:
        pairs, self._scales = _quantised(weights, _TILE_COLUMNS)
        panels = pairs.reshape(-1, _TILE_COLUMNS, pairs.shape[1]).transpose(0, 2, 1)
        self._panels = _aligned(panels)  # (panels, pairs of inputs, outputs of the panel)
        self._outputs = len(weights)
        self._bias = np.zeros_like(self._scales)
        self._bias[: self._outputs] = bias

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        pairs, scales = _quantised(rows, _TILE_ROWS)
        result = np.empty((len(pairs), len(self._scales)), np.float32)
        _multiply(pairs, scales, self._panels, self._scales, self._bias, result)
        return np.ascontiguousarray(result[: len(rows), : self._outputs])


def _quantised(rows: np.ndarray, tile: int) -> tuple[np.ndarray, np.ndarray]:
    """Rounded rows, with two values in each int32, and the scale that restores each. Zeros fill the last tile."""
    height = len(rows) + -len(rows) % tile
    width = rows.shape[1] + rows.shape[1] % 2
    values = np.zeros((height, width), np.int16)
    scales = np.zeros(height, np.float32)
    _round_rows(np.ascontiguousarray(rows, np.float32), values, scales)
    return values.view(np.int32), scales


def _aligned(array: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line, so that no register is loaded from two."""
    memory = np.empty(array.nbytes + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


@float_kernel
def _round_rows(rows: np.ndarray, values: np.ndarray, scales: np.ndarray) -> None:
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


@float_kernel
def _multiply(
    pairs: np.ndarray,
    row_scales: np.ndarray,
    panels: np.ndarray,
    column_scales: np.ndarray,
    bias: np.ndarray,
    result: np.ndarray,
) -> None:
    sums = np.empty((_TILE_ROWS, _TILE_COLUMNS), np.int32)
    for block in range(0, len(pairs), _ROWS_IN_CACHE):
        block_end = min(block + _ROWS_IN_CACHE, len(pairs))
        for panel in range(len(panels)):
            for first_row in range(block, block_end, _TILE_ROWS):
                _sum_tile(pairs[first_row:], panels[panel], sums)
                for tile_row in range(_TILE_ROWS):
                    row = np.uint64(first_row + tile_row)  # Unsigned indices let the loop below vectorise.
                    row_scale = row_scales[row]
                    for tile_column in range(_TILE_COLUMNS):
                        column = np.uint64(panel * _TILE_COLUMNS + tile_column)
                        scale = row_scale * column_scales[column]
                        result[row, column] = np.float32(sums[tile_row, tile_column]) * scale + bias[column]


@intrinsic
def _sum_tile(_typing: object, pairs: types.Array, panel: types.Array, sums: types.Array) -> tuple[Signature, object]:
    """sums[r, c] = row r of `pairs` · column c of `panel`. numba cannot keep such a tile in registers by itself."""
    return types.void(pairs, panel, sums), _generate_tile


def _generate_tile(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
) -> ir.Value:
    typed_arguments = zip(signature.args, arguments, strict=True)
    pairs, panel, sums = (context.make_array(kind)(context, builder, value) for kind, value in typed_arguments)
    pairs_per_row = cgutils.unpack_tuple(builder, panel.shape)[0]
    row_starts = [builder.gep(pairs.data, [builder.mul(pairs_per_row, _INDEX(row))]) for row in range(_TILE_ROWS)]
    totals = [cgutils.alloca_once_value(builder, _SUMS(None)) for _ in range(_TILE_ROWS * _TILE_REGISTERS)]

    with cgutils.for_range(builder, pairs_per_row) as loop:
        weights_start = builder.gep(panel.data, [builder.mul(loop.index, _INDEX(_TILE_COLUMNS))])
        weights = [builder.load(_register(builder, weights_start, index), align=4) for index in range(_TILE_REGISTERS)]
        for row, row_start in enumerate(row_starts):
            pair = _in_every_lane(builder, builder.load(builder.gep(row_start, [loop.index])))
            for index, weight in enumerate(weights):
                total = totals[row * _TILE_REGISTERS + index]
                builder.store(builder.add(builder.load(total), _pair_products(builder, pair, weight)), total)

    for index, total in enumerate(totals):
        builder.store(builder.load(total), _register(builder, sums.data, index), align=4)
    return context.get_dummy_value()


def _register(builder: ir.IRBuilder, start: ir.Value, index: int) -> ir.Value:
    """The address of the register's worth of memory that has this index."""
    return builder.gep(builder.bitcast(start, _SUMS.as_pointer()), [_INDEX(index)])


def _in_every_lane(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    in_first_lane = builder.insert_element(_SUMS(None), value, _SUM(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, _SUMS([0] * _LANES))


def _pair_products(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """The dot product of the two values in each lane. On x86, LLVM makes this the one instruction pmaddwd."""
    wide_left = builder.sext(builder.bitcast(left, _VALUES), _WIDE_VALUES)
    wide_right = builder.sext(builder.bitcast(right, _VALUES), _WIDE_VALUES)
    products = builder.mul(wide_left, wide_right)
    firsts = builder.shuffle_vector(products, products, _SUMS(list(range(0, 2 * _LANES, 2))))
    seconds = builder.shuffle_vector(products, products, _SUMS(list(range(1, 2 * _LANES, 2))))
    return builder.add(firsts, seconds)
