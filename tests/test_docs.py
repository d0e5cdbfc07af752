"""Runs the commands that the manual gives, on the demo world, and checks the output that it shows."""

import re
import shutil
from pathlib import Path

import pytest

import mmsem
from mmsem.artifacts.images import ImagesFile

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "data/README.md"]
GUIDES = ["docs/tutorial.md", "README.md", "docs/vectors.md", "docs/search.md", "docs/papers.md"]
FRACTION = re.compile(r"[-+<]?\d+\.\d+")
LOOK_ALIKE = re.compile(r"\d+(?=\.png)|\b[bdfgklmnz][aiou][bgkpvx][aio]\b")  # A photo's number, or a made-up name.
SIGLIP = "google/siglip-base-patch16-224"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def is_like(shown, printed):
    """Rounding differs between processors. That moves scores, and decides among things and photos that look alike."""
    tolerance = 0.3 if ".png" in shown else 0.03
    if ".png" in shown:
        shown, printed = (LOOK_ALIKE.sub("*", line) for line in (shown, printed))
    shown, printed = (" ".join(line.split()) for line in (shown, printed))
    words = FRACTION.sub("#", shown)
    if words.endswith(" ..."):
        if not FRACTION.sub("#", printed).startswith(words.removesuffix("...")):
            return False
    elif FRACTION.sub("#", printed) != words:
        return False
    numbers = ([float(number.lstrip("<")) for number in FRACTION.findall(line)] for line in (shown, printed))
    return all(first == pytest.approx(second, abs=tolerance, rel=0.05) for first, second in zip(*numbers, strict=False))


def shows(shown, printed):
    """Whether these are the printed lines, where ... stands for any number of them."""
    if not shown:
        return not printed
    if shown[0] == "...":
        return any(shows(shown[1:], printed[start:]) for start in range(len(printed) + 1))
    return bool(printed) and is_like(shown[0], printed[0]) and shows(shown[1:], printed[1:])


def test_shown_output_is_compared_by_its_words_and_numbers():
    printed = ["Reading.", "a.h5  0.602  315", "Done."]
    assert shows(["...", "a.h5 0.61 315", "Done."], printed)
    assert shows(["Reading.", "a.h5 0.602 ...", "..."], printed)
    for wrong in (["a.h5 0.602 315", "..."], ["...", "a.h5 0.7 315", "..."], ["...", "a.h5 0.602 316", "..."]):
        assert not shows(wrong, printed)


def test_the_guides_show_what_the_commands_print(cli):
    assert {page for page in PAGES if blocks(page, "console")} == {ROOT / page for page in GUIDES}
    done = set()
    for page in GUIDES:
        for step in "".join(blocks(page, "console")).split("$ mmsem ")[1:]:
            command, *shown = step.splitlines()
            if command in done and not shown:  # The guides begin alike.
                continue
            done.add(command)
            printed = cli(command).output
            assert not shown or shows(shown, printed.splitlines()), f"{page}: {command}\n{printed}"


@pytest.fixture
def user_files(world, run, tiny, here, monkeypatch):
    shutil.copytree(world, "photos", ignore=shutil.ignore_patterns("synthetic-*"))
    shutil.copy(world / "corpus.txt", "corpus.txt")
    shutil.copy(run.dev, "ratings.csv")
    images = ImagesFile.open(run.images)
    for row, [tag] in enumerate(images.tags[:72]):
        here(f"concepts/{tag}/{row}.png", images.photo_paths()[row].read_bytes())
    Path("holiday").symlink_to("concepts")
    here("stimuli.txt", "\n".join(path.name for path in Path("concepts").iterdir()))
    for command in ("ENCODE", "EMBED"):
        monkeypatch.setenv(f"MMSEM_{command}_MODEL", tiny("siglip"))
    monkeypatch.setenv("MMSEM_TRAIN_MLBL_EPOCHS", "2")


def test_the_commands_for_a_users_own_files_run(user_files, cli, run, tiny):
    shutil.copy(run.fused, "fused.h5")
    text = "".join(block for page in [*GUIDES, "docs/pretrained.md"] for block in blocks(page, "sh"))
    text = text.replace(SIGLIP, tiny("siglip")).replace("dog", run.word)  # The demo world has no dogs.
    commands = re.findall(r"^mmsem ([^>\n]*)", text, re.MULTILINE)
    for command in commands:
        cli(command)
    assert len(commands) > 20
    assert mmsem.info("fused.h5")["fusion"]["weights"] == [0.35, 0.15, 0.5]
    assert Path("report.html").exists()


def test_the_python_examples_run(user_files, capsys):
    for page in ("docs/python.md", "docs/file-format.md"):
        exec(blocks(page, "python")[0], {})
    assert "vectors.h5 spearman" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        target, _, anchor = link.partition("#")
        linked = page.parent / target if target else page
        assert linked.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], link
