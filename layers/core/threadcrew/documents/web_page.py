"""HTML as Markdown."""

import re
from itertools import islice
from urllib.parse import urljoin

from bs4 import BeautifulSoup
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from threadcrew.documents import limits, text
from threadcrew.documents.media_types import HTML
from threadcrew.domain.documents import Conversion, Origin

_NOT_CONTENT = ("title", "script", "style", "noscript", "template", "svg", "iframe", "nav")
_LONGEST_TITLE = 200


def read(content: bytes, origin: Origin | None = None) -> Conversion:
    """An attached page that shows nothing, such as an application's, is given as source code."""
    declared = (origin and origin.charset) or EncodingDetector.find_declared_encoding(content, is_html=True)
    source = text.read(content, None if EncodingDetector.strip_byte_order_mark(content)[1] else declared)
    html = source.text or ""
    if excess := next(islice(re.finditer("<[A-Za-z/]", html), limits.MAX_TAGS, None), None):
        html = html[: excess.start()] + "<p>(The rest of the page is too long to read.)"
    soup = BeautifulSoup(html, "html.parser")
    title = text.well_formed(" ".join(soup.title.get_text().split()) if soup.title else "")[:_LONGEST_TITLE]
    markdown = text.well_formed(_markdown(soup, origin.url if origin else ""))
    shown = markdown if markdown or origin else source.text
    return source.but(media_type=HTML, text=shown, title=title, is_cut=bool(excess))


def _markdown(soup: BeautifulSoup, url: str) -> str:
    """Links are made absolute, so that they can be fetched as they stand."""
    for element in soup.find_all(_NOT_CONTENT):
        element.extract()
    for link in soup.find_all("a", href=True):
        try:
            link["href"] = urljoin(url, str(link["href"]))
        except ValueError:
            del link["href"]
    converter = MarkdownConverter(heading_style="atx", strip=["img"], escape_underscores=False, escape_asterisks=False)
    try:
        return converter.convert_soup(soup).strip()
    except RecursionError:
        return soup.get_text(" ", strip=True)
