"""The `counts` kind: raw co-occurrence counts, which are weighted when they are read."""

from pathlib import Path
from typing import TYPE_CHECKING

from mmsem.artifacts.hdf5.writing import Blocks, Tree
from mmsem.artifacts.job import Job
from mmsem.artifacts.lexicon import WordsFile, lexicon_facts, lexicon_tree
from mmsem.lexicon import Lexicon
from mmsem.space import Space
from mmsem.text.rules import VocabularyRule

if TYPE_CHECKING:
    from mmsem.text.counting import Cooccurrences


class CountsFile(WordsFile):
    KIND = "counts"

    def space(self) -> Space:
        from mmsem.semantics.weighting import weigh

        weighting = self.settings["weighting"]
        vectors = weigh(self._data.matrix("counts"), weighting, self.settings["smoothing"], overwrite=True)
        return Space(self.lexicon(), vectors, provenance=self.provenance, is_ppmi=weighting == "ppmi")


def write_counts(job: Job[CountsFile], counts: Cooccurrences, rule: VocabularyRule) -> Path:
    lexicon = Lexicon(counts.words, rule.language, rule.targets, counts.lemmas)
    tree: Tree = {
        **lexicon_tree(lexicon),
        "contexts": counts.contexts,
        "frequencies": counts.frequencies,
        "counts": Blocks(counts.shape, counts.row_blocks),
    }
    return job.write(tree, lexicon_facts(lexicon) | {"tokens": counts.tokens})
