"""Self-attention with 16-bit products: softmax(scaling · Q Kᵀ) V, for each head."""

import numpy as np

from mmsem.runtime.compiled import float_kernel, inlined
from mmsem.runtime.int16 import as_panels, as_rows, multiply

_QUERIES_AT_ONCE = 16  # Their scores stay in the first-level cache.
_LEAST_EXPONENT = np.float32(-30)  # A weight below 2 to this power is rounded to zero in any case.
# 2ˣ for x from -1/2 to 1/2, highest power first. It errs by under 1e-4.
_POWER_OF_TWO = tuple(map(np.float32, (0.05517166, 0.24261113, 0.69326099, 0.99992807)))
_MANTISSA_BITS = 23
_EXPONENT_BIAS = 127


def attend(queries: np.ndarray, keys: np.ndarray, values: np.ndarray, scaling: float) -> np.ndarray:
    """All are (batch, tokens, heads, width). Every token sees every other."""
    out = np.empty((*queries.shape[:3], values.shape[3]), np.float32)
    queries, keys, values = map(np.ascontiguousarray, (queries, keys, values))
    _attend(queries, keys, values, np.float32(scaling * np.log2(np.e)), out)
    return out


@float_kernel
def _attend(queries: np.ndarray, keys: np.ndarray, values: np.ndarray, scaling: np.float32, out: np.ndarray) -> None:
    for item in range(len(queries)):
        for head in range(queries.shape[2]):
            own_keys = as_panels(_of_head(keys[item], head))
            own_values = as_panels(_transposed_of_head(values[item], head))
            scores = np.empty((_QUERIES_AT_ONCE, len(own_keys.scales)), np.float32)
            sums = np.empty((_QUERIES_AT_ONCE, len(own_values.scales)), np.float32)
            weights = np.empty((_QUERIES_AT_ONCE, keys.shape[1]), np.float32)
            totals = np.empty(_QUERIES_AT_ONCE, np.float32)
            no_bias = np.zeros(max(scores.shape[1], sums.shape[1]), np.float32)
            for start in range(0, queries.shape[1], _QUERIES_AT_ONCE):
                block = _of_head(queries[item, start : start + _QUERIES_AT_ONCE], head)
                multiply(as_rows(block), own_keys, no_bias, scores)
                _exponentiate(scores, scaling, weights[: len(block)], totals)
                multiply(as_rows(weights[: len(block)]), own_values, no_bias, sums)
                for row in range(len(block)):
                    result = out[item, start + row, head]
                    for column in range(len(result)):
                        result[column] = sums[row, column] / totals[row]


@float_kernel
def _of_head(tokens: np.ndarray, head: int) -> np.ndarray:
    """Shape (tokens, width). numba's own copying does not vectorise."""
    copy = np.empty((len(tokens), tokens.shape[2]), np.float32)
    for token in range(len(tokens)):
        source = tokens[token, head]
        for column in range(len(source)):
            copy[token, column] = source[column]
    return copy


@float_kernel
def _transposed_of_head(tokens: np.ndarray, head: int) -> np.ndarray:
    copy = np.empty((tokens.shape[2], len(tokens)), np.float32)
    for token in range(len(tokens)):
        source = tokens[token, head]
        for column in range(len(source)):
            copy[column, token] = source[column]
    return copy


@float_kernel
def _exponentiate(scores: np.ndarray, scaling: np.float32, weights: np.ndarray, totals: np.ndarray) -> None:
    """weights = 2^(scaling · (score − the row's highest)), and totals = their sum in each row."""
    for row in range(len(weights)):
        highest = _highest(scores[row, : weights.shape[1]])
        total = np.float32(0)
        for column in range(weights.shape[1]):
            weight = _power_of_two(max((scores[row, column] - highest) * scaling, _LEAST_EXPONENT))
            weights[row, column] = weight
            total += weight
        totals[row] = total


@inlined
def _highest(values: np.ndarray) -> np.float32:
    """Only a maximum of integers vectorises. Floats keep their order if a negative one's other bits are flipped."""
    bits = values.view(np.int32)
    highest = np.int32(-(2**31))
    for place in range(len(bits)):
        highest = max(highest, _in_order(bits[place]))
    return _as_float(_in_order(highest))


@inlined
def _in_order(bits: np.int32) -> np.int32:
    return np.int32(bits ^ ((bits >> 31) & 0x7FFF_FFFF))


@inlined
def _power_of_two(exponent: np.float32) -> np.float32:
    """Unlike the library's, it vectorises. The whole part of the exponent is added to the float's own."""
    whole = np.rint(exponent)
    x = exponent - whole
    fraction = ((_POWER_OF_TWO[0] * x + _POWER_OF_TWO[1]) * x + _POWER_OF_TWO[2]) * x + _POWER_OF_TWO[3]
    return fraction * _as_float(np.int32((np.int32(whole) + _EXPONENT_BIAS) << _MANTISSA_BITS))


@inlined
def _as_float(bits: np.int32) -> np.float32:
    return np.int32(bits).view(np.float32)
