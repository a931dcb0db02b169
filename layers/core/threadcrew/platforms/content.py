"""What the platforms' readers share: tolerant access to JSON, Markdown's shapes, and the bounds on a message.

Only a message's identity is decoded strictly. Its content is walked, so that one odd part costs no other.
"""

import math
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeVar

import msgspec

from threadcrew.domain.messages.message import UNREADABLE, Mention, MentionKind
from threadcrew.platforms import http

T = TypeVar("T")
Node = dict[str, object]

DEEPEST_NESTING = 20
LONGEST_TEXT = 200_000
MOST_QUOTATIONS = 100

_CUT = "\n[The rest of this message is too long to read.]"
_ID = re.compile(r"[\w/:@.=-]{1,200}")


class Reader:
    """Collects what one message mentions, and which of its parts could not be read."""

    def __init__(self) -> None:
        self.unreadable: list[str] = []
        self._mentions: dict[str, Mention] = {}
        self._depth = 0

    @property
    def mentions(self) -> tuple[Mention, ...]:
        return tuple(self._mentions.values())

    def mention(self, kind: MentionKind, id_: str, name: str = "") -> str:
        """Record a mention, and return its placeholder for the text."""
        if not _ID.fullmatch(id_):
            return self.cannot_read("mention")
        mention = Mention(kind, id_, name)
        if name or mention.token not in self._mentions:
            self._mentions[mention.token] = mention
        return mention.token

    def cannot_read(self, kind: str) -> str:
        """Record an unreadable part, and return the marker that tells the model of it."""
        self.unreadable.append(name := re.sub(r"\W", "_", kind[:40], flags=re.ASCII) or "unknown")
        return f"[unreadable: {name}]"

    def unread_image(self, caption: str) -> str:
        """Mark an image that is not fetched, so that the bot and the room are told. Its caption follows the mark."""
        return f"{self.cannot_read('image')} {caption}".rstrip()

    def nested(self, read: Callable[[object], str], value: object) -> str:
        if self._depth >= DEEPEST_NESTING:
            return self.cannot_read("deeply_nested")
        self._depth += 1
        try:
            return read(value)
        finally:
            self._depth -= 1


def unreadable_kinds(text: str) -> list[str]:
    """Return the kinds of the parts that a text marks as unreadable."""
    return list(dict.fromkeys(UNREADABLE.findall(text)))


def unreadable_kind(text: str) -> str:
    """Return the first unreadable part's kind if the text has nothing else, and otherwise ""."""
    first = UNREADABLE.match(text)
    return first[1] if first and not UNREADABLE.sub("", text).strip() else ""


def decode(body: bytes, shape: type[T]) -> T:
    """Decode a webhook's body, tolerating half a surrogate pair. Raises `ValueError`."""
    try:
        return msgspec.json.decode(body, type=shape)
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError as error:
        try:
            return http.decoded(body, shape)
        except http.ResponseUnreadable:
            raise error from None


def decodable(values: Iterable[object], decode_one: Callable[[object], T]) -> list[T]:
    """Decode a page of messages, skipping any whose identity is malformed."""
    decoded = []
    for value in values:
        with suppress(msgspec.ValidationError):
            decoded.append(decode_one(value))
    return decoded


def node(value: object) -> Node:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def nodes(value: object) -> list[Node]:
    return [each for each in items(value) if isinstance(each, dict)]


def string(parent: object, *keys: str) -> str:
    """Return the first of these fields that holds a string or a number, or else ""."""
    values = (node(parent).get(key) for key in keys)
    return next((str(value) for value in values if type(value) in (str, int, float) and value != ""), "")


def integer(parent: object, key: str) -> int:
    value = node(parent).get(key)
    return value if type(value) is int and 0 <= value < 2**53 else 0


def bounded(text: str) -> str:
    return text.strip() if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT].lstrip() + _CUT


def without_mention(text: str, token: str) -> str:
    """Remove a mention's placeholder, with the comma or colon and the space that follow it."""
    return re.sub(rf"{re.escape(token)}[:,：，]?[ \xa0]?", "", text)


def lines(*texts: str) -> str:
    return "\n".join(text for text in texts if text)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(text for text in texts if text)


def labelled(label: str, text: str) -> str:
    return f"{label}: {text}" if label and text else label or text


def aside(kind: str, text: str = "") -> str:
    """Describe a non-text part, such as a button. The brackets keep it from being a command or a bot's name."""
    return f"[{labelled(kind, text)}]"


def link(label: str, url: str) -> str:
    return f"{label} ({url})" if label and url and label != url else label or url


def styled(text: str, marker: str) -> str:
    core = text.strip()
    return text.replace(core, f"{marker}{core}{marker}", 1) if core else text


def block_quote(text: str) -> str:
    return "> " + text.replace("\n", "\n> ") if text else ""


def list_item(marker: str, text: str) -> str:
    return f"{marker} " + text.replace("\n", "\n  ")


def table(rows: Iterable[Iterable[str]]) -> str:
    cells = [[cell.replace("|", "\\|").replace("\n", "<br>") for cell in row] for row in rows]
    if cells:
        cells.insert(1, ["---"] * len(cells[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def moment(seconds: str) -> str:
    """Format a Unix time in UTC. A chat client would show it in each reader's zone."""
    try:
        return datetime.fromtimestamp(math.floor(float(seconds)), UTC).strftime("%Y-%m-%d %H:%M UTC")
    except (ValueError, OverflowError, OSError):
        return seconds
