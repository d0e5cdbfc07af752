"""A baseline that writes nothing: it copies the most typical caption of the nearest training photo."""

import numpy as np

from mmsem.matrices import BLOCK_VALUES, Matrix, spans, unit
from mmsem.mlbl.agreement import Agreement
from mmsem.mlbl.captions import CaptionedPhotos, Captions, tokenize_captions
from mmsem.mlbl.trained import TrainedCaptioner


def nearest_captions(trained: TrainedCaptioner, training: CaptionedPhotos, features: Matrix) -> list[list[str]]:
    """Photos are compared as the captioner sees them. A caption is typical if it agrees with its photo's others."""
    known = unit(trained.standardiser(training.features))
    photos = trained.standardiser(features)
    blocks = spans(len(photos), BLOCK_VALUES // len(known))
    nearest = np.concatenate([(photos[rows] @ known.T).argmax(axis=1) for rows in blocks])

    by_photo = tokenize_captions([training.captions[row] for row in nearest])
    captions = Captions.encode(by_photo, trained.words)
    agreements = Agreement(trained.tokens).within_photos(captions)
    by_owner = np.split(agreements, np.cumsum([len(candidates) for candidates in by_photo])[:-1])
    return [candidates[scores.argmax()] for candidates, scores in zip(by_photo, by_owner, strict=True)]
