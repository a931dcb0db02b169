"""Reads the content of Feishu's messages and cards into Markdown, as people see it."""

import re
from collections.abc import Mapping

from threadcrew.domain.messages.message import Attachment, Mention
from threadcrew.domain.text.code_blocks import code_block
from threadcrew.platforms import content, http
from threadcrew.platforms.content import Node, aside, items, lines, node, nodes, paragraphs, string

_LANGUAGES = ("zh_cn", "en_us", "ja_jp")
_STYLES = {"codeInline": "`", "bold": "**", "italic": "*", "lineThrough": "~~"}
_KEY = re.compile(r"[\w-]{1,200}", re.ASCII)
_PLACEHOLDER = re.compile(r"@_user_[0-9]+|@_all\b")
_IN_MARKDOWN = re.compile(
    r"(?P<code>```(?s:.*?)(?:```|\Z)|`[^`\n]{1,2000}`)"
    r"|!\[(?P<alt>[^\]\n]{0,500})\]\((?P<image>img_[\w-]{1,190})\)"
    r"|<at (?:user_|open_)?ids?=[\"']?(?P<id>[\w@,]{1,500})[\"']?>(?P<name>[^<]{0,200})</at>"
    r"|</?(?:font|text_tag)\b[^<>]{0,100}>"
    r"|&#(?P<entity>3[2-9]|[4-9][0-9]|1[01][0-9]|12[0-6]);"
)
_OPENING_FILES = re.compile(r"\A((?:\s|<@[\w-]+>)*)(?:\[file: image[-0-9]*\]\s*)+")
_NEEDS_A_NEWER_CLIENT = re.compile("请升级至最新版本?客户端|[Uu]pgrade to the latest .{0,20}(app|client)")
"""What an event has in place of a card of schema 2.0."""
_MOST_COLUMNS = 50  # as in Feishu
_EVENTS = ("share_calendar_event", "calendar", "general_calendar")
_NOT_SHOWN = ("standard_icon", "custom_icon", "fallback_text")
_INPUTS = re.compile(r"input|overflow|checker|(multi_)?select_\w+|date_picker|picker_\w+")


def parsed(text: object) -> Node:
    """Decode the JSON that a message holds as a string. Anything but an object gives an empty one."""
    try:
        return http.decoded(str(text), Node)
    except http.ResponseUnreadable:
        return {}


