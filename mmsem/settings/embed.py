"""The settings of `embed`."""

from dataclasses import KW_ONLY
from typing import Literal

from mmsem.settings.common import OUTPUT_HELP, OnCluster, RunsModel
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.tables import ReadsTerms
from mmsem.settings.values import File, WordInputs

MAX_WORDS = 1_000_000


@settings_class
class Embed(ReadsTerms, RunsModel, OnCluster):
    """Get word vectors from a pretrained model.

    The model may know only text, or text and photos, as SigLIP does. It is downloaded on first use. To add the output
    to your own text in `mix`, give both that text's counts and your stimuli here.
    """

    command = "embed"
    example = "text.h5 ratings.csv --model google/siglip-base-patch16-224 -o words.h5"

    words: WordInputs = argument(
        "WORDS", "Files whose words are wanted: lists, judgements, or word vectors such as those from `count`."
    )
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    model: str = option(
        "google/siglip-base-patch16-224", "The model: its name on Hugging Face, or its folder.", metavar="NAME_OR_DIR"
    )
    max_words: int = option(
        10_000, "From a file of word vectors, take this many frequent words, and its --targets.", most=MAX_WORDS
    )
    centre: bool = option(
        True, "Remove the direction that all the model's vectors share, which hides the differences between words."
    )
    pooling: Literal["auto", "mean", "pieces", "first", "last"] = option(
        "auto",
        "A model splits a word into tokens. auto takes an image-text model's own vector, or else their mean. pieces "
        "is the mean without the model's start and end tokens.",
    )
