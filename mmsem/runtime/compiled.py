"""The one way that kernels are compiled: serial, free of the GIL, and cached between runs."""

import functools
from collections.abc import Callable

import numba


def kernel[**P, R](function: Callable[P, R], *, fastmath: bool = False) -> Callable[P, R]:
    """Compile a function. It checks no bounds.

    A cached kernel is not rebuilt when a callee in another file changes, so such a change needs one to its own file.
    """
    njit = functools.partial(numba.njit, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        return njit(cache=True)(function)
    except RuntimeError:  # No cache folder is writable.
        return njit(cache=False)(function)


def float_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A kernel whose float sums may be reordered, so that they vectorise."""
    return kernel(function, fastmath=True)


def inlined[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A small step of a kernel, compiled and cached as part of its caller, which must be in the same file.

    As calls, such steps are slow: each call counts references to its arrays.
    """
    return numba.njit(forceinline=True, error_model="numpy")(function)
