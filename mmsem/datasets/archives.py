"""Compressed files, and the message for a damaged one."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from mmsem.errors import MmsemError

# The decompressors share no base class, and some are optional.
_DAMAGE = {"EOFError", "LZMAError", "ZstdError", "IsalError", "BadGzipFile", "BadZipFile", "error"}


def decompressed(stream: Any) -> IO[bytes]:
    """A binary stream, decompressed if it is gz, bz2, xz or zst."""
    return xopen(stream, "rb", threads=0)


def compressing(path: Path, suffix: str) -> IO[bytes]:
    """A file to write, compressed if the suffix of its final name asks for that."""
    return xopen(path, "wb", threads=0, format=suffix[1:] if suffix in (".gz", ".bz2", ".xz", ".zst") else None)


@contextlib.contextmanager
def reading(name: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__name__ in _DAMAGE or (type(error) is OSError and error.errno is None):
            raise MmsemError(f"{name} is truncated or damaged ({error}). Fetch or compress it again.") from None
        raise