class ContentReader(content.Reader):
    """Reads messages one after another, and collects their mentions and the files of the last one."""

    def __init__(self) -> None:
        super().__init__()
        self.files: list[Attachment] = []
        self._people: Mapping[str, Mention] = {}
        self._holder = ""

    def message(self, kind: str, body: object, people: Mapping[str, Mention], holder: str) -> str:
        """`people` are by placeholder. `holder` is the message's id, or "" if Feishu withholds its files."""
        self.files, self._people, self._holder = [], people, "" if kind == "interactive" else holder
        said = parsed(body)
        return self._of_kind(kind, said) if said else self.cannot_read(kind)

    def _of_kind(self, kind: str, said: Node) -> str:
        match kind:
            case "text":
                return self._words(string(said, "text"))
            case "post":
                return self._post(said)
            case "interactive":
                return self._card(said) or self.cannot_read("card")
            case "image" | "file" | "audio" | "media":
                text = self._file(kind, said)
                return "" if self.files else text
            case "todo":
                return aside("task", lines(self._post(node(said.get("summary"))), _time("due", said)))
            case _:
                return _described(kind, said) or self.cannot_read(kind)

    def _words(self, text: str) -> str:
        return _PLACEHOLDER.sub(lambda found: self._person(found[0], "") or found[0], text)

    def _person(self, id_: str, name: str) -> str:
        """A mention by placeholder or open id. A placeholder that Feishu does not list is what someone typed."""
        if id_ in ("all", "@_all"):
            return "@all"
        known = self._people.get(id_) or next((each for each in self._people.values() if each.id == id_), None)
        if known or id_.startswith("ou_"):
            return self.mention("person", known.id if known else id_, (known and known.name) or name)
        return name and f"@{name}"

    def _file(self, kind: str, said: Node) -> str:
        """Collects a file, and returns the mark of an image's place in the text."""
        is_image = kind in ("image", "img")
        key, name = string(said, "image_key" if is_image else "file_key"), string(said, "file_name")
        if not (self._holder and _KEY.fullmatch(key)):
            return self.cannot_read("image" if is_image else kind) + (name and f" {name}")
        name = name or {"audio": "voice.ogg", "media": "video.mp4", "file": "file"}.get(kind, "image")
        media_type = {"audio": "audio/ogg", "media": "video/mp4"}.get(kind, "")
        source = f"{self._holder}/resources/{key}?type={'image' if is_image else 'file'}"
        if (file := next((each for each in self.files if each.id == key), None)) is None:
            name = f"image-{len(self.files) + 1}" if is_image and self.files else name
            self.files.append(file := Attachment(key, name, media_type, 0, source, is_voice=kind == "audio"))
        return aside("file", file.name) if is_image else ""

    def _post(self, said: Node) -> str:
        post = said if said.keys() & {"title", "content", "content_v2"} else node(_in_one_language(said))
        rows = items(post.get("content_v2")) or items(post.get("content"))
        text = lines(self._words(string(post, "title")), "\n".join(map(self._row, rows)).strip("\n"))
        if len(self.files) == 1:  # at the end, it is an attachment like any other
            text = text.removesuffix(aside("file", self.files[0].name)).rstrip("\n")
        # A mark in front would hide a command or a bot's name.
        return _OPENING_FILES.sub(r"\1", text) if self.files else text

    def _row(self, row: object) -> str:
        return "".join(self.nested(self._element, each) for each in nodes(row) or nodes([row]))

    def _card(self, card: Node) -> str:
        """Reads a card as it was sent, in either schema, or in the plainer form that events have."""
        card = parsed(card["user_dsl"]) or card if "user_dsl" in card else card
        header = node(card.get("header") or _in_one_language(card.get("i18n_header")))
        body = node(card.get("body")).get("elements") or card.get("elements")
        headings = (self._text(each) for each in (card.get("title"), header.get("title"), header.get("subtitle")))
        tags = self._parts(header.get("text_tag_list"))
        shown = paragraphs(lines(*headings, tags), self._parts(body or _in_one_language(card.get("i18n_elements"))))
        return "" if "schema" not in card and _NEEDS_A_NEWER_CLIENT.search(shown) else shown

    def _parts(self, parts: object) -> str:
        return lines(*(self._row(each).strip("\n") for each in items(parts)))

    def _text(self, text: object) -> str:
        """A card gives a text as a string, or as an element."""
        return self._words(text) if isinstance(text, str) else self._row(text)

    def _element(self, value: object) -> str:
        part, tag = node(value), string(value, "tag")
        words = string(part, "text", "content") or _cell(_in_one_language(part.get("i18n") or part.get("i18n_content")))
        match tag:
            case "text" | "plain_text":
                return _styled(self._words(words), items(part.get("style")))
            case "md" | "markdown" | "lark_md":
                return self._words(_IN_MARKDOWN.sub(self._in_markdown, words))
            case "a":
                return content.link(self._words(words), string(part, "href"))
            case "at" | "person":
                return self._person(string(part, "user_id"), string(part, "user_name")) or aside("person")
            case "img" | "media" | "file" if self._holder:
                return self._file(tag, part)
            case "img" | "img_combination":
                return self.unread_image(self._text(part.get("title")) or self._text(part.get("alt")))
            case "code_block":
                return f"\n{code_block(words.rstrip(), string(part, 'language').lower())}\n"
            case _:
                return self._widget(tag, part)

    def _widget(self, tag: str, part: Node) -> str:
        match tag:
            case "hr":
                return "\n---\n"
            case "emotion":
                return f":{string(part, 'emoji_type')}:"
            case "button":
                return aside("button", content.link(self._text(part.get("text")), _target(part)))
            case "table":
                return self._table(part)
            case "person_list":
                return " ".join(self._person(string(each, "id"), "") for each in nodes(part.get("persons")))
            case _ if _INPUTS.fullmatch(tag):
                return aside("input", _with_commas(*map(self._text, _choices(part))))
            case _:
                return self._container(tag, part)

    def _container(self, tag: str, part: Node) -> str:
        """Columns, panels, forms, notes and fields show what they hold."""
        heading = self._text(node(part.get("header")).get("title"))
        held = (self._parts(part.get(key)) for key in ("fields", "columns", "elements", "actions"))
        shown = lines(heading, self._text(part.get("text")), *held, self._row(part.get("extra")))
        is_known = tag in _NOT_SHOWN or part.keys() & {"text", "fields", "columns", "elements", "actions"}
        return shown or ("" if is_known else self.cannot_read(tag))

    def _table(self, table: Node) -> str:
        columns = nodes(table.get("columns"))[:_MOST_COLUMNS]
        rows = [[_cell(row.get(string(each, "name"))) for each in columns] for row in nodes(table.get("rows"))]
        return content.table([[string(each, "display_name", "name") for each in columns], *rows])

    def _in_markdown(self, found: re.Match[str]) -> str:
        if key := found["image"]:
            return self._file("img", {"image_key": key}) if self._holder else self.unread_image(found["alt"])
        if found["id"]:
            return " ".join(self._person(id_, found["name"]) or aside("person") for id_ in found["id"].split(","))
        return chr(int(found["entity"])) if found["entity"] else found["code"] or ""


