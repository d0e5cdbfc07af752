"""Where torch runs, and in which number format. torch is imported late, as choosing the CPU does not need it."""

import contextlib
import functools
import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from mmsem.errors import UsageError
from mmsem.runtime import allowance
from mmsem.runtime.execution import Workers, local_workers
from mmsem.runtime.progress import log

if TYPE_CHECKING:
    import torch

# What the drivers of NVIDIA, of AMD and of Windows's Linux make. Looking for them saves seconds of importing torch.
_GPU_DRIVER_FILES = ("/proc/driver/nvidia", "/dev/nvidiactl", "/dev/kfd", "/dev/dxg")


def choose_device(name: str) -> str:
    """The device for `--device`: the GPU if there is one that works, unless the CPU was asked for."""
    if name == "cpu" or (name == "auto" and not _may_have_gpu()):
        return "cpu"
    import torch

    if not torch.cuda.is_available():
        if name == "cuda":
            raise UsageError("--device cuda: torch finds no GPU. Install a CUDA build of torch, or use --device cpu.")
        return "cpu"
    fault = _gpu_fault()
    if fault is None:
        return "cuda"
    if name == "cuda":
        raise UsageError(f"--device cuda: {fault} Install a build of torch for this GPU, or use --device cpu.")
    _warn_once(f"{fault} Using the CPU.")
    return "cpu"


def _may_have_gpu() -> bool:
    return sys.platform == "win32" or any(Path(name).exists() for name in _GPU_DRIVER_FILES)


def _gpu_fault() -> str | None:
    """torch calls a GPU available even if it was built with no kernels for it, so one is tried."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            torch.ones(1, device="cuda").sum().item()
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        return f"torch cannot run on this GPU ({reason})."
    return None


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def choose_precision(name: str, device: str) -> str:
    """bfloat16 only where there are instructions for it: emulated, it is far slower than float32."""
    if name != "auto":
        return name
    return "bfloat16" if _has_bfloat16(device) else "float32"


def choose_inference_precision(name: str, device: str) -> str:
    """For a pretrained model. int16 beats float32 where AVX2 is the newest set of instructions."""
    _start_thread_pool()  # Before the model's tasks run, so that this thread's pool does not inherit their limit.
    if name == "int16" and device != "cpu":
        raise UsageError("--precision int16 is for CPUs. Add --device cpu, or use another precision.")
    if name == "auto" and device == "cpu" and _vector_instructions() == "AVX2":
        return "int16"
    return choose_precision(name, device)


def _has_bfloat16(device: str) -> bool:
    import torch

    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    has_instructions = torch.cpu.get_capabilities().get("avx512_bf16") or has_matrix_unit()
    return bool(has_instructions) and _vector_instructions() != "AVX2"


def has_matrix_unit() -> bool:
    """Whether the CPU has Intel's AMX, which torch uses for products in bfloat16."""
    import torch

    return bool(torch.cpu.get_capabilities().get("amx_bf16"))


def _vector_instructions() -> str:
    """The newest set that torch uses, which ATEN_CPU_CAPABILITY can lower."""
    import torch

    return torch.backends.cpu.get_cpu_capability()


def autocast(device: str, precision: str) -> torch.autocast:
    import torch

    return torch.autocast(device, torch.bfloat16, enabled=precision == "bfloat16")


def torch_workers(device: str) -> contextlib.AbstractContextManager[Workers]:
    """Threads that each run torch on one core. A GPU needs only one.

    torch's own threads meet after every operation, and spin while they wait. If another process holds up one of
    them, all become many times slower. These meet only when a task ends, and sleep while they wait.
    """
    _start_thread_pool()  # Now, so that this thread's pool does not inherit a task's limit.
    return local_workers(1 if device == "cuda" else None, use_one_thread)


def use_one_thread() -> None:
    """For a task that runs beside others: the pool already fills the cores. It binds the calling thread."""
    _use_threads(1)


def use_all_threads() -> None:
    _use_threads(allowance.jobs())


def _use_threads(threads: int) -> None:
    import torch

    _start_thread_pool()  # Started later, it would undo the limit.
    torch.set_num_threads(threads)


def _start_thread_pool() -> None:
    """torch sets up each thread's pool on first use, with the latest size that any thread has set."""
    import torch

    torch.get_num_threads()
