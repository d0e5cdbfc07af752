"""A trained captioner as plain arrays, which can be stored and loaded without torch."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from mmsem.mlbl.guide import Guide
from mmsem.mlbl.inputs import Standardiser
from mmsem.mlbl.options import ModelName

Weights = dict[str, np.ndarray]  # By the names in the model's state dict.


@dataclass(frozen=True)
class Shape:
    """All that is needed to build a model before its weights are loaded."""

    model: ModelName
    words: int  # The size of the vocabulary.
    features: int  # The width of a photo's standardised features.
    context: int  # Words that the next one is predicted from.
    dim: int  # The width of the word embeddings.
    layers: int  # Only `deep` has them.

    @property
    def uses_photos(self) -> bool:
        return self.model != "lbl"

    @property
    def additive(self) -> bool:
        """Whether logits = a(context) + c(photo), which makes retrieval one matrix product."""
        return self.model in ("lbl", "b")

    def for_shortlists(self) -> Shape:
        """The additive model that picks the candidates which this one re-ranks."""
        return dataclasses.replace(self, model="b")


@dataclass(frozen=True)
class TrainedModel:
    weights: Weights  # Of the best epoch.
    precision: str  # The number format that it was trained in.
    train_perplexity: np.ndarray  # (epochs,)
    dev_perplexity: np.ndarray  # (epochs,); NaN if there were no development captions.


@dataclass(frozen=True, kw_only=True)
class TrainedCaptioner:
    words: list[str]  # By token id.
    min_count: int  # Training words seen fewer times became <unk>.
    shape: Shape
    model: TrainedModel
    shortlist: TrainedModel | None  # Of `shape.for_shortlists()`. An additive model needs none.
    standardiser: Standardiser
    bank: np.ndarray  # (photos, features): some training photos, standardised, that stand for photos in general.
    photos: np.ndarray | None = None  # Those that it was trained on, with the bank's first. Only training knows it.
    tokens: np.ndarray  # The training captions as int32 ids, each closed by END, for the n-gram baseline.
    longest: int  # Words in the longest caption that it writes.
    guide: Guide | None = None  # If an image-text model encoded the photos.
