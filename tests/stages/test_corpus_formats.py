import json
import logging
import os
import sys
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mmsem
from mmsem.datasets.corpora import preview
from mmsem.datasets.corpora.preview import marked_up_format, preview_corpus
from mmsem.datasets.corpora.reading import CorpusReading
from mmsem.errors import MmsemError, UsageError
from mmsem.text import scanning
from tests.stages.test_count import counted, naive


def sentences(text):
    return naive([sentence.split() for sentence in text.split(",")])


def tabbed(text):
    """Spaces stand for tabs, and semicolons for line ends."""
    return text.replace(" ", "\t").replace(";", "\n") + "\n"


def conllu(*tokens):
    return "".join(tabbed(f"{number} {token} _ _ _ _ _") for number, token in enumerate(tokens, 1)) + "\n"


def readings():
    return mmsem.info("out.h5")["readings"]


TREETAGGER = tabbed("Oh UH oh;, , ,;cats NNS cat;slept VVD sleep;. SENT .;Birds NNS bird;sang VVD sing")
CONLLU = conllu("Cats cat NOUN NNS", "slept sleep VERB VBD")
WIKI = 'Tea &amp;amp; cake&lt;br&gt;go &lt;ref name="x y" /&gt;<a href="Big%20cup">cup</a>s&nbsp;if a&lt;b and c&gt;d'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f'<doc id="1" title="T">\n{WIKI}\n</doc>\n', "tea cake go cups if a b and c d"),
        (json.dumps({"id": "1", "revid": "2", "text": WIKI}), "tea cake go cups if a b and c d"),
        ('{"id": ' + "9" * 5000 + ', "text": "a b"}\n{"text": null}', "a b"),
        ("1\tOwls fly.\n2\tWe saw 2 owls.\n", "owls fly, we saw 2 owls"),
        (TREETAGGER, "cat sleep, bird sing"),
        (TREETAGGER.replace("\t", " "), "cat sleep, bird sing"),
        (TREETAGGER.replace("\n", "\r"), "cat sleep, bird sing"),
        ("word\tPOS\tlemma\n" + TREETAGGER, "cat sleep, bird sing"),
        (tabbed("Un DET:ART un;chat NOM chat;dort VER:pres dormir;! SENT !"), "chat dormir"),
        (tabbed("1 Cats NNS cat;2 slept VBD sleep;1 Birds NNS bird;2 sang VBD sing"), "cat sleep, bird sing"),
        (tabbed("0 Cats cat NNS;1 slept sleep VBD;0 Birds bird NNS;1 sang sing VBD"), "cat sleep, bird sing"),
        (tabbed("<s>;the AT0 the;older AJC old;cats NN2-VVZ cat;often AV0 often;</s>"), "old cat"),
        (tabbed("<doc>;Cats NNS cat-n;slept VVD sleep-v;</doc>"), "cat sleep"),
        (tabbed("NATO NATO NP;VOTED VOTE VVD;# # #;#tags #tag NNS"), "nato vote #tag"),
        (tabbed("Cats NNS B-NP;slept VBD B-VP"), "cats slept"),
        ("# parsed\n\n# sent_id = 1\n" + CONLLU, "cat sleep"),
        ("# global.columns = UPOS LEMMA\n" + tabbed("NOUN cat;DET the;VERB sleep"), "cat sleep"),
        (conllu("The the _ DT", "cats cat _ NNS", "slept sleep VERB _"), "cat sleep"),
        (conllu("The the _ _", "cats cat _ _", ". . _ _"), "the cat"),
        ("我们 喜欢 猫 。\n中华人民共和国 成立 了", "我们 喜欢 猫, 中华人民共和国 成立 了"),
        ("The old saying 千里之行始于足下 is about patience", "the old saying 千里之行始于足下 is about patience"),
        ("<poem>Sing on</poem>", "poem sing on poem"),
        ("POS\tgood film\nNEG\tbad film", "pos good film, neg bad film"),
    ],
)
def test_markup_is_not_counted(here, content, expected):
    assert counted(here("a.txt", content)) == sentences(expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<?xml version="1.0"?>\n<mediawiki xmlns="x">\n<page>', "MediaWiki dump.*WikiExtractor"),
        ("<corpus><p>a b</p></corpus>", "XML or HTML.*--format text"),
        ('[{"text": "a b"}]', "not JSON Lines"),
        ("The/DT cats/NNS slept/VBD ./.", "tag joined to each word, as in cats/NNS"),
        ("我喜欢猫。他喜欢狗。", "Chinese or Japanese written without spaces"),
        (json.dumps({"text": "私は猫が好きです。"}), "without spaces.*--format jsonl"),
        ("ฉันชอบแมวมากที่สุด เขาชอบสุนัขมากกว่า", "Thai"),
        (tabbed("Cats NNS cats cat;slept VBD slept sleep"), "--columns word,pos,lemma or --columns word,pos,-,lemma"),
        (tabbed("Cats noun cat;slept verb sleep"), "known tag set.*--columns word,pos,lemma"),
        (tabbed("cat NNS cats;sleep VBZ sleeps"), "--columns lemma,pos,word or"),
        (TREETAGGER.replace("\t", ";"), "CSV table of tagged words"),
        ('# exported\n{"text": "a"}\n{"text": "b"}', "line 1: not a whole JSON object"),
        (TREETAGGER + "stray\n", "line 8: too few columns"),
        ("1\ta b\n2\tc d\ne f\n", "line 3: it does not start with a number"),
    ],
)
def test_what_cannot_be_read_is_named(here, content, message):
    with pytest.raises(MmsemError, match=f"a.txt.*{message}"):
        counted(here("a.txt", content))


