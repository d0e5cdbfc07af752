"""Parquet files as a corpus: each row is a document, with its text in one column."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mmsem.datasets.corpora.lines import DOCUMENT_BREAK
from mmsem.datasets.parquet import opened
from mmsem.errors import MmsemError

if TYPE_CHECKING:
    from pyarrow import DataType
    from pyarrow.parquet import ParquetFile

MAGIC = b"PAR1\x15"  # The last byte opens the first header, and tells the file from text about the gene PAR1.
_ROWS_PER_BATCH = 64  # A row may be a whole book.


def row_group_sizes(path: Path) -> list[int]:
    """In bytes, uncompressed."""
    with opened(path) as file:
        return [file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups)]


def documents(path: Path, row_groups: range, text_field: str) -> Iterator[str]:
    with opened(path) as file:
        _check_column(file, path, text_field)
        for batch in file.iter_batches(_ROWS_PER_BATCH, row_groups=row_groups, columns=[text_field], use_threads=False):
            for text in batch.column(0).to_pylist():
                yield (text or "") + DOCUMENT_BREAK


def _check_column(file: ParquetFile, path: Path, text_field: str) -> None:
    names = [field.name for field in file.schema_arrow if _is_text(field.type)]
    if not names:
        raise MmsemError(f"{path} has no column of text, only {', '.join(file.schema_arrow.names)}.")
    if text_field not in names:
        raise MmsemError(f"{path} has no column of text named '{text_field}'. Give --text-field {' or '.join(names)}.")


def _is_text(kind: DataType) -> bool:
    from pyarrow import types

    if types.is_dictionary(kind):
        return _is_text(kind.value_type)
    return types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind)
