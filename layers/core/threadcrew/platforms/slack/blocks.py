"""Slack's mrkdwn, blocks and attachments as the text that a person sees."""

import re
from itertools import count

from threadcrew.domain.text.code_blocks import code_block
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, aside, items, labelled, lines, link, node, nodes, string

_TAG = re.compile(r"<([^<>|\n]+)(?:\|([^<>]*))?>")
_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]{1,20}:")
_STYLES = {"code": "`", "strike": "~~", "italic": "_", "bold": "**"}
_DEEPEST_INDENT = 8
_WITHOUT_WORDS = ("divider", "icon", "context_actions", "feedback_buttons", "icon_button")
_CONTROLS = ("select", "picker", "_input", "checkboxes", "radio_buttons", "overflow")
_SHOWN = (
    *("title", "rich_text_title", "subtitle", "label", "name", "caption", "text", "body", "description", "details"),
    *("output", "fields", "elements", "element", "child_blocks", "tasks", "chart", "series", "segments", "data"),
    *("status", "sources", "subtext", "hint", "hero_image", "accessory", "actions"),
)
"""The fields that hold a block's visible content, in display order. New kinds of block reuse them."""


class BlockReader(content.Reader):
    def mrkdwn(self, text: str) -> str:
        """The text as its author typed it: without the markup around links, and without Slack's three escapes."""
        return _unescaped(_TAG.sub(self._tag, text))

    def blocks(self, value: object) -> str:
        return content.paragraphs(*map(self._part, items(value)))

    def card(self, attachment: Node) -> str:
        """Read a legacy attachment. Its `fallback` counts only if it has nothing else to show."""

        def field(parent: Node, *keys: str) -> str:
            return self.mrkdwn(string(parent, *keys))

        shown = lines(
            field(attachment, "pretext"),
            field(attachment, "author_name"),
            link(field(attachment, "title"), field(attachment, "title_link")),
            field(attachment, "text"),
            *(labelled(field(each, "title"), field(each, "value")) for each in nodes(attachment.get("fields"))),
            self.blocks(attachment.get("blocks")),
            self.unread_image(url) if (url := string(attachment, "image_url")) else "",
            *map(self._part, items(attachment.get("actions"))),
            field(attachment, "footer"),
        )
        return shown or field(attachment, "fallback")

    def _tag(self, tag: re.Match[str]) -> str:
        target, label = tag[1], tag[2] or ""
        if _ADDRESS.match(target):
            return link(label, target)
        if "\n" in label:  # no name has two lines, so these are somebody's words
            return tag[0]
        if target.startswith("@"):
            return self.mention("person", target[1:])  # its label is the old user name, which nobody sees
        if target.startswith("#"):
            return self.mention("channel", target[1:])  # its label can be the name of a private one
        if target.startswith("!subteam^"):
            return self.mention("group", target.partition("^")[2], _unescaped(label).removeprefix("@"))
        if target.startswith("!date^"):
            return label or content.moment(target.split("^")[1])
        return self._broadcast(target[1:]) if target.startswith("!") else tag[0]

    def _broadcast(self, audience: str) -> str:
        return self.mention("group", audience, audience)

    def _part(self, value: object) -> str:
        if isinstance(value, list):
            return self.nested(lambda parts: lines(*map(self._part, items(parts))), value)
        return self.nested(self._block, value) if isinstance(value, dict) else value if isinstance(value, str) else ""

    def _block(self, value: object) -> str:
        block = node(value)
        match string(block, "type"):
            case "mrkdwn":
                return self.mrkdwn(string(block, "text"))
            case "plain_text":
                return _unescaped(string(block, "text"))
            case "raw_text" | "raw_number":
                return string(block, "text", "value")
            case "header":
                return f"# {title}" if (title := self._part(block.get("text"))) else ""
            case "rich_text_section":
                return self._inlines(block).rstrip("\n")
            case "rich_text_quote":
                return content.block_quote(self._inlines(block))
            case "rich_text_preformatted":
                return code_block(self._inlines(block), string(block, "language"))
            case "rich_text_list":
                return self._list(block)
        return self._widget(block)

    def _widget(self, block: Node) -> str:
        """Read a block or element that is not itself text."""
        match kind := string(block, "type"):
            case "button" | "workflow_button":
                return aside("Button", link(self._part(block.get("text")), string(block, "url")))
            case "image":
                return self.unread_image(link(string(block, "alt_text"), string(block, "image_url")))
            case "video" | "url":
                return lines(self._fields(block), string(block, "title_url", "video_url", "url"))
            case _ if kind in _WITHOUT_WORDS:
                return ""
            case _ if kind.endswith(_CONTROLS):
                choices = (self._part(option.get("text")) for option in nodes(block.get("options")))
                return aside("Input", labelled(self._part(block.get("placeholder")), ", ".join(choices)))
        return self._fields(block) or self._part(block.get("fallback")) or self.cannot_read(kind)

    def _fields(self, block: Node) -> str:
        if string(block, "label") and string(block, "value"):  # a point of a chart
            return labelled(string(block, "label"), string(block, "value"))
        rows = content.table(map(self._part, items(row)) for row in items(block.get("rows")))
        return lines(*(self._part(block[key]) for key in _SHOWN if key in block), rows)

    def _list(self, block: Node) -> str:
        indent = "  " * min(content.integer(block, "indent"), _DEEPEST_INDENT)
        numbers, is_ordered = count(content.integer(block, "offset") + 1), block.get("style") == "ordered"
        return "\n".join(
            indent + content.list_item(f"{next(numbers)}." if is_ordered else "-", self._part(item))
            for item in items(block.get("elements"))
        )

    def _inlines(self, block: Node) -> str:
        if not isinstance(block.get("elements"), list):
            return self.cannot_read(string(block, "type"))
        return "".join(map(self._inline, nodes(block["elements"])))

    def _inline(self, element: Node) -> str:
        match kind := string(element, "type"):
            case "user" | "canvas_user_mention":
                return self.mention("person", string(element, "user_id"))
            case "usergroup":
                return self.mention("group", string(element, "usergroup_id"))
            case "channel":
                return self.mention("channel", string(element, "channel_id"))
            case "broadcast":
                return self._broadcast(string(element, "range"))
            case "emoji":
                return f":{string(element, 'name')}:"
            case "date":
                return string(element, "fallback") or content.moment(string(element, "timestamp"))
        text = link(string(element, "text", "label", "value"), string(element, "url"))
        for style, marker in _STYLES.items():
            text = content.styled(text, marker) if node(element.get("style")).get(style) else text
        return text if text or element.get("text") == "" else self.cannot_read(kind)


def _unescaped(text: str) -> str:
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