def test_text_without_spaces_can_be_counted_on_request(here):
    counted(here("a.txt", "我喜欢猫。他喜欢狗。"), format="text")
    assert "whole clauses count as words" in readings()[0]


def test_the_lemmatiser_gives_only_the_lemmas_that_no_file_does(here):
    tagged = here("a.conllu", conllu("Cats _ NOUN _", "slept _ VERB _", "paintings painting NOUN _"))
    assert counted(tagged, lemmatize="en", pos_suffix=True) == sentences("cat-n sleep-v painting-n")
    plain = here("b.txt", "painting walls")
    assert counted([tagged, plain], lemmatize="en") == sentences("cat sleep painting, paint wall")


def write_parquet(texts, column="text"):
    pq.write_table(pa.table({"id": range(len(texts)), column: texts}), "a.parquet", row_group_size=2)
    return "a.parquet"


def test_a_parquet_row_is_a_document(here, monkeypatch):
    monkeypatch.setattr(scanning, "MAX_SHARD_BYTES", 10)
    path = write_parquet(["a b\nc", None, "d e", "f g", "h i"], "body")
    assert counted(path, text_field="body", boundary="document", jobs=2) == sentences("a b c, d e, f g, h i")
    assert readings() == ["a.parquet: Parquet, text in 'body'; words as written, not lemmas."]
    with pytest.raises(MmsemError, match="--text-field body"):
        counted(path)
    with pytest.raises(MmsemError, match="truncated"):
        counted(here("cut.parquet", Path(path).read_bytes()[:-9]))
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(MmsemError, match=r"pip install.*\[parquet\]"):
        counted(path)


def test_the_reading_is_logged_first_and_stored(here, caplog):
    with caplog.at_level(logging.INFO, "mmsem"):
        counted(here("a.vert", TREETAGGER), targets=here("list.txt", "word\ncat\n"), list_header="no")
    corpus, targets = readings()
    assert corpus.startswith("a.vert: vertical text, columns 'word,pos,lemma'")
    assert "UTF-8; lemmas from the file" in corpus
    assert caplog.messages[0].endswith(corpus)
    assert targets.startswith("list.txt: 2 words")


def test_many_files_get_one_summary_that_covers_them_all(here, monkeypatch):
    monkeypatch.setattr(preview, "_MAX_FILES", 2)
    for name in "abc":
        here(f"texts/{name}.txt", "a b")
    here("texts/d.jsonl", '{"body": "a b"}')
    [reading] = preview_corpus([Path("texts")], CorpusReading()).readings
    assert reading.text == "2 files of plain text; UTF-8; words as written, not lemmas; 2 more not yet opened."
    counted("texts", text_field="body")
    assert "3 files (a.txt, ...) of plain text; 1 file (d.jsonl) of JSON Lines, text in 'body'" in readings()[0]


def test_a_pipe_is_described_from_its_one_reading(here):
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=(CONLLU,), daemon=True).start()
    assert marked_up_format(Path("pipe")) is None
    assert counted("pipe", pos="n,v") == sentences("cat sleep")
    assert readings()[0].startswith("pipe: CoNLL-U")


@pytest.mark.parametrize(
    ("content", "expected"),
    [(CONLLU, "conllu"), ("a b", None), ("cat\tdog\t3.5\nowl\tfox\t2", None), ('{"image": "a.jpg"}', None)],
)
def test_a_files_marked_up_format(here, content, expected):
    assert marked_up_format(here("a.txt", content)) == expected


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("a b", {"text_field": "body"}),
        ("a b", {"pos": "n"}),
        ("a b", {"pos_suffix": True}),
        ("a b", {"columns": "word,pos"}),
        ("a b", {"smoothing": 0.5, "weighting": "lmi"}),
        ("a b", {"list_header": "no"}),
        ("a b", {"boundary": "sentence", "tokenizer": "whitespace"}),
        (CONLLU, {"tokenizer": "whitespace"}),
        (CONLLU, {"quotas": "r=5"}),
    ],
)
def test_an_option_that_does_not_apply_is_refused(here, content, options):
    with pytest.raises(UsageError, match="--" + next(iter(options)).replace("_", "-")):
        counted(here("a.txt", content), **options)


def test_a_config_may_hold_such_options(here):
    counted(here("a.txt", "a b"), config=here("a.toml", '[count]\nquotas = "n=5"\n'))
    assert mmsem.info("out.h5")["settings"]["quotas"] is None


def test_a_lists_error_names_the_lists_option(here):
    with pytest.raises(MmsemError, match="--list-encoding"):
        counted(here("a.txt", "a b"), targets=here("list.txt", b"caf\xe9"), list_encoding="utf-8")
