"""The `mixed` kind: a text block, the blocks that were added to it, and their joint decomposition."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mmsem.artifacts.features import FeaturesFile, extractor_facts, extractor_tree
from mmsem.artifacts.hdf5.writing import Tree
from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.job import Job
from mmsem.artifacts.lexicon import WordsFile, lexicon_facts, lexicon_tree
from mmsem.artifacts.photo_features import FeatureSource
from mmsem.errors import MmsemError
from mmsem.semantics.blocks import Block, BlockKind
from mmsem.semantics.evening import FREQUENT_WORDS
from mmsem.semantics.fusion import Mixture
from mmsem.semantics.mixed import Mixed
from mmsem.semantics.photo_axes import PhotoProjection
from mmsem.vision.extractors import PrecomputedExtractor
from mmsem.vision.likeness import FeatureSample

if TYPE_CHECKING:
    from mmsem.semantics.picturing import Picturing

_BLOCK_KINDS: dict[str, BlockKind] = {"visual-words": "visual-words", "encode": "photos"}


class PhotoModel(NamedTuple):
    """What puts a new photo beside the words."""

    images: ImagesFile
    projection: PhotoProjection


class MixedFile(WordsFile, FeaturesFile):
    KIND = "mixed"

    @property
    def requested_rank(self) -> int:
        """The decomposition has a lower one if the data do."""
        return self.settings["rank"]

    def mixed(self) -> Mixed:
        mixture = Mixture(
            text=self._data.matrix("text"),
            visual=self._data.matrix("visual"),
            scores=self._data.array("joint/scores"),
            text_gram=self._data.array("joint/text_gram"),
            share=self.settings["visual_share"],
        )
        basis = self._data.optional_array("basis")
        predicted_text = self._data.optional_array("predicted_text")
        return Mixed(
            lexicon=self.lexicon(),
            mixture=mixture,
            added=self._added(mixture),
            singular=self._data.array("joint/singular"),
            photos=self._data.array("photos"),
            observed=self._data.optional_array("observed"),
            basis=np.arange(min(FREQUENT_WORDS, mixture.text.shape[0])) if basis is None else basis,
            predicted_text=np.zeros(0, int) if predicted_text is None else predicted_text,
            unmatched=self._data.labels("unmatched"),
            provenance=self.provenance,
        )

    def _added(self, mixture: Mixture) -> list[Block]:
        """Before format version 3 there was at most one, and only the provenance tells its kind."""
        if "blocks" in self.facts:
            return [Block(**block) for block in self.facts["blocks"]]
        kinds = [kind for stage, kind in _BLOCK_KINDS.items() if stage in self.provenance.steps]
        block = Block("visual", kinds[0] if kinds else "vectors", mixture.visual.shape[1])
        return [] if mixture.is_text_control else [block]

    def picturing(self) -> Picturing:
        from mmsem.semantics.picturing import Picturing

        if "extractor" not in self.facts:
            raise MmsemError(
                f"{self.path} cannot compare words with photos. "
                "Run `mmsem mix` again, with an images artifact and with no --control."
            )
        parts = (self._data.optional_array(f"projection/{part.name}") for part in dataclasses.fields(PhotoProjection))
        return Picturing(str(self.path), self.mixed().visual_space(), PhotoProjection(*parts))

    def feature_source(self) -> FeatureSource:
        def sample() -> FeatureSample:
            return FeatureSample(self._data.array("sample/features"), self._data.labels("sample/hashes"))

        return FeatureSource(str(self.path), self.extractor, sample)


def write_mixed(job: Job[MixedFile], mixed: Mixed, photo_model: PhotoModel | None) -> Path:
    mixture = mixed.mixture
    tree: Tree = {
        **lexicon_tree(mixed.lexicon),
        "photos": mixed.photos,
        "text": mixture.text,
        "visual": mixture.visual,
        "observed": mixed.observed,
        "basis": mixed.basis,
        "predicted_text": mixed.predicted_text,
        "joint": {"scores": mixture.scores, "singular": mixed.singular, "text_gram": mixture.text_gram},
        "unmatched": mixed.unmatched,
        **(_photo_model_tree(photo_model) if photo_model else {}),
    }
    facts = lexicon_facts(mixed.lexicon) | {
        "words": len(mixed.lexicon.words),
        "pictured": int(mixed.is_pictured.sum()),
        "blocks": [dataclasses.asdict(block) for block in mixed.added],
    }
    if photo_model:
        facts |= extractor_facts(photo_model.images.extractor)
    return job.write(tree, facts, learned=mixed.provenance)


def keep_mixed(job: Job[MixedFile], images: ImagesFile | None) -> Path:
    """Leave a current artifact as it is, but for where its encoder now is."""
    current = job.current()
    has_encoder = images and current and "extractor" in current.facts
    return job.keep(extractor_facts(images.extractor) if images and has_encoder else None)


def _photo_model_tree(photo_model: PhotoModel) -> Tree:
    images = photo_model.images
    is_precomputed = isinstance(images.extractor, PrecomputedExtractor)
    return {
        "projection": vars(photo_model.projection),
        "sample": vars(FeatureSample(images.features, images.hashes).thinned()) if is_precomputed else None,
        **extractor_tree(images.extractor),
    }
