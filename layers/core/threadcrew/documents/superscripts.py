"""Writes superscripts as Unicode characters. Markdown has none, and 10⁶ would otherwise read as 106."""

import re

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_RAISED = str.maketrans("0123456789+-\N{MINUS SIGN}\N{EN DASH}", SUPERSCRIPTS + "⁻⁻")

_OOXML_MARKS = rb'<(?:w:)?vertAlign (?:w:)?val="superscript"|<a:rPr [^<>]*baseline="[1-9]'
_OOXML_TEXT = rb"(?:(?!</(?:[wa]:)?r>).){0,2000}?<(?:[wa]:)?t(?: [^<>]*)?>"
_WORD_RAISED_STYLE = re.compile(rb'<w:style [^<>]*w:styleId="([^"]+)"(?:(?!</w:style>).){0,2000}?w:val="superscript"')
_ODF_RAISED_STYLE = re.compile(
    rb'<style:style style:name="([^"]+)"[^<>]*>\s*<style:text-properties [^<>]*style:text-position="(?:super|[1-9])'
)
_ODF_SPAN = re.compile(rb'(<text:span text:style-name="([^"]+)">)([^<]+)')


def raised(text: str) -> str:
    """Writes a number in superscript characters. Other text, such as the "st" of "1st" or "[2]", is unchanged."""
    if re.fullmatch(rf"[{SUPERSCRIPTS}\s]*", translated := text.translate(_RAISED)):
        return translated
    return f"^({text})" if text[0] not in "[(&" and any(each in SUPERSCRIPTS for each in translated) else text


def raised_in_xml(part: bytes, word_styles: bytes = b"") -> bytes:
    """Rewrites the superscripts in an Office or OpenDocument part. In Word, a style can also make a run one."""

    def lifted(start: bytes, text: bytes) -> bytes:
        return start + raised(text.decode(errors="replace")).encode()

    if b"style:text-position" in part and (styles := set(_ODF_RAISED_STYLE.findall(part))):
        return _ODF_SPAN.sub(lambda span: lifted(span[1], span[3]) if span[2] in styles else span[0], part)
    by_style = [re.escape(b'<w:rStyle w:val="%s"' % name) for name in _WORD_RAISED_STYLE.findall(word_styles)]
    if by_style or b'"superscript"' in part or b" baseline=" in part:  # far quicker than the pattern
        pattern = b"((?:%s)%s)([^<]+)" % (b"|".join([_OOXML_MARKS, *by_style]), _OOXML_TEXT)
        return re.sub(pattern, lambda run: lifted(run[1], run[2]), part)
    return part
