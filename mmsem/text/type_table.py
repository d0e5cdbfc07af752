"""A compiled hash table from byte strings to consecutive ids, with a count for each.

Text is hashed and compared in chunks of eight bytes. A slot holds a type's first two chunks, its length and its id,
so finding a usual word reads no other memory. Collisions go to the next slot.
"""

from typing import NamedTuple

import numpy as np

from mmsem.runtime.compiled import inlined, kernel
from mmsem.runtime.intrinsics import load_uint64, prefetch

PADDING = 16  # Spare bytes after any text, since a head may reach past its end.
_CHUNK = 8
_HEAD = 2 * _CHUNK  # The bytes that a slot holds.
_GROUP = 64  # Tokens whose slots are fetched together.
_FIRST_BYTES = np.array([2 ** (8 * length) - 1 for length in range(_CHUNK + 1)], np.uint64)  # Masks, by length.
_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, as in Fibonacci hashing.
_NEWLINE = ord("\n")

# The numbers of a slot, and of a token's key.
_SLOT_WIDTH = 3
_FIRST = 0  # The first chunk.
_SECOND = 1
_ENTRY = 2  # In a slot: length << _ID_BITS | (id + 1), so that 0 marks a free slot.
_HOME = 2  # In a key: the slot at which the search starts.
_ID_BITS = 32
_ID_MASK = 2**_ID_BITS - 1

_SLOTS_PER_TYPE = 2  # A table at most half full has short runs of collisions.
_INITIAL_TYPES = 2**15  # A power of two, so that a mask turns a hash into a slot.
_INITIAL_BYTES_PER_TYPE = 16
_GROWTH = 4  # Growing hashes every type again, so it should be rare.


class _Table(NamedTuple):
    slots: np.ndarray  # (_SLOTS_PER_TYPE * capacity, _SLOT_WIDTH)
    text: np.ndarray  # The types' bytes, each followed by a newline.
    starts: np.ndarray  # (capacity + 1,): where each type begins in `text`.
    counts: np.ndarray  # (capacity,)
    size: np.ndarray  # (1,): the number of types, in an array so that a kernel can change it.


class TypeTable:
    """Types in order of first appearance. Id 0 is the empty type."""

    def __init__(self, expected_types: int = 0) -> None:
        capacity = max(_INITIAL_TYPES, 2 ** expected_types.bit_length())
        self._table = _empty_table(capacity, _INITIAL_BYTES_PER_TYPE * capacity)
        self.add_lines(b"\n")

    def __len__(self) -> int:
        return int(self._table.size[0])

    @property
    def counts(self) -> np.ndarray:
        return self._table.counts[: len(self)]

    def lines(self) -> bytes:
        """The types, each followed by a newline."""
        end = self._table.starts[len(self)]
        return self._table.text[:end].tobytes()

    def spellings(self) -> list[str]:
        """Each type as it is written."""
        return self.lines().decode().split("\n")[:-1]

    def add(self, data: np.ndarray, edges: np.ndarray, longest: int = 2**31) -> np.ndarray:
        """The ids of data[start:end] for each row of `edges`, leaving out those longer than `longest`."""
        ids = np.empty(len(edges), np.uint32)
        written = 0
        while True:
            tokens_read, ids_written = _add(self._table, data, edges, longest, ids[written:])
            written += ids_written
            edges = edges[tokens_read:]
            if not len(edges):
                return ids[:written]
            self._grow()

    def add_lines(self, lines: bytes) -> np.ndarray:
        """The id of each newline-ended line."""
        data = padded(lines)
        ends = np.flatnonzero(data == _NEWLINE)
        starts = np.r_[0, ends + 1][:-1]
        return self.add(data, np.column_stack([starts, ends]).astype(np.uint32))

    def _grow(self) -> None:
        """Either the ids or the text ran out. The text always grows, since more types will need it."""
        lines = self.lines()
        counts = self.counts
        capacity = len(self._table.counts)
        if len(self) == capacity:
            capacity *= _GROWTH
        text_bytes = 2 * len(self._table.text) + (_GROWTH - 1) * len(lines)
        self._table = _empty_table(capacity, text_bytes)
        self.add_lines(lines)
        self._table.counts[: len(counts)] = counts


def padded(text: bytes) -> np.ndarray:
    """The bytes as an array that the kernels may read a little past the end of."""
    return np.frombuffer(text + b" " * PADDING, np.uint8)


def _empty_table(capacity: int, text_bytes: int) -> _Table:
    return _Table(
        slots=np.zeros((_SLOTS_PER_TYPE * capacity, _SLOT_WIDTH), np.uint64),
        text=np.zeros(text_bytes, np.uint8),
        starts=np.zeros(capacity + 1, np.int64),
        counts=np.zeros(capacity, np.int64),
        size=np.zeros(1, np.int64),
    )


