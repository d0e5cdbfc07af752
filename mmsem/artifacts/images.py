"""The `images` kind: one feature row per photo, with its words and split."""

import itertools
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mmsem.artifacts.artifact import Artifact
from mmsem.artifacts.hdf5 import Tree
from mmsem.errors import MmsemError
from mmsem.matrices import Matrix


def ragged(lists: Sequence[list[str]]) -> Tree:
    return {"text": [text for texts in lists for text in texts], "indptr": np.cumsum([0, *map(len, lists)])}


class Images(Artifact):
    def __init__(self, path: Path, folder: Path | None = None) -> None:
        """`folder` is where the photos are, if they or the artifact have moved."""
        super().__init__(path, "images")
        self._folder = folder
        self.names: list[str] = self["names"]
        self.hashes: list[str] = self["hashes"]
        self.splits = np.array(self["splits"])
        self.extractor: dict[str, Any] = self.facts["extractor"]

    @cached_property
    def features(self) -> Matrix:
        return self["features"]

    @cached_property
    def captions(self) -> list[list[str]]:
        return self._ragged("captions")

    @cached_property
    def tags(self) -> list[list[str]]:
        return self._ragged("tags")

    @cached_property
    def _paths(self) -> list[str]:
        return self["paths"]

    def file(self, row: int) -> Path:
        if self._folder:
            return self._folder / self.names[row]
        return Path(os.path.normpath(self.path.resolve().parent / self._paths[row]))

    def _ragged(self, name: str) -> list[list[str]]:
        text, indptr = self[f"{name}/text"], self[f"{name}/indptr"].tolist()
        return [text[start:stop] for start, stop in itertools.pairwise(indptr)]

    def held_out(self) -> set[str]:
        """The hashes of development and test photos."""
        return {self.hashes[row] for row in np.flatnonzero(np.isin(self.splits, ["dev", "test"]))}

    def rows(self, split: str) -> np.ndarray:
        """The photos of a split. A copy of a held-out photo is never a training photo."""
        rows = np.arange(len(self.names)) if split == "all" else np.flatnonzero(self.splits == split)
        if split == "train":
            held_out = self.held_out()
            rows = rows[np.array([self.hashes[row] not in held_out for row in rows], bool)]
        return rows

    def captioned(self, split: str) -> np.ndarray:
        rows = np.array([row for row in self.rows(split) if self.captions[row]], int)
        if not len(rows) and split != "dev":
            have = sorted({str(name) for name, captions in zip(self.splits, self.captions, strict=True) if captions})
            raise MmsemError(
                f"{self.path} has no captioned photos in the split '{split}'. "
                f"Splits with captions: {', '.join(have) or 'there are none'}."
            )
        return rows
