"""The settings of `study`."""

from dataclasses import KW_ONLY
from typing import Self

from mmsem.errors import UsageError
from mmsem.settings.fusion import Searching
from mmsem.settings.options import argument, option, settings_class
from mmsem.settings.semantics import Mixes
from mmsem.settings.tables import ReadsBenchmarks
from mmsem.settings.values import OptionalFile, SpaceInput, SpaceInputs, TableInputs


@settings_class
class Study(Mixes, Searching, ReadsBenchmarks):
    """Test whether photos tell something about people's judgements that text does not.

    It scores a model of text and photos against two controls that cannot see: the text alone, and the same model with
    the photos shuffled. It prints the margin over the better control, with its interval and p value. Every score is on
    words that were left out of tuning.
    """

    command = "study"
    example = "text.h5 images.h5 -b ratings.csv -o study.h5"

    text: SpaceInput = argument("TEXT", "Word vectors from `count`, `import`, `embed` or `reduce`.")
    others: SpaceInputs = argument(
        "OTHER", "What may add to the text: photos from `encode` or `visual-words`, or more word vectors."
    )
    output: OptionalFile = argument("FILE", "Also save the scores, for `report`.", default=None)
    _: KW_ONLY
    benchmark: TableInputs = option(
        (),
        "People's judgements: rated pairs, a similarity matrix, odd-one-out choices, or ratings of single words. "
        "Repeatable.",
        short="-b",
    )
    folds: int = option(
        5, "Divide the words into this many groups, and score each with a model tuned on the others.", least=3, most=50
    )
    draws: int = option(20, "Shuffle the photos this many times for the control.", least=2, most=10_000)
    items: OptionalFile = option(None, "Also write each item's rating and scores to this CSV file.", affects=False)
    concreteness: OptionalFile = option(
        None, "Words' concreteness, from 1 to 5: also give the margin for concrete words."
    )

    def applicable(self) -> Self:
        if not self.benchmark:
            raise UsageError("Name the judgements with -b FILE.")
        if not self.others:
            raise UsageError("Give at least one images artifact or space to add to the text.")
        if self.block_rank == "full":
            raise UsageError("A study predicts vectors for words with no photos, so --block-rank must be a number.")
        return self