@kernel
def _add(table: _Table, data: np.ndarray, edges: np.ndarray, longest: int, out: np.ndarray) -> tuple[int, int]:
    """Count tokens until the table is full. Returns how many were read, and how many ids were written to `out`."""
    slots = table.slots
    keys = np.empty((_GROUP, _SLOT_WIDTH), np.uint64)
    written = 0
    for first in range(0, len(edges), _GROUP):
        group = edges[first : first + _GROUP]
        _prepare(slots, data, group, keys)
        for member in range(len(group)):
            start = np.int64(group[member, 0])
            length = np.int64(group[member, 1]) - start
            if length > longest:
                continue
            slot, type_id = _search(table, keys, member, data, start, length)
            if type_id < 0:
                if not _has_room(table, length):
                    return first + member, written
                type_id = _append(table, data, start, length)
                slots[slot, _FIRST] = keys[member, _FIRST]
                slots[slot, _SECOND] = keys[member, _SECOND]
                slots[slot, _ENTRY] = (length << _ID_BITS) | (type_id + 1)
            table.counts[np.uint64(type_id)] += 1
            out[np.uint64(written)] = type_id
            written += 1
    return len(edges), written


@inlined
def _prepare(slots: np.ndarray, data: np.ndarray, group: np.ndarray, keys: np.ndarray) -> None:
    """Give each token its key, and start loading its slot. A rare type's slot is seldom in the cache."""
    for member in range(len(group)):
        start = np.int64(group[member, 0])
        length = np.int64(group[member, 1]) - start
        first = _chunk(data, start, length)
        second = _chunk(data, start + _CHUNK, max(length - _CHUNK, np.int64(0)))
        code = _mixed(first * _MIXER, second)
        for offset in range(_HEAD, length, _CHUNK):
            code = _mixed(code, _chunk(data, start + offset, length - offset))
        home = ((code ^ code << np.uint64(21)) >> np.uint64(33)) & np.uint64(len(slots) - 1)
        keys[member, _FIRST] = first
        keys[member, _SECOND] = second
        keys[member, _HOME] = home
        prefetch(slots, np.uint64(_SLOT_WIDTH) * home + np.uint64(_SECOND))


@inlined
def _search(
    table: _Table, keys: np.ndarray, member: int, data: np.ndarray, start: np.int64, length: np.int64
) -> tuple[np.uint64, np.int64]:
    """A token's slot and id; or for a new type, the free slot that it should take, and −1."""
    slots = table.slots
    slot = keys[member, _HOME]
    while True:
        entry = np.int64(slots[slot, _ENTRY])
        type_id = (entry & _ID_MASK) - 1
        if type_id < 0:
            return slot, type_id
        differences = slots[slot, _FIRST] ^ keys[member, _FIRST]
        differences |= slots[slot, _SECOND] ^ keys[member, _SECOND]
        starts_alike = not differences and entry >> _ID_BITS == length
        if starts_alike and (length <= _HEAD or _same_tail(data, start, table.text, table.starts[type_id], length)):
            return slot, type_id
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)


@inlined
def _chunk(data: np.ndarray, start: np.int64, length: np.int64) -> np.uint64:
    """The first `length` bytes from `start`, and at most eight, as one number."""
    size = length if length < _CHUNK else _CHUNK
    return load_uint64(data, start) & _FIRST_BYTES[np.uint64(size)]


@inlined
def _mixed(code: np.uint64, chunk: np.uint64) -> np.uint64:
    """A product carries each bit only upward, so the shift folds high bits into low ones."""
    return (code ^ code >> np.uint64(29) ^ chunk) * _MIXER


@inlined
def _same_tail(data: np.ndarray, start: np.int64, other: np.ndarray, other_start: np.int64, length: np.int64) -> bool:
    """Whether two strings of one length agree after their heads."""
    differences = np.uint64(0)
    for offset in range(_HEAD, length, _CHUNK):
        remaining = length - offset
        differences |= _chunk(data, start + offset, remaining) ^ _chunk(other, other_start + offset, remaining)
    return not differences


@inlined
def _has_room(table: _Table, length: np.int64) -> bool:
    size = table.size[0]
    return size < len(table.counts) and table.starts[size] + length + PADDING <= len(table.text)


@inlined
def _append(table: _Table, data: np.ndarray, start: np.int64, length: np.int64) -> np.int64:
    """Store a new type's bytes, and return its id."""
    type_id = table.size[0]
    stored_start = table.starts[type_id]
    for offset in range(length):
        table.text[stored_start + offset] = data[start + offset]
    table.text[stored_start + length] = _NEWLINE
    table.starts[type_id + 1] = stored_start + length + 1
    table.size[0] += 1
    return type_id
