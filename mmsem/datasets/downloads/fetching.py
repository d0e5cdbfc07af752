"""Getting a source's files, checking them, and putting them in place whole or not at all."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from mmsem.datasets.downloads.unpacking import Unpacker
from mmsem.errors import MmsemError
from mmsem.runtime import files
from mmsem.runtime.progress import log, progress, shows_bars


@dataclass(frozen=True)
class OneFile:
    url: str
    checksum: str | None  # ALGORITHM:DIGEST, if one is known.
    place: str  # In the data folder.
    unpack: Unpacker = shutil.copyfile
    name: str | None = None  # For the download, if its address does not end in one.

    def obtain(self, cache: Path) -> Path:
        download = cache / (self.name or PurePosixPath(self.url).name)
        if not download.exists():  # pooch would replace a file that the user put there.
            _download(self.url, self.checksum, download, shows_bar=shows_bars())
        elif self.checksum and not _has_checksum([download], self.checksum):
            raise MmsemError(f"{download} has the wrong checksum. Delete it, and fetch {self.url} again.")
        return download


@dataclass(frozen=True)
class ManyFiles:
    url: str  # Of the folder that holds the parts.
    checksum: str  # Of all the parts, one after another.
    place: str
    parts: tuple[str, ...]

    def obtain(self, cache: Path) -> Path:
        folder = cache / self.place
        for part in progress(self.parts, "Files", len(self.parts)):
            if not (folder / part).exists():
                _download(f"{self.url}/{part}", None, folder / part, shows_bar=False)
        if not _has_checksum([folder / part for part in self.parts], self.checksum):
            raise MmsemError(f"The files in {folder} have the wrong checksum. Delete that folder, and run this again.")
        return folder

    def unpack(self, folder: Path, staged: Path) -> None:
        for part in self.parts:
            (staged / part).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(folder / part, staged / part)


Source = OneFile | ManyFiles


def fetch(source: Source, folder: Path) -> None:
    """Does nothing if the source is in place."""
    target = folder / source.place
    if target.exists():
        return
    log.info("Fetching %s.", source.url)
    download = source.obtain(folder / "downloads")
    files.prepare_output(target)
    with files.scratch(target) as scratch:
        source.unpack(download, scratch / "staged")
        (scratch / "staged").replace(target)
    log.info("Wrote %s.", target)


def _has_checksum(paths: list[Path], checksum: str) -> bool:
    algorithm, _, expected = checksum.partition(":")
    content = hashlib.new(algorithm, usedforsecurity=False)
    for path in paths:
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: content)
    return content.hexdigest() == expected


def _download(url: str, checksum: str | None, path: Path, *, shows_bar: bool) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, checksum, path.name, path.parent, progressbar=shows_bar)
        return
    except requests.RequestException as error:
        problem = f"Cannot fetch {url} ({type(error).__name__})."
    except ValueError:
        problem = f"{url} arrived with the wrong checksum."
    raise MmsemError(f"{problem} Get the file another way, save it as {path}, and run this again.")
