"""Images, as the strictest provider takes them."""

import io
import random

import pytest
from PIL import ExifTags, Image

from tests.documents import picture, saved
from tests.fakes.converter import read
from threadcrew.documents import limits


def shown(content):
    conversion = read(content, "file")
    image = Image.open(io.BytesIO(conversion.image))
    assert conversion.image_type == image.get_format_mimetype()
    return image


def on_its_side():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "Maker"
    return picture("JPEG", exif=exif, comment="Maker")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_a_small_image_is_passed_on_byte_for_byte(kind):
    conversion = read(picture(kind), "file")
    assert (conversion.image, conversion.image_type) == (picture(kind), f"image/{kind.lower()}")


@pytest.mark.parametrize("content", [on_its_side(), saved("photo.heic")], ids=["jpeg", "heic"])
def test_a_photo_is_turned_upright_and_loses_its_metadata(content):
    image = shown(content)
    red, _, blue = image.getpixel((32, 10))
    assert (image.format, image.size, red > 200 > blue) == ("JPEG", (64, 96), True)
    assert b"Maker" in content
    assert b"Maker" not in read(content, "file").image


@pytest.mark.parametrize(("kind", "mode"), [("BMP", "RGB"), ("TIFF", "1"), ("AVIF", "RGB"), ("JPEG", "CMYK")])
def test_other_formats_become_one_that_providers_take(kind, mode):
    image = shown(picture(kind, mode=mode))
    assert (image.format in ("PNG", "JPEG"), image.mode, image.size) == (True, "RGB", (96, 64))


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_wide_image_is_scaled_in_proportion(kind):
    image = shown(picture(kind, (5_000, 100)))
    assert (image.format, image.size) == (kind, (2_000, 40))


def test_a_heavy_image_is_made_lighter():
    Image.frombytes("RGBA", (1_000, 1_000), random.Random(1).randbytes(4_000_000)).save(heavy := io.BytesIO(), "PNG")
    assert len(read(heavy.getvalue(), "file").image) <= 3_750_000 < len(heavy.getvalue())


def test_sixteen_bits_of_grey_do_not_turn_white():
    Image.new("I;16", (8, 8), 0x8000).save(deep := io.BytesIO(), "TIFF")
    assert shown(deep.getvalue()).getpixel((0, 0)) == (128, 128, 128)


def test_an_animation_gives_its_first_picture_and_says_so():
    animation = picture("GIF", save_all=True, append_images=[Image.new("RGB", (96, 64), "green")])
    assert (shown(animation).getpixel((0, 0)), read(animation, "file").is_cut) == ((255, 0, 0), True)


@pytest.mark.parametrize(
    "content", [picture("PNG")[:100], b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(200)], ids=["png", "heic"]
)
def test_a_broken_image_is_damaged(content):
    assert read(content, "file").problem == "damaged"


def test_too_many_pixels_are_refused_before_they_are_decoded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_PIXELS", 1_000)
    assert read(picture("PNG")[:100], "file").problem == "too_large"
