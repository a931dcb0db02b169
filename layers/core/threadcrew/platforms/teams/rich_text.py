"""Reads the words of a Teams message as Markdown, from its HTML or else from its plain text."""

import html
import re
from collections import defaultdict, deque
from itertools import groupby

from threadcrew.domain.messages.message import MentionKind, Quote
from threadcrew.domain.text.code_blocks import code_block
from threadcrew.platforms import content
from threadcrew.platforms.content import Node, aside, node, string
from threadcrew.platforms.teams.html_tree import Element

_MARKERS = {"b": "**", "strong": "**", "i": "*", "em": "*", "s": "~~", "strike": "~~", "del": "~~", "code": "`"}
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_BLOCKS = frozenset(("p", "div", "ul", "ol", "li", "table", "blockquote", "pre", "codeblock", "hr", *_HEADINGS))
_MENTION_KINDS: dict[str, MentionKind] = {"channel": "channel", "team": "group", "tag": "group"}
_IN_PLAIN_TEXT = re.compile(r'<at(?: [^<>]{0,100})?>([^<>]{0,300})</at>|<quoted messageId="[^"<>]{0,100}" ?/>')
_PICTURES = {"Giphy": "GIF", "Sticker": "Sticker"}
_US = "\ufdd0"
"""A noncharacter, which stands for our own mention until the spaces around it have been removed."""


