"""What Feishu makes of a card in JSON 2.0. Its Markdown is CommonMark without HTML blocks, and with tags of its own."""

import re

from markdown_it import MarkdownIt

from tests.fakes.feishu.state import NAMES, Refusal

MOST_TABLES, MOST_ELEMENTS, LONGEST_LABEL = 4, 200, 100

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_block")
_MENTION = re.compile(r"<(at|person) +ids? *= *['\"]?([\w,-]+)", re.IGNORECASE)
_GAP = "\ue000"
"""Stands for a zero-width space that only parts two markers, and is left out of the text."""
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}


class Reading:
    """A card as its reader sees it. Raises `Refusal` for one that Feishu would not take."""

    def __init__(self, card):
        self.code, self.links, self.pinged, self.styled = [], [], [], []
        self.buttons, self._tables = {}, 0
        if card.get("schema") != "2.0" or card.get("config", {}).get("update_multi") is False:
            raise Refusal(230099)
        elements = list(_flattened(card.get("body", {}).get("elements", [])))
        texts = [each["content"] for each in elements if each["tag"] == "markdown"]
        self.markup = "\n\n".join(texts)
        self.text = "\n\n".join(map(self._read, texts)).replace("\xa0", " ").replace(_GAP, "")
        for button in (each for each in elements if each["tag"] == "button"):
            (callback,) = (each["value"] for each in button["behaviors"] if each["type"] == "callback")
            self.buttons[button["text"]["content"]] = callback
        ids = [each["element_id"] for each in elements if "element_id" in each]
        has_bad_id = not all(re.fullmatch(r"[A-Za-z]\w{0,19}", id_, re.ASCII) for id_ in ids)
        has_long_label = any(len(label) > LONGEST_LABEL for label in self.buttons)
        if has_bad_id or has_long_label or len(elements) > MOST_ELEMENTS or self._tables > MOST_TABLES:
            raise Refusal(230099)

    def _read(self, markup):
        blocks, numbers, marker = [], [], ""
        for token in _PARSER.parse(markup.replace("&#8203;", f"&#{ord(_GAP)};")):
            self._tables += token.type == "table_open"
            if token.type.endswith("_list_open"):
                numbers.append(token.attrs.get("start", 1))
            elif token.type.endswith("_list_close"):
                numbers.pop()
            elif token.type == "list_item_open":
                marker = f"{numbers[-1]}. " if token.info else "• "
                numbers[-1] += 1
            elif token.type in ("fence", "code_block"):
                self.pinged += [id_ for tag, id_ in _MENTION.findall(token.content) if tag == "at"]  # at the worst
                self.code.append(token.content.removesuffix("\n"))
                blocks.append(self.code[-1])
            elif token.type == "inline":
                blocks.append(marker + "".join(self._inline(token.children)))
                marker = ""
        return "\n\n".join(blocks)

    def _inline(self, tokens):
        styles = []
        for token in tokens:
            if token.tag in _STYLES:
                styles.append(_STYLES[token.tag]) if token.nesting > 0 else styles.pop()
            elif token.type == "link_open":
                self.links.append(token.attrs["href"])
            elif token.type == "image" and not token.attrs["src"].startswith("img_"):
                raise Refusal(230099)
            elif token.type in ("softbreak", "hardbreak"):
                yield "\n" if token.type == "hardbreak" else " "
            elif token.type == "html_inline":
                yield self._tag(token.content)
            elif token.content:
                self.styled += [(token.content, frozenset(styles))] * bool(styles)
                yield token.content

    def _tag(self, tag):
        if not (found := _MENTION.match(tag)):
            return ""
        if found[1] == "person":
            return NAMES.get(found[2], "unknown user").title()
        if found[2] not in (*NAMES, "all"):
            raise Refusal(230099)
        self.pinged.append(found[2])
        return f"@{NAMES.get(found[2], 'all').title()}"


def _flattened(elements):
    for element in elements:
        if element["tag"] not in ("markdown", "button", "column_set", "column", "hr"):  # 2.0 has no "action"
            raise Refusal(230099)
        yield element
        yield from _flattened(element.get("columns", element.get("elements", [])))
