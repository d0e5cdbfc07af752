import pytest

from mmsem.datasets.benchmarks.kinds import words_of
from mmsem.datasets.benchmarks.queries import read_queries
from mmsem.datasets.benchmarks.reading import read_benchmark
from mmsem.datasets.tables import read_word_list
from mmsem.datasets.vectors.reading import read_vectors

NORMS = "word,size,valence\ndog,3.5,7\nant,1,\nfig,2,4\n"
MATRIX = ",dog,ant,fig\ndog,0,0.25,0.5\nant,0.25,0,1\nfig,0.5,1,0\n"
PAIRS = "word1,word2,rating\ndog,ant,3.5\nant,fig,1.5\n"


@pytest.mark.parametrize(
    "text",
    [
        NORMS + "Total,6.5,11\n",
        NORMS + "\nMean,2.17,5.5\nSD,1.26,2.12\n",
        MATRIX + "TOTAL,0.75,1.25,1.5\n",
        PAIRS + ",Average:,2.5\n",
        ",word,size,valence\n0,dog,3.5,7\n1,ant,1,\n2,fig,2,4\n3,Total,6.5,11\n",
    ],
)
def test_a_summary_under_judgements_is_left_out(here, text):
    read = read_benchmark(here("a.csv", text))
    assert set(words_of(read.value)) == {"dog", "ant", "fig"}
    assert "totals or means" in read.readings[0].text


@pytest.mark.parametrize("text", [NORMS + "total,6.5,5\n", PAIRS + "total,sum,5\n"])
def test_total_can_be_a_rated_word(here, text):
    assert "total" in words_of(read_benchmark(here("a.csv", text)).value)


@pytest.mark.parametrize(("last", "words"), [("Total,1,1.75", []), ("total,1,0.5", ["total"])])
def test_a_summary_under_vectors_is_left_out(here, last, words):
    vectors = read_vectors(here("a.csv", f"dog,1.5,0.25\nant,-0.5,1.5\n{last}\n")).value
    assert vectors.words == ["dog", "ant", *words]
    assert len(vectors.matrix) == len(vectors.words)


def test_a_summary_under_a_word_list_is_left_out(here):
    read = read_word_list(here("a.csv", NORMS + "Total,6.5,11\n"))
    assert read.value == ["dog", "ant", "fig"]
    assert "totals or means from line 5" in read.readings[0].text


def test_a_summary_under_pairs_to_compare_is_left_out(here):
    queries = read_queries(here("a.csv", PAIRS + "Total,,5\n"), lambda term: False).value
    assert queries == (["dog", "ant"], ["ant", "fig"])


@pytest.mark.parametrize("text", ["dog\nant\nsum\n", "1,dog\n2,ant\n3,sum\n", "word,block\ndog,1\nant,1\nsum,1\n"])
def test_an_index_or_a_constant_does_not_make_a_word_a_summary(here, text):
    assert read_word_list(here("a.csv", text)).value == ["dog", "ant", "sum"]
