"""The scores of the captioners. Their cases are run from results.py."""

import csv
import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import mmsem as api
from benchmarks import inputs, pretrained
from benchmarks.measure import mmsem, row
from benchmarks.stages import evaluate, stage
from mmsem.artifacts.captioner import CaptionerFile
from mmsem.evaluation.caption_metrics import Comparison
from mmsem.mlbl.captions import tokenize_captions
from mmsem.mlbl.novelty import likenesses

_METRICS = ("perplexity", "bleu1", "bleu4", "sampled_bleu1", "sampled_bleu3", "cider", "image_r1", "text_r1")
_FEW_PHOTOS = 300
_FEW_DEV_PHOTOS = 150
SONG_MODELS = {
    "LBL": "--model lbl",
    "MLBL-B": "",
    "MLBL-F": "--model f",
    "MLBL-KN": "--labels kneser-ney",
    "MLBL-Skip": "--labels skip-gram",
}
_PEOPLE = [
    *("man", "men", "woman", "women", "person", "people", "boy", "boys", "girl", "girls", "child", "children"),
    *("kid", "kids", "baby", "babies", "toddler", "guy", "guys", "lady", "ladies", "someone", "couple", "crowd"),
    *("family", "player", "players", "skier", "skiers", "snowboarder", "surfer", "surfers", "skateboarder"),
    *("rider", "biker", "cyclist", "climber", "hiker", "batter", "worker", "workers", "chef"),
]
_DOGS = ["dog", "dogs", "puppy", "puppies"]


def _images(setup: Namespace, config: str) -> Path:
    return pretrained.flickr(setup) if config == "pretrained" else inputs.encoded(setup)


def _captioner(setup: Namespace, config: str) -> Path:
    return stage(config, "train-mlbl", _images(setup, config), setup.work.parent / config / "captioner.h5")


def captioners(setup: Namespace) -> Iterator[str]:
    for config in ("best", "pretrained"):
        for split in ("dev", "test"):
            options = ("--images", _images(setup, config), f"--split {split} --format markdown")
            yield mmsem("evaluate", _captioner(setup, config), *options).result


def coco(setup: Namespace) -> Iterator[str]:
    """Photos of another world than the training photos'."""
    yield row("Config", "Invents a person or dog", "CIDEr", "Marked, COCO", "Marked, Flickr8k", "AUC")
    for config in ("best", "pretrained"):
        model = _captioner(setup, config)
        path = stage(config, "encode", setup.data / "coco", setup.work / f"coco-{config}.h5")
        photos = api.load_images(path)
        records = json.loads(mmsem("caption", model, path, "--json").result)
        written = [record["caption"].split() for record in records]
        references = tokenize_captions(photos.captions)
        invented = np.mean([_invents(*pair) for pair in zip(written, references, strict=True)])
        cider = Comparison(written, references).cider().mean()

        flickr = api.load_images(_images(setup, config))
        familiar = flickr.features[np.array(flickr.splits) == "test"]
        captioner = CaptionerFile.open(model).captioner("cpu", guided=False)
        marked = [np.mean([record["unfamiliar"] for record in records]), captioner.are_unfamiliar(familiar).mean()]
        both = captioner.trained.standardiser(np.concatenate([familiar, photos.features]))
        separation = roc_auc_score(np.arange(len(both)) < len(familiar), likenesses(both, captioner.trained.bank))
        yield row(config, *(f"{value:.3f}" for value in (invented, cider, *marked, separation)))


def _invents(caption: list[str], references: list[list[str]]) -> bool:
    told = {word for reference in references for word in reference}
    return any(not set(caption).isdisjoint(kind) and told.isdisjoint(kind) for kind in (_PEOPLE, _DOGS))


def few_photos(setup: Namespace) -> Iterator[str]:
    """A data set as small as most users', scored on the whole development split."""
    photos = api.load_images(inputs.encoded(setup))
    splits = np.array(photos.splits)
    training = np.flatnonzero(splits == "train")
    chosen = [*training[:: len(training) // _FEW_PHOTOS], *np.flatnonzero(splits == "dev")[:_FEW_DEV_PHOTOS]]
    manifest = setup.work / "few.csv"
    with manifest.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "caption", "split"])
        for photo in chosen:
            table.writerows([photos.paths[photo], caption, splits[photo]] for caption in photos.captions[photo])
    for config in ("best", "pretrained"):
        few = stage(config, "encode", manifest, setup.work / f"few-{config}.h5")
        model = stage(config, "train-mlbl", few, setup.work / f"few-{config}-captioner.h5")
        records = evaluate(model, "--images", _images(setup, config), "--split dev --tasks captions")
        scores = {record["metric"]: record["value"] for record in records if not record.get("baseline")}
        yield row(config, f"BLEU-4 {scores['bleu4']:.3f}", f"CIDEr {scores['cider']:.3f}")


def song(setup: Namespace) -> Iterator[str]:
    images = inputs.encoded(setup)
    for share in (0.1, 1):
        yield row(f"Share {share}", *_METRICS)
        for name, options in SONG_MODELS.items():
            yield song_row(setup, name, images, options, share)


def song_row(setup: Namespace, name: str, images: Path, options: str, share: float, seeds: int = 3) -> str:
    """The mean and standard deviation of each score."""
    runs = []
    for seed in range(seeds):
        stem = setup.work / f"{name}-{share}-{seed}"
        varied = f"{options} --train-share {share} --seed {seed}"
        model = stage("song2016", "train-mlbl", images, varied, Path(f"{stem}.h5"))
        records = evaluate(model, "--images", images, "--config song2016 --resamples 0 -o", Path(f"{stem}-scores.h5"))
        runs.append({record["metric"]: record["value"] for record in records if not record.get("baseline")})
    return row(name, *(_spread([run[metric] for run in runs if metric in run]) for metric in _METRICS))


def _spread(values: list[float]) -> str:
    if not values:
        return ""
    digits = 1 if values[0] > 5 else 3
    return f"{np.mean(values):.{digits}f}" + (f" ± {np.std(values, ddof=1):.{digits}f}" if len(values) > 1 else "")


CASES = [captioners, coco, few_photos, song]
