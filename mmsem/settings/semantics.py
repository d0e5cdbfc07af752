"""The settings of the stages that build word vectors."""

from dataclasses import KW_ONLY
from typing import Literal, Self

from mmsem.errors import UsageError
from mmsem.settings.common import OUTPUT_HELP, Seeded
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.values import File, OptionalFile, SpaceInput, SpaceInputs

Rank = int | Literal["full"]  # With full, nothing is reduced.
Level = Literal["feature", "score"]


@settings_class
class FromPhotos(Seeded):
    _: KW_ONLY
    split: Literal["all", "train"] = option("all", "The photos to learn words from.")
    min_photos: int = option(1, "A word with fewer photos counts as having none.", least=1)


@settings_class
class Reduce(FromPhotos):
    """Shorten a space's vectors by SVD."""

    command = "reduce"
    example = "text.h5 --rank 300 -o text300.h5"

    space: File = argument("SPACE", "A counts, images or vectors artifact.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    rank: int = option(500, "Columns to keep.", least=1, most=16_384)
    power: float = option(0.25, "Vectors are U times the singular values to this power.", most=1)
    centre: bool = option(True, "Subtract the mean of the unit-length vectors.")


@settings_class
class Topics(FromPhotos):
    """Build the MixLDA baseline."""

    command = "topics"
    example = "images.h5 -o topics.h5"

    images: File = argument("IMAGES", "An images artifact from `visual-words`.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    topics: int = option(128, "Number of topics.", least=2, most=4096)
    passes: int = option(5, "Passes over the photos.", least=1)
    visual_words: int = option(30, "Thin each photo's visual words to about this many. 0 is the control.")
    text: OptionalFile = option(None, "Take the words and their lemmas from this space.", metavar="SPACE")


@settings_class
class Mixes(FromPhotos):
    _: KW_ONLY
    rank: int = option(512, "Rank of the joint decomposition.", least=1, most=16_384)
    block_rank: Rank = option(500, "First reduce a sparse space to this many columns.", least=1, most=16_384)
    power: float = option(0.25, "The singular-value power of that reduction.", most=1)
    photo_rank: int = option(256, "Unless block-rank is full, photos are reduced to this many axes.", least=1)
    whiten: float = option(1.0, "How far those axes are evened out, from 0 to 1.", most=1)
    centre: bool = option(True, "Centre imported and embedded vectors, and even out their axes.")
    whiten_vectors: float = option(0.25, "How far those vectors' axes are evened out, from 0 to 1.", most=1)
    visual_share: float = option(0.2, "The added blocks' share in the decomposition.", least=0.01, most=0.99)
    aliases: OptionalFile = option(None, "A table of two columns: a label or a sense, and the word it stands for.")


@settings_class
class Mix(Mixes):
    """Give each word of a text its rows from photos or other vectors. `fuse` then combines them."""

    command = "mix"
    example = "text.h5 images.h5 -o mixed.h5"

    text: SpaceInput = argument("TEXT", "A counts or vectors artifact.")
    others: SpaceInputs = argument("OTHER", "The blocks to add: images artifacts, or spaces.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    missing: Literal["predict", "zero", "drop"] = option("predict", "What a word gets where a block lacks it.")
    control: Literal["none", "text", "shuffled", "random"] = option(
        "none", "text leaves the added blocks out; shuffled deals their rows out anew; random replaces the photos."
    )

    def applicable(self) -> Self:
        if not self.others:
            raise UsageError("Give at least one images artifact or space to add to the text.")
        if self.block_rank != "full":
            return self
        # The random control still draws vectors of --photo-rank columns.
        unused = ["whiten"] if self.control == "random" else ["whiten", "photo_rank"]
        return self.without(
            *unused, "centre", "whiten_vectors", because="--block-rank full leaves the blocks as they are"
        )
