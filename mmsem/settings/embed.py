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
    """Give words vectors from a pretrained text or image-text model."""

    command = "embed"
    example = "text.h5 ratings.csv --model google/siglip-base-patch16-224 -o words.h5"

    words: WordInputs = argument("WORDS", "Word lists, benchmarks, or counts and vectors artifacts.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    model: str = option("google/siglip-base-patch16-224", "A Hugging Face name or a folder.", metavar="NAME_OR_DIR")
    max_words: int = option(10_000, "Of an artifact, take this many frequent words, and its targets.", most=MAX_WORDS)
    centre: bool = option(True, "At unit length, subtract the mean of the model's own vocabulary.")
    pooling: Literal["auto", "mean", "pieces", "first", "last"] = option(
        "auto", "auto is an image-text model's own vector, or else the mean token. pieces leaves out special tokens."
    )
