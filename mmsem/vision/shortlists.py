"""The compiled loops of `assignment`: rough distances to all centres, and exact ones to the nearest few.

A stored rough distance is ⌊|c|²/2⌋ − x·c − _OFFSET. Sums of 16-bit integers may wrap round on the way to it, as long
as the result fits. The instruction for products of bytes needs one side unsigned, so x is raised by _RAISE, and each
centre's starting value makes up for that.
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
from mmsem.runtime.compiled import inlined, kernel
from mmsem.runtime.simd import INDEX

AXES = 64
LANES = 64  # Centre j is in lane j % LANES. Minima by lane vectorise, which finding the best 8 overall would not.
SHORTLIST = 8  # A centre is re-ranked if it scores as well as the 8th best of the lanes' distinct best scores.
LONGEST = 176  # Of a point. Rounding may add 4, and then rough distances still span less than 2¹⁶.
LARGEST_VALUE = 63  # Of a coordinate, so that no two products of bytes add up to more than 16 bits hold.

_OFFSET = 180**2 // 2  # Moves the middle of that span to zero.
_RAISE = LARGEST_VALUE + 1
_FAR = np.int16(2**15 - 1)  # Beyond any rough distance.
_PAIRS = AXES // 2
# A tile's sums take 12 of the 16 registers.
_TILE_POINTS = 6
_TILE_REGISTERS = 2
_TILE_CENTRES = _TILE_REGISTERS * 2 * simd.LANES
_CENTRE_BITS = 32  # A distance goes above its centre's number in one integer, so that one minimum also settles ties.
_CENTRE_MASK = 2**_CENTRE_BITS - 1


class Layout(NamedTuple):
    """The centres' points, padded to whole rounds of lanes with ones that are too far away to be chosen."""

    panels: np.ndarray  # −c, as int8. Shape (tiles, pairs of axes, centres of a tile, 2).
    starts: np.ndarray  # What the products are added to, as int16. Shape (padded centres,).


def lay_out(points: np.ndarray) -> Layout:
    padding = -len(points) % LANES
    wide = points.astype(np.int64)
    starts = (wide**2).sum(axis=1) // 2 + _RAISE * wide.sum(axis=1) - _OFFSET
    negated = np.pad(-points, ((0, padding), (0, 0))).reshape(-1, _TILE_CENTRES, _PAIRS, 2).transpose(0, 2, 1, 3)
    panels = simd.aligned_zeros(negated.shape, np.int8)
    panels[...] = negated
    return Layout(panels, np.pad(starts.astype(np.int16), (0, padding), constant_values=_FAR))


