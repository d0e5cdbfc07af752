"""A vector file as bytes and as lines. Its start can be looked at first, even if it is a pipe."""

import contextlib
import io
import itertools
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from mmsem.datasets import archives
from mmsem.datasets.encodings import codec_named
from mmsem.datasets.vectors.options import VectorOptions
from mmsem.errors import MmsemError, some
from mmsem.runtime import files

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_LINE_CHARACTERS = 2**25  # Room for a million values at full precision.
_HEAD_BYTES = 2**16  # Enough to tell the format by.
_BATCH_CHARACTERS = 2**22  # Bounds the memory that a batch of very long lines takes.
_LEAST_BATCH_LINES = 4  # A header and a few rows, however long they are.
_LINE_END = " \t\n\v\f\x1a"  # ASCII alone, since other spaces can be words. The last is DOS's end of file.
_EMPTY_ROW = _LINE_END + ",;|"  # Spreadsheets save an empty row as its separators.


class Line(NamedTuple):
    number: int  # From 1.
    text: str


class Source(NamedTuple):
    path: Path
    head: bytes  # The first bytes, decompressed.
    stream: IO[bytes]  # All the bytes, those of the head included.


class _Rejoined(io.RawIOBase):
    """A stream's head followed by its rest, since a pipe cannot be rewound."""

    def __init__(self, head: bytes, rest: IO[bytes]) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        data = self._head.read(len(view)) or self._rest.read(len(view))
        view[: len(data)] = data
        return len(data)


def zip_members(path: Path) -> list[str] | None:
    """The names of the files in a zip archive, or None for any other file."""
    if not path.is_file() or files.head(path, len(archives.ZIP_MAGIC)) != archives.ZIP_MAGIC:
        return None
    with archives.reading(path), zipfile.ZipFile(path) as archive:
        names = [member.filename for member in archive.infolist() if not member.is_dir()]
    return [name for name in names if all(map(files.is_visible, name.split("/")))]


@contextlib.contextmanager
def open_source(path: Path) -> Iterator[Source]:
    with contextlib.ExitStack() as stack:
        with archives.reading(path):
            stream = _decompressed(path, stack)
            head = stream.read(_HEAD_BYTES)
        yield Source(path, head, io.BufferedReader(_Rejoined(head, stream), _HEAD_BYTES))


def _decompressed(path: Path, stack: contextlib.ExitStack) -> IO[bytes]:
    members = zip_members(path)
    if members is None:
        file = stack.enter_context(path.open("rb"))
        return stack.enter_context(archives.decompressed(file))
    if archives.is_office_document(members):
        raise MmsemError(f"{path} is a workbook or another office document. Save the vectors as CSV.")
    if len(members) != 1:
        raise MmsemError(f"{path} holds {some(members) or 'nothing'}. Unpack the file to import.")
    archive = stack.enter_context(zipfile.ZipFile(path))
    return stack.enter_context(archive.open(members[0]))


def text_encoding(source: Source, options: VectorOptions) -> str:
    """The encoding that was asked for; or else UTF-8, unless the first bytes are those of UTF-16 or UTF-32."""
    if options.encoding == "auto":
        return json.detect_encoding(source.head)
    name = codec_named(options.encoding)
    return "utf-8-sig" if name == "utf-8" else name


def numbered_lines(source: Source, encoding: str, errors: str) -> Iterator[Line]:
    """The lines that hold anything."""
    reader = io.TextIOWrapper(source.stream, encoding, errors)
    for number in itertools.count(1):
        try:
            text = reader.readline(MAX_LINE_CHARACTERS + 1)
        except UnicodeError as error:
            raise not_in_encoding(source.path, f"line {number + _lines_before(error)}", encoding) from None
        if not text:
            return
        if len(text) > MAX_LINE_CHARACTERS:
            raise MmsemError(
                f"{source.path}, line {number} is past the limit of {MAX_LINE_CHARACTERS:,} characters. "
                "A vector file has one word and its numbers on each line."
            )
        text = text.rstrip(_LINE_END)
        if text.rstrip(_EMPTY_ROW):
            yield Line(number, text)


def _lines_before(error: UnicodeError) -> int:
    """Text is decoded a block at a time, so the bad bytes may lie some lines past the one being read."""
    return error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0


def not_in_encoding(path: Path, place: str, encoding: str) -> MmsemError:
    return MmsemError(
        f"{path}, {place}: the bytes are not {encoding.removesuffix('-sig').upper()}. Name the encoding, "
        "as in --encoding cp1252; or, if only a few words are damaged, use --encoding-errors replace."
    )


def next_batch(lines: Iterator[Line], size: int) -> list[Line]:
    """The next `size` lines, or fewer if they are very long."""
    batch = []
    characters = 0
    for line in itertools.islice(lines, size):
        batch.append(line)
        characters += len(line.text)
        if characters > _BATCH_CHARACTERS and len(batch) >= _LEAST_BATCH_LINES:
            break
    return batch
