"""The settings of `info`."""

from dataclasses import KW_ONLY
from typing import Literal, Self

from mmsem.settings.exchange import ReadsVectors
from mmsem.settings.options import argument, option, reading_option, settings_class
from mmsem.settings.photos import ReadsDatasets
from mmsem.settings.tables import ReadsBenchmarks, ReadsTables, own_options
from mmsem.settings.text import ReadsCorpora
from mmsem.settings.values import File

# The options that apply to a file, by what it is for.
_OPTIONS = {
    "corpus": own_options(ReadsCorpora),
    "photos": own_options(ReadsDatasets),
    "benchmark": own_options(ReadsBenchmarks),
    "vectors": own_options(ReadsVectors),
    "list": [*own_options(ReadsTables), "header", "column"],
}
_READING_OPTIONS = {name for names in _OPTIONS.values() for name in names}


@settings_class
class Info(ReadsBenchmarks, ReadsDatasets, ReadsCorpora, ReadsVectors):
    """Show how a file would be read, or what an .h5 file holds.

    Use it to check your columns, labels and encoding before a long run. It takes the same options for reading as the
    command that will use the file.
    """

    command = "info"
    example = "ratings.csv"

    file: File = argument(
        "FILE", "A text, a photo data set, judgements, word vectors, a word list, or any .h5 file of mmsem's."
    )
    _: KW_ONLY
    read_as: Literal["auto", "corpus", "photos", "benchmark", "vectors", "list"] = option(
        "auto", "What the file is for, if that is guessed wrongly. benchmark means judgements."
    )
    format: str = reading_option(
        "auto", "A corpus's or a vector file's format, as for count or import.", metavar="NAME"
    )  # type: ignore[assignment]
    encoding: str = reading_option("auto", "The text encoding, such as cp1250.", metavar="NAME")
    column: str | None = reading_option(
        None, "A word list's column: its heading, or its number from 1.", metavar="NAME"
    )

    def implied_role(self) -> str | None:
        """What the caller says that the file is for: outright, or by options that suit nothing else."""
        if self.read_as != "auto":
            return self.read_as
        suited = [role for role, names in _OPTIONS.items() if self.given & _READING_OPTIONS <= set(names)]
        return suited[0] if len(suited) == 1 else None

    def for_artifact(self) -> Self:
        return self.without("read_as", *_READING_OPTIONS, because=f"{self.file} is an artifact")

    def for_role(self, role: str) -> Self:
        others = _READING_OPTIONS.difference(_OPTIONS[role])
        settings = self.without(*others, because=f"the file is read as {role}, which --read-as can change")
        if role not in ("corpus", "vectors"):
            return settings
        reader = ReadsCorpora if role == "corpus" else ReadsVectors
        [format_] = [setting for setting in reader.declared() if setting.name == "format"]
        return settings.changed(format=format_.checked(settings.format))
