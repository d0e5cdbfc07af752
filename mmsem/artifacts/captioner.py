"""The `captioner` kind: a trained caption model, with all that it needs to treat a new photo."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mmsem.artifacts.features import FeaturesFile, extractor_facts, extractor_tree
from mmsem.artifacts.hdf5.writing import Tree
from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.job import Job
from mmsem.artifacts.photo_features import FeatureSource
from mmsem.datasets.photos.photo import HELD_OUT
from mmsem.errors import MmsemError
from mmsem.mlbl.guide import Guide
from mmsem.mlbl.inputs import Standardiser
from mmsem.mlbl.matching import Matcher
from mmsem.mlbl.trained import Shape, TrainedCaptioner, TrainedModel
from mmsem.records import Record
from mmsem.runtime.progress import log
from mmsem.vision.image_text import ImageTextModel
from mmsem.vision.likeness import FeatureSample

if TYPE_CHECKING:
    from mmsem.mlbl.captioner import Captioner


class CaptionerFile(FeaturesFile):
    KIND = "captioner"

    @property
    def has_guide(self) -> bool:
        return "guide" in self.facts

    def trained(self) -> TrainedCaptioner:
        return TrainedCaptioner(
            words=self._data.labels("words"),
            min_count=self.facts.get("min_count") or self.settings["min_count"],
            shape=Shape(**self.facts["shape"]),
            model=self._model("model"),
            shortlist=self._model("shortlist") if "shortlist" in self._data else None,
            standardiser=Standardiser(**self._data.tree("input")),
            bank=self._data.array("bank"),
            tokens=self._data.array("train/tokens"),
            longest=self.facts["longest"],
            guide=self._guide() if self.has_guide else None,
        )

    def _guide(self) -> Guide:
        return Guide(
            word_vectors=self._data.array("guide/word_vectors"),
            usual_evidence=self._data.array("guide/usual_evidence"),
            matcher=Matcher(**self._data.tree("guide/matcher")),
            **self.facts["guide"],
        )

    def _model(self, group: str) -> TrainedModel:
        return TrainedModel(
            weights=self._data.tree(f"{group}/weights"),
            precision=self._data.text(f"{group}/precision"),
            train_perplexity=self._data.array(f"{group}/train_perplexity"),
            dev_perplexity=self._data.array(f"{group}/dev_perplexity"),
        )

    def captioner(self, device: str, name: str | None = None, *, guided: bool = True) -> Captioner:
        """Ready to use. This loads torch."""
        from mmsem.mlbl.captioner import Captioner
        from mmsem.runtime import devices

        devices.use_all_threads()
        image_text = ImageTextModel.behind(self.extractor, device) if guided and self.has_guide else None
        return Captioner(self.trained(), devices.choose_device(device), name or str(self.path), image_text)

    def feature_source(self) -> FeatureSource:
        return FeatureSource(str(self.path), self.extractor, self._training_sample)

    def _training_sample(self) -> FeatureSample:
        standardiser = Standardiser(**self._data.tree("input"))
        return FeatureSample(standardiser.undone(self._data.array("bank")), self._data.optional_labels("bank_hashes"))

    def rows_to_score(self, images: ImagesFile, split: str) -> np.ndarray:
        """The captioned photos of a split. Of a held-out split, only those that it was not trained on."""
        self.feature_source().check(images)
        rows = images.captioned_rows(split)
        if split not in HELD_OUT:
            return rows
        trained_on = set(self._data.labels("train/hashes"))
        unseen = np.array([row for row in rows if images.hashes[row] not in trained_on], int)
        if not len(unseen):
            raise MmsemError(f"{images.path} has no captioned {split} photo that {self.path} was not trained on.")
        if len(unseen) < len(rows):
            log.warning("Left out %d %s photos that the captioner was trained on.", len(rows) - len(unseen), split)
        return unseen


def write_captioner(job: Job[CaptionerFile], trained: TrainedCaptioner, images: ImagesFile, rows: np.ndarray) -> Path:
    """`rows` are the training photos."""
    assert trained.photos is not None
    tree: Tree = {
        "words": trained.words,
        "model": vars(trained.model),
        "shortlist": vars(trained.shortlist) if trained.shortlist else None,
        "input": vars(trained.standardiser),
        "bank": trained.bank,
        "bank_hashes": [images.hashes[row] for row in rows[trained.photos[: len(trained.bank)]]],
        "train": {"tokens": trained.tokens, "hashes": [images.hashes[row] for row in rows]},
        **extractor_tree(images.extractor),
    }
    facts: Record = {
        "shape": dataclasses.asdict(trained.shape),
        "longest": trained.longest,
        "min_count": trained.min_count,
    }
    guide = trained.guide
    if guide:
        arrays: Tree = {"word_vectors": guide.word_vectors, "usual_evidence": guide.usual_evidence}
        tree = {**tree, "guide": {**arrays, "matcher": vars(guide.matcher)}}
        facts["guide"] = {name: value for name, value in vars(guide).items() if isinstance(value, float)}
    return job.write(tree, extractor_facts(images.extractor) | facts)


def keep_captioner(job: Job[CaptionerFile], images: ImagesFile) -> Path:
    """Leave a current artifact as it is, but for where its encoder now is."""
    return job.keep(extractor_facts(images.extractor))
