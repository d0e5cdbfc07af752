"""The settings of the commands that bring data in, or hand vectors to other tools."""

from dataclasses import KW_ONLY
from pathlib import Path
from typing import Literal, Self

from mmsem.settings.common import MAX_SEED, OUTPUT_HELP, Settings, Stage
from mmsem.settings.options import argument, option, reading_option, running_option, settings_class
from mmsem.settings.photos import Encode
from mmsem.settings.tables import ReadsTables, Separator
from mmsem.settings.values import File, Names, OptionalFile

VectorFormat = Literal["auto", "word2vec", "word2vec-binary", "glove", "fasttext", "dm", "sm", "npz"]
_Choice = Literal["auto", "yes", "no"]

_TABLE_OPTIONS = ("header", "quotes", "decimal", "word_column")
_UNUSED_BY_FORMAT = {
    "sm": _TABLE_OPTIONS,
    "word2vec-binary": (*_TABLE_OPTIONS, "separator"),
    "npz": (*_TABLE_OPTIONS, "separator", "encoding", "encoding_errors"),
}


@settings_class
class ReadsVectors(Settings):
    """The options that overrule how a vector file is read."""

    _: KW_ONLY
    format: VectorFormat = reading_option("auto", "The file's format; auto tells it from the contents.")
    header: _Choice = reading_option("auto", "Whether the first line holds counts or headings.")
    separator: Separator = reading_option("auto", "What stands between a word and its numbers.")
    quotes: _Choice = reading_option("auto", "Whether quotation marks wrap words, as in CSV.")
    decimal: Literal["auto", "point", "comma"] = reading_option("auto", "The decimal mark.")
    word_column: int | None = reading_option(None, "The column of the words, from 1.", least=1)
    encoding: str = reading_option("auto", "The text encoding; auto is UTF-8, -16 or -32.", metavar="NAME")
    encoding_errors: Literal["strict", "replace", "ignore"] = reading_option(
        "strict", "What to do with bytes that are not in that encoding."
    )


@settings_class
class Import(Stage, ReadsVectors):
    """Read word vectors that another tool made.

    It takes word2vec, GloVe, fastText and DISSECT files, and tables from R, pandas or a spreadsheet. The output can
    stand in for that of `count`.
    """

    command = "import"
    example = "glove.6B.300d.txt --max-words 100000 -o glove.h5"

    file: File = argument("FILE", "A file of word vectors.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    max_words: int | None = option(None, "Read only this many words from the top of the file.", least=1)
    lemmatize: str = option(
        "none", "If the words are lemmas, their language, such as en. Then dogs will find dog.", metavar="LANG"
    )

    def applicable(self) -> Self:
        if self.format in ("word2vec", "fasttext"):
            return self.without("header", because=f"the {self.format} format always has one")
        return self.for_format(self.format)

    def for_format(self, format_: str) -> Self:
        """Without the options that this format has no use for. With `auto`, only the file tells which it is."""
        return self.without(*_UNUSED_BY_FORMAT.get(format_, ()), because=f"the file's format is {format_}")


@settings_class
class Export(Stage, ReadsTables):
    """Write word vectors in a format that other tools read.

    The default is word2vec's text format, which gensim, R and most other tools can load.
    """

    command = "export"
    example = "fused.h5 --format word2vec -o fused.txt"

    space: File = argument(
        "SPACE",
        "Word vectors: a file from `count`, `import`, `embed`, `reduce` or `fuse`; or labelled photos from `encode`.",
    )
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    force: bool = running_option(False, "Replace a file that does not look like an export.", affects=False)
    format: VectorFormat = option("auto", "auto goes by the ending: .bin, .npz, .dm, .sm, or word2vec text.")
    words: OptionalFile = option(None, "A word list: export only these, in its order.")
    header: _Choice = reading_option("auto", "Whether the word list's first line is a heading.")
    column: str | None = reading_option(
        None, "The word list's column: its heading, or its number from 1.", metavar="NAME"
    )

    def applicable(self) -> Self:
        if self.words:
            return self
        list_options = ("encoding", "separator", "quotes", "sheet", "header", "column")
        return self.without(*list_options, because="it is for the list of --words, and there is none")


@settings_class
class Download(Settings):
    """Fetch public text, photos, judgements or a pretrained network.

    What is already in place is not fetched again. See data/README.md in the source for sizes, credits and terms.
    """

    command = "download"
    example = "wikipedia flickr8k benchmarks --to data"

    names: Names = argument(
        "NAME",
        "wikipedia or text8 (English text); flickr8k or coco (captioned photos); things (photos of objects, and "
        "odd-one-out choices); benchmarks (rated words); encoder (the network of --model).",
    )
    _: KW_ONLY
    model: str = option(Encode.model, "The model that `encoder` stands for.", metavar="NAME")
    revision: str | None = option(None, "That model's branch, tag or commit.", metavar="NAME")
    to: File = option(Path("data"), "The data folder.", metavar="DIR")

    def applicable(self) -> Self:
        if "encoder" not in self.names:
            return self.without("model", "revision", because="`encoder` is not among the names")
        if set(self.names) == {"encoder"}:
            return self.without("to", because="a model goes to the Hugging Face cache, which HF_HOME sets")
        return self


@settings_class
class DemoData(Settings):
    """Make a small synthetic data set to try mmsem on.

    It has drawings of made-up things with captions, a text about them, and ratings. The ratings depend partly on what
    only the drawings show.
    """

    command = "demo-data"
    example = "world"

    folder: File = argument("DIR", "The folder to write.")
    _: KW_ONLY
    seed: int = option(0, "Seed of the world.", most=MAX_SEED)
    photos: int = option(600, "Photos to draw.", least=30, most=100_000)
