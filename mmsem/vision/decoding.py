"""A photo file becomes the RGB picture that a person would see."""

import os
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from mmsem.errors import MmsemError

MAX_PIXELS = 250_000_000
MAX_ASPECT = 100
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below what phones take.
_FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF", "PPM")


class Unreadable(MmsemError):
    """A photo that is skipped. The message is the reason."""


def decode(path: Path, max_side: int) -> Image.Image:
    """Upright, on white if transparent, and scaled down to at most `max_side` pixels."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise Unreadable("missing")
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if max(file.size) > MAX_ASPECT * min(file.size):
                raise Unreadable(f"over {MAX_ASPECT} times as long as it is wide")
            shrink = max(1, max(file.size) / max_side)
            file.draft(None, (round(file.width / shrink), round(file.height / shrink)))
            picture = _rgb(ImageOps.exif_transpose(file))
    except Image.DecompressionBombError:
        raise Unreadable(f"past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        raise Unreadable("not a JPEG, PNG, WebP, BMP, GIF, TIFF, AVIF or PPM picture") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise Unreadable(f"truncated or damaged: {error}") from None
    picture.thumbnail((max_side, max_side), Image.Resampling.BILINEAR)
    return picture


def _rgb(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith(("I", "F")):  # Pillow would clip 16-bit values at 255.
        values = np.nan_to_num(np.asarray(picture, np.float32))
        white = 65535 if picture.mode.startswith("I") else 1 if values.max() <= 1 else max(255, values.max())
        picture = Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
