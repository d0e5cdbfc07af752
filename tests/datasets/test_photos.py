import json
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mmsem import MmsemError
from mmsem.datasets.photos.dataset import DatasetOptions, read_dataset
from mmsem.datasets.photos.features import read_features

CAPTIONS = {"a.jpg": ["A dog, running", "Café life"], "b.jpg": ["A cat"]}
COCO = {
    "images": [{"id": at, "file_name": name} for at, name in enumerate(CAPTIONS)],
    "annotations": [{"image_id": at, "caption": text} for at, own in enumerate(CAPTIONS.values()) for text in own],
}
KARPATHY = {
    "images": [
        {"filename": name, "split": "train", "sentences": [{"raw": text} for text in own]}
        for name, own in CAPTIONS.items()
    ]
}


def photos_of(dataset):
    return read_dataset(dataset, DatasetOptions()).value


def lines(pattern):
    return "".join(
        pattern.format(name, at, text) + "\n" for name, own in CAPTIONS.items() for at, text in enumerate(own)
    )


@pytest.mark.parametrize("give_file", [False, True])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("text/Flickr8k.token.txt", lines("{}#{}\t{}")),
        ("results_20130124.token", lines("{}#{}\t{}").replace("\n", "\r\n")),
        ("results.csv", "image_name| comment_number| comment\n" + lines("{}| {}| {}").replace("1| ", "1   ")),
        ("captions.txt", "image,caption\n" + lines("{0},{2}")),
        ("annotations/captions_val2017.json", json.dumps(COCO)),
        ("dataset_flickr8k.json", json.dumps(KARPATHY)),
        ("mine.csv", ("My photos\n\nCaption;IMAGE\n" + lines("{2};{0}\n;")).encode("cp1252")),
        ("mine.tsv", ("file name\tcaption\n" + lines('{0}\t"{2}"')).encode("utf-16")),
        ("mine.jsonl", "".join(json.dumps({"image": name, "caption": own}) + "\n" for name, own in CAPTIONS.items())),
    ],
)
def test_every_layout_gives_the_same_records(here, name, content, give_file):
    paths = [here(f"set/pictures/{photo}", "x") for photo in CAPTIONS]
    here("set/ratings.csv", "a,b,1\n")
    photos = photos_of(
        here(f"set/{name}", content) if give_file else here(f"set/{name}", content).parents[name.count("/")]
    )
    assert {photo.name: photo.captions for photo in photos} == CAPTIONS
    assert [photo.path for photo in photos] == paths


def test_folders_are_labels_and_names_may_repeat(here):
    for name in (
        "hot dog/1.JPG",
        "ice_cream/1.JPG",
        "ice_cream/._1.JPG",
        "__MACOSX/x/1.JPG",
        "ice_cream/notes.txt",
        "loose.png",
    ):
        here(f"set/{name}", "x")
    assert {p.name: p.tags for p in photos_of(Path("set"))} == {
        "hot dog/1.JPG": ["hot dog"],
        "ice_cream/1.JPG": ["ice_cream"],
        "loose.png": [],
    }


def test_esp_game_and_iapr(here):
    here("esp/labels/a.jpg.desc", "hot dog\nsky\n\n")
    thumbnail = here("esp/thumbnails/a.jpg", "x")
    assert [(p.path.absolute(), p.tags) for p in photos_of(Path("esp"))] == [(thumbnail, ["hot dog", "sky"])]
    here(
        "iapr/annotations_complete_eng/00/25.eng",
        "<DOC><TITLE>R & B</TITLE><DESCRIPTION>a café in Tafí;</DESCRIPTION>".encode("latin-1"),
    )
    here("iapr/annotations_complete_eng/00/26.eng", "<DOC><DESCRIPTION>a café in Tafí;</DESCRIPTION>")
    assert {p.name: p.captions for p in photos_of(Path("iapr"))} == {
        "images/00/25.jpg": ["a café in Tafí;"],
        "images/00/26.jpg": ["a café in Tafí;"],
    }


@pytest.mark.parametrize("byte", [0x81, 0x8D, 0x8F, 0x90, 0x9D])
def test_iapr_files_may_hold_any_byte_of_latin_1(here, byte):
    text = f"<DOC><TITLE>{chr(byte)}</TITLE><DESCRIPTION>a café in Tafí;</DESCRIPTION>"
    here("iapr/annotations_complete_eng/00/25.eng", text.encode("latin-1"))
    assert [photo.captions for photo in photos_of(Path("iapr"))] == [["a café in Tafí;"]]