def nearest_on_shortlists(
    points: np.ndarray, layout: Layout, descriptors: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """For each descriptor, the exactly nearest of the centres whose rough distance is within its cutoff."""
    raised = np.pad((points + _RAISE).astype(np.uint8), ((0, -len(points) % _TILE_POINTS), (0, 0)))
    # Each pair of bytes stands twice in an int32, which is the smallest thing that can be loaded into every lane.
    doubled_pairs = raised.view(np.uint16).repeat(2, axis=1).view(np.int32)
    return _nearest(doubled_pairs, layout, descriptors, centres)


@kernel
def _nearest(doubled_pairs: np.ndarray, layout: Layout, descriptors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    panels, starts = layout
    labels = np.empty(len(descriptors), np.int32)
    rough = np.empty((_TILE_POINTS, len(starts)), np.int16)
    lane_minima = np.empty(LANES, np.int16)
    for first in range(0, len(descriptors), _TILE_POINTS):
        tile_pairs = doubled_pairs[first:]
        for tile in range(len(panels)):
            _rough_tile(tile_pairs, panels, starts, rough, tile)
        for row in range(min(_TILE_POINTS, len(descriptors) - first)):
            _minima_by_lane(rough[row], lane_minima)
            labels[first + row] = _rerank(rough[row], lane_minima, descriptors[first + row], centres)
    return labels


@kernel
def _minima_by_lane(rough: np.ndarray, out: np.ndarray) -> None:
    out[:] = _FAR
    for start in range(0, len(rough), LANES):
        for lane in range(LANES):
            centre = np.uint64(start + lane)  # Unsigned, or numba's test for a negative index stops vectorising.
            out[lane] = min(out[lane], rough[centre])


@kernel
def _rerank(rough: np.ndarray, lane_minima: np.ndarray, descriptor: np.ndarray, centres: np.ndarray) -> int:
    cutoff = np.int16(-_FAR)
    for _ in range(SHORTLIST):
        cutoff = _next_above(lane_minima, cutoff)
    best = np.int64(np.iinfo(np.int64).max)
    for lane in range(LANES):
        if lane_minima[lane] > cutoff:
            continue
        for centre in range(lane, len(centres), LANES):
            if rough[np.uint64(centre)] <= cutoff:
                distance = _squared_distance(descriptor, centres, np.uint64(centre))
                best = min(best, distance << _CENTRE_BITS | centre)
    return int(best & _CENTRE_MASK)


@inlined
def _next_above(values: np.ndarray, floor: np.int16) -> np.int16:
    least = _FAR
    for i in range(len(values)):
        candidate = values[i] if values[i] > floor else _FAR
        least = min(least, candidate)
    return least


@inlined
def _squared_distance(descriptor: np.ndarray, centres: np.ndarray, centre: np.uint64) -> np.int64:
    """The casts keep numba from widening to int64, which fits half as many values in a register."""
    total = np.int32(0)
    for i in range(len(descriptor)):
        difference = np.int32(np.int32(descriptor[i]) - np.int32(centres[centre, i]))
        total = np.int32(total + difference * difference)
    return np.int64(total)


@intrinsic
def _rough_tile(
    _typing: object,
    doubled_pairs: types.Array,
    panels: types.Array,
    starts: types.Array,
    rough: types.Array,
    tile: types.Integer,
) -> tuple[Signature, object]:
    """Fill one tile's columns of `rough`, for the first points of `doubled_pairs`."""
    return types.void(doubled_pairs, panels, starts, rough, tile), _generate_tile


def _generate_tile(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
) -> ir.Value:
    *array_values, tile = arguments
    doubled_pairs, panels, starts, rough = simd.arrays(context, builder, signature, array_values)
    first_centre = builder.mul(tile, INDEX(_TILE_CENTRES))
    panel = builder.gep(panels.data, [builder.mul(first_centre, INDEX(AXES))])
    own_starts = builder.gep(starts.data, [first_centre])
    initial = [simd.load(builder, own_starts, index) for index in range(_TILE_REGISTERS)]
    sums = [[cgutils.alloca_once_value(builder, value) for value in initial] for _ in range(_TILE_POINTS)]

    with cgutils.for_range(builder, INDEX(_PAIRS)) as loop:
        pair_start = builder.gep(panel, [builder.mul(loop.index, INDEX(2 * _TILE_CENTRES))])
        centres = [simd.load(builder, pair_start, index) for index in range(_TILE_REGISTERS)]
        for point, point_sums in enumerate(sums):
            place = builder.add(loop.index, INDEX(point * _PAIRS))
            pair = simd.load_into_every_lane(builder, doubled_pairs.data, place)
            for some_centres, total in zip(centres, point_sums, strict=True):
                products = simd.byte_pair_products(builder, pair, some_centres)
                builder.store(simd.add_shorts(builder, builder.load(total), products), total)

    columns = cgutils.unpack_tuple(builder, rough.shape)[1]
    for point, point_sums in enumerate(sums):
        out_start = builder.gep(rough.data, [builder.add(builder.mul(columns, INDEX(point)), first_centre)])
        for index, total in enumerate(point_sums):
            simd.store(builder, builder.load(total), out_start, index)
    return context.get_dummy_value()
