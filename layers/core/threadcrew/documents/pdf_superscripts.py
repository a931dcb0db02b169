"""Finds superscripts, which a PDF does not mark: digits that are smaller and higher than the text before them."""

import re

from pypdfium2 import PdfTextPage, raw

from threadcrew.documents.superscripts import raised

_NUMBER = re.compile(r"(\S)(?:\r\n)?(?:[-+\N{MINUS SIGN}\N{EN DASH}\d.]{0,40}\d)(?:\r\n)?")
"""Matches a number and the character before it, if any. PDFium may report a change of height as a line break."""
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def with_superscripts(page: PdfTextPage) -> str:
    text: str = page.get_text_range()
    units = _ASTRAL.sub("__", text)  # PDFium counts in UTF-16
    handle, is_aligned = page.raw, len(units) == page.count_chars()

    def box(position: int) -> raw.FS_RECTF:
        index = position if is_aligned else raw.FPDFText_GetCharIndexFromTextIndex(handle, position)
        raw.FPDFText_GetLooseCharBox(handle, index, found := raw.FS_RECTF())
        return found

    def lifted(number: re.Match[str]) -> str:
        shift = 0 if len(units) == len(text) else len(_ASTRAL.findall(text, 0, number.start() + 1))
        written, start = number[0].removesuffix("\r\n"), number.start() + shift
        base = box(start)
        first = len(written)
        while first > 1 and written[first - 1] != "\n" and _is_raised(box(start + first - 1), base):
            first -= 1
        if first == len(written):
            return number[0]
        ends_line = written != number[0] and not _is_on_line(box(start + len(number[0])), base)
        return written[:first].rstrip() + raised(written[first:]) + "\r\n" * ends_line

    return _NUMBER.sub(lifted, text)


def _is_raised(box: raw.FS_RECTF, base: raw.FS_RECTF) -> bool:
    height = base.top - base.bottom
    is_smaller = 0 < box.top - box.bottom < 0.9 * height
    return bool(is_smaller and box.left > base.left and 0.2 * height < box.bottom - base.bottom < 0.8 * height)


def _is_on_line(box: raw.FS_RECTF, base: raw.FS_RECTF) -> bool:
    return bool(box.left > base.left and abs(box.bottom - base.bottom) < 0.5 * (base.top - base.bottom))
