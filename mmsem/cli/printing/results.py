"""What each command prints of its function's result."""

from collections.abc import Iterable, Iterator

from mmsem.cli.printing import matrix
from mmsem.cli.printing.text import aligned, as_json
from mmsem.records import Record
from mmsem.settings.common import Settings
from mmsem.settings.evaluation import Evaluate
from mmsem.settings.queries import Similarity
from mmsem.settings.study import Study
from mmsem.spreadsheet import as_csv, printable


def render(command: type[Settings], result: list[Record] | Record, layout: str, list_changes: bool) -> Iterable[str]:
    """The text in pieces of whole lines, so that a large matrix is never held as text."""
    if command is Similarity and isinstance(result, dict):
        lines = matrix.json_lines if layout == "json" else matrix.csv_lines
        return lines(result["words"], result["matrix"])
    return [_text(command, result, layout, list_changes)]


def _text(command: type[Settings], result: list[Record] | Record, layout: str, list_changes: bool) -> str:
    if command in (Evaluate, Study) and isinstance(result, list):
        from mmsem.cli.printing.scores import render_scores

        return render_scores(result, layout, list_changes)
    if layout == "json":
        return as_json(result)
    if isinstance(result, dict):
        return "\n".join(_outline(result))
    if command is Similarity:
        return as_csv(_rows(result))
    return aligned([[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in _rows(result)])


def _rows(records: list[Record]) -> list[list[object]]:
    """A header, and a row for each record."""
    if not records:
        return []
    return [list(records[0]), *(list(record.values()) for record in records)]


def _outline(record: Record, indent: str = "") -> Iterator[str]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield indent + printable(f"{name}:")
            yield from _outline(value, indent + "  ")
        elif name == "readings":
            yield indent + "readings:"
            yield from (f"{indent}  {printable(reading)}" for reading in value)
        else:
            yield indent + printable(f"{name}: {value}")
