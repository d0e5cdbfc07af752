import contextlib

from hypothesis import given
from hypothesis import strategies as st

from mmsem import MmsemError
from mmsem.datasets import markup
from mmsem.settings import Count

PIECES = [
    "<doc ",
    "<s>",
    "</s>",
    "<text>",
    "1",
    "1-2",
    "NN",
    "dog",
    "é",
    '{"text":',
    '"x"',
    "}",
    "#",
    "\t",
    "\t",
    "\n",
    "\n",
    "\r",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=30),
    st.sampled_from(["auto", "wikiextractor", "jsonl", "conllu", "vertical"]),
    st.integers(1, 9),
)
def test_markup_is_stripped_alike_wherever_blocks_end(pieces, format_, size):
    data, settings = "".join(pieces).encode(), Count(format=format_)

    def stripped(blocks):
        return b"".join(markup.strip(iter(blocks), markup.detect(data, settings), "a.txt", settings))

    with contextlib.suppress(MmsemError):
        assert stripped([data[at : at + size] for at in range(0, len(data), size)]) == stripped([data])
