"""The descriptors that a codebook is learned from. Their photos are chosen first, without reading any."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np

from mmsem.datasets.photos.inventory import Inventory
from mmsem.datasets.photos.storage import Location, fetched, reading_order
from mmsem.errors import MmsemError
from mmsem.runtime.execution import Workers
from mmsem.runtime.progress import progress
from mmsem.vision.extractors import PHOTOS_PER_BATCH

_DESCRIPTORS_PER_WORD = 200  # More would slow k-means and hardly move a centre.
_DESCRIPTORS_PER_PHOTO = 400  # Neighbouring patches overlap, so more from one photo add little.
_MIN_PHOTOS = 200  # Even a small sample should come from varied photos.
_SEEDS = 2**32


@dataclass(frozen=True)
class SamplePlan:
    hashes: list[str]  # Of the chosen photos.
    locations: list[Location]
    seeds: list[int]  # One for each chosen photo, so that its draw is the same on any worker.
    per_photo: int  # Descriptors to draw from each.


def plan_sample(inventory: Inventory, codebook_size: int, max_descriptors: int, seed: int) -> SamplePlan:
    """Choose at random among the training photos; or among all, if there are none."""
    candidates = inventory.training_hashes() or inventory.usable_hashes()
    descriptors = min(max_descriptors, _DESCRIPTORS_PER_WORD * codebook_size)
    wanted = max(_MIN_PHOTOS, descriptors // _DESCRIPTORS_PER_PHOTO)
    random = np.random.default_rng(seed)
    hashes = [candidates[photo] for photo in random.permutation(len(candidates))[:wanted]]
    seeds = [int(random.integers(_SEEDS)) for _ in hashes]
    location_of = inventory.locations_by_hash()
    return SamplePlan(hashes, [location_of[hash_] for hash_ in hashes], seeds, math.ceil(descriptors / len(hashes)))


def can_keep_codebook(sampled: list[str], inventory: Inventory) -> bool:
    """Whether a codebook from the photos with these hashes still suits: most are present, and none is held out."""
    present = set(inventory.usable_hashes())
    still_present = sum(hash_ in present for hash_ in sampled)
    return 2 * still_present > len(sampled) and inventory.held_out_hashes().isdisjoint(sampled)


def read_sample(plan: SamplePlan, step: int, max_side: int, pool: Workers) -> np.ndarray:
    """(n, 384) uint8 descriptors."""
    from mmsem.vision.visual_words import sample_descriptors

    order = reading_order(plan.locations)
    photos = fetched(plan.locations[index] for index in order)
    seeded = zip(photos, (plan.seeds[index] for index in order), strict=True)
    task = functools.partial(sample_descriptors, per_photo=plan.per_photo, step=step, max_side=max_side)
    batches = itertools.batched(seeded, PHOTOS_PER_BATCH, strict=False)
    samples = itertools.chain.from_iterable(pool.map(task, batches))
    by_index = dict(zip(order, progress(samples, "Sampling patches", len(order)), strict=True))
    # In the plan's order, so that the codebook does not depend on how the photos are stored.
    sample = np.concatenate([by_index[index] for index in range(len(order))])
    if not len(sample):
        raise MmsemError(f"No photo can be used, such as {plan.locations[0]} ({_why_unusable(plan, step, max_side)}).")
    return sample


def _why_unusable(plan: SamplePlan, step: int, max_side: int) -> str:
    from mmsem.vision.decoding import Unreadable
    from mmsem.vision.visual_words import read_patches

    [photo] = fetched(plan.locations[:1])
    try:
        read_patches(photo, step, max_side)
    except Unreadable as reason:
        return str(reason)
    return "the workers could not read it"
