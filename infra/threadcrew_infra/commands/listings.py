"""Prints tables, JSON and the results of checks."""

from collections.abc import Iterable
from datetime import datetime

import msgspec
from rich.cells import cell_len

from threadcrew_infra.findings import Finding


def as_json(**listing: object) -> None:
    print(msgspec.json.encode(listing).decode())


def columns(rows: Iterable[Iterable[object]]) -> None:
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print(
            "  ".join(cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def table(rows: list[dict[str, object]]) -> None:
    cells = ([" ".join(cell) if isinstance(cell, tuple) else cell for cell in row.values()] for row in rows)
    columns([[name.upper() for name in rows[0]], *cells])


def finding(found: Finding) -> None:
    print(f"{found.status:<8}{plain(found.check)}: {plain(found.detail)}", flush=True)
    if found.fix:
        print(f"{'':<8}{found.fix}", flush=True)


def plain(value: object) -> str:
    """Blanks unprintable characters, so that a name or an error from outside cannot control the terminal."""
    return "".join(c if c.isprintable() else " " for c in ("" if value is None else str(value)))


def local_time(moment: float) -> str:
    return datetime.fromtimestamp(moment).strftime("%Y-%m-%d %H:%M:%S")
