"""Builds the card for a post. Every post is a card, since Feishu allows a text message only 20 edits."""

from threadcrew.domain.messages.message import Address
from threadcrew.platforms.contract import Part
from threadcrew.platforms.feishu import MANIFEST, markup

_LONGEST_SUMMARY = _LONGEST_LABEL = 100


def card_of(part: Part, address: Address, marker: str = "text", *, pings: bool = True) -> dict[str, object]:
    """`marker` is the id of the card's text, by which a post can be found again."""
    text = part.text
    if part.mention and MANIFEST.can_write_to(part.mention.id):
        text = markup.ping(part.mention.id) + markup.LINE_BREAK + text
    words = {"tag": "markdown", "element_id": marker, "content": text if pings else markup.without_pings(text)}
    columns = [{"tag": "column", "width": "auto", "elements": [_button(*each, address)]} for each in part.buttons]
    buttons = [{"tag": "column_set", "flex_mode": "flow", "columns": columns}] if columns else []
    config = {
        "update_multi": True,
        "enable_forward": not buttons,
        "summary": {"content": markup.plain(part.text)[:_LONGEST_SUMMARY]},
    }
    return {"schema": "2.0", "config": config, "body": {"elements": [words, *buttons]}}


def _button(label: str, value: str, address: Address) -> dict[str, object]:
    """The button's value carries the room and thread, since a press names no thread and no kind of chat."""
    callback = {"type": "callback", "value": {"value": value, "room": address.room, "thread": address.thread}}
    shown = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
    return {"tag": "button", "text": {"tag": "plain_text", "content": shown}, "behaviors": [callback]}
