"""A data set's photos with the hashes of their contents, and which of them cannot be used."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from mmsem.datasets.photos.embedded import Embedded
from mmsem.datasets.photos.photo import HELD_OUT, Photo
from mmsem.datasets.photos.storage import Location, fetched, photo_bytes, reading_order
from mmsem.errors import MmsemError, a_few, some
from mmsem.runtime.hashing import Fingerprints
from mmsem.runtime.progress import log, progress

_MISSING = ""  # The hash of a photo whose file cannot be opened.
_NO_ROW = "no row"  # The hash of a photo that precomputed features leave out.
_BY_NAME = "name:"  # Starts the hash of a photo that has features but no file.
_ROUNDING_SHARE = 0.02  # Of its length: how far two runs of a network in half precision may move a photo's row.


class Skip(NamedTuple):
    name: str
    reason: str

    def __str__(self) -> str:
        return f"{self.name} ({self.reason})"


@dataclass(frozen=True)
class Inventory:
    dataset: Path
    photos: list[Photo]
    hashes: list[str]
    reasons: Mapping[str, str] = field(default_factory=lambda: {_MISSING: "missing"})  # For skipping, by hash.

    @classmethod
    def take(cls, dataset: Path, photos: list[Photo], fingerprints: Fingerprints) -> Self:
        locations = [photo.location for photo in photos]
        order = reading_order(locations)
        hashes = _content_hashes([locations[index] for index in order], fingerprints)
        by_index = dict(zip(order, progress(hashes, "Checking photos", len(photos)), strict=True))
        return cls(dataset, photos, [by_index[index] for index in range(len(photos))])

    def known_by_name(self) -> Self:
        """For features that were made elsewhere: a photo whose file is absent gets a hash of its name."""
        hashes = [hash_ or _name_hash(photo) for photo, hash_ in zip(self.photos, self.hashes, strict=True)]
        return replace(self, hashes=hashes)

    def with_rows(self, rows: Sequence[np.ndarray | None], source: Path) -> Self:
        """Given each photo's precomputed row, if it has one. Placeholders are known by name, as absent files are."""
        placeholders = _placeholder_hashes(self.hashes, rows)
        if placeholders:
            names = [photo.name for photo, hash_ in zip(self.photos, self.hashes, strict=True) if hash_ in placeholders]
            log.info("Identical files with different features are taken for placeholders: %s.", a_few(names))
        hashes = []
        for photo, hash_, row in zip(self.photos, self.hashes, rows, strict=True):
            if row is None:
                hashes.append(_NO_ROW)
            else:
                hashes.append(_name_hash(photo) if hash_ in placeholders else hash_)
        return replace(self, hashes=hashes).skipping({_NO_ROW: f"no row in {source.name}"})

    def skipping(self, reasons: Mapping[str, str]) -> Self:
        return replace(self, reasons={**self.reasons, **reasons})

    def contents(self) -> list[object]:
        """All that a result depends on, which leaves out where the files are."""
        annotations = [(photo.name, photo.captions, photo.tags, photo.split, photo.id) for photo in self.photos]
        return [annotations, self.hashes]

    def usable_photos(self) -> list[Photo]:
        return [photo for photo, hash_ in zip(self.photos, self.hashes, strict=True) if hash_ not in self.reasons]

    def photos_among(self, names: list[str], hashes: list[str]) -> list[Photo]:
        """Those that an artifact with these names and hashes holds."""
        stored = set(zip(names, hashes, strict=True))
        return [
            photo
            for photo, hash_ in zip(self.photos, self.hashes, strict=True)
            if (photo.name, hash_) in stored or (photo.name, _name_hash(photo)) in stored
        ]

    def usable_hashes(self) -> list[str]:
        return [hash_ for hash_ in self.hashes if hash_ not in self.reasons]

    def locations_by_hash(self) -> dict[str, Location]:
        locations = [photo.location for photo in self.usable_photos()]
        return dict(zip(self.usable_hashes(), locations, strict=True))

    def held_out_hashes(self) -> set[str]:
        return {hash_ for photo, hash_ in zip(self.photos, self.hashes, strict=True) if photo.split in HELD_OUT}

    def training_hashes(self) -> list[str]:
        """A copy of a held-out photo is never a training photo."""
        held_out = self.held_out_hashes()
        usable = zip(self.usable_photos(), self.usable_hashes(), strict=True)
        return [hash_ for photo, hash_ in usable if photo.split == "train" and hash_ not in held_out]

    def skips(self) -> list[Skip]:
        pairs = zip(self.photos, self.hashes, strict=True)
        return [Skip(photo.name, self.reasons[hash_]) for photo, hash_ in pairs if hash_ in self.reasons]

    def check_skips(self, max_share: float) -> None:
        """Fail if too many photos cannot be used. Unless the share is 0, one alone is always allowed."""
        skips = self.skips()
        allowed = max(1, max_share * len(self.photos)) if max_share else 0
        if len(skips) > allowed or len(skips) == len(self.photos):
            raise MmsemError(
                f"{len(skips):,} of {len(self.photos):,} photos in {self.dataset} cannot be used: "
                f"{some(list(map(str, skips)), 5)}. "
                "If they are in another folder, name it with --images; otherwise raise --max-skipped."
            )

    def report_skips(self, max_share: float) -> None:
        self.check_skips(max_share)
        skips = self.skips()
        if skips:
            log.warning("Skipped %d photos: %s.", len(skips), some(list(map(str, skips))))

    def report_copies(self) -> None:
        """A Parquet file with a row for each caption has many, and would lose most of its training photos."""
        held_out = self.held_out_hashes()
        usable = zip(self.usable_photos(), self.usable_hashes(), strict=True)
        copies = [photo.name for photo, hash_ in usable if photo.split == "train" and hash_ in held_out]
        if copies:
            log.warning(
                "%d training photos are copies of held-out ones, and will not be trained on: %s. "
                "To keep copies in one split, give them the same value in a 'group' column.",
                len(copies),
                a_few(copies),
            )


