import dataclasses
import functools
import hashlib
import http.server
import shutil
import threading
import zipfile
from pathlib import Path

import pytest

import mmsem
from mmsem import MmsemError
from mmsem.datasets.downloads import catalogue, unpacking
from mmsem.datasets.downloads.fetching import ManyFiles
from mmsem.datasets.photos.dataset import DatasetOptions, read_dataset

# The layouts of the published archives.
ARCHIVES = {
    "text8.zip": {"text8": " a b a b"},
    "Flickr8k_text.zip": {
        "Flickr8k.token.txt": "a.jpg#0\tA dog .\n",
        "__MACOSX/._Flickr8k.token.txt": "x",
        "readme.txt": "",
    },
    "Flickr8k_Dataset.zip": {"Flicker8k_Dataset/a.jpg": "x", "__MACOSX/Flicker8k_Dataset/._a.jpg": "x"},
    "annotations_trainval2017.zip": {
        "annotations/captions_val2017.json": '{"images": [{"id": 1, "file_name": "b.jpg"}]}',
        "annotations/captions_train2017.json": "{}",
    },
    "val2017.zip": {"val2017/b.jpg": "x"},
    "wordsim353.zip": {"combined.csv": "wordsim", "set1.csv": ""},
    "SimLex-999.zip": {"SimLex-999/SimLex-999.txt": "simlex", "SimLex-999/README.txt": ""},
    "images_THINGSplus-CC0.zip": {"object_images_CC0/bat1.jpg": "x", "object_images_CC0/ice_cream.jpg": "x"},
}
ARTICLE = '<doc id="1" url="x" title="Dog">\nDog\n\nA dog.\n</doc>\n'


def concept_table(names):
    rows = [["Word", "Synset", "ID", "Category", "Source", "uniqueID"], *(["x"] * 5 + [name] for name in names)]
    return "".join("\t".join(row) + "\r\n" for row in rows)


def sha256(content):
    return "sha256:" + hashlib.sha256(content).hexdigest()


@pytest.fixture
def server(here, tmp_path, monkeypatch):
    """Serves every source from this machine."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as serving:
        threading.Thread(target=serving.serve_forever, args=(0.01,), daemon=True).start()

        address = f"http://127.0.0.1:{serving.server_port}"

        def local(source):
            if isinstance(source, ManyFiles):
                parts = (*source.parts[:2], source.parts[-1])
                checksum = sha256(b"".join(here(f"served/{part}", ARTICLE).read_bytes() for part in parts))
                return dataclasses.replace(source, url=address, checksum=checksum, parts=parts)
            name = source.name or Path(source.url).name
            path = here(f"served/{name}", concept_table(["ice_cream", "bat1"]) if name.endswith(".tsv") else "plain")
            if name in ARCHIVES:
                with zipfile.ZipFile(path, "w") as archive:
                    for member, content in ARCHIVES[name].items():
                        archive.writestr(member, content)
            checksum = source.checksum and sha256(path.read_bytes())
            return dataclasses.replace(source, url=f"{address}/{name}", checksum=checksum)

        served = {name: [local(source) for source in sources] for name, sources in catalogue.SOURCES.items()}
        monkeypatch.setattr(catalogue, "SOURCES", served)
        yield tmp_path / "served"
        serving.shutdown()


def test_downloads_land_where_make_expects_them(server):
    data = mmsem.download(list(catalogue.SOURCES))
    assert [
        photo.path.read_text()
        for name in ("flickr8k", "coco")
        for photo in read_dataset(data / name, DatasetOptions()).value
    ] == [
        "x",
        "x",
    ]
    assert mmsem.load_space(mmsem.count(data / "wikipedia", "text.h5", min_count=1)).words == ["a", "b"]
    assert mmsem.load_space(mmsem.count(data / "wikipedia-2018", "text.h5", min_count=1)).words == ["dog", "a"]
    assert (data / "things/unique_id.txt").read_text() == "bat1\nice_cream\n"
    things = read_dataset(data / "things/photos", DatasetOptions()).value
    assert [photo.tags for photo in things] == [["bat1"], ["ice_cream"]]
    names = ["wordsim353.csv", "SimLex-999.txt", "MEN/MEN_dataset_lemma_form.dev", "BLESS.txt"]
    assert [(data / "benchmarks" / name).read_text() for name in names] == ["wordsim", "simlex", "plain", "plain"]
    shutil.rmtree(server)
    assert mmsem.download(list(catalogue.SOURCES)) == data


def test_a_failure_says_which_file_to_put_where(server):
    (server / "text8.zip").rename("by-hand.zip")
    with pytest.raises(MmsemError, match=r"save it as data/downloads/text8\.zip"):
        mmsem.download("text8")
    (server / "text8.zip").write_text("a login page")
    with pytest.raises(MmsemError, match="checksum"):
        mmsem.download("text8")
    assert not Path("data/wikipedia").exists()
    Path("by-hand.zip").rename("data/downloads/text8.zip")
    assert (mmsem.download("text8") / "wikipedia/text8.zip").exists()


def test_a_corpus_of_many_files_appears_whole_or_not_at_all(server):
    (server / "AC/wiki_47").rename("by-hand")
    with pytest.raises(MmsemError, match="save it as data/downloads/wikipedia-2018/AC/wiki_47"):
        mmsem.download("wikipedia")
    shutil.rmtree(server / "AA")  # What has arrived is not fetched again.
    (server / "AC/wiki_47").write_text("a login page")
    with pytest.raises(MmsemError, match="checksum"):
        mmsem.download("wikipedia")
    assert not Path("data/wikipedia-2018").exists()
    Path("by-hand").replace("data/downloads/wikipedia-2018/AC/wiki_47")
    assert len(list(mmsem.download("wikipedia").glob("wikipedia-2018/*/wiki_*"))) == 3


def test_a_damaged_zip_with_no_known_checksum_is_named(server):
    (server / "images_THINGSplus-CC0.zip").write_text("a login page")
    with pytest.raises(MmsemError, match=r"CC0\.zip is truncated or damaged"):
        mmsem.download("things")
    assert not Path("data/things/photos").exists()


def test_things_concepts_get_the_order_of_the_triplets_whatever_the_tables(shared, here):
    expected = (shared / "things/unique_id.txt").read_text().split()
    unpacking.things_concept_names(here("table.tsv", concept_table(sorted(expected))), Path("names.txt"))
    assert Path("names.txt").read_text().split() == expected
