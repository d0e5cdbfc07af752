"""The two forms of GELU, which torch computes slowly, to the accuracy of the 16-bit products around it."""

import numpy as np

from mmsem.runtime.compiled import float_kernel

# Both are x/2 · (1 + tanh(a x + b x³ + c x⁵)). These are a, b and c. With the second, that is x Φ(x) to within 3e-5.
_TANH_FORM = (np.sqrt(2 / np.pi), 0.044715 * np.sqrt(2 / np.pi), 0)
_ERF_FORM = (0.797507884, 0.0370056460, -0.000351516790)
_LARGEST_SQUARE = np.float32(36)  # tanh is at its limit by then, and a negative c must not bring it back.
# tanh's Padé approximant of order [7/6], highest power first. It errs by under 1e-4, and reaches 1 at the limit.
_NUMERATOR = tuple(map(np.float32, (1, 378, 17_325, 135_135)))
_DENOMINATOR = tuple(map(np.float32, (28, 3150, 62_370, 135_135)))
_LIMIT = np.float32(4.9718)


def tanh_form(values: np.ndarray) -> np.ndarray:
    return _applied(values, _TANH_FORM)


def erf_form(values: np.ndarray) -> np.ndarray:
    return _applied(values, _ERF_FORM)


def _applied(values: np.ndarray, form: tuple[float, float, float]) -> np.ndarray:
    result = np.empty(values.shape, np.float32)
    a, b, c = map(np.float32, form)
    _gelu(values.reshape(-1), a, b, c, result.reshape(-1))
    return result


@float_kernel
def _gelu(values: np.ndarray, a: np.float32, b: np.float32, c: np.float32, result: np.ndarray) -> None:
    for index in range(len(values)):
        value = values[index]
        square = min(value * value, _LARGEST_SQUARE)
        argument = value * (a + square * (b + square * c))
        argument = min(max(argument, -_LIMIT), _LIMIT)
        square = argument * argument
        numerator = ((_NUMERATOR[0] * square + _NUMERATOR[1]) * square + _NUMERATOR[2]) * square + _NUMERATOR[3]
        denominator = ((_DENOMINATOR[0] * square + _DENOMINATOR[1]) * square + _DENOMINATOR[2]) * square
        tanh = argument * numerator / (denominator + _DENOMINATOR[3])
        result[index] = np.float32(0.5) * (value + value * tanh)
