"""A photo's bytes become the RGB picture that a person would see."""

import contextlib
import io
import os
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageFile

from mmsem.datasets.photos.storage import PhotoData, photo_bytes
from mmsem.errors import MmsemError
from mmsem.vision.depth import eight_bit
from mmsem.vision.metadata import upright, without_metadata

MAX_PIXELS = 250_000_000  # Above what phones take, which Pillow's own limit is not.
MAX_ASPECT = 100  # An encoder scales the short side up to its own size, which would make a thin strip huge.
# Another program draws EPS and WMF, and IPTC may wrap either. Pillow has no decoder for the rest.
_REFUSED_FORMATS = {"EPS", "WMF", "IPTC", "BUFR", "GRIB", "HDF5", "MPEG"}
_HEIC_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")
_HEIC_BRAND_OFFSET = 4
_WHITE_16_BIT = 65535
_UNSIGNED = 1  # TIFF's default sample format.
_UPPER_BYTE_OF_14_BITS = 63

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
# These are about damaged EXIF, which does no harm here, and they name no file.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")


class Unreadable(MmsemError):
    """A photo that is skipped. The message is the reason."""


def _readable_formats() -> list[str]:
    Image.preinit()  # The common formats, so that they are tried first.
    Image.init()
    with contextlib.suppress(ImportError):
        import pillow_heif

        pillow_heif.register_heif_opener()
    return [name for name in Image.ID if name not in _REFUSED_FORMATS]


_FORMATS = _readable_formats()


def decode(photo: PhotoData, max_side: int) -> Image.Image:
    """Upright, on white if transparent, and scaled down to at most `max_side` pixels."""
    with _opened(photo) as stream:
        picture = _read_or_explain(stream, max_side)
    picture.thumbnail((max_side, max_side), Image.Resampling.BILINEAR)
    return picture


def _read_or_explain(stream: BinaryIO, max_side: int) -> Image.Image:
    try:
        return _read_despite_metadata(stream, max_side)
    except Unreadable, MemoryError:
        raise
    except Image.DecompressionBombError:
        raise Unreadable(f"past the limit of {MAX_PIXELS // 10**6} megapixels") from None
    except Image.UnidentifiedImageError:
        raise Unreadable(_why_unidentified(stream)) from None
    except Exception as error:  # Pillow's many decoders raise many types for bad bytes.
        raise Unreadable(f"truncated or damaged: {str(error).strip()}") from None


def _opened(photo: PhotoData) -> BinaryIO:
    # Path.is_file raises for a name that is too long.
    if isinstance(photo, Path) and not os.path.isfile(photo):  # noqa: PTH113
        raise Unreadable("missing")
    try:
        return photo.open("rb") if isinstance(photo, Path) else io.BytesIO(photo_bytes(photo))
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}") from None


def _why_unidentified(stream: BinaryIO) -> str:
    stream.seek(_HEIC_BRAND_OFFSET)
    brand = stream.read(max(map(len, _HEIC_BRANDS)))
    if "HEIF" not in _FORMATS and brand.startswith(_HEIC_BRANDS):
        return 'HEIC needs pillow-heif: in the mmsem checkout, run pip install ".[heic]", and rerun with --force'
    return "damaged, or not in a picture format that can be read, such as JPEG or PNG"


def _read_despite_metadata(stream: BinaryIO, max_side: int) -> Image.Image:
    try:
        return _read(stream, max_side)
    except Unreadable, MemoryError:
        raise
    except Exception:
        stripped = without_metadata(stream)
        if stripped is None:
            raise
    return _read(io.BytesIO(stripped.pixels), max_side, stripped.exif)


def _read(stream: BinaryIO, max_side: int, exif: bytes = b"") -> Image.Image:
    with Image.open(stream, formats=_FORMATS) as file:
        if file.width * file.height > MAX_PIXELS:  # Pillow itself only warns, up to twice its limit.
            raise Image.DecompressionBombError
        if max(file.size) > MAX_ASPECT * min(file.size):
            raise Unreadable(f"over {MAX_ASPECT} times as long as it is wide")
        # A JPEG can be decoded at a fraction of its size, in a fraction of the time.
        shrink = max(1, max(file.size) / max_side)
        file.draft(None, (round(file.width / shrink), round(file.height / shrink)))
        picture = _loaded_in_eight_bits(file, stream)
        return upright(_rgb(picture), file, exif)


def _loaded_in_eight_bits(file: ImageFile.ImageFile, stream: BinaryIO) -> Image.Image:
    """Pillow would clip deep grey at 255, and of deep colour it keeps only the upper byte."""
    is_deep_colour = any("RGB;16" in str(tile.args) for tile in file.tile)  # Loading empties the tiles.
    file.load()
    if file.mode.startswith(("I", "F")):
        return _deep_grey(file)
    if is_deep_colour and np.asarray(file).max() <= _UPPER_BYTE_OF_14_BITS:
        return _deep_colour(stream) or file
    return file


def _deep_grey(file: ImageFile.ImageFile) -> Image.Image:
    values = np.asarray(file)
    if file.format == "PPM" and file.mode != "F":
        return eight_bit(values, _WHITE_16_BIT)  # The file states its white, and Pillow has scaled by that.
    is_unsigned = file.format == "TIFF" and file.getexif().get(ExifTags.Base.SampleFormat, _UNSIGNED) == _UNSIGNED
    if file.mode == "I" and is_unsigned:
        values = values.view(np.uint32)  # Pillow has only signed 32-bit integers.
    return eight_bit(values)


def _deep_colour(stream: BinaryIO) -> Image.Image | None:
    import cv2

    stream.seek(0)
    blue_green_red = cv2.imdecode(np.frombuffer(stream.read(), np.uint8), cv2.IMREAD_UNCHANGED)
    return None if blue_green_red is None else eight_bit(blue_green_red[..., 2::-1])


def _rgb(picture: Image.Image) -> Image.Image:
    if picture.has_transparency_data:
        background = Image.new("RGBA", picture.size, "white")
        picture = Image.alpha_composite(background, picture.convert("RGBA"))
    return picture if picture.mode == "RGB" else picture.convert("RGB")
