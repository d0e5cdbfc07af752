"""Other tools' vector files: word2vec text and binary, GloVe, fastText .vec, DISSECT and .npz."""

import contextlib
import io
import itertools
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from mmsem.datasets import archives
from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, dense, is_sparse, row_blocks, stack
from mmsem.progress import log

MAX_WIDTH = 1_000_000
_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_BY_SUFFIX = {".bin": "word2vec-binary", ".npz": "npz", ".dm": "dm", ".sm": "sm"}
_NUMBER = re.compile(rb"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|nan|inf)", re.IGNORECASE)
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,12})[ \t\r]*\n")


def format_by_name(path: Path) -> str | None:
    return next((_BY_SUFFIX[suffix] for suffix in path.suffixes[::-1][:2] if suffix in _BY_SUFFIX), None)


def read_vectors(path: Path, format_: str = "auto", max_words: int | None = None) -> tuple[list[str], Matrix]:
    if format_ == "npz" or (format_ == "auto" and path.suffix == ".npz"):
        words, vectors = _npz(path, max_words)
    else:
        with archives.reading(path), _open(path) as stream:
            spelt, vectors = _parse(stream, path, format_, max_words)
        words = [word.decode("utf-8", "backslashreplace") for word in spelt]
    if not words or not vectors.shape[1]:
        raise MmsemError(f"{path} holds no vectors.")
    if len(
        bad := np.flatnonzero(
            ~np.isfinite(abs(vectors).sum(axis=1) if is_sparse(vectors) else np.einsum("ij,ij->i", vectors, vectors))
        )
    ):
        raise MmsemError(f"{path}: the vector of '{words[bad[0]]}' holds NaN, infinity or a huge number.")
    return words, vectors


@contextlib.contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix != ".zip":
        with path.open("rb") as file, archives.decompressed(file) as stream:
            yield stream
        return
    with zipfile.ZipFile(path) as archive:
        if len(names := archive.namelist()) != 1:
            raise MmsemError(f"{path} holds {', '.join(names)}. Unpack the one to import.")
        with archive.open(names[0]) as stream:
            yield stream


def _parse(stream: IO[bytes], path: Path, format_: str, limit: int | None) -> tuple[list[bytes], Matrix]:
    head = stream.read(2**16).removeprefix(b"\xef\xbb\xbf")
    if head.startswith(_FASTTEXT_MODEL):
        raise MmsemError(f"{path} is a fastText .bin model, not a table of vectors. Import its .vec file.")
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise MmsemError(f"{path} is UTF-16. Save it as UTF-8.")
    if format_ == "sm" or (format_ == "auto" and format_by_name(path) == "sm"):
        return _triples(_lines(head, stream, 1), path, limit)
    header = _HEADER.match(head) if format_ not in ("glove", "dm") else None
    if header is None:
        if format_ not in ("auto", "glove", "dm"):
            raise MmsemError(f"{path}, line 1: expected the numbers of words and columns. Try --format glove.")
        return _text(itertools.islice(_lines(head, stream, 1), limit), None, path)
    stated, width, body = int(header[1]), int(header[2]), head[header.end() :]
    if not 0 < width <= MAX_WIDTH:
        raise MmsemError(f"{path}, line 1: {width:,} columns; the limit is {MAX_WIDTH:,}.")
    first_values = body.lstrip().partition(b" ")[2][: 4 * width]
    is_binary = (
        len(body.split(b"\n")[0].split()) <= width and re.search(rb"[^\s!-~]", first_values.split(b"\n")[0] or b"\0")
        if format_ == "auto"
        else format_ == "word2vec-binary"
    )
    if is_binary or (format_ == "auto" and b"\0" in body):
        words, vectors = _binary(body, stream, width, path, limit)
    else:
        words, vectors = _text(itertools.islice(_lines(body, stream, 2), limit), width, path)
    if len(words) != min(stated, limit or stated):
        raise MmsemError(
            f"{path}: the header says {stated:,} words, but {len(words):,} were found. "
            "If the file is whole, correct its first line."
        )
    return words, vectors


def _lines(head: bytes, stream: IO[bytes], first: int) -> Iterator[tuple[int, bytes]]:
    lines = itertools.chain(io.BytesIO(head + stream.readline()), stream)
    return ((number, line.rstrip()) for number, line in enumerate(lines, first) if not line.isspace() and line)


def _text(lines: Iterator[tuple[int, bytes]], width: int | None, path: Path) -> tuple[list[bytes], Matrix]:
    words, blocks = [], []
    while batch := list(itertools.islice(lines, 1000)):
        # A word may itself be a number, so the width is what most lines end with.
        width = width or int(np.median([_trailing_numbers(line) for _, line in batch[:25]]))
        if not width:
            raise MmsemError(f"{path}, line {batch[0][0]}: expected a word and its numbers. Is it a vector file?")
        parts = [_word_and_values(line, width, f"{path}, line {number}") for number, line in batch]
        words += [word for word, _ in parts]
        try:
            blocks.append(
                np.loadtxt([values for _, values in parts], np.float32, comments=None, ndmin=2).reshape(
                    len(batch), width
                )
            )
        except ValueError:
            number = next((n for n, line in batch if _trailing_numbers(line) < width), batch[0][0])
            raise MmsemError(f"{path}, line {number}: expected a word and {width} numbers.") from None
    return words, stack(blocks) if blocks else np.empty((0, 0), np.float32)


def _trailing_numbers(line: bytes) -> int:
    return sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, line.split()[:0:-1]))


