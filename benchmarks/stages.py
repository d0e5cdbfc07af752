"""Running stages and printing their scores, for the cases behind docs/results.md."""

import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import mmsem, row

Record = dict[str, Any]


def stage(config: str, *arguments: object) -> Any:
    """Runs a command whose last argument is its output."""
    mmsem(*arguments[:-1], "-o", arguments[-1], f"--config {config}" if config else "")
    return arguments[-1]


def evaluate(*arguments: object) -> list[Record]:
    records = json.loads(mmsem("evaluate", *arguments, "--json").result)
    return [record for record in records if record["metric"] != "pearson"]


def score_rows(records: list[Record], label: str = "") -> Iterator[str]:
    """One row per benchmark, one column per model."""
    by_benchmark = itertools.groupby(records, lambda record: record["benchmark"])
    for number, (benchmark, group) in enumerate(by_benchmark):
        scores = list(group)
        if not number:
            yield row("", "Items", *(score.get("case") or Path(score["model"]).stem for score in scores))
        cells = [f"{score['value']:.3f}" + (f" (p {score['p']:.3f})" if "p" in score else "") for score in scores]
        yield row(f"{label}{Path(benchmark).name}", f"{scores[0]['scored']}/{scores[0]['total']}", *cells)
