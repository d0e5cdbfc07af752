import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import sparse

import mmsem
from mmsem.artifacts.artifact import WRITERS, Artifact

RELEASED = Path(__file__).parent / "version1"


def test_plain_h5py_reads_counts(here):
    with h5py.File(mmsem.count(here("a.txt", "é b é"), "a.h5", min_count=1, subsample=0, window=2)) as file:
        assert (file.attrs["format"], file.attrs["format_version"], file.attrs["kind"]) == ("mmsem", 1, "counts")
        assert file["words"].asstr()[:].tolist() == ["é", "b"]
        group = file["counts"]
        matrix = sparse.csr_array((group["data"][:], group["indices"][:], group["indptr"][:]), group.attrs["shape"])
        assert (group.attrs["encoding-type"], matrix.toarray().tolist()) == ("csr_matrix", [[2, 4], [4, 0]])


@pytest.mark.parametrize("kind", WRITERS)
def test_every_released_kind_opens_whole(kind):
    artifact = Artifact(RELEASED / f"{kind}.h5", kind)
    assert all(artifact[name] is not None for name in artifact.shapes())
    assert mmsem.info(artifact.path)["format_version"] == 1


def test_released_artifacts_still_give_their_scores(here):
    stored = mmsem.evaluate(RELEASED / "scores.h5")
    models = [RELEASED / f"{kind}.h5" for kind in ("counts", "images", "mixed", "vectors", "captioner")]
    again = mmsem.evaluate(
        models, benchmark=RELEASED / "ratings.csv", images=RELEASED / "images.h5", tasks="perplexity,retrieval"
    )
    assert [record["value"] for record in again] == pytest.approx([record["value"] for record in stored], abs=2e-3)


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
        ("count a.txt -o notes.txt/a.h5", 1, "Cannot write"),
        ("count missing.txt -o a.h5", 1, "missing.txt: no such file"),
        ("evaluate fused.h5 -b missing.csv", 1, "missing.csv: no such file"),
        ("fuse fused.h5 -o a.h5", 1, "mixed from `mmsem mix`"),
        ("train-mlbl cut.h5 -o a.h5", 1, "truncated or damaged. Make it again: images from `mmsem visual-words"),
        ("info newer.h5", 1, "format version 2"),
        ("info a.txt", 1, "not an mmsem artifact"),
        ("report fused.h5 -o notes.txt", 2, "not a report"),
        ("demo-data .", 2, "other files"),
    ],
)
def test_refusals_come_before_any_work_and_lose_nothing(run, here, cli, line, status, message):
    here("a.txt", "a b " * 20), here("notes.txt", "precious"), here("cut.h5", run.images.read_bytes()[:5000])
    shutil.copy(run.fused, "fused.h5")
    with h5py.File(shutil.copy(run.fused, "newer.h5"), "r+") as file:
        file.attrs["format_version"] = 2
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in cli(line, status).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_damaged_indices_never_reach_a_kernel(run, cli):
    with h5py.File(shutil.copy(run.text, "a.h5"), "r+") as file:
        file["counts/indices"][0] = np.int32(10**9)
    assert "damaged" in cli("reduce a.h5 -o b.h5", 1).stderr
