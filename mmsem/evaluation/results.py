"""What an evaluation gives: scores, and the arrays behind them that the report plots."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from mmsem.evaluation.score import Score


@dataclass(frozen=True)
class PairDetails:
    benchmark: str
    models: list[str]
    first: list[str]
    second: list[str]
    ratings: np.ndarray
    cosines: np.ndarray  # (models, pairs), with NaN where a model lacks a word.
    heading: str = ""  # That of the ratings.


@dataclass(frozen=True)
class StudyDetails:
    """Every item of one benchmark in a study. An item has k words: one, two or three."""

    benchmark: str
    column: str  # As in its scores, or empty.
    headings: list[str]  # One for each column of ratings. Only norms have several.
    words: list[list[str]]  # (k, items)
    ratings: np.ndarray  # (columns, items). A higher rating of a pair means more alike; a triplet's is 1.
    are_distances: bool  # Whether the file's own ratings are the negatives of these.
    models: list[str]  # Text, the text control, the shuffled control and the fused model.
    # (models, columns, items), NaN if not covered: a percentile among the pairs, 1 for a triplet that the model gets
    # right, or a predicted norm. The shuffled control's is the mean of its draws.
    predictions: np.ndarray
    photos: np.ndarray  # (k, items): each word's number of photos.
    folds: np.ndarray  # (k, items): each word's fold from 1, or 0 if the item is not covered.
    example_photos: dict[str, str]  # For each word that has photos, the name of one in its images artifact.


@dataclass(frozen=True)
class RelationDetails:
    benchmark: str
    model: str
    relations: list[str]
    profile: np.ndarray  # (concepts, relations)


@dataclass(frozen=True)
class Results:
    scores: list[Score]
    pairs: list[PairDetails] = field(default_factory=list)
    relations: list[RelationDetails] = field(default_factory=list)
    studies: list[StudyDetails] = field(default_factory=list)

    @classmethod
    def joined(cls, parts: Iterable[Results]) -> Self:
        whole = cls([])
        for part in parts:
            whole.scores.extend(part.scores)
            whole.pairs.extend(part.pairs)
            whole.relations.extend(part.relations)
            whole.studies.extend(part.studies)
        return whole
