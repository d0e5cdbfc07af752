"""Checksums that follow the HDF5 data in a file, so that every byte is verified before the library sees it.

HDF5's own checksums leave out the heap that holds strings, so they would not notice a damaged word.
"""

import io
import math
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import xxhash

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK_BYTES = 2**18  # Small enough that reading one label does not verify much else.
_CHECKSUM_BYTES = 8
_OPEN_FLAGS_AT = 20  # HDF5 sets this byte while a program has the file open for writing.
_SIGNATURE = b"mmsem-xh"
_FOOTER = struct.Struct("<Q8s")  # The length of the HDF5 data, and the signature.


def _checksum(block: bytes, number: int) -> bytes:
    if number == 0:
        block = block[:_OPEN_FLAGS_AT] + b"\0" + block[_OPEN_FLAGS_AT + 1 :]
    return xxhash.xxh3_64_digest(block)


def append_checksums(path: Path) -> None:
    with path.open("r+b") as file:
        blocks = iter(lambda: file.read(BLOCK_BYTES), b"")
        checksums = [_checksum(block, number) for number, block in enumerate(blocks)]
        footer = _FOOTER.pack(file.tell(), _SIGNATURE)
        file.write(b"".join(checksums) + footer)


def has_signature(path: Path) -> bool:
    """Whether the file ends as one with checksums does, whatever has happened to the rest of it."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - len(_SIGNATURE)))
        return file.read() == _SIGNATURE


class VerifiedFile(io.BufferedReader):
    """A file that checks each block the first time that any of it is read, if it has checksums."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        self.is_damaged = False
        self._length, self._checksums = self._read_trailer()
        self._unverified = set(range(len(self._checksums) // _CHECKSUM_BYTES))
        self.seek(0)

    @property
    def has_checksums(self) -> bool:
        return bool(self._checksums)

    def _read_trailer(self) -> tuple[int, bytes]:
        """The length of the HDF5 data, and its checksums, which are empty if they are absent or not whole."""
        size = self.seek(0, io.SEEK_END)
        if size < _FOOTER.size:
            return size, b""
        self.seek(size - _FOOTER.size)
        length, signature = _FOOTER.unpack(self.read(_FOOTER.size))
        table_bytes = _CHECKSUM_BYTES * len(range(0, min(length, size), BLOCK_BYTES))
        if signature != _SIGNATURE or length + table_bytes + _FOOTER.size != size:
            return size, b""
        self.seek(length)
        return length, self.read(table_bytes)

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        """The one call by which h5py reads."""
        start = self.tell()
        self.verify(start, start + memoryview(buffer).nbytes)
        self.seek(start)
        return super().readinto(buffer)

    def verify(self, start: int = 0, stop: int | None = None) -> None:
        """Raises OSError if a block in this range of bytes has changed."""
        stop = self._length if stop is None else min(stop, self._length)
        for number in range(start // BLOCK_BYTES, (stop - 1) // BLOCK_BYTES + 1):
            if number in self._unverified:
                self._verified_block(number)

    def blocks(self) -> Iterator[bytes]:
        """The HDF5 data, without the checksums."""
        return map(self._verified_block, range(math.ceil(self._length / BLOCK_BYTES)))

    def _verified_block(self, number: int) -> bytes:
        start = self.seek(number * BLOCK_BYTES)
        block = self.read(min(BLOCK_BYTES, self._length - start))
        expected = self._checksums[number * _CHECKSUM_BYTES : (number + 1) * _CHECKSUM_BYTES]
        if self.has_checksums and _checksum(block, number) != expected:
            self.is_damaged = True
            raise OSError(f"the checksum of the bytes from offset {start} is wrong")
        self._unverified.discard(number)
        return block
