import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from mmsem.text.phrases import Phrases
from mmsem.text.tokens import MAX_TOKEN_BYTES, Scanner, encode, tokenize
from mmsem.text.types import TypeTable
from mmsem.words import fold

# The tokeniser's specification.
WORD = regex.compile(
    r"[\p{L}\p{N}](?:[\p{L}\p{N}\p{M}\u200c\u200d\u00ad\u200e\u200f\u2060\ufeff]|['’_\-‐‑](?=[\p{L}\p{N}]))*"
)
TEXT = st.text(
    st.sampled_from("ab Z9'’-_.,\n\r\t\0é\u0301\u00a0\u00adषि字😀\ufeff")
    | st.characters(codec="utf-8", exclude_characters="ʼ")
)


def scan(blocks, **options):
    scanner = Scanner(**options)
    ids = np.concatenate(list(scanner.scan(blocks)))
    return regex.sub(r"(\| ?)+", "| ", " ".join(scanner.types.folded()[at] or "|" for at in ids)).strip(), scanner


@given(st.lists(TEXT, max_size=4))
def test_tokens_follow_the_pattern(texts):
    assert tokenize(texts) == [[fold(word) for word in WORD.findall(text)] for text in texts]


@given(TEXT, st.integers(1, 20), st.sampled_from(["unicode", "whitespace"]), st.sampled_from(["line", "sentence"]))
def test_block_edges_change_nothing(text, size, tokenizer, boundary):
    data, options = (text * 5).encode(), {"tokenizer": tokenizer, "boundary": boundary}
    assert scan([data[at : at + size] for at in range(0, len(data), size)], **options)[0] == scan([data], **options)[0]


@given(st.binary())
def test_the_kernel_survives_any_bytes(data):
    assert sum(map(len, Scanner().scan([data]))) <= len(data)


def test_one_word_stays_one_word():
    assert tokenize(["Don’t re-use naïve, nai\u0308ve\u00a0हिन्दी Привет!"]) == [
        ["don't", "re-use", "naïve", "naïve", "हिन्दी", "привет"]
    ]


def test_sentences_end_at_stops_but_not_inside_numbers():
    assert scan([b"It is 3.5 m. Yes! no"], boundary="sentence")[0] == "it is 3 5 m | yes | no"


@pytest.mark.parametrize("size", [700, 10**6])
def test_an_endless_token_is_a_counted_skip(size):
    data = b"a " + "é".encode() * 20 * MAX_TOKEN_BYTES + b" b"
    text, scanner = scan([data[at : at + size] for at in range(0, len(data), size)])
    assert (text, scanner.too_long) == ("a b", 1)


def test_the_type_table_grows_like_a_dict():
    words = [b"prefix-in-common-%d" % number for number in np.random.default_rng(0).integers(90_000, size=200_000)]
    table, expected = TypeTable(), {b"": 0}
    ids = table.add_lines(b"\n".join(words) + b"\n")
    assert ids.tolist() == [expected.setdefault(word, len(expected)) for word in words]
    assert table.counts[1:].tolist() == np.bincount(ids)[1:].tolist()


@given(st.lists(st.sampled_from("abc"), max_size=30), st.integers(1, 5))
def test_phrases_are_leftmost_longest_wherever_blocks_end(words, size):
    ids, forms = encode([" ".join(words)])
    phrases = Phrases(["a_b", "a_b_c", "c_c"], forms, forms)
    joined = np.concatenate(list(phrases.join(ids[at : at + size] for at in range(0, len(ids), size))))
    expected = regex.sub("a b c|a b|c c", lambda found: found[0].replace(" ", "_"), " ".join(words))
    assert " ".join((forms + phrases.terms)[at] for at in joined).strip() == expected
