"""Score records as rows of text, shared by the terminal and the report."""

import re
from dataclasses import dataclass
from pathlib import PurePath

from mmsem.evaluation.records import Record


@dataclass(frozen=True)
class TextTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    notes: list[str]


def tabulate(records: list[Record]) -> list[TextTable]:
    """One table per benchmark. Pearson is left to JSON and CSV."""
    by_benchmark: dict[str, list[Record]] = {}
    for record in records:
        if record["metric"] != "pearson":
            by_benchmark.setdefault(record["benchmark"], []).append(record)
    return [_table(name, own) for name, own in by_benchmark.items()]


def _table(benchmark: str, records: list[Record]) -> TextTable:
    rows = [_cells(record) for record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    last = [
        name
        for name in ("metric", "score", "spread", "runs", "95% interval", "gain", "p", "covered", "scored")
        if name in names
    ]
    header = [name for name in names if name not in last] + last
    notes = list(dict.fromkeys(note for record in records for note in _notes(record)))
    if {"count", "fuse"} <= {record.get("stage") for record in records if "gain" in record or record is records[0]}:
        notes.append("A gain over counts includes what the SVD does alone; `mmsem mix --control text` shows that part.")
    return TextTable(benchmark, header, [[row.get(name, "") for name in header] for row in rows], notes)


def _cells(record: Record) -> dict[str, str]:
    digits = 2 if record["metric"] == "perplexity" else 1 if record["metric"].endswith("rank") else 3
    cells = {"model": record["model"], "metric": record["metric"]}
    cells["score"] = "undefined" if record["value"] is None else f"{record['value']:.{digits}f}"
    if "runs" in record:
        cells |= {name: str(value) for name, value in record["settings"].items()}
        cells |= {
            "spread": "" if record["spread"] is None else f"{record['spread']:.{digits}f}",
            "runs": str(record["runs"]),
        }
    if "low" in record:
        cells["95% interval"] = f"{record['low']:.{digits}f} to {record['high']:.{digits}f}"
    cells |= {
        name: f"{record[name]:{form}}"
        for name, form in (("gain", "+.3f"), ("p", ".3f"), ("scored", "d"))
        if name in record
    }
    return cells | ({"covered": f"{record['covered']}/{record['total']}"} if "covered" in record else {})


def _notes(record: Record) -> list[str]:
    model, notes = record["model"], []
    if "undefined" in record:
        notes.append(f"{model}: undefined, as {record['undefined']}.")
    if record.get("tuning_set"):
        notes.append("This is the tuning set, so a tuned model's score here flatters it.")
    if record.get("overlap"):
        notes.append(f"{record['overlap']} items are left out because they were in a tuning set.")
    if (record.get("changed") or record.get("collapsed")) and "[" not in PurePath(record["benchmark"]).name:
        notes.append(
            f"{record.get('file', model)}: look-up changed {record['changed']} words, "
            f"and {record['collapsed']} pairs collapsed onto one row."
        )
    if "fusion" in record:
        notes.append("{}: {level} level, rank {rank}, text weight {text_weight}.".format(model, **record["fusion"]))
    if "signature" in record:
        notes.append(f"{re.sub(r'(_r)?[0-9]+$|_median_rank', '', record['metric'])}: {record['signature']}")
    return notes
