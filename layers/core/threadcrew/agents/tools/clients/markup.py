"""The highlighted snippets of search results as plain text."""

import html
import re

_TAG = re.compile(r"</?[A-Za-z][^<>]*>")


def as_text(snippet: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", snippet)).split())
