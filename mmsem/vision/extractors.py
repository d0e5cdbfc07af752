"""The ways in which a photo becomes a row of features.

Each extractor describes itself in a record that artifacts store, and is rebuilt from that record to give new photos
comparable features. Only `task` imports the code that does the work, so the rest costs no start-up time.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import xxhash

from mmsem.datasets.photos.storage import Location, PhotoData, fetched, reading_order
from mmsem.errors import MmsemError, some
from mmsem.matrices import Matrix, stack
from mmsem.pretrained.hub import ModelFiles, Side, locate_model
from mmsem.records import Record
from mmsem.runtime.execution import Workers, workers
from mmsem.runtime.hashing import Fingerprints, digest
from mmsem.runtime.progress import log, progress

# Gives each photo a one-row matrix, or the reason for skipping it. It can be pickled, to run on another machine.
PhotoTask = Callable[[Sequence[PhotoData]], list[Matrix | str]]

PHOTOS_PER_BATCH = 16  # Enough to repay sending a task, and little to lose in a kill.
_BATCHES_PER_WORKER = 8  # With few photos, smaller batches keep every worker busy to the end.

# The pooling of a description that records none. Any model with tokens gave its first token beside the mean of
# the others, and any other model its pooled output.
BY_SHAPE = "by-shape"
_CLASS_AND_MEAN_MODELS = {"dinov2", "dinov2_with_registers"}  # Their own classifiers take both.
_CONVOLUTIONAL_MODELS = {"bit", "convnext", "convnextv2", "efficientnet", "mobilenet_v2", "regnet", "resnet"}
_MASKING_MODEL = "vit_mae"
_MAKE_AGAIN = "Run `mmsem encode` again, and then the stages that follow it."


@dataclass(frozen=True, eq=False)
class VisualWordsExtractor:
    """Histograms of dense SIFT descriptors over a codebook, in each cell of a grid."""

    codebook: np.ndarray  # (visual words, 384) uint8.
    grid: int
    step: int
    max_side: int

    @property
    def identity(self) -> str:
        """Equal for comparable features."""
        return digest(self._geometry(), xxhash.xxh3_128_hexdigest(self.codebook.tobytes()))

    @property
    def rows_key(self) -> str:
        """Equal where a photo's stored row can be used again."""
        return self.identity

    def describe(self) -> Record:
        """All but the codebook, which is stored as an array."""
        return {"type": "visual-words", **self._geometry(), "identity": self.identity}

    def remedy(self, source_name: str) -> str:
        """The command that makes features which match those behind another artifact."""
        return f"mmsem visual-words --codebook {source_name}"

    def task(self, device: str) -> PhotoTask:
        from mmsem.runtime.devices import choose_device
        from mmsem.vision.assignment import Assigner
        from mmsem.vision.visual_words import Histograms

        device = choose_device(device)
        return Histograms(Assigner(self.codebook), self.grid, self.step, self.max_side, device)

    def _geometry(self) -> dict[str, int]:
        return {"grid": self.grid, "step": self.step, "max_side": self.max_side}


@dataclass(frozen=True)
class EncoderExtractor:
    """The output of a pretrained image model."""

    model: str  # A Hugging Face name, or a folder.
    revision: str
    processor: str | None  # As in `ModelFiles`; None if the description does not record it.
    precision: str
    identity: str  # Equal for comparable features. Precision changes only their rounding.
    pooling: str = BY_SHAPE  # Or a value of --pooling.
    layer: int | None = None
    commit: str | None = None
    is_image_text: bool = False  # Whether the model's text side gives vectors that are comparable with these.
    files: ModelFiles | None = None  # None if rebuilt from a description.

    @classmethod
    def of(cls, files: ModelFiles, precision: str, pooling: str = "auto", layer: int | None = None) -> Self:
        model_type = files.config().get("model_type")
        if pooling == "auto" and model_type in _CLASS_AND_MEAN_MODELS:
            pooling = "class+mean"
        parts: list[object] = [files.revision, files.processor] if files.processor else [files.revision]
        if layer is not None or not _equals_pooling_by_shape(model_type, pooling):
            parts += [pooling, layer]
        return cls(
            model=files.name,
            revision=files.revision,
            processor=files.processor,
            precision=precision,
            identity=digest(*parts),
            pooling=pooling,
            layer=layer,
            commit=files.commit,
            is_image_text=files.has_both_sides and pooling == "auto" and layer is None,
            files=files,
        )

    @property
    def rows_key(self) -> str:
        """Equal where a photo's stored row can be used again, wherever the model's folder is."""
        return digest(self.identity, self.precision)

    def describe(self) -> Record:
        description = {
            "type": "encoder",
            "model": self.model,
            "commit": self.commit,
            "revision": self.revision,
            "processor": self.processor,
            "pooling": None if self.pooling == BY_SHAPE else self.pooling,
            "layer": self.layer,
            "image_text": self.is_image_text or None,
            "precision": self.precision,
            "identity": self.identity,
        }
        return {name: value for name, value in description.items() if value is not None}

    def remedy(self, source_name: str) -> str:
        """The command that makes features which match those behind another artifact."""
        options = {"model": self.model, "revision": self.commit, "layer": self.layer}
        if self.pooling not in ("auto", BY_SHAPE):
            options["pooling"] = self.pooling
        given = " ".join(f"--{name} {value}" for name, value in options.items() if value is not None)
        return f"mmsem encode {given}"

    def task(self, device: str) -> PhotoTask:
        """A rebuilt encoder may be on other hardware, so it takes the precision that is fast there."""
        from mmsem.pretrained.network import Placement
        from mmsem.runtime.devices import choose_device, choose_inference_precision
        from mmsem.vision.encoder import Encoder

        device = choose_device(device)
        precision = choose_inference_precision(self.precision if self.files else "auto", device)
        files = self.located("photos")
        if self.pooling == BY_SHAPE and files.config().get("model_type") == _MASKING_MODEL:
            raise MmsemError(f"An earlier mmsem masked the photos at random for {self.model}. {_MAKE_AGAIN}")
        return Encoder(Placement(files, "photos", device, precision), self.pooling, self.layer)

    def located(self, side: Side) -> ModelFiles:
        """The files that made the features."""
        if self.files and side == "photos":
            return self.files
        files = locate_model(self.model, Fingerprints().of, side, self.commit)
        processor_changed = self.processor is not None and files.processor != self.processor
        if files.revision != self.revision or processor_changed:
            raise MmsemError(f"The encoder {self.model} has changed since it gave these features. {_MAKE_AGAIN}")
        return files


