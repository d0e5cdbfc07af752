"""Photos with their words, and the spaces that they make with no text."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mmsem.errors import MmsemError
from mmsem.lexicon import Lexicon
from mmsem.matrices import Matrix, is_sparse
from mmsem.provenance import Provenance
from mmsem.semantics.grounding import word_rows
from mmsem.space import Space

if TYPE_CHECKING:
    from mmsem.semantics.mentions import Mentions
    from mmsem.semantics.topics import TopicModel


@dataclass(frozen=True)
class DescribedPhotos:
    name: str  # For messages.
    names: list[str]
    features: Matrix
    tags: list[list[str]]
    captions: list[list[str]]
    provenance: Provenance  # That of vectors learned from them.

    def mentions(self, lexicon: Lexicon | None = None) -> Mentions:
        from mmsem.semantics.mentions import find_mentions

        mentions = find_mentions(self.tags, self.captions, lexicon)
        if not (mentions.matched or mentions.unmatched_tags or mentions.unmatched_words):
            raise MmsemError(
                f"These photos of {self.name} have no tags or captions. Give them a manifest, or one folder per label."
            )
        return mentions


def visual_space(photos: DescribedPhotos, min_photos: int) -> Space:
    """Each word's vector is made from the features of its photos."""
    lexicon, mentions = _frequent_words(photos, min_photos)
    return Space(lexicon, word_rows(mentions, photos.features), np.diff(mentions.indptr), photos.provenance)


def topic_space(photos: DescribedPhotos, text: Lexicon | None, min_photos: int, options: TopicModel) -> Space:
    """MixLDA. With a text, the photos' words are its rows, as they are in `mix`."""
    from mmsem.semantics.topics import word_topics

    if not is_sparse(photos.features):
        raise MmsemError(
            f"LDA needs counts, and {photos.name} holds encoder features. Give it the output of `mmsem visual-words`."
        )
    lexicon, mentions = _frequent_words(photos, min_photos, text)
    vectors = word_topics(mentions, photos.features, options)
    return Space(lexicon, vectors, np.diff(mentions.indptr), photos.provenance)


def _frequent_words(photos: DescribedPhotos, min_photos: int, text: Lexicon | None = None) -> tuple[Lexicon, Matrix]:
    """The words that have enough photos, and their rows of mentions."""
    mentions = photos.mentions(text)
    rows = np.flatnonzero(mentions.photos >= min_photos)
    if not len(rows):
        raise MmsemError(f"No word of {photos.name} has {min_photos} photos. Lower --min-photos.")
    return mentions.lexicon.subset(rows), mentions.matrix[rows]
