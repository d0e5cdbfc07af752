"""The settings of choosing a fusion."""

import contextlib
import math
import re
from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Self

from mmsem.errors import UsageError
from mmsem.settings.common import OUTPUT_HELP, Seeded
from mmsem.settings.options import argument, in_group, option, settings_class
from mmsem.settings.semantics import Level, Rank
from mmsem.settings.tables import ReadsBenchmarks, own_options
from mmsem.settings.values import File, Files, OptionalFile, Parsed

_DECIMALS = 6
_tuning_option = in_group("Tuning")
_fixing_option = in_group("Choosing by hand")


def _weights(items: list[str]) -> tuple[float, ...]:
    """Scaled to add up to 1."""
    with contextlib.suppress(ValueError):
        weights = [float(item) for item in items]
        if all(weight >= 0 for weight in weights) and 0 < sum(weights) < math.inf:
            return tuple(round(weight / sum(weights), _DECIMALS) for weight in weights)
    raise UsageError(f"--weights takes numbers of 0 or more, such as 0.4,0.15,0.45, not {','.join(items)!r}.")


def _ranks(items: list[str]) -> tuple[Rank, ...]:
    if not items or not all(re.fullmatch(r"full|[1-9][0-9]{0,8}", item) for item in items):
        raise UsageError(f"--block-ranks takes whole numbers or full, such as full,128,64, not {','.join(items)!r}.")
    return tuple("full" if item == "full" else int(item) for item in items)


@settings_class
class Searching(Seeded):
    _: KW_ONLY
    weight_step: float = _tuning_option(
        0.05, "Try the text's weights from 0 to 1 in steps of this size.", least=0.005, most=1
    )
    tie: float = _tuning_option(
        0.001, "Among the choices within this of the best score, take the one with the most text.", most=1
    )


@settings_class
class Tuning(Searching, ReadsBenchmarks):
    _: KW_ONLY
    tune: OptionalFile = option(
        None,
        "Choose the weights that best fit these judgements. Report scores on other judgements.",
        metavar="BENCHMARK",
    )
    hold_out: Files = _tuning_option(
        (), "Judgements that you will test on: leave their items out of tuning. Repeatable."
    )


@settings_class
class Fuse(Tuning):
    """Join each word's text and visual vectors into one, ready to use.

    It takes the output of `mix`, and decides how much each source counts. With --tune it chooses what best fits your
    judgements; without, it takes weights that suit most tasks.
    """

    command = "fuse"
    example = "mixed.h5 --tune dev-ratings.csv -o fused.h5"

    mixed: File = argument("MIXED", "The output of `mix`.")
    output: File = argument("FILE", OUTPUT_HELP)
    _: KW_ONLY
    level: Level | None = _fixing_option(
        None, "feature weighs the two vectors, and score weighs their similarities. Default: tuned, or else score."
    )
    rank: Rank | None = _fixing_option(
        None,
        "First keep only this many of the axes that the sources share. full skips that step. Default: tuned, or else "
        "full.",
        least=1,
    )
    text_weight: float | None = _fixing_option(
        None,
        "How much the text counts, from 0 to 1. Default: tuned, or else 0.85 beside visual words and 0.7 beside a "
        "network's features.",
        most=1,
    )
    weights: Parsed[str | Iterable[float] | None, tuple[float, ...] | None] = _fixing_option(
        None,
        "A weight for each source, in the order given to `mix`, such as 0.4,0.15,0.45.",
        metavar="LIST",
        parse=_weights,
    )
    block_ranks: Parsed[str | Iterable[Rank] | None, tuple[Rank, ...] | None] = _fixing_option(
        None, "How many axes each source keeps, such as full,128,64.", metavar="LIST", parse=_ranks
    )
    max_dim: int | None = option(None, "Shorten the result to at most this many columns.", least=1)

    @property
    def is_by_block(self) -> bool:
        return bool(self.weights or self.block_ranks)

    def applicable(self) -> Self:
        settings = self
        if self.is_by_block:
            settings = settings.without("level", "rank", because="the blocks are fused one by one")
        if self.weights:
            settings = settings.without("text_weight", "weight_step", because="--weights fixes every weight")
        if not self.tune:
            tuning = ("hold_out", "weight_step", "tie", *own_options(ReadsBenchmarks))
            return settings.without(*tuning, because="there is no --tune")
        if settings.text_weight is not None:
            return settings.without("weight_step", because="--text-weight fixes the weight")
        return settings
