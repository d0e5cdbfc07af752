"""The tokeniser that corpora and captions share: a compiled scan of UTF-8 bytes."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import regex

from mmsem.datasets.corpora.lines import DOCUMENT_END
from mmsem.runtime.compiled import inlined, kernel
from mmsem.text.type_table import PADDING, TypeTable, padded
from mmsem.words import INVISIBLE, fold_all

MAX_TOKEN_BYTES = 1000
_LOOKAHEAD = 12  # A token this near the end of a block may go on in the next: three characters of four bytes.
_LINE_ENDS = "\n\r\x85\u2028\u2029"
_CLASSIFIED_POINTS = 0x40000  # Only Unicode's first four planes hold letters.
_DECODABLE_POINTS = 2**21  # Any four bytes decode to less, valid or not.

# Classes of characters. The kernel uses the first two as its flag for being inside a word.
_SPACE = 0
_LETTER = 1
_MARK = 2  # Continues a word, but starts none.
_JOINER = 3  # Part of a word if a letter is on each side.
_STOP = 4  # A boundary unless a letter follows, as in 3.5.
_BREAK = 5  # Always a boundary.

_ONE = np.uint64(1)  # numba would make a float of a uint64 plus a plain 1.


def encode(texts: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The ids of all tokens, with a 0 after each text, and the spelling of each id."""
    scanner = Scanner(boundary="document")
    joined = "".join(text.replace(DOCUMENT_END, " ") + DOCUMENT_END for text in texts)
    ids = scanner.scan_whole(joined.encode("utf-8", "replace"))
    return ids, scanner.types.spellings()


def tokenize(texts: Sequence[str]) -> list[list[str]]:
    """Each text's folded words."""
    ids, spellings = encode(texts)
    words = np.array(fold_all(spellings), object)[ids].tolist()
    ends = np.flatnonzero(ids == 0).tolist()
    return [words[previous_end + 1 : end] for previous_end, end in itertools.pairwise([-1, *ends])]


def words_in(text: str) -> list[str]:
    """One text's words, as they are written."""
    ids, spellings = encode([text])
    return [spellings[id_] for id_ in ids.tolist() if id_]


class Scanner:
    """Turns UTF-8 text into ids in a table of word types. Id 0 is a boundary."""

    def __init__(self, tokenizer: str = "unicode", boundary: str = "line", expected_types: int = 0) -> None:
        self.types = TypeTable(expected_types)
        self.too_long = 0  # Tokens skipped for having more than MAX_TOKEN_BYTES.
        self._classes = _character_classes(tokenizer, boundary)
        self._edge_buffer = np.empty(0, np.uint32)

    def scan(self, blocks: Iterable[bytes]) -> Iterator[np.ndarray]:
        """The ids of a text that comes in blocks, cut anywhere."""
        carried = b""
        for block in blocks:
            text = carried + block
            data = padded(text)
            edges = self._edges(data)
            finished, carry_from = _finished_tokens(edges, len(text))
            carried = text[carry_from:]
            yield self._ids(data, edges[:finished])
        yield self.scan_whole(carried)

    def scan_whole(self, text: bytes) -> np.ndarray:
        """The ids of a text that nothing follows."""
        data = padded(text)
        return self._ids(data, self._edges(data))

    def _edges(self, data: np.ndarray) -> np.ndarray:
        """(tokens, 2): each token's start and end. The next call overwrites them."""
        most_edges = 2 * len(data)  # Every byte may be a boundary.
        if len(self._edge_buffer) < most_edges:
            self._edge_buffer = np.empty(most_edges + len(data), np.uint32)  # With room for a longer block.
        size = _find_edges(data, self._classes, self._edge_buffer)
        return self._edge_buffer[:size].reshape(-1, 2)

    def _ids(self, data: np.ndarray, edges: np.ndarray) -> np.ndarray:
        ids = self.types.add(data, edges, MAX_TOKEN_BYTES)
        self.too_long += len(edges) - len(ids)
        return ids


