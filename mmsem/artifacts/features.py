"""The extractor of photo features, which images and captioner artifacts both describe."""

from functools import cached_property
from typing import TYPE_CHECKING

from mmsem.artifacts.artifact import Artifact
from mmsem.artifacts.hdf5.writing import Tree
from mmsem.records import Record

if TYPE_CHECKING:
    from mmsem.vision.extractors import Extractor


class FeaturesFile(Artifact):
    @cached_property
    def extractor(self) -> Extractor:
        from mmsem.vision.extractors import rebuild_extractor

        return rebuild_extractor(self.facts["extractor"], self._data.optional_array("codebook"))


def extractor_tree(extractor: Extractor) -> Tree:
    from mmsem.vision.extractors import VisualWordsExtractor

    return {"codebook": extractor.codebook} if isinstance(extractor, VisualWordsExtractor) else {}


def extractor_facts(extractor: Extractor) -> Record:
    return {"extractor": extractor.describe()}
