"""Trees of arrays, labels and sparse matrices in HDF5. Nothing else in the package knows h5py."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xxhash

from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, csr, is_sparse, row_blocks

Tree = Mapping[str, Any]
_CHUNK = 2**17
_WHEREABOUTS = ("stamps", "paths")  # Where the inputs were is no part of the content.


@dataclass(frozen=True)
class Blocks:
    """A matrix that is written a few rows at a time, and never held whole."""

    shape: tuple[int, ...]
    blocks: Iterable[Matrix]

    @classmethod
    def of(cls, table: Any) -> "Blocks":
        return cls(table.shape, (table[rows] for rows in row_blocks(table)))


def write(path: Path, tree: Tree, attributes: Mapping[str, Any]) -> None:
    """Write a file whose `content` attribute is a hash of everything else in it."""
    content = xxhash.xxh3_128(repr(attributes.get("digest")).encode())
    # Through a Python file, a full disk is an OSError and not a half-closed HDF5 handle.
    with path.open("w+b") as stream, h5py.File(stream, "w", rdcc_nbytes=0) as file:
        _write_tree(file, tree, content)
        file.attrs.update({**attributes, "content": content.hexdigest()})


def _write_tree(group: h5py.Group, tree: Tree, hashed: Any) -> None:
    for name in sorted(tree):  # The hash must not depend on the order in which the tree was built.
        value = tree[name]
        content = None if name in _WHEREABOUTS else hashed
        if isinstance(value, Mapping):
            _write_tree(group.create_group(name), value, content)
        elif isinstance(value, list | str):
            texts = value if isinstance(value, list) else [value]
            labels = [text.replace("\0", "\ufffd").encode("utf-8", "backslashreplace") for text in texts]
            group.create_dataset(
                name, data=np.array(labels if texts is value else labels[0], object), dtype=h5py.string_dtype()
            )
            _hash(content, b"\0".join(labels))
        elif isinstance(value, Blocks):
            _write_blocks(group, name, value, content)
        elif is_sparse(value):
            _write_blocks(group, name, Blocks(value.shape, [value]), content)
        elif value is not None:
            group[name] = value
            _hash(content, np.ascontiguousarray(value))


def _write_blocks(group: h5py.Group, name: str, matrix: Blocks, content: Any) -> None:
    row, lengths = 0, [np.zeros(1, np.int64)]
    # One hash per array, so that the result does not depend on where the blocks were cut.
    hashes: dict[str, Any] = {part: xxhash.xxh3_128() for part in ("data", "indices")}
    for block in matrix.blocks:
        if is_sparse(block):
            for part, values in (("data", block.data), ("indices", block.indices.astype(np.int32, copy=False))):
                _append(group.require_group(name), part, values)
                hashes[part].update(values)
            lengths.append(np.diff(block.indptr))
        else:
            group.require_dataset(name, matrix.shape, block.dtype)[row : row + len(block)] = block
            hashes["data"].update(np.ascontiguousarray(block))
        row += block.shape[0]
    if isinstance(group[name], h5py.Group):
        _write_tree(group[name], {"indptr": np.concatenate(lengths).cumsum()}, content)
        group[name].attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": matrix.shape})
    _hash(content, b"".join(part.digest() for part in hashes.values()))


def _append(group: h5py.Group, name: str, values: np.ndarray) -> None:
    if name not in group:
        chunk = min(_CHUNK, max(1024, len(values)))
        group.create_dataset(name, (0,), values.dtype, maxshape=(None,), chunks=(chunk,), fill_time="never")
    dataset = group[name]
    start = len(dataset)
    dataset.resize((start + len(values),))
    dataset[start:] = values


def _hash(content: Any, data: Any) -> None:
    if content is not None and len(data):
        content.update(data)


def is_hdf5(path: Path) -> bool:
    return path.is_file() and h5py.is_hdf5(path)


class Reader:
    """An open file. It stays the same file even if another job renames a new one into its place."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file = h5py.File(path, "r", locking=False)
        self.attributes = dict(self._file.attrs)

    def __contains__(self, name: str) -> bool:
        return name in self._file

    def __getitem__(self, name: str) -> Any:
        """An array, a list of labels, a sparse matrix, or a dict of those."""
        try:
            return _read(self._file[name])
        except (KeyError, OSError, ValueError) as error:
            raise MmsemError(f"{self.path} is damaged at /{name} ({error}). Run its stage again.") from None

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._file else default

    def lazy(self, name: str) -> Any:
        """A dense matrix whose row ranges are read on demand. A sparse one is read whole."""
        return self._file[name] if isinstance(self._file.get(name), h5py.Dataset) else self[name]

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of every dataset and sparse matrix."""
        return _shapes(self._file)


def _shapes(group: h5py.Group) -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {}
    for node in group.values():
        shape = node.shape if isinstance(node, h5py.Dataset) else node.attrs.get("shape")
        found |= _shapes(node) if shape is None else {node.name[1:]: tuple(map(int, shape))}
    return found


def _read(node: h5py.Group | h5py.Dataset) -> Any:
    if isinstance(node, h5py.Dataset):
        return np.asarray(node.asstr()[()], object).tolist() if h5py.check_string_dtype(node.dtype) else node[()]
    if "shape" not in node.attrs:
        return {name: _read(child) for name, child in node.items()}
    matrix = csr(node["data"][:], node["indices"][:], node["indptr"][:], int(node.attrs["shape"][1]))
    matrix.check_format()  # Kernels trust the indices.
    return matrix
