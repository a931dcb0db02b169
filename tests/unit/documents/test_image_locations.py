import io

import pytest
from PIL import ExifTags, Image

from threadcrew.documents import image


def photo(**metadata):
    Image.new("RGB", (40, 30), "red").save(content := io.BytesIO(), "JPEG", **metadata)
    return content.getvalue()


def exif_with_location():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitude] = (52.0, 31.0, 12.0)
    return exif


@pytest.mark.parametrize("metadata", [{"exif": exif_with_location()}, {"xmp": b'<rdf exif:GPSLatitude="52,31N"/>'}])
def test_a_photo_does_not_tell_a_model_where_it_was_taken(metadata):
    sent = Image.open(io.BytesIO(image.read(photo(**metadata), "image/jpeg").image))
    assert (sent.size, dict(sent.getexif()), "xmp" in sent.info) == ((40, 30), {}, False)
