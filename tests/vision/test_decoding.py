import numpy as np
import pytest
from PIL import Image

from mmsem.vision import decoding
from mmsem.vision.decoding import Unreadable, decode

GREY = np.tile(np.linspace(20, 240, 64).astype(np.uint8), (40, 1))
PICTURE = Image.fromarray(GREY).convert("RGB")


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
        (PICTURE.quantize(), "palette.gif", {}),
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
