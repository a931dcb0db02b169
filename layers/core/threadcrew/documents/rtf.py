"""What anydoc would misread or miss in RTF: deleted words, superscripts, comments, headers and footers."""

import re

from threadcrew.documents.superscripts import SUPERSCRIPTS, raised

_RUN = re.compile(rb"\\.|\{(?:[^{}\\]|\\.)*+\}", re.DOTALL)
"""Matches an escape, or a group with no nested group."""
_SUPERSCRIPT = re.compile(rb"(\\super(?![a-z])(?:\s*\\[a-z]+-?\d*){0,50}+\s*)([^\\}]+)")
_EN_DASH = re.compile(rb"\\u8211 ?\\'96|\\'96|\\endash ?")
_DELETED = re.compile(rb"(?<!\\)\\deleted(?![a-z0])")
_COMMENT = re.compile(rb"(?<!\\)\{\\\*\\annotation(?![a-z])")
_MARGIN = re.compile(rb"(?<!\\)\{\\(?:header|footer)[lrf]?(?![a-z])")


def as_shown(content: bytes) -> bytes:
    """Comments become footnotes, and headers and footers become paragraphs."""
    content = _MARGIN.sub(b"{", _COMMENT.sub(rb"{\\footnote Comment: ", content))
    return _RUN.sub(_run, content)


def _run(run: re.Match[bytes]) -> bytes:
    if _DELETED.search(run[0]):
        return b""
    group = _EN_DASH.sub(b"-", run[0]) if b"\\super" in run[0] else run[0]
    return _SUPERSCRIPT.sub(lambda found: found[1] + _escaped(raised(found[2].decode("latin-1"))), group)


def _escaped(text: str) -> bytes:
    return b"".join(rb"{\uc0\u%d}" % ord(each) if each in SUPERSCRIPTS else each.encode("latin-1") for each in text)
