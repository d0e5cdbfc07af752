"""Layouts, labels, captions and splits of photo data sets, and the reading that says how each was taken."""

import csv
import io
import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import mmsem
from mmsem import MmsemError
from mmsem.artifacts.images import ImagesFile
from mmsem.datasets.photos.dataset import DatasetOptions, photo_files, read_dataset
from mmsem.errors import UsageError
from tests.containers import write_shard

KITE = "a red kite"


def read(dataset="set", **options):
    return read_dataset(Path(dataset), DatasetOptions(**options, given=frozenset(options)))


def photos(dataset="set", **options):
    return read(dataset, **options).value


def reading(dataset="set", **options):
    return read(dataset, **options).readings[0].text


def captions(dataset="set", **options):
    return {photo.name: photo.captions for photo in photos(dataset, **options)}


def splits(dataset="set", **options):
    return {photo.name: photo.split for photo in photos(dataset, **options)}


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.fixture
def touch(here):
    return lambda *names: [here(f"set/{name}", name) for name in names]


@pytest.mark.parametrize("separator", ",\t;| ")
@pytest.mark.parametrize("title", ["", "Photo\n", "My photo list\n\n"])
def test_the_separator_is_the_one_under_which_the_header_has_an_image_column(here, separator, title):
    texts = ["the #1 photo of a kite", "3 dogs in an image", "photo", "a file on a path"]
    rows = [("image", "caption"), *((f"{number}.jpg", text) for number, text in enumerate(texts))]
    here("set/m.csv", title + "".join(separator.join(row) + "\n" for row in rows))
    assert captions() == {name: [text] for name, text in rows[1:]}


@pytest.mark.parametrize("writer", ["csv", "tsv", "joined"])
def test_flickr8k_captions_read_back_exactly_from_manifests(shared, here, writer):
    rows = [(photo.name, text) for photo in photos(shared / "flickr8k") for text in photo.captions]
    for start in range(0, len(rows), 200):
        chunk = rows[start : start + 200]
        text = io.StringIO()
        if writer == "joined":
            text.writelines("\t".join(row) + "\n" for row in [("image", "caption"), *chunk])
        else:
            csv.writer(text, delimiter="," if writer == "csv" else "\t").writerows([("image", "caption"), *chunk])
        found = captions(here("m.txt", text.getvalue()))
        assert [(name, caption) for name, texts in found.items() for caption in texts] == chunk


def test_the_reading_names_every_decision(here, touch):
    touch("a.jpg", "b.jpg", "extra.jpg")
    here("set/m.csv", "file;text;label;subset;year\na.jpg;a kite;toy;train;1\nb.jpg;a dog;pet;test;2\n")
    here("set/notes.csv", "a,b\n1,2\n")
    assert reading(splits="given") == (
        "a manifest in m.csv; photos in 'file', captions in 'text', tags in 'label', splits in 'subset'; "
        'semicolons, ASCII; 2 photos, 2 captions ("a kite"), 2 labels (pet, toy); '
        "split 1/0/1 (train/dev/test) from the annotations. "
        "Not used: the columns 'year', 1 file (notes.csv), 1 unlisted photo (extra.jpg)."
    )


def test_options_choose_the_columns(here):
    here("set/m.csv", "pic,caption,german,kind,fold\na.jpg,a kite,ein Drachen,toy,test\n")
    (photo,) = photos(image_column="pic", caption_column="German", tags_column="kind", split_column="fold")
    assert (photo.name, photo.captions, photo.tags, photo.split) == ("a.jpg", ["ein Drachen"], ["toy"], "test")
    with pytest.raises(MmsemError, match=r"no column 'germn'.*'german'"):
        photos(image_column="pic", caption_column="germn")


@pytest.mark.parametrize(
    "content",
    [
        "image,caption,caption\na.jpg,one,two\n",
        "image,caption 1,caption 2\na.jpg,one,two\n",
        "image,captions\na.jpg,\"['one', 'two']\"\n",
        "image,file_name,text\n7,a.jpg,one\n7,a.jpg,two\n",
        '{"file_name": "a.jpg", "captions": [{"caption": "one", "id": 1}, {"caption": "two", "id": 2}]}',
        '[{"input_file_name": "a.jpg", "text": ["one", null, NaN, "two"]}]',
    ],
)
def test_several_captions_in_one_record(here, content):
    assert captions(here("m.txt", content)) == {"a.jpg": ["one", "two"]}


