"""Running a pretrained model's products, which take nearly all its time, in a faster number format."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

if TYPE_CHECKING:
    from transformers import PreTrainedModel

Forward = Callable[[torch.Tensor], torch.Tensor]
_ATTENTION = "mmsem_int16"  # The name under which transformers knows `_attention`.
_LEAST_TOKENS = 48  # For shorter inputs, rounding and padding cost more than the faster products save.


def set_precision(model: "PreTrainedModel", precision: str) -> None:
    for layer in model.modules():
        if precision == "bfloat16" and isinstance(layer, torch.nn.Linear):
            layer.to(torch.bfloat16)  # Cast once what autocast would cast for every batch.
        elif precision == "int16":
            _use_kernel(layer)
    if precision == "int16" and model.config._attn_implementation == "sdpa":
        _use_attention_kernel(model)


def _use_kernel(layer: torch.nn.Module) -> None:
    """Only its `forward` is replaced, since some models read a layer's weights."""
    from transformers.activations import GELUActivation, GELUTanh, NewGELUActivation

    from mmsem.pretrained import gelu

    if type(layer) is torch.nn.Linear:
        vars(layer)["forward"] = _int16_forward(layer)
    elif isinstance(layer, GELUTanh | NewGELUActivation):
        vars(layer)["forward"] = _on_tensors(gelu.tanh_form)
    elif isinstance(layer, GELUActivation):
        vars(layer)["forward"] = _on_tensors(gelu.erf_form)


def _use_attention_kernel(model: "PreTrainedModel") -> None:
    """A model that does not allow this keeps its own attention."""
    from transformers import AttentionInterface, AttentionMaskInterface

    AttentionInterface.register(_ATTENTION, _attention)
    AttentionMaskInterface.register(_ATTENTION, AttentionMaskInterface()["sdpa"])
    if model._supports_attention_backend:
        model.set_attn_implementation(_ATTENTION)


def _attention(
    module: torch.nn.Module,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **options: Any,
) -> tuple[torch.Tensor, None]:
    """The tensors are (batch, heads, tokens, width). Any but plain attention over all tokens is left to torch."""
    from transformers import AttentionInterface

    from mmsem.pretrained.attention import attend

    is_causal = options.get("is_causal") or getattr(module, "is_causal", True)
    is_plain = attention_mask is None and not is_causal and options.get("position_bias") is None
    if not is_plain or query.shape != key.shape or key.shape[2] < _LEAST_TOKENS:
        return AttentionInterface()["sdpa"](module, query, key, value, attention_mask, **options)
    scaling = options.get("scaling") or query.shape[3] ** -0.5
    queries, keys, values = (tensor.transpose(1, 2).numpy() for tensor in (query, key, value))
    return torch.from_numpy(attend(queries, keys, values, scaling)), None


def _int16_forward(layer: torch.nn.Linear) -> Forward:
    from mmsem.runtime.int16 import Int16Layer

    bias = np.zeros(layer.out_features) if layer.bias is None else layer.bias.detach().numpy()
    product = Int16Layer(layer.weight.detach().numpy(), bias)

    def forward(inputs: torch.Tensor) -> torch.Tensor:
        outputs = product(inputs.reshape(-1, inputs.shape[-1]).numpy())
        return torch.from_numpy(outputs).reshape(*inputs.shape[:-1], -1)

    return forward


def _on_tensors(function: Callable[[np.ndarray], np.ndarray]) -> Forward:
    return lambda inputs: torch.from_numpy(function(inputs.numpy()))
