"""Photo features from a pretrained encoder."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from mmsem.datasets.photos.storage import PhotoData
from mmsem.errors import UsageError
from mmsem.matrices import spans
from mmsem.pretrained.hub import ModelFiles
from mmsem.pretrained.network import Inputs, Network, Placement, loading, reading
from mmsem.runtime import devices
from mmsem.vision.decoding import Unreadable, decode
from mmsem.vision.extractors import BY_SHAPE

Processor = Callable[..., Inputs]  # Resizes and normalises a picture as the model expects.

_MAX_SIDE = 1024  # Larger photos are scaled down while decoding; the model's own resizing follows.
_CPU_BATCH = 2  # The activations of a few photos stay in the cache.
_GPU_BATCH = 64
_CLASS_TOKEN_WEIGHTS = ("cls_token", "class_embedding")
_TOKENS = 3  # Hidden states have the axes (photos, tokens, width), or else (photos, channels, height, width).


@dataclass(frozen=True)
class Encoder:
    placement: Placement
    pooling: str  # As in `EncoderExtractor`.
    layer: int | None

    def __call__(self, photos: Sequence[PhotoData]) -> list[np.ndarray | str]:
        """A task: each photo's row, or the reason that it has none. One task decodes while another infers."""
        devices.use_one_thread()
        network = self.placement.network()
        with loading:
            processor = _processor(self.placement.files)
        prepared = [_prepare(photo, processor) for photo in photos]
        rows = iter(self._rows(network, [photo for photo in prepared if not isinstance(photo, str)]))
        return [photo if isinstance(photo, str) else next(rows) for photo in prepared]

    def _rows(self, network: Network, photos: list[Inputs]) -> list[np.ndarray]:
        """A (1, features) row for each photo."""
        rows: list[np.ndarray] = []
        for batch in spans(len(photos), self._batch_size(photos)):
            inputs = {name: torch.cat([photo[name] for photo in photos[batch]]) for name in photos[0]}
            features = self._features(network, _unmasked(inputs, network))
            rows.extend(features.cpu().numpy()[:, None])
        return rows

    def _batch_size(self, photos: list[Inputs]) -> int:
        if len({photo["pixel_values"].shape for photo in photos}) > 1:  # Some processors keep a photo's proportions.
            return 1
        return _CPU_BATCH if self.placement.device == "cpu" else _GPU_BATCH

    def _features(self, network: Network, inputs: Inputs) -> torch.Tensor:
        if self.layer is not None or self.pooling not in ("auto", BY_SHAPE):
            return self._pooled(network.hidden(inputs, self.layer), network)
        if self.pooling == "auto" and network.is_projected:
            return network.projected(inputs)
        output = network.output(inputs)
        hidden = output.last_hidden_state.float()
        if self.pooling == BY_SHAPE and hidden.ndim == _TOKENS:
            return _class_and_mean(hidden, network)
        if network.has_trained_pooler and output.get("pooler_output") is not None:
            return output.pooler_output.flatten(1).float()
        return self._pooled(hidden, network)

    def _pooled(self, hidden: torch.Tensor, network: Network) -> torch.Tensor:
        if hidden.ndim == _TOKENS and _has_class_token(network):
            if self.pooling == "mean":
                return _mean_patch(hidden, network)
            return _class_and_mean(hidden, network) if self.pooling == "class+mean" else hidden[:, 0]
        if self.pooling in ("class", "class+mean"):
            raise UsageError(f"{self.placement.files.name} has no class token. Use --pooling mean or auto.")
        return hidden.mean(dim=1 if hidden.ndim == _TOKENS else (2, 3))


def _has_class_token(network: Network) -> bool:
    return any(name.endswith(_CLASS_TOKEN_WEIGHTS) for name, _ in network.tower.named_parameters())


def _mean_patch(hidden: torch.Tensor, network: Network) -> torch.Tensor:
    """The patches follow the class token and any register tokens."""
    first_patch = 1 + getattr(network.tower.config, "num_register_tokens", 0)
    return hidden[:, first_patch:].mean(dim=1)


def _class_and_mean(hidden: torch.Tensor, network: Network) -> torch.Tensor:
    return torch.cat([hidden[:, 0], _mean_patch(hidden, network)], dim=1)


def _unmasked(inputs: Inputs, network: Network) -> Inputs:
    """ViT-MAE hides most patches and shuffles the rest, by noise. With no share to hide, rising noise does neither."""
    config = network.tower.config
    if config.model_type != "vit_mae":
        return inputs
    config.mask_ratio = 0.0
    noise = torch.arange(network.tower.embeddings.patch_embeddings.num_patches, dtype=torch.float32)
    return {**inputs, "noise": noise.expand(len(inputs["pixel_values"]), -1)}


def _prepare(photo: PhotoData, processor: Processor) -> Inputs | str:
    """The model's inputs for a batch of one, or the reason that there are none."""
    try:
        picture = decode(photo, _MAX_SIDE)
    except Unreadable as reason:
        return str(reason)
    return processor(picture, return_tensors="pt")


@functools.lru_cache(maxsize=1)
def _processor(files: ModelFiles) -> Processor:
    with reading(files) as transformers:
        return transformers.AutoImageProcessor.from_pretrained(files.folder, trust_remote_code=False)
