"""The ways in which a download becomes a file or folder. Each takes the download, and the path to make."""

import csv
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from mmsem.datasets import archives
from mmsem.errors import MmsemError
from mmsem.runtime import files

Unpacker = Callable[[Path, Path], object]
_CONCEPT_ID_COLUMN = 5  # Of THINGS's table of concepts, from 0.


def one_member(name: str) -> Unpacker:
    return lambda download, file: _extract(download, name, lambda _: file)


def members(pattern: str) -> Unpacker:
    """They go into one folder."""
    return lambda download, folder: _extract(download, pattern, lambda member: folder / member.name)


def photos_by_name(download: Path, folder: Path) -> None:
    """dog.jpg goes to dog/dog.jpg, so that its name becomes its label."""
    _extract(download, "*.jpg", lambda member: folder / member.stem / member.name)


def things_concept_names(download: Path, file: Path) -> None:
    """One a line, in the order by which the triplets number them: alphabetical, with _ as a space."""
    with download.open(encoding="utf-8", newline="") as table:
        _, *rows = csv.reader(table, delimiter="\t")
    names = [row[_CONCEPT_ID_COLUMN] for row in rows if row]
    names.sort(key=lambda name: name.replace("_", " "))
    file.write_text("".join(f"{name}\n" for name in names), encoding="utf-8")


def _extract(download: Path, pattern: str, place_of: Callable[[PurePosixPath], Path]) -> None:
    """`place_of` must use only a member's last name, so that nothing can land outside the folder."""
    with archives.reading(download), zipfile.ZipFile(download) as archive:
        wanted = [member for member in archive.namelist() if _is_wanted(PurePosixPath(member), pattern)]
        if not wanted:
            raise MmsemError(f"{download} holds no {pattern}.")
        for member in wanted:
            file = place_of(PurePosixPath(member))
            file.parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, file.open("wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)


def _is_wanted(member: PurePosixPath, pattern: str) -> bool:
    return member.match(pattern) and all(map(files.is_visible, member.parts))
