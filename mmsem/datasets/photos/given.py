"""The photos that a user names on a command line, which need no words."""

from collections.abc import Sequence
from pathlib import Path

from mmsem.datasets.photos.dataset import photo_files
from mmsem.datasets.photos.storage import PARQUET_SUFFIXES, SHARD_SUFFIXES, Location, embedded_photos
from mmsem.errors import MmsemError
from mmsem.runtime import files


def given_photos(paths: Sequence[Path]) -> list[Location]:
    """Each path is a photo, a shard, a Parquet file, or a folder of any of these."""
    return [photo for path in paths for photo in _photos_at(files.require(path))]


def _photos_at(path: Path) -> Sequence[Location]:
    if path.is_dir():
        return photo_files(path) or _embedded_in(path, SHARD_SUFFIXES) or _embedded_in(path, PARQUET_SUFFIXES)
    if not path.name.lower().endswith(SHARD_SUFFIXES + PARQUET_SUFFIXES):
        return [path]
    photos = embedded_photos(path)
    if not photos:
        raise MmsemError(f"{path} has no photos inside it. Give the photos' files or their folder.")
    return photos


def _embedded_in(folder: Path, suffixes: tuple[str, ...]) -> Sequence[Location]:
    containers = [path for path in files.visible_files(folder) if path.name.lower().endswith(suffixes)]
    return [photo for container in containers for photo in embedded_photos(container)]
