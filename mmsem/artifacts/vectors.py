"""The `vectors` kind: a table with one row per word."""

from pathlib import Path

import numpy as np

from mmsem.artifacts.hdf5.writing import Blocks, Tree
from mmsem.artifacts.job import Job
from mmsem.artifacts.lexicon import WordsFile, lexicon_facts, lexicon_tree
from mmsem.matrices import Table
from mmsem.records import Record
from mmsem.semantics.blocks import BlockFusion
from mmsem.semantics.evening import is_made_elsewhere
from mmsem.semantics.fusion import Fusion
from mmsem.semantics.tuning import Search
from mmsem.space import Space

_NO_MIXING = 0  # Stands for the rank "full" in an array of numbers.


class VectorsFile(WordsFile):
    KIND = "vectors"

    def space(self) -> Space:
        return self._space(self._data.matrix("vectors"))

    def space_on_disk(self) -> Space:
        """A dense table stays on disk, and gives only row ranges."""
        return self._space(self._data.on_disk("vectors"))

    def dense_width(self) -> int | None:
        """The table's columns, or None if it is sparse."""
        return None if self.file.is_sparse("vectors") else self.file.on_disk("vectors").shape[1]

    def is_foreign(self) -> bool:
        return self.dense_width() is not None and is_made_elsewhere(self.provenance)

    def _space(self, vectors: Table) -> Space:
        photos = self._data.optional_array("photos")
        return Space(self.lexicon(), vectors, photos, self.provenance, self.facts.get("is_ppmi", False))

    @property
    def embedded_by(self) -> str | None:
        """If `embed` wrote it, the identity of what gave its rows."""
        return self.facts.get("embedder", {}).get("identity")

    def centre(self) -> np.ndarray | None:
        """What `embed` subtracted from each row."""
        return self._data.optional_array("centre")

    def search(self) -> Search[Fusion] | None:
        """The grid that tuning tried, if it chose from that."""
        if "search" not in self._data:
            return None
        levels = self._data.labels("search/level")
        ranks = self._data.array("search/rank").tolist()
        weights = self._data.array("search/text_weight").tolist()
        fusions = [
            Fusion("score" if level == "score" else "feature", "full" if rank == _NO_MIXING else rank, weight)
            for level, rank, weight in zip(levels, ranks, weights, strict=True)
        ]
        [metric] = set(self._data.children("search")) - {"level", "rank", "text_weight"}
        return Search(fusions, metric, self._data.array(f"search/{metric}"), Fusion(**self.facts["fusion"]))


def write_vectors(
    job: Job[VectorsFile],
    space: Space,
    fusion: Fusion | BlockFusion | None = None,
    search: Search[Fusion | BlockFusion] | None = None,
) -> Path:
    tree: Tree = {
        **lexicon_tree(space.lexicon),
        "photos": space.photos,
        "vectors": Blocks.of(space.vectors),
        "search": _grid_tree(search) if search and isinstance(fusion, Fusion) else None,
    }
    facts = lexicon_facts(space.lexicon)
    if space.is_ppmi:
        facts["is_ppmi"] = True
    if fusion:
        facts["fusion"] = fusion.record()
    return job.write(tree, facts, learned=space.provenance)


def write_embedded(job: Job[VectorsFile], space: Space, embedder: Record, centre: np.ndarray | None) -> Path:
    tree: Tree = {**lexicon_tree(space.lexicon), "vectors": Blocks.of(space.vectors), "centre": centre}
    return job.write(tree, lexicon_facts(space.lexicon) | {"embedder": embedder})


def _grid_tree(search: Search[Fusion | BlockFusion]) -> Tree:
    grid = [fusion for fusion in search.fusions if isinstance(fusion, Fusion)]
    return {
        "level": [fusion.level for fusion in grid],
        "rank": np.array([_NO_MIXING if fusion.rank == "full" else fusion.rank for fusion in grid]),
        "text_weight": np.array([fusion.text_weight for fusion in grid]),
        search.metric: search.values[[isinstance(fusion, Fusion) for fusion in search.fusions]],
    }
