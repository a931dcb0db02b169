"""What Teams' client makes of a message's text or card. A shape that it would not show raises `ValueError`."""

import re
from html.parser import HTMLParser

_TAGS = {"b", "strong", "i", "em", "u", "s", "code", "pre", "blockquote", "a", "at", "br"}
_BLOCKS = {"pre", "blockquote"}
_PROPERTIES = {  # those of Adaptive Cards 1.5 that matter here. The SDK's models accept any
    "AdaptiveCard": {"version", "body", "actions", "msteams", "$schema", "fallbackText"},
    "Container": {"items", "style", "spacing"},
    "TextBlock": {"text", "wrap", "spacing", "weight"},
    "RichTextBlock": {"inlines", "spacing"},
    "TextRun": {"text", "weight", "italic", "strikethrough", "fontType", "selectAction"},
    "Action.Execute": {"title", "verb", "data"},
    "Action.OpenUrl": {"title", "url"},
}


class Text(HTMLParser):
    """The `xml` format: HTML, in which white space collapses outside `pre`."""

    def __init__(self, markup):
        super().__init__()
        self.code, self.links, self.mentions, self.buttons = [], [], re.findall("<at>.*?</at>", markup), {}
        self._shown, self._open, self._is_after_a_block = "", [], False
        self.feed(markup)
        self.close()
        if self._open:
            raise ValueError(f"<{self._open[-1]}> is not closed")
        self.text = self._shown.replace("\xa0", " ")

    def handle_starttag(self, tag, attrs):
        if tag not in _TAGS or dict(attrs).keys() - {"href"}:
            raise ValueError(f"<{tag}> with {attrs} is not in the subset")
        self._open.append(tag)
        if tag == "br":
            self._show("\n")
        if tag == "pre":
            self.code.append("")
        if tag == "a":
            self.links.append(dict(attrs)["href"])

    def handle_endtag(self, tag):
        if not self._open or self._open.pop() != tag:
            raise ValueError(f"</{tag}> closes nothing")
        self._is_after_a_block |= tag in _BLOCKS

    def handle_data(self, data):
        if "pre" in self._open:
            self.code[-1] += data
            return self._show(data)
        collapsed = re.sub(r"[ \t\r\n]+", " ", data)
        return self._show(collapsed.lstrip(" ") if self._shown[-1:] in ("", "\n", " ") else collapsed)

    def _show(self, text):
        self._shown += "\n" * self._is_after_a_block + text
        self._is_after_a_block = False


class Card:
    def __init__(self, card):
        self.code, self.links, self.mentions, self._shown = [], [], [], ""
        if _checked(card)["version"] not in ("1.5", "1.6") or len(card["actions"]) > 6:
            raise ValueError("Action.Execute needs version 1.5, and only six actions are shown")
        self._read(card["body"])
        self.text = self._shown.removeprefix("\n").replace("\xa0", " ")
        self.buttons = {_checked(action)["title"]: action["data"]["value"] for action in card["actions"]}

    def _read(self, elements):
        is_in_code = False
        for element in map(_checked, elements):
            if element["type"] == "Container":
                self._read(element["items"])
                continue
            line = self._markdown(element["text"]) if element["type"] == "TextBlock" else self._runs(element["inlines"])
            line = ("\n\n" if element.get("spacing") == "Medium" else "\n") + line
            self._shown += line
            was_in_code, is_in_code = is_in_code, all("fontType" in run for run in element.get("inlines", [{}]))
            if is_in_code:
                self.code.append((self.code.pop() + line if was_in_code else line.lstrip("\n")).replace("\xa0", " "))

    def _markdown(self, text):
        self.mentions += re.findall("<at>.*?</at>", text)
        self.links += re.findall(r"\]\((.*?)\)", text)
        return re.sub(r"</?at>|\*\*|\[|\]\(.*?\)", "", text)

    def _runs(self, runs):
        self.links += [_checked(run["selectAction"])["url"] for run in runs if "selectAction" in run]
        text = "".join(re.sub(r"\{\{(DATE|TIME)\(.*?\)\}\}", "1/1/2027", _checked(run)["text"]) for run in runs)
        return re.sub(r"[ \t\r\n]+", " ", text).lstrip(" ")


def _checked(element):
    if unknown := element.keys() - {"type"} - _PROPERTIES.get(element.get("type"), set()):
        raise ValueError(f"{element.get('type')} has no {sorted(unknown)}")
    return element
