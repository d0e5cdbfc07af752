"""The settings of the stages that give photos features."""

from dataclasses import KW_ONLY
from typing import Literal, Self

from mmsem.records import Record
from mmsem.settings.common import OUTPUT_HELP, OnCluster, OnDevice, RunsModel, Seeded
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.tables import ReadsTables
from mmsem.settings.values import File, OptionalFile

Layout = Literal[
    "auto",
    "manifest",
    "imagefolder",
    "webdataset",
    "parquet",
    "coco",
    "karpathy",
    "flickr",
    "iapr",
    "esp-game",
    "caption-files",
    "folders",
]


@settings_class
class ReadsDatasets(ReadsTables):
    """The options that overrule how a photo data set is read. A stage digests the photos that they lead to."""

    _: KW_ONLY
    images: OptionalFile = option(
        None, "The photos' folder, if not beside the annotations.", affects=False, metavar="DIR"
    )
    layout: Layout = option("auto", "How the data set is laid out.", affects=False)
    image_column: str | None = option(None, "The column of photos.", affects=False, metavar="NAME")
    caption_column: str | None = option(None, "The column of captions, or none.", affects=False, metavar="NAME")
    tags_column: str | None = option(None, "The column of tags or labels, or none.", affects=False, metavar="NAME")
    split_column: str | None = option(None, "The column of splits, or none.", affects=False, metavar="NAME")
    group_column: str | None = option(
        None, "The column of groups that a hashed split keeps together, or none.", affects=False, metavar="NAME"
    )
    label_level: int | None = option(
        None, "Take labels from the folders this many levels down; 0 for no labels.", most=100, affects=False
    )
    splits: Literal["auto", "given", "hash"] = option(
        "auto", "given uses only the data set's own splits; hash ignores them, and splits 80/10/10.", affects=False
    )
    max_per_label: int | None = option(None, "Use at most this many photos of each label.", least=1, affects=False)


@settings_class
class PhotoStage(ReadsDatasets, OnCluster, OnDevice):
    dataset: File = argument("DATASET", "A folder of photos, or its annotation file.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    max_skipped: float = option(0.05, "Fail if a larger share of photos is unreadable.", most=1, affects=False)

    def recorded(self) -> Record:
        """Without the table options, which matter only through the photos read, and so never cost a new codebook."""
        table_options = {setting.name for setting in ReadsTables.declared()}
        return {name: value for name, value in super().recorded().items() if name not in table_options}


@settings_class
class VisualWords(Seeded, PhotoStage):
    """Give photos histograms of visual words, as Bruni et al. do."""

    command = "visual-words"
    example = "flickr8k/ --size 5000 --grid 4 -o images.h5"

    _: KW_ONLY
    size: int = option(5000, "Visual words in the codebook.", least=1, most=100_000)
    grid: int = option(4, "Count in each cell of an N x N grid.", least=1, most=16)
    step: int = option(5, "Pixels between patches.", least=1, most=1000)
    max_side: int = option(500, "Scale larger photos down to this many pixels.", least=32, most=4096)
    sample: int = option(500_000, "Descriptors that the codebook is learned from.", least=1, most=20_000_000)
    iterations: int = option(10, "Rounds of k-means.", least=1, most=1000)
    codebook: OptionalFile = option(
        None, "Take the codebook, grid, step and max-side of this artifact.", metavar="ARTIFACT"
    )

    def applicable(self) -> Self:
        if self.codebook is None:
            return self
        learning = ("size", "grid", "step", "max_side", "sample", "iterations", "seed")
        return self.without(*learning, because="--codebook gives the codebook and its settings")


@settings_class
class Encode(RunsModel, PhotoStage):
    """Give photos features from a pretrained encoder."""

    command = "encode"
    example = "flickr8k/ -o images.h5"

    _: KW_ONLY
    model: str = option("facebook/dinov2-small", "A Hugging Face name or a folder.", metavar="NAME_OR_DIR")
    features: OptionalFile = option(None, "Take precomputed .npy, .npz or HDF5 features; run no model.")
    pooling: Literal["auto", "class", "mean", "class+mean"] = option(
        "auto", "auto is the model's own photo vector. The others take its class token, its mean patch, or both."
    )

    def applicable(self) -> Self:
        if self.features is None:
            return self
        running = ("revision", "layer", "pooling", "precision", "device", "scheduler")
        return self.without(*running, because="--features runs no model")
