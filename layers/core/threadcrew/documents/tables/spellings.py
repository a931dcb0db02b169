"""The ways in which people write numbers, dates and truth values, each as a pattern and the SQL that reads it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from threadcrew.documents.notation import AFTER_PLUS, CLOCK, CURRENCY, DECIMAL_MARKS, UNGROUPED, whole, year_first
from threadcrew.documents.tables.database import literal

NO_VALUE = r"(?i:n/?a|n\.a\.|nan|null|none|nil|[-–—]{1,2}|#[a-z/0]+[!?]?)"
"""Matches the placeholders for a missing number or date, including a spreadsheet's error values."""

_UNIT = re.compile(rf"[-(]?({CURRENCY} ?)?[-(]?[\d.,' ]*\d( ?%| ?{CURRENCY}| (?:[^\W\d]|[/°]){{1,8}})?[-)]?")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_ISO_DATE, _OFFSET = r"\d{4}-\d\d?-\d\d?", r" ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)"
_DATES = {
    year_first("/."): ("%Y/%m/%d", "%Y.%m.%d", "%Y年%m月%d日"),
    r"\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}": ("%d %b %Y", "%d %B %Y", "%d-%b-%Y"),
    r"[A-Za-z]{3,9} \d\d?,? \d{4}": ("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
}
_ANY_DATE = re.compile(rf"(?:\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}|{'|'.join(_DATES)})(?:[ T].*)?")
_ANY_NUMBER = re.compile(rf"[-+−(]?{CURRENCY}?[\d.,' ]*\d(?:[eE][-+]?\d+)? ?(?:%|{CURRENCY})?[-)]?")

Kind = Literal["number", "date", "truth"]


class Spelling(NamedTuple):
    kind: Kind
    pattern: str
    sql: str
    """An expression over `@`, the cell. It gives NULL for a text that has the pattern and is still no such value."""
    convention: str = ""
    """The decimal mark, or the order of day and month. A text may fit two spellings that differ only in this."""
    remark: str = ""

    def of(self, cell: str) -> str:
        return self.sql.replace("@", cell)


def kind_of(text: str) -> Kind | None:
    """Guesses whether one cell is a number or a date, closely enough to tell a header from data."""
    return "date" if _ANY_DATE.fullmatch(text) else "number" if _ANY_NUMBER.fullmatch(text) else None


def is_missing(text: str) -> bool:
    return not text or re.fullmatch(NO_VALUE, text) is not None


def candidates(sample: Sequence[str]) -> list[Spelling]:
    """The spellings that at least half of a sample has, the simplest first."""
    return [
        each
        for each in (*_numbers(sample), *_dates(), Spelling("truth", "(?i:true|false)", "try_cast(@ AS BOOLEAN)"))
        if 2 * sum(map(bool, map(re.compile(each.pattern, re.ASCII).fullmatch, sample))) >= len(sample) > 0
    ]


def _numbers(sample: Sequence[str]) -> Iterator[Spelling]:
    """Yields the spellings of numbers. None fits a code: a leading zero, a telephone number or too many digits."""
    yield Spelling("number", r"-?(?:0|[1-9]\d{0,17})|\+[1-9]\d{0,6}", "try_cast(@ AS BIGINT)")
    exponent = r"(?:[eE][-+]?\d\d?)?"
    # Fractions are DOUBLE, because DuckDB cuts the median of a DECIMAL to that type's places.
    yield Spelling("number", rf"-?{UNGROUPED}(?:\.\d+)?{exponent}", "try_cast(@ AS DOUBLE)", ".")
    units = [found.groups("") for found in map(_UNIT.fullmatch, sample) if found]
    before, after = max(dict.fromkeys(units), key=units.count, default=("", ""))
    unit = (before + after).strip()
    for point in DECIMAL_MARKS:
        fraction = rf"[{point}]\d+"
        digits = rf"(?:{whole(point)}(?:{fraction})?|{fraction}){exponent}"
        signs = rf"(?:-{digits}|\+{AFTER_PLUS}(?:{fraction})?|\({digits}\))"
        amount, signed = (_escaped(before) + each + _escaped(after) for each in (digits, signs))
        bare = f"replace(@, {literal(after)}, '')" if after else "@"
        plain = f"regexp_replace(regexp_replace({bare}, '[^-0-9eE{point}]', '', 'g'), '^-|-$', '', 'g')"
        sign = "CASE WHEN regexp_matches(@, '^[^0-9]*[-(]|-$') THEN -1 ELSE 1 END"
        sql = f"try_cast(replace({plain}, ',', '.') AS DOUBLE) * {sign}"
        remark = unit and f"has the unit {unit}, which is left off its numbers"
        yield Spelling("number", rf"-?{amount}|{amount}-|\({amount}\)|{signed}", sql, point, remark)


def _dates() -> Iterator[Spelling]:
    yield Spelling("date", _ISO_DATE, "try_cast(@ AS DATE)")
    yield Spelling("date", rf"{_ISO_DATE}(?:[ T]{CLOCK})?", "try_cast(@ AS TIMESTAMP)")
    in_utc = r"try_cast(regexp_replace(@, '([ T]\d+:\d\d) ?([-+ZU])', '\1:00\2') AS TIMESTAMPTZ)::TIMESTAMP"
    yield Spelling("date", rf"{_ISO_DATE}[ T]{CLOCK}{_OFFSET}", in_utc, remark="is converted to UTC")
    written = [(pattern, formats, "") for pattern, formats in _DATES.items()]
    for mark in "/-.":
        pattern = rf"\d\d?[{mark}]\d\d?[{mark}]\d{{4}}"
        written += [
            (pattern, (order.replace("/", mark),), order.replace("/", mark)) for order in ("%d/%m/%Y", "%m/%d/%Y")
        ]
    for pattern, formats, order in written:
        yield Spelling("date", pattern, f"{_parsed(formats)}::DATE", order)
        timed = _parsed([each + clock for each in formats for clock in _CLOCKS])
        yield Spelling("date", rf"{pattern}(?: {CLOCK}(?: [AaPp][Mm])?)?", timed, order)


def _parsed(formats: Sequence[str]) -> str:
    return f"try_strptime(@, [{', '.join(map(literal, formats))}])"


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)
