"""Finds the numbers and dates among cells that were written as text."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal

from threadcrew.documents.notation import AFTER_PLUS, AS_PLAIN, CLOCK, CURRENCY, UNGROUPED, whole, year_first
from threadcrew.documents.writers.tables import Figure

_UNIT = rf"\s?(?:[%‰]|{CURRENCY}|°?[^\W\d_]{{1,8}})"
_WITH_POINT, _WITH_COMMA = (
    re.compile(rf"([-+]?)({CURRENCY}?)(-?)({whole(mark)})(?:[{mark}](\d{{1,30}}))?({_UNIT})?") for mark in ".,"
)
_CODE = re.compile(rf"(?!(?:{UNGROUPED}|\+{AFTER_PLUS})$)\+?\d+|\d+\.\d+\.\d+\.\d+")
"""A postcode, a telephone number, an id or an IP address, which a number would spoil."""
_DATE = re.compile(rf"{year_first('-/')}(?:[ T]{CLOCK})?")


def typed(column: Sequence[str]) -> list[object]:
    """Types a column's cells. One code, such as a postcode, keeps all as text, and one decimal mark holds for all."""
    plain = [text if text.isascii() else text.translate(AS_PLAIN) for text in column]
    if any(map(_CODE.fullmatch, plain)):
        return [text or None for text in column]
    has_commas = any(_WITH_COMMA.fullmatch(text) and not _WITH_POINT.fullmatch(text) for text in plain)
    has_points = any(_WITH_POINT.fullmatch(text) and not _WITH_COMMA.fullmatch(text) for text in plain)
    pattern = _WITH_COMMA if has_commas and not has_points else _WITH_POINT
    return [
        _figure(written, pattern.fullmatch(text)) or _moment(text) or written or None
        for written, text in zip(column, plain, strict=True)
    ]


def _figure(written: str, found: re.Match[str] | None) -> Figure | None:
    if found is None:
        return None
    sign, currency, minus, grouped, fraction, unit = found.groups("")
    digits = re.sub(r"\D", "", grouped)
    value = Decimal(f"{'-' if minus or sign == '-' else ''}{digits}.{fraction}")
    return Figure(written, value, currency, unit, digits != grouped)


def _moment(text: str) -> date | None:
    """A time with a fraction of a second stays text, since a cell would not show that."""
    if (found := _DATE.fullmatch(text)) and not found[7]:
        year, month, day, hour, minute, second = map(int, found.groups("0")[:6])
        with suppress(ValueError):
            return datetime(year, month, day, hour, minute, second) if found[4] else date(year, month, day)
    return None