@pytest.mark.parametrize(("field", "column"), [({"prompt": KITE}, "prompt"), ({"text": {"en": KITE}}, "text.en")])
def test_captions_under_another_name_are_asked_about(here, field, column):
    here("set/metadata.jsonl", json_lines([{"file_name": "0.jpg", **field}]))
    with pytest.raises(MmsemError, match=f"--caption-column '{column}'"):
        photos()
    assert captions(caption_column=column) == {"0.jpg": [KITE]}
    assert captions(caption_column="none") == {"0.jpg": []}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"image": "a.jpg"}\n{"image": "b.jpg", "n": ' + "9" * 5000 + "}", "line 2.*number that is too long"),
        ("[" * 100_000, "nested too deeply"),
        ('{"image": "a.jpg", "caption": ' + "[" * 50 + "1" + "]" * 50 + "}", "does not hold text"),
        ('{"image": "a.jpg", "caption": "café"}'.encode("latin-1"), "line 1: not UTF-8"),
        ('{"image": ["a.jpg", "b.jpg"]}', "several photos"),
    ],
)
def test_faulty_json_gets_one_line(here, content, message):
    with pytest.raises(MmsemError, match=message):
        photos(here("m.jsonl", content))


def test_splits_are_kept_when_only_features_are_there(here):
    given = {f"{number}.jpg": ("train", "train", "val", "test")[number % 4] for number in range(20)}
    images = [{"filename": name, "split": split, "sentences": [{"raw": KITE}]} for name, split in given.items()]
    here("set/dataset_toy.json", json.dumps({"images": images}))
    np.savez("f.npz", names=list(given), features=np.eye(20))
    stored = ImagesFile.open(mmsem.encode("set", "i.h5", features="f.npz"))
    assert Counter(stored.splits) == {"train": 10, "dev": 5, "test": 5}
    assert "split 10/5/5" in stored.facts["readings"][0]


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_one_given_split_is_kept_unless_a_hash_is_asked_for(here, split):
    here("set/m.csv", "image,split\n" + "".join(f"{number}.jpg,{split}\n" for number in range(100)))
    assert set(splits().values()) == {split}
    assert set(splits(splits="hash").values()) == {"train", "dev", "test"}


def test_given_splits_can_be_required(here):
    here("set/m.csv", "image\na.jpg\n")
    with pytest.raises(MmsemError, match="gives no splits"):
        photos(splits="given")


def write_coco(here, split):
    images = [{"id": number, "file_name": f"{split}{number}.jpg"} for number in range(60)]
    annotations = [{"image_id": number, "caption": KITE} for number in range(61)]
    here(f"set/annotations/captions_{split}2017.json", json.dumps({"images": images, "annotations": annotations}))
    return [f"{split}2017/{image['file_name']}" for image in images]


def test_coco_train_and_val_give_three_splits(here, touch):
    train = write_coco(here, "train")
    touch(*write_coco(here, "val"))
    assert set(splits().values()) == {"train", "dev", "test"}
    assert "1 file (annotations/captions_train2017.json)" in reading()
    assert len(photos(features=Path("f.npz"))) == 120

    touch(*train)
    assert {(name[:3], split) for name, split in splits().items()} == {
        ("tra", "train"),
        ("tra", "test"),
        ("val", "dev"),
    }
    assert "test taken from train" in reading()
    assert "ids that it does not list (1: 60)" in reading()


@pytest.mark.parametrize(
    "folders",
    [
        {"{}": ""},
        {"images/{}": ""},
        {"archive/pets/{}/images": ""},
        {"train/{}": "train"},
        {"train/{}": "train", "test/{}": "test"},
        {"seg_train/seg_train/{}": "train", "seg_test/seg_test/{}": "test", "seg_pred/seg_pred/{}": "none"},
        {"test_data/Training Set/{}": "train", "test_data/Validation Set/{}": "dev"},
        {"{}/train": "train", "{}/val": "dev"},
    ],
)
@pytest.mark.parametrize("labels", [("cat", "dog"), ("car", "train"), ("bullet_train", "test_tube", "vase")])
def test_labels_and_splits_are_found_beneath_wrappers(touch, folders, labels):
    expected = {
        f"{folder.format(label)}/0.jpg": ([label], split) for folder, split in folders.items() for label in labels
    }
    touch("preview.png", *expected)
    has_splits = any(folders.values())
    found = photos(splits="given" if has_splits else "auto")
    assert {p.name: (p.tags, p.split if has_splits else "") for p in found if p.name != "preview.png"} == expected


