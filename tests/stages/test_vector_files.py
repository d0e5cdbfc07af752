"""Vector files as other tools save them, and the files that `export` must spare."""

import gzip
import io
import os
import pickle
import struct
import threading
import zipfile
from pathlib import Path

import numpy as np
import pytest

import mmsem
from mmsem import MmsemError
from mmsem.datasets.vectors import streams
from mmsem.datasets.vectors.options import VectorOptions
from mmsem.datasets.vectors.reading import open_vectors, preview_vectors, read_vectors
from mmsem.datasets.vectors.recognition import looks_like_vectors
from mmsem.errors import UsageError
from mmsem.settings.exchange import Download

VALUES = np.array([[0.1, -0.2, 0.3], [0.7, 0.8, 0.9]], np.float32)
PLAIN = "fox 0.1 -0.2 0.3\ndog 0.7 0.8 0.9\n"
CSV = PLAIN.replace(" ", ",")
OLD_FASTTEXT = struct.pack("<12id", 10, 5, 5, 5, 5, 1, 2, 2, 1000, 3, 6, 100, 1e-4) + b"the\0"


def binary(words, matrix, ending=b""):
    records = (word.encode() + b" " + row.tobytes() + ending for word, row in zip(words, matrix, strict=True))
    return b"%d %d\n" % matrix.shape + b"".join(records)


def npz(**arrays):
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def zipped(*names):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in names:
            archive.writestr(name, PLAIN)
    return content.getvalue()


def lines(words, matrix, spelling="{:.2f}", separator=" "):
    rows = zip(words, matrix, strict=True)
    return "".join(separator.join([word, *map(spelling.format, row)]) + "\n" for word, row in rows)


@pytest.mark.parametrize(
    "content",
    [
        "word\t0\t1\t2\n" + PLAIN.replace(" ", "\t"),
        ",0,1,2\n" + CSV,
        "0 1 2\n" + PLAIN,
        "Wort,d1,d2,d3\n" + CSV,
        "word,4,17,9\n" + CSV,
        CSV,
        CSV.replace(",", " , "),
        CSV.replace("\n", "\r"),
        CSV.replace("-", "−"),
        CSV.encode("utf-16"),
        ",word,a,b,c\n,fox,0.1,-0.2,0.3\n,dog,0.7,0.8,0.9\n",
        "sep=,\n" + CSV,
        "My vectors,,,\n,,,\nword,a,b,c,\n" + CSV + ",,,\n",
        ",0,1,2\nfox,0.1,-0.2,0.3\n,0,1,2\ndog,0.7,0.8,0.9\n",
        ",word,0,1,2\n0,fox,0.1,-0.2,0.3\n1,dog,0.7,0.8,0.9\n",
        "1 fox 0.1 -0.2 0.3\n2 dog 0.7 0.8 0.9\n",
        '"fox" 0.1 -0.2 0.3\n"dog" 0.7 0.8 0.9\n',
        '"V1" "V2" "V3"\n"fox" 0.1 -0.2 0.3\n"dog" 0.7 0.8 0.9\n',
        '"word" "X1" "X2" "X3"\n"1" "fox" 0.1 -0.2 0.3\n"2" "dog" 0.7 0.8 0.9\n',
        '"";"V1";"V2";"V3"\n"fox";0,1;-0,2;0,3\n"dog";0,7;0,8;9e-01\n',
        'fox,"0,1","-0,2","0,3"\ndog,"0,7","0,8","0,9"\n',
        PLAIN.replace(".", ","),
        "2,3,,\n" + CSV,
        zipped("vectors/a.txt", "__MACOSX/._a.txt"),
        npz(words=["fox", "dog"], vectors=VALUES),
    ],
)
def test_tables_give_the_clean_result(here, content):
    words, matrix = read_vectors(here("table", content)).value
    assert words == ["fox", "dog"]
    np.testing.assert_array_equal(matrix, VALUES)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ('" 0.1 0.2\n"a" 0.3 0.4\n"" 0.5 0.6\n', {}, ['"', '"a"', '""']),
        ('"\\"" 0.1 0.2\n"hot dog" 0.3 0.4\n', {}, ['"', "hot dog"]),
        ('word,a,b\n"""",0.1,0.2\n",",0.3,0.4\nnan,1,2\n2012,1,2\n', {}, ['"', ",", "nan", "2012"]),
        ("3 2\nthe 0.1 0.2\n  0.3 0.4\n\u00a0 0.5 0.6\n", {}, ["the", " ", "\u00a0"]),
        ("a 0.125 0.25\nweb 2.0 0.375 0.5\nb 0.1 0.2\n", {}, ["a", "web 2.0", "b"]),
        ("2 2\n7 0.1 0.2\n8 0.3 0.4\n", {}, ["7", "8"]),
        ("7 0.1 0.2\n8 0.3 0.4\n", {"word_column": 1}, ["7", "8"]),
        ("N,fox,0.1,0.2\nN,dog,0.3,0.4\n", {"word_column": 2}, ["fox", "dog"]),
        ('"fox" 0.1 0.2\n', {"quotes": "no"}, ['"fox"']),
        ("Wort 1 2 3\n" + PLAIN, {"header": "yes"}, ["fox", "dog"]),
        ("Wort 1 2 3\n" + PLAIN, {"header": "no"}, ["Wort", "fox", "dog"]),
        ("fox:0.1:0.2\n", {"separator": "colon"}, ["fox"]),
        ("fox;1,234;2,345\n", {"decimal": "comma"}, ["fox"]),
        ("żółw 0.1 0.2\n".encode("cp1250"), {"encoding": "cp1250"}, ["żółw"]),
        (b"1 1\ncaf\xc3 \0\0\0?", {"encoding_errors": "replace"}, ["caf\ufffd"]),
    ],
)
def test_words_are_read_as_written_or_as_the_options_say(here, content, options, words):
    assert read_vectors(here("table", content), VectorOptions(**options)).value.words == words


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0.1\t0.2\t0.3\n0.4\t0.5\t0.6\n", "no words"),
        (",0,1\n0,0.1,0.2\n1,0.4,0.5\n", "no words"),
        ('"V1" "V2"\n"1" 0.1 0.2\n"2" 0.4 0.5\n', "no words"),
        ("0.1,0.2,fox\n0.4,0.5,dog\n", "words before the numbers"),
        ("Wort 1 2 3\n" + PLAIN, "--header yes.*--header no"),
        ("cat,NA,NA,NA\n" + CSV, "line 1.*'NA' is not a number"),
        ("word,a,b,c\ncat,0.1,NA,0.3\n" + CSV, "line 2.*'NA' is not a number"),
        ("word,a,b\n,0.1,0.2\n,0.4,0.5\n", "no words"),
        ("cat,,,\n" + CSV, "line 1"),
        (CSV + "cat,0.1,,0.3\n", "line 3.*empty"),
        (PLAIN + "cat 0.1 0.2 0.3 0.4\n", "line 3"),
        ("fox,N,0.1,0.2\ndog,N,0.3,0.4\n", "--word-column"),
        ("fox\t0.1,0.2,0.3\ndog\t0.4,0.5,0.6\n", "one separator"),
        ("fox\t1,234\t17\ndog\t5\t12,000\n", "thousands"),
        (PLAIN.encode() * 2000 + b"caf\xe9 1 2 3\n", "line 4001.*--encoding"),
        (b"1 1\ncaf\xe9 \0\0\0?", "word 1.*--encoding"),
        (b"1 1\n\0" + b"a" * 2**17, "limit of 65,536 bytes"),
        ("a" * 2**17 + " 0.1 0.2\n", "limit of 65,536 characters"),
        (OLD_FASTTEXT, "fastText"),
        (pickle.dumps({}), "gensim"),
        (zipped("[Content_Types].xml", "xl/workbook.xml"), "workbook"),
        (npz(names=["a.jpg"], features=VALUES[:1]), "'words' and 'vectors'"),
    ],
)
def test_what_cannot_be_read_is_named(here, content, message):
    with pytest.raises(MmsemError, match=message):
        read_vectors(here("table", content))


