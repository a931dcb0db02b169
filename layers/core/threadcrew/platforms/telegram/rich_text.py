"""Telegram's entities and rich messages as the text that a person sees."""

import re
from collections import defaultdict
from itertools import pairwise

from threadcrew.domain.messages.message import Mention
from threadcrew.domain.text.code_blocks import code_block
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, aside, integer, items, lines, link, node, nodes, string

_OUR_NAME = "\0"
"""A placeholder for our name, removed with the punctuation after it. Telegram strips NUL from people's text."""
_WITH_PUNCTUATION = re.compile(rf"{_OUR_NAME}[:,：，]? ?")
_MARKERS = {"bold": "**", "italic": "_", "strikethrough": "~~", "code": "`"}
_MEDIA = ("photo", "video", "animation", "audio", "voice_note")
_DEEPEST_HEADING = 6


class TextReader(content.Reader):
    def __init__(self, user_id: int, username: str) -> None:
        super().__init__()
        self._user_id = user_id
        self._username = f"@{username.lower()}"
        self._is_own = False
        self._usernames: dict[str, Mention] = {}
        self.names_us = False
        self.media: list[Node] = []
        """The blocks of the last rich message that hold a file."""

    @property
    def mentions(self) -> tuple[Mention, ...]:
        return *super().mentions, *self._usernames.values()

    def words(self, message: Node, *, is_own: bool) -> str:
        """Return a message's text. If it is the author's own, detect our name in it and remove that."""
        self._is_own, self.media = is_own, []
        if not (text := self._blocks(node(message.get("rich_message")).get("blocks"))):
            entities = nodes(message.get("entities")) or nodes(message.get("caption_entities"))
            text = self._with_entities(string(message, "text", "caption"), entities)
        return _WITH_PUNCTUATION.sub("", text).strip()

    def _with_entities(self, text: str, entities: list[Node]) -> str:
        """Apply entities to a text. Bold, italics and inline code are ignored, so a command copied from help works."""
        units = text.encode("utf-16-le")  # what entities count in
        before, after, mentions = defaultdict[int, str](str), defaultdict[int, str](str), dict[int, tuple[int, Node]]()
        for entity in entities:
            start = 2 * integer(entity, "offset")
            if start >= (end := min(start + 2 * integer(entity, "length"), len(units))):
                continue
            if entity.get("type") in ("mention", "text_mention"):
                mentions[start] = end, entity
            elif marks := _marks(entity):
                before[start], after[end] = before[start] + marks[0], marks[1] + after[end]
        cuts = sorted({0, len(units), *before, *after, *mentions, *(end for end, _ in mentions.values())})
        pieces = []
        for start, end in pairwise(cuts):
            piece = units[start:end].decode("utf-16-le", "replace")
            if start in mentions and mentions[start][0] == end:
                piece = self._person(piece, mentions[start][1])
            pieces.append(before[start] + piece + after[end])
        return "".join(pieces)

    def _person(self, label: str, mention: Node) -> str:
        user = node(mention.get("user"))
        if self._is_own and (user.get("id") == self._user_id if user else label.lower() == self._username):
            self.names_us = True
            return _OUR_NAME
        if user:
            return self.mention("person", string(user, "id"), label.removeprefix("@"))
        if self._is_own and re.fullmatch(r"@\w{1,32}", label):  # keep a username as text: it may be a bot's name
            self._usernames.setdefault(label.lower(), Mention("person", label, label[1:]))
        return label

    def _blocks(self, value: object) -> str:
        return content.paragraphs(*(self.nested(self._block, each) for each in items(value)))

    def _block(self, value: object) -> str:
        block = node(value)
        text, inner = self._inline(block.get("text")), self._blocks(block.get("blocks"))
        caption = lines(*(self._inline(block.get(key)) for key in ("caption", "credit")))
        match kind := string(block, "type"):
            case "divider" | "anchor":
                return ""
            case "heading":
                return f"{'#' * min(integer(block, 'size') or 1, _DEEPEST_HEADING)} {text}"
            case "pre":
                return code_block(text, string(block, "language"))
            case "mathematical_expression":
                return f"$${string(block, 'expression')}$$"
            case "list":
                return lines(*map(self._item, nodes(block.get("items"))))
            case "blockquote" | "pullquote":
                return content.block_quote(lines(text, inner, caption))
            case "table":
                return lines(caption, content.table(map(self._inline, nodes(row)) for row in items(block.get("cells"))))
            case "map":
                return lines(location(block.get("location")), caption)
            case _ if kind in _MEDIA:
                self.media.append(block)
                return caption
        shown = lines(self._inline(block.get("summary")), text, inner, caption)
        return shown if shown or block.get("text") == "" else self.cannot_read(kind)

    def _item(self, item: Node) -> str:
        label = string(item, "label")
        box = (" [x]" if item.get("is_checked") else " [ ]") if item.get("has_checkbox") else ""
        return content.list_item((label if label[:1].isalnum() else "-") + box, self._blocks(item.get("blocks")))

    def _inline(self, value: object) -> str:
        if isinstance(value, list):
            return self.nested(lambda parts: "".join(map(self._inline, items(parts))), value)
        return self.nested(self._span, value) if isinstance(value, dict) else value if isinstance(value, str) else ""

    def _span(self, value: object) -> str:
        """Read a span, or a table cell or caption, which has a text and no type."""
        span = node(value)
        text = lines(self._inline(span.get("text")), self._inline(span.get("credit")))
        match kind := string(span, "type"):
            case "mention" | "text_mention":
                return self._person(text, span)
            case "mathematical_expression":
                return f"${string(span, 'expression')}$"
            case "custom_emoji":
                return string(span, "alternative_text")
            case _ if kind in _MARKERS and _OUR_NAME not in text:
                return content.styled(text, _MARKERS[kind])
        is_known = "text" in span or kind in ("", "anchor")
        return link(text, string(span, "url")) if is_known else self.cannot_read(kind)


def location(place: object) -> str:
    return aside("Location", f"{string(place, 'latitude')}, {string(place, 'longitude')}")


def _marks(entity: Node) -> tuple[str, str] | None:
    """Return the markup before and after an entity whose plain text would lose its meaning."""
    match entity.get("type"):
        case "text_link" if url := string(entity, "url"):
            return "", f" ({url})"
        case "strikethrough":
            return "~~", "~~"
        case "pre":
            return f"```{string(entity, 'language')}\n", "\n```"
    return None
