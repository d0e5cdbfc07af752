"""Vector instructions, for inner loops whose sums must stay in registers. numba cannot arrange that by itself.

The functions that take a builder emit LLVM's portable code, which becomes single instructions on x86. A register is
always held as eight 32-bit integers.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature

LANES = 8
INDEX = ir.IntType(64)
_LANE = ir.IntType(32)
REGISTER = ir.VectorType(_LANE, LANES)
FLOATS = ir.VectorType(ir.FloatType(), LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_CACHE_LINE_BYTES = 64


def aligned_zeros(shape: tuple[int, ...], dtype: type[np.generic]) -> np.ndarray:
    """They start on a cache line, so that no register is loaded from two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE_BYTES, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE_BYTES
    return memory[start : start + size].view(dtype).reshape(shape)


def arrays(context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]) -> list[Any]:
    """An intrinsic's leading arguments, each with its `data` and `shape`."""
    return [
        context.make_array(kind)(context, builder, value) for kind, value in zip(signature.args, values, strict=False)
    ]


def load(builder: ir.IRBuilder, start: ir.Value, index: int, kind: ir.VectorType = REGISTER) -> ir.Value:
    """The register's worth of memory that has this index, counted from `start`."""
    return builder.load(_address(builder, start, index, kind), align=1)


def store(builder: ir.IRBuilder, value: ir.Value, start: ir.Value, index: int) -> None:
    builder.store(value, _address(builder, start, index, value.type), align=1)


def _address(builder: ir.IRBuilder, start: ir.Value, index: int, kind: ir.VectorType) -> ir.Value:
    return builder.gep(builder.bitcast(start, kind.as_pointer()), [INDEX(index)])


def load_into_every_lane(builder: ir.IRBuilder, start: ir.Value, index: ir.Value) -> ir.Value:
    value = builder.load(builder.gep(start, [index]))
    in_first_lane = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _LANE(0))
    return builder.shuffle_vector(in_first_lane, in_first_lane, REGISTER([0] * LANES))


def add_shorts(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """As 16-bit integers, which wrap round."""
    total = builder.add(builder.bitcast(left, _SHORTS), builder.bitcast(right, _SHORTS))
    return builder.bitcast(total, REGISTER)


def short_pair_products(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """The dot product of each two 16-bit integers, in 32 bits. This is pmaddwd."""
    wide = ir.VectorType(_LANE, _SHORTS.count)
    wide_left = builder.sext(builder.bitcast(left, _SHORTS), wide)
    wide_right = builder.sext(builder.bitcast(right, _SHORTS), wide)
    products = builder.mul(wide_left, wide_right)
    return builder.add(_every_other(builder, products, 0), _every_other(builder, products, 1))


def byte_pair_products(builder: ir.IRBuilder, unsigned: ir.Value, signed: ir.Value) -> ir.Value:
    """The dot product of each two bytes, clipped to 16 bits. This is pmaddubsw."""
    wide = ir.VectorType(_LANE, _SHORTS.count)
    products = []
    for first in (0, 1):
        left = builder.zext(_every_other(builder, builder.bitcast(unsigned, _BYTES), first), wide)
        right = builder.sext(_every_other(builder, builder.bitcast(signed, _BYTES), first), wide)
        products.append(builder.mul(left, right))
    total = builder.add(*products)
    for comparison, limit in ((">", np.iinfo(np.int16).min), ("<", np.iinfo(np.int16).max)):
        limits = wide([int(limit)] * wide.count)
        total = builder.select(builder.icmp_signed(comparison, total, limits), total, limits)
    return builder.bitcast(builder.trunc(total, _SHORTS), REGISTER)


def _every_other(builder: ir.IRBuilder, values: ir.Value, first: int) -> ir.Value:
    places = list(range(first, values.type.count, 2))
    return builder.shuffle_vector(values, values, ir.VectorType(_LANE, len(places))(places))
