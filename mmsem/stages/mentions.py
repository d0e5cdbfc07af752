"""Which words each photo has: its tags or, if it has none, the words of its captions."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from mmsem.artifacts.images import Images
from mmsem.errors import MmsemError
from mmsem.matrices import Matrix
from mmsem.text.phrases import Phrases
from mmsem.text.tokens import encode
from mmsem.words import Lexicon, fold, lemmatizer


@dataclass(frozen=True)
class Mentions:
    lexicon: Lexicon
    matrix: Matrix  # (words, photos): how often the photo's tags or captions name the word.
    matched: int  # Distinct tags and caption words that found a row.
    unmatched_tags: list[str]  # Commonest first.
    unmatched_words: list[str]


def find_mentions(images: Images, rows: np.ndarray, lexicon: Lexicon | None = None) -> Mentions:
    """Under the look-up rule of `lexicon`; with none, the photos' own words make one."""
    tags = [(tag, photo) for photo, row in enumerate(rows) for tag in images.tags[row]]
    tag_ids = {tag: at for at, tag in enumerate(dict.fromkeys(tag for tag, _ in tags))}
    forms, form_ids, form_photos = _caption_words(images, rows, lexicon)
    terms = [*tag_ids, *forms]
    term_ids = np.r_[np.array([tag_ids[tag] for tag, _ in tags], int), form_ids + len(tag_ids)]
    photos = np.r_[np.array([photo for _, photo in tags], int), form_photos]
    if not len(photos):
        raise MmsemError(
            f"These photos of {images.path} have no tags or captions. Give them a manifest, or one folder per label."
        )
    uses = np.bincount(term_ids, minlength=len(terms))
    by_use = [at for at in np.argsort(-uses, kind="stable").tolist() if uses[at]]
    if lexicon is None:
        terms = list(map(fold, terms))
        lexicon = Lexicon(list(dict.fromkeys(terms[at] for at in by_use)))
    word_of = np.array([lexicon.find(term) if term else -1 for term in terms])
    found = word_of[term_ids] >= 0
    matrix = sparse.csr_array(
        (np.ones(found.sum(), np.float32), (word_of[term_ids[found]], photos[found])), (len(lexicon.words), len(rows))
    )
    missing = [at for at in by_use if word_of[at] < 0]
    unmatched = [
        list(dict.fromkeys(terms[at] for at in missing if (at < len(tag_ids)) == is_tag)) for is_tag in (True, False)
    ]
    return Mentions(lexicon, matrix, len({terms[at] for at in by_use if word_of[at] >= 0}), *unmatched)


def _caption_words(
    images: Images, rows: np.ndarray, lexicon: Lexicon | None
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The forms in the captions of untagged photos, and each token's form and photo. Target phrases are one form."""
    captions = [
        (text, photo) for photo, row in enumerate(rows) if not images.tags[row] for text in images.captions[row]
    ]
    ids, forms = encode([text for text, _ in captions])
    if lexicon and lexicon.targets:
        phrases = Phrases(lexicon.targets, forms, list(map(lemmatizer(lexicon.language), forms)))
        ids, forms = np.concatenate(list(phrases.join([ids]))), forms + phrases.terms
    caption_of = np.cumsum(ids == 0)[ids > 0]
    return forms, ids[ids > 0].astype(int), np.array([photo for _, photo in captions], int)[caption_of]
