"""What Discord's client makes of a message. Its Markdown is not CommonMark: the first rule that fits is taken."""

import re

_RULE = re.compile(
    r"```(?:[\w+#-]*\n)?(?P<block>.+?)\n?```"
    r"|(?P<ticks>``?)(?P<code>.+?)(?P=ticks)(?!`)"
    r"|\\(?P<escaped>[^0-9A-Za-z\s])"
    r"|\[(?P<label>[^\[\]\U0001f000-\U0001faff]+)\]\(<(?P<target>https?://[^\s<>]+)>\)"
    r"|<(?P<address>https?://[^\s<>]+)>"
    r"|(?P<bare>https?://[^\s<]+)"
    r"|(?P<marker>\*\*\*|\*\*|__|~~|\|\||\*|\b_)(?P<marked>(?:\\.|[^\\])+?)(?P=marker)"
    r"|^(?:>|#{1,3}|-#) ",
    re.DOTALL | re.MULTILINE,
)

_NUMBERED_LINES = re.compile(r"```.*?```|^(?P<first>\d+)\. [^\n]*(?:\n\d+\. [^\n]*)+", re.DOTALL | re.MULTILINE)


def _renumbered(found):
    """A list counts on from its first number."""
    if not found["first"]:
        return found[0]
    items = (line.partition(" ")[2] for line in found[0].split("\n"))
    return "\n".join(f"{number}. {item}" for number, item in enumerate(items, int(found["first"])))


class Reading:
    def __init__(self, markup):
        self.code, self.links = [], []
        self.text = self._read(_NUMBERED_LINES.sub(_renumbered, markup))

    def _read(self, markup):
        return _RULE.sub(self._shown, markup)

    def _shown(self, found):
        if found["block"]:
            self.code.append(found["block"])
        if url := found["target"] or found["address"] or found["bare"]:
            self.links.append(url)
        if found["label"]:  # nothing can be escaped in it
            return self._read(found["label"].replace("\\", "\\\\"))
        if found["marked"]:
            return self._read(found["marked"])
        return found["block"] or found["code"] or found["escaped"] or url or ""
