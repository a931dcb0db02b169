"""What we send to Teams: any Markdown as text and as a card, and the header of any picture."""

import io

from hypothesis import strategies as st
from PIL import Image

from tests.fakes.teams.reading import Card, Text
from tests.fuzz.mutating import spoilt
from threadcrew.platforms import spans
from threadcrew.platforms.contract import Part
from threadcrew.platforms.teams import files, posts


def _picture(kind):
    Image.new("RGB", (30, 20)).save(content := io.BytesIO(), kind)
    return content.getvalue()


_WHOLE = {_picture(kind): (f"image/{kind}", 30, 20) for kind in ("png", "jpeg")}
PICTURES, measured = spoilt(st.sampled_from(list(_WHOLE))), files.measured


def is_measured_if_whole(content, found):
    return found == _WHOLE.get(content, found)


def shown(markdown):
    texts = (Text(posts.as_text(Part(part))["text"]) for part in posts.render(markdown))
    cards = (Card(posts.as_card(Part(part))["attachments"][0]["content"]) for part in posts.render(markdown, live=True))
    return ["".join(reading.text for reading in readings) for readings in (texts, cards)]


def keeps_every_sign(markdown, texts):
    written = "".join(span.text for span in spans.parse(markdown))
    return all(_signs(text) == _signs(written) for text in texts)


def _signs(text):
    return "".join(text.replace("\u200b", "").split())
