"""Runs the commands that the manual gives, on the demo world."""

import re
import shutil
from pathlib import Path

import pytest

import mmsem
from mmsem.artifacts.images import ImagesFile

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture
def user_files(world, run, encoder, here, monkeypatch):
    shutil.copytree(world, "photos", ignore=shutil.ignore_patterns("synthetic-*"))
    shutil.copy(world / "corpus.txt", "corpus.txt")
    shutil.copy(run.dev, "ratings.csv")
    images = ImagesFile.open(run.images)
    for row, [tag] in enumerate(images.tags[:72]):
        here(f"concepts/{tag}/{row}.png", images.photo_paths()[row].read_bytes())
    here("stimuli.txt", "\n".join(path.name for path in Path("concepts").iterdir()))
    monkeypatch.setenv("MMSEM_ENCODE_MODEL", encoder)
    monkeypatch.setenv("MMSEM_TRAIN_MLBL_EPOCHS", "2")


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_run(user_files, cli, run, page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("mmsem ")]
    for line in lines:
        # The demo world has no dogs.
        cli(line.removeprefix("mmsem ").split(" > ")[0].replace("dog", run.word))
    assert len(lines) > 8
    assert mmsem.info("fused.h5")["kind"] == "vectors"
    assert Path("report.html").exists()


def test_the_commands_of_pretrained_models_run(user_files, cli, run, tiny, monkeypatch):
    shutil.copy(run.text, "text.h5")
    shutil.copy(run.captioner, "captioner.h5")
    shutil.copytree("concepts", "holiday")
    for command in ("ENCODE", "EMBED"):
        monkeypatch.setenv(f"MMSEM_{command}_MODEL", tiny("siglip"))
    text = "".join(block for page in ("pretrained", "search") for block in blocks(f"docs/{page}.md", "sh"))
    lines = text.replace("google/siglip-base-patch16-224", tiny("siglip")).replace("dog", run.word).splitlines()
    printed = [cli(line.removeprefix("mmsem ")).stdout for line in lines]
    assert sum("score" in table for table in printed) == 5
    assert mmsem.info("fused.h5")["fusion"]["weights"] == [0.35, 0.15, 0.5]


def test_the_python_examples_run(user_files, capsys):
    for page in ("docs/python.md", "docs/file-format.md"):
        exec(blocks(page, "python")[0], {})
    assert "vectors.h5 spearman" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())):
        assert (linked := page.parent / target if target else page).exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            ]
