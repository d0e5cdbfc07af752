"""One side of a pretrained model, loaded through transformers, which gives a vector for each input."""

import contextlib
import functools
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING

import torch

from mmsem.errors import MmsemError, UsageError, a_few
from mmsem.pretrained.hub import ModelFiles, Side
from mmsem.pretrained.precision import set_precision
from mmsem.runtime import devices

if TYPE_CHECKING:
    from transformers import PreTrainedModel
    from transformers.utils import ModelOutput

Inputs = Mapping[str, torch.Tensor]

_TOWERS = {"photos": "vision_model", "text": "text_model"}
_PROJECTING_METHODS = {"photos": "get_image_features", "text": "get_text_features"}
_PROJECTED_OUTPUTS = ("image_embeds", "text_embeds")  # Of one side of CLIP that was saved alone.
_IDLE_WEIGHTS = {"pooler", "mask_token"}  # Many sound checkpoints lack these, which are then never used.
loading = threading.Lock()  # Tasks that start together must not each load the model.


@dataclass(frozen=True)
class Placement:
    """Which model runs where. It holds no weights, so it can be sent with a task."""

    files: ModelFiles
    side: Side
    device: str
    precision: str

    def network(self) -> Network:
        """Each process loads it once. The key includes the hashes of the files, so a changed model is loaded again."""
        with loading:
            return _network(self)


class Network:
    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._model, self.has_trained_pooler = _read_model(placement.files)
        self.tower = _tower(self._model, placement.side)
        self.is_projected = placement.files.has_both_sides or _is_projecting_tower(placement.files)
        self._model.eval().to(placement.device)
        set_precision(self.tower, placement.precision)

    def projected(self, inputs: Inputs) -> torch.Tensor:
        """The vectors, in the space that photos and texts share. Shape (inputs, width)."""
        method = getattr(self._model, _PROJECTING_METHODS[self._placement.side], self._model)
        with self._running():
            output = method(**self._placed(inputs))
        [name, *_] = [name for name in (*_PROJECTED_OUTPUTS, "pooler_output") if name in output]
        return output[name].float()

    def output(self, inputs: Inputs) -> ModelOutput:
        with self._running():
            return self.tower(**self._placed(inputs))

    def hidden(self, inputs: Inputs, layer: int | None) -> torch.Tensor:
        """What a layer gives, where 0 is the embeddings and -1 the last. With none, the tower's final output."""
        if layer is None:
            return self.output(inputs).last_hidden_state.float()
        with self._running():
            layers = self.tower(**self._placed(inputs), output_hidden_states=True).hidden_states
        if not -len(layers) <= layer < len(layers):
            raise UsageError(f"{self._placement.files.name} has the layers 0 to {len(layers) - 1}. Change --layer.")
        return layers[layer].float()

    def _placed(self, inputs: Inputs) -> Inputs:
        return {name: tensor.to(self._placement.device) for name, tensor in inputs.items()}

    @contextlib.contextmanager
    def _running(self) -> Iterator[None]:
        with torch.inference_mode(), devices.autocast(self._placement.device, self._placement.precision):
            yield


@functools.lru_cache(maxsize=2)  # The two sides of one model.
def _network(placement: Placement) -> Network:
    return Network(placement)


@contextlib.contextmanager
def reading(files: ModelFiles) -> Iterator[ModuleType]:
    """Gives transformers, quietened, and turns its many kinds of errors into a message."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except ImportError as error:
        raise MmsemError(
            f'{files.name} needs another package. For timm models, run: pip install ".[timm]"\n{str(error).strip()}'
        ) from None
    except Exception as error:
        raise MmsemError(f"transformers cannot load {files.name}: {error}") from None


def _read_model(files: ModelFiles) -> tuple[PreTrainedModel, bool]:
    """Also says whether its pooler was trained. transformers fills weights that it does not find at random."""
    with reading(files) as transformers:
        name = files.config()["architectures"][0] if _is_projecting_tower(files) else "AutoModel"
        model, report = getattr(transformers, name).from_pretrained(
            files.folder,
            use_safetensors=True,
            dtype=torch.float32,
            trust_remote_code=False,
            ignore_mismatched_sizes=True,  # So that they are reported below.
            output_loading_info=True,
        )
    unfilled = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"])}
    if model.config.is_encoder_decoder:
        unfilled = {key for key in unfilled if not key.startswith("decoder.")}
    needed = sorted(key for key in unfilled if not _IDLE_WEIGHTS.intersection(key.split(".")))
    if needed:
        raise MmsemError(
            f"The weights of {files.name} do not match its config.json, so its vectors would be random. "
            f"{len(needed)} are missing or have another shape: {a_few(needed)}. Save it with save_pretrained."
        )
    return model, not any("pooler" in key.split(".") for key in unfilled)


def _is_projecting_tower(files: ModelFiles) -> bool:
    """AutoModel would leave out the projection of such a model."""
    return any(name.endswith("WithProjection") for name in files.config().get("architectures") or [])


def _tower(model: PreTrainedModel, side: Side) -> PreTrainedModel:
    """The part that turns this side's input into hidden states."""
    if model.config.is_encoder_decoder and side == "text":
        return model.get_encoder()
    return getattr(model, _TOWERS[side], model)
