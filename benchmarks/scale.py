"""Whole runs and awkward inputs: `make run`, the paper's size, a busy node, a growing data set, zips and workbooks."""

import shutil
import subprocess
import sys
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import mmsem as api
from benchmarks import inputs
from benchmarks.measure import MMSEM, Absent, mmsem, row, shell, stored
from mmsem.artifacts.hdf5.writing import Blocks
from mmsem.datasets.photos.photo import Photo
from mmsem.matrices import Matrix, csr
from mmsem.vision.extractors import VisualWordsExtractor


def run(setup: Namespace) -> Iterator[str]:
    """Each command of `make run`, from nothing."""
    folder = setup.work / "run"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    variables = [f"DATA={setup.data}", f"OUT={folder}", f"MMSEM={MMSEM}"]
    recipe = subprocess.check_output(["make", "--dry-run", "run", *variables], text=True).replace("\\\n", " ")
    for line in recipe.splitlines():
        if line.startswith(str(MMSEM)):
            yield row(f"`{line.split()[1]}`", shell(line))


def paper_size(setup: Namespace) -> Iterator[str]:
    text, images, mixed = (setup.work / f"paper-{name}.h5" for name in ("text", "images", "mixed"))
    mmsem("count", inputs.raw_text(setup), "--config bruni2014 --window 20 --boundary line --max-words 20000 -o", text)
    if not images.exists():
        _generated_images(images, stored(text, "words"), 100_000)
    mix = mmsem(
        "mix", text, images, "--block-rank full --missing drop --visual-share 0.5 --rank 1024 --force -o", mixed
    )
    grid = ("--weight-step 0.1 --tie 0 --tune", inputs.men(setup, "dev"))
    fuse = mmsem("fuse", mixed, *grid, "--force -o", setup.work / "fused.h5")
    words = api.info(mixed)["words"]
    sizes = [stored(mixed, f"{block}/indptr")[-1] for block in ("text", "visual")]
    yield row(f"{words:,} words; {sizes[0]:,} text and {sizes[1]:,} visual non-zeros", mix, fuse)


def _generated_images(path: Path, words: list[str], photos: int) -> None:
    random = np.random.default_rng(0)
    draws = random.choice(len(words), (photos, 40), p=inputs.zipf_chances(len(words)))
    tags = [[words[word] for word in list(dict.fromkeys(drawn.tolist()))[:14]] for drawn in draws]

    def block() -> Matrix:
        """1,000 photos, each with one visual word in each of 3,000 ranges of columns."""
        edges = np.linspace(0, 80_000, 3001).astype(np.int32)
        columns = random.integers(edges[:-1], edges[1:], (1000, 3000), np.int32)
        return csr(
            random.geometric(0.5, columns.size).astype(np.uint32), columns.ravel(), 3000 * np.arange(1001), 80_000
        )

    tagged = [Photo(str(number), tags=tags[number], split="train") for number in range(photos)]
    histograms = Blocks((photos, 80_000), (block() for _ in range(photos // 1000)))
    extractor = VisualWordsExtractor(np.zeros((5000, 384), np.uint8), grid=4, step=5, max_side=500)
    inputs.write_generated_images(path, tagged, histograms, extractor)


def added_photos(setup: Namespace) -> Iterator[str]:
    paths = inputs.photos(setup, "flickr8k", 10**6)
    folder = setup.work / "growing"
    output = setup.work / "growing.h5"
    shutil.rmtree(folder, ignore_errors=True)
    first = mmsem("visual-words", inputs.linked(paths[:-100], folder), "--force -o", output)
    second = mmsem("visual-words", inputs.linked(paths, folder), "-o", output)
    yield row(f"{len(paths) - 100:,} photos, then 100 more", first, second, f"{second.seconds / first.seconds:.3f}")


def busy_node(setup: Namespace) -> Iterator[str]:
    """Training on two cores, beside one process that never sleeps."""
    options = ("--config best --epochs 1 --train-share 0.15 --device cpu --force -o", setup.work / "busy.h5")
    images = inputs.encoded(setup)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            one = mmsem("train-mlbl", images, "--jobs 1", *options)
            two = mmsem("train-mlbl", images, "--jobs 2", *options)
        finally:
            busy.kill()
    yield row("`train-mlbl` beside a busy process, on one thread and on two", one, two)


def zipped(setup: Namespace) -> Iterator[str]:
    with inputs.raw_text(setup).open("rb") as corpus:
        texts = [corpus.read(2000).decode(errors="ignore") for _ in range(30_000)]
    for members in (3000, 30_000):
        folder = setup.work / f"loose-{members}"
        folder.mkdir(exist_ok=True)
        with zipfile.ZipFile(folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
            for number, text in enumerate(texts[:members]):
                (folder / f"{number}.txt").write_text(text)
                archive.writestr(f"{number}.txt", text)
        output = ("--force -o", setup.work / "counts.h5")
        loose = mmsem("count", folder, *output)
        in_zip = mmsem("count", folder.with_suffix(".zip"), *output)
        yield row(f"`count` of {members:,} files, loose and in a zip", loose, in_zip)


def workbook(setup: Namespace) -> Iterator[str]:
    import openpyxl

    book = openpyxl.Workbook()
    for number in range(1000):
        book.active.append([f"word{number}", f"word{number + 1}", number % 7])
    book.save(setup.work / "plain.xlsx")
    for line in range(1, 1001):
        book.active.cell(line, 16_384).number_format = "0.0"
    book.save(setup.work / "formatted.xlsx")
    plain = mmsem("info", setup.work / "plain.xlsx")
    formatted = mmsem("info", setup.work / "formatted.xlsx")
    yield row("Reading 1,000 rows of a workbook, without and with a formatted last column", plain, formatted)


def queries(setup: Namespace) -> Iterator[str]:
    """Many questions at once, of raw counts and of fused vectors."""
    for name in ("text", "fused"):
        path = setup.work / f"run/{name}.h5"
        if not path.exists():
            raise Absent("the output of the case `run`")
        listed = [word for word in stored(path, "words") if word.isalpha()][:5000]
        (setup.work / "list.txt").write_text("\n".join(listed))
        random = np.random.default_rng(0)
        pairs = random.permutation(np.column_stack(np.triu_indices(len(listed), 1)))[:200_000]
        ratings = "".join(f"{listed[a]}\t{listed[b]}\t{random.random():.3f}\n" for a, b in pairs)
        (setup.work / "pairs.tsv").write_text(ratings)
        neighbours = mmsem("neighbours", path, *listed[:1000])
        similarity = mmsem("similarity", path, setup.work / "list.txt", "> /dev/null")
        evaluate = mmsem("evaluate", path, "-b", setup.work / "pairs.tsv")
        yield row(
            f"{name}: 1,000 words' neighbours; 5,000 words' matrix; 200,000 pairs", neighbours, similarity, evaluate
        )


CASES = [run, queries, paper_size, added_photos, busy_node, zipped, workbook]
