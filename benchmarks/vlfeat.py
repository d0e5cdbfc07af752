"""VLFeat's dense SIFT through ctypes, arranged as vl_phow does. The tests' oracle and the benchmarks' peer."""

import ctypes
import ctypes.util
import math

import cv2
import numpy as np

LIBRARY = ctypes.util.find_library("vl")


class _Filter(ctypes.Structure):
    """The leading fields of VlDsiftFilter. Its accessors are inline functions, so the library lacks them."""

    _fields_ = (
        ("geometry", ctypes.c_int * 8),
        ("bins", ctypes.c_int * 5),
        ("flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frames_count", ctypes.c_int),
        ("descriptor_size", ctypes.c_int),
        ("frames", ctypes.POINTER(ctypes.c_double)),
        ("descriptors", ctypes.POINTER(ctypes.c_float)),
    )


def _dsift(channel: np.ndarray, step: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Descriptors times 512, and frames: x, y, scale and contrast."""
    library = ctypes.CDLL(LIBRARY)
    library.vl_dsift_new_basic.restype = ctypes.POINTER(_Filter)
    pointer = library.vl_dsift_new_basic(channel.shape[1], channel.shape[0], step, width)
    state = pointer.contents
    state.flat_window, state.window_size = 1, 1.5
    state.geometry[4] = state.geometry[5] = 3 * (10 - width) // 2  # The lower bounds.
    library.vl_dsift_process(pointer, channel.ctypes.data_as(ctypes.c_void_p))
    descriptors = cv2.convertScaleAbs(
        np.ctypeslib.as_array(state.descriptors, (state.frames_count, 128)), None, 512, -0.499
    )
    frames = np.ctypeslib.as_array(state.frames, (state.frames_count, 4)).copy()
    library.vl_dsift_delete(pointer)
    return descriptors, frames


def phow(rgb: np.ndarray, step: int = 5) -> tuple[np.ndarray, np.ndarray]:
    """(n, 384) uint8 descriptors, and their centres' x and y."""
    hsv = cv2.cvtColor(rgb.astype(np.float32) / np.float32(255), cv2.COLOR_RGB2HSV) / np.array([360, 1, 1], np.float32)
    descriptors, centres = [], []
    for width in (4, 6, 8, 10):
        size = 2 * math.ceil(4 * width / 6) + 1
        blurred = cv2.GaussianBlur(hsv, (size, size), width / 6, borderType=cv2.BORDER_REPLICATE)
        channels = [_dsift(channel, step, width) for channel in cv2.split(blurred)]
        frames = channels[2][1]
        descriptors.append(np.hstack([own for own, _ in channels]))
        descriptors[-1][frames[:, 3] < 0.005] = 0
        centres.append(frames[:, :2])
    return np.concatenate(descriptors), np.concatenate(centres)