def _word_and_values(line: bytes, width: int, where: str) -> tuple[bytes, bytes]:
    for separator in (b" ", b"\t"):
        if line.count(separator) == width and b"  " not in line:
            word, _, values = line.partition(separator)
            return word, values
    word, *numbers = line.rsplit(None, width)
    if len(numbers) != width or re.search(rb"\s-?\d+\.\d{3,}$", word):
        raise MmsemError(f"{where}: expected a word and {width} numbers.")
    return word.lstrip(), b" ".join(numbers)


def _binary(data: bytes, stream: IO[bytes], width: int, path: Path, limit: int | None) -> tuple[list[bytes], Matrix]:
    words: list[bytes] = []
    values, at = bytearray(), 0
    while len(words) != limit:
        space = data.find(b" ", at)
        if 0 <= space < len(data) - 4 * width:
            words.append(data[at:space].lstrip(b"\n"))
            at = space + 1 + 4 * width
            values += data[space + 1 : at]
        elif len(data) - at < 4 * width + 2**16 and (more := stream.read(2**22)):
            data, at = data[at:] + more, 0
        elif data[at:].strip():
            raise MmsemError(f"{path} is truncated after {len(words):,} words, or is not word2vec binary.")
        else:
            break
    return words, np.frombuffer(values, "<f4").reshape(-1, width)


def _triples(lines: Iterator[tuple[int, bytes]], path: Path, limit: int | None) -> tuple[list[bytes], Matrix]:
    from array import array

    from scipy.sparse import csr_array

    words: dict[bytes, int] = {}
    contexts: dict[bytes, int] = {}
    rows, columns, values = array("i"), array("i"), array("f")
    for number, line in lines:
        cells = line.split(b"\t" if line.count(b"\t") == 2 else None)
        if len(cells) != 3 or not _NUMBER.fullmatch(cells[2]):
            raise MmsemError(f"{path}, line {number}: expected a word, a context and a number.")
        if cells[0] in words or len(words) != limit:
            rows.append(words.setdefault(cells[0], len(words)))
            columns.append(contexts.setdefault(cells[1], len(contexts)))
            values.append(float(cells[2]))
    return list(words), csr_array((np.array(values), (np.array(rows), np.array(columns))), (len(words), len(contexts)))


def _npz(path: Path, limit: int | None) -> tuple[list[str], Matrix]:
    try:
        with np.load(path) as arrays:
            words, vectors = arrays["words"].astype(str).tolist(), arrays["vectors"].astype(np.float32)
        return words[:limit], vectors.reshape(len(words), vectors.shape[1])[:limit]
    except (KeyError, ValueError, IndexError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise MmsemError(f"{path} must hold the arrays 'words' and 'vectors', one row per word ({error}).") from None


def write_vectors(path: Path, format_: str, words: list[str], table: Any, compress_like: Path) -> None:
    """`table` gives row ranges on demand, so it need not fit in memory."""
    if format_ == "npz":
        return _write_npz(path, words, table)
    spelt = _without_spaces(words, r"\s" if format_ != "glove" else r"[^\S ]|^ | $")
    with archives.compressing(path, compress_like.suffix) as file:
        if format_ in ("word2vec", "word2vec-binary", "fasttext"):
            file.write(b"%d %d\n" % tuple(table.shape))
        for rows in row_blocks(table):
            file.writelines(_records(format_, spelt[rows], table[rows]))
    return None


def _without_spaces(words: list[str], pattern: str) -> list[bytes]:
    """These formats end a word at white space. A no-break space stands in where _ would make two words equal."""
    space, taken, changed = re.compile(pattern, re.ASCII), set(words), 0
    spelt = []
    for word in words:
        if space.search(word):
            word = space.sub("\u00a0" if space.sub("_", word) in taken else "_", word)
            changed += 1
        spelt.append(word.encode())
    if changed:
        log.warning("%d words hold spaces, which this format cannot; they are joined with _.", changed)
    return spelt


def _records(format_: str, words: list[bytes], block: Matrix) -> Iterator[bytes]:
    import orjson
    from scipy.sparse import csr_array

    def decimals(values: np.ndarray) -> bytes:
        """The shortest digits that read back exactly, with commas between."""
        return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]

    if format_ == "sm":
        matrix = csr_array(block)
        for word, start, stop in zip(words, matrix.indptr, matrix.indptr[1:], strict=False):
            cells = zip(
                matrix.indices[start:stop].tolist(), decimals(matrix.data[start:stop]).split(b","), strict=False
            )
            yield b"".join(b"%b\t%d\t%b\n" % (word, *cell) for cell in cells) or word + b"\t0\t0\n"
        return
    gap = b"\t" if format_ == "dm" else b" "
    for word, row in zip(words, dense(block), strict=True):
        values = row.astype("<f4").tobytes() if format_ == "word2vec-binary" else decimals(row).replace(b",", gap)
        yield word + gap + values + b"\n"


def _write_npz(path: Path, words: list[str], table: Any) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("words.npy", "w", force_zip64=True) as member:
            np.save(member, np.array(words))
        with archive.open("vectors.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(
                member, {"descr": "<f4", "fortran_order": False, "shape": tuple(table.shape)}
            )
            for rows in row_blocks(table):
                member.write(dense(table[rows]).astype("<f4").tobytes())


def looks_like_vectors(path: Path) -> bool:
    try:
        return bool(read_vectors(path, max_words=3)[1].shape[1] > 1 or format_by_name(path))
    except MmsemError:
        return False
