"""Giving a text block and the blocks that are added to it the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mmsem.errors import some
from mmsem.lexicon import Lexicon
from mmsem.matrices import is_sparse, unit
from mmsem.runtime.progress import log
from mmsem.semantics.evening import FREQUENT_WORDS, evened, is_foreign
from mmsem.semantics.grounding import ridge
from mmsem.semantics.observation import PhotoAxes, Sightings
from mmsem.semantics.photos import DescribedPhotos
from mmsem.semantics.stimuli import Stimuli, labels_of
from mmsem.space import MISSING, Space

Source = DescribedPhotos | Space  # A space has unit rows.


@dataclass(frozen=True)
class Aligning:
    min_photos: int
    axes: PhotoAxes
    whiten_vectors: float | None  # None leaves vectors that were made elsewhere as they are.
    predicts_text: bool = False  # Whether the words that `embed` was asked for get a row if the text has none.


@dataclass(frozen=True)
class Aligned:
    text: Space  # With unit rows.
    sightings: list[Sightings]  # For each source.
    basis: np.ndarray  # The rows that stand for words in general: those of frequent words and pictured ones.
    predicted_text: np.ndarray  # The rows that the text itself did not have.


def align(text: Space, sources: Sequence[tuple[str, Source]], stimuli: Stimuli, aligning: Aligning) -> Aligned:
    """Each source comes with its name, for messages."""
    is_text_foreign = is_foreign(text)
    is_frequent = _are_frequent(text)
    text = stimuli.with_senses(text, [label for _, source in sources for label in labels_of(source)])
    predicted_text = [np.zeros(0, int)]
    for name, source in sources:
        if aligning.predicts_text and not is_sparse(text.vectors) and _is_embedded(source):
            assert isinstance(source, Space)
            text, rows = _with_words_of(source, name, text)
            predicted_text.append(rows)
    sightings = [stimuli.observe(source, name, text, aligning.min_photos, aligning.axes) for name, source in sources]

    pictured = [block.words for block in sightings if block.is_from_photos]
    basis = np.unique(np.concatenate([np.flatnonzero(is_frequent), *pictured]))
    if aligning.whiten_vectors is not None:
        if is_text_foreign:
            text = replace(text, vectors=evened(text.vectors, basis, aligning.whiten_vectors))
        for index, (name, source) in enumerate(sources):
            if isinstance(source, Space) and is_foreign(source):
                sightings[index] = _evened(sightings[index], name, basis, aligning.whiten_vectors)
    return Aligned(text, sightings, _shared_basis(basis, sightings), np.concatenate(predicted_text))


def _is_embedded(source: Source) -> bool:
    return isinstance(source, Space) and is_foreign(source) and "embed" in source.provenance.steps


def _are_frequent(text: Space) -> np.ndarray:
    """The leading rows. Those that `embed` made for a list have no frequency."""
    is_frequent = np.ones(min(len(text.words), FREQUENT_WORDS), bool)
    if is_foreign(text):
        targets = set(text.lexicon.targets)
        is_frequent[:] = [word not in targets for word in text.words[:FREQUENT_WORDS]]
    return is_frequent


def _evened(sightings: Sightings, name: str, basis: np.ndarray, whiten: float) -> Sightings:
    """The mean and the axes never come from targets, so that a benchmark's choice of words cannot shape them."""
    general = sightings.general_words()
    own_basis = np.intersect1d(general, basis)
    if len(own_basis) < sightings.features.shape[1]:  # It has mostly rare words.
        own_basis = general
    if not len(own_basis):
        log.info("%s has only listed words, so its axes are not evened out. For that, give `embed` the text too.", name)
    places = np.searchsorted(sightings.words, own_basis)
    return replace(sightings, features=evened(sightings.features, places, whiten))


def _shared_basis(basis: np.ndarray, sightings: Sequence[Sightings]) -> np.ndarray:
    """Without the rows that a space only predicts or has as targets, unless that leaves too few to span it."""
    for block in sightings:
        shared = np.intersect1d(basis, block.general_words())
        if not block.is_from_photos and len(shared) >= block.features.shape[1]:
            basis = shared
    return basis


def _with_words_of(source: Space, name: str, text: Space) -> tuple[Space, np.ndarray]:
    """The text, with a row predicted from the source for each of its words that had none. Also gives those rows."""
    text_rows = text.locate(source.words)
    in_both = np.flatnonzero(text_rows != MISSING)
    in_source_alone = np.flatnonzero(text_rows == MISSING)
    if not 0 < len(in_source_alone) <= len(in_both):  # With so little in common, predictions would be guesses.
        return text, np.zeros(0, int)
    mapping = ridge(source.vectors[in_both], text.vectors[text_rows[in_both]], np.ones(len(in_both)))
    predictions = unit(source.vectors[in_source_alone] @ mapping)

    lacking = [source.words[row] for row in in_source_alone]
    spellings = [text.lexicon.spelling(word) for word in lacking]
    empty_rows = set(text.words).intersection(spellings)  # Such as targets of `count` that never occurred.
    words = [*text.words, *(word for word in dict.fromkeys(spellings) if word not in empty_rows)]
    lexicon = Lexicon(words, text.lexicon.language, [*text.lexicon.targets, *spellings], text.lexicon.lemmas)
    rows = np.array([lexicon.find_whole(spelling) for spelling in spellings])
    vectors = np.zeros((len(words), text.vectors.shape[1]), np.float32)
    vectors[: len(text.words)] = text.vectors
    vectors[rows] = predictions
    log.info("These have no text row, and get one predicted from %s: %s.", name, some(lacking))
    return replace(text, lexicon=lexicon, vectors=vectors, photos=None), np.unique(rows)
