"""Score records, and how a sweep's are joined."""

import json
import statistics
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]


@dataclass
class Scores:
    records: list[Record] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # Arrays behind the records, for the report.

    def extend(self, other: "Scores") -> None:
        self.records += other.records
        for kind, entries in other.details.items():
            self.details.setdefault(kind, []).extend(entries)


def describe(records: list[Record], artifact: Any) -> list[Record]:
    """Add what a sweep needs: which artifact was scored, and the settings of every stage behind it."""
    settings = {f"{stage}.{name}": value for stage, own in artifact.lineage.items() for name, value in own.items()}
    behind = {"stage": artifact.stage, "artifact": artifact.content[:12], "settings": settings}
    return [record if record.get("baseline") else record | behind for record in records]


def join_sweep(records: list[Record]) -> list[Record]:
    """One record per distinct setting and score, with the mean and standard deviation over seeds."""
    groups: dict[str, dict[Any, Record]] = {}
    for record in records:
        settings = {name: value for name, value in record.get("settings", {}).items() if not name.endswith(".seed")}
        identity = [
            _role(record),
            settings,
            record["benchmark"],
            record["metric"],
            record.get("signature"),
            record.get("scored"),
        ]
        # An artifact that several runs share, or a baseline, counts once.
        groups.setdefault(json.dumps(identity, sort_keys=True), {})[record.get("artifact", record["value"])] = (
            record | {"settings": settings}
        )
    joined = [_summary(list(group.values())) for group in groups.values()]
    varying = {
        role: _varying([r["settings"] for r in joined if r["model"] == role]) for role in {r["model"] for r in joined}
    }
    for record in joined:
        record["settings"] = {
            name: value for name, value in record["settings"].items() if name in varying[record["model"]]
        }
    return joined


def _role(record: Record) -> str:
    """What a model is in its run, since file names differ between runs."""
    return record.get("case") or record.get("stage") or record["model"]


def _summary(runs: list[Record]) -> Record:
    values = [run["value"] for run in runs if run["value"] is not None]
    kept: Record = {
        name: runs[0][name]
        for name in ("benchmark", "metric", "covered", "total", "scored", "signature", "settings")
        if name in runs[0]
    }
    mean, spread = statistics.fmean(values) if values else None, statistics.stdev(values) if len(values) > 1 else None
    return {
        "model": _role(runs[0]),
        **kept,
        "value": mean,
        "spread": spread,
        "runs": len(values),
        "models": [run["model"] for run in runs],
    }


def _varying(settings: list[dict[str, Any]]) -> set[str]:
    names = {name for own in settings for name in own}
    return {name for name in names if len({json.dumps(own.get(name)) for own in settings}) > 1}
