"""`import` and `export`: word vectors from and to other tools."""

from collections import Counter
from pathlib import Path

from mmsem.artifacts.job import Job
from mmsem.artifacts.spaces import SpaceFile, open_space
from mmsem.artifacts.vectors import VectorsFile, write_vectors
from mmsem.datasets.tables import ListOptions, read_word_list
from mmsem.datasets.vectors import reading, recognition, writing
from mmsem.datasets.vectors.options import VectorOptions
from mmsem.errors import MmsemError, some
from mmsem.lemmas import check_language
from mmsem.lexicon import Lexicon
from mmsem.matrices import is_sparse
from mmsem.records import from_record
from mmsem.runtime import files
from mmsem.runtime.progress import log
from mmsem.semantics.queries import present_words
from mmsem.settings.api import command
from mmsem.settings.exchange import Export, Import
from mmsem.space import Space

MAX_DENSIFIED_VALUES = 2**28  # As text, this many zeros take a gigabyte.


@command(Import)
def import_vectors(settings: Import) -> Path:
    """Returns the path of the vectors artifact."""
    with reading.open_vectors(settings.file, from_record(VectorOptions, vars(settings))) as opened:
        settings = settings.for_format(opened.value.format)
        job = Job.start(settings.output, VectorsFile, settings, [settings.file])
        if job.current():
            return job.keep()
        check_language(settings.lemmatize)
        words, vectors = job.output.noted(opened).read()
    repeated = [word for word, times in Counter(words).items() if times > 1]
    if repeated:
        message = "%s repeats %d words: %s. Every row is kept, and look-up finds the first."
        log.warning(message, settings.file, len(repeated), some(repeated))
    return write_vectors(job, Space(Lexicon(words, settings.lemmatize), vectors))


@command(Export)
def export_vectors(settings: Export) -> Path:
    """Returns the output's path."""
    source = open_space(settings.space)
    output = settings.output
    inputs = [source.path, settings.words] if settings.words else [source.path]
    files.prepare_output(output, inputs)
    format_ = (writing.format_by_name(output) or "word2vec") if settings.format == "auto" else settings.format
    space = _listed_words(source, _word_list(settings.words, settings)) if settings.words else _all_words(source)
    rows, columns = space.vectors.shape
    if is_sparse(space.vectors) and format_ != "sm" and rows * columns > MAX_DENSIFIED_VALUES:
        raise MmsemError(
            f"{source.path} is sparse, with {columns:,} columns: too many to write out in full. "
            "Run `mmsem reduce` first, restrict it with --words, or use --format sm."
        )

    def is_export(path: Path) -> bool:
        # An export of a few round numbers looks like ratings, and is known only by being this very export.
        return recognition.is_replaceable(path) or writing.is_written_already(path, format_, space.words, space.vectors)

    files.prepare_replaceable(output, inputs, "clearly a vector file", is_export, force=settings.force)
    with files.atomic(output) as path:
        writing.write_vectors(path, format_, space.words, space.vectors, compress_like=output)
    log.info("Wrote %s: %d words, %d columns.", output, rows, columns)
    return output


def _all_words(source: SpaceFile) -> Space:
    return source.space_on_disk() if isinstance(source, VectorsFile) else source.space()


def _word_list(path: Path, settings: Export) -> list[str]:
    options = ListOptions(
        settings.encoding, settings.separator, settings.sheet, settings.header, settings.column, quotes=settings.quotes
    )
    return read_word_list(path, options).logged()


def _listed_words(source: SpaceFile, words: list[str]) -> Space:
    """Those that have vectors, in the list's order and spelling."""
    listed = list(dict.fromkeys(words))
    space = source.space()
    present, rows = present_words(space, listed, str(source.path))
    return Space(Lexicon(present), space.vectors[rows])
