"""The settings of `count`."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY
from pathlib import Path
from typing import Literal, Self

from mmsem.errors import UsageError
from mmsem.settings.common import (
    OUTPUT_HELP,
    OnCluster,
    Seeded,
    Settings,
)
from mmsem.settings.options import argument, in_group, option, reading_option, running_option, settings_class
from mmsem.settings.tables import Separator
from mmsem.settings.values import CorpusInputs, File, Names, OptionalFile, OptionalNames, Parsed, PathLike

_PARTS_OF_SPEECH = {"n", "v", "j", "r"}
_LIST_OPTIONS = ("list_encoding", "list_separator", "list_quotes", "list_sheet", "list_header", "list_column")
Choice = Literal["auto", "yes", "no"]
_vocabulary_option = in_group("Which words get vectors")
_context_option = in_group("What counts as a word's context")


def _parts_of_speech(items: list[str]) -> tuple[str, ...]:
    wanted = tuple(item.lower() for item in items)
    if not wanted or not set(wanted) <= {*_PARTS_OF_SPEECH, "all"}:
        raise UsageError(f"--pos takes n, v, j and r with commas between, or all; not {','.join(items)!r}.")
    return ("all",) if "all" in wanted else wanted


def _quotas(items: list[str]) -> dict[str, int]:
    quotas = {}
    for item in items:
        match = re.fullmatch(r"(\w) *= *(\d{1,18})", item)
        if not match or match[1] not in _PARTS_OF_SPEECH:
            raise UsageError(f"--quotas takes a list such as n=20000,v=5000,j=5000, not {','.join(items)!r}.")
        quotas[match[1]] = int(match[2])
    return quotas


def _columns(items: list[str]) -> tuple[str, ...]:
    names = tuple(item.lower() for item in items)
    if "pos" not in names or not {"word", "lemma", "lempos"} & set(names):
        raise UsageError("--columns must name pos, and word or lemma, as in word,pos,lemma.")
    return names


@settings_class
class ReadsCorpora(Settings):
    """The options that overrule how a corpus is read."""

    _: KW_ONLY
    format: Literal["auto", "text", "wikiextractor", "jsonl", "parquet", "leipzig", "conllu", "vertical"] = (
        reading_option("auto", "The corpus format; auto tells it from each file's first lines.")
    )
    encoding: str = reading_option("utf-8", "The corpus's text encoding.", metavar="NAME")
    encoding_errors: Literal["strict", "replace", "ignore"] = reading_option(
        "strict", "What to do with bytes that are not in that encoding."
    )
    text_field: str = reading_option("text", "JSON Lines and Parquet: the field that holds the text.", metavar="NAME")
    columns: OptionalNames = reading_option(
        None, "Tagged text: the columns, such as word,pos,lemma or id,word,-,pos.", metavar="LIST", parse=_columns
    )
    pos: Names = reading_option(
        "n,v,j",
        "Tagged text: keep these of nouns, verbs, adjectives and adverbs (n, v, j, r), or all.",
        metavar="LIST",
        parse=_parts_of_speech,
    )
    pos_suffix: bool = reading_option(False, "Tagged text: keep the noun dog-n apart from the verb dog-v.")
    tokenizer: Literal["unicode", "whitespace"] = reading_option(
        "unicode", "How to find the words. whitespace suits text that is split into words already."
    )
    lemmatize: str = option(
        "none", "Count dogs as dog, and ran as run. Give the text's language, such as en or de.", metavar="LANG"
    )


@settings_class
class Count(ReadsCorpora, Seeded, OnCluster):
    """Make word vectors from text, by counting which words occur together.

    Words with similar meanings have similar words around them, so their counts are alike. Give the output to `study` or
    `mix`, or shorten its vectors with `reduce`.
    """

    command = "count"
    example = "wikipedia/ --lemmatize en --stop-words english -o text.h5"

    corpus: CorpusInputs = argument(
        "CORPUS", "Text files or folders, which may be compressed; or - for standard input."
    )
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    memory: str | None = running_option(
        None,
        "Use about this much memory, such as 2G. Default: what this job is allowed.",
        affects=False,
        metavar="SIZE",
    )
    window: int = _context_option(10, "A word's context is this many words on each side.", least=1, most=1000)
    decay: Literal["none", "linear"] = _context_option("linear", "With linear, nearer words count for more.")
    subsample: Literal["auto"] | float = _context_option(
        "auto",
        "Skip some occurrences of words that make up more than this share of the text. 0 skips none. auto is 0.0001, "
        "but spares small corpora.",
        most=1,
    )
    boundary: Literal["sentence", "line", "document"] = _context_option(
        "line", "A context never crosses the end of this. In tagged text, a line means a sentence."
    )
    contexts: int = _context_option(40_000, "Only this many of the most frequent words count as context.", least=1)
    min_count: int = _vocabulary_option(10, "Leave out words that occur fewer times.", least=1)
    max_words: int = _vocabulary_option(
        100_000, "Give vectors to at most this many of the most frequent words.", least=1
    )
    targets: OptionalFile = option(
        None, "A list of words and phrases, such as your stimuli, that get vectors however rare they are."
    )
    stop_words: Parsed[PathLike, Literal["english", "none"] | Path] = option(
        "none", "Remove these words before counting: the built-in English list of function words, or your own."
    )
    weighting: Literal["lmi", "ppmi", "none"] = _context_option(
        "ppmi",
        "How counts become strengths of association. ppmi is positive pointwise mutual information, and lmi is that "
        "times the count.",
    )
    smoothing: float = _context_option(
        0.75, "With ppmi, a power below 1 keeps rare contexts from counting for too much.", most=1
    )
    quotas: Parsed[str | Mapping[str, int] | None, Mapping[str, int] | None] = _vocabulary_option(
        None,
        "Tagged text: how many words to keep of each part of speech, such as n=20000,v=5000,j=5000.",
        metavar="LIST",
        parse=_quotas,
    )
    list_encoding: str = reading_option(
        "auto", "The text encoding of the lists of targets and stop words.", metavar="NAME"
    )
    list_separator: Separator = reading_option("auto", "What stands between the cells of those lists.")
    list_quotes: Choice = reading_option("auto", "Whether quotation marks wrap their cells, as in CSV.")
    list_sheet: str | None = reading_option(None, "Their sheet, in a workbook.", metavar="NAME")
    list_header: Choice = reading_option("auto", "Whether their first line is a heading.")
    list_column: str | None = reading_option(
        None, "Their column of words: a heading, or a number from 1.", metavar="COLUMN"
    )

    def applicable(self) -> Self:
        settings = self
        if self.weighting != "ppmi":
            settings = settings.without("smoothing", because=f"--weighting is {self.weighting}")
        if not self.targets and not isinstance(self.stop_words, Path):
            settings = settings.without(*_LIST_OPTIONS, because="neither --targets nor --stop-words names a file")
        return settings
