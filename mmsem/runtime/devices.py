"""Where torch runs, and in which number format."""

import torch

from mmsem.errors import UsageError
from mmsem.runtime import allowance


def choose_device(name: str) -> str:
    """The device for `--device`: the GPU if there is one, unless the CPU was asked for."""
    _start_thread_pool()  # Now, so that this thread's pool does not inherit a task's limit.
    if name == "cpu":
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        raise UsageError("--device cuda: torch finds no GPU. Install a CUDA build of torch, or use --device cpu.")
    return "cpu"


def choose_precision(name: str, device: str) -> str:
    """bfloat16 only where there are instructions for it: emulated, it is far slower than float32."""
    if name != "auto":
        return name
    return "bfloat16" if _has_bfloat16(device) else "float32"


def choose_inference_precision(name: str, device: str) -> str:
    """For a pretrained model. int16 beats float32 where AVX2 is the newest set of instructions."""
    if name == "int16" and device != "cpu":
        raise UsageError("--precision int16 is for CPUs. Add --device cpu, or use another precision.")
    has_only_avx2 = device == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"
    if name == "auto" and has_only_avx2:
        return "int16"
    return choose_precision(name, device)


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return cpu_has("avx512_bf16") or cpu_has("amx_bf16")


def cpu_has(instructions: str) -> bool:
    return bool(torch.cpu.get_capabilities().get(instructions))


def autocast(device: str, precision: str) -> torch.autocast:
    return torch.autocast(device, torch.bfloat16, enabled=precision == "bfloat16")


def use_one_thread() -> None:
    """For a task that runs beside others: the pool already fills the cores. It binds the calling thread."""
    _start_thread_pool()  # Started later, it would undo the limit.
    torch.set_num_threads(1)


def use_all_threads() -> None:
    torch.set_num_threads(allowance.jobs())


def _start_thread_pool() -> None:
    """torch sets up each thread's pool on first use, with the latest size that any thread has set."""
    torch.get_num_threads()
