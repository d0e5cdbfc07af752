import csv
import io
import os
import random
import threading

import openpyxl
import pytest

from mmsem import MmsemError
from mmsem.datasets import tables
from mmsem.datasets.tables import ListOptions, TableOptions, decoding
from mmsem.errors import UsageError

PIECES = [
    *["a", "dog", "photo", "image", "of", "the", "café", "2", "3.5", "it's", "well-fed"],
    *',;:|."#',
    '"stop"',
    "red,",
    "so;",
    '5"',
]


def read_word_list(path, **options):
    return tables.read_word_list(path, ListOptions(**options)).value


def read_table(path, **options):
    return tables.read_table(path, TableOptions(**options), lambda rows: rows[0].cells[:2] == ["image", "caption"])


def cells(path, **options):
    return [row.cells for row in read_table(path, **options).rows]


def sentences(seed, pieces=PIECES):
    draw = random.Random(seed)
    header = ["image", "caption", "note"][: draw.randint(2, 3)]
    rows = [
        [f"{number}.jpg", *(" ".join(draw.choices(pieces, k=draw.randint(1, 9))).strip() or "a" for _ in header[1:])]
        for number in range(draw.randint(1, 12))
    ]
    return [header, *rows]


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("separator", tables.SEPARATORS)
def test_what_the_csv_module_writes_reads_back(here, separator, quoting):
    for seed in range(60):
        rows = sentences(seed, [*PIECES, "\n"])
        assert cells(here("a.csv", written(rows, delimiter=separator, quoting=quoting))) == rows


def test_cells_joined_by_tabs_keep_their_quotation_marks(here):
    for seed in range(200):
        rows = sentences(seed)
        assert cells(here("a.tsv", "".join("\t".join(row) + "\n" for row in rows))) == rows


@pytest.mark.parametrize(
    "captions", [['" a dog', "a cat", 'a hen "'], ['"', '"', "a"], ['" a dog , wet "'], ['"Stop"']]
)
def test_paired_quotation_marks_swallow_nothing_between_tabs(here, captions):
    rows = [["image", "caption"], *(["a.jpg", caption] for caption in captions)]
    path = here("a.tsv", "\n".join(map("\t".join, rows)))
    assert cells(path) == rows
    assert read_table(path).how == "tabs, quotation marks kept as text, ASCII"
    assert cells(path, quotes="yes") != rows


def test_quotation_marks_swallow_nothing_in_silence_between_commas(here):
    ditto = here("a.csv", 'image,caption,n\na,",1\nb,",2\n')
    with pytest.raises(MmsemError, match=r"lines 2 to 3.*--quotes no"):
        read_table(ditto)
    assert cells(ditto, quotes="no")[1:] == [["a", '"', "1"], ["b", '"', "2"]]
    with pytest.raises(MmsemError, match="line 2: a quotation mark"):
        read_table(here("a.csv", 'image,caption\na,"a dog\nb,a "cat\n'))
    assert "span lines (1, from line 2)" in read_table(here("a.csv", 'image,caption\na,"a dog\nb,a cat"\n')).how


def test_flickr8k_captions_read_back(shared, here):
    lines = (shared / "flickr8k/Flickr8k_text/Flickr8k.token.txt").read_text().splitlines()
    for start in range(0, len(lines), 200):
        rows = [["image", "caption"], *(line.strip().split("\t") for line in lines[start : start + 200])]
        for text in (written(rows), written(rows, delimiter="\t"), "\n".join(map("\t".join, rows))):
            assert cells(here("a.txt", text)) == rows


def test_the_given_separator_beats_the_stated_one_which_beats_a_guess(here):
    path = here("a.csv", "sep=;\nimage,caption,a;b\n")
    assert read_table(path).rows == [(2, ["image,caption,a", "b"])]
    assert cells(path, separator="comma") == [["image", "caption", "a;b"]]


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "kůň žena řeka město příroda dítě učitel kočka"),
        ("cp1252", "élève école chien forêt été fenêtre cœur garçon"),
        ("cp1253", "σκύλος γάτα σπίτι ποτάμι πόλη ήλιος βιβλίο"),
        ("cp1254", "köpek kedi ağaç güneş çiçek kuş şehir ırmak kadın"),
        ("shift_jis", "りんご 犬 猫 太陽 みかん 学校 先生"),
    ],
)
def test_legacy_encodings_are_read_and_shown(here, encoding, words):
    text, how = tables.read_text(here("a.txt", words.encode(encoding)))
    assert text == words
    assert how.endswith(f"({words.split()[0]})")


