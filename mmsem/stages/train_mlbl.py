"""`train-mlbl`: captioned photos become a log-bilinear caption model."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from mmsem.artifacts.captioner import CaptionerFile, keep_captioner, write_captioner
from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.job import Job
from mmsem.artifacts.spaces import SpaceFile, open_space
from mmsem.errors import MmsemError
from mmsem.mlbl.captions import CaptionedPhotos
from mmsem.mlbl.checkpoints import Checkpoints
from mmsem.mlbl.options import TrainingPlan
from mmsem.records import from_record
from mmsem.runtime.progress import log
from mmsem.settings.api import command
from mmsem.settings.captions import TrainMlbl
from mmsem.space import Space
from mmsem.vision.image_text import ImageTextModel


@command(TrainMlbl)
def train_mlbl(settings: TrainMlbl) -> Path:
    """Returns the path of the captioner artifact."""
    images = ImagesFile.open(settings.images)
    embeddings = open_space(settings.embeddings) if settings.embeddings else None
    job = Job.start(settings.output, CaptionerFile, settings, [images, embeddings] if embeddings else [images])
    if job.current():
        return keep_captioner(job, images)
    from mmsem.mlbl.captioner import Captioner
    from mmsem.mlbl.guiding import make_guide
    from mmsem.mlbl.training import train_captioner
    from mmsem.runtime import devices

    devices.use_all_threads()
    rows = images.captioned_rows("train")
    dev = _development_photos(images)
    device = devices.choose_device(settings.device)
    is_guided = settings.guide and settings.model != "lbl"
    image_text = ImageTextModel.behind(images.extractor, settings.device) if is_guided else None
    trained = train_captioner(
        images.captioned_photos(rows),
        dev,
        from_record(TrainingPlan, vars(settings)),
        device,
        cast(Checkpoints, job.checkpoints),  # It gives back whatever it was given.
        embeddings=_space_without_leak(embeddings, images) if embeddings else None,
        embeddings_name=str(settings.embeddings),
    )
    if image_text:
        guide = make_guide(Captioner(trained, device), image_text, images.captioned_photos(rows[trained.photos]), dev)
        trained = replace(trained, guide=guide)
    return write_captioner(job, trained, images, rows)


def _development_photos(images: ImagesFile) -> CaptionedPhotos | None:
    rows = images.captioned_rows("dev")
    if not len(rows):
        log.warning("%s has no development captions, so training cannot stop early.", images.path)
        return None
    return images.captioned_photos(rows)


def _space_without_leak(embeddings: SpaceFile, images: ImagesFile) -> Space:
    space = embeddings.space()
    leaked = images.held_out() & space.provenance.learned_from
    if leaked:
        raise MmsemError(
            f"{embeddings.path} was built from {len(leaked):,} development or test photos of {images.path}, so their "
            "captions would reach training. Build it again with --split train, or start from text vectors alone."
        )
    return space
