"""Types a tidy CSV in one pass. Its first rows choose the types, and every cell is checked as it is written.

The result is the one that `Workspace.typed` gives with several passes. Any surprise leaves the file to that method.
"""

from collections.abc import Sequence

import duckdb

from threadcrew.documents.tables import columns, headers, totals
from threadcrew.documents.tables.cells import Cells
from threadcrew.documents.tables.columns import Forecast
from threadcrew.documents.tables.database import literal, parquet_at
from threadcrew.documents.tables.headers import Header
from threadcrew.documents.tables.typed import SPACE, Typed, Workspace, trimmed, with_kinds
from threadcrew.domain.files.table_names import identifier

_FIRST_ROWS = 5_000
_GIVE_UP = "error('untidy')"
_NEEDS_A_LOOK = rf"(?s:|{SPACE}.*|.*{SPACE})|(?:{totals.IN_A_LABEL})"
"""Matches a text that is to be trimmed or may label a total, so that any other text costs one match."""


def typed(workspace: Workspace, header: Header, source: str) -> Typed | None:
    """Types a CSV in one pass, or returns None if it is not tidy. `source` is SQL from `as_written`."""
    names, database = headers.names_for(header.cells), workspace.database
    try:
        first_rows = with_kinds(header, f"(FROM {source} LIMIT {_FIRST_ROWS})")
        database.execute(f"CREATE OR REPLACE TABLE first_rows AS {first_rows}")
        cells = Cells(database, "first_rows", "rowid", names, ())
        forecasts = columns.forecasts(cells)
        if not (forecasts and _refuse_the_header(cells, header, forecasts)):
            return None
        values = ", ".join(map(_checked, cells.all, forecasts, names))
        readings = [each.reading for each in forecasts]
        result = workspace.stored(
            f"SELECT {values} FROM {source}",
            header.remarks,
            {name: reading.remarks for name, reading in zip(names, readings, strict=True)},
        )
    except duckdb.InvalidInputException:
        return None
    renamed = ", ".join(f"#{number} AS {cell}" for number, cell in enumerate(cells.all, 1))
    stored = f"(SELECT {renamed}, file_row_number FROM {parquet_at(workspace.parquet)})"
    written = cells._replace(source=stored, n="file_row_number", condition="true")
    has_empty_row = written.select("1", " AND ".join(f"{cell} IS NULL" for cell in cells.all), 1)
    return None if has_empty_row or totals.has_suspects(written, readings) else result


def _refuse_the_header(cells: Cells, header: Header, forecasts: Sequence[Forecast]) -> bool:
    """Whether a repeated header would fail a type check, and no column's name hides DuckDB's row numbers."""
    row = ", ".join(f"? AS {cell}" for cell in cells.all)
    conditions = [each.condition for each, name in zip(forecasts, header.cells, strict=True) if name and each.condition]
    passes = cells.database.execute(f"SELECT {' AND '.join(['true', *conditions])} FROM (SELECT {row})", header.cells)
    return passes.fetchall() == [(False,)] and "file_row_number" not in map(str.lower, cells.names)


def _checked(cell: str, forecast: Forecast, name: str) -> str:
    if forecast.condition:
        cases = (
            f"WHEN {forecast.condition} THEN coalesce({forecast.reading.sql}, {_GIVE_UP})"
            f" WHEN {cell} IS NOT NULL THEN {_GIVE_UP}"
        )
    else:
        cases = (
            f"WHEN NOT regexp_full_match({cell}, {literal(_NEEDS_A_LOOK)}) THEN {cell}"
            f" WHEN regexp_full_match({trimmed(cell)}, {literal(totals.IN_A_LABEL)}) THEN {_GIVE_UP}"
            f" ELSE {trimmed(cell)}"
        )
    return f"CASE {cases} END AS {identifier(name)}"
