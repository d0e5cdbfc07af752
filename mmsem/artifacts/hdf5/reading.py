"""Reading typed values. Whatever goes wrong with the file is one error, `Damaged`."""

import contextlib
import json
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from mmsem.artifacts.hdf5.checksums import VerifiedFile
from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, Rows, Table, csr
from mmsem.records import Record

type ArrayTree = dict[str, Any]  # Arrays, lists of labels and further such dicts.
# h5py maps the library's errors to all of these.
_READ_ERRORS = (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError)


class Damaged(MmsemError):
    """A file that is not as it was written."""


def is_hdf5(path: Path) -> bool:
    return path.is_file() and h5py.is_hdf5(path)


class Reader:
    """An open file. It stays the same file even if another job renames a new one into its place."""

    def __init__(self, path: Path, remedy: str = "Run its stage again.") -> None:
        self.path = path
        self.remedy = remedy
        self._stream = VerifiedFile(path)
        weakref.finalize(self, self._stream.close)
        with self.guarded():
            self._file = h5py.File(self._stream, "r")
        weakref.finalize(self, self._file.close)  # HDF5 must let go of the stream before Python exits.

    @property
    def has_checksums(self) -> bool:
        return self._stream.has_checksums

    def damaged(self) -> Damaged:
        return Damaged(f"{self.path} is truncated or damaged. {self.remedy}")

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Around any read, so that damage becomes a message."""
        try:
            yield
        except _READ_ERRORS:
            raise self.damaged() from None
        if self._stream.is_damaged:  # h5py answers some questions with "no" when a read fails.
            raise self.damaged()

    def verify(self) -> None:
        """Check the whole file, and not only what is read."""
        with self.guarded():
            self._stream.verify()

    def blocks(self) -> Iterator[bytes]:
        with self.guarded():
            yield from self._stream.blocks()

    def __contains__(self, name: str) -> bool:
        with self.guarded():
            return name in self._file

    def attribute(self, name: str) -> str | None:
        """A root attribute, as text."""
        with self.guarded():
            return str(self._file.attrs[name]) if name in self._file.attrs else None

    def record(self, name: str) -> Record:
        """A root attribute that holds JSON."""
        with self.guarded():
            return json.loads(self._file.attrs[name])

    def children(self, name: str) -> list[str]:
        """The names in a group. One that is absent has none."""
        with self.guarded():
            return list(self._file.get(name, []))

    def array(self, name: str) -> np.ndarray:
        with self.guarded():
            return self._file[name][()]

    def optional_array(self, name: str) -> np.ndarray | None:
        return self.array(name) if name in self else None

    def labels(self, name: str) -> list[str]:
        with self.guarded():
            return self._file[name].asstr()[()].tolist()

    def optional_labels(self, name: str) -> list[str]:
        return self.labels(name) if name in self else []

    def text(self, name: str) -> str:
        with self.guarded():
            return self._file[name].asstr()[()]

    def is_text(self, name: str) -> bool:
        with self.guarded():
            node = self._file[name]
            return isinstance(node, h5py.Dataset) and bool(h5py.check_string_dtype(node.dtype))

    def is_sparse(self, name: str) -> bool:
        with self.guarded():
            return "shape" in self._file[name].attrs

    def matrix(self, name: str) -> Matrix:
        """Dense or sparse, as it was written."""
        if not self.is_sparse(name):
            return self.array(name)
        with self.guarded():
            group = self._file[name]
            matrix = csr(group["data"][:], group["indices"][:], group["indptr"][:], int(group.attrs["shape"][1]))
            matrix.check_format()  # Kernels trust the indices.
            return matrix

    def on_disk(self, name: str) -> Table:
        """A dense matrix whose row ranges are read on demand. A sparse one is read whole."""
        if self.is_sparse(name):
            return self.matrix(name)
        with self.guarded():
            return _OnDisk(self, self._file[name])

    def tree(self, name: str) -> ArrayTree:
        """A whole group."""
        tree: ArrayTree = {}
        for child in self.children(name):
            path = f"{name}/{child}"
            if self.is_text(path):
                tree[child] = self.labels(path)
            else:
                tree[child] = self.tree(path) if self.is_group(path) else self.matrix(path)
        return tree

    def is_group(self, name: str) -> bool:
        """Whether it holds further values. A sparse matrix is one value."""
        with self.guarded():
            return isinstance(self._file[name], h5py.Group) and not self.is_sparse(name)

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of every dataset and sparse matrix, in the order of their names."""
        with self.guarded():
            return dict(_shapes(self._file))


def _shapes(group: h5py.Group) -> Iterator[tuple[str, tuple[int, ...]]]:
    for name in sorted(group):
        node = group[name]
        shape = node.shape if isinstance(node, h5py.Dataset) else node.attrs.get("shape")
        if shape is None:
            yield from _shapes(node)
        else:
            yield node.name.removeprefix("/"), tuple(map(int, shape))


class _OnDisk:
    def __init__(self, reader: Reader, dataset: h5py.Dataset) -> None:
        self.shape: tuple[int, ...] = dataset.shape
        self._reader = reader
        self._dataset = dataset

    def __getitem__(self, rows: Rows) -> np.ndarray:
        with self._reader.guarded():
            return self._dataset[rows]
