"""The settings of `evaluate`."""

from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Literal, Self, get_args

from mmsem.errors import UsageError
from mmsem.settings.captions import Decoding, Ranking
from mmsem.settings.common import OUTPUT_HELP
from mmsem.settings.fusion import Tuning
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.tables import ReadsBenchmarks, own_options
from mmsem.settings.values import GivenSpaces, OptionalFile, Parsed, StandIn, TableInputs

Task = Literal["perplexity", "captions", "sampled", "retrieval"]
_TASKS = ",".join(get_args(Task))
_TUNING_OPTIONS = ("tune", "hold_out", "folds", "weight_step", "tie")
_WORD_OPTIONS = ("benchmark", "pairs", "concreteness", "by_photos", *own_options(ReadsBenchmarks), *_TUNING_OPTIONS)
_DECODING_OPTIONS = ("beam", "length_bonus")
_RANKING_OPTIONS = ("shortlist", "baseline")
_CAPTIONER_OPTIONS = (
    "images",
    "split",
    "tasks",
    "coco_results",
    "device",
    "guide",
    *_DECODING_OPTIONS,
    *_RANKING_OPTIONS,
)


def _tasks(items: list[str]) -> tuple[str, ...]:
    for task in items or [""]:
        if task not in get_args(Task):
            raise UsageError(f"--tasks has no '{task}'. Choose among {_TASKS}.")
    return tuple(dict.fromkeys(items))


@settings_class
class Evaluate(Tuning, Decoding, Ranking):
    """Score spaces and captioners, or join scores files."""

    command = "evaluate"
    example = "text.h5 fused.h5 -b ratings.csv -o scores.h5"

    # They stay text, as a score names its model by the path as given.
    artifacts: Parsed[GivenSpaces, tuple[str | StandIn, ...]] = argument(
        "ARTIFACT", "Spaces, mixed artifacts and captioners; or scores artifacts."
    )
    output: OptionalFile = argument("FILE", OUTPUT_HELP, default=None)
    _: KW_ONLY
    benchmark: TableInputs = option(
        (), "Rated pairs, matrices, triplets, norms, categories or relations. Repeatable.", short="-b"
    )
    pairs: Literal["common", "own"] = option("common", "Score what all models cover, or what each does.")
    folds: int | None = option(None, "Cross-validate a mixed artifact's tuning, by word.", least=3, most=50)
    concreteness: OptionalFile = option(None, "Ratings from 1 to 5: also score concrete pairs apart.")
    by_photos: bool = option(False, "Also score apart the pairs whose words both have photos.")
    resamples: int = option(1000, "Bootstrap draws, where they are needed; 0 is no intervals or tests.", most=100_000)
    images: OptionalFile = option(None, "Captioner: the images artifact to score on.", metavar="IMAGES")
    split: str = option("test", "Captioner: train, dev, test or all.", metavar="NAME")
    tasks: Parsed[str | Iterable[str], tuple[Task, ...]] = option(
        _TASKS, "Captioner: which scores to compute.", metavar="LIST", parse=_tasks
    )
    baseline: Literal["bank", "mean-photo"] = option(
        "bank", "Captioner: what a caption's score is measured against; the papers use mean-photo."
    )
    coco_results: OptionalFile = option(None, "Captioner: also save its captions as COCO JSON.", affects=False)

    def for_joining(self) -> Self:
        """Without the options that do not apply to scores files."""
        options = (*_WORD_OPTIONS, *_CAPTIONER_OPTIONS, "resamples", "seed")
        return self.without(*options, because="scores files are only joined, and not scored again")

    def for_spaces(self, spaces: int, mixed: int) -> Self:
        """Without the options that do not apply to this many spaces, of which some are mixed artifacts."""
        if not spaces:
            return self.without(*_WORD_OPTIONS, because="there are no word vectors to score")
        if not mixed:
            return self.without(*_TUNING_OPTIONS, because="only a mixed artifact, from `mmsem mix`, can be tuned")
        settings = self
        if spaces > 1:
            settings = settings.without("folds", because="it takes one mixed artifact, and no other space")
        if settings.tune and "tune" in self.given:
            settings = settings.without("folds", because="--tune chooses one fusion for all pairs")
        if settings.folds:
            return settings.without("tune", "hold_out", because="--folds tunes on the benchmark itself")
        if not settings.tune:
            return settings.without("hold_out", "weight_step", "tie", because="there is no --tune")
        return settings

    def for_captioners(self, captioners: int) -> Self:
        """Without the options that do not apply to this many captioners."""
        if not captioners:
            return self.without(*_CAPTIONER_OPTIONS, because="there is no captioner to score")
        settings = self
        if captioners > 1:
            settings = settings.without("coco_results", because="it takes one captioner")
        if "captions" not in self.tasks:
            settings = settings.without(*_DECODING_OPTIONS, "coco_results", because="captions is not among the --tasks")
        if "retrieval" not in self.tasks:
            settings = settings.without(*_RANKING_OPTIONS, because="retrieval is not among the --tasks")
        return settings
