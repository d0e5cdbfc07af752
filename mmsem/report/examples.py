"""The report's sections with pictures: neighbours, visual words, captions and searches."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from mmsem.artifacts.artifact import Artifact
from mmsem.artifacts.captioner import CaptionerFile
from mmsem.artifacts.counts import CountsFile
from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.mixed import MixedFile
from mmsem.artifacts.vectors import VectorsFile
from mmsem.matrices import Matrix
from mmsem.mlbl.options import BeamSearch
from mmsem.report.album import Album
from mmsem.report.answers import Answer
from mmsem.runtime.progress import log
from mmsem.semantics.mentions import find_mentions
from mmsem.settings.captions import Decoding, Ranking
from mmsem.space import MISSING, Space
from mmsem.vision.extractors import VisualWordsExtractor

if TYPE_CHECKING:
    from mmsem.mlbl.captioner import Captioner

# How many of each thing the page shows.
_WORDS = 4
_NEIGHBOURS = 8
_CAPTIONS = 10
_SEARCHES = 3
_HITS = 5
_VISUAL_WORDS = 8
_PATCHES = 16

_THUMBNAIL_PIXELS = 200
_PHOTO_PIXELS = 300
_PATCH_PHOTOS = 60  # Enough for a common visual word to fill its row.
_COMMON_VISUAL_WORDS = 80  # Those shown are spread over this many, since the very commonest all look flat.
_FREQUENCY_STEPS = 50  # With no photos, words are taken at steps of a fiftieth down the vocabulary.
_PRIOR_PHOTOS = 20  # Added to each word's photos, so that a rare word cannot lead by chance.
_GENERIC_SHARE = 0.3  # A word that more of the photos have, such as "a", names nothing in them.


@dataclass(frozen=True)
class Card:
    text: str
    note: str
    picture: Image.Image | None = None
    name: str = ""


@dataclass(frozen=True)
class Examples:
    own_photos: list[dict[str, Image.Image]]  # For each answer, by word.
    neighbours: dict[str, dict[str, list[Card]]]  # By word, and then by space.
    patches: dict[int, list[Image.Image]]  # By visual word.
    captions: list[Card]
    searches: dict[str, list[Card]]  # By query.
    thumbnails: bool  # Whether any photos were given.


def gather(
    run: Sequence[Artifact], answers: Sequence[Answer], words: Sequence[str] | None, folder: Path | None, device: str
) -> Examples:
    """From the last artifact of each kind. `folder` is where the photos are, if they have moved."""
    images = [artifact for artifact in run if isinstance(artifact, ImagesFile)]
    album = Album(images[-1], folder) if images else None
    studied = [file for file in images[:-1] if any(_was_studied(file, answer) for answer in answers)]
    albums = [*(Album(file, folder) for file in studied), album] if album else []
    model = _last(run, CaptionerFile)
    captions = []
    searches = {}
    if album and model:
        model.feature_source().check(album.images)
        captioner = model.captioner(device)
        captions = _captions(captioner, album)
        searches = _searches(captioner, album)
    patches = _patches(album) if album else {}
    own_photos = [_own_photos(answer, albums) for answer in answers]
    neighbours = _neighbours(_spaces(run), album, words)
    return Examples(own_photos, neighbours, patches, captions, searches, thumbnails=bool(album))


def _was_studied(images: ImagesFile, answer: Answer) -> bool:
    return images.step in answer.provenance.steps.values()


def _own_photos(answer: Answer, albums: Sequence[Album]) -> dict[str, Image.Image]:
    """Only from the study's own images artifacts, since others may have other photos under the same names."""
    studied = [album for album in albums if _was_studied(album.images, answer)]
    if albums and answer.photos and not studied:
        log.warning("%s has no thumbnails, as its study was made from another images artifact.", answer.title)
    wanted = set(answer.photos.values())
    by_name: dict[str, list[Image.Image]] = defaultdict(list)
    for album in studied:
        rows = [row for row, name in enumerate(album.images.names) if name in wanted]
        for row, picture in album.pictures(rows, _THUMBNAIL_PIXELS).items():
            if picture and picture not in by_name[album.images.names[row]]:
                by_name[album.images.names[row]].append(picture)
    return {word: by_name[name][0] for word, name in answer.photos.items() if len(by_name[name]) == 1}


def _last[A: Artifact](run: Sequence[Artifact], kind: type[A]) -> A | None:
    return next((artifact for artifact in reversed(run) if isinstance(artifact, kind)), None)


