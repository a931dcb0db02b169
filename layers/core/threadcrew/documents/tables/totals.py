"""Finds the rows that sum up other rows, which a query would count twice, and the notes under a table."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from threadcrew.documents.tables import columns
from threadcrew.documents.tables.cells import Cells, some_of
from threadcrew.documents.tables.columns import Reading
from threadcrew.documents.tables.database import literal
from threadcrew.documents.tables.spellings import is_missing, kind_of

_WORD = (
    r"(?:grand |sub-? ?|sous-)?total(?:s|e|es)?|totaal|sum|summa|(?:zwischen|gesamt)?summe|(?:ins)?gesamt|average|mean"
    r"|итого|всего|[合总總小共][计計]|平均|합계"
)
_LABEL = rf"(?i)(?:{_WORD}) ?[:：]?"
IN_A_LABEL = rf"(?i)(?:{_WORD})(?:[ :：(].{{0,30}})?|.{{1,30}} (?:{_WORD}):?"
_MOST_LABELLED, _MOST_FOOTNOTES, _MOST_COMPARED = 2_000, 5, 8
_ROUNDING = 0.002
"""How far a labelled total may be from the sum of its rounded parts."""

Row = Sequence[str | None]


class Data(NamedTuple):
    cells: Cells
    readings: Sequence[Reading]
    remarks: list[str]


def separated(cells: Cells) -> Data:
    """Removes the rows that are evidently totals or notes. A doubtful row stays, with a warning."""
    labelled, last = _labelled(cells), _last_rows(cells)
    if len(labelled) > _MOST_LABELLED:
        return Data(cells, columns.readings(cells), _warning([row for row in labelled.values() if _has_label(row)]))
    footnotes = _footnotes(last, labelled)
    suspects = labelled | footnotes
    readings = columns.readings(cells.without(suspects))
    sums = _sums_among(cells.without(footnotes.keys() - labelled.keys()), labelled, readings)
    rows = labelled | {n: row for n, row in last if n not in suspects}
    if final := next(({n: row} for n, row in last if n not in suspects), None):
        sums |= _sums_among(cells.without(suspects), final, readings)
    doubted = {_label(row) for n, row in labelled.items() if n not in sums and not _stands_apart(row, readings)}
    left = {n: row for n, row in labelled.items() if _label(row) not in doubted}
    left |= {n: row for n, row in footnotes.items() if _breaks_a_type(row, readings)}
    left |= {n: rows[n] for n in sums - labelled.keys() if _has_only_numbers(rows[n], readings)}
    if left.keys() != suspects.keys():
        readings = columns.readings(cells.without(left))
    kept = [
        row
        for n, row in (rows | footnotes).items()
        if n not in left and (n in sums or n in footnotes or _has_label(row))
    ]
    told = [f"Rows of totals or notes are left out: {some_of([*left.values()])}."] if left else []
    return Data(cells.without(left), readings, told + _warning(kept))


def has_suspects(values: Cells, readings: Sequence[Reading]) -> bool:
    """Whether `separated` might leave out or doubt a last row. `values` have their types, and none has a label."""
    typed = [Reading(cell, reading.kind) for cell, reading in zip(values.all, readings, strict=True)]
    last = _last_rows(values)
    return bool(_footnotes(last, {}) or _sums_among(values, dict(last[:1]), typed))


def _labelled(cells: Cells) -> dict[int, Row]:
    is_labelled = " OR ".join(f"regexp_full_match({cell}, {literal(IN_A_LABEL)})" for cell in cells.all)
    return {n: row for n, *row in cells.select(f"{cells.n}, {', '.join(cells.all)}", is_labelled, _MOST_LABELLED + 1)}


def _last_rows(cells: Cells) -> list[tuple[int, Row]]:
    numbers = cells.select(f"max({cells.n}, {_MOST_FOOTNOTES})")[0][0]
    as_text = ", ".join(f"{cell}::VARCHAR" for cell in cells.all)
    rows = cells.select(f"{cells.n}, {as_text}", cells.is_among(numbers)) if numbers else []
    return [(n, row) for n, *row in reversed(rows)]


def _footnotes(last: list[tuple[int, Row]], labelled: dict[int, Row]) -> dict[int, Row]:
    """The last rows, while they have nothing but a sentence in their first cell."""
    found = {}
    for n, row in last:
        if len(row) > 1 and row[0] and " " in row[0] and not (any(row[1:]) or kind_of(row[0])):
            found[n] = row
        elif n not in labelled:
            break
    return found


def _sums_among(cells: Cells, rows: dict[int, Row], readings: Sequence[Reading]) -> set[int]:
    """The rows with a number that is the sum of all other rows, or of the group above or below."""
    found = set[int]()
    for reading in [each for each in readings if each.kind == "number"][:_MOST_COMPARED] if rows else ():
        value = f"try({reading.sql})::DOUBLE"
        own = sorted(cells.select(f"{cells.n}, {value}", cells.is_among(rows)))
        bounds = [-1, *(n for n, _ in own)]
        starts = f"(SELECT unnest({bounds}) AS start)"
        groups = cells.database.execute(
            f"SELECT start, sum({value}), count({value}) FROM {cells.without(rows).rows}"
            + (f" ASOF JOIN {starts} ON n > start" if len(rows) > 1 else ", (SELECT -1 AS start)")
            + " GROUP BY start"
        ).fetchall()
        sums = {start: total or 0.0 for start, total, _ in groups}
        if sum(count for *_, count in groups) > 1:
            for above, (n, number) in zip(bounds, own, strict=False):
                totals = [sum(sums.values()), *([sums.get(above, 0.0), sums.get(n, 0.0)] if len(rows) > 1 else [])]
                tolerance = _ROUNDING if _has_label(rows[n]) else 1e-9
                if number and any(math.isclose(number, total, rel_tol=tolerance) for total in totals):
                    found.add(n)
    return found


def _label(row: Row) -> str:
    return next((cell for cell in row if cell and re.fullmatch(IN_A_LABEL, cell)), "")


def _has_label(row: Row) -> bool:
    return any(cell and re.fullmatch(_LABEL, cell) for cell in row)


def _stands_apart(row: Row, readings: Sequence[Reading]) -> bool:
    """Whether a labelled row lacks what the rows of data have besides their numbers."""
    others = [cell for cell, reading in zip(row, readings, strict=True) if reading.kind != "number"]
    is_bare = sum(map(bool, row)) == 1 < len(row) or sum(map(bool, others)) == 1 < len(others) - 1
    return (_has_label(row) and is_bare) or (
        _breaks_a_type(row, readings) and sum(map(bool, others)) <= 1 and _is_first(row)
    )


def _is_first(row: Row) -> bool:
    return next(filter(None, row)) == _label(row)


def _breaks_a_type(row: Row, readings: Sequence[Reading]) -> bool:
    cells = (cell for cell, reading in zip(row, readings, strict=True) if cell and reading.kind in ("number", "date"))
    return any(not (kind_of(cell) or is_missing(cell)) for cell in cells)


def _has_only_numbers(row: Row, readings: Sequence[Reading]) -> bool:
    others = [cell for cell, reading in zip(row, readings, strict=True) if reading.kind != "number"]
    return bool(others) and not any(others)


def _warning(rows: list[Row]) -> list[str]:
    advice = "Check them, and filter them out if they are no data"
    return [f"Rows that may be totals or notes are still in the table: {some_of(rows)}. {advice}."] if rows else []
