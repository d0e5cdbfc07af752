"""The settings of `evaluate`."""

from collections.abc import Iterable
from dataclasses import KW_ONLY
from typing import Literal, Self, get_args

from mmsem.errors import UsageError
from mmsem.settings.captions import Decoding, Ranking, captioner_option
from mmsem.settings.fusion import Tuning
from mmsem.settings.options import argument, in_group, option, settings_class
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
_word_option = in_group("Scoring word vectors")


def _tasks(items: list[str]) -> tuple[str, ...]:
    for task in items or [""]:
        if task not in get_args(Task):
            raise UsageError(f"--tasks has no '{task}'. Choose among {_TASKS}.")
    return tuple(dict.fromkeys(items))


@settings_class
class Evaluate(Tuning, Decoding, Ranking):
    """Score word vectors against people's judgements, or score a captioner.

    With several models, it also tests each one's difference from the first. Given the saved scores of several runs, it
    joins them into one table. To ask whether photos help, use `study`.
    """

    command = "evaluate"
    example = "text.h5 fused.h5 -b ratings.csv -o scores.h5"

    # They stay text, as a score names its model by the path as given.
    artifacts: Parsed[GivenSpaces, tuple[str | StandIn, ...]] = argument(
        "ARTIFACT", "Word vectors, outputs of `mix`, and captioners; or scores that were saved with -o."
    )
    output: OptionalFile = argument("FILE", "Also save the scores, for `report`.", default=None)
    _: KW_ONLY
    benchmark: TableInputs = option(
        (),
        "People's judgements: rated pairs, a matrix, odd-one-out choices, ratings of single words, categories or "
        "relations. Repeatable.",
        short="-b",
    )
    pairs: Literal["common", "own"] = _word_option(
        "common", "common scores the items that every model has words for. own scores each model on all that it has."
    )
    folds: int | None = _word_option(
        None,
        "For an output of `mix`: score each of this many groups of words with weights tuned on the others.",
        least=3,
        most=50,
    )
    concreteness: OptionalFile = _word_option(
        None, "Words' concreteness, from 1 to 5: also score the concrete pairs apart."
    )
    by_photos: bool = _word_option(False, "Also score apart the pairs whose words both have photos.")
    resamples: int = option(
        1000, "Bootstrap draws, for the intervals that need them. 0 gives no intervals or tests.", most=100_000
    )
    images: OptionalFile = captioner_option(
        None, "The captioned photos to score on, from `encode` or `visual-words`.", metavar="IMAGES"
    )
    split: str = captioner_option("test", "Which of those photos: train, dev, test or all.", metavar="NAME")
    tasks: Parsed[str | Iterable[str], tuple[Task, ...]] = captioner_option(
        _TASKS,
        "Which scores to compute. sampled is the papers' BLEU, of captions drawn at random.",
        metavar="LIST",
        parse=_tasks,
    )
    baseline: Literal["bank", "mean-photo"] = captioner_option(
        "bank",
        "To rank captions, compare each one's probability with that for many training photos (bank), or for the mean "
        "photo, as the papers do.",
    )
    coco_results: OptionalFile = captioner_option(
        None, "Also save the captions as COCO's JSON, for other scoring tools.", affects=False
    )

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