class TextReader(content.Reader):
    """Reads one message. Only its entities say who is mentioned: anyone can type or paste the markup."""

    def __init__(self, entities: list[Node], us: str) -> None:
        super().__init__()
        self.quotations: list[Quote] = []
        self.placeholders: list[str] = []
        """The kinds of the parts that the HTML only stands in for. The activity may have them as attachments."""
        self.described: set[str] = set()
        """The addresses of the emoji, stickers and GIFs, which Teams also lists as attached images."""
        self.replied_to: set[str] = set()
        """The ids of the authors whom it quotes in a reply."""
        self._us, self._is_own = us, True
        self._mentioned: dict[str, deque[Node]] = defaultdict(deque)
        self._own_mentions = 0
        for entity in (each for each in entities if each.get("type") == "mention"):
            shown = re.sub("</?at[^<>]{0,100}>", "", string(entity, "text")) or string(entity.get("mentioned"), "name")
            self._mentioned[_key(shown)].append(node(entity.get("mentioned")))
            self._own_mentions += string(entity.get("mentioned"), "id") == us

    @property
    def names_us(self) -> bool:
        """Whether it mentions us outside what it quotes or forwards."""
        return self._own_mentions > 0

    def plain(self, text: str) -> str:
        marked = _IN_PLAIN_TEXT.sub(lambda found: self._mention(found[1], found[0]) if found[1] else "", _clean(text))
        return _finished(marked)

    def rich(self, root: Element) -> str:
        return _finished(self._inside(root))

    def _mention(self, shown: str, otherwise: str) -> str:
        """Namesakes are told apart by their order, which the entities share with the text."""
        if not (namesakes := self._mentioned.get(_key(shown))):
            return otherwise
        who = namesakes.popleft() if len(namesakes) > 1 else namesakes[0]
        if string(who, "id") == self._us:
            self._own_mentions -= not self._is_own
            return _US if self._is_own else f"@{shown}"
        kind = _MENTION_KINDS.get(string(who, "type"), "person")
        return self.mention(kind, string(who, "aadObjectId").lower() or string(who, "id"), string(who, "name") or shown)

    def _inside(self, parent: Element) -> str:
        """Teams shows each paragraph as a line, and an empty line as a paragraph with one space."""
        shown = []
        for is_block, run in groupby(parent.children, _is_block):
            if is_block:
                shown += [text for each in run if isinstance(each, Element) and (text := self._block(each))]
            elif (text := "".join(map(self._inline, run))).strip(" "):
                shown.append(text.removesuffix("\n") or " ")
        return "\n".join(shown)

    def _block(self, element: Element) -> str:
        if element.kind in ("Reply", "Forward") and self._is_own:
            return self._set_aside(element)
        match element.tag:
            case "pre" | "codeblock":
                language = re.fullmatch(r"(?:language-)?([\w+#-]{1,30})", element.get("class"))
                return code_block(element.text.strip("\n"), language[1].lower() if language else "")
            case "ul" | "ol":
                return self._list(element)
            case "table":
                rows = [[self._inside(cell).strip() for cell in row.inside("td", "th")] for row in element.inside("tr")]
                return content.lines(*(each.text for each in element.inside("caption")), content.table(rows))
            case "blockquote":
                return content.block_quote(self._inside(element).strip())
            case "hr":
                return "---"
            case heading if heading in _HEADINGS:
                return f"{_HEADINGS[heading]} {self._inside(element)}"
        return self._inside(element)

    def _list(self, element: Element) -> str:
        start = element.get("start")
        number, shown = int(start) if re.fullmatch("[0-9]{1,6}", start) else 1, []
        for child in element.children:
            if isinstance(child, Element) and child.tag == "li":
                shown.append(content.list_item(f"{number}." if element.tag == "ol" else "-", self._inside(child)))
                number += 1
            elif (text := self._inside(Element("", {}, [child]))).strip():
                shown.append(content.list_item(" ", text))
        return "\n".join(shown)

    def _inline(self, child: Element | str) -> str:
        if isinstance(child, str):
            return re.sub("[\r\n]+", " ", child).replace(_US, "")
        if child.kind == "Mention" or child.tag == "at":
            return self._mention(child.text, child.text)
        if child.tag in ("img", "emoji", "customemoji"):
            return self._picture(child)
        if child.tag in ("br", "style", "script"):
            return "\n" if child.tag == "br" else ""
        if child.tag in ("attachment", "video", "audio", "uriobject") or child.kind == "InputExtension":
            self.placeholders.append(child.tag if child.tag in ("video", "audio") else "attachment")
        has_blocks = any(map(_is_block, child.children))
        text = self._inside(child) if has_blocks else "".join(map(self._inline, child.children))
        if child.tag == "a":
            url = child.get("href")
            return text if text.strip() and url.endswith(text.strip()) else content.link(text.strip(), url)
        return content.styled(text, _MARKERS[child.tag]) if child.tag in _MARKERS and _US not in text else text

    def _picture(self, element: Element) -> str:
        label = element.get("alt", "title")
        if element.kind == "AMSImage":
            self.placeholders.append("image")
            return ""
        if element.kind == "Emoji" or element.tag != "img":
            self.described.add(element.get("src"))
            return label or aside("Emoji")
        if element.kind in _PICTURES:
            self.described.add(element.get("src"))
            return aside(_PICTURES[element.kind], label)
        self.placeholders.append("image")
        return ""

    def _set_aside(self, element: Element) -> str:
        """Takes a quotation out of the author's own words, so that it is never read as a command."""
        self._is_own = False
        parts = {each.get("itemprop"): each for each in element.inside("p", "strong")}
        body = parts.get("copy") or parts.get("preview") or element
        text = _finished(self._inside(body))
        self._is_own = True
        author = parts["mri"].text.strip() if "mri" in parts else ""
        if element.kind == "Forward":
            self.quotations.append(Quote(text, author, is_forward=True))
        else:
            self.replied_to |= {parts["mri"].get("itemid")} if "mri" in parts else set()
            self.quotations.append(Quote(text, author, element.get("itemid")[:100], is_preview="copy" not in parts))
        return ""


def _is_block(child: Element | str) -> bool:
    return isinstance(child, Element) and child.tag in _BLOCKS


def _key(shown: str) -> str:
    return " ".join(html.unescape(shown).split())


def _clean(text: str) -> str:
    return text.replace(_US, "").replace("\r\n", "\n")


def _finished(text: str) -> str:
    spaced = re.sub(f"{_US} ?", "", text.replace("\xa0", " "))
    return content.bounded("\n".join(line if line.strip() else "" for line in spaced.split("\n")))
