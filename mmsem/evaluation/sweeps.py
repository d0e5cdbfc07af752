"""Joining the scores of a sweep: one row for each experiment, with the mean over its seeds."""

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Self

from mmsem.datasets.benchmarks.options import BenchmarkOptions
from mmsem.evaluation.score import Runs, Score
from mmsem.evaluation.statistics import Interval
from mmsem.provenance import Step
from mmsem.records import Record

# The options of `evaluate` that shape a score. The others only choose which scores there are.
_READING_DEFAULTS = vars(BenchmarkOptions())
_WORD_OPTIONS = (*_READING_DEFAULTS, "pairs", "tune", "hold_out", "weight_step", "tie", "folds", "concreteness", "seed")
_CAPTION_OPTIONS = ("beam", "length_bonus", "shortlist", "baseline", "seed")


@dataclass(frozen=True)
class Evaluation:
    """One run of `evaluate` or `study`."""

    name: str  # That of its scores file.
    stage: str
    scores: list[Score]
    step: Step
    benchmark_hashes: Mapping[str, str]


@dataclass(frozen=True)
class _Run:
    """A score, with all that is known of the experiment behind it. Keys are as in `count.window`."""

    score: Score
    source: str  # The scores file.
    settings: Record  # All but the seeds.
    seeds: Record
    inputs: dict[str, str]  # Hashes of the files that options named.
    benchmark_hash: str | None

    @classmethod
    def of(cls, score: Score, evaluation: Evaluation) -> Self:
        step = evaluation.step
        options = _CAPTION_OPTIONS if score.signature else _WORD_OPTIONS
        if evaluation.stage == "study":
            options = tuple(name for name in step.settings if name != "benchmark")
        settings = {f"{evaluation.stage}.{name}": step.settings[name] for name in options if name in step.settings}
        inputs = {f"{evaluation.stage}.{name}": step.inputs[name] for name in options if name in step.inputs}
        if score.origin:
            settings = score.origin.settings | settings
            inputs = score.origin.inputs | inputs
        settings = _with_reading_defaults(settings)
        seeds = {name: value for name, value in settings.items() if name.endswith(".seed")}
        settings = {name: value for name, value in settings.items() if name not in seeds}
        return cls(score, evaluation.name, settings, seeds, inputs, evaluation.benchmark_hashes.get(score.benchmark))

    @property
    def role(self) -> str:
        """What the model is in its run, since file names differ between runs."""
        if self.score.margin and self.score.margin.block:
            return f"What {PurePath(self.score.margin.block).name} adds"
        if self.score.case:
            return self.score.case.value
        return self.score.origin.stage if self.score.origin else self.score.model

    @property
    def experiment(self) -> list[object]:
        """What runs must share to be averaged."""
        score = self.score
        scored = score.coverage.scored if score.coverage else None
        measure = [score.label, self.benchmark_hash, score.metric, score.signature, scored]
        return [self.role, self.settings, self.inputs, measure]


def _with_reading_defaults(settings: Record) -> Record:
    """An older file has no record of the newer options of `evaluate` and `fuse`. It was made with their defaults."""
    stages = [name.removesuffix(".score_column") for name in settings if name.endswith(".score_column")]
    defaults = {f"{stage}.{name}": value for stage in stages for name, value in _READING_DEFAULTS.items()}
    return settings | {name: value for name, value in defaults.items() if name not in settings}


def join_sweep(evaluations: Sequence[Evaluation]) -> list[Score]:
    """Scores that are joined already keep their rows."""
    already_joined = [score for evaluation in evaluations for score in evaluation.scores if score.joined]
    runs = [_Run.of(score, evaluation) for evaluation in evaluations for score in evaluation.scores if not score.joined]
    groups = [group for alike in _grouped(runs, lambda run: run.experiment) for group in _replicates(alike)]
    differences = _differences([group[0] for group in groups])
    return already_joined + [_mean(group, settings) for group, settings in zip(groups, differences, strict=True)]


def _grouped[T](items: Iterable[T], key: Callable[[T], object]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[_as_key(key(item))].append(item)
    return list(groups.values())


def _as_key(value: object) -> str:
    """Lists and dicts cannot be keys, but their JSON can."""
    return json.dumps(value, sort_keys=True)


def _replicates(alike: list[_Run]) -> list[list[_Run]]:
    """Runs that look alike, as the groups to average.

    A run that several files share counts once. If equal seeds gave different values, then something that is not
    on record differed, and nothing is averaged.
    """
    distinct = [copies[0] for copies in _grouped(alike, lambda run: [run.seeds, run.score.value])]
    if len(_grouped(distinct, lambda run: run.seeds)) < len(distinct):
        return [[run] for run in distinct]
    return [distinct]


def _differences(runs: list[_Run]) -> list[Record]:
    """For each experiment, the settings that tell it from the others in its role."""
    differences: list[Record] = [{} for _ in runs]
    for indices in _grouped(range(len(runs)), lambda index: runs[index].role):
        same_role = [runs[index] for index in indices]
        names = dict.fromkeys(name for run in same_role for name in (*run.settings, *run.inputs))
        for name in names:
            values = _shown_values(name, same_role)
            if len(set(map(_as_key, values))) > 1:
                for index, value in zip(indices, values, strict=True):
                    differences[index][name] = value
    return _with_sources(runs, differences)


def _shown_values(name: str, runs: list[_Run]) -> list[object]:
    """A setting's value in each run. Files are shown by name, and by hash too if one name stands for two."""
    values = [run.settings.get(name, run.inputs.get(name)) for run in runs]
    hashes = [run.inputs.get(name) for run in runs]
    distinct_files = {(_as_key(value), hash_) for value, hash_ in zip(values, hashes, strict=True)}
    if len(distinct_files) == len(set(map(_as_key, values))):
        return values
    return [f"{value} ({hash_})" if hash_ else value for value, hash_ in zip(values, hashes, strict=True)]


def _with_sources(runs: list[_Run], differences: list[Record]) -> list[Record]:
    """Rows that would still look the same are told apart by their scores files."""
    looks = [
        _as_key([run.role, run.score.label, run.score.metric, settings])
        for run, settings in zip(runs, differences, strict=True)
    ]
    times = Counter(looks)
    return [
        settings | {"scores": run.source} if times[look] > 1 else settings
        for run, settings, look in zip(runs, differences, looks, strict=True)
    ]


def _mean(runs: list[_Run], settings: Record) -> Score:
    scores = [run.score for run in runs]
    first = scores[0]
    values = [score.value for score in scores if score.value is not None]
    spread = statistics.stdev(values) if len(values) > 1 else None
    return Score(
        model=runs[0].role,
        benchmark=first.benchmark,
        subset=first.subset,
        column=first.column,
        subject=first.subject,
        metric=first.metric,
        value=statistics.fmean(values) if values else None,
        undefined=None if values else first.undefined,
        interval=_mean_interval([score.interval for score in scores if score.interval]),
        coverage=first.coverage,
        tuning_set=any(score.tuning_set for score in scores),
        overlap=first.overlap,
        signature=first.signature,
        joined=Runs(len(values), spread, [score.model for score in scores], settings),
    )


def _mean_interval(intervals: list[Interval]) -> Interval | None:
    """The runs share their items, so averaging them takes little away from the error of sampling those."""
    if not intervals:
        return None
    low = statistics.fmean(interval.low for interval in intervals)
    high = statistics.fmean(interval.high for interval in intervals)
    return Interval(low, high)