def _described(kind: str, said: Node) -> str:
    """Describes a message that is neither words nor a file. Returns "" for an unknown kind."""
    if kind in _EVENTS:
        return aside("calendar event", _with_commas(string(said, "summary"), _time("start", said), _time("end", said)))
    described = {
        "sticker": ("sticker", ""),
        "folder": ("folder, whose files cannot be read", string(said, "file_name")),
        "share_chat": ("group card", ""),
        "share_user": ("contact card", ""),
        "hongbao": ("red packet", string(said, "text")),
        "location": ("location", _with_commas(*(string(said, key) for key in ("name", "latitude", "longitude")))),
        "video_chat": ("meeting", _with_commas(string(said, "topic"), _time("start", said))),
        "vote": ("poll", _with_commas(string(said, "topic"), *map(_cell, items(said.get("options"))))),
    }
    return aside(*described[kind]) if kind in described else ""


def _time(which: str, said: Node) -> str:
    milliseconds = string(said, f"{which}_time")
    return f"{which} {content.moment(milliseconds[:-3])}" if len(milliseconds) > 3 else ""


def _with_commas(*texts: str) -> str:
    return ", ".join(filter(None, texts))


def _in_one_language(versions: object) -> object:
    """Pick one translation of a text, preferring `_LANGUAGES`."""
    known = node(versions)
    return next(filter(None, (*map(known.get, _LANGUAGES), *known.values())), None)


def _styled(text: str, styles: list[object]) -> str:
    for style, marker in _STYLES.items():
        text = content.styled(text, marker) if style in styles else text
    return text


def _target(button: Node) -> str:
    places = (button, button.get("multi_url"), *nodes(button.get("behaviors")))
    return next(filter(None, (string(each, "url", "default_url") for each in places)), "")


def _choices(field: Node) -> list[object]:
    own = (field.get(key) for key in ("label", "text", "placeholder", "default_value", "initial_date"))
    return [*own, *(node(each).get("text", each) for each in items(field.get("options")))]


def _cell(value: object) -> str:
    """A table's cell holds a text, a number, or a list of tags."""
    return _with_commas(*(string(each, "text") or string({"": each}, "") for each in items(value) or [value]))
