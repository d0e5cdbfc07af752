"""`count`: a corpus becomes a sparse matrix of co-occurrence counts."""

import dataclasses
import re
from pathlib import Path
from typing import TYPE_CHECKING

from mmsem.artifacts.counts import CountsFile, write_counts
from mmsem.artifacts.job import Job
from mmsem.datasets.corpora.layout import RECORD_FORMATS
from mmsem.datasets.corpora.preview import survey_corpus
from mmsem.datasets.corpora.reading import CorpusReading
from mmsem.datasets.corpora.shards import corpus_files
from mmsem.datasets.corpora.survey import Survey
from mmsem.datasets.encodings import codec_named
from mmsem.datasets.tables import ListOptions, read_word_list
from mmsem.errors import MmsemError, UsageError, some
from mmsem.lemmas import check_language
from mmsem.records import from_record
from mmsem.runtime import allowance, files
from mmsem.runtime.execution import Workers, workers
from mmsem.runtime.progress import log
from mmsem.settings.api import command
from mmsem.settings.text import Count
from mmsem.text.rules import VocabularyRule, Window
from mmsem.text.stop_words import english_stop_words
from mmsem.words import fold, without_sense

if TYPE_CHECKING:
    from mmsem.text.counting import PreparedCorpus

# The reader of lists names these in its messages. Here --encoding is the corpus's, and the lists' are --list-*.
_TABLE_FLAG = re.compile(r"--(encoding|separator|quotes|sheet|header|column)\b")


@command(Count)
def count(settings: Count) -> Path:
    """Returns the path of the counts artifact."""
    codec_named(settings.encoding)  # An unknown one is refused before any work.
    check_language(settings.lemmatize)
    memory = allowance.memory(settings.memory)
    paths = corpus_files(settings.corpus)
    preview = survey_corpus(paths, _reading(settings))
    settings = _applicable_to(preview, settings)
    built_in_stop_words = english_stop_words() if settings.stop_words == "english" else []
    job = Job.start(settings.output, CountsFile, settings, paths, data=built_in_stop_words)
    if job.current():
        return job.keep()
    if preview.files:
        log.info("%s", preview.reading(settings.corpus, _reading(settings)))
    rule = _vocabulary_rule(settings, job, built_in_stop_words)
    from mmsem.text.counting import count_corpus

    window = from_record(Window, vars(settings) | {"size": settings.window})
    with workers(settings.scheduler) as pool, files.scratch(job.path) as scratch:
        corpus = _read_corpus(paths, preview, settings, rule, job, pool, scratch)
        counts = count_corpus(corpus, window, pool=pool, scratch=scratch, memory=memory)
        return write_counts(job, counts, rule)


def _read_corpus(
    paths: list[Path],
    preview: Survey,
    settings: Count,
    rule: VocabularyRule,
    job: Job[CountsFile],
    pool: Workers,
    scratch: Path,
) -> PreparedCorpus:
    """Only once every file has been opened is it known how all were read, and which options applied."""
    from mmsem.text.counting import prepare_corpus
    from mmsem.text.scanning import scan_corpus

    scanned = scan_corpus(paths, _reading(settings), settings.boundary, pool, scratch)
    if not scanned.tokens:
        raise _empty_corpus(scanned.survey, settings)
    settings = _applicable_to(scanned.survey, settings)
    reading = scanned.survey.reading(settings.corpus, _reading(settings))
    job.output.readings.insert(0, reading)
    if preview.unopened and len(scanned.survey.files) > 1:
        log.info("%s", reading)
    rule = dataclasses.replace(rule, quotas=settings.quotas or {})
    return prepare_corpus(scanned, rule, scratch, suffixes=_reading(settings).pos_suffix)


def _reading(settings: Count) -> CorpusReading:
    needs_suffixes = settings.pos_suffix or bool(settings.quotas)  # A word's quota is told from its suffix.
    return from_record(CorpusReading, vars(settings) | {"pos_suffix": needs_suffixes})


def _applicable_to(survey: Survey, settings: Count) -> Count:
    """Without the options that no file of the corpus has a use for."""
    if survey.unopened or not survey.files:
        return settings
    formats = {layout.format for layout in survey.layouts}
    taggings = [layout.tagging for layout in survey.layouts]
    has_tags = [bool(tagging and tagging.has_tags) for tagging in taggings]
    if formats.isdisjoint(RECORD_FORMATS):
        settings = settings.without("text_field", because="the corpus is neither JSON Lines nor Parquet")
    if formats == {"parquet"}:
        settings = settings.without("encoding", "encoding_errors", because="Parquet is always UTF-8")
    if not any(taggings):
        settings = settings.without("columns", because="no file is CoNLL-U or vertical (see --format)")
    if not any(has_tags):
        settings = settings.without("pos", "pos_suffix", "quotas", because="the corpus has no part-of-speech tags")
    if all(taggings):
        settings = settings.without("tokenizer", because="a tagged corpus is tokenised already")
    elif settings.tokenizer == "whitespace" and settings.boundary == "sentence":
        settings = settings.without("boundary", because="--tokenizer whitespace finds no sentence ends")
    _check_suffixes(settings, all_have_tags=all(has_tags))
    return settings


def _check_suffixes(settings: Count, *, all_have_tags: bool) -> None:
    if (settings.pos_suffix or settings.quotas) and not all_have_tags:
        raise UsageError("--quotas and --pos-suffix need tags in every file, and some files of the corpus have none.")
    left_out = [pos for pos in settings.quotas or {} if pos not in settings.pos and "all" not in settings.pos]
    if left_out:
        raise UsageError(f"--quotas has places for {', '.join(left_out)}, which --pos leaves out. Add it to --pos.")


def _empty_corpus(survey: Survey, settings: Count) -> MmsemError:
    names = some([str(path) for path in settings.corpus])
    if any(layout.tagging for layout in survey.layouts):
        return MmsemError(
            f"No word in {names} has a tag of the classes {','.join(settings.pos)}. "
            "Name its columns with --columns, or use --pos all if its tag set is not known."
        )
    return MmsemError(f"The corpus is empty: there are no words in {names}.")


def _vocabulary_rule(settings: Count, job: Job[CountsFile], built_in_stop_words: list[str]) -> VocabularyRule:
    listed = _folded_words(settings.targets, settings, job) if settings.targets else ()
    words_of_senses = filter(None, map(without_sense, listed))  # A text has bat, and not bat1.
    targets = tuple(dict.fromkeys([*listed, *words_of_senses]))
    stop_words = frozenset(built_in_stop_words)
    if isinstance(settings.stop_words, Path):
        stop_words = frozenset(_folded_words(settings.stop_words, settings, job))
    return VocabularyRule(
        contexts=settings.contexts,
        max_words=settings.max_words,
        min_count=settings.min_count,
        language=settings.lemmatize,
        quotas=settings.quotas or {},
        targets=targets,
        stop_words=stop_words,
    )


def _folded_words(path: Path, settings: Count, job: Job[CountsFile]) -> tuple[str, ...]:
    """The distinct words of a list, in its order."""
    options = ListOptions(
        encoding=settings.list_encoding,
        separator=settings.list_separator,
        quotes=settings.list_quotes,
        sheet=settings.list_sheet,
        header=settings.list_header,
        column=settings.list_column,
    )
    try:
        words = job.output.noted(read_word_list(path, options))
    except MmsemError as error:
        raise type(error)(_TABLE_FLAG.sub(r"--list-\1", str(error))) from None
    return tuple(dict.fromkeys(fold(word, settings.lemmatize) for word in words))
