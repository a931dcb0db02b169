"""What anydoc leaves out of a document: slides' numbers, comments, superscripts, headers and footers."""

import re
from collections.abc import Iterator
from html import escape, unescape
from xml.etree import ElementTree
from zipfile import ZipFile

from threadcrew.documents import packages
from threadcrew.documents.superscripts import raised_in_xml

SLIDE_MARK = "ThreadcrewSlideMark"
"""A placeholder in the Markdown for the start of a slide."""

_PPTX_SHAPE = (
    b'<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr>%s</p:nvPr></p:nvSpPr><p:spPr/>'
    b'<p:txBody xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">'
    b"<a:p><a:r><a:t>%s</a:t></a:r></a:p></p:txBody></p:sp>"
)
_PPTX_TITLE = b'<p:ph type="title"/>'
_ODP_MARK = (
    f'<draw:frame presentation:class="title"><draw:text-box><text:p>{SLIDE_MARK}</text:p></draw:text-box></draw:frame>'
).encode()
_ODP_SLIDE_START = re.compile(rb"(<draw:page(?: [^<>]*?)?)(/?)>")
_ODF_COMMENT = re.compile(rb"<office:annotation[ >].*?</office:annotation>", re.DOTALL)
_DOCX_COMMENT = re.compile(rb'<w:commentReference w:id="(\d+)" ?/>')
_DOCX_COMMENTS, _DOCX_STYLES = "word/comments.xml", "word/styles.xml"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def annotated(package: ZipFile) -> bytes:
    """A copy of the package in which slide marks, comments and superscripts are ordinary text."""
    css = "".join(package.read(name).decode(errors="replace") for name in package.namelist() if name.endswith(".css"))
    styles = package.read(_DOCX_STYLES) if _DOCX_STYLES in package.namelist() else b""
    return packages.copied(package, lambda name: _annotated(package, name, css, styles))


def headers_and_footers(package: ZipFile) -> list[str]:
    return list(dict.fromkeys(text for text in _margins(package) if text and not text.isdigit()))


def _annotated(package: ZipFile, name: str, css: str, word_styles: bytes) -> bytes:
    if name.endswith((".xhtml", ".html", ".htm")):
        return _epub_page(package.read(name), css)
    part = raised_in_xml(package.read(name), word_styles) if name.endswith(".xml") else package.read(name)
    if name.startswith("ppt/slides/"):
        shapes = b"".join(_PPTX_SHAPE % (b"", each) for each in _slide_comments(package, name))
        part = part.replace(b"</p:spTree>", shapes + b"</p:spTree>", 1)
        return part.replace(b"<p:spTree>", b"<p:spTree>" + _PPTX_SHAPE % (_PPTX_TITLE, SLIDE_MARK.encode()), 1)
    if name == "content.xml":
        return _ODF_COMMENT.sub(_odf_comment, _ODP_SLIDE_START.sub(_odp_slide, part))
    if name == "word/document.xml" and _DOCX_COMMENTS in package.namelist():
        comments = {
            each.get(f"{_WORD}id"): _comment(each.get(f"{_WORD}author", ""), " ".join(_word_paragraphs(each)))
            for each in ElementTree.fromstring(package.read(_DOCX_COMMENTS))
        }
        return _DOCX_COMMENT.sub(
            lambda found: b'<w:t xml:space="preserve">%s</w:t>' % comments.get(found[1].decode(), b""), part
        )
    return part


def _epub_page(page: bytes, css: str) -> bytes:
    from bs4 import BeautifulSoup

    from threadcrew.documents import html_superscripts

    soup = BeautifulSoup(page, "html.parser")
    return soup.encode() if html_superscripts.raise_in(soup, css) else page


def _slide_comments(package: ZipFile, slide: str) -> Iterator[bytes]:
    """Yields a slide's comments, both legacy and threaded, with their replies."""
    for part in (name for kind, name in packages.related(package, slide).values() if kind == "comments"):
        lists = (name for name in package.namelist() if name in ("ppt/commentAuthors.xml", "ppt/authors.xml"))
        authors = {
            each.get("id"): each.get("name", "") for name in lists for each in ElementTree.XML(package.read(name))
        }
        for comment in (each for each in ElementTree.XML(package.read(part)).iter() if "authorId" in each.attrib):
            paragraphs = [*comment.iterfind("{*}text"), *comment.iterfind("{*}txBody/{*}p")]
            yield _comment(
                authors.get(comment.get("authorId"), ""), " ".join("".join(p.itertext()) for p in paragraphs)
            )


def _odp_slide(start: re.Match[bytes]) -> bytes:
    return start[1] + b">" + _ODP_MARK + (b"</draw:page>" if start[2] else b"")


def _odf_comment(found: re.Match[bytes]) -> bytes:
    def texts(tag: str) -> str:
        inner = re.findall(rf"<{tag}(?: [^<>]*)?>(.*?)</{tag}>", found[0].decode(errors="replace"), re.DOTALL)
        return unescape(re.sub("<[^<>]*>", "", re.sub(r"<text:(?:s|tab|line-break)\b[^<>]*>", " ", " ".join(inner))))

    return _comment(texts("dc:creator"), texts("text:p"))


def _comment(author: str, text: str) -> bytes:
    return escape(f" (Comment by {author or 'someone'}: {text}) ").encode()


def _margins(package: ZipFile) -> Iterator[str]:
    names = package.namelist()
    for name in names:
        if re.fullmatch(r"word/(header|footer)\d*\.xml", name):
            yield from _word_paragraphs(ElementTree.fromstring(package.read(name)))
    if "styles.xml" in names and "mimetype" in names and package.read("mimetype").endswith(b".text"):
        for margin in ElementTree.fromstring(package.read("styles.xml")).iterfind(".//{*}master-page/*"):
            yield from ("".join(each.itertext()).strip() for each in margin.iterfind(".//{*}p"))


def _word_paragraphs(element: ElementTree.Element) -> Iterator[str]:
    for paragraph in element.iter(f"{_WORD}p"):
        pieces = (each for each in paragraph.iter() if each.tag in (f"{_WORD}t", f"{_WORD}tab"))
        yield "".join(each.text or " " for each in pieces).strip()