def splits(here, rows):
    for name, *_ in rows:
        here(name, "x")
    return {
        p.name: p.split
        for p in photos_of(here("m.csv", "image,split,group\n" + "".join(",".join(row) + "\n" for row in rows)))
    }


def test_hashed_splits_ignore_other_photos_and_keep_groups_together(here):
    rows = [(f"{at}.jpg", "", f"g{at // 2}") for at in range(400)]
    whole = splits(here, rows)
    assert splits(here, rows[:50]).items() <= whole.items()
    assert all(whole[f"{at}.jpg"] == whole[f"{at + 1}.jpg"] for at in range(0, 400, 2))
    assert Counter(whole.values()) == pytest.approx({"train": 320, "dev": 40, "test": 40}, abs=20)
    assert splits(here, [(name, "val", group) for name, _, group in rows]) == dict.fromkeys(whole, "dev")


def test_official_splits_are_kept_and_a_missing_dev_split_comes_from_training(here):
    found = splits(here, [(f"{at}.jpg", "Test" if at < 50 else "train", "") for at in range(200)])
    assert {found[f"{at}.jpg"] for at in range(50)} == {"test"}
    assert {found[f"{at}.jpg"] for at in range(50, 200)} == {"train", "dev"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("picture,caption\na.jpg,x\n", "no 'image' column"),
        ("image,caption\n", "no records"),
        ("", "is empty"),
        ("image,split\na.jpg,trian\n", "line 2.*trian"),
        ("image,split\na.jpg,train\na.jpg,test\n", "both"),
        ("image,caption,group\na.jpg,a dog, running,g\n", "line 2"),
        ('image,caption\na.jpg,"a dog\nb.jpg,a "cat\n', "line 2.*quotation"),
        ("image,caption\na.jpg," + "x " * 6000, "limit"),
        ('{"image": "a.jpg"}\n{"image": ', "line 2"),
    ],
)
def test_a_doubtful_manifest_is_named(here, content, message):
    with pytest.raises(MmsemError, match=message):
        photos_of(here("m.csv", content))


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(
                ["images", "image", "annotations", "id", "file_name", "caption", "sentences", "split", "tags"]
            ),
            inner,
            max_size=3,
        )
    ),
)


@given(
    JSON.map(json.dumps)
    | st.lists(st.sampled_from(["image", "tags", "split", "a.jpg", "#0", *',|\t \n"{']), max_size=20).map("".join)
    | st.binary()
)
def test_any_annotation_file_gives_named_photos_or_is_refused_by_name(here, content):
    path = here("deep/er/m.csv", content)
    try:
        photos = photos_of(path)
    except MmsemError as error:
        assert str(path) in str(error)
    else:
        assert photos
        assert all(photo.name for photo in photos)


def test_a_manifest_may_hold_comments_and_repeat_its_header(here):
    path = here("m.csv", "image,tags\n# from May\n#1 fan.jpg,dog\nimage,tags\n#1 fan.jpg,dog;sky\n")
    assert [(photo.name, photo.tags) for photo in photos_of(path)] == [("#1 fan.jpg", ["dog", "sky"])]


@pytest.mark.parametrize(
    "arrays",
    [
        {"names": ["b.jpg", "café.jpg"], "features": [[3, 4], [1, 2]]},
        {"filenames": ["x/b", "x/café"], "model/pool": [[3, 4], [1, 2]]},
        {"set/café.jpg": [1, 2], "set/b.jpg": [3, 4]},
    ],
)
def test_features_in_hdf5_are_matched_by_name(tmp_path, arrays):
    with h5py.File(tmp_path / "features.h5", "w") as file:
        file.update(arrays)
    *rows, missing = read_features(tmp_path / "features.h5", ["café.jpg", "b.jpg", "c.jpg"]).value
    np.testing.assert_array_equal(rows, [[1, 2], [3, 4]])
    assert missing is None


def test_public_data_sets_as_distributed(shared):
    assert Counter(p.split for p in photos_of(shared / "flickr8k")) == {
        "train": 6000,
        "dev": 1000,
        "test": 1000,
        "none": 92,
    }
    for dataset in ("coco", "coco/annotations/captions_train2017.json"):
        assert sum(p.path.exists() and len(p.captions) >= 5 for p in photos_of(shared / dataset)) == 80
    sizes = {
        "flickr30k": 2,
        "flickr30k/results.csv": 2,
        "flickr8k_kaggle": 2,
        "iaprtc12": 4,
        "karpathy/dataset_coco.excerpt.json": 1,
    }
    assert {name: sum(bool(p.captions) for p in photos_of(shared / "formats" / name)) for name in sizes} == sizes
