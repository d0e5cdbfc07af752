import contextlib
import csv
import gzip
import io
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmsem
from mmsem import MmsemError
from mmsem.datasets.vectors.options import VectorOptions
from mmsem.datasets.vectors.reading import read_vectors
from mmsem.datasets.vectors.recognition import looks_like_vectors
from mmsem.matrices import dense, gram, unit

WORDS = ["the", "Apple", "apple", "nan", "2012", "żółw", "=1+1", "<script>", "a\u00a0b"]
VECTORS = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float32)
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, VECTORS, strict=True))
HEADER = f"{len(WORDS)} 5\n"


def binary(ending):
    return HEADER.encode() + b"".join(
        word.encode() + b" " + row.tobytes() + ending for word, row in zip(WORDS, VECTORS, strict=True)
    )


@pytest.fixture
def space(here):
    return mmsem.import_vectors(here("glove.txt", GLOVE), "space.h5")


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        HEADER + GLOVE,
        "\ufeff" + (HEADER + GLOVE).replace("\n", " \r\n\r\n"),
        GLOVE.replace(" ", "\t"),
        binary(b""),
        binary(b"\n"),
        gzip.compress(binary(b"\n")),
    ],
)
def test_formats_are_told_apart_and_read_whole(here, content):
    for limit in (None, 3):
        words, vectors = read_vectors(here("vectors", content), VectorOptions(max_words=limit)).value
        assert words == WORDS[:limit]
        np.testing.assert_array_equal(vectors, VECTORS[:limit])


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz", "a.bin", "a.npz", "a.dm", "a.sm"])
def test_a_round_trip_keeps_spelling_order_and_values(space, name):
    back = mmsem.load_space(mmsem.import_vectors(mmsem.export_vectors(space, name), "back.h5"))
    assert back.words == WORDS
    np.testing.assert_array_equal(dense(back.vectors), VECTORS)


@pytest.mark.parametrize("format_", ["word2vec", "word2vec-binary", "fasttext", "glove"])
def test_gensim_reads_ours_and_we_read_gensims(run, here, format_):
    keyed = pytest.importorskip("gensim.models", reason="gensim is absent").KeyedVectors
    options, ours = {"binary": format_ == "word2vec-binary"}, mmsem.load_space(run.fused)
    theirs = keyed.load_word2vec_format(
        mmsem.export_vectors(run.fused, "out", format=format_), no_header=format_ == "glove", **options
    )
    assert theirs.index_to_key == ours.words
    assert theirs.most_similar(run.word, topn=3) == [
        (word, pytest.approx(cosine, abs=1e-5)) for word, cosine in ours.neighbours(run.word, 3)
    ]
    theirs.save_word2vec_format("theirs", write_header=format_ != "glove", **options)
    np.testing.assert_array_equal(read_vectors(Path("theirs")).value.matrix, ours.vectors)


def test_the_glove_sample(shared):
    words, vectors = read_vectors(shared / "formats/glove_sample.txt").value
    assert (words[0], vectors.shape, vectors[0, 0]) == ("the", (76, 50), np.float32(0.418))


def test_spaces_and_repeats_lose_no_row(here, caplog):
    path = here("a.txt", "a 1 2\n. . . 3 4\nroute 66 5 6\na 7 8\nroute_66 9 9\nb 1 1\nc 1 1\n")
    space = mmsem.import_vectors(path, "a.h5")
    assert mmsem.load_space(space).words[:5] == ["a", ". . .", "route 66", "a", "route_66"]
    assert "repeats 1 words: a" in caplog.text
    assert read_vectors(mmsem.export_vectors(space, "b.txt")).value.words[:5] == [
        "a",
        "._._.",
        "route\u00a066",
        "a",
        "route_66",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("3 5\n" + GLOVE, "header says 3 words, but 9"),
        ("30 5\n" + GLOVE, "header says 30 words, but 9"),
        (binary(b"")[:-3], "truncated"),
        (GLOVE + "short 1 2\n", "line 10"),
        (GLOVE + "long 0.111 0.222 0.333 0.444 0.555 0.666\n", "line 10"),
        (GLOVE + "bad 1 2 nan 4 5\n", "'bad'"),
        ((793712314).to_bytes(4, "little") + b"x", "fastText"),
        ("", "no vectors"),
    ],
)
def test_a_bad_file_is_named(here, content, message):
    with pytest.raises(MmsemError, match=message):
        read_vectors(here("a.txt", content))


