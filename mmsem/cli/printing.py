"""Results as text: aligned tables, JSON, CSV, Markdown or LaTeX."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from mmsem.evaluation.records import Record
from mmsem.evaluation.tables import TextTable, tabulate

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "[": "{[}",
    "|": r"\textbar{}",
}
_CSV_COLUMNS = (
    "model",
    "benchmark",
    "metric",
    "value",
    "low",
    "high",
    "gain",
    "p",
    "spread",
    "runs",
    "covered",
    "total",
    "scored",
)


def render(command: str, result: Any, as_json: bool, layout: str | None = None, list_changes: bool = False) -> str:
    if command == "evaluate":
        return _scores(result, "json" if as_json else layout or "table", list_changes)
    if as_json:
        return _json(result)
    if command == "info":
        return "\n".join(_outline(result))
    if command == "similarity" and isinstance(result, dict):
        return _csv(
            [
                ["", *result["words"]],
                *([word, *row] for word, row in zip(result["words"], result["matrix"], strict=True)),
            ]
        )
    rows = [list(result[0]), *(list(record.values()) for record in result)] if result else []
    if command == "similarity":
        return _csv(rows)
    return _aligned([[f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows])


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, allow_nan=False)


def _scores(records: list[Record], layout: str, list_changes: bool) -> str:
    if layout == "json":
        hidden = () if list_changes else ("changed_words", "collapsed_pairs", "missing_words")
        return _json([{name: value for name, value in record.items() if name not in hidden} for record in records])
    if layout == "csv":
        flat = [
            {name: r[name] for name in _CSV_COLUMNS if name in r} | (r["settings"] if "runs" in r else {})
            for r in records
        ]
        header = list(dict.fromkeys(name for record in flat for name in record))
        return _csv([header, *([record.get(name) for name in header] for record in flat)])
    draw = {"table": _plain, "markdown": _markdown, "latex": _latex}[layout]
    return "\n\n".join([*map(draw, tabulate(records)), *([_changes(records)] if list_changes else [])])


def _changes(records: list[Record]) -> str:
    rows: list[Sequence[str]] = []
    for record in records:
        model = record.get("file") or record["model"]
        rows += [(model, "changed", *words) for words in record.get("changed_words", [])]
        rows += [(model, "collapsed", *words) for words in record.get("collapsed_pairs", [])]
        rows += [(model, "missing", word, "") for word in record.get("missing_words", [])]
    return _aligned([("model", "look-up", "word", "found as, or paired with"), *dict.fromkeys(rows)])


def _printable(text: str) -> str:
    """Control characters in a user's words must not reach the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", text.encode("utf-8", "backslashreplace").decode())


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    rows = [list(map(_printable, row)) for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    )


def _plain(table: TextTable) -> str:
    return "\n".join(
        [
            _printable(table.title),
            _aligned([table.header, *table.rows]),
            *(f"  {_printable(note)}" for note in table.notes),
        ]
    )


def _markdown(table: TextTable) -> str:
    def escape(text: str) -> str:
        return re.sub(r"([\\`*_|<>\[\]&])", r"\\\1", _printable(text))

    rows = [map(escape, table.header), ["---"] * len(table.header), *(map(escape, row) for row in table.rows)]
    return "\n\n".join(
        [f"**{escape(table.title)}**", "\n".join(f"| {' | '.join(row)} |" for row in rows), *map(escape, table.notes)]
    )


def _latex(table: TextTable) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\~^<>\[|&%$#_{}]", lambda found: _LATEX.get(found[0], "\\" + found[0]), _printable(text))

    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [r"\begin{table}", r"\begin{tabular}{" + "l" * len(table.header) + "}", r"\hline", header, r"\hline", *rows]
    caption = r"\caption{" + escape(" ".join([f"{table.title}.", *table.notes])) + "}"
    return "\n".join([*lines, r"\hline", r"\end{tabular}", caption, r"\end{table}"])


def _csv(rows: Iterable[Sequence[Any]]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + _printable(value) if value.lstrip().startswith(("=", "+", "-", "@")) else _printable(value)
        return f"{value:.6f}" if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, row) for row in rows)
    return text.getvalue().removesuffix("\n")


def _outline(tree: dict[str, Any], depth: int = 0) -> Iterable[str]:
    for name, value in tree.items():
        yield "  " * depth + _printable(f"{name}:" if isinstance(value, dict) else f"{name}: {value}")
        if isinstance(value, dict):
            yield from _outline(value, depth + 1)