def test_two_levels_of_labels_are_asked_about(touch):
    touch("images/pets/cat/0.jpg", "images/pets/dog/0.jpg", "images/toys/kite/0.jpg")
    with pytest.raises(MmsemError, match="--label-level 2 for pets, toys; --label-level 3 for cat, dog, kite"):
        photos()
    assert [photo.tags for photo in photos(label_level=3)] == [["cat"], ["dog"], ["kite"]]
    assert [photo.tags for photo in photos(label_level=0)] == [[], [], []]


def test_a_test_folder_among_labels_is_asked_about(touch):
    touch("cat/0.jpg", "dog/0.jpg", "test/0.jpg")
    with pytest.raises(MmsemError, match=r"'test' may be a label.*--label-level 1.*--label-level 0"):
        photos()
    assert [photo.tags for photo in photos(label_level=1)] == [["cat"], ["dog"], ["test"]]
    assert splits(label_level=0)["test/0.jpg"] == "test"


def test_lists_give_splits(here, touch):
    touch("images/pie/1.jpg", "images/pie/2.jpg", "images/tea/1.jpg")
    here("set/meta/train.txt", "pie/1\npie/9\n")
    here("set/meta/test.txt", "pie/2.jpg 0\ntea/1.jpg 1\n")
    assert list(splits(splits="given").values()) == ["train", "test", "test"]
    assert "(pie/9)" in reading()
    here("set/meta/val.txt", "pie/1\n")
    with pytest.raises(MmsemError, match="line 1 puts"):
        photos()


@pytest.mark.parametrize("file", ["{}/metadata.jsonl", "data/{}/metadata.jsonl", "{}/captions.jsonl", "{}.jsonl"])
def test_a_manifest_for_each_split(here, touch, file):
    folder = "data/" if file.startswith("data") else ""
    for split in ("train", "test"):
        touch(f"{folder}{split}/0.jpg")
        here(f"set/{file.format(split)}", json_lines([{"file_name": "0.jpg", "text": f"to {split}"}]))
    assert [(p.name, p.path.read_text(), p.captions, p.split) for p in photos(splits="given")] == [
        (f"{folder}{split}/0.jpg", f"{folder}{split}/0.jpg", [f"to {split}"], split) for split in ("test", "train")
    ]
    assert [photo.split for photo in photos(f"set/{file.format('test')}")] == ["test"]


def test_one_metadata_file_for_the_folders_of_all_splits(here):
    here("set/metadata.csv", "file_name,text\ntrain/0.jpg,a\nvalidation/0.jpg,b\neval/0.jpg,c\n")
    assert splits() == {"eval/0.jpg": "test", "train/0.jpg": "train", "validation/0.jpg": "dev"}


def test_several_manifests_are_asked_about(here):
    here("set/train.csv", "image\na.jpg\n")
    here("set/train_old.csv", "image\na.jpg\nb.jpg\n")
    with pytest.raises(MmsemError, match=r"train.csv \(records: 1\), train_old.csv \(records: 2\)"):
        photos()


def test_a_caption_file_beside_each_photo(here, touch):
    touch("00000/a.jpg", "00000/b.jpg", "00001/c.jpg")
    here("set/00000/a.txt", KITE)
    here("set/00000/b.jpg.txt", "one\r\n\r\ntwo\r\n")
    here("set/00001/lost.txt", KITE)
    assert [(photo.captions, photo.tags) for photo in photos()] == [([KITE], []), (["one", "two"], []), ([], [])]
    assert "1 photo with no words (00001/c.jpg)" in reading()
    assert "1 file (00001/lost.txt)" in reading()
    assert photos(layout="folders")[0].tags == ["00000"]


def test_boxes_beside_photos_are_not_captions(here, touch):
    touch("cat/a.jpg")
    here("set/cat/a.txt", "0 0.5 0.5 1e-3 0.2\n")
    assert [(photo.captions, photo.tags) for photo in photos()] == [([], ["cat"])]