def _equals_pooling_by_shape(model_type: str | None, pooling: str) -> bool:
    """Whether the last layer then gives the features that it gave before the pooling was recorded."""
    if pooling == "class+mean":
        return model_type != _MASKING_MODEL
    return pooling == "auto" and model_type in _CONVOLUTIONAL_MODELS


@dataclass(frozen=True)
class PrecomputedExtractor:
    """Features that another program made. mmsem cannot make more of them."""

    identity: str

    @classmethod
    def of(cls, width: int, model: str) -> PrecomputedExtractor:
        """Nothing but the width and the name that the user gives can tell two sources of features apart."""
        return cls(digest(width, model))

    @property
    def rows_key(self) -> str:
        """It says nothing of the file's values, so rows must be read again and never taken from a cache."""
        return self.identity

    def describe(self) -> Record:
        return {"type": "precomputed", "identity": self.identity}

    def remedy(self, source_name: str) -> str:
        """The command that makes features which match those behind another artifact."""
        return "mmsem encode --features, from the same network"

    def task(self, device: str) -> PhotoTask:
        raise MmsemError(
            "The model was made from precomputed features. Give it an artifact from `mmsem encode --features`."
        )


Extractor = VisualWordsExtractor | EncoderExtractor | PrecomputedExtractor


def rebuild_extractor(description: Record, codebook: np.ndarray | None) -> Extractor:
    """The extractor that gave this description. Only visual words need the codebook. No file is read."""
    kind = description["type"]
    if kind == "visual-words":
        if codebook is None:
            raise MmsemError("The artifact has visual words but no codebook. Run `mmsem visual-words` again.")
        return VisualWordsExtractor(codebook, description["grid"], description["step"], description["max_side"])
    if kind == "encoder":
        return EncoderExtractor(
            model=description["model"],
            revision=description["revision"],
            processor=description.get("processor"),
            precision=description["precision"],
            identity=description["identity"],
            pooling=description.get("pooling", BY_SHAPE),
            layer=description.get("layer"),
            commit=description.get("commit"),
            is_image_text=description.get("image_text", False),
        )
    if kind == "precomputed":
        return PrecomputedExtractor(description["identity"])
    raise MmsemError(f"The artifact has features of the unknown type '{kind}'. A newer mmsem may read them.")


def extract_each(task: PhotoTask, locations: Sequence[Location], pool: Workers) -> Iterator[tuple[int, Matrix | str]]:
    """Each photo's index, with its row or the reason for skipping it. They come in the order that they are stored."""
    order = reading_order(locations)
    photos = fetched(locations[index] for index in order)
    even_size = len(order) // (_BATCHES_PER_WORKER * pool.width()) + 1
    batches = itertools.batched(photos, min(PHOTOS_PER_BATCH, even_size), strict=False)
    results = itertools.chain.from_iterable(pool.map(task, batches))
    return zip(order, progress(results, "Photos", len(order)), strict=True)


def extract_features(extractor: Extractor, locations: Sequence[Location], device: str) -> tuple[list[str], Matrix]:
    """The names of the photos that can be used, and a row for each. A warning names the others."""
    task = extractor.task(device)
    with workers() as pool:
        by_index = dict(extract_each(task, locations, pool))
    results = {str(location): by_index[index] for index, location in enumerate(locations)}
    rows = {name: result for name, result in results.items() if not isinstance(result, str)}
    skipped = [f"{name} ({result})" for name, result in results.items() if isinstance(result, str)]
    if not rows:
        raise MmsemError(f"No photo can be used: {some(skipped) or 'none was found'}.")
    if skipped:
        log.warning("Skipped %d photos: %s.", len(skipped), some(skipped))
    return list(rows), stack(list(rows.values()))
