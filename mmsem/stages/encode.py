"""`encode`: photos become features from a pretrained model, or take precomputed ones."""

from pathlib import Path

from mmsem.artifacts.hdf5.writing import Blocks
from mmsem.artifacts.images import ImagesFile, keep_images, write_images
from mmsem.artifacts.job import Job
from mmsem.artifacts.output import Output
from mmsem.artifacts.photo_rows import PhotoRows
from mmsem.datasets.photos.dataset import DatasetOptions, read_dataset
from mmsem.datasets.photos.features import read_features
from mmsem.datasets.photos.inventory import Inventory
from mmsem.matrices import stack
from mmsem.pretrained.hub import locate_model
from mmsem.records import from_record
from mmsem.runtime.execution import workers
from mmsem.settings.api import command
from mmsem.settings.photos import Encode
from mmsem.vision.extractors import EncoderExtractor, PrecomputedExtractor


@command(Encode)
def encode(settings: Encode) -> Path:
    """Returns the path of the images artifact."""
    output = Output(settings.output, ImagesFile, settings, [settings.dataset])
    photos = output.noted(read_dataset(settings.dataset, from_record(DatasetOptions, vars(settings))))
    inventory = Inventory.take(settings.dataset, photos, output.fingerprints)
    if settings.features:
        return _take_precomputed(settings, settings.features, output, inventory.known_by_name())
    return _run_model(settings, output, inventory)


def _run_model(settings: Encode, output: Output[ImagesFile], inventory: Inventory) -> Path:
    inventory.check_skips(settings.max_skipped)
    model = locate_model(settings.model, output.fingerprints.of, "photos", settings.revision)
    job = Job(output, data=[inventory.contents(), model.revision, model.processor], ignoring=["model", "revision"])
    current = job.current()
    if current and isinstance(current.extractor, EncoderExtractor):
        extractor = EncoderExtractor.of(model, current.extractor.precision, settings.pooling, settings.layer)
        return keep_images(job, current, inventory, extractor)
    from mmsem.runtime.devices import choose_device, choose_inference_precision

    output.save_stamps()
    device = choose_device(settings.device)
    precision = choose_inference_precision(settings.precision, device)
    extractor = EncoderExtractor.of(model, precision, settings.pooling, settings.layer)
    rows = PhotoRows(output, extractor)
    with workers(settings.scheduler) as pool:
        inventory = rows.complete(inventory, device, pool)
    inventory.report_skips(settings.max_skipped)
    return write_images(job, inventory, rows.blocks(inventory.usable_hashes()), extractor)


def _take_precomputed(settings: Encode, path: Path, output: Output[ImagesFile], inventory: Inventory) -> Path:
    job = Job(output, data=inventory.contents())
    current = job.current()
    names = [photo.name for photo in inventory.photos]
    if current:
        output.noted(current.reading_of(path) or read_features(path, names))
        return keep_images(job, current, inventory, current.extractor)
    rows = output.noted(read_features(path, names))
    inventory = inventory.with_rows(rows, path)
    inventory.report_skips(settings.max_skipped)
    features = stack([row[None] for row in rows if row is not None])
    extractor = PrecomputedExtractor.of(features.shape[1], settings.model)
    return write_images(job, inventory, Blocks.of(features), extractor)
