"""Writing a tree of values, and hashing it on the way."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import h5py
import numpy as np
import xxhash

from mmsem.artifacts.hdf5.checksums import append_checksums
from mmsem.artifacts.hdf5.reading import Reader
from mmsem.matrices import Matrix, Table, is_sparse, row_blocks

# The values of a chunk of a growing array: enough for a quick read, and no waste in a small file.
_LEAST_CHUNK = 2**10
_MOST_CHUNK = 2**17


@dataclass(frozen=True)
class Blocks:
    """A matrix that is written a few rows at a time, and never held whole."""

    shape: tuple[int, ...]
    blocks: Iterable[Matrix]

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(table.shape, (table[rows] for rows in row_blocks(table)))

    @classmethod
    def whole(cls, matrix: Matrix) -> Self:
        return cls(matrix.shape, [matrix])


# None is left out of the file.
type Tree = Mapping[str, Tree | Blocks | np.ndarray | np.generic | list[str] | str | None]
type Attributes = Mapping[str, str | int]


def write(path: Path, tree: Tree, attributes: Attributes, whereabouts: Tree | None = None) -> None:
    """The file's `content` attribute is a hash of its `digest` attribute and the tree.

    `whereabouts` is stored beside the tree but not hashed: where the inputs were is no part of the content.
    """
    content = xxhash.xxh3_128(repr(attributes.get("digest")).encode())
    with _opened(path, "w") as file:
        file.attrs.update(attributes)  # First, so that even a truncated file shows what it was.
        _write_tree(file, tree, content)
        _write_tree(file, whereabouts or {}, xxhash.xxh3_128())
        file.attrs["content"] = content.hexdigest()


def write_amended(path: Path, original: Reader, attributes: Attributes, whereabouts: Tree) -> None:
    """A copy of a file with the same content, but with these attributes and whereabouts."""
    with path.open("wb") as copy:
        copy.writelines(original.blocks())
    with _opened(path, "r+") as file:
        file.attrs.update(attributes)
        for name in whereabouts:
            del file[name]
        _write_tree(file, whereabouts, xxhash.xxh3_128())


@contextlib.contextmanager
def _opened(path: Path, mode: str) -> Iterator[h5py.File]:
    # Through a Python file, a full disk is an OSError and not a half-closed HDF5 handle.
    stream = path.open("w+b" if mode == "w" else "r+b")
    with stream, h5py.File(stream, mode, libver="earliest", rdcc_nbytes=0) as file:
        yield file
    append_checksums(path)


def _write_tree(group: h5py.Group, tree: Tree, content: xxhash.xxh3_128) -> None:
    for name in sorted(tree):  # The hash must not depend on the order in which the tree was built.
        value = tree[name]
        if value is None:
            continue
        if isinstance(value, Blocks):
            _write_blocks(group, name, value, content)
        elif is_sparse(value):
            _write_blocks(group, name, Blocks.whole(value), content)
        elif isinstance(value, Mapping):
            _write_tree(group.create_group(name), value, content)
        elif isinstance(value, list | str):
            _write_labels(group, name, value, content)
        else:
            group[name] = value
            content.update(np.ascontiguousarray(value).reshape(-1).data)


def encoded_labels(texts: list[str]) -> list[bytes]:
    """HDF5's strings cannot hold NUL, nor UTF-8 the stray bytes of a file name."""
    return [text.replace("\0", "\ufffd").encode("utf-8", "backslashreplace") for text in texts]


def _write_labels(group: h5py.Group, name: str, value: list[str] | str, content: xxhash.xxh3_128) -> None:
    texts = [value] if isinstance(value, str) else value
    labels = encoded_labels(texts)
    data = np.array(labels[0] if isinstance(value, str) else labels, object)
    group.create_dataset(name, data=data, dtype=h5py.string_dtype())
    content.update(b"\0".join(labels))


def _write_blocks(group: h5py.Group, name: str, matrix: Blocks, content: xxhash.xxh3_128) -> None:
    # One hash per array, so that the result does not depend on where the blocks were cut.
    data_hash = xxhash.xxh3_128()
    indices_hash = xxhash.xxh3_128()
    row_lengths = []
    rows_done = 0
    for block in matrix.blocks:
        if is_sparse(block):
            _append(group.require_group(name), "data", block.data, data_hash)
            _append(group[name], "indices", block.indices.astype(np.int32, copy=False), indices_hash)
            row_lengths.append(np.diff(block.indptr))
        else:
            group.require_dataset(name, matrix.shape, block.dtype)[rows_done : rows_done + len(block)] = block
            data_hash.update(np.ascontiguousarray(block).reshape(-1).data)
        rows_done += block.shape[0]
    if row_lengths:
        indptr = np.concatenate([np.zeros(1, np.int64), *row_lengths]).cumsum()
        _write_tree(group[name], {"indptr": indptr}, content)
        group[name].attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": matrix.shape})
    content.update(data_hash.digest() + indices_hash.digest())


def _append(group: h5py.Group, name: str, values: np.ndarray, content: xxhash.xxh3_128) -> None:
    if name not in group:
        chunk = min(_MOST_CHUNK, max(_LEAST_CHUNK, len(values)))
        group.create_dataset(name, (0,), values.dtype, maxshape=(None,), chunks=(chunk,), fill_time="never")
    dataset = group[name]
    start = len(dataset)
    dataset.resize((start + len(values),))
    dataset[start:] = values
    content.update(values.data)
