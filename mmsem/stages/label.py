"""`label`: the words that best fit each photo."""

from collections.abc import Iterator

import numpy as np

from mmsem.artifacts.artifact import is_artifact_like
from mmsem.artifacts.mixed import MixedFile
from mmsem.artifacts.photo_features import FeatureSource
from mmsem.datasets.benchmarks.options import BenchmarkOptions
from mmsem.datasets.terms import read_terms
from mmsem.errors import MmsemError, UsageError
from mmsem.matrices import BLOCK_VALUES, Matrix, dense, highest, spans, unit
from mmsem.pretrained.hub import locate_model
from mmsem.records import Record, from_record
from mmsem.runtime import files
from mmsem.runtime.hashing import Fingerprints
from mmsem.settings.api import command
from mmsem.settings.search import WORD_MARK, Label
from mmsem.settings.tables import ReadsTerms, own_options
from mmsem.settings.values import user_path
from mmsem.text.terms import as_text
from mmsem.vision.extractors import EncoderExtractor
from mmsem.vision.image_text import ImageTextModel


@command(Label)
def label(settings: Label) -> list[Record]:
    """Returns records with `photo`, `word` and `score`, which is a cosine. Each photo's best word comes first."""
    if not settings.words:
        settings = settings.without(*own_options(ReadsTerms), because="there is no --words")
    lists = [files.require(path) for path in settings.words]
    words = read_terms(lists, from_record(BenchmarkOptions, vars(settings))).logged()
    path = user_path(settings.model)
    if is_artifact_like(path) or path.suffix == ".h5":
        settings = settings.without("prompt", "revision", because=f"{path} is not an image-text model")
        return list(_by_mixture(MixedFile.open(path), words, settings))
    return list(_by_image_text_model(words, settings))


def _by_mixture(model: MixedFile, words: list[str], settings: Label) -> Iterator[Record]:
    picturing = model.picturing()
    words, vectors = picturing.candidates(words) if words else picturing.usual_candidates()
    names, features = model.feature_source().features_of(settings.photos, settings.device)
    return _best_words(names, picturing.projection(features), words, vectors, settings.number)


def _by_image_text_model(words: list[str], settings: Label) -> Iterator[Record]:
    if not words:
        raise UsageError("An image-text model has no words of its own. List those to choose among with --words FILE.")
    model_files = locate_model(settings.model, Fingerprints().of, "photos", settings.revision)
    extractor = EncoderExtractor.of(model_files, "auto")
    model = ImageTextModel.behind(extractor, settings.device)
    if model is None:
        raise MmsemError(f"{settings.model} is not an image-text model, such as google/siglip-base-patch16-224.")
    from mmsem.text.tokenizers import spellable_rows

    known = [words[row] for row in spellable_rows(model.files, words)]
    names, features = FeatureSource(settings.model, extractor).features_of(settings.photos, settings.device)
    vectors = model.text_vectors([settings.prompt.replace(WORD_MARK, as_text(word)) for word in known])
    return _best_words(names, unit(features), known, vectors, settings.number)


def _best_words(names: list[str], photos: Matrix, words: list[str], vectors: Matrix, number: int) -> Iterator[Record]:
    """Both matrices have unit rows."""
    for rows in spans(len(names), BLOCK_VALUES // len(words)):
        cosines: np.ndarray = dense(photos[rows] @ vectors.T)
        for name, scores in zip(names[rows], cosines, strict=True):
            for word in highest(scores, number):
                yield {"photo": name, "word": words[word], "score": float(scores[word])}
