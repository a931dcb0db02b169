"""Converts an image to a form that every model provider accepts: upright, and within their size limits."""

import io
from collections.abc import Iterator

from PIL import ExifTags, Image, ImageOps

from threadcrew.documents import limits
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.media_types import IMAGES
from threadcrew.domain.files.conversions import Conversion

_TAKEN = ("GIF", "JPEG", "PNG", "WEBP")
_PHOTOS = ("AVIF", "HEIF", "JPEG")
_QUALITIES = (85, 70, 50, 30)

Image.MAX_IMAGE_PIXELS = None  # we check our own limit, after asking a JPEG to decode at a smaller size


def read(content: bytes, media_type: str) -> Conversion:
    """Reads an image. For an animation or a multi-page TIFF, it reads only the first frame."""
    kind = next(kind for kind, each in IMAGES.items() if each == media_type)
    if kind == "HEIF":
        import pi_heif

        pi_heif.register_heif_opener()
    image = Image.open(io.BytesIO(content), formats=[kind])
    has_more = kind not in _PHOTOS and getattr(image, "is_animated", False)
    fits = max(image.size) <= limits.MAX_IMAGE_SIDE and len(content) <= limits.MAX_IMAGE_BYTES
    scale = min(limits.MAX_IMAGE_SIDE / max(image.size), 1)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    image.draft(None, size)
    if image.width * image.height > limits.MAX_PIXELS:
        raise Unreadable("too_large")
    image.load()
    is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    is_taken = image.format in _TAKEN and image.mode != "CMYK"
    if fits and is_upright and is_taken and not (has_more or _has_location(image)):
        return Conversion(media_type, image=content, image_type=media_type)
    for encoded, encoded_as in _encodings(_prepared(image), is_photo=kind in _PHOTOS):
        if len(encoded) <= limits.MAX_IMAGE_BYTES:
            return Conversion(media_type, image=encoded, image_type=IMAGES[encoded_as], is_cut=has_more)
    raise Unreadable("too_large")


def _has_location(image: Image.Image) -> bool:
    """Whether the image has GPS data, which the sender cannot see and does not mean to give to a model's provider."""
    return ExifTags.IFD.GPSInfo in image.getexif() or "GPSLatitude" in str(image.info.get("xmp", ""))


def _prepared(image: Image.Image) -> Image.Image:
    """The image upright, scaled, in 8-bit colour and without metadata."""
    ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I;16"):
        image = image.convert("I").point(lambda value: value / 256).convert("L")
    if image.mode != (mode := "RGBA" if image.has_transparency_data else "RGB"):
        image = image.convert(mode)
    image.thumbnail((limits.MAX_IMAGE_SIDE, limits.MAX_IMAGE_SIDE), Image.Resampling.LANCZOS)
    return Image.frombytes(mode, image.size, image.tobytes())


def _encodings(image: Image.Image, *, is_photo: bool) -> Iterator[tuple[bytes, str]]:
    """Yields encodings from the best quality to the smallest size. PNG keeps a screenshot's text sharp."""
    if not is_photo:
        image.save(buffer := io.BytesIO(), "PNG")
        yield buffer.getvalue(), "PNG"
    if image.mode == "RGBA":
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    for quality in _QUALITIES:
        image.save(buffer := io.BytesIO(), "JPEG", quality=quality)
        yield buffer.getvalue(), "JPEG"
