"""Running a pretrained model's linear layers, which take nearly all its time, in a faster number format."""

from collections.abc import Callable

import numpy as np
import torch

Forward = Callable[[torch.Tensor], torch.Tensor]


def set_precision(model: torch.nn.Module, precision: str) -> None:
    for layer in model.modules():
        if precision == "bfloat16" and isinstance(layer, torch.nn.Linear):
            layer.to(torch.bfloat16)  # Cast once what autocast would cast for every batch.
        elif precision == "int16":
            _use_kernel(layer)


def _use_kernel(layer: torch.nn.Module) -> None:
    """Only its `forward` is replaced, since some models read a layer's weights."""
    from transformers.activations import GELUTanh, NewGELUActivation

    if type(layer) is torch.nn.Linear:
        vars(layer)["forward"] = _int16_forward(layer)
    elif isinstance(layer, GELUTanh | NewGELUActivation):
        vars(layer)["forward"] = _gelu_forward


def _int16_forward(layer: torch.nn.Linear) -> Forward:
    from mmsem.pretrained.int16 import Int16Layer

    bias = np.zeros(layer.out_features) if layer.bias is None else layer.bias.detach().numpy()
    product = Int16Layer(layer.weight.detach().numpy(), bias)

    def forward(inputs: torch.Tensor) -> torch.Tensor:
        outputs = product(inputs.reshape(-1, inputs.shape[-1]).numpy())
        return torch.from_numpy(outputs).reshape(*inputs.shape[:-1], -1)

    return forward


def _gelu_forward(inputs: torch.Tensor) -> torch.Tensor:
    from mmsem.pretrained.gelu import gelu

    return torch.from_numpy(gelu(inputs.numpy()))