@pytest.mark.parametrize("ending", [b"", b"\n"])
@pytest.mark.parametrize("width", [3, 50])
def test_binary_words_may_hold_spaces(here, ending, width):
    terms = ["hot dog", "ice cream", "vitamin c", "to be", "new york city", "crème brûlée", "route 66"]
    words = [*terms, *(f"w{number}" for number in range(3000)), *terms]
    matrix = np.random.default_rng(0).normal(size=(len(words), width)).astype(np.float32)
    vectors = read_vectors(here("a.bin", binary(words, matrix, ending))).value
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)


def test_a_line_with_no_end_meets_the_limit(here, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(MmsemError, match="line 3 is past the limit of 1,000"):
        read_vectors(here("a.txt", PLAIN + "cat" + " 0.1" * 1000))


def test_a_pipe_is_described_before_its_bulk_is_written(here):
    os.mkfifo("pipe")
    described = threading.Event()

    def write():
        with Path("pipe").open("w") as pipe:
            pipe.write(PLAIN * 5000)
            pipe.flush()
            if described.wait(30):
                pipe.write("last 1 2 3\n")

    writer = threading.Thread(target=write)
    writer.start()
    with open_vectors(Path("pipe")) as opened:
        assert "'fox', 'dog'" in opened.readings[0].text
        described.set()
        words = opened.value.read().words
    writer.join()
    assert (len(words), words[-1]) == (10001, "last")


def test_the_reading_is_logged_and_kept(here, cli):
    path = here("a.csv", '"";"V1";"V2"\n"élève";0,1;0,2\n'.encode("cp1252"))
    reading = preview_vectors(path, VectorOptions(encoding="cp1252")).readings[0].text
    for decision in (
        "headings in line 1",
        "semicolons",
        "quotation marks removed",
        "decimal commas",
        "CP1252 ('élève')",
    ):
        assert decision in reading
    assert reading in cli("import a.csv --encoding cp1252 -o a.h5").stderr
    assert "semicolons" in cli("info a.h5").stdout


WIDE = np.random.default_rng(0).normal(size=(2, 30))
USERS_FILES = {
    "ratings.txt": "dog cat 7.5 1.2\nfox hen 3.5 0.8\n",
    "norms.txt": "dog 7.5 1.2\nfox 3.5 0.8\n",
    "norms.dm": "dog\t7.5\t1.2\nfox\t3.5\t0.8\n",
    "norms.sm": "dog\t3\t7.5\nfox\t4\t0.8\n",
    "means.txt": lines(["dog", "fox"], WIDE[:, :4], "{}"),
    "wide-norms.txt": lines(["dog", "fox"], abs(WIDE)),
    "wide-ratings.txt": lines(["dog cat", "fox hen"], WIDE),
    "raters.csv": "word,1,2,3\n" + CSV,
    "z-scores.tsv": "word\t" + "\t".join(f"trait{n}" for n in range(30)) + "\n" + lines("ab", WIDE, separator="\t"),
    "counted.txt": "2 1\ndog cat 7.5\nfox hen 3.5\n",
    "numbers.txt": "2 1\nthese are notes\n",
    "list.txt": "dog\nfox\n",
    "counts.bin": "dog 7\nfox 3\n",
    "weights.bin": bytes(range(256)),
    "ratings.sm": "dog cat 7.5\nfox hen 3.5\n",
    "features.npz": npz(names=["a.jpg"], features=VALUES[:1]),
}
OTHER_VECTOR_FILES = {
    "model.bin": OLD_FASTTEXT,
    "table.csv": ",0,1,2\n" + CSV,
    "more.npz": npz(words=["fox", "dog"], vectors=VALUES, notes=[1]),
}


@pytest.fixture
def space(here):
    return mmsem.import_vectors(here("plain.txt", PLAIN), "space.h5")


@pytest.mark.parametrize("name", [*USERS_FILES, *OTHER_VECTOR_FILES])
def test_export_spares_what_it_could_not_have_written(space, here, name):
    path = here(name, (USERS_FILES | OTHER_VECTOR_FILES)[name])
    content = path.read_bytes()
    assert looks_like_vectors(path) == (name in OTHER_VECTOR_FILES)
    with pytest.raises(UsageError, match="--force"):
        mmsem.export_vectors(space, path)
    assert path.read_bytes() == content
    mmsem.export_vectors(space, path, force=True)


@pytest.mark.parametrize("format_", ["word2vec", "word2vec-binary", "glove", "fasttext", "dm", "sm", "npz"])
@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_an_export_can_be_run_again(space, here, format_, name):
    computed = mmsem.import_vectors(here("b.npz", npz(words=["a", "b"], vectors=WIDE[:, :4])), "computed.h5")
    for source in (space, space):
        mmsem.export_vectors(source, f"round-{name}", format=format_)
    for source in (computed, space):
        mmsem.export_vectors(source, name, format=format_)
    assert read_vectors(Path(name)).value.words == ["fox", "dog"]


def test_other_tools_vectors_are_recognised(here):
    assert looks_like_vectors(here("glove.gz", gzip.compress(lines("ab", WIDE, "{:.5f}").encode())))
    assert looks_like_vectors(here("a.vec", "2 3\n" + PLAIN))


def test_export_says_how_it_read_the_list_and_can_be_overruled(space, here, cli):
    here("list.csv", "first;second\nfox;dog\n")
    assert "'second'" in cli("export space.h5 --words list.csv --column second -o a.txt").stderr
    assert read_vectors(Path("a.txt")).value.words == ["dog"]


@pytest.mark.parametrize(
    "line",
    [
        "import a.npz -o a.h5 --header yes",
        "import a.bin -o a.h5 --separator tab",
        "import a.bin -o a.h5 --format word2vec --header no",
        "export space.h5 -o a.txt --encoding cp1252",
    ],
)
def test_an_option_that_does_not_apply_is_refused(space, cli, line):
    mmsem.export_vectors(space, "a.npz")
    mmsem.export_vectors(space, "a.bin")
    assert "does not apply" in cli(line, status=2).stderr


def test_a_config_may_hold_options_for_other_formats(space, here):
    config = here("config.toml", '[import]\nheader = "no"\n[export]\nsheet = "b"\n')
    exported = mmsem.export_vectors(space, "a.bin", config=config)
    assert mmsem.load_space(mmsem.import_vectors(exported, "a.h5", config=config)).words == ["fox", "dog"]


@pytest.mark.parametrize(("name", "option"), [("text8", "model"), ("encoder", "to")])
def test_download_refuses_an_option_for_what_it_does_not_fetch(name, option):
    settings = Download(name, **{option: "other"}).changed(given=frozenset([option]))
    with pytest.raises(UsageError, match=f"--{option} does not apply"):
        settings.applicable()
