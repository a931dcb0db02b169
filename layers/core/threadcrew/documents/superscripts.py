"""Markdown has no superscripts, and without them 10⁶ would read as 106."""

import re
from html import escape, unescape

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_RAISED = str.maketrans("0123456789+-\N{MINUS SIGN}", SUPERSCRIPTS + "⁻")

_OOXML_RUN = re.compile(
    rb'((?:<(?:w:)?vertAlign (?:w:)?val="superscript"|<a:rPr [^<>]*baseline="[1-9])'
    rb"(?:(?!</(?:[wa]:)?r>).){0,2000}?<(?:[wa]:)?t(?: [^<>]*)?>)([^<]+)"
)
_ODF_RAISED_STYLE = re.compile(
    rb'<style:style style:name="([^"]+)"[^<>]*>\s*<style:text-properties [^<>]*style:text-position="(?:super|[1-9])'
)
_ODF_SPAN = re.compile(rb'(<text:span text:style-name="([^"]+)">)([^<]+)')
_CSS_RAISES = re.compile(r"vertical-align:\s*super|(?<![\w-])top:\s*-0?\.\d+em")
_CSS_CLASS = re.compile(r"\.([\w-]++)\s*+\{([^{}]*+)\}")
_HTML_RUN = re.compile(r"(<(sup|span)\b([^<>]*+)>(?:<(?:i|b|em|strong)>)*+)([^<]+)", re.IGNORECASE)
_HTML_CLASSES = re.compile(r"""class=["']([^"']*)""")


def raised(text: str) -> str:
    """What is no number, as in "1st" or "[2]", stays as it is."""
    if re.fullmatch(rf"[{SUPERSCRIPTS}\s]*", translated := text.translate(_RAISED)):
        return translated
    return f"^({text})" if translated[0] in SUPERSCRIPTS else text


def raised_in_xml(part: bytes) -> bytes:
    """For a part of an Office or OpenDocument file."""

    def lifted(start: bytes, text: bytes) -> bytes:
        return start + raised(text.decode(errors="replace")).encode()

    if b"style:text-position" in part and (styles := set(_ODF_RAISED_STYLE.findall(part))):
        return _ODF_SPAN.sub(lambda span: lifted(span[1], span[3]) if span[2] in styles else span[0], part)
    if b'"superscript"' in part or b" baseline=" in part:  # far quicker than the pattern, on a large sheet
        return _OOXML_RUN.sub(lambda run: lifted(run[1], run[2]), part)
    return part


def raised_in_html(html: str, css: str) -> str:
    """Office programs write a `span` with a style in place of `sup`."""
    classes = {name for name, rules in _CSS_CLASS.findall(css) if _CSS_RAISES.search(rules)}

    def lifted(run: re.Match[str]) -> str:
        start, tag, attributes, text = run.groups()
        has_class = classes and classes.intersection(" ".join(_HTML_CLASSES.findall(attributes)).split())
        is_raised = tag.lower() == "sup" or has_class or _CSS_RAISES.search(attributes)
        return start + escape(raised(unescape(text)), quote=False) if is_raised else run[0]

    return _HTML_RUN.sub(lifted, html)
