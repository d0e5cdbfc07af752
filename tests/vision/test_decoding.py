import io
import random
import struct

import cv2
import numpy as np
import pytest
from PIL import EpsImagePlugin, Image

from mmsem.vision import decoding
from mmsem.vision.decoding import Unreadable, decode

GREY = np.tile(np.linspace(20, 240, 64).astype(np.uint8), (40, 1))
PICTURE = Image.fromarray(GREY).convert("RGB")
NEEDS_OPENCV_5 = pytest.mark.skipif(cv2.getVersionMajor() < 5, reason="OpenCV 4 cannot write this test file")


def turned():
    exif = Image.Exif()
    exif[0x0112] = 6
    return PICTURE.transpose(Image.Transpose.ROTATE_90), "turned.jpg", {"exif": exif}


@pytest.mark.parametrize(
    ("picture", "name", "options"),
    [
        turned(),
        (PICTURE.convert("CMYK"), "print.JPG", {}),
        (PICTURE.convert("L"), "gréy.png", {}),
        (PICTURE.quantize(method=Image.Quantize.MEDIANCUT), "palette.gif", {}),
        (Image.fromarray(np.dstack([0 * GREY] * 3 + [255 - GREY])), "alpha.png", {}),
        (Image.fromarray(GREY.astype(np.uint16) * 257), "deep.png", {}),
        (PICTURE, "web.webp", {"lossless": True}),
    ],
)
def test_the_picture_a_person_would_see(tmp_path, picture, name, options):
    picture.save(tmp_path / name, **options)
    np.testing.assert_allclose(np.asarray(decode(tmp_path / name, 500)), np.asarray(PICTURE), atol=4)


def test_a_large_photo_is_scaled_down_and_a_huge_one_refused(tmp_path, monkeypatch):
    Image.new("L", (8000, 6400), 77).save(path := tmp_path / "large.jpg")
    assert decode(path, 500).size == (500, 400)
    monkeypatch.setattr(decoding, "MAX_PIXELS", 10**7)
    with pytest.raises(Unreadable, match="10 megapixels"):
        decode(path, 500)


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp"])
def test_a_truncated_photo_is_unreadable(tmp_path, suffix):
    Image.effect_noise((80, 80), 50).save(path := tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[:1500])
    with pytest.raises(Unreadable):
        decode(path, 500)


def saved(picture, format_, **options):
    stream = io.BytesIO()
    picture.save(stream, format_, **options)
    return stream.getvalue()


def assert_shows_the_picture(data):
    np.testing.assert_allclose(np.asarray(decode(data, 500)), np.asarray(PICTURE), atol=4)


def exif_of(*entries):
    """Each entry is a tag, a type, a count and four bytes."""
    packed = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + packed + bytes(4)


TURNED = PICTURE.transpose(Image.Transpose.ROTATE_90)
ORIENTATION = (274, 3, 1, b"\6")


@pytest.mark.parametrize("format_", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif",
    [
        exif_of(ORIENTATION, (282, 2, 3, b"72")),
        exif_of((271, 2, 99, b"\xff\xff"), ORIENTATION),
        exif_of(ORIENTATION, (34665, 4, 1, b"\xff\xff")),
        exif_of(ORIENTATION, ORIENTATION)[:-9],
        exif_of((274, 2, 2, b"6")),
    ],
    ids=["mistyped", "bad offset before", "bad directory", "cut", "as text"],
)
def test_damaged_exif_still_gives_the_upright_picture(format_, exif):
    assert_shows_the_picture(saved(TURNED, format_, exif=exif, quality=98))


@pytest.mark.parametrize("format_", ["TIFF", "AVIF", "HEIF"])
def test_a_picture_that_its_decoder_turns_is_not_turned_twice(format_):
    if format_ not in decoding._FORMATS:
        pytest.skip(f"Pillow has no {format_} here")
    options = {} if format_ == "TIFF" else {"quality": 100}
    assert_shows_the_picture(saved(TURNED, format_, exif=exif_of(ORIENTATION), **options))


def test_metadata_that_pillow_refuses_does_not_hide_the_pixels():
    exif = exif_of(ORIENTATION)
    assert_shows_the_picture(saved(TURNED, "PNG", icc_profile=bytes(2**21), exif=exif))
    assert_shows_the_picture(saved(PICTURE, "PNG", icc_profile=b"x").replace(b"ICC Profile", b"bad  crc   "))
    assert_shows_the_picture(saved(PICTURE, "JPEG", exif=b"Exif\0\0nonsense"))
    jpeg = saved(TURNED, "JPEG", exif=exif)
    assert_shows_the_picture(jpeg[:2] + b"\xff\xee\0\7Adobe" + jpeg[2:])


@pytest.mark.parametrize("format_", ["PPM", "TGA", "PCX", "JPEG2000", "SGI", "QOI"])
def test_less_common_formats(format_):
    assert_shows_the_picture(saved(PICTURE, format_))


@pytest.mark.parametrize(
    ("white", "kind"),
    [
        *((2**bits - 1, np.uint16) for bits in (8, 10, 12, 14, 16)),
        *((2**bits - 1, np.int32) for bits in (8, 16, 31)),
        pytest.param(2**32 - 1, np.uint32, marks=NEEDS_OPENCV_5),
        (1, np.float32),
        (255, np.float32),
    ],
)
def test_deep_grey_looks_the_same_at_any_depth(white, kind):
    assert_shows_the_picture(cv2.imencode(".tif", (GREY / 255 * white).astype(kind))[1].tobytes())


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_12_bit_colour_is_not_dark(suffix):
    colours = np.dstack([GREY, GREY // 2, GREY // 4])
    data = cv2.imencode(suffix, colours[..., ::-1].astype(np.uint16) * 16)[1].tobytes()
    np.testing.assert_allclose(np.asarray(decode(data, 500)), colours, atol=1)


def test_floats_just_past_1_are_not_black_and_a_stated_white_is_kept():
    assert np.asarray(decode(saved(Image.fromarray(GREY / np.float32(230)), "TIFF"), 500)).max() == 255
    assert np.asarray(decode(b"P5 1 1 65535 \x0a\x0a", 500)).max() == 10


def test_no_other_program_is_run(monkeypatch):
    monkeypatch.setattr(EpsImagePlugin, "Ghostscript", lambda *_, **__: pytest.fail("Ghostscript was called"))
    with pytest.raises(Unreadable, match="not in a picture format"):
        decode(saved(PICTURE, "EPS"), 500)


def test_without_the_extra_heic_is_named(monkeypatch):
    monkeypatch.setattr(decoding, "_FORMATS", ["JPEG"])
    with pytest.raises(Unreadable, match=r'HEIC .* pip install ".\[heic\]"'):
        decode(b"\0\0\0\x18ftypheic" + bytes(100), 500)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format_", ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP"])
def test_damage_gives_a_picture_or_a_reason(format_, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_PIXELS", 10**6)
    whole, draws = saved(PICTURE, format_, exif=exif_of(ORIENTATION)), random.Random(0)
    for _ in range(100):
        data = bytearray(whole)
        data[draws.randrange(min(200, len(data)))] = draws.randrange(256)
        try:
            assert decode(bytes(data), 500).mode == "RGB"
        except Unreadable as reason:
            assert str(reason)
