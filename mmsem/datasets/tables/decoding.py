"""From a file's bytes to its text."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from mmsem.datasets.encodings import codec_named
from mmsem.errors import MmsemError
from mmsem.runtime import files

MAX_TABLE_BYTES = 2**30  # A table is read into memory whole.
_BLOCK_BYTES = 2**20
_DOS_END_OF_FILE = b"\n\x1a"
_NON_ASCII_LETTER = re.compile(r"[^\W\x00-\x7f]")
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_SHOWN_LETTERS = 12  # On each side of a word's first accent. Some scripts have no spaces to end a word.


class Decoded(NamedTuple):
    text: str
    how: str  # The encoding, with a word by which a user can check it: "Windows-1252 (élève)".


def read_bytes(path: Path) -> bytes:
    """A pipe states no size, so the limit is also checked while reading."""
    files.require(path)
    if path.is_dir():
        raise MmsemError(f"{path} is a folder. Give a file.")
    _check_size(path.stat().st_size, path)
    data = io.BytesIO()
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            data.write(block)
            _check_size(data.tell(), path)
    return data.getvalue()


def _check_size(size: int, path: Path) -> None:
    if size > MAX_TABLE_BYTES:
        raise MmsemError(f"{path} is past the limit of 1 GB for a table or annotation file. Split it.")


def read_text(path: Path, encoding: str = "auto", among: Sequence[str] | None = None) -> Decoded:
    return decode(read_bytes(path), path, encoding, among)


def decode(data: bytes, path: Path, encoding: str = "auto", among: Sequence[str] | None = None) -> Decoded:
    """`among` are the only encodings that "auto" may choose."""
    if data.endswith(_DOS_END_OF_FILE):
        data = data[:-1]
    name = _detected_encoding(data, path, among) if encoding == "auto" else encoding
    codec = codec_named(name)
    try:
        text = data.decode(codec).lstrip("\ufeff")
    except UnicodeError as error:
        raise _undecodable(data, path, name, error) from None
    if "\0" in text:
        raise _not_text(path)
    is_ascii = text.isascii() and len(text) == len(data)
    return Decoded(text, "ASCII" if is_ascii else _described(name, text))


def _detected_encoding(data: bytes, path: Path, among: Sequence[str] | None) -> str:
    import chardet

    # It must see every byte, as a table's only accent may be in its last row.
    guess = chardet.detect(data, max_bytes=MAX_TABLE_BYTES, prefer_superset=among is None, include_encodings=among)
    encoding = guess["encoding"]
    if encoding is None:
        raise _not_text(path)
    return encoding


def _not_text(path: Path) -> MmsemError:
    return MmsemError(f"{path} is not text. Save it as UTF-8 text, CSV or .xlsx, or name its encoding with --encoding.")


def _undecodable(data: bytes, path: Path, encoding: str, error: UnicodeError) -> MmsemError:
    offset = error.start if isinstance(error, UnicodeDecodeError) else 0
    line = data.count(b"\n", 0, offset) + 1
    return MmsemError(
        f"{path}, line {line}: not {encoding} text. Save it as UTF-8, or name its encoding with --encoding."
    )


def _described(encoding: str, text: str) -> str:
    name = encoding.upper().removesuffix("-SIG") if encoding.lower().startswith("utf") else encoding
    accent = _NON_ASCII_LETTER.search(text) or _NON_ASCII.search(text)
    if accent is None:
        return name
    before = text[max(0, accent.start() - _SHOWN_LETTERS) : accent.start()]
    after = text[accent.end() : accent.end() + _SHOWN_LETTERS]
    word = re.split(r"\W", before)[-1] + accent[0] + re.split(r"\W", after)[0]
    return f"{name} ({word})"
