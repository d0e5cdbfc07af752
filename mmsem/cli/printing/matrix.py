"""A square matrix of cosines as text, a row at a time. NaN stands for a missing word."""

import json
from collections.abc import Iterator

import numpy as np
import orjson

from mmsem.spreadsheet import DECIMALS, as_csv


def csv_lines(words: list[str], matrix: np.ndarray) -> Iterator[str]:
    yield as_csv([["", *words]])
    row_format = f",%.{DECIMALS}f" * len(words)  # One call for a row is several times as fast as one for each cell.
    for word, cosines in zip(words, matrix, strict=True):
        cells = row_format % tuple(cosines.tolist())
        yield as_csv([[word]]) + cells.replace("nan", "")


def json_lines(words: list[str], matrix: np.ndarray) -> Iterator[str]:
    yield f'{{\n  "words": {json.dumps(words)},\n  "matrix": ['
    for number, cosines in enumerate(matrix, 1):
        cells = orjson.dumps(cosines.astype(float), option=orjson.OPT_SERIALIZE_NUMPY).decode()
        comma = "," if number < len(matrix) else ""
        yield f"    {cells}{comma}"
    yield "  ]\n}"
