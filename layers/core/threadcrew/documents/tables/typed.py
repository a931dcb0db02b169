"""Turns rows of text into a Parquet file with typed columns, and describes the result."""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from threadcrew.documents import limits
from threadcrew.documents.limits import Unreadable
from threadcrew.documents.tables import headers, queries, totals
from threadcrew.documents.tables.cells import Cells
from threadcrew.documents.tables.database import connect, literal, parquet_at
from threadcrew.documents.tables.headers import Header
from threadcrew.domain.files.table_names import identifier
from threadcrew.domain.files.tables import Column, Table

SPACE = r"[\s\x{a0}\x{3000}]"
_AMBIGUOUS = re.compile(r"\W{0,3}[1-9]\d{0,2}[.,]\d{3}(?:\D.{0,8})?")
_IN_MEMORY_BYTES = 30 * limits.MB
"""The cells of a larger CSV are kept in a file, since each takes 16 bytes or more of memory."""
_COMPACT = "zstd, COMPRESSION_LEVEL 1, PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 1000"
"""Parquet options that take half the time of DuckDB's defaults, and make files that are no larger."""
_ROWS_SHOWN, _CHARS_SHOWN, _LONGEST_CELL_SHOWN = 5, 3_000, 200


class Layout(NamedTuple):
    delimiter: str = ","
    has_crlf: bool = False
    has_header: bool = False


class Workspace:
    """A database, and the files that one table passes through. The next table reuses them."""

    def __init__(self, folder: Path, source: Path) -> None:
        self.csv, self._cells, self.parquet = (folder / name for name in ("rows", "cells", "table"))
        self.database = connect([self.csv, self._cells, self.parquet, source])
        self._source = self._row_number = ""

    def load_rows(self, header: Header, rows: Iterable[Iterable[object]]) -> None:
        with self.csv.open("w", encoding="utf-8", errors="replace", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(rows)
        self.load(header, as_written(self.csv, header, Layout()), self.csv.stat().st_size)

    def of_values(
        self, header: Header, rows: Iterable[Sequence[object]], as_text: Callable[[object], object]
    ) -> "Typed":
        """Reads the rows of a format that tells numbers from text."""
        typed_numbers = set(range(len(header.cells)))

        def written(row: Sequence[object]) -> Iterable[object]:
            typed_numbers.difference_update(x for x, v in enumerate(row) if type(v) is str and _AMBIGUOUS.fullmatch(v))
            return map(as_text, row)

        self.load_rows(header, map(written, rows))
        return self.typed(header, typed_numbers)

    def load(self, header: Header, source: str, size: int) -> None:
        """Loads a CSV of `size` bytes, given as `as_written` SQL. A bad row raises `duckdb.InvalidInputException`."""
        rows = with_kinds(header, source)
        if size <= _IN_MEMORY_BYTES:
            self.database.execute(f"CREATE OR REPLACE TABLE loaded AS {rows}")
            self._source, self._row_number = "loaded", "rowid"
        else:
            self._copy(rows, self._cells, "snappy")
            self._source, self._row_number = parquet_at(self._cells), "file_row_number"

    def typed(self, header: Header, typed_numbers: Collection[int] = ()) -> "Typed":
        """Types the loaded cells. Empty rows, repeats of the header, totals and empty unnamed columns are left out."""
        names, remarks = headers.names_for(header.cells), list(header.remarks)
        cells = Cells(self.database, self._source, self._row_number, names, typed_numbers)
        if cells._replace(condition="kind = 'header'").select("1", limit=1):
            remarks.append("Rows that repeat the header are left out. It may be several tables, one under the other.")
        data = totals.separated(cells)
        values, by_column = [], {}
        for name, written, cell, reading in zip(cells.names, header.cells, cells.all, data.readings, strict=True):
            if written or cells.select("1", f"{cell} IS NOT NULL", 1):
                values.append(f"{reading.sql} AS {identifier(name)}")
                by_column[name] = reading.remarks
        if not values:
            raise Unreadable("no_text", "It is empty.")
        return self.stored(
            f"SELECT {', '.join(values)} FROM {data.cells.rows}",
            remarks + data.remarks,
            by_column,
        )

    def stored(self, query: str, remarks: Sequence[str], by_column: Mapping[str, tuple[str, ...]]) -> "Typed":
        count = self._copy(query, self.parquet, _COMPACT)
        result = self.database.sql(f"FROM {parquet_at(self.parquet)}")
        columns = tuple(
            Column(name, str(kind), by_column.get(name, ()))
            for name, kind in zip(result.columns, result.types, strict=True)
        )
        first = queries.first_rows(result, _ROWS_SHOWN, _CHARS_SHOWN, _LONGEST_CELL_SHOWN).text
        content = self.parquet.read_bytes()
        return Typed(Table("", len(content), count, columns, first, tuple(remarks)), content)

    def _copy(self, query: str, path: Path, compression: str) -> int:
        options = f"FORMAT parquet, COMPRESSION {compression}, USE_TMP_FILE false"
        ((count,),) = self.database.execute(f"COPY ({query}) TO {literal(path)} ({options})").fetchall()
        return int(count)


class Typed(NamedTuple):
    table: Table
    parquet: bytes


def as_written(file: Path, header: Header, layout: Layout) -> str:
    """The SQL that reads a CSV's cells as text. It is strict, and guesses nothing."""
    if len(header.cells) > limits.MAX_COLUMNS:
        raise Unreadable("too_large", f"It has more than {limits.MAX_COLUMNS:,} columns.")
    types = ", ".join(f"c{number}: 'VARCHAR'" for number in range(len(header.cells)))
    line_end = "" if layout.has_crlf else r" new_line = '\n',"  # told of CRLF, DuckDB runs the lines together
    return (
        f"read_csv({literal(file)}, columns = {{{types}}}, auto_detect = false, header = {layout.has_header},"
        f" quote = '\"', escape = '\"', delim = {literal(layout.delimiter)},{line_end}"
        " strict_mode = true, compression = 'none', hive_partitioning = false)"
    )


def with_kinds(header: Header, source: str) -> str:
    """A query for the source's trimmed cells, and each row's `kind`: 'header', 'data', or NULL if it is empty."""
    cells = [f"c{number}" for number in range(len(header.cells))]
    named = [f"{cell} = {literal(name)}" for cell, name in zip(cells, header.cells, strict=True) if name]
    is_header = " AND ".join(named).replace("\0", "") if len(named) > 1 else "false"
    kind = f"CASE WHEN {is_header} THEN 'header' WHEN coalesce({', '.join(cells)}) IS NOT NULL THEN 'data' END"
    values = ", ".join(f"{trimmed(cell)} AS {cell}" for cell in cells)
    return f"SELECT *, {kind} AS kind FROM (SELECT {values} FROM {source})"


def trimmed(cell: str) -> str:
    return (
        f"CASE WHEN ascii({cell}) BETWEEN 33 AND 126 AND ascii({cell}[-1]) BETWEEN 33 AND 126 THEN {cell}"
        f" ELSE nullif(regexp_replace({cell}, '^{SPACE}+|{SPACE}+$', '', 'g'), '') END"
    )


def first_line(error: duckdb.Error) -> str:
    return str(error).partition("\n")[0][:300]