def _name_hash(photo: Photo) -> str:
    """What stands for the hash of a photo whose contents are not known."""
    return _BY_NAME + photo.name


def is_known_by_name(hash_: str) -> bool:
    """Whether it stands for a photo whose file was not at hand."""
    return hash_.startswith(_BY_NAME)


def _content_hashes(locations: list[Location], fingerprints: Fingerprints) -> Iterator[str]:
    """The locations are in their `reading_order`."""
    for container, run in itertools.groupby(locations, key=_container):
        if container is None:
            yield from (_file_hash(path, fingerprints) for path in run if isinstance(path, Path))
        else:
            yield from _member_hashes(container, [photo for photo in run if isinstance(photo, Embedded)], fingerprints)


def _container(location: Location) -> Path | None:
    return location.container if isinstance(location, Embedded) else None


def _file_hash(path: Path, fingerprints: Fingerprints) -> str:
    try:
        return fingerprints.of(path) if path.is_file() else _MISSING
    except OSError, ValueError:  # No permission, or a name that no file can have.
        return _MISSING


def _member_hashes(container: Path, photos: list[Embedded], fingerprints: Fingerprints) -> list[str]:
    members = [photo.member for photo in photos]
    return fingerprints.of_parts(container, members, lambda: map(photo_bytes, fetched(photos)))


def _placeholder_hashes(hashes: list[str], rows: Sequence[np.ndarray | None]) -> set[str]:
    """Those of identical files whose features differ, and so cannot have been computed from them."""
    first_rows: dict[str, np.ndarray] = {}
    placeholders = set()
    for hash_, row in zip(hashes, rows, strict=True):
        if row is None:
            continue
        first = first_rows.setdefault(hash_, row)
        if np.linalg.norm(row - first) > _ROUNDING_SHARE * np.linalg.norm(first):
            placeholders.add(hash_)
    return placeholders
