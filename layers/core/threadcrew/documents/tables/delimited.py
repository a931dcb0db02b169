"""Reads CSV, with commas, semicolons, tabs or bars."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

import duckdb

from threadcrew.documents import delimiters
from threadcrew.documents.limits import MB, Unreadable
from threadcrew.documents.tables import headers, tidy
from threadcrew.documents.tables.cells import quoted
from threadcrew.documents.tables.headers import Header
from threadcrew.documents.tables.typed import Layout, Typed, Workspace, as_written


def read(text: bytes, workspace: Workspace, file: Path | None) -> Typed:
    """Reads CSV from UTF-8 bytes, which take less memory than a `str`. `file`, if given, has the same bytes."""
    csv.field_size_limit(MB)
    delimiter, start = delimiters.find(text)
    text = text[start:]
    if (header := headers.find(delimiters.head(text, delimiter, headers.HEAD_ROWS))) is None:
        raise Unreadable("no_text", "It is empty.")
    rows = _Rows(text, delimiter)
    list(islice(rows, header.rows_before_data))
    # DuckDB is ten times as fast, but takes only a regular file.
    if len(text) > MB and not (b'"' in text and f'{delimiter} "'.encode() in text):
        layout = Layout(delimiter, has_crlf=b"\r\n" in text[:MB])
        if file and not start and header.rows_before_data == len(text[: rows.position].splitlines()) == 1:
            source = as_written(file, header, layout._replace(has_header=True))
        else:
            workspace.csv.write_bytes(memoryview(text)[rows.position :])
            source = as_written(workspace.csv, header, layout)
        if typed := tidy.typed(workspace, header, source):
            return typed
        with suppress(duckdb.InvalidInputException):
            workspace.load(header, source, len(text))
            return workspace.typed(header)
    workspace.load_rows(header, rows.as_wide_as(header))
    short = (f"Rows with fewer cells than the header end with NULL ({rows.short:,} of them).",) if rows.short else ()
    return workspace.typed(header._replace(remarks=header.remarks + short))


class _Rows(delimiters.Rows):
    short = 0

    def as_wide_as(self, header: Header) -> Iterator[list[str]]:
        width = len(header.cells)
        for row in self:
            if len(row) != width:
                if "".join(row[width:]).strip():
                    raise Unreadable(
                        "damaged",
                        f"Line {self._reader.line_num:,} has {len(row)} cells, and the header has {width}:"
                        f" {quoted(*row)}. A cell that contains {quoted(self._delimiter)} must be in quotes.",
                    )
                self.short += len(row) < width and any(row)
                row = (row + [""] * width)[:width]
            yield row
