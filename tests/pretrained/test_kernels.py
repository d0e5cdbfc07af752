import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mmsem.pretrained import gelu
from mmsem.pretrained.attention import attend
from mmsem.runtime.int16 import Int16Layer


@given(st.integers(1, 60), st.integers(1, 70), st.integers(1, 40), st.integers(0, 99))
def test_int16_products_equal_exact_ones_for_any_shape(rows, inputs, outputs, seed):
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, inputs), np.float32) * 10 ** random.uniform(-4, 4, (rows, 1)).astype(np.float32)
    weights, bias = random.standard_normal((outputs, inputs), np.float32), random.standard_normal(outputs, np.float32)
    lengths = np.outer(np.linalg.norm(x, axis=1), np.linalg.norm(weights, axis=1))
    errors = Int16Layer(weights, bias)(x) - (x.astype(float) @ weights.T + bias)
    assert (abs(errors) < 2e-4 * lengths + 1e-6).all()


@pytest.mark.parametrize("inputs", [1, 4096, 65_536])
def test_parallel_rows_do_not_overflow_and_zero_rows_give_the_bias(inputs):
    x = np.array([[1], [-1], [0]], np.float32).repeat(inputs, axis=1)
    result = Int16Layer(x[:1], np.array([0.5]))(x)
    np.testing.assert_allclose(result[:, 0], [inputs + 0.5, -inputs + 0.5, 0.5], rtol=2e-2)  # Each is 62.5, rounded.


def test_a_row_gives_the_same_bits_in_any_batch():
    x, weights = np.random.default_rng(0).standard_normal((2, 50, 33), np.float32)
    layer = Int16Layer(weights, np.zeros(50))
    np.testing.assert_array_equal(layer(x)[17], layer(x[17:18])[0])


@pytest.mark.parametrize(("form", "approximate"), [(gelu.tanh_form, "tanh"), (gelu.erf_form, "none")])
def test_gelu_equals_torchs(form, approximate):
    values = torch.linspace(-40, 40, 100_001).reshape(11, -1).T
    expected = torch.nn.functional.gelu(values, approximate=approximate)
    np.testing.assert_allclose(form(values.numpy()), expected, atol=3e-4)


@given(st.integers(1, 70), st.integers(1, 3), st.integers(1, 40), st.sampled_from([0, 0.1, 3]), st.integers(0, 99))
def test_attention_equals_torchs_for_any_shape(tokens, heads, width, scaling, seed):
    queries, keys, values = np.random.default_rng(seed).standard_normal((3, 2, tokens, heads, width), np.float32)
    by_head = (torch.from_numpy(array).transpose(1, 2) for array in (queries, keys, values))
    expected = torch.nn.functional.scaled_dot_product_attention(*by_head, scale=scaling).transpose(1, 2)
    np.testing.assert_allclose(attend(queries, keys, values, scaling), expected, atol=2e-3 + 1e-2 * scaling)
