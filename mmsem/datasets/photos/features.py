"""Precomputed photo features in .npy, .npz or HDF5."""

import unicodedata
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import h5py
import numpy as np

from mmsem.datasets.reading import Read, Reading
from mmsem.errors import MmsemError, a_few, some
from mmsem.runtime.progress import log

_NAME_ARRAYS = ("names", "filenames", "files", "images", "image_names")  # In order of preference.
# numpy's codes for kinds of data.
_NUMBER_KINDS = "fiu"
_TEXT_KINDS = "USO"


class _Table(NamedTuple):
    names: list[str] | None
    features: np.ndarray
    origin: str  # The arrays that these came from, in words.


def read_features(path: Path, photos: list[str]) -> Read[list[np.ndarray | None]]:
    """Each photo's row, or None. Rows go by the file's names, or else by the photos' sorted order."""
    table = _table(_arrays(path), path)
    matrix = table.features.reshape(len(table.features), -1).astype(np.float32)
    _check_rows(matrix, len(photos if table.names is None else table.names), path)
    rows: list[np.ndarray | None]
    if table.names is None:
        log.warning("%s names no photos, so nothing shows whether its rows are in the right order.", path)
        rows = list(matrix)
        matching = "rows taken in the sorted order of the photos' names"
    else:
        matches = _matches(table.names, photos, matrix, path)
        rows = [None if row is None else matrix[row] for row in matches]
        matching = _describe_matches(matches, table.names, photos)
    text = f"{len(matrix):,} rows of {matrix.shape[1]:,} features, {table.origin}; {matching}."
    return Read(rows, (Reading(path, text),))


def _check_rows(matrix: np.ndarray, expected_rows: int, path: Path) -> None:
    is_finite = np.isfinite(matrix).all(axis=1)
    if not is_finite.all():
        raise MmsemError(f"{path}: row {np.argmin(is_finite) + 1} holds NaN or infinity. Mend or remove that row.")
    if len(matrix) != expected_rows:
        raise MmsemError(
            f"{path} has {len(matrix):,} rows for {expected_rows:,} photos. "
            "Give one row per photo, best in an .npz or HDF5 file with 'names' and 'features'."
        )


def _matches(names: list[str], photos: list[str], matrix: np.ndarray, path: Path) -> list[int | None]:
    """Each photo's row number. A name without its folder and suffix will do, where that is not ambiguous."""
    by_name: dict[str, int] = {}
    for row, name in enumerate(names):
        first = by_name.setdefault(_comparable(name), row)
        if not np.array_equal(matrix[first], matrix[row]):
            raise MmsemError(f"{path}: rows {first + 1} and {row + 1} differ, but both are named {name}. Keep one.")
    uses = Counter(map(_stem, by_name)) | Counter(map(_stem, photos))  # The greater of the two counts.
    by_stem = {_stem(name): row for name, row in by_name.items() if uses[_stem(name)] == 1}
    shared = [photo for photo, count in Counter(photos).items() if count > 1 and _comparable(photo) in by_name]
    if shared:
        raise MmsemError(f"{path} has one row for several photos named {a_few(shared)}. Name their folders too.")
    return [by_name.get(_comparable(photo), by_stem.get(_stem(photo))) for photo in photos]


def _comparable(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\\", "/").removeprefix("./")


def _stem(name: str) -> str:
    return PurePosixPath(_comparable(name)).stem


def _describe_matches(matches: list[int | None], names: list[str], photos: list[str]) -> str:
    pairs = [(photo, names[row]) for photo, row in zip(photos, matches, strict=True) if row is not None]
    loose = [photo for photo, name in pairs if _comparable(photo) != _comparable(name)]
    text = f"{len(pairs):,} of {len(photos):,} photos matched by name"
    if loose:
        text += f", {len(loose):,} of them without folder and suffix ({some(loose, 1)})"
    if len(names) > len(pairs):
        text += f"; {len(names) - len(pairs):,} rows not used"
    return text


def _table(arrays: dict[str, np.ndarray], path: Path) -> _Table:
    numeric = {key: array for key, array in arrays.items() if array.dtype.kind in _NUMBER_KINDS and array.size}
    matrices = [key for key, array in numeric.items() if array.ndim > 1]
    texts = [key for key in _NAME_ARRAYS if key in arrays and arrays[key].dtype.kind in _TEXT_KINDS]
    if "features" in matrices:
        return _matrix_table(arrays, "features", texts)
    if len(matrices) == 1 and (texts or len(numeric) == 1):
        return _matrix_table(arrays, matrices[0], texts)
    sizes = {array.size for array in numeric.values()}
    if len(numeric) > 1 and len(sizes) == 1:
        features = np.stack([array.ravel() for array in numeric.values()])
        return _Table(list(numeric), features, "from one array per photo")
    raise MmsemError(
        f"{path} holds {some(list(arrays)) or 'nothing'}. Name the matrix 'features' and its photos 'names'."
    )


def _matrix_table(arrays: dict[str, np.ndarray], matrix: str, name_arrays: list[str]) -> _Table:
    used = [matrix, *name_arrays[:1]]
    origin = "from " + " and ".join(f"'{key}'" for key in used)
    unused = [f"'{key}'" for key in arrays if key not in used]
    if unused:
        origin += f" (not {a_few(unused)})"
    names = [_text(name) for name in arrays[name_arrays[0]].ravel()] if name_arrays else None
    return _Table(names, arrays[matrix], origin)


def _text(name: object) -> str:
    return name.decode("utf-8", "backslashreplace") if isinstance(name, bytes) else str(name)


def _arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        if path.is_file() and h5py.is_hdf5(path):
            with h5py.File(path, "r", locking=False) as file:  # NFS often has no locks.
                return _hdf5_arrays(file)
        loaded = np.load(path)
        if isinstance(loaded, np.ndarray):
            return {"features": loaded}
        return {key: np.asarray(array) for key, array in loaded.items()}
    except MemoryError, PermissionError:
        raise
    except Exception as error:  # numpy, zipfile, zlib and h5py each raise their own types for bad bytes.
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: Exception) -> MmsemError:
    if "pickle" in str(error):
        return MmsemError(
            f"{path} is not a .npy, .npz or HDF5 file of plain arrays. Python objects are not loaded, as they can "
            "run code. Save it with numpy.savez(file, features=matrix, names=numpy.array(names, str))."
        )
    return MmsemError(
        f"{path} is truncated, damaged or not a .npy, .npz or HDF5 file ({error}). "
        "Copy it again, or save it again from the program that made it."
    )


def _hdf5_arrays(group: h5py.Group) -> dict[str, np.ndarray]:
    """Every array below a group, by its full name. h5py's own `visit` would skip links."""
    arrays = {}
    for name in group:
        node = group[name]
        key = node.name.removeprefix("/")
        if isinstance(node, h5py.Dataset):
            arrays[key] = np.asarray(node[()])
        elif "shape" in node.attrs:  # A sparse matrix, whose parts must not pass for features.
            arrays[key] = np.empty(0)
        else:
            arrays |= _hdf5_arrays(node)
    return arrays
