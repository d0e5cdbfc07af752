"""Running a pretrained model's products, which take nearly all its time, in a faster number format.

The kernels are imported only when they are needed, because numba takes a while to start.
"""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from mmsem.runtime import devices

if TYPE_CHECKING:
    from transformers import PreTrainedModel

Forward = Callable[[torch.Tensor], torch.Tensor]
_ATTENTION = "mmsem_int16"  # The name under which transformers knows `_attention`.
_LEAST_TOKENS = 48  # For shorter inputs, rounding and padding cost more than the faster products save.


def set_precision(model: PreTrainedModel, precision: str) -> None:
    if precision == "int16":
        _use_int16_products(model)
        _use_gelu_kernel(model, erf_too=True)
        _use_attention_kernel(model)
    elif precision == "bfloat16":
        _cast_weights(model)
        if model.device.type == "cpu" and not devices.has_matrix_unit():
            # These two are slow in torch's bfloat16, and the kernels round less.
            _use_gelu_kernel(model, erf_too=False)
            _use_attention_kernel(model)


def _cast_weights(model: PreTrainedModel) -> None:
    """Cast once what autocast would cast for every batch.

    Left to autocast, the attention that pools SigLIP's patches would also copy its weights for every patch.
    """
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear | torch.nn.MultiheadAttention):
            layer.to(torch.bfloat16)


def _use_int16_products(model: PreTrainedModel) -> None:
    for layer in model.modules():
        if type(layer) is torch.nn.Linear:
            _replace_forward(layer, _int16_forward(layer))


def _use_gelu_kernel(model: PreTrainedModel, erf_too: bool) -> None:
    from transformers.activations import GELUActivation, GELUTanh, NewGELUActivation

    for layer in model.modules():
        if isinstance(layer, GELUTanh | NewGELUActivation):
            _replace_forward(layer, _tanh_gelu)
        elif erf_too and isinstance(layer, GELUActivation):
            _replace_forward(layer, _erf_gelu)


def _replace_forward(layer: torch.nn.Module, forward: Forward) -> None:
    """The layer itself stays, since some models read its weights."""
    vars(layer)["forward"] = forward


def _use_attention_kernel(model: PreTrainedModel) -> None:
    """A model that does not allow this keeps its own attention."""
    from transformers import AttentionInterface, AttentionMaskInterface

    AttentionInterface.register(_ATTENTION, _attention)
    AttentionMaskInterface.register(_ATTENTION, AttentionMaskInterface()["sdpa"])
    if model._supports_attention_backend and model.config._attn_implementation == "sdpa":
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

    is_causal = options.get("is_causal") or getattr(module, "is_causal", True)
    is_plain = attention_mask is None and not is_causal and options.get("position_bias") is None
    if not is_plain or query.shape != key.shape or key.shape[2] < _LEAST_TOKENS:
        return AttentionInterface()["sdpa"](module, query, key, value, attention_mask, **options)

    from mmsem.pretrained.attention import attend

    scaling = options.get("scaling") or query.shape[3] ** -0.5
    by_token = [tensor.transpose(1, 2) for tensor in (query, key, value)]
    return _through_kernel(functools.partial(attend, scaling=scaling), *by_token), None


def _int16_forward(layer: torch.nn.Linear) -> Forward:
    from mmsem.runtime.int16 import Int16Layer

    bias = np.zeros(layer.out_features) if layer.bias is None else layer.bias.detach().numpy()
    product = Int16Layer(layer.weight.detach().numpy(), bias)

    def forward(inputs: torch.Tensor) -> torch.Tensor:
        outputs = product(inputs.reshape(-1, inputs.shape[-1]).numpy())
        return torch.from_numpy(outputs).reshape(*inputs.shape[:-1], -1)

    return forward


def _tanh_gelu(inputs: torch.Tensor) -> torch.Tensor:
    from mmsem.pretrained import gelu

    return _through_kernel(gelu.tanh_form, inputs)


def _erf_gelu(inputs: torch.Tensor) -> torch.Tensor:
    from mmsem.pretrained import gelu

    return _through_kernel(gelu.erf_form, inputs)


def _through_kernel(kernel: Callable[..., np.ndarray], *tensors: torch.Tensor) -> torch.Tensor:
    """The kernels take float32. The result has the first tensor's format."""
    arrays = [tensor.float().numpy() for tensor in tensors]
    return torch.from_numpy(kernel(*arrays)).to(tensors[0].dtype)
