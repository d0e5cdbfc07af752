"""Opening a Parquet file, which needs the optional pyarrow."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mmsem.errors import MmsemError, UsageError

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_BUFFER_BYTES = 2**20  # Without a buffer, pyarrow reads a row group's whole column at once.


@contextlib.contextmanager
def opened(path: Path) -> Iterator[ParquetFile]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise UsageError(f'{path} needs pyarrow. In the mmsem checkout, run: pip install ".[parquet]"') from None
    with path.open("rb") as stream:
        try:
            yield pyarrow.parquet.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        except (pyarrow.ArrowException, OSError, ValueError) as error:
            raise MmsemError(
                f"{path} is truncated, damaged or not a Parquet file ({error}). Fetch or write it again."
            ) from None
