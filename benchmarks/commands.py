"""Every command at a usual size and at ten times that, from the shell and from Python."""

import functools
import shlex
import shutil
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import mmsem as api
from benchmarks import inputs
from benchmarks.measure import Timing, function, mmsem, row
from mmsem.settings.commands import COMMANDS
from mmsem.settings.embed import Embed

_FUNCTIONS = {settings.command: name for settings, name in COMMANDS.items()}


class Call(NamedTuple):
    command: str
    size: str
    arguments: list[Any]
    options: dict[str, Any]

    def from_shell(self) -> Timing:
        given = [item for value in self.arguments for item in (value if isinstance(value, list) else [value])]
        for name, value in self.options.items():
            flag = "--" + name.replace("_", "-")
            given += [flag] if value is True else [flag, value]
        return mmsem(self.command, shlex.join(map(str, given)), "> /dev/null")

    def from_python(self) -> object:
        return getattr(api, _FUNCTIONS[self.command])(*self.arguments, **self.options)


def every_command(setup: Namespace) -> Iterator[str]:
    for usual, tenfold in zip(_calls(setup, 1), _calls(setup, 10), strict=True):
        cells = [f"`{usual.command}`", usual.size, usual.from_shell(), tenfold.from_shell()]
        cells.append(f"{function(_loaded, usual, repeats=1).seconds:.2f} s")
        cells.append(f"{function(_loaded, tenfold, repeats=1).seconds:.2f} s")
        yield row(*cells)


def _loaded(call: Call) -> Callable[[], None]:
    """A program has usually imported its libraries before it calls a function."""
    import numba  # noqa: F401
    import scipy.sparse  # noqa: F401
    import torch  # noqa: F401

    def work() -> None:
        call.from_python()

    return work


def _calls(setup: Namespace, scale: int) -> Iterator[Call]:
    """A later call may read what an earlier one wrote."""
    folder = setup.work / f"times-{scale}"
    folder.mkdir(exist_ok=True)
    yield from _text_calls(setup, scale, folder)
    yield from _photo_calls(setup, scale, folder)
    yield from _vector_calls(setup, scale, folder)
    yield from _caption_calls(setup, scale, folder)


def _stage(folder: Path, command: str, size: str, *arguments: Any, to: str, **options: Any) -> Call:
    return Call(command, size, list(arguments), {"output": folder / to, "force": True, **options})


def _text_calls(setup: Namespace, scale: int, folder: Path) -> Iterator[Call]:
    stage = functools.partial(_stage, folder)
    corpus = inputs.raw_text(setup) if scale == 1 else inputs.tenfold_text(setup)
    yield stage("count", "40 million tokens", corpus, to="counts.h5", memory="2G")
    yield stage("reduce", "Those counts", folder / "counts.h5", to="reduced.h5", rank=300)
    yield stage("embed", "50 words", inputs.word_list(setup, 50 * scale), to="words.h5")


def _photo_calls(setup: Namespace, scale: int, folder: Path) -> Iterator[Call]:
    stage = functools.partial(_stage, folder)
    photos = folder / "photos"
    photos.mkdir(exist_ok=True)
    paths = inputs.photos(setup, "flickr8k", 10**6)[-50 * scale :]
    for label in range(5 * scale):
        inputs.linked(paths[label :: 5 * scale], photos / f"word{label}")
    yield stage("encode", "50 photos", photos, to="encoded.h5")
    yield stage("visual-words", "50 photos", photos, to="histograms.h5")
    yield stage("topics", "Those histograms", folder / "histograms.h5", to="topics.h5")
    shutil.rmtree(folder / "world", ignore_errors=True)
    yield Call("demo-data", "600 photos", [folder / "world"], {"photos": 600 * scale})


def _vector_calls(setup: Namespace, scale: int, folder: Path) -> Iterator[Call]:
    stage = functools.partial(_stage, folder)
    text = folder / "imported.h5"
    images = inputs.captioned_images(setup, 8000 * scale)
    mixed = folder / "mixed.h5"
    fused = folder / "fused.h5"
    yield stage("import", "40,000 words", inputs.random_vectors(setup, 40_000 * scale), to=text.name)
    yield stage("mix", "40,000 words, 8,000 photos", text, images, to=mixed.name)
    yield stage("fuse", "40,000 words", mixed, to=fused.name, tune=_ratings(folder, text, 2000, 600))
    yield stage("export", "40,000 words", fused, to="exported.txt")
    yield Call("info", "40,000 words", [fused], {})

    # These take the smaller space at both sizes, so that only the question grows.
    text, fused, mixed = (setup.work / "times-1" / path.name for path in (text, fused, mixed))
    images = inputs.captioned_images(setup, 8000)
    yield Call("neighbours", "100 words", [fused, inputs.generated_words(100 * scale)], {})
    (folder / "list.txt").write_text("\n".join(inputs.generated_words(500 * scale)))
    yield Call("similarity", "500 words", [fused, folder / "list.txt"], {})
    yield stage(
        "evaluate", "20,000 pairs", text, to="scores.h5", benchmark=_ratings(folder, text, 20_000 * scale, 5000)
    )
    ratings = _ratings(folder, text, 7000 * scale, 600)
    yield stage("study", "7,000 pairs", text, images, to="study.h5", benchmark=ratings)
    yield stage("report", "That study", folder / "study.h5", to="report.html")
    yield Call("label", "9,000 photos; then 81,000", [mixed, inputs.captioned_images(setup, 8000 * scale)], {})


def _ratings(folder: Path, text: Path, pairs: int, words: int) -> Path:
    """Noisy cosines of different pairs among the first words."""
    random = np.random.default_rng(0)
    space = api.load_space(text)
    first, second = random.permutation(np.column_stack(np.triu_indices(words, 1)))[:pairs].T
    ratings = space.cosines(first, second) + random.normal(0, 0.05, pairs)
    path = folder / f"ratings-{pairs}.tsv"
    path.write_text("".join(f"word{a}\tword{b}\t{c:.4f}\n" for a, b, c in zip(first, second, ratings, strict=True)))
    return path


def _caption_calls(setup: Namespace, scale: int, folder: Path) -> Iterator[Call]:
    """The larger set is of COCO's size: 400,000 captions and 10,000 words."""
    images = inputs.captioned_images(setup, 8000 * scale)
    options = {"config": "song2016", "epochs": 1, "min_count": 1}
    yield _stage(folder, "train-mlbl", "40,000 captions, one epoch", images, to="captioner.h5", **options)
    captioner = setup.work / "times-1/captioner.h5"
    yield Call("search", "A captioner, 9,000 photos; then 81,000", [captioner, images, "word5 word70"], {})
    yield Call("caption", "100 photos", [captioner, inputs.captioned_images(setup, 100 * scale, held_out=0)], {})
    few = api.encode(setup.work / "times-1/photos", setup.work / "few.h5", model=Embed.model)
    many = inputs.with_random_photos(few, 10_000 * scale, folder / "many.h5")
    yield Call("search", "SigLIP, 10,000 photos", [many, "a dog in the snow"], {})
