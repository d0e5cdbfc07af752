"""What must give one clear line or the right result, and never a traceback, a lost file or an ignored option."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import pytest

import mmsem


@pytest.mark.parametrize("format_", ["svg", "pdf", "png"])
def test_figures_replace_only_figures(run, here, cli, format_):
    line = f"report {run.fused} --figures . --figure-format {format_} -o r.html"
    precious = here(f"tuning-1.{format_}", "my own drawing")
    assert "--force" in cli(line, 2).stderr
    assert (precious.read_text(), Path("r.html").exists()) == ("my own drawing", False)
    cli(f"{line} --force")
    cli(line)
    assert precious.stat().st_size > 1000


@pytest.mark.parametrize("mode", ["r", "r+"])
def test_an_artifact_that_h5py_has_open_loads(run, here, mode):
    with h5py.File(shutil.copy(run.fused, "a.h5"), mode) as file:
        assert mmsem.load_space("a.h5").words == file["words"].asstr()[:].tolist()


def test_torch_out_of_memory_is_one_line(run, cli, monkeypatch):
    import torch

    monkeypatch.setattr("mmsem.mlbl.training.train_captioner", lambda *_, **__: torch.empty(2**58))
    assert cli(f"train-mlbl {run.images} -o c.h5", 1).stderr.startswith("Error: Out of memory. Give the job more")


def test_file_names_that_are_not_utf8(run, here):
    fused, ratings, captioner = (os.fsdecode(name.encode("latin-1")) for name in ("fusé.h5", "noté.csv", "légende.h5"))
    shutil.copy(run.dev, ratings)
    shutil.copy(run.captioner, captioner)
    mmsem.fuse(run.mixed, fused, tune=ratings)
    mmsem.evaluate([run.text, fused], "s.h5", benchmark=ratings)
    page = mmsem.write_report(["s.h5", fused, captioner], "r.html", figures="figures").read_text("utf-8")
    assert r"fus\udce9.h5" in page


def test_the_log_of_a_command_that_loads_a_model_ends_with_its_own_line(few_photos, encoder, here):
    command = [sys.executable, "-m", "mmsem", "encode", few_photos, "--model", encoder, "-o", "i.h5"]
    assert subprocess.run(command, capture_output=True, text=True).stderr.endswith("Wrote i.h5.\n")


def test_a_word_that_stdout_cannot_encode(here):
    mmsem.import_vectors(here("v.txt", "cat 1 0\nżółw 1 1\n"), "v.h5")
    command = [sys.executable, "-m", "mmsem", "neighbours", "v.h5", "cat"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "latin-1"}, capture_output=True, text=True)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert "PYTHONIOENCODING" in done.stderr


@pytest.mark.parametrize(
    ("name", "escaped"),
    [("~~a~~", r"\~\~a\~\~"), ("$a$", r"\$a\$"), ("# a", r"\# a"), ("- a", r"\- a"), ("1. a", r"1\. a")],
)
def test_names_stay_text_in_markdown(run, here, cli, name, escaped):
    shutil.copy(run.text, name)
    here("r.csv", "a,b,1\nc,d,2\ne,f,3\n")
    assert f"\n{escaped}: undefined" in cli(f"evaluate -b r.csv --format markdown -- '{name}'").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mix {text} {fused} --split train -o a.h5", "--split does not apply"),
        ("mix {text} {fused} --whiten 0 -o a.h5", "--whiten does not apply"),
        ("mix {text} {images} --block-rank full --photo-rank 4 -o a.h5", "--photo-rank does not apply"),
        ("mix {fused} {images} --block-rank 2 -o a.h5", "--block-rank does not apply"),
        ("reduce {text} --min-photos 3 -o a.h5", "--min-photos does not apply"),
        ("train-mlbl {images} --model b --layers 2 -o a.h5", "--layers does not apply"),
        ("train-mlbl {images} --discount 0.5 -o a.h5", "--discount does not apply"),
        ("report {fused} --figure-format pdf -o a.html", "--figure-format does not apply"),
        ("report {fused} --images . -o a.html", "--images does not apply"),
        ("evaluate {fused} -b {test} --json --format csv", "not both"),
        ("reduce {text} --rank 2 --rank 3 -o a.h5", "--rank is given 2 times"),
        ("reduce {text} --centre --no-centre -o a.h5", "--centre is given 2 times"),
        ("reduce {text} -o a.h5 --output b.h5", "--output is given 2 times"),
    ],
)
def test_no_option_is_ignored(run, cli, line, message):
    assert message in cli(line.format(**vars(run)), 2).stderr
    assert not os.listdir()  # noqa: PTH208


def test_a_config_may_hold_options_for_other_uses_and_they_are_not_recorded(run, here, cli):
    here("c.toml", '[mix]\nsplit = "train"\nrank = 4')
    cli(f"mix {run.text} {run.fused} --config c.toml -q -q -o a.h5")
    assert [mmsem.info("a.h5")["settings"][name] for name in ("split", "rank")] == ["all", 4]
