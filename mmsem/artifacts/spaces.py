"""Opening any artifact that gives words vectors."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from mmsem.artifacts.artifact import open_artifact
from mmsem.artifacts.counts import CountsFile
from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.vectors import VectorsFile
from mmsem.lexicon import Lexicon
from mmsem.settings.semantics import Mixes
from mmsem.settings.values import PathLike, user_path
from mmsem.space import Space

if TYPE_CHECKING:
    from mmsem.semantics.alignment import Aligning
    from mmsem.semantics.blocks import BlockKind
    from mmsem.semantics.photos import DescribedPhotos
    from mmsem.semantics.reduction import BlockReduction

SpaceFile = CountsFile | ImagesFile | VectorsFile
SPACE_KINDS: tuple[type[SpaceFile], ...] = (CountsFile, ImagesFile, VectorsFile)


def open_space(path: Path) -> SpaceFile:
    return open_artifact(path, *SPACE_KINDS)


def load_space(path: PathLike) -> Space:
    """The word vectors of a counts, images or vectors artifact."""
    return open_space(user_path(path)).space()


def lexicon_of(artifact: SpaceFile) -> Lexicon:
    return artifact.space().lexicon if isinstance(artifact, ImagesFile) else artifact.lexicon()


def without_idle_options[MixingSettings: Mixes](
    settings: MixingSettings, text: SpaceFile, others: Sequence[SpaceFile]
) -> MixingSettings:
    """Without the options of mixing that artifacts of these kinds have no use for."""
    spaces = [text, *(other for other in others if not isinstance(other, ImagesFile))]
    if len(spaces) > len(others):
        settings = settings.without("split", "photo_rank", "whiten", because="no images artifact is given")
    if not any(isinstance(space, VectorsFile) and space.is_foreign() for space in spaces):
        settings = settings.without("centre", "whiten_vectors", because="no imported or embedded vectors are given")
    if not settings.centre:
        settings = settings.without("whiten_vectors", because="--no-centre leaves the vectors as they are")
    widths = [space.dense_width() for space in spaces if isinstance(space, VectorsFile)]
    dense_widths = [width for width in widths if width is not None]
    if len(dense_widths) < len(spaces):
        return settings
    reason = "only a sparse space is reduced here, and `mmsem reduce` shortens any other"
    if settings.block_rank != "full" and settings.block_rank < max(dense_widths):
        settings = settings.without("block_rank", because=reason)
    return settings.without("power", because=reason)


def added_source(artifact: SpaceFile, split: str, reduction: BlockReduction) -> DescribedPhotos | Space:
    """What an artifact adds to a text: its photos one by one, or else its vectors as a block."""
    from mmsem.semantics.reduction import as_block

    if isinstance(artifact, ImagesFile):
        return artifact.described_photos(split)
    return as_block(artifact.space(), reduction)


def block_kind(artifact: SpaceFile) -> BlockKind:
    from mmsem.vision.extractors import VisualWordsExtractor

    if isinstance(artifact, ImagesFile):
        return "visual-words" if isinstance(artifact.extractor, VisualWordsExtractor) else "photos"
    if "visual-words" in artifact.provenance.steps:
        return "visual-word-vectors"
    return "embedded" if "embed" in artifact.provenance.steps else "vectors"


def aligning(settings: Mixes, *, randomise: bool = False, predicts_text: bool = False) -> Aligning:
    from mmsem.semantics.alignment import Aligning
    from mmsem.semantics.observation import PhotoAxes

    keep_raw = settings.block_rank == "full"
    axes = PhotoAxes(settings.photo_rank, settings.whiten, settings.seed, keep_raw, randomise)
    whiten_vectors = settings.whiten_vectors if settings.centre and not keep_raw else None
    return Aligning(settings.min_photos, axes, whiten_vectors, predicts_text)
