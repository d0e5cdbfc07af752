"""Pictures with more than 8 bits to a sample, which seldom say how much of their range they use."""

import numpy as np
from PIL import Image

_WHITE = 255
# What sensors give, then the full signed and unsigned ranges. Cameras store 12 bits in a file of 16 as they are.
_BIT_DEPTHS = (8, 10, 12, 14, 16, 20, 24, 31, 32)
_MAX_OVERSHOOT = 16  # Floats that end below this were meant to run from 0 to 1, and not from 0 to 255.


def eight_bit(values: np.ndarray, white: float | None = None) -> Image.Image:
    """`white` is the value that the file states for it, if any. Black is 0, or the lowest negative value."""
    levels = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    levels -= levels.min(initial=0)
    if white is None:
        white = _float_white(float(levels.max())) if values.dtype.kind == "f" else _integer_white(values)
    scaled = levels * (_WHITE / white)
    return Image.fromarray(scaled.round().clip(0, _WHITE).astype(np.uint8))


def _integer_white(values: np.ndarray) -> int:
    """That of the least depth which holds every value."""
    span = int(values.max()) - min(0, int(values.min()))
    return next(2**bits - 1 for bits in _BIT_DEPTHS if span < 2**bits)


def _float_white(brightest: float) -> float:
    usual_white = 1 if brightest < _MAX_OVERSHOOT else _WHITE
    return max(usual_white, brightest)