def _finished_tokens(edges: np.ndarray, length: int) -> tuple[int, int]:
    """How many of a block's tokens the next block cannot change, and the offset from which to scan again."""
    settled = max(0, length - _LOOKAHEAD)
    finished = int(np.searchsorted(edges.ravel(), np.uint32(settled))) // 2
    carry_from = settled
    if finished < len(edges):
        carry_from = min(settled, int(edges[finished, 0]))
    # Of a token past the limit, only enough is carried over for it to stay past the limit.
    return finished, max(carry_from, settled - 2 * MAX_TOKEN_BYTES)


@functools.cache
def _character_classes(tokenizer: str, boundary: str) -> np.ndarray:
    """The class of each code point."""
    characters = np.arange(_CLASSIFIED_POINTS, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    classes = np.full(_DECODABLE_POINTS, _SPACE, np.uint8)
    for pattern, class_ in _class_patterns(tokenizer, boundary).items():
        for run in regex.finditer(pattern + "+", characters):
            classes[run.start() : run.end()] = class_
    return classes


def _class_patterns(tokenizer: str, boundary: str) -> dict[str, int]:
    """The characters of each class. A later pattern overrides an earlier one."""
    if tokenizer == "whitespace":
        patterns = {r"[^\s\p{Cc}\u200b]": _LETTER}
    else:
        patterns = {r"[\p{L}\p{N}]": _LETTER, r"[\p{M}\u200c\u200d]": _MARK, r"['’ʼ_\-‐‑]": _JOINER}
        if boundary == "sentence":
            patterns[r"\p{Sentence_Terminal}"] = _BREAK
            patterns[r"[.!?]"] = _STOP
    patterns[f"[{INVISIBLE}]"] = _MARK
    breaks = DOCUMENT_END
    if boundary != "document":
        breaks += _LINE_ENDS
    patterns[f"[{breaks}]"] = _BREAK
    return patterns


@kernel
def _find_edges(data: np.ndarray, classes: np.ndarray, out: np.ndarray) -> np.int64:
    """Fill `out` with each token's start and end, and return how many edges that is. A boundary is an empty token."""
    end = np.uint64(len(data) - PADDING + 1)  # The first space of the padding ends the last word.
    offset = np.uint64(0)
    size = np.uint64(0)
    was_in_word = np.uint64(0)
    while offset < end:
        # Most characters are ASCII letters or spaces: one byte, whose class says whether it is in a word.
        in_word = np.uint64(classes[data[offset]])
        width = _ONE
        if (data[offset] >> 7) | (in_word >> _ONE):  # One test for both: not ASCII, or of another class.
            point, width = _decode(data, offset)
            class_ = classes[point]
            next_point, _ = _decode(data, min(offset + width, end))
            letter_follows = classes[next_point] == _LETTER
            if class_ == _BREAK or (class_ == _STOP and not letter_follows):
                out[size : size + np.uint64(3)] = offset  # The end of any open word, and the boundary's two edges.
                size += was_in_word + np.uint64(2)
                was_in_word = np.uint64(0)
            if class_ == _MARK or (class_ == _JOINER and letter_follows):
                in_word = was_in_word
            else:
                in_word = np.uint64(class_ == _LETTER)
        # Without a branch, as word ends are too irregular to predict: every offset is written, and an edge is kept.
        out[size] = offset
        size += in_word ^ was_in_word
        was_in_word = in_word
        offset += width
    if was_in_word:  # A character cut short took in the padding's first space.
        out[size] = end - _ONE
    return np.int64(size + was_in_word)


@inlined
def _decode(data: np.ndarray, offset: np.uint64) -> tuple[np.int64, np.uint64]:
    """The code point at a byte offset, and its width in bytes."""
    lead = np.int64(data[offset])
    if lead < 0b1000_0000:
        return lead, _ONE
    if lead < 0b1100_0000:  # A stray continuation byte.
        return np.int64(ord(" ")), _ONE
    width = 2 + int(lead >= 0b1110_0000) + int(lead >= 0b1111_0000)
    point = lead & (0b0111_1111 >> width)
    for byte in range(1, width):
        point = (point << 6) | (data[offset + np.uint64(byte)] & 0b0011_1111)
    return point, np.uint64(width)
