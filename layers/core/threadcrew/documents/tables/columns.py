"""Chooses a column's type from all of its cells. A column that could be misread stays text, with the reason."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from threadcrew.documents import notation
from threadcrew.documents.tables import spellings
from threadcrew.documents.tables.cells import Cells, quoted
from threadcrew.documents.tables.database import literal
from threadcrew.documents.tables.spellings import NO_VALUE, Kind, Spelling
from threadcrew.domain.files.table_names import identifier

_SAMPLE = 200
_NAMES_A_DAY = re.compile(r"(?i)(?:\b|_)(?:date|day|datum|fecha)(?:\b|_)|日期")


class Reading(NamedTuple):
    """How one column is read."""

    sql: str
    kind: Kind | None = None
    remarks: tuple[str, ...] = ()


class Forecast(NamedTuple):
    """A reading chosen from the first rows. It is the whole column's reading if every cell meets the condition."""

    reading: Reading
    condition: str = ""
    """The SQL condition that every cell has to meet. It is empty for a column of text."""


class _Column:
    def __init__(self, cells: Cells, number: int) -> None:
        self._cells, self.name, self.cell = cells, cells.names[number], f"c{number}"
        self._is_typed = number in cells.typed_numbers
        self._present = f"NOT regexp_full_match({self.cell}, {literal(NO_VALUE)})"
        self.sample = [text.translate(notation.AS_PLAIN) for (text,) in cells.select(self.cell, self._present, _SAMPLE)]
        self.candidates = spellings.candidates(self.sample)
        self._plain = self.cell
        missing, is_odd = f"FILTER (NOT {self._present})", f"bool_or(strlen({self.cell}) > length({self.cell}))"
        survey = f"count(*) {missing}, min({self.cell}) {missing}, {is_odd}"
        *self._missing, has_odd_characters = cells.select(survey)[0] if self.candidates else (0, "", False)
        if has_odd_characters:
            odd, plain = literal(notation.ODD_CHARACTERS), literal(notation.PLAIN_CHARACTERS)
            self._plain = f"translate({self.cell}, {odd}, {plain})"
        self.fitting = self._fitting()

    def _fitting(self) -> list[Spelling]:
        """The spellings that every cell has: one, or two that give different values."""
        found: list[Spelling] = []
        for each in self.candidates:
            is_rival = not found or each.convention not in ("", found[0].convention)
            if is_rival and not self._cells.select("1", self._is_stray(each), 1):
                if not found or self._cells.select("1", f"{self.value(each)} <> {self.value(found[0])}", 1):
                    found.append(each)
                if len(found) > 1 or not each.convention:
                    break
        return found

    def value(self, spelling: Spelling) -> str:
        return f"CASE WHEN {self._has(spelling)} THEN {spelling.of(self._plain)} END"

    def _has(self, spelling: Spelling) -> str:
        return f"regexp_full_match({self._plain}, {literal(spelling.pattern)})"

    def _is_stray(self, spelling: Spelling) -> str:
        return f"CASE WHEN ({self.value(spelling)}) IS NULL THEN {self._present} ELSE false END"

    def forecast(self) -> Forecast | None:
        if len(self.sample) < _SAMPLE:
            return None
        if not self.candidates:
            return Forecast(self.reading(set()))
        if len(self.fitting) != 1 or self._missing[0] or self._plain != self.cell:
            return None
        (spelling,) = self.fitting
        rivals = [each for each in self.candidates if each.convention not in ("", spelling.convention)]
        if spelling.convention and not all(self._cells.select("1", self._is_stray(each), 1) for each in rivals):
            return None
        return Forecast(self._as(spelling), self._has(spelling))

    @property
    def decimal_mark(self) -> str:
        """The mark that this column is seen to use, if any."""
        mark = self.fitting[0].convention if len(self.fitting) == 1 and self.fitting[0].kind == "number" else ""
        return mark if not self._is_typed and any(mark in text for text in self.sample) else ""

    def reading(self, marks: set[str]) -> Reading:
        """Chooses how to read the column. `marks` are the decimal marks that the table's other columns use."""
        if len(self.fitting) == 1:
            return self._as(self.fitting[0])
        if not self.fitting:
            return Reading(self.cell, remarks=self._why_text())
        first, second = self.fitting
        ((example,),) = self._cells.select(self.cell, f"{self.value(first)} <> {self.value(second)}", 1)
        if self._is_typed and first.convention == ".":
            return self._as(first)
        if first.convention == "%d.%m.%Y":
            return self._as(first, f"is read with the day first, as in {quoted(example)}")
        if agreed := next((each for each in self.fitting if {each.convention} == marks), None):
            return self._as(agreed, f"is read with the decimal mark {quoted(agreed.convention)}, like other columns")
        name = identifier(self.name)
        if first.kind == "date":
            doubt = "may have the day or the month first"
            ways = [f"strptime({name}, {literal(each.convention)})" for each in self.fitting]
        else:
            doubt = "may have a decimal mark or a thousands separator"
            ways = [f"replace({name}, ',', '.')::DOUBLE", f"translate({name}, '.,', '')::DOUBLE"]
        advice = f"Ask which is meant, unless you were told. Then use {ways[0]} or {ways[1]}"
        return Reading(self.cell, remarks=(f"is ambiguous, and stays text: {quoted(example)} {doubt}. {advice}",))

    def _as(self, spelling: Spelling, *remarks: str) -> Reading:
        count, example = self._missing
        missing = f"has NULL for {count:,} cells such as {quoted(example)}" if count else ""
        is_serial = _NAMES_A_DAY.search(self.name) and all(re.fullmatch(r"[2-5]\d{4}(\.\d+)?", v) for v in self.sample)
        serial = "may hold a spreadsheet's dates, as days since 1899-12-30" if is_serial else ""
        told = tuple(filter(None, (*remarks, spelling.remark, missing, serial)))
        return Reading(self.value(spelling) if count else spelling.of(self._plain), spelling.kind, told)

    def _why_text(self) -> tuple[str, ...]:
        if self.candidates:
            counts = ", ".join(f"count(*) FILTER ({self._is_stray(each)})" for each in self.candidates)
            count, best = min(
                zip(self._cells.select(counts)[0], self.candidates, strict=True), key=lambda each: each[0]
            )
            ((row, example),) = self._cells.select(f"{self._cells.n}, {self.cell}", self._is_stray(best), 1)
            where = f"such as {quoted(example)} in row {row + 1:,} under the header"
            return (f"stays text, because not all cells are written like its {best.kind}s ({count:,} differ), {where}",)
        if typed := [text for text in self.sample if spellings.kind_of(text)]:
            why = "is a code" if typed[0].lstrip("+").isdigit() else "cannot be read with certainty"
            return (f"stays text, because {quoted(typed[0])} {why}",) if 2 * len(typed) >= len(self.sample) else ()
        return ()


def forecasts(first_rows: Cells) -> Sequence[Forecast] | None:
    """Predicts each column's reading from the first rows. Returns None if later cells could change a reading."""
    found = [each for number in range(len(first_rows.names)) if (each := _Column(first_rows, number).forecast())]
    return found if len(found) == len(first_rows.names) else None


def readings(cells: Cells) -> Sequence[Reading]:
    columns = [_Column(cells, number) for number in range(len(cells.names))]
    marks = {each.decimal_mark for each in columns} - {""}
    return [each.reading(marks) for each in columns]
