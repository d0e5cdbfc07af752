"""The one pass over a corpus's text: tasks tokenise shards into spools, and their types are merged."""

import functools
import itertools
import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mmsem.datasets.corpora.blocks import read_shard
from mmsem.datasets.corpora.layout import Layout
from mmsem.datasets.corpora.lines import DOCUMENT_END
from mmsem.datasets.corpora.reading import CorpusReading
from mmsem.datasets.corpora.shards import Shard, is_pipe, plan_shards
from mmsem.datasets.corpora.survey import Survey
from mmsem.runtime.execution import Workers
from mmsem.runtime.progress import log, progress
from mmsem.text.spools import Spool
from mmsem.text.tokens import MAX_TOKEN_BYTES, Scanner
from mmsem.text.type_table import TypeTable

MAX_SHARD_BYTES = 2**26  # Bounds the table of types that a task builds and sends back.
_MIN_SHARD_BYTES = 2**20  # Below this, merging a task's types costs more than sharing the work saves.
_SHARDS_PER_WORKER = 2  # So that a worker that finishes early finds more to do.
_BATCHES_PER_SHARD = 8  # Whole files may be compressed, and then hold several times their size in text.
_TYPES_PER_ROOT_BYTE = 40  # As in English Wikipedia.
_MOST_EXPECTED_TYPES = 10**6  # A guess must not take much memory.


@dataclass(frozen=True)
class ScannedCorpus:
    """The corpus as types, which are distinct spellings. Type 0 is the boundary."""

    spools: list[Spool]  # In corpus order.
    spellings: list[str]  # Each type, as it is written.
    counts: np.ndarray  # Each type's tokens.
    survey: Survey

    @property
    def tokens(self) -> int:
        return int(self.counts[1:].sum())


@dataclass(frozen=True)
class _Part:
    """What a task reports of one spool."""

    path: Path
    types: bytes  # One to a line, in the order of their ids.
    counts: np.ndarray
    files: list[tuple[str, Layout]]  # Those that start in it.
    too_long: int  # Tokens skipped.


def scan_corpus(
    paths: Sequence[Path], reading: CorpusReading, boundary: str, pool: Workers, scratch: Path
) -> ScannedCorpus:
    """Tokenise the files into spools in `scratch`."""
    shard_bytes = _shard_bytes(paths, pool.width())
    shards = [shard for path in paths for shard in plan_shards(path, reading, shard_bytes)]
    batches = list(_batches(shards, shard_bytes // _BATCHES_PER_SHARD))
    scan = functools.partial(_scan_batch, reading=reading, boundary=boundary, scratch=scratch)
    return _merge(_run(scan, batches, pool), _expected_types(shards))


def _expected_types(shards: list[Shard]) -> int:
    """By Heaps' law. A table that is large enough from the start never has to hash its types again."""
    size = sum(shard.size for shard in shards)
    return min(_MOST_EXPECTED_TYPES, _TYPES_PER_ROOT_BYTE * math.isqrt(size))


def _shard_bytes(paths: Sequence[Path], workers: int) -> int:
    corpus_bytes = sum(path.stat().st_size for path in paths)
    even_share = corpus_bytes // (_SHARDS_PER_WORKER * workers) + 1
    return min(MAX_SHARD_BYTES, max(_MIN_SHARD_BYTES, even_share))


def _batches(shards: list[Shard], batch_bytes: int) -> Iterator[list[Shard]]:
    """Small files share a task, so that a folder of thousands costs no more than one large file. A pipe is alone."""
    batch: list[Shard] = []
    filled = 0
    for shard in shards:
        alone = is_pipe(shard.path)
        if batch and (alone or filled >= batch_bytes):
            yield batch
            batch = []
            filled = 0
        batch.append(shard)
        filled += batch_bytes if alone else shard.size
    if batch:
        yield batch


def _run(scan: Callable[[list[Shard]], list[_Part]], batches: list[list[Shard]], pool: Workers) -> Iterator[_Part]:
    """The parts in corpus order. Workers scan files, but only this process can read its pipes."""
    from_workers = pool.map(scan, [batch for batch in batches if not is_pipe(batch[0].path)])
    for batch in progress(batches, "Reading", len(batches)):
        if is_pipe(batch[0].path):
            yield from scan(batch)
        else:
            yield from next(from_workers)


def _merge(parts: Iterable[_Part], expected_types: int) -> ScannedCorpus:
    table = TypeTable(expected_types)
    spools = []
    counts = np.zeros(1, np.int64)
    files = []
    too_long = 0
    for part in parts:
        types = table.add_lines(part.types)
        spools.append(Spool(part.path, types))
        counts = np.pad(counts, (0, len(table) - len(counts)))
        counts[types] += part.counts
        files += part.files
        too_long += part.too_long
    if too_long:
        log.warning("Skipped %d tokens longer than %d bytes.", too_long, MAX_TOKEN_BYTES)
    return ScannedCorpus(spools, table.spellings(), counts, Survey(files))


def _scan_batch(shards: list[Shard], reading: CorpusReading, boundary: str, scratch: Path) -> list[_Part]:
    """A task: tokenise shards into one spool, or into several where tagged and plain files alternate."""
    writers: list[_SpoolWriter] = []
    for shard in shards:
        with read_shard(shard, reading) as (layout, blocks):
            tagged = bool(layout and layout.tagging)
            if not writers or writers[-1].tagged != tagged:
                tokenizer = "whitespace" if tagged else reading.tokenizer
                scanner = Scanner(tokenizer, boundary, 0 if writers else _expected_types(shards))
                writers.append(_SpoolWriter(scratch, scanner, tagged))
            if shard.opens_file:  # No window reaches from one file into the next.
                blocks = itertools.chain([DOCUMENT_END.encode()], blocks)
            if shard.opens_file and layout:
                writers[-1].files.append((shard.name, layout))
            if is_pipe(shard.path) and layout:  # No preview could say so.
                log.info("%s: %s", shard, Survey([(shard.name, layout)]).describe(reading))
            writers[-1].append(blocks)
    return [writer.part() for writer in writers]


class _SpoolWriter:
    def __init__(self, scratch: Path, scanner: Scanner, tagged: bool) -> None:
        self.tagged = tagged
        self.files: list[tuple[str, Layout]] = []
        self._scanner = scanner
        self._path = scratch / uuid.uuid4().hex  # A retried task never meets a dead worker's file.

    def append(self, blocks: Iterable[bytes]) -> None:
        with self._path.open("ab") as file:
            for ids in self._scanner.scan(blocks):
                file.write(ids.data)

    def part(self) -> _Part:
        table = self._scanner.types
        return _Part(self._path, table.lines(), table.counts, self.files, self._scanner.too_long)
