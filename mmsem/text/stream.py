"""The corpus as one file of vocabulary ids, with unwanted tokens removed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from mmsem.runtime.compiled import kernel
from mmsem.text.rules import Window
from mmsem.text.spools import Spool
from mmsem.text.vocabulary import BOUNDARY, DROPPED, Vocabulary

_AUTO_SHARE = 1e-4  # A usual threshold for word2vec.
_AUTO_MIN_TOKENS = 2000  # In a small corpus nearly every word is above that share, and has no tokens to spare.


@dataclass(frozen=True)
class Stream:
    """Word ids, with `boundary` between lines and `margin` more of them at each end of the file."""

    path: Path
    length: int  # Without the margins.
    margin: int
    boundary: int  # The id after the last word's.

    @property
    def dtype(self) -> np.dtype:
        return _id_dtype(self.boundary)

    def segment(self, span: slice) -> np.ndarray:
        """These tokens, with a margin of their neighbours on each side."""
        offset = span.start * self.dtype.itemsize
        size = span.stop - span.start + 2 * self.margin
        return np.asarray(np.memmap(self.path, self.dtype, mode="r", offset=offset, shape=(size,)))


def write_stream(path: Path, spools: Iterable[Spool], vocabulary: Vocabulary, window: Window) -> Stream:
    """Consume the spools, keeping the vocabulary's words and thinning out the frequent ones."""
    boundary = len(vocabulary.words)
    blocks = _word_blocks(spools, vocabulary, boundary)
    if window.subsample:
        chances = keep_chances(vocabulary.frequencies, window.subsample)
        blocks = _subsampled(blocks, chances, boundary, window.seed)
    margin = np.full(window.size, boundary, _id_dtype(boundary))
    length = 0
    with path.open("wb") as file:
        file.write(margin.data)
        for words in blocks:
            file.write(words.data)
            length += len(words)
        file.write(margin.data)
    return Stream(path, length, window.size, boundary)


def keep_chances(frequencies: np.ndarray, share: Literal["auto"] | float) -> np.ndarray:
    """P(keep) = √(t/f), for a word with a share f of the tokens and a threshold t (Mikolov et al., 2013)."""
    threshold = _threshold_tokens(share, int(frequencies.sum()))
    return np.sqrt(threshold / frequencies.clip(1))


def _threshold_tokens(share: Literal["auto"] | float, tokens: int) -> float:
    if share == "auto":
        return max(_AUTO_SHARE * tokens, _AUTO_MIN_TOKENS)
    return share * tokens


def _id_dtype(largest_id: int) -> np.dtype:
    if largest_id <= np.iinfo(np.uint16).max:
        return np.dtype(np.uint16)
    return np.dtype(np.uint32)


def _word_blocks(spools: Iterable[Spool], vocabulary: Vocabulary, boundary: int) -> Iterator[np.ndarray]:
    dtype = _id_dtype(boundary)
    for spool in spools:
        word_of_id = vocabulary.of_type[spool.types]
        for ids in spool.consume():
            words = np.empty(len(ids), dtype)
            kept = _translate(ids, word_of_id, boundary, words)
            yield words[:kept]


@kernel
def _translate(ids: np.ndarray, word_of_id: np.ndarray, boundary: int, out: np.ndarray) -> int:
    """Fill `out` with the words of the ids that are not dropped, and return how many those are."""
    kept = 0
    for id_ in ids:
        word = word_of_id[id_]
        # Without a branch: a dropped word is written too, and the next overwrites it.
        out[np.uint64(kept)] = boundary if word == BOUNDARY else word
        kept += word != DROPPED
    return kept


def _subsampled(blocks: Iterable[np.ndarray], chances: np.ndarray, boundary: int, seed: int) -> Iterator[np.ndarray]:
    """One draw is made per word and none per boundary, so the result does not depend on how the corpus was cut."""
    random = np.random.default_rng(seed)
    for block in blocks:
        draws = random.random(np.count_nonzero(block != boundary))
        yield block[: _thin_out(block, boundary, chances, draws)]


@kernel
def _thin_out(block: np.ndarray, boundary: int, chances: np.ndarray, draws: np.ndarray) -> int:
    """Move the boundaries and the kept words to the front of the block, and return how many they are."""
    kept = 0
    drawn = 0
    for word in block:
        block[np.uint64(kept)] = word
        if word == boundary:
            kept += 1
        else:
            kept += draws[np.uint64(drawn)] < chances[word]
            drawn += 1
    return kept
