"""Results as JSON, or in aligned columns."""

import json
from collections.abc import Sequence

from mmsem.spreadsheet import printable


def as_json(value: object) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """In columns as wide as they look on a terminal, where some characters take two cells and some none."""
    import wcwidth

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(wcwidth.width, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(wcwidth.ljust, row, widths, strict=True)).rstrip() for row in cells)
