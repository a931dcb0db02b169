"""HTML as Markdown."""

import re
from itertools import islice
from urllib.parse import urljoin

from bs4 import BeautifulSoup, Tag
from bs4.dammit import EncodingDetector
from markdownify import MarkdownConverter

from threadcrew.documents import html_superscripts, limits, text
from threadcrew.documents.media_types import HTML
from threadcrew.domain.files.conversions import Conversion, PageSource

_NOT_CONTENT = ("title", "script", "style", "noscript", "template", "svg", "iframe", "nav")
_CELLS = ("td", "th")
_LONGEST_TITLE = 200
_LONGEST_REPEATED = 200


def read(content: bytes, origin: PageSource | None = None) -> Conversion:
    """Converts a page. An attached one with no visible text, such as a web app, is given as source code."""
    declared = (origin and origin.charset) or EncodingDetector.find_declared_encoding(content, is_html=True)
    source = text.read(content, None if EncodingDetector.strip_byte_order_mark(content)[1] else declared)
    html = source.text or ""
    if excess := next(islice(re.finditer("<[A-Za-z/]", html), limits.MAX_TAGS, None), None):
        html = html[: excess.start()] + "<p>(The rest of the page is too long to read.)"
    soup = BeautifulSoup(html, "html.parser")
    has_pictures = not (origin and origin.url) and soup.find(("img", "svg", "canvas")) is not None
    title = text.well_formed(" ".join(soup.title.get_text().split()) if soup.title else "")[:_LONGEST_TITLE]
    markdown = text.well_formed(_markdown(soup, origin.url if origin else ""))
    shown = markdown if markdown or origin else source.text
    page = source.replace(media_type=HTML, text=shown, title=title, is_cut=bool(excess), has_pictures=has_pictures)
    return page.replace(source=limits.cut(source, limits.MAX_TEXT_CHARS).text) if markdown and not origin else page


def markdown_of(html: str) -> str:
    return _markdown(BeautifulSoup(html, "html.parser"), "")


def _markdown(soup: BeautifulSoup, url: str) -> str:
    """Links are made absolute, so that they can be fetched as they stand."""
    html_superscripts.raise_in(soup)
    for element in soup.find_all(_NOT_CONTENT):
        element.extract()
    for link in soup.find_all("a", href=True):
        try:
            link["href"] = urljoin(url, str(link["href"]))
        except ValueError:
            del link["href"]
    _repeat_tall_cells(soup)
    converter = MarkdownConverter(heading_style="atx", strip=["img"], escape_underscores=False, escape_asterisks=False)
    try:
        return converter.convert_soup(soup).strip()
    except RecursionError:
        return soup.get_text(" ", strip=True)


def _repeat_tall_cells(soup: BeautifulSoup) -> None:
    """Repeats a cell in each row that it spans. Markdown has no `rowspan`, so the columns would shift."""
    cells_left = limits.MAX_TAGS
    for row in soup.find_all("tr"):
        column = 0
        for cell in row.find_all(_CELLS, recursive=False):
            if cells_left and (rows := _span(cell, "rowspan")) > 1 and (below := row.find_next_sibling("tr")):
                spans = {"rowspan": str(rows - 1), "colspan": str(_span(cell, "colspan"))}
                words = cell.get_text(" ", strip=True)[:_LONGEST_REPEATED]
                _insert(below, column, soup.new_tag("td", attrs=spans, string=words))
                cells_left -= 1
            column += _span(cell, "colspan")


def _insert(row: Tag, column: int, new: Tag) -> None:
    for cell in row.find_all(_CELLS, recursive=False):
        if column <= 0:
            cell.insert_before(new)
            return
        column -= _span(cell, "colspan")
    row.append(new)


def _span(cell: Tag, name: str) -> int:
    return int(value) if re.fullmatch("[1-9][0-9]{0,3}", value := str(cell.get(name, ""))) else 1