@given(
    st.lists(
        st.sampled_from([b"a", b"1", b"2", b"1.5", b"1e99", *(bytes([byte]) for byte in b'\xff\0  \t\n\n\r,;"')]),
        max_size=25,
    ),
    st.sampled_from(["auto", "sm", "npz", "word2vec-binary"]),
)
def test_no_vector_file_gives_a_traceback(here, pieces, format_):
    path = here("a", b"".join(pieces))
    looks_like_vectors(path)
    with contextlib.suppress(MmsemError):
        words, vectors = read_vectors(path, VectorOptions(format_)).value
        assert len(words) == vectors.shape[0]


def test_export_takes_a_word_list_and_spares_other_files(space, here):
    listed = here("list.txt", "ŻÓŁW\nmissing\nthe\n")
    assert read_vectors(mmsem.export_vectors(space, "a.txt", words=listed)).value.words == ["ŻÓŁW", "the"]
    assert len(read_vectors(mmsem.export_vectors(space, "a.txt")).value.words) == len(WORDS)
    for precious in (listed, space, here("ratings.txt", "a b 1\nc d 2\n")):
        with pytest.raises(MmsemError, match="output"):
            mmsem.export_vectors(space, precious)


def test_a_similarity_matrix_keeps_the_lists_order_and_its_text(space, here, cli):
    here("list.txt", "=1+1\nmissing\nthe\n")
    rows = list(csv.reader(io.StringIO(cli("similarity space.h5 list.txt").stdout)))
    assert rows[0] == ["", "'=1+1", "missing", "the"]
    assert rows[2] == ["missing", "", "", ""]
    cosines = gram(VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True))
    assert float(rows[1][3]) == pytest.approx(cosines[6, 0], abs=1e-5)
    pairs = mmsem.similarity(space, here("pairs.csv", "the,Apple\nthe,missing\n"))
    assert [pair["similarity"] for pair in pairs] == [pytest.approx(cosines[0, 1]), None]


def test_a_streamed_matrix_is_valid_json_and_equals_the_functions(space, here, cli):
    here("list.txt", "żółw\nmissing\nnan\n<script>\n")
    assert json.loads(cli("similarity space.h5 list.txt --json").stdout) == mmsem.similarity(space, "list.txt")
    assert cli("similarity space.h5 list.txt").stdout.splitlines()[3].startswith("nan,")


@pytest.mark.parametrize("kind", ["text", "images", "fused"])
def test_the_neighbours_of_many_words_are_those_of_each(run, kind, monkeypatch):
    monkeypatch.setattr("mmsem.space._QUERIES_AT_ONCE", 7)
    path = getattr(run, kind)
    space = mmsem.load_space(path)
    words = [word for word in space.words[:30] if word in space]
    cosines = gram(unit(dense(space.vectors[np.arange(len(space.words))])))
    np.fill_diagonal(cosines, -1)
    expected = -np.sort(-cosines[space.locate(words)])[:, :3]
    records = mmsem.neighbours(path, words, number=3)
    assert [record["word"] for record in records[::3]] == words
    np.testing.assert_allclose([record["similarity"] for record in records], expected.ravel(), atol=1e-5)
    for record in records:
        assert space.similarity(record["word"], record["neighbour"]) == pytest.approx(record["similarity"], abs=1e-5)
