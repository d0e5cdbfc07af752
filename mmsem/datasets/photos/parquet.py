"""Parquet files: a manifest whose cells may hold the photos themselves."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING

from mmsem.datasets.parquet import opened
from mmsem.datasets.photos.embedded import Embedded, container_name
from mmsem.errors import MmsemError
from mmsem.records import Record
from mmsem.runtime.progress import log

if TYPE_CHECKING:
    from pyarrow import Array, DataType, Field, Schema
    from pyarrow.parquet import ParquetFile

_PHOTOS_PER_BATCH = 16
_RECORDS_PER_BATCH = 1024


@dataclass(frozen=True)
class ParquetCell(Embedded):
    column: str


def parquet_records(path: Path, root: Path | None = None) -> Iterator[Record]:
    """A record for each row. Names are relative to the folder `root`."""
    with opened(path) as file:
        schema = file.schema_arrow
        photo_columns = [field.name for field in schema if _is_photo(field.type)]
        class_names = _class_names(schema)
        columns = [column for field in schema for column in _listed_columns(field, path)]
        presence = [_has_bytes(file, column) for column in photo_columns]
        container = path.absolute()
        name = container_name(path, root)
        for row, (record, *have_bytes) in enumerate(zip(_rows(file, columns), *presence, strict=True)):
            for column, names in class_names.items():
                record[column] = _class_name(record.get(column), names)
            for column, has_bytes in zip(photo_columns, have_bytes, strict=True):
                stated_path = (record.get(column) or {}).get("path")
                cell = ParquetCell(container, name, _member(column, row, stated_path), row, column)
                record[column] = cell if has_bytes else stated_path
            yield record


def read_cells(path: Path, column: str, rows: Iterable[int]) -> Iterator[bytes]:
    """The photos in these rows, which must not descend. Only their row groups are decoded, each once."""
    with opened(path) as file:
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        wanted = iter(rows)
        row = next(wanted, None)
        for group, start in enumerate(itertools.accumulate(sizes[:-1], initial=0)):
            if row is None or row >= start + sizes[group]:
                continue
            for photos in _photo_batches(file, column, group):
                while row is not None and row < start + len(photos):
                    yield photos[row - start].as_py() or b""
                    row = next(wanted, None)
                start += len(photos)
                if row is None:
                    return
    if row is not None:
        raise MmsemError(f"{path} changed while it was being read. Run the command again.")


def _is_binary(kind: DataType) -> bool:
    from pyarrow import types

    if types.is_dictionary(kind):
        return _is_binary(kind.value_type)
    return types.is_binary(kind) or types.is_large_binary(kind) or types.is_binary_view(kind)


def _holds_binary(kind: DataType) -> bool:
    return _is_binary(kind) or any(map(_holds_binary, _parts(kind).values()))


def _parts(kind: DataType) -> dict[str, DataType]:
    return {kind.field(index).name: kind.field(index).type for index in range(kind.num_fields)}


def _is_photo(kind: DataType) -> bool:
    """Plain binary, or Hugging Face's struct of bytes and path."""
    return _is_binary(kind) or "bytes" in _parts(kind)


def _listed_columns(field: Field, path: Path) -> list[str]:
    """What a listing reads of a column, which is never the photos' bytes."""
    if _is_photo(field.type):
        return [f"{field.name}.path"] if "path" in _parts(field.type) else []
    if _holds_binary(field.type):
        log.warning("%s: '%s' is not read, as its binary data is nested. Give each photo a row.", path, field.name)
        return []
    return [field.name]


def _rows(file: ParquetFile, columns: list[str]) -> Iterator[Record]:
    if not columns:
        yield from ({} for _ in range(file.metadata.num_rows))
        return
    for batch in file.iter_batches(_RECORDS_PER_BATCH, columns=columns, use_threads=False):
        for cells in zip(*map(_cells, batch.columns), strict=True):
            yield dict(zip(batch.schema.names, cells, strict=True))


def _cells(column: Array) -> list[object]:
    """Dates and times become text, as they are in JSON."""
    from pyarrow import types

    if types.is_timestamp(column.type) or types.is_date(column.type) or types.is_time(column.type):
        column = column.cast("string")
    return column.to_pylist()


def _bytes_column(file: ParquetFile, column: str) -> str:
    return column if _is_binary(file.schema_arrow.field(column).type) else f"{column}.bytes"


def _photo_batches(file: ParquetFile, column: str, group: int) -> Iterator[Array]:
    stored = _bytes_column(file, column)
    for batch in file.iter_batches(_PHOTOS_PER_BATCH, row_groups=[group], columns=[stored], use_threads=False):
        yield batch.column(0) if stored == column else batch.column(0).flatten()[0]


def _has_bytes(file: ParquetFile, column: str) -> Iterator[bool]:
    """For each row. A row group's count of nulls most often tells, so that no photo need be read."""
    leaves = [file.schema.column(index).path for index in range(len(file.schema))]
    leaf = leaves.index(_bytes_column(file, column))
    for group in range(file.num_row_groups):
        metadata = file.metadata.row_group(group)
        statistics = metadata.column(leaf).statistics
        nulls = statistics.null_count if statistics else None
        if nulls in (0, metadata.num_rows):
            yield from itertools.repeat(nulls == 0, metadata.num_rows)
        else:
            for photos in _photo_batches(file, column, group):
                yield from photos.is_valid().to_pylist()


def _member(column: str, row: int, stated_path: str | None) -> str:
    """The row tells photos apart, since Hugging Face keeps their file names without the folders."""
    file_name = PureWindowsPath(stated_path or "").name  # It takes both kinds of slash.
    return f"{column}/{row:06d}/{file_name}".rstrip("/")


def _class_names(schema: Schema) -> dict[str, list[str]]:
    """For each column that Hugging Face's metadata calls a ClassLabel, or a list of them."""
    metadata = json.loads((schema.metadata or {}).get(b"huggingface", "{}"))
    features = metadata.get("info", {}).get("features") or {}
    class_names = {}
    for column, feature in features.items():
        item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if column in schema.names and isinstance(item, dict) and item.get("_type") == "ClassLabel":
            class_names[column] = item.get("names")
    return {column: names for column, names in class_names.items() if names}


def _class_name(cell: object, names: list[str]) -> object:
    if isinstance(cell, list):
        return [_class_name(item, names) for item in cell]
    if not isinstance(cell, int):
        return cell
    if cell >= len(names):
        raise ValueError(f"it names {len(names)} classes, and has the class number {cell}")
    return names[cell] if cell >= 0 else None  # -1 marks a photo with no label.
