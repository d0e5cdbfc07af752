import json
import shutil
import struct
from pathlib import Path

import h5py
import pytest
import xxhash
from scipy import sparse

import mmsem
from mmsem.artifacts import version1
from mmsem.artifacts.artifact import FORMAT_VERSION, WRITERS
from mmsem.artifacts.kinds import open_any
from mmsem.evaluation.score import Score
from mmsem.evaluation.statistics import p_text
from tests.stored import Stored

RELEASED = {version: Path(__file__).parent / f"version{version}" for version in range(1, FORMAT_VERSION + 1)}
RATINGS = RELEASED[1] / "ratings.csv"
READERS = {
    "counts": ["space"],
    "images": ["space", "photo_paths", "codebook_photos"],
    "mixed": ["mixed"],
    "vectors": ["space", "search"],
    "captioner": ["trained"],
    "scores": ["results"],
}


def test_plain_h5py_reads_counts(here):
    with h5py.File(mmsem.count(here("a.txt", "é b é"), "a.h5", min_count=1, subsample=0, window=2)) as file:
        assert (file.attrs["format"], file.attrs["format_version"], file.attrs["kind"]) == ("mmsem", 3, "counts")
        assert file["words"].asstr()[:].tolist() == ["é", "b"]
        group = file["counts"]
        matrix = sparse.csr_array((group["data"][:], group["indices"][:], group["indptr"][:]), group.attrs["shape"])
        assert (group.attrs["encoding-type"], matrix.toarray().tolist()) == ("csr_matrix", [[2, 4], [4, 0]])


def test_the_checksums_are_as_the_manual_says(run):
    data = run.images.read_bytes()
    length, signature = struct.unpack("<Q8s", data[-16:])
    blocks = [data[start : min(start + 2**18, length)] for start in range(0, length, 2**18)]
    assert (signature, data[length:-16]) == (b"mmsem-xh", b"".join(map(xxhash.xxh3_64_digest, blocks)))


@pytest.mark.parametrize("version", RELEASED)
@pytest.mark.parametrize("kind", WRITERS)
def test_every_released_kind_opens_whole(version, kind):
    path = RELEASED[version] / f"{kind}.h5"
    artifact = open_any(path)
    assert all(getattr(artifact, reader)() is not None for reader in READERS[kind])
    assert artifact.step.settings == Stored(path).settings
    assert (mmsem.info(path)["kind"], mmsem.info(path)["format_version"]) == (kind, version)


@pytest.mark.parametrize("version", RELEASED)
def test_released_artifacts_still_give_their_scores(here, version):
    folder = RELEASED[version]
    stored = [json.loads(line) for line in Stored(folder / "scores.h5")["records"]]
    read = mmsem.evaluate(folder / "scores.h5")
    assert all(before.items() <= after.items() for before, after in zip(stored, read, strict=True))
    models = [folder / f"{kind}.h5" for kind in ("counts", "images", "mixed", "vectors", "captioner")]
    again = mmsem.evaluate(models, benchmark=RATINGS, images=folder / "images.h5", tasks="perplexity,retrieval")
    assert [record["value"] for record in again] == pytest.approx([record["value"] for record in stored], abs=2e-3)


@pytest.mark.parametrize("version", RELEASED)
def test_released_artifacts_feed_todays_stages(here, version):
    counts, images, mixed, vectors, captioner, scores = (RELEASED[version] / f"{kind}.h5" for kind in WRITERS)
    fused = mmsem.fuse(mmsem.mix(vectors, images, "mixed.h5"), "fused.h5")
    assert Stored(fused)["tuned_on"] == sorted(Stored(vectors)["tuned_on"]) != []
    assert Stored(fused)["learned_from"] == Stored(vectors)["learned_from"] != []
    page = mmsem.write_report([scores, counts, mixed, vectors, images, captioner], "report.html").read_text()
    assert all(f'<h2 id="{section}"' in page for section in ("scores", "tuning", "ratings", "captions"))


@pytest.mark.parametrize("version", RELEASED)
def test_released_scores_still_print_and_join(cli, version):
    path = RELEASED[version] / "scores.h5"
    stored = mmsem.evaluate(path)
    printed = " ".join(cli(f"evaluate {path}").stdout.split())
    tested = [record for record in stored if "p" in record]
    assert tested
    for record in tested:
        interval = f" {record['gain_low']:+.3f} to {record['gain_high']:+.3f}" if version > 1 else ""
        assert f"{record['gain']:+.3f}{interval} {p_text(record['p'])}" in printed
    mmsem.evaluate(RELEASED[version] / "vectors.h5", "today.h5", benchmark=RATINGS)
    joined = mmsem.evaluate([path, "today.h5"])
    assert {record["value"] for record in stored} <= {record["value"] for record in joined}


