"""Getting features for the photos that a model is asked about, and refusing those that it cannot compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from mmsem.artifacts.artifact import is_artifact_like
from mmsem.artifacts.images import ImagesFile
from mmsem.errors import MmsemError
from mmsem.matrices import Matrix, stack
from mmsem.runtime import files
from mmsem.runtime.progress import log
from mmsem.vision.extractors import Extractor, PrecomputedExtractor, extract_features
from mmsem.vision.likeness import FeatureSample, compare_features


class NamedFeatures(NamedTuple):
    names: list[str]
    features: Matrix


@dataclass(frozen=True)
class FeatureSource:
    """What gave a model's photos their features."""

    model: str  # What messages call the model.
    extractor: Extractor
    sample: Callable[[], FeatureSample] | None = None  # Some of those features. Precomputed ones have it.

    def features_of(self, paths: Sequence[Path], device: str) -> NamedFeatures:
        """The paths are images artifacts, or else photos and their folders."""
        if not any(is_artifact_like(files.require(path)) for path in paths):
            from mmsem.datasets.photos.given import given_photos

            return NamedFeatures(*extract_features(self.extractor, given_photos(paths), device))
        artifacts = [ImagesFile.open(path) for path in paths]
        for images in artifacts:
            self.check(images)
        names = [name for images in artifacts for name in images.names]
        blocks = [images.features for images in artifacts]
        return NamedFeatures(names, stack(blocks) if len(blocks) > 1 else blocks[0])

    def check(self, images: ImagesFile) -> None:
        remedy = f"Use `{self.extractor.remedy(self.model)}`."
        if images.extractor.identity != self.extractor.identity:
            raise MmsemError(
                f"{images.path} has features from another encoder, pooling or codebook than {self.model}. {remedy}"
            )
        if self.sample is None or not isinstance(self.extractor, PrecomputedExtractor):
            return
        verdict = compare_features(self.sample(), FeatureSample(images.features, images.hashes))
        if verdict.is_same_network is None:
            log.warning("The features in %s are too few or too even to show which network made them.", images.path)
        elif not verdict.is_same_network:
            raise MmsemError(
                f"{images.path} has features from another network than {self.model}: {verdict.reason}. {remedy} "
                "If it is the same, show that by including a few dozen of the model's own photos."
            )