@pytest.mark.parametrize("file", ["cc-{}-0000.tar", "{}/00000.tar"])
def test_shards(here, file):
    names = {split: file.format(split) for split in ("test", "train")}
    for name in names.values():
        write_shard(f"set/{name}", {"1.jpg": "x", "1.txt": KITE, "2.txt": "no photo"})
    assert [(p.name, p.embedded.member, p.captions, p.split) for p in photos(splits="given")] == [
        (f"{name}/1.jpg", "1.jpg", [KITE], split) for split, name in names.items()
    ]
    assert "with no photo (1: sample 2)" in reading()
    assert [photo.split for photo in photos(f"set/{names['train']}")] == ["train"]


def test_parquet_with_photos_inside_or_as_metadata(here, touch):
    pyarrow = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    for split in ("train", "test"):
        rows = [{"picture": {"bytes": b"x", "path": "0.jpg"}, "text": KITE}]
        parquet.write_table(pyarrow.Table.from_pylist(rows), here(f"hub/data/{split}-00000-of-00001.parquet", ""))
        touch(f"{split}/0.jpg")
        rows = [{"file_name": "0.jpg", "text": KITE}]
        parquet.write_table(pyarrow.Table.from_pylist(rows), f"set/{split}/metadata.parquet")
    for dataset, is_embedded in [("hub", True), ("set", False)]:
        assert [(bool(p.embedded), p.captions, p.split) for p in photos(dataset, splits="given")] == [
            (is_embedded, [KITE], "test"),
            (is_embedded, [KITE], "train"),
        ]


def test_a_label_is_capped_whatever_the_other_labels(here):
    rows = [f"{label}{number}.jpg,{label}\n" for label in ("cat", "dog") for number in range(30)]
    both = captions(here("a.csv", "image,label\nalone.jpg,\n" + "".join(rows)), max_per_label=5)
    cats = captions(here("b.csv", "image,label\n" + "".join(reversed(rows[:30]))), max_per_label=5)
    assert Counter(name[:3] for name in both) == {"cat": 5, "dog": 5, "alo": 1}
    assert cats.keys() < both.keys()
    assert "photos past --max-per-label 5 (50)" in reading("a.csv", max_per_label=5)


def test_photo_files_are_those_with_a_picture_suffix(touch):
    pictures = touch("a.HEIF", "a.heic", "a.jp2", "a.pgm", "a.tga")
    touch("b.eps", "b.h5", "b.mp4", "b.mpg", "b.pdf", "jpg")
    assert [path.absolute() for path in photo_files(Path("set"))] == pictures


@pytest.mark.parametrize("option", [{"caption_column": "text"}, {"separator": "tab"}, {"max_per_label": 1}])
def test_an_option_that_the_layout_has_no_use_for_is_refused_unless_a_config_holds_it(here, touch, option):
    touch("a.jpg")
    np.savez("f.npz", names=["a.jpg"], features=np.eye(1))
    with pytest.raises(UsageError, match="does not apply"):
        mmsem.encode("set", "i.h5", features="f.npz", **option)
    ((name, value),) = option.items()
    mmsem.encode("set", "i.h5", features="f.npz", config=here("c.toml", f"[encode]\n{name} = {value!r}"))


@pytest.mark.parametrize(
    "line",
    [
        "visual-words set --codebook i.h5 --size 8",
        "encode set --features f.npz --precision float32",
        "encode set --features f.npz --scheduler scheduler.json",
    ],
)
def test_an_option_that_another_makes_pointless_is_refused(here, cli, line):
    assert "does not apply" in cli(f"{line} -o out.h5", 2).stderr


def test_options_for_reading_do_not_cost_a_new_codebook(world, here, cli):
    rows = "".join(f"{number:05}.png,a thing,ein Ding\n" for number in range(4))
    here("m.csv", "image,caption,german\n" + rows)
    line = f"visual-words m.csv --images {world}/photos --size 4 -o i.h5"
    cli(line)
    assert "up to date" in cli(f"{line} --encoding utf-8 --separator comma").stderr
    assert "codebook is kept" in cli(f"{line} --caption-column german --encoding utf-8").stderr
