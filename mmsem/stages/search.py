"""`search`: the photos that a text describes, by a captioner, a mixed artifact or the photos' own encoder."""

from pathlib import Path

import numpy as np

from mmsem.artifacts.artifact import Artifact, is_artifact_like, open_artifact
from mmsem.artifacts.captioner import CaptionerFile
from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.mixed import MixedFile
from mmsem.datasets.photos.photo import MAX_CAPTION_CHARACTERS
from mmsem.errors import MmsemError, UsageError
from mmsem.matrices import highest
from mmsem.records import Record
from mmsem.runtime import files
from mmsem.settings.api import command
from mmsem.settings.search import Search
from mmsem.vision.image_text import ImageTextModel

_MODEL_KINDS: tuple[type[CaptionerFile | MixedFile], ...] = (CaptionerFile, MixedFile)


@command(Search)
def search(settings: Search) -> list[Record]:
    """Returns records with `photo` and `score`, best first.

    A captioner's score is the log probability of the text, plus its guide's weighted match. Any other is a cosine.
    """
    if len(settings.text) > MAX_CAPTION_CHARACTERS:
        raise MmsemError(f"The text is past the limit of {MAX_CAPTION_CHARACTERS:,} characters.")
    if settings.model is None:
        return _by_encoder(settings.without("shortlist", "guide", because="no captioner is given"))
    model = open_artifact(settings.model, *_MODEL_KINDS)
    if isinstance(model, MixedFile):
        return _by_mixture(model, settings.without("shortlist", "guide", because="no captioner is given"))
    return _by_captioner(model, settings)


def _by_encoder(settings: Search) -> list[Record]:
    images = _images_alone(settings.images)
    model = ImageTextModel.behind(images.extractor, settings.device)
    if model is None:
        raise MmsemError(
            f"{images.path} does not hold an image-text model's own vectors. Name a captioner or a mixed artifact "
            "before it, or encode the photos with a model such as google/siglip-base-patch16-224."
        )
    model.check_query(settings.text)
    [scores] = model.cosines([settings.text], images.features)
    return _best(images.names, scores, settings.number)


def _images_alone(path: Path) -> ImagesFile:
    if not is_artifact_like(files.require(path)):
        raise UsageError(f"To search {path}, name a captioner or a mixed artifact before it, or run `mmsem encode`.")
    if Artifact.open(path).kind in [model.KIND for model in _MODEL_KINDS]:
        raise UsageError(f"{path} is a model, so search needs the photos and then the text after it.")
    return ImagesFile.open(path)


def _by_mixture(model: MixedFile, settings: Search) -> list[Record]:
    picturing = model.picturing()
    query = picturing.query(settings.text)
    names, features = model.feature_source().features_of([settings.images], settings.device)
    return _best(names, picturing.cosines(query, features)[0], settings.number)


def _by_captioner(model: CaptionerFile, settings: Search) -> list[Record]:
    captioner = model.captioner(settings.device, guided=settings.guide)
    if captioner.trained.shortlist is None:
        settings = settings.without("shortlist", because=f"{model.path} scores every photo in full")
    captioner.check_query(settings.text)
    names, features = model.feature_source().features_of([settings.images], settings.device)
    hits = captioner.rank_photos(settings.text, features, settings.number, settings.shortlist)
    return [{"photo": names[hit.row], "score": hit.score} for hit in hits]


def _best(names: list[str], scores: np.ndarray, number: int) -> list[Record]:
    return [{"photo": names[row], "score": float(scores[row])} for row in highest(scores, number)]
