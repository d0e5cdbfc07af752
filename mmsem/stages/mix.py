"""`mix`: the rows of a text and of further blocks are aligned by word, and decomposed together."""

from pathlib import Path

import numpy as np

from mmsem.artifacts.counts import CountsFile
from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.job import Job
from mmsem.artifacts.mixed import MixedFile, PhotoModel, keep_mixed, write_mixed
from mmsem.artifacts.spaces import SpaceFile, added_source, aligning, block_kind, open_space, without_idle_options
from mmsem.datasets.tables.aliases import read_aliases
from mmsem.errors import MmsemError, UsageError
from mmsem.semantics.alignment import Aligned, align
from mmsem.semantics.mixing import Added, Mixing, mix_blocks
from mmsem.semantics.reduction import BlockReduction, as_block
from mmsem.semantics.stimuli import Stimuli
from mmsem.settings.api import command
from mmsem.settings.semantics import Mix


@command(Mix)
def mix(settings: Mix) -> Path:
    """Returns the path of the mixed artifact."""
    text_file = open_space(settings.text)
    others = [open_space(path) for path in settings.others]
    _check_kinds(text_file, others, settings)
    settings = without_idle_options(settings, text_file, others)
    job = Job.start(settings.output, MixedFile, settings, [text_file, *others])
    images = next((other for other in others if isinstance(other, ImagesFile)), None)
    if job.current():
        return keep_mixed(job, images)

    aliases = job.output.noted(read_aliases(settings.aliases)) if settings.aliases else {}
    aligned = _aligned(text_file, others, Stimuli([], aliases), settings)
    photo_model = None
    if images and settings.control == "none":
        projection = aligned.sightings[others.index(images)].projection
        assert projection
        photo_model = PhotoModel(images, projection)
    shuffle = np.random.default_rng(settings.seed) if settings.control == "shuffled" else None
    # Each block's sightings are let go of, since the photos' features are large and the decomposition needs the memory.
    added = [Added(other.path.name, block_kind(other), aligned.sightings.pop(0).observed(shuffle)) for other in others]
    mixing = Mixing(
        rank=settings.rank,
        visual_share=settings.visual_share,
        missing=settings.missing,
        text_control=settings.control == "text",
        power=settings.power,
        seed=settings.seed,
    )
    return write_mixed(job, mix_blocks(aligned, added, mixing), photo_model)


def _check_kinds(text: SpaceFile, others: list[SpaceFile], settings: Mix) -> None:
    is_swapped = len(others) == 1 and isinstance(others[0], CountsFile) and not isinstance(text, CountsFile)
    if is_swapped or isinstance(text, ImagesFile):
        raise MmsemError(
            "mix takes the text first, from `mmsem count` or `import`, "
            "and then the photos, from `mmsem encode` or `visual-words`."
        )
    if settings.control == "random" and not any(isinstance(other, ImagesFile) for other in others):
        raise UsageError("--control random needs photos: give an images artifact as OTHER.")


def _aligned(text_file: SpaceFile, others: list[SpaceFile], stimuli: Stimuli, settings: Mix) -> Aligned:
    reduction = BlockReduction(settings.block_rank, settings.power, settings.seed)
    text = as_block(text_file.space(), reduction)
    sources = [(str(other.path), added_source(other, settings.split, reduction)) for other in others]
    predicts_text = settings.missing == "predict" and settings.control in ("none", "random")
    options = aligning(settings, randomise=settings.control == "random", predicts_text=predicts_text)
    return align(text, sources, stimuli, options)
