"""Small files that really are what their names say."""

import io

from PIL import Image

from tests import documents
from tests.fakes.chat import Sent


def png(colour="red", size=(8, 8)):
    Image.new("RGB", size, colour).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def saved(name, media_type="application/octet-stream"):
    """As a real program has saved it."""
    return Sent(name, documents.saved(name), media_type)
