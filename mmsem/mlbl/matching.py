"""An image-text model's cosines, adapted to the captions that a data set has, for finding a text's photo."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mmsem.matrices import BLOCK_VALUES, spans, squared_lengths, unit
from mmsem.semantics.grounding import ridge

_NEAREST_CAPTIONS = 10
_POPULARITY_WEIGHT = 0.5
_EXPECTATION_WEIGHT = 0.2


@dataclass(frozen=True)
class Matcher:
    """match = cosine − popularity/2 − 0.1·‖text − the photo's expected caption‖²"""

    caption_vectors: np.ndarray  # Of some training captions, which stand for captions in general.
    # A ridge regression from a photo's unit vector to its caption's.
    slopes: np.ndarray
    intercept: np.ndarray

    @classmethod
    def fit(cls, caption_vectors: np.ndarray, features: np.ndarray) -> Self:
        """From a unit text vector and a photo's features for each of some training captions."""
        photos = unit(features)
        mean_photo = photos.mean(axis=0)
        mean_caption = caption_vectors.mean(axis=0)
        slopes = ridge(photos - mean_photo, caption_vectors - mean_caption, np.ones(len(photos)))
        return cls(caption_vectors, slopes, mean_caption - mean_photo @ slopes)

    def __call__(self, text_vectors: np.ndarray, features: np.ndarray) -> np.ndarray:
        """Shape (texts, photos)."""
        blocks = spans(len(features), BLOCK_VALUES // len(self.caption_vectors))
        return np.hstack([self._matches(text_vectors, unit(features[rows])) for rows in blocks])

    def _matches(self, texts: np.ndarray, photos: np.ndarray) -> np.ndarray:
        expected = photos @ self.slopes + self.intercept
        closeness = texts @ expected.T - (1 + squared_lengths(expected)) / 2
        return texts @ photos.T + _EXPECTATION_WEIGHT * closeness - _POPULARITY_WEIGHT * self._popularity(photos)

    def _popularity(self, photos: np.ndarray) -> np.ndarray:
        """Each one's mean cosine with its nearest captions. Those close to many would be found too often."""
        nearest = min(_NEAREST_CAPTIONS, len(self.caption_vectors))
        return np.partition(photos @ self.caption_vectors.T, -nearest, axis=1)[:, -nearest:].mean(axis=1)
