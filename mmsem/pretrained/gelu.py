"""The tanh form of GELU, which torch computes slowly, to the accuracy of the 16-bit products around it."""

import numpy as np

from mmsem.runtime.compiled import float_kernel

_SCALE = np.float32(np.sqrt(2 / np.pi))
_CUBIC = np.float32(0.044715)
# tanh's Padé approximant of order [7/6], highest power first. It errs by under 1e-4, and reaches 1 at the limit.
_NUMERATOR = tuple(map(np.float32, (1, 378, 17_325, 135_135)))
_DENOMINATOR = tuple(map(np.float32, (28, 3150, 62_370, 135_135)))
_LIMIT = np.float32(4.9718)


def gelu(values: np.ndarray) -> np.ndarray:
    """x/2 · (1 + tanh(√(2/π) · (x + 0.044715 x³)))"""
    result = np.empty(values.shape, np.float32)
    _gelu(values.reshape(-1), result.reshape(-1))
    return result


@float_kernel
def _gelu(values: np.ndarray, result: np.ndarray) -> None:
    for index in range(len(values)):
        value = values[index]
        argument = _SCALE * (value + _CUBIC * value * value * value)
        argument = min(max(argument, -_LIMIT), _LIMIT)
        square = argument * argument
        numerator = ((_NUMERATOR[0] * square + _NUMERATOR[1]) * square + _NUMERATOR[2]) * square + _NUMERATOR[3]
        denominator = ((_DENOMINATOR[0] * square + _DENOMINATOR[1]) * square + _DENOMINATOR[2]) * square
        tanh = argument * numerator / (denominator + _DENOMINATOR[3])
        result[index] = np.float32(0.5) * (value + value * tanh)