def _evenly(items: np.ndarray, number: int) -> np.ndarray:
    return items[:: max(1, len(items) // number)][:number]


def _spaces(run: Sequence[Artifact]) -> dict[str, Space]:
    mixed_file = _last(run, MixedFile)
    counts = _last(run, CountsFile)
    vectors = _last(run, VectorsFile)
    spaces = {}
    if mixed_file:
        mixed = mixed_file.mixed()
        spaces["Text"] = mixed.text_space()
        spaces["Visual"] = mixed.observed_space()
    elif counts:
        spaces["Text"] = counts.space()
    if vectors:
        spaces["Fused" if vectors.stage == "fuse" else vectors.path.name] = vectors.space()
    return spaces


def _neighbours(
    spaces: dict[str, Space], album: Album | None, words: Sequence[str] | None
) -> dict[str, dict[str, list[Card]]]:
    if not spaces:
        return {}
    first = next(iter(spaces.values()))
    mentions = None
    if album and any(album.images.tags + album.images.captions):
        mentions = find_mentions(album.images.tags, album.images.captions, first.lexicon).matrix

    nearest = _nearest_words(spaces, words or _typical_words(first, mentions))
    shown = {word for by_space in nearest.values() for neighbours in by_space.values() for word, _ in neighbours}
    best_photos = {word: _best_photo(mentions, first.lexicon.find(word)) for word in shown}
    rows = {row for row in best_photos.values() if row is not None}
    pictures = album.pictures(rows, _THUMBNAIL_PIXELS) if album else {}

    def card(word: str, cosine: float) -> Card:
        row = best_photos[word]
        return Card(word, f"{cosine:.2f}", None if row is None else pictures[row])

    return {
        word: {label: [card(*neighbour) for neighbour in neighbours] for label, neighbours in by_space.items()}
        for word, by_space in nearest.items()
    }


def _nearest_words(spaces: dict[str, Space], words: Sequence[str]) -> dict[str, dict[str, list[tuple[str, float]]]]:
    """By word, and then by space."""
    by_word = {}
    for word in words:
        nearest = {label: space.neighbours(word, _NEIGHBOURS) for label, space in spaces.items() if word in space}
        if nearest:
            by_word[word] = nearest
        else:
            log.warning("No space has '%s'.", word)
    return by_word


def _best_photo(mentions: Matrix | None, word: int) -> int | None:
    """The photo whose tags or captions name the word most often."""
    if mentions is None or word == MISSING:
        return None
    row = mentions[[word]]
    return int(row.indices[row.data.argmax()]) if row.nnz else None


def _typical_words(space: Space, mentions: Matrix | None) -> list[str]:
    """Words that several captions of a photo agree on are the ones that name what it shows."""
    if mentions is None:
        step = len(space.words) // _FREQUENCY_STEPS
        return space.words[step :: max(1, step)][:_WORDS]
    photos = np.diff(mentions.indptr)
    is_specific = photos < _GENERIC_SHARE * mentions.shape[1]
    agreement = mentions.sum(axis=1) / (photos + _PRIOR_PHOTOS) * is_specific
    return [space.words[row] for row in np.argsort(-agreement, kind="stable")[:_WORDS]]


def _captions(captioner: Captioner, album: Album) -> list[Card]:
    rows = _evenly(album.shown_rows(), _CAPTIONS)
    written = captioner.caption(album.images.features[rows], BeamSearch(Decoding.beam, Decoding.length_bonus))
    references = [next(iter(album.images.captions[row]), "") for row in rows]
    pictures = album.pictures(rows, _PHOTO_PIXELS)
    return [
        Card(best.text, reference, pictures[row], album.images.names[row])
        for row, [best], reference in zip(rows, written, references, strict=True)
    ]


def _searches(captioner: Captioner, album: Album) -> dict[str, list[Card]]:
    if not captioner.trained.shape.uses_photos:
        return {}
    images = album.images
    rows = album.shown_rows()
    features = images.features[rows]
    # From the end, so that these are not the photos that were captioned.
    captioned = np.array([row for row in rows[::-1] if images.captions[row]], int)
    searches = {}
    for wanted in _evenly(captioned, _SEARCHES):
        query = images.captions[wanted][0]
        hits = [rows[hit.row] for hit in captioner.rank_photos(query, features, _HITS, Ranking.shortlist)]
        pictures = album.pictures(hits, _PHOTO_PIXELS)
        cards = []
        for rank, row in enumerate(hits, 1):
            text = f"{rank}. The caption’s own photo" if row == wanted else f"{rank}."
            cards.append(Card(text, images.names[row], pictures[row], images.names[row]))
        searches[query] = cards
    return searches


def _patches(album: Album) -> dict[int, list[Image.Image]]:
    extractor = album.images.extractor
    if not isinstance(extractor, VisualWordsExtractor):
        return {}
    from mmsem.vision.assignment import Assigner
    from mmsem.vision.patches import example_patches

    assigner = Assigner(extractor.codebook)
    by_word = defaultdict(list)
    for photo in album.photos(_evenly(album.images.rows("all"), _PATCH_PHOTOS)).values():
        for word, patch in example_patches(photo, assigner, extractor.step, extractor.max_side).items():
            by_word[word].append(patch)
    commonest = sorted(by_word, key=lambda word: -len(by_word[word]))[:_COMMON_VISUAL_WORDS]
    shown = _evenly(np.array(commonest), _VISUAL_WORDS).tolist()
    return {word: [Image.fromarray(patch) for patch in by_word[word][:_PATCHES]] for word in shown}
