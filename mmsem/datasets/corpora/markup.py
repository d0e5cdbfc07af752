"""Corpus formats with markup, turned into plain text: one line per paragraph or tagged sentence."""

import json
from collections.abc import Iterable, Iterator

from mmsem.datasets.corpora.layout import Layout
from mmsem.datasets.corpora.lines import DOCUMENT_BREAK, NumberedLines, numbered_lines
from mmsem.datasets.corpora.reading import CorpusReading
from mmsem.datasets.corpora.tagged import tagged_text
from mmsem.datasets.corpora.wiki_markup import without_wiki_markup
from mmsem.errors import MmsemError, some

_MIN_BLOCK_CHARACTERS = 2**18  # Pieces are as short as a word, and the tokeniser is fast only on long blocks.
_MAX_BLOCK_BYTES = 2**20  # A piece may be a whole book, and the tokeniser's buffer grows with the block.
_JSON = json.JSONDecoder(parse_int=float)  # Python refuses to make an int of thousands of digits, and none is used.


def strip(blocks: Iterator[bytes], layout: Layout, name: str, reading: CorpusReading) -> Iterator[bytes]:
    """The UTF-8 blocks of the file `name`, without their markup."""
    if layout.format == "text":
        return blocks
    lines = numbered_lines(blocks, name)
    return in_blocks(_text_pieces(lines, layout, name, reading))


def in_blocks(pieces: Iterable[str]) -> Iterator[bytes]:
    pending: list[str] = []
    characters = 0
    for piece in pieces:
        pending.append(piece)
        characters += len(piece)
        if characters > _MIN_BLOCK_CHARACTERS:
            yield from _cut("".join(pending))
            pending = []
            characters = 0
    yield from _cut("".join(pending))


def _cut(text: str) -> Iterator[bytes]:
    data = text.encode("utf-8", "replace")
    for start in range(0, len(data), _MAX_BLOCK_BYTES):
        yield data[start : start + _MAX_BLOCK_BYTES]


def _text_pieces(lines: NumberedLines, layout: Layout, name: str, reading: CorpusReading) -> Iterator[str]:
    if layout.tagging:
        return tagged_text(lines, name, layout.tagging, reading)
    match layout.format:
        case "wikiextractor":
            return _wikiextractor(lines)
        case "leipzig":
            return _leipzig(lines, name)
        case "jsonl":
            documents = _jsonl(lines, name, reading.text_field)
            return map(without_wiki_markup, documents) if layout.has_wiki_markup else documents
    raise ValueError(f"Unknown corpus format: {layout.format}")


def _wikiextractor(lines: NumberedLines) -> Iterator[str]:
    for _, line in lines:
        if line.startswith(("<doc ", "<doc>", "</doc>")):
            yield DOCUMENT_BREAK
            line = line.partition(">")[2] if line.endswith("</doc>") else ""  # A whole document may be on one line.
        yield without_wiki_markup(line) + "\n"


def _leipzig(lines: NumberedLines, name: str) -> Iterator[str]:
    for number, line in lines:
        label, _, sentence = line.partition("\t")
        if line.strip() and not label.strip().isdecimal():
            raise MmsemError(
                f"{name}, line {number}: it does not start with a number and a tab, as numbered sentences do. "
                "Mend or remove the line, or read the file with --format text."
            )
        yield sentence + "\n"


def _jsonl(lines: NumberedLines, name: str, text_field: str) -> Iterator[str]:
    for number, line in lines:
        if line.strip():
            yield _record_text(line, f"{name}, line {number}", text_field) + DOCUMENT_BREAK


def _record_text(line: str, place: str, text_field: str) -> str:
    try:
        record = _JSON.decode(line)
    except ValueError, RecursionError:
        record = None
    if not isinstance(record, dict):
        raise MmsemError(f"{place}: not a whole JSON object. Mend the line, or read the file with --format text.")
    if text_field in record and isinstance(record[text_field], str | None):
        return record[text_field] or ""
    fields = [field for field, value in record.items() if isinstance(value, str)]
    raise MmsemError(
        f"{place}: no text in '{text_field}'. Name the field with --text-field; this record has text in "
        f"{some(fields) or 'none'}."
    )
