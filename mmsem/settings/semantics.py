"""The settings of the stages that build word vectors."""

from dataclasses import KW_ONLY
from typing import Literal, Self

from mmsem.errors import UsageError
from mmsem.settings.common import OUTPUT_HELP, Seeded
from mmsem.settings.options import argument, in_group, option, settings_class
from mmsem.settings.values import File, OptionalFile, SpaceInput, SpaceInputs

Rank = int | Literal["full"]  # With full, nothing is reduced.
Level = Literal["feature", "score"]
_preparing_option = in_group("Preparing the vectors (the defaults suit most uses)")


@settings_class
class FromPhotos(Seeded):
    _: KW_ONLY
    split: Literal["all", "train"] = option("all", "Learn words from all photos, or only from the training photos.")
    min_photos: int = option(1, "A word with fewer photos counts as having none.", least=1)


@settings_class
class Reduce(FromPhotos):
    """Shorten word vectors, which usually also improves them.

    Counts have tens of thousands of columns. A singular value decomposition (SVD) finds the few hundred axes that
    matter most. `study` and `mix` do this by themselves.
    """

    command = "reduce"
    example = "text.h5 --rank 300 -o text300.h5"

    space: File = argument(
        "SPACE",
        "Word vectors: a file from `count`, `import`, `embed`, `reduce` or `fuse`; or labelled photos from `encode`.",
    )
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    rank: int = option(500, "The length of the new vectors.", least=1, most=16_384)
    power: float = option(
        0.25, "How much more the leading axes count: at 0 all count alike, and at 1 they keep their own sizes.", most=1
    )
    centre: bool = option(True, "Subtract the mean vector, so that unrelated words have a similarity near 0.")


@settings_class
class Topics(FromPhotos):
    """Make word vectors with a topic model of photos (MixLDA).

    Bruni et al. compare their models with this one. Use it to rerun that comparison; `mix` and `fuse` give better
    vectors.
    """

    command = "topics"
    example = "images.h5 -o topics.h5"

    images: File = argument("IMAGES", "Photos with tags or captions, from `visual-words`.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    topics: int = option(128, "Number of topics.", least=2, most=4096)
    passes: int = option(5, "Passes over the photos.", least=1)
    visual_words: int = option(
        30, "Keep about this many of each photo's visual words. With 0 the model sees nothing, as a control."
    )
    text: OptionalFile = option(None, "Use the same words and lemmas as these word vectors.", metavar="SPACE")


@settings_class
class Mixes(FromPhotos):
    _: KW_ONLY
    rank: int = _preparing_option(
        512, "Keep this many of the axes that the text and the added vectors share.", least=1, most=16_384
    )
    block_rank: Rank = _preparing_option(
        500,
        "First shorten counts to this many columns, as `reduce` does. full leaves them as they are.",
        least=1,
        most=16_384,
    )
    power: float = _preparing_option(0.25, "The --power of that shortening; see `mmsem reduce --help`.", most=1)
    photo_rank: int = _preparing_option(256, "First shorten the photos' features to this many columns.", least=1)
    whiten: float = _preparing_option(
        1.0, "From 0 to 1: how far to make the photos' weak axes count as much as their strong ones.", most=1
    )
    centre: bool = _preparing_option(
        True, "Subtract the mean of vectors from `import` or `embed`, and apply --whiten-vectors."
    )
    whiten_vectors: float = _preparing_option(0.25, "As --whiten, for vectors from `import` or `embed`.", most=1)
    visual_share: float = _preparing_option(
        0.2, "From 0 to 1: how much the added vectors count in finding the shared axes.", least=0.01, most=0.99
    )
    aliases: OptionalFile = option(None, "A table that links photo labels to words, such as car_side to car.")


@settings_class
class Mix(Mixes):
    """Give each word a visual vector beside its text vector.

    A word's visual vector is the mean of its photos. A word with no photos gets one that is predicted from its text
    vector. The two stay apart here; `fuse` then weighs them and joins them into one.
    """

    command = "mix"
    example = "text.h5 images.h5 -o mixed.h5"

    text: SpaceInput = argument("TEXT", "Word vectors from `count`, `import`, `embed` or `reduce`.")
    others: SpaceInputs = argument(
        "OTHER", "What to add: photos from `encode` or `visual-words`, or more word vectors."
    )
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    missing: Literal["predict", "zero", "drop"] = option(
        "predict", "What to do for a word with no photos: predict its vector, give it zeros, or drop the word."
    )
    control: Literal["none", "text", "shuffled", "random"] = option(
        "none",
        "Build a model that cannot see, for comparison. text adds nothing, shuffled gives each photo another one's "
        "features, and random gives it random numbers.",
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
