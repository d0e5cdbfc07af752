"""The `images` kind: one feature row per photo, with its words and split."""

import itertools
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mmsem.artifacts.features import FeaturesFile, extractor_facts, extractor_tree
from mmsem.artifacts.hdf5.writing import Blocks, Tree, encoded_labels
from mmsem.artifacts.job import Job
from mmsem.datasets.photos.photo import HELD_OUT, Photo
from mmsem.datasets.reading import Read, Reading
from mmsem.errors import MmsemError
from mmsem.matrices import Matrix
from mmsem.space import Space

if TYPE_CHECKING:
    from mmsem.datasets.photos.inventory import Inventory
    from mmsem.mlbl.captions import CaptionedPhotos
    from mmsem.semantics.photos import DescribedPhotos
    from mmsem.vision.extractors import Extractor


class ImagesFile(FeaturesFile):
    KIND = "images"

    @cached_property
    def names(self) -> list[str]:
        return self._data.labels("names")

    @cached_property
    def hashes(self) -> list[str]:
        return self._data.labels("hashes")

    @cached_property
    def ids(self) -> list[str]:
        return self._data.labels("ids")

    @cached_property
    def splits(self) -> np.ndarray:
        return np.array(self._data.labels("splits"))

    @cached_property
    def features(self) -> Matrix:
        return self._data.matrix("features")

    @cached_property
    def captions(self) -> list[list[str]]:
        return self._ragged("captions")

    @cached_property
    def tags(self) -> list[list[str]]:
        return self._ragged("tags")

    def _ragged(self, name: str) -> list[list[str]]:
        texts = self._data.labels(f"{name}/text")
        bounds = self._data.array(f"{name}/indptr").tolist()
        return [texts[start:stop] for start, stop in itertools.pairwise(bounds)]

    def codebook_photos(self) -> list[str]:
        """The hashes of the photos that its codebook was learned from. None are known for a borrowed one."""
        return self._data.optional_labels("codebook_photos")

    def reading_of(self, path: Path) -> Read[object] | None:
        """How a file of this name was read, so that a rerun can say so without reading it again."""
        prefix = Reading(path, "").without_folders()
        for stored in self.facts.get("readings", []):
            if stored.startswith(prefix):
                return Read(None, (Reading(path, stored.removeprefix(prefix)),))
        return None

    def relative_paths(self) -> list[str]:
        return self._data.labels("paths")

    def photo_paths(self, folder: Path | None = None) -> list[Path]:
        """`folder` is where the photos are, if they have moved. An embedded photo is below its container."""
        if folder:
            return [folder / name for name in self.names]
        home = self.path.resolve().parent
        return [Path(os.path.normpath(home / path)) for path in self.relative_paths()]

    def held_out(self) -> set[str]:
        """The hashes of development and test photos."""
        return {self.hashes[row] for row in np.flatnonzero(np.isin(self.splits, HELD_OUT))}

    def rows(self, split: str) -> np.ndarray:
        """The photos of a split. A copy of a held-out photo is never a training photo."""
        if split == "all":
            return np.arange(len(self.names))
        rows = np.flatnonzero(self.splits == split)
        if split != "train":
            return rows
        held_out = self.held_out()
        return np.array([row for row in rows if self.hashes[row] not in held_out], int)

    def captioned_rows(self, split: str) -> np.ndarray:
        """Only the development split may have none."""
        rows = np.array([row for row in self.rows(split) if self.captions[row]], int)
        if len(rows) or split == "dev":
            return rows
        captioned_splits = {str(name) for name, captions in zip(self.splits, self.captions, strict=True) if captions}
        raise MmsemError(
            f"{self.path} has no captioned photos in the split '{split}'. "
            f"Splits with captions: {', '.join(sorted(captioned_splits)) or 'there are none'}."
        )

    def training_rows_beside(self, rows: np.ndarray) -> np.ndarray:
        """The captioned training photos, without these or their copies."""
        taken = {self.hashes[row] for row in rows}
        return np.array(
            [row for row in self.rows("train") if self.captions[row] and self.hashes[row] not in taken], int
        )

    def captioned_photos(self, rows: np.ndarray) -> CaptionedPhotos:
        from mmsem.mlbl.captions import CaptionedPhotos

        return CaptionedPhotos([self.captions[row] for row in rows], self.features[rows])

    def described_photos(self, split: str) -> DescribedPhotos:
        from mmsem.semantics.photos import DescribedPhotos

        rows = self.rows(split)
        features = self._data.matrix("features")  # Not the cached copy, so that its memory goes with the value.
        with_words = [self.hashes[row] for row in rows if self.tags[row] or self.captions[row]]
        return DescribedPhotos(
            name=str(self.path),
            names=[self.names[row] for row in rows],
            features=features if len(rows) == len(self.names) else features[rows],
            tags=[self.tags[row] for row in rows],
            captions=[self.captions[row] for row in rows],
            provenance=self.provenance.with_photos(with_words),
        )

    def space(self, split: str = "all", min_photos: int = 1) -> Space:
        from mmsem.semantics.photos import visual_space

        return visual_space(self.described_photos(split), min_photos)


def write_images(
    job: Job[ImagesFile],
    inventory: Inventory,
    features: Blocks,
    extractor: Extractor,
    codebook_photos: list[str] | None = None,
) -> Path:
    """`features` has a row for each of the inventory's usable photos."""
    inventory.report_copies()
    photos = inventory.usable_photos()
    skips = inventory.skips()
    tree: Tree = {
        "names": [photo.name for photo in photos],
        "hashes": inventory.usable_hashes(),
        "ids": [photo.id for photo in photos],
        "splits": [photo.split for photo in photos],
        "captions": _ragged_tree([photo.captions for photo in photos]),
        "tags": _ragged_tree([photo.tags for photo in photos]),
        "features": features,
        "skipped": {"names": [skip.name for skip in skips], "reasons": [skip.reason for skip in skips]},
        "codebook_photos": codebook_photos,
        **extractor_tree(extractor),
    }
    facts = extractor_facts(extractor) | {"photos": len(photos), "skipped": len(skips)}
    return job.write(tree, facts, whereabouts={"paths": _relative_paths(photos, job.path)})


def keep_images(job: Job[ImagesFile], current: ImagesFile, inventory: Inventory, extractor: Extractor) -> Path:
    """Leave a current artifact as it is, but for where its photos and its model now are."""
    paths = _relative_paths(inventory.photos_among(current.names, current.hashes), job.path)
    have_moved = encoded_labels(paths) != encoded_labels(current.relative_paths())
    return job.keep(extractor_facts(extractor), {"paths": paths} if have_moved else None)


def _ragged_tree(lists: Sequence[list[str]]) -> Tree:
    return {"text": [text for texts in lists for text in texts], "indptr": np.cumsum([0, *map(len, lists)])}


def _relative_paths(photos: Iterable[Photo], artifact: Path) -> list[str]:
    home = artifact.resolve().parent
    return [os.path.relpath((photo.embedded or photo).path, home) for photo in photos]
