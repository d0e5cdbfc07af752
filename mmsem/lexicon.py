"""A space's words, and the one rule that finds a word's row."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal

from mmsem.lemmas import lemma, lemma_of_folded
from mmsem.words import ANY_SUFFIX, fold, split_suffix, without_sense

# Where a space's lemmas came from: the lemmatiser, given each word as written; the user's own files;
# or the lemmatiser given folded words, as in mmsem 0.1.
LemmaSource = Literal["written", "given", "folded"]
_NO_ROW = -1
_SUFFIX_SAMPLE = 1000  # This many of a space's words tell whether it marks parts of speech.


class Lexicon:
    """A space's words, most frequent first, and how they were normalised."""

    def __init__(
        self, words: Sequence[str], language: str = "none", targets: Iterable[str] = (), lemmas: LemmaSource = "given"
    ) -> None:
        self.words = list(words)
        self.language = language
        self.targets = list(targets)
        self.lemmas = lemmas

    def subset(self, rows: Iterable[int]) -> Lexicon:
        return Lexicon([self.words[row] for row in rows], self.language, self.targets, self.lemmas)

    def find(self, word: str) -> int:
        """The row of the whole term. As a last resort, a sense such as bat1 finds that of its bare word."""
        row = self.find_whole(word)
        if row != _NO_ROW:
            return row
        unmarked = without_sense(word)
        return self.find_whole(unmarked) if unmarked else _NO_ROW

    def find_whole(self, word: str) -> int:
        """The exact row; else the case-folded one; else the lemma's; else -1.

        Where a capital changes the lemma, the lemma goes before the case-folded row: Schulen is schule, not schulen.
        """
        if word in self._exact_rows:
            return self._exact_rows[word]
        return self._first_row(self._forms(word))

    def find_token(self, word: str) -> int:
        """The row of a word in running text. It is inflected, so falls is fall even if Falls has made a row."""
        if self.lemmas == "written":
            return self._first_row([self._counted_as(word)])
        if self._capital_matters(word):
            return self.find_whole(word)
        return self.find_whole(self.fold(word))

    def spelling(self, term: str) -> str:
        """How to spell a new row, so that the term finds it."""
        stem, pos = split_suffix(term.strip())
        suffix = f"-{pos}" if pos and self._has_suffixes else ""
        return self.fold(stem) + suffix

    def fold(self, word: str) -> str:
        if self.lemmas == "folded":
            return fold(word)
        return fold(word, self.language)

    def lemma(self, word: str) -> str:
        if self.lemmas == "folded":
            return lemma_of_folded(fold(word), self.language)
        return lemma(word, self.language)

    def _counted_as(self, word: str) -> str:
        """A target stays as it is spelt, and any other word becomes its lemma."""
        form = self.fold(word)
        if form in self._target_set:
            return form
        return self.lemma(word)

    def _first_row(self, forms: Iterable[str]) -> int:
        for form in forms:
            row = self._exact_rows.get(form)
            if row is None:
                row = self._folded_rows.get(form.casefold())
            if row is not None:
                return row
        return _NO_ROW

    def _forms(self, word: str) -> Iterator[str]:
        """The spellings to try, closest first. A word in lower case loads the lemmatiser only if the others fail."""
        stem, pos = split_suffix(word.strip())
        suffix = f"-{pos}" if pos and self._has_suffixes else ""
        if pos:
            yield self.fold(word)  # It may only look like a suffix, as in anti-v.
        if self._capital_matters(stem):
            yield self._counted_as(stem) + suffix
        if pos:
            yield stem + suffix
        form = self.fold(stem)
        yield form + suffix
        yield self._counted_as(stem) + suffix
        if stem.isupper():  # A list in capitals says nothing of how its words are written.
            yield self._counted_as(form) + suffix

    def _capital_matters(self, word: str) -> bool:
        """Otherwise a list whose words all start with a capital finds the same rows as one in lower case."""
        if self.language == "none" or not word[:1].isupper() or word.isupper():
            return False
        return self._counted_as(word) != self._counted_as(self.fold(word))

    @cached_property
    def _exact_rows(self) -> dict[str, int]:
        return self._rows_by_spelling(self.words)

    @cached_property
    def _folded_rows(self) -> dict[str, int]:
        return self._rows_by_spelling([self.fold(word).casefold() for word in self.words])

    def _rows_by_spelling(self, words: list[str]) -> dict[str, int]:
        """Where words have suffixes, dog_NOUN is also dog-n, and a bare dog is the most frequent of its kind."""
        if not self._has_suffixes:
            return _first_rows(words)
        stems = []
        with_classes = []
        for word in words:
            stem, pos = split_suffix(word, ANY_SUFFIX)
            stems.append(stem)
            with_classes.append(f"{stem}-{pos}" if pos else stem)
        return _first_rows(stems) | _first_rows(with_classes) | _first_rows(words)

    @cached_property
    def _has_suffixes(self) -> bool:
        """Whether most words end in a part of speech. A few, such as anti-v, do so by chance."""
        sample = self.words[:_SUFFIX_SAMPLE]
        suffixed = [word for word in sample if ANY_SUFFIX.search(word)]
        return len(suffixed) > len(sample) / 2

    @cached_property
    def _target_set(self) -> frozenset[str]:
        return frozenset(self.targets)


def _first_rows(words: list[str]) -> dict[str, int]:
    """Each word's first row. The rows are entered last to first, so that an earlier one overwrites a later."""
    rows = range(len(words))
    return dict(zip(reversed(words), reversed(rows), strict=True))
