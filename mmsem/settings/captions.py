"""The settings of training a captioner, and of using one."""

from dataclasses import KW_ONLY
from typing import Literal, Self

from mmsem.settings.common import MAX_SEED, OUTPUT_HELP, OnDevice, Precision, Seeded
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.values import File, Files, OptionalFile


@settings_class
class Guided(OnDevice):
    _: KW_ONLY
    guide: bool = option(True, "If an image-text model encoded the photos, use its text side too.")


@settings_class
class TrainMlbl(Seeded, Guided):
    """Train a log-bilinear caption model."""

    command = "train-mlbl"
    example = "images.h5 --model b -o captioner.h5"

    images: File = argument("IMAGES", "An images artifact with captions.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    model: Literal["lbl", "b", "f", "deep"] = option("deep", "lbl ignores the photo; see docs/methods.md.")
    labels: Literal["ngram", "kneser-ney", "skip-gram"] = option("ngram", "The training targets.")
    context: int = option(10, "Words that the next one is predicted from.", least=1, most=32)
    embeddings: OptionalFile = option(None, "Start the word embeddings from this space.", metavar="SPACE")
    epochs: int = option(14, "At most this many passes over the captions.", least=1)
    patience: int = option(3, "Stop after this many epochs with no gain on the development split.", least=1)
    dim: int = option(256, "Width of the word embeddings.", least=1, most=4096)
    layers: int = option(3, "deep: residual layers.", least=1, most=32)
    dropout: float = option(0.45, "Dropout on the photo and inside layers; words get a part of it.", most=0.95)
    learning_rate: float = option(0.002, "AdamW's peak learning rate.", least=1e-07, most=1)
    weight_decay: float = option(0.4, "AdamW's weight decay.", most=10)
    batch_size: int = option(64, "Captions per update.", least=1)
    min_count: int = option(5, "Training words seen fewer times become <unk>.", least=1)
    discount: float = option(0.2, "kneser-ney: the discount of the per-photo counts.", most=1)
    skips: int = option(1, "skip-gram: tokens that an n-gram may skip in all.", least=1, most=3)
    train_share: float = option(1.0, "Train on this share of the photos, with the full vocabulary.", most=1)
    precision: Precision = option("auto", "auto is bfloat16 where the hardware has it.")

    def applicable(self) -> Self:
        settings = self
        if self.model != "deep":
            settings = settings.without("layers", because="only --model deep has layers")
        if self.labels != "kneser-ney":
            settings = settings.without("discount", because="it is for --labels kneser-ney")
        if self.labels != "skip-gram":
            settings = settings.without("skips", because="it is for --labels skip-gram")
        return settings


@settings_class
class Decoding(Guided):
    _: KW_ONLY
    beam: int = option(5, "Beam width.", least=1, most=100)
    length_bonus: float = option(0.5, "Added per word to a finished caption's log probability.", most=10)


@settings_class
class Ranking(Guided):
    _: KW_ONLY
    shortlist: int = option(20, "f and deep: candidates that the full model re-ranks.", least=1)


@settings_class
class Caption(Decoding):
    """Describe photos: files, folders, or an images artifact."""

    command = "caption"
    example = "captioner.h5 holiday/ -n 3"

    captioner: File = argument("CAPTIONER", "A captioner artifact.")
    photos: Files = argument("PHOTO", "Photo files, folders, tar shards and Parquet files; or images artifacts.")
    _: KW_ONLY
    number: int = option(1, "Captions per photo.", least=1, most=100, short="-n")
    sample: bool = option(False, "Draw captions at random instead of searching for the best.")
    seed: int = option(0, "Seed of the draws.", most=MAX_SEED)

    def applicable(self) -> Self:
        if self.sample:
            return self.without("beam", "length_bonus", because="--sample draws captions and does no search")
        return self.without("seed", because="nothing is drawn at random without --sample")
