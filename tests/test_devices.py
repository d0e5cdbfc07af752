import subprocess
import sys

import pytest
import torch

from mmsem import UsageError
from mmsem.runtime import devices


@pytest.fixture
def gpu_without_kernels(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nCompile with ...")

    monkeypatch.setattr(devices, "_may_have_gpu", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)


def test_auto_passes_over_a_gpu_that_torch_has_no_kernels_for(gpu_without_kernels, caplog):
    assert devices.choose_device("auto") == "cpu"
    assert "no kernel image" in caplog.text
    with pytest.raises(UsageError, match=r"no kernel image.*--device cpu"):
        devices.choose_device("cuda")


@pytest.mark.parametrize(
    ("instructions", "training", "inference"), [("AVX2", "float32", "int16"), ("AVX512", "bfloat16", "bfloat16")]
)
def test_the_precision_obeys_the_limit_on_torchs_instructions(monkeypatch, instructions, training, inference):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": True})
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: instructions)
    assert devices.choose_precision("auto", "cpu") == training
    assert devices.choose_inference_precision("auto", "cpu") == inference


def test_encoding_leaves_the_caller_its_torch_threads(few_photos, encoder, here):
    program = "import sys, mmsem, torch; mmsem.encode(sys.argv[1], 'a.h5', model=sys.argv[2], jobs=2)"
    command = [sys.executable, "-c", f"{program}; print(torch.get_num_threads())", few_photos, encoder]
    untouched = [sys.executable, "-c", "import torch; print(torch.get_num_threads())"]
    assert int(subprocess.check_output(command)) >= min(2, int(subprocess.check_output(untouched)))
