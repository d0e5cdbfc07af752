"""`visual-words`: photos become histograms over a learned codebook."""

from pathlib import Path

from mmsem.artifacts.artifact import open_artifact
from mmsem.artifacts.captioner import CaptionerFile
from mmsem.artifacts.features import FeaturesFile
from mmsem.artifacts.images import ImagesFile, keep_images, write_images
from mmsem.artifacts.job import Job
from mmsem.artifacts.mixed import MixedFile
from mmsem.artifacts.output import Output
from mmsem.artifacts.photo_rows import PhotoRows
from mmsem.datasets.photos.dataset import DatasetOptions, read_dataset
from mmsem.datasets.photos.inventory import Inventory
from mmsem.errors import MmsemError
from mmsem.records import from_record
from mmsem.runtime.execution import Workers, workers
from mmsem.runtime.progress import log
from mmsem.settings.api import command
from mmsem.settings.photos import VisualWords
from mmsem.vision.extractors import VisualWordsExtractor
from mmsem.vision.sampling import SamplePlan, can_keep_codebook, plan_sample, read_sample


@command(VisualWords)
def visual_words(settings: VisualWords) -> Path:
    """Returns the path of the images artifact."""
    donor = _open_donor(settings.codebook) if settings.codebook else None
    output = Output(settings.output, ImagesFile, settings, [settings.dataset])
    photos = output.noted(read_dataset(settings.dataset, from_record(DatasetOptions, vars(settings))))
    inventory = Inventory.take(settings.dataset, photos, output.fingerprints)
    inventory.check_skips(settings.max_skipped)

    plan = plan_sample(inventory, settings.size, settings.sample, settings.seed)
    kept = None if donor else _with_codebook_to_keep(output, inventory)
    codebook_photos = kept.codebook_photos() if kept else plan.hashes
    job = Job(output, [donor] if donor else [], data=inventory.contents(), choices=codebook_photos)
    current = job.current()
    if current:
        return keep_images(job, current, inventory, current.extractor)

    output.save_stamps()
    if kept:
        log.info("Most of its photos are still here, so the codebook is kept. --force learns a new one.")
    source = donor or kept
    if not source and not inventory.training_hashes():
        log.warning(
            "%s has no training photos, so the codebook is learned from held-out ones. "
            "To keep them unseen, take the training photos' codebook with --codebook.",
            settings.dataset,
        )
    with workers(settings.scheduler) as pool:
        extractor = source.extractor if source else _learn(job, plan, settings, pool)
        rows = PhotoRows(output, extractor)
        inventory = rows.complete(inventory, settings.device, pool)
    inventory.report_skips(settings.max_skipped)
    features = rows.blocks(inventory.usable_hashes())
    return write_images(job, inventory, features, extractor, None if donor else codebook_photos)


def _open_donor(path: Path) -> FeaturesFile:
    donor = open_artifact(path, ImagesFile, CaptionerFile, MixedFile)
    if "extractor" not in donor.facts or not isinstance(donor.extractor, VisualWordsExtractor):
        raise MmsemError(f"{path} has no codebook. Give an artifact written by `mmsem visual-words`.")
    return donor


def _with_codebook_to_keep(output: Output[ImagesFile], inventory: Inventory) -> ImagesFile | None:
    """The earlier output, if only its photos have changed, and not too many of them."""
    previous = output.previous
    if previous is None or previous.settings != output.settings.recorded():
        return None
    return previous if can_keep_codebook(previous.codebook_photos(), inventory) else None


def _learn(job: Job[ImagesFile], plan: SamplePlan, settings: VisualWords, pool: Workers) -> VisualWordsExtractor:
    """With a new codebook, or the one that an interrupted run had learned."""
    from mmsem.runtime.devices import choose_device
    from mmsem.vision.codebook import learn_codebook

    device = choose_device(settings.device)
    learned = job.checkpoints.load("codebook")
    if learned is None:
        sample = read_sample(plan, settings.step, settings.max_side, pool)
        learned = {"codebook": learn_codebook(sample, settings.size, settings.iterations, settings.seed, device)}
        job.checkpoints.save("codebook", learned)
    return VisualWordsExtractor(learned["codebook"], settings.grid, settings.step, settings.max_side)
