"""A pretrained model's tokenizer, and what it knows."""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from mmsem.errors import MmsemError, UsageError, some
from mmsem.pretrained.hub import ModelFiles
from mmsem.pretrained.network import reading
from mmsem.runtime.progress import log
from mmsem.text.terms import as_text

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_SHORTEST_WORD = 3  # Most shorter pieces are letters and abbreviations.
_in_use = threading.Lock()


@contextlib.contextmanager
def tokenizer_of(files: ModelFiles) -> Iterator[PreTrainedTokenizerBase]:
    """One thread has it at a time, because a tokenizer keeps the settings of its latest call."""
    with _in_use:
        yield _read_tokenizer(files)


def unknown_texts(files: ModelFiles, texts: list[str]) -> list[str]:
    """Those of which the tokenizer knows no piece. They would all get one vector."""
    with tokenizer_of(files) as tokenizer:
        splits = tokenizer(texts, add_special_tokens=False, split_special_tokens=True)["input_ids"]
        unknown = {tokenizer.unk_token_id}
    return [text for text, pieces in zip(texts, splits, strict=True) if unknown.issuperset(pieces)]


def spellable_rows(files: ModelFiles, words: list[str]) -> list[int]:
    """The places of the words that the model can be given. The others are reported."""
    texts = [as_text(word) for word in words]
    unknown = set(unknown_texts(files, texts))
    left_out = [word for word, text in zip(words, texts, strict=True) if text in unknown]
    if len(left_out) == len(texts):
        raise MmsemError(f"{files.name} can spell none of the words: {some(left_out)}. Use a model of their language.")
    if left_out:
        log.warning("Left out %d words that %s cannot spell: %s.", len(left_out), files.name, some(left_out))
    return [row for row, text in enumerate(texts) if text not in unknown]


def vocabulary_words(files: ModelFiles, number: int) -> list[str]:
    """Words in lower case that the tokenizer keeps in one piece, spread evenly over its vocabulary."""
    with tokenizer_of(files) as tokenizer:
        pieces = [tokenizer.decode([index]).strip() for index in range(tokenizer.vocab_size)]
        words = list(dict.fromkeys(piece for piece in pieces if piece.isalpha() and piece == piece.lower()))
        if not words:
            raise UsageError(f"The tokenizer of {files.name} has no words to centre by. Use --no-centre.")
        splits = tokenizer(words, add_special_tokens=False)["input_ids"]
    whole = [word for word, split in zip(words, splits, strict=True) if len(split) == 1 and len(word) >= _SHORTEST_WORD]
    if len(whole) < number:  # The tokenizer works with characters, or with a script whose words are short.
        whole = words
    places = np.linspace(0, len(whole) - 1, min(number, len(whole))).astype(int)
    return [whole[place] for place in places]


@functools.lru_cache(maxsize=1)
def _read_tokenizer(files: ModelFiles) -> PreTrainedTokenizerBase:
    with reading(files) as transformers:
        return transformers.AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
