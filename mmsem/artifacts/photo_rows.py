"""The cache of photo rows. A row is keyed on its photo's contents and its extractor, and computed once.

The same keys serve to resume after a kill, and to process only new or changed photos.
"""

from collections.abc import Iterator

from mmsem.artifacts.images import ImagesFile
from mmsem.artifacts.output import Output
from mmsem.artifacts.row_cache import RowCache
from mmsem.datasets.photos.inventory import Inventory
from mmsem.matrices import Matrix
from mmsem.runtime.execution import Workers
from mmsem.runtime.progress import log
from mmsem.vision.extractors import Extractor, extract_each


class PhotoRows(RowCache):
    def __init__(self, output: Output[ImagesFile], extractor: Extractor) -> None:
        """It starts with the rows that an earlier output and an interrupted run have for this extractor."""
        super().__init__(output.checkpoints, extractor.rows_key)
        self._extractor = extractor
        previous = output.previous
        if previous and previous.extractor.rows_key == extractor.rows_key:
            self.add(previous.hashes, previous.features)

    def complete(self, inventory: Inventory, device: str, pool: Workers) -> Inventory:
        """Compute the rows that are lacking. Returns the inventory, knowing which photos could not be used."""
        locations = inventory.locations_by_hash()
        lacking = [hash_ for hash_ in locations if hash_ not in self]
        log.info("%d photos to process; %d are done already.", len(lacking), len(locations) - len(lacking))
        results = extract_each(self._extractor.task(device), [locations[hash_] for hash_ in lacking], pool)
        reasons = {}

        def usable_rows() -> Iterator[tuple[str, Matrix]]:
            for index, result in results:
                if isinstance(result, str):
                    reasons[lacking[index]] = result
                else:
                    yield lacking[index], result

        self.collect(usable_rows())
        return inventory.skipping(reasons)
