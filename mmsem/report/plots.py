"""The report's figures. Each function takes arrays and returns one figure."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

BLUE, ORANGE = "#2a6fb0", "#d1701c"
# Users' words are text, not TeX; and the same data should give the same file.
STYLE: Any = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "mmsem",
    "pdf.fonttype": 42,
}


def _panels(
    count: int, height: float, *, columns: int = 3, width: float = 3.3, **shared: Any
) -> tuple[Figure, list[Any]]:
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure((width * columns + 0.7, height * rows), layout=ConstrainedLayoutEngine(h_pad=0.12, w_pad=0.12))
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).ravel())
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def _short(label: str) -> str:
    return label if len(label) <= 38 else "…" + label[-37:]


def intervals(panels: Mapping[str, Sequence[Mapping[str, Any]]]) -> Figure:
    """Each benchmark's scores with their 95% intervals."""
    figure, axes = _panels(len(panels), 1.25 + 0.3 * max(map(len, panels.values())), columns=2, width=4.6)
    for axis, (benchmark, records) in zip(axes, panels.items(), strict=True):
        places = range(len(records))
        axis.hlines(
            places, *([record.get(end, record["value"]) for record in records] for end in ("low", "high")), color=BLUE
        )
        axis.plot([record["value"] for record in records], places, "o", color=BLUE)
        axis.set_yticks(places, [_short(record["model"]) for record in records])
        axis.set(title=_short(benchmark), xlabel=records[0]["metric"].capitalize(), ylim=(len(records) - 0.5, -0.5))
        axis.xaxis.set_major_locator(MaxNLocator(5))
        axis.grid(axis="x", alpha=0.3)
    return figure


def tuning_grid(search: Mapping[str, Any], chosen: Mapping[str, Any]) -> Figure:
    metric = "spearman" if "spearman" in search else "purity"
    values, levels = search[metric], np.array(search["level"])
    ranks, weights = sorted(set(search["rank"]), key=lambda rank: rank or np.inf), sorted(set(search["text_weight"]))
    figure, axes = _panels(len(set(levels)), 3.2, width=4.4, sharey=True)
    # The poor half of the grid would take the whole colour scale.
    low, high = min(np.median(values), values.max() - 0.01), values.max()
    for axis, level in zip(axes, sorted(set(levels)), strict=True):
        image = axis.pcolormesh(
            range(len(weights)),
            range(len(ranks)),
            _cells(search, values, levels == level, ranks, weights),
            vmin=low,
            vmax=high,
        )
        ticks = range(0, len(weights), max(1, len(weights) // 5))
        axis.set_xticks(ticks, [f"{weights[at]:g}" for at in ticks])
        axis.set_yticks(range(len(ranks)), [str(rank or "no mixing") for rank in ranks])
        axis.set(title=f"{level.capitalize()} level", xlabel="Text weight")
        if level == chosen["level"]:
            rank = ranks.index(0 if chosen["rank"] == "full" else chosen["rank"])
            axis.plot(
                weights.index(chosen["text_weight"]), rank, "*", color="white", markeredgecolor="black", markersize=14
            )
    axes[0].set_ylabel("Rank")
    figure.colorbar(image, ax=axes, label=f"{metric.capitalize()} on the tuning set", extend="min")
    return figure


def _cells(
    search: Mapping[str, Any], values: np.ndarray, wanted: np.ndarray, ranks: list[int], weights: list[float]
) -> np.ndarray:
    cells = np.full((len(ranks), len(weights)), np.nan)
    for rank, weight, value in zip(search["rank"][wanted], search["text_weight"][wanted], values[wanted], strict=True):
        cells[ranks.index(rank), weights.index(weight)] = value
    return cells


def against_ratings(ratings: np.ndarray, cosines: Mapping[str, np.ndarray]) -> Figure:
    figure, axes = _panels(len(cosines), 3.2, width=4.4, sharex=True)
    for axis, (model, own) in zip(axes, cosines.items(), strict=True):
        axis.scatter(
            ratings,
            own,
            s=9,
            alpha=min(0.8, 12 / len(ratings) ** 0.5),
            color=BLUE,
            linewidths=0,
            rasterized=len(ratings) > 5000,
        )
        axis.set(title=_short(model), xlabel="Rating", ylabel="Model's score")
    return figure


def relation_profiles(profiles: Sequence[Mapping[str, Any]]) -> Figure:
    figure, axes = _panels(len(profiles), 3.4, columns=2, width=4.4, sharey=True)
    for axis, entry in zip(axes, profiles, strict=True):
        axis.boxplot(entry["profile"], medianprops={"color": ORANGE}, flierprops={"markersize": 2})
        axis.set_xticks(range(1, len(entry["relations"]) + 1), entry["relations"], rotation=40, ha="right")
        axis.set(title=_short(entry["model"]), ylabel="Highest cosine, z-scored")
    return figure


def training_curves(curves: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> Figure:
    figure, axes = _panels(len(curves), 3.0, width=4.4)
    for axis, (title, (train, dev)) in zip(axes, curves.items(), strict=True):
        epochs = np.arange(1, len(train) + 1)
        axis.plot(epochs, train, ".-", color=BLUE, label="Training, with dropout")
        axis.plot(epochs, dev, ".-", color=ORANGE, label="Development")
        axis.set(title=_short(title), xlabel="Epoch", ylabel="Perplexity")
        axis.xaxis.set_major_locator(MaxNLocator(integer=True))
        axis.legend(frameon=False)
    return figure


def styled() -> Any:
    """The context in which figures are drawn and saved."""
    return mpl.rc_context(STYLE)


def as_bytes(figure: Figure, format_: str) -> bytes:
    buffer = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format_)
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "Glyph|Matplotlib currently does not support"
        )  # A script that the font lacks.
        figure.savefig(buffer, format=format_, dpi=150, metadata=undated)
    return buffer.getvalue()
