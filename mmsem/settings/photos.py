"""The settings of the stages that give photos features."""

from dataclasses import KW_ONLY
from typing import Literal, Self

from mmsem.records import Record
from mmsem.settings.common import OUTPUT_HELP, OnCluster, OnDevice, RunsModel, Seeded
from mmsem.settings.options import argument, in_group, option, reading_option, running_option, settings_class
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
_codebook_option = in_group("Learning a codebook")


@settings_class
class ReadsDatasets(ReadsTables):
    """The options that overrule how a photo data set is read. A stage digests the photos that they lead to."""

    _: KW_ONLY
    images: OptionalFile = reading_option(
        None, "The photos' folder, if not beside the annotations.", affects=False, metavar="DIR"
    )
    layout: Layout = reading_option("auto", "How the data set is laid out.", affects=False)
    image_column: str | None = reading_option(None, "The column of photos.", affects=False, metavar="NAME")
    caption_column: str | None = reading_option(None, "The column of captions, or none.", affects=False, metavar="NAME")
    tags_column: str | None = reading_option(
        None, "The column of tags or labels, or none.", affects=False, metavar="NAME"
    )
    split_column: str | None = reading_option(
        None, "The column that says train, dev or test; or none.", affects=False, metavar="NAME"
    )
    group_column: str | None = reading_option(
        None, "The column of groups whose photos must stay in one split; or none.", affects=False, metavar="NAME"
    )
    label_level: int | None = reading_option(
        None, "Take labels from the folders this many levels down; 0 for no labels.", most=100, affects=False
    )
    splits: Literal["auto", "given", "hash"] = reading_option(
        "auto",
        "Which photos are for training, development and testing. given takes only the data set's own splits, and "
        "hash ignores them and divides the photos 80/10/10.",
        affects=False,
    )
    max_per_label: int | None = option(None, "Use at most this many photos of each label.", least=1, affects=False)


@settings_class
class PhotoStage(ReadsDatasets, OnCluster, OnDevice):
    dataset: File = argument(
        "DATASET", "A folder of photos, with a subfolder for each label or a table of captions; or that table."
    )
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    max_skipped: float = running_option(
        0.05, "Fail if a larger share of the photos cannot be read.", most=1, affects=False
    )

    def recorded(self) -> Record:
        """Without the table options, which matter only through the photos read, and so never cost a new codebook."""
        table_options = {setting.name for setting in ReadsTables.declared()}
        return {name: value for name, value in super().recorded().items() if name not in table_options}


@settings_class
class VisualWords(Seeded, PhotoStage):
    """Describe each photo by counting its small patterns, as Bruni et al. did.

    Patches of the photos are sorted into kinds, called visual words, whose list is the codebook. This needs no
    pretrained model, but `encode` gives better results.
    """

    command = "visual-words"
    example = "flickr8k/ --size 5000 --grid 4 -o images.h5"

    _: KW_ONLY
    size: int = _codebook_option(5000, "The number of visual words.", least=1, most=100_000)
    grid: int = _codebook_option(4, "Count in each cell of an N x N grid.", least=1, most=16)
    step: int = _codebook_option(5, "Pixels between patches.", least=1, most=1000)
    max_side: int = _codebook_option(500, "Scale larger photos down to this many pixels.", least=32, most=4096)
    sample: int = _codebook_option(500_000, "Learn the codebook from this many patches.", least=1, most=20_000_000)
    iterations: int = _codebook_option(10, "Rounds of k-means clustering.", least=1, most=1000)
    codebook: OptionalFile = option(
        None,
        "Use the codebook and settings of this earlier output, so that the two can be compared.",
        metavar="ARTIFACT",
    )

    def applicable(self) -> Self:
        if self.codebook is None:
            return self
        learning = ("size", "grid", "step", "max_side", "sample", "iterations", "seed")
        return self.without(*learning, because="--codebook gives the codebook and its settings")


@settings_class
class Encode(RunsModel, PhotoStage):
    """Describe each photo with a vector from a pretrained network.

    The output holds these vectors, called features, with the photos' labels and captions. Give it to `study`, `mix`,
    `train-mlbl` or `search`. The network is downloaded on first use.
    """

    command = "encode"
    example = "flickr8k/ -o images.h5"

    _: KW_ONLY
    model: str = option(
        "facebook/dinov2-small", "The network: its name on Hugging Face, or its folder.", metavar="NAME_OR_DIR"
    )
    features: OptionalFile = option(
        None, "Run no network, and take features that you have computed from this .npy, .npz or HDF5 file."
    )
    pooling: Literal["auto", "class", "mean", "class+mean"] = option(
        "auto",
        "Which of the network's outputs stands for the photo. auto is its makers' choice. The others are its class "
        "token, the mean of its patches, or both.",
    )

    def applicable(self) -> Self:
        if self.features is None:
            return self
        running = ("revision", "layer", "pooling", "precision", "device", "scheduler")
        return self.without(*running, because="--features runs no model")
