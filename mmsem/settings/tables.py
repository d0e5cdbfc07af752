"""The options that overrule how a table is read."""

from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Literal

from mmsem.records import Record
from mmsem.settings.common import Settings
from mmsem.settings.options import reading_option, settings_class
from mmsem.settings.values import Names, OptionalFile, Parsed

ColumnList = Parsed[str | Iterable[str] | None, tuple[str, ...] | None]
Separator = Literal["auto", "tab", "comma", "semicolon", "bar", "colon", "space"]


@settings_class
class ReadsTables(Settings):
    _: KW_ONLY
    encoding: str = reading_option("auto", "The text encoding of tables, such as cp1250.", metavar="NAME")
    separator: Separator = reading_option("auto", "What stands between a table's cells.")
    quotes: Literal["auto", "yes", "no"] = reading_option(
        "auto", "Whether quotation marks wrap a table's cells, as in CSV."
    )
    sheet: str | None = reading_option(None, "The sheet of a workbook.", metavar="NAME")


@settings_class
class ReadsWordColumns(ReadsTables):
    _: KW_ONLY
    header: Literal["auto", "yes", "no"] = reading_option("auto", "Whether a table has a row of headings.")
    word_columns: ColumnList = reading_option(
        None, "The words' columns, by name or number.", metavar="LIST", parse=tuple
    )


@settings_class
class ReadsJudgements(ReadsWordColumns):
    _: KW_ONLY
    score_column: Names = reading_option((), "The ratings' column, by name or number. Repeatable.", metavar="NAME")
    rater_columns: ColumnList = reading_option(
        None, "Columns of ratings to average, such as 3-12.", metavar="LIST", parse=tuple
    )
    distances: bool | None = reading_option(
        None, "A higher rating means less alike. Default: as its heading or diagonal says."
    )
    repeats: Literal["auto", "average", "keep"] = reading_option("auto", "What to do with several rows for one pair.")
    class_column: str | None = reading_option(None, "Categories: the classes' column.", metavar="NAME")
    choice_column: str | None = reading_option(None, "Triplets: the column that gives the choice.", metavar="NAME")
    choice: Literal["auto", "odd", "closest"] = reading_option(
        "auto", "Triplets: people picked the odd one out, or the closest to the first."
    )
    item_names: OptionalFile = reading_option(
        None, "If the judgements only number their items: a file with their names, one a line, from item 0."
    )

    def recorded(self) -> Record:
        """One score column is recorded as text, so that runs still join with those of earlier versions."""
        record = super().recorded()
        if len(self.score_column) <= 1:
            record["score_column"] = next(iter(self.score_column), None)
        return record


@settings_class
class ReadsBenchmarks(ReadsJudgements):
    _: KW_ONLY
    kind: Literal["auto", "pairs", "matrix", "categories", "relations", "norms", "triplets"] = reading_option(
        "auto", "The kind of judgements."
    )


@settings_class
class ReadsTerms(ReadsJudgements):
    """For files that may be word lists or benchmarks, of which only the words are wanted."""

    _: KW_ONLY
    kind: Literal["auto", "list", "pairs", "matrix", "categories", "relations", "norms", "triplets"] = reading_option(
        "auto", "What the files of words hold."
    )


def own_options(mixin: type[Settings]) -> list[str]:
    """The names of the options that a class adds to those of every command."""
    shared = {setting.name for setting in Settings.declared()}
    return [setting.name for setting in mixin.declared() if setting.name not in shared]
