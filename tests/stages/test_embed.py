from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

import mmsem
from mmsem.matrices import row_dots, unit
from mmsem.text.embedding import TextEncoder
from tests.stored import Stored
from tests.tiny_models import own_text_vectors

TERMS = ["dog", "hot dog", "zebra", "a photo of the red square", "cat"]


def embedded(words, model, **options):
    return mmsem.load_space(mmsem.embed(words, "words.h5", model=model, device="cpu", **options))


@pytest.mark.parametrize("name", ["clip", "siglip", "bert", "t5"])
def test_vectors_equal_transformers_own(tiny, here, name):
    expected = own_text_vectors(tiny(name), TERMS)
    space = embedded(TERMS, tiny(name), centre=False, precision="float32")
    np.testing.assert_allclose([space.vector(term) for term in TERMS], expected, atol=1e-4)
    fast = embedded(TERMS, tiny(name), centre=False, precision="int16").vectors
    assert row_dots(unit(fast), unit(expected)).min() > 0.99999
    rounded = embedded(TERMS, tiny(name), centre=False, precision="bfloat16").vectors
    assert row_dots(unit(rounded), unit(expected)).min() > 0.999


@torch.no_grad()
def test_layers_and_poolings(tiny, here):
    ids = transformers.AutoTokenizer.from_pretrained(tiny("bert"))("zebra", return_tensors="pt").input_ids
    hidden = transformers.AutoModel.from_pretrained(tiny("bert"))(ids, output_hidden_states=True).hidden_states[1][0]
    for pooling, expected in {"first": hidden[0], "last": hidden[-1], "pieces": hidden[1:-1].mean(dim=0)}.items():
        space = embedded(TERMS, tiny("bert"), layer=1, pooling=pooling, centre=False, precision="float32")
        np.testing.assert_allclose(space.vector("zebra"), expected, atol=1e-4)


@pytest.mark.parametrize("name", ["siglip", "bert"])
def test_a_centred_vector_does_not_depend_on_the_list(tiny, here, name):
    alone = embedded(["zebra"], tiny(name), precision="float32").vector("zebra")
    among_others = embedded(TERMS, tiny(name), precision="float32", force=True)
    np.testing.assert_allclose(among_others.vector("zebra"), alone, atol=1e-5)
    directions = unit(own_text_vectors(tiny(name), TERMS))
    np.testing.assert_allclose(among_others.vectors + Stored("words.h5")["centre"], directions, atol=1e-5)
    assert np.linalg.norm(among_others.vectors.mean(axis=0)) < 0.8 * np.linalg.norm(directions.mean(axis=0))


def test_lists_benchmarks_and_spaces_give_their_words(tiny, here, cli):
    here("corpus.txt", "dogs dogs dogs cats cats trees houses " * 3)
    here("targets.txt", "hot dog\n")
    cli("count corpus.txt --lemmatize en --min-count 1 --targets targets.txt -o text.h5")
    here("pairs.csv", "word1,word2,rating\nsun-n,houses-n,3\nsun-v,Paris,1\n")
    here("list.txt", "bat1\nbat2\n\nbat (animal)\n")
    result = cli(f"embed text.h5 pairs.csv list.txt --max-words 2 --model {tiny('bert')} -o words.h5")
    assert "pairs.csv: 2 rated pairs" in result.stderr
    assert "list.txt: 3 words" in result.stderr
    space = mmsem.load_space("words.h5")
    assert space.words[:2] == ["dog", "cat"]
    listed = {"sun", "houses", "house", "Paris", "bat1", "bat2", "bat_(animal)", "hot_dog"}
    assert set(space.words[2:]) == set(space.lexicon.targets) == listed
    assert "dogs" in space
    assert space.similarity("bat1", "bat2") == pytest.approx(1)
    assert space.similarity("bat1", "bat (animal)") < 0.999


def test_a_table_of_stimuli_keeps_every_word_as_written(tiny, here):
    here("stimuli.csv", "word;frequency\nParis;12\nhot dog;n/a\ncat;\ntree;3\n")
    assert embedded("stimuli.csv", tiny("bert")).words == ["Paris", "hot_dog", "cat", "tree"]


def test_python_words_stay_words(tiny, here):
    words = ["word", "route a1", 'say "a, b"', "nan", "#tag", "area b 51"]
    space = embedded(iter(words), tiny("bert"))
    assert space.words == [word.replace(" ", "_") for word in words]
    here("list.txt", "dog\ncat\n")
    assert embedded(["list.txt"], tiny("bert")).words == ["dog", "cat"]
    with pytest.raises(mmsem.MmsemError, match=r"lost\.txt: no such file"):
        embedded(["list.txt", "lost.txt"], tiny("bert"))


def test_only_new_words_are_embedded(tiny, here, cli):
    command = f"embed list.txt --model {tiny('bert')} -o words.h5"
    here("list.txt", "dog\ncat\n")
    cli(command)
    before = mmsem.load_space("words.h5").vector("cat")
    assert "up to date" in cli(command).stderr
    here("list.txt", "zebra\ncat\n")
    assert "1 words to embed; 1 are done" in cli(command).stderr
    np.testing.assert_array_equal(mmsem.load_space("words.h5").vector("cat"), before)
    assert "2 words to embed" in cli(f"{command} --no-centre").stderr


def test_a_broken_run_resumes(tiny, here, cli, monkeypatch):
    here("list.txt", "\n".join(first + second for first in "abcdefgh" for second in "abcdefgh"))
    command = f"embed list.txt --model {tiny('siglip')} --device cpu --precision float32 --jobs 1"
    cli(f"{command} -o unbroken.h5")
    embed_texts = TextEncoder.__call__

    def failing(encoder, texts):
        if "hh" in texts:
            raise OSError("The node went down.")
        return embed_texts(encoder, texts)

    with monkeypatch.context() as patched:
        patched.setattr(TextEncoder, "__call__", failing)
        cli(f"{command} -o words.h5", 1)
    assert "16 words to embed; 48 are done" in cli(f"{command} -o words.h5").stderr
    np.testing.assert_allclose(Stored("words.h5")["vectors"], Stored("unbroken.h5")["vectors"], atol=1e-6)
    assert not list(Path().glob(".*"))


def test_words_that_the_model_cannot_spell_are_named(tiny, here, cli):
    here("list.txt", "dog\n犬\n")
    assert "cannot spell: 犬" in cli(f"embed list.txt --model {tiny('bert')} -o words.h5").stderr
    assert mmsem.load_space("words.h5").words == ["dog"]
    here("list.txt", "犬\n")
    assert "can spell none" in cli(f"embed list.txt --model {tiny('bert')} -o words.h5", 1).stderr


@pytest.mark.parametrize(
    ("content", "model", "options", "status", "message"),
    [
        ("dog\n", "swin", "", 1, "has no tokenizer"),
        ("dog\n", "bert", "--max-words 5", 2, "--max-words does not apply"),
        ("dog " * 400, "bert", "", 1, "past the limit"),
        ("2 3\ndog 0.1 0.2 0.3\ncat 0.3 0.2 0.1\n", "bert", "", 1, "mmsem import"),
    ],
)
def test_refusals(tiny, here, cli, content, model, options, status, message):
    here("list.txt", content)
    assert message in cli(f"embed list.txt --model {tiny(model)} {options} -o words.h5", status).stderr
