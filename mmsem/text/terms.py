"""Which words a pretrained model is asked for, and how each is spelt for it."""

import unicodedata
from collections.abc import Sequence

from mmsem.lexicon import Lexicon
from mmsem.space import MISSING
from mmsem.words import split_suffix, without_sense


def as_text(word: str) -> str:
    """A row's word as people write it: hot dog for hot_dog-n, and bat for bat1. A gloss in brackets stays."""
    stem, _ = split_suffix(word)
    if not stem.endswith(")"):
        stem = without_sense(stem) or stem
    return " ".join(stem.replace("_", " ").split())


def words_to_embed(spaces: Sequence[Lexicon], max_words: int, terms: Sequence[str]) -> Lexicon:
    """The spaces' most frequent words, and then as targets the rest: the spaces' targets, and the terms.

    A term brings the row that it finds in a space, such as its lemma, since `mix` looks for that row.
    """
    frequent = dict.fromkeys(word for space in spaces for word in space.words[:max_words])
    wanted = [_row_spelling(term) for term in terms]
    for space in spaces:
        rows = [space.find(term) for term in (*space.targets, *terms)]
        wanted += [space.words[row] for row in rows if row != MISSING]
    targets = [word for word in dict.fromkeys(wanted) if word not in frequent]
    rule = spaces[0] if spaces else Lexicon([])
    return Lexicon([*frequent, *targets], rule.language, targets, rule.lemmas)


def _row_spelling(term: str) -> str:
    """In its own case, which some models heed. The model gives dog-n and dog-v one vector, so they share a row."""
    stem, _ = split_suffix(term.strip())
    return "_".join(unicodedata.normalize("NFC", stem).split())
