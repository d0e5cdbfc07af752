"""`reduce` and `topics`: a space with few columns, by SVD or by LDA."""

from pathlib import Path

from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.job import Job
from mmsem.artifacts.spaces import lexicon_of, open_space
from mmsem.artifacts.vectors import VectorsFile, write_vectors
from mmsem.records import from_record
from mmsem.semantics.photos import topic_space
from mmsem.semantics.reduction import reduced
from mmsem.settings.api import command
from mmsem.settings.semantics import Reduce, Topics


@command(Reduce)
def reduce(settings: Reduce) -> Path:
    """Returns the path of the vectors artifact."""
    source = open_space(settings.space)
    if not isinstance(source, ImagesFile):
        settings = settings.without("split", "min_photos", because=f"{source.path} is not an images artifact")
    job = Job.start(settings.output, VectorsFile, settings, [source])
    if job.current():
        return job.keep()
    space = source.space(settings.split, settings.min_photos) if isinstance(source, ImagesFile) else source.space()
    return write_vectors(job, reduced(space, settings.rank, settings.power, centre=settings.centre, seed=settings.seed))


@command(Topics)
def topics(settings: Topics) -> Path:
    """Returns the path of the vectors artifact."""
    images = ImagesFile.open(settings.images)
    text = open_space(settings.text) if settings.text else None
    job = Job.start(settings.output, VectorsFile, settings, [images, text] if text else [images])
    if job.current():
        return job.keep()
    from mmsem.semantics.topics import TopicModel

    photos = images.described_photos(settings.split)
    options = from_record(TopicModel, vars(settings))
    return write_vectors(job, topic_space(photos, lexicon_of(text) if text else None, settings.min_photos, options))
