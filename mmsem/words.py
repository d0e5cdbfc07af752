"""How words are normalised, and the one rule that finds a word's row."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property

from mmsem.errors import UsageError

INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"
_SAME = str.maketrans({"’": "'", "ʼ": "'", "‐": "-", " ": "_"} | dict.fromkeys(INVISIBLE, ""))
_SUFFIX = re.compile(r"(?<=.)(?:-[nvjrNVJR]|_[NVJ])$")


def fold(word: str) -> str:
    """The form under which equal words match: lower case, NFKC, one apostrophe, and _ for spaces."""
    word = "_".join(word.split())
    if word.isascii():
        return word.lower()
    # Lower-casing Turkish İ leaves a second dot on the i.
    lowered = unicodedata.normalize("NFKC", word).lower().replace("i\u0307", "i")
    return unicodedata.normalize("NFC", lowered.translate(_SAME))


def split_suffix(word: str) -> tuple[str, str]:
    """('dog', 'n') for dog-n or dog_N, and ('dog', '') for dog."""
    return (word[:-2], word[-1].lower()) if _SUFFIX.search(word) else (word, "")


def bare(word: str) -> str:
    """A word without case or part of speech, to compare words across files."""
    return fold(split_suffix(word.strip())[0])


@functools.cache
def lemmatizer(language: str) -> Callable[[str], str]:
    """A function from a folded word to its folded lemma."""
    if language == "none":
        return str
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES, DefaultDictionaryFactory

    if language not in SUPPORTED_LANGUAGES:
        raise UsageError(f"--lemmatize has no '{language}'. Choose none, {', '.join(sorted(SUPPORTED_LANGUAGES))}.")
    entry = DefaultDictionaryFactory().get_dictionary(language).get

    def lemma(word: str) -> str:
        found = entry(word) or entry(word.capitalize())
        if found:
            return word if found == word else fold(found)
        if "'" in word:  # dog's, l'homme: the longest part is the word.
            return lemma(max(word.split("'"), key=len)) or word
        return word

    return lemma


class Lexicon:
    """A space's words, most frequent first, and how they were normalised."""

    def __init__(self, words: Sequence[str], language: str = "none", targets: Iterable[str] = ()) -> None:
        self.words = list(words)
        self.language = language
        self.targets = list(targets)

    def subset(self, rows: Iterable[int]) -> "Lexicon":
        return Lexicon([self.words[row] for row in rows], self.language, self.targets)

    def find(self, word: str) -> int:
        """The exact row; else the case-folded one; else the lemma's; else -1."""
        if (row := self._exact.get(word)) is not None:
            return row
        stem, pos = split_suffix(word.strip())
        for form in self._forms(word, stem if pos else None, pos):
            if (row := self._exact.get(form, self._folded.get(form.casefold()))) is not None:
                return row
        return -1

    def _forms(self, word: str, stem: str | None, pos: str) -> Iterable[str]:
        yield (form := fold(word))
        suffix = f"-{pos}" if pos and self._has_suffixes else ""
        if stem:
            yield stem + suffix
            yield (form := fold(stem)) + suffix
        if form not in self._protected:
            yield lemmatizer(self.language)(form) + suffix

    @cached_property
    def _exact(self) -> dict[str, int]:
        return _first_rows(self.words)

    @cached_property
    def _folded(self) -> dict[str, int]:
        folded = [fold(word).casefold() for word in self.words]
        stems = [split_suffix(word)[0] for word in folded] if self._has_suffixes else []
        return _first_rows(stems) | _first_rows(folded)

    @cached_property
    def _has_suffixes(self) -> bool:
        sample = self.words[:1000]
        return 2 * sum(bool(_SUFFIX.search(word)) for word in sample) > len(sample)

    @cached_property
    def _protected(self) -> frozenset[str]:
        return frozenset(self.targets)


def _first_rows(words: list[str]) -> dict[str, int]:
    return dict(zip(reversed(words), range(len(words) - 1, -1, -1), strict=True))