def test_the_subsets_of_version_1_are_recovered():
    record = {"model": "a.h5", "benchmark": "a [b].csv [not concrete]", "metric": "spearman", "value": 0.5}
    score = Score.of_record(version1.upgraded_score(record))
    assert (score.benchmark, score.subset, score.label) == ("a [b].csv", "not concrete", record["benchmark"])


def test_a_current_output_is_left_alone_and_changes_recompute(here, cli):
    here("a.txt", "a b " * 20)
    cli("count a.txt -o a.h5")
    shutil.copy("a.txt", "moved.txt")
    for line in ("count a.txt -o a.h5", "count moved.txt --jobs 1 --memory 1G -o a.h5"):
        assert "up to date" in cli(line).stderr
    here("a.txt", "b a " * 20)
    here("stop.txt", "x")
    for line in ("count a.txt", "count a.txt --force", "count a.txt --window 3", "count a.txt --stop-words stop.txt"):
        assert "Wrote" in cli(f"{line} -o a.h5").stderr
    here("stop.txt", "y")
    assert "Wrote" in cli("count a.txt --stop-words stop.txt -o a.h5").stderr


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("count a.txt -o a.txt", 2, "also an input"),
        ("count a.txt --force -o notes.txt", 2, "not an artifact"),
        ("count a.txt -o fused.h5", 2, "holds vectors"),
        ("count a.txt -o newer.h5", 2, "not an artifact that this mmsem can read"),
        ("count a.txt -o notes.txt/a.h5", 1, "Cannot write"),
        ("count missing.txt -o a.h5", 1, "missing.txt: no such file"),
        ("evaluate fused.h5 -b missing.csv", 1, "missing.csv: no such file"),
        ("fuse fused.h5 -o a.h5", 1, "mixed from `mmsem mix`"),
        ("train-mlbl cut.h5 -o a.h5", 1, "truncated or damaged. Make it again: images from `mmsem visual-words"),
        ("info newer.h5", 1, "format version 99"),
        ("neighbours a.txt dog", 1, "not an mmsem artifact"),
        ("report fused.h5 -o notes.txt", 2, "not a report"),
        ("demo-data .", 2, "other files"),
    ],
)
def test_refusals_come_before_any_work_and_lose_nothing(run, here, cli, line, status, message):
    here("a.txt", "a b " * 20), here("notes.txt", "precious"), here("cut.h5", run.images.read_bytes()[:5000])
    shutil.copy(run.fused, "fused.h5")
    with h5py.File(shutil.copy(run.fused, "newer.h5"), "r+") as file:
        file.attrs["format_version"] = 99
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli(line, status).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_released_study_opens_whole_and_gives_its_report(here):
    path = RELEASED[2] / "study.h5"
    stored = [json.loads(line) for line in Stored(path)["records"]]
    assert mmsem.load_scores(path) == stored
    [details] = open_any(path).results().studies
    assert details.predictions.shape == (4, *details.ratings.shape)
    assert "add to the text" in mmsem.write_report([path], "report.html").read_text()


def test_released_blocks_still_fuse_search_and_mix(here):
    folder = RELEASED[3]
    fused = mmsem.fuse(folder / "blocks.h5", "fused.h5", weights=[2, 1, 1], block_ranks=["full", 2, 8])
    before, after = (mmsem.load_space(path) for path in (folder / "fused-blocks.h5", fused))
    rows = before.locate(before.words)
    assert after.cosine_matrix(rows) == pytest.approx(before.cosine_matrix(rows), abs=1e-3)
    assert len(mmsem.search(folder / "blocks.h5", folder / "images.h5", "hot dog", number=3)) == 3
    assert "hot dog" in mmsem.load_mixed(mmsem.mix(folder / "counts.h5", folder / "words.h5", "mixed.h5")).space()


def test_a_released_guide_opens_whole():
    folder = RELEASED[3]
    trained = open_any(folder / "guided.h5").trained()
    features = mmsem.load_images(folder / "encoded.h5").features
    nudges = trained.guide.nudges(features, trained.standardiser.undone(trained.bank), features[:, 0] > 0)
    assert nudges.shape == (len(features), len(trained.words))
    assert trained.guide.matcher(features[:2], features).shape == (2, len(features))
    assert len(mmsem.caption(folder / "guided.h5", folder / "encoded.h5", guide=False)) == len(features)