def test_one_late_accent_makes_a_large_file_utf8(here):
    assert tables.read_text(here("a.txt", "dog,cat,1\n" * 50_000 + "a café,")).how == "UTF-8 (café)"


def test_a_given_encoding_is_used_or_refused(here):
    path = here("a.txt", "dog\nkůň".encode("cp1250"))
    assert tables.read_text(path, "cp1250") == ("dog\nkůň", "cp1250 (kůň)")
    with pytest.raises(MmsemError, match="line 2: not utf-8"):
        tables.read_text(path, "utf-8")
    for name in ("klingon", "hex"):
        with pytest.raises(UsageError, match="not an encoding"):
            tables.read_text(path, name)


def test_the_size_limit_applies_to_a_pipe(tmp_path, monkeypatch):
    def piped(content):
        threading.Thread(target=pipe.write_text, args=[content], daemon=True).start()
        return pipe

    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    monkeypatch.setattr(decoding, "MAX_TABLE_BYTES", 100)
    assert read_word_list(piped("dog\ncat\n")) == ["dog", "cat"]
    with pytest.raises(MmsemError, match="past the limit"):
        read_word_list(piped("dog\n" * 100))


def test_a_sheet_is_chosen_and_formatting_adds_no_cells(tmp_path):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("May")):
        sheet.append(["image", "caption"])
        sheet.append(["a.jpg", sheet.title])
        sheet["XFD2"].number_format = "0.0"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(MmsemError, match="--sheet: Sheet, May"):
        read_table(tmp_path / "a.xlsx")
    assert cells(tmp_path / "a.xlsx", sheet="May") == [["image", "caption"], ["a.jpg", "May"]]


def test_a_first_word_that_is_taken_for_a_heading_is_named(here):
    path = here("a.txt", "target\narrow\n")
    read = tables.read_word_list(path)
    assert read.value == ["arrow"]
    assert "'target' on line 1 was taken for a heading" in read.readings[0].text
    assert read_word_list(path, header="no") == ["target", "arrow"]
    assert read_word_list(here("a.txt", "Wort\nHund\n"), header="yes") == ["Hund"]
    assert read_word_list(here("a.txt", "en,de\ndog,Hund\n"), column="de") == ["Hund"]


@pytest.mark.parametrize(
    "content",
    [
        "ice cream\ncafé\n2012\n",
        "\ufeffWord\r\n\r\nice cream \r\ncafe\u0301\r\n2012",
        "My stimuli\n\nid;word;note\n1;ice cream;cold\n2;café;\n3;2012;\n".encode("cp1252"),
        '# stimuli\n"ice cream",\ncafé,\n2012,\n'.encode("utf-16"),
    ],
)
def test_word_lists(here, content):
    assert read_word_list(here("a.txt", content)) == ["ice cream", "café", "2012"]


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        ("dog pêche 👩‍💻✅", "utf-8"),
        ("straße über käse", "cp1252"),
        ("niño año über à œuf", "cp1252"),
        ("dog café cat", "cp1252"),
        ("ö å ära", "cp1252"),
        ("coração pão avó", "cp1252"),
        ("собака кошка дом", "cp1251"),
        ("猫 犬", "utf-16"),
    ],
)
def test_short_lists_keep_their_letters(here, words, encoding):
    assert read_word_list(here("a.txt", words.replace(" ", "\r\n").encode(encoding))) == words.split()


@pytest.mark.parametrize("text", ["```\ndog\ncat\n```", "\n```csv\r\nword,count\r\ndog,7\r\ncat,2\r\n```\r\n"])
def test_a_code_fence_is_not_a_word(here, text):
    assert read_word_list(here("a.txt", text.encode())) == ["dog", "cat"]
