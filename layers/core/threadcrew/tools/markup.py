"""HTML as a model reads it."""

import codecs
import re
from contextlib import suppress
from itertools import islice
from urllib.parse import urljoin

from bs4 import BeautifulSoup, ParserRejectedMarkup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

MAX_TAGS = 30_000
"""Parsing takes time and memory by the tag, and its thread cannot be cancelled."""
_NOT_CONTENT = ("title", "script", "style", "noscript", "template", "svg", "iframe", "nav")


def as_markdown(html: bytes, encoding: str | None, url: str) -> tuple[str, str]:
    """The title and the text. Links are made whole, so that they can be fetched as they stand."""
    if excess := next(islice(re.finditer(b"<[A-Za-z/]", html), MAX_TAGS, None), None):
        html = html[: excess.start()] + b"<p>(The rest of the page is too long to read.)"
    if any(map(_is_for_host_names, (encoding, EncodingDetector.find_declared_encoding(html, is_html=True)))):
        raise ValueError("not a page's encoding")
    soup = BeautifulSoup(html, "html.parser", from_encoding=encoding)
    title = " ".join(soup.title.get_text().split()) if soup.title else ""
    for element in soup.find_all(_NOT_CONTENT):
        element.extract()
    for link in soup.find_all("a", href=True):
        try:
            link["href"] = urljoin(url, str(link["href"]))
        except ValueError:
            del link["href"]
    converter = MarkdownConverter(heading_style="atx", strip=["img"], escape_underscores=False, escape_asterisks=False)
    try:
        return title, converter.convert_soup(soup).strip()
    except RecursionError:
        return title, soup.get_text(" ", strip=True)


def as_text(snippet: str) -> str:
    with suppress(ParserRejectedMarkup):
        snippet = BeautifulSoup(f"<p>{snippet}</p>", "html.parser").get_text()
    return " ".join(snippet.split())


def _is_for_host_names(encoding: str | None) -> bool:
    """Python has these as codecs too, and their time grows with the square of the text's length."""
    with suppress(LookupError):
        return codecs.lookup(encoding or "utf-8").name in ("punycode", "idna")
    return False
