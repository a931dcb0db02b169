"""Discord's markup, embeds, components, polls and stickers as the text that a person sees."""

import re
from collections.abc import Collection

from threadcrew.domain.messages.message import MentionKind
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, aside, items, labelled, lines, link, node, nodes, string

_TAG = re.compile(
    r"```.*?```|`[^`\n]+`"  # code shows a tag as it is
    r"|<(?P<sigil>@[!&]?|#)(?P<id>[0-9]{1,20})>(?P<after>[:,：，]? ?)"
    r"|<a?(?P<emoji>:\w{1,40}:)[0-9]{1,20}>"
    r"|<(?P<command>/[\w -]{1,100}):[0-9]{1,20}>"
    r"|<t:(?P<time>-?[0-9]{1,12})(?::\w)?>",
    re.DOTALL,
)
_KINDS: dict[str, MentionKind] = {"@": "person", "@!": "person", "@&": "group", "#": "channel"}
_BUTTON, _THUMBNAIL, _GALLERY, _FILE, _SEPARATOR = 2, 11, 12, 13, 14
_MENUS = (3, 5, 6, 7, 8)


class EmbedReader(content.Reader):
    def __init__(self, our_ids: Collection[str]) -> None:
        """`our_ids` are those of the bot and of its role, which a client offers under the same name."""
        super().__init__()
        self._our_ids = our_ids
        self._names: dict[str, str] = {}

    def note_name(self, user: Node, member: object) -> None:
        """Record a name that came with the message, and so needs no lookup."""
        if name := string(member, "nick") or string(user, "global_name", "username"):
            self._names[string(user, "id")] = name

    def markup(self, text: str) -> str:
        return _TAG.sub(self._tag, text)

    def body(self, message: Node, embeds: list[Node]) -> str:
        """Return the text of a message, or of the snapshot in a forward."""
        for user in nodes(message.get("mentions")):
            self.note_name(user, user.get("member"))
        return content.paragraphs(
            self.markup(string(message, "content")).strip(),
            *map(self.embed, embeds),
            self._components(message.get("components")),
            _poll(node(message.get("poll"))),
            *(aside("Sticker", string(sticker, "name")) for sticker in nodes(message.get("sticker_items"))),
            *(self.cannot_read(kind) for kind in ("activity", "shared_client_theme") if message.get(kind)),
        )

    def embed(self, embed: Node) -> str:
        fields = (labelled(string(field, "name"), string(field, "value")) for field in nodes(embed.get("fields")))
        shown = lines(
            string(embed.get("author"), "name"),
            link(string(embed, "title"), string(embed, "url")),
            string(embed, "description"),
            *fields,
            self.unread_image(url) if (url := string(embed.get("image"), "url")) else "",
            string(embed.get("footer"), "text"),
            string(embed, "timestamp"),
        )
        return self.markup(shown)

    def _tag(self, tag: re.Match[str]) -> str:
        if id_ := tag["id"]:
            kind = _KINDS[tag["sigil"]]
            name = self._names.get(id_, "") if kind == "person" else ""
            return "" if id_ in self._our_ids else self.mention(kind, id_, name) + tag["after"]
        return content.moment(tag["time"]) if tag["time"] else tag["emoji"] or tag["command"] or tag[0]

    def _components(self, value: object) -> str:
        return lines(*(self.nested(self._component, each) for each in items(value) if each))

    def _component(self, value: object) -> str:
        component, kind = node(value), content.integer(value, "type")
        if kind == _SEPARATOR:
            return ""
        if kind == _BUTTON:
            label = string(component, "label") or string(component.get("emoji"), "name")
            return aside("Button", link(label, string(component, "url")))
        if kind in _MENUS:
            choices = ", ".join(string(option, "label") for option in nodes(component.get("options")))
            return aside("Menu", labelled(string(component, "placeholder"), choices))
        if kind in (_THUMBNAIL, _GALLERY):
            return lines(*map(self._image, nodes(component.get("items")) or [component]))
        if kind == _FILE:
            return aside("File", string(component, "name") or string(component.get("file"), "url"))
        children = [*items(component.get("components")), component.get("component"), component.get("accessory")]
        shown = lines(self.markup(string(component, "content", "label")), self._components(children))
        return shown or self.cannot_read(f"component_{kind}")

    def _image(self, item: Node) -> str:
        return self.unread_image(link(string(item, "description"), string(item.get("media"), "url")))


def _poll(poll: Node) -> str:
    if not poll:
        return ""
    counts = nodes(node(poll.get("results")).get("answer_counts"))
    votes = {string(each, "id"): f" (votes: {content.integer(each, 'count')})" for each in counts}
    answers = (
        f"- {string(answer.get('poll_media'), 'text')}{votes.get(string(answer, 'answer_id'), '')}"
        for answer in nodes(poll.get("answers"))
    )
    return lines(aside("Poll", string(poll.get("question"), "text")), *answers)
