"""A trained captioner: the model with its vocabulary and all it needs to treat a new photo."""

from dataclasses import dataclass

import numpy as np

from mmsem.mlbl.inputs import Standardiser
from mmsem.mlbl.model import LogBilinear
from mmsem.mlbl.retrieval import Ranker

MAX_CAPTION_WORDS = 100


@dataclass(frozen=True)
class Captioner:
    words: list[str]
    model: LogBilinear
    additive: LogBilinear  # The model itself, or the `b` model that makes its shortlists.
    standardise: Standardiser
    bank: np.ndarray  # Standardised features of some training photos.
    longest: int  # Words in the longest caption that it writes.

    def ranker(self, shortlist: int) -> Ranker:
        return Ranker(self.model, self.additive, shortlist)

    def spell(self, tokens: list[int]) -> list[str]:
        return [self.words[token] for token in tokens]
