"""Times a query over a 100 MB CSV through the embedded engine's converter, against DuckDB alone.

DuckDB alone is a fresh interpreter that runs the same SQL on the CSV. Our query includes the start of its confined
process, and reads the Parquet copy that was stored when the file was first seen. The first query has the same target,
with all that it waits for: converting the file to text, checking every cell's type, and storing both results.

DuckDB alone does less than that first query: it guesses the types from a sample, parses only the columns that the SQL
names, and keeps nothing. So a further figure, without a target, divides by DuckDB's own import: it chooses the types
from every row, writes Parquet and runs the SQL on that, in one process that is not confined.

The figures are processor time, with that of child processes. The remarks have the time on the clock.
"""

import random
import resource
import subprocess
import sys
import time
from statistics import median

from threadcrew.domain.files.file import MAX_FILE_BYTES, MB, File
from threadcrew.domain.files.tables import QueriedTable, Query
from threadcrew.engines.embedded.storage import Storage
from threadcrew.files import renditions, storage, tables

ROUNDS = 3
SQL = "SELECT endpoint, count(*), quantile_cont(ms, 0.95) FROM latency GROUP BY 1 ORDER BY 1"

_DUCKDB = "import sys, duckdb; duckdb.sql(sys.argv[1]).fetchall()"
_IMPORT = "COPY (FROM read_csv('{path}', sample_size = -1)) TO '{path}.parquet'"


def _write(path):
    """Fills the file to within one row of the largest that is accepted. Returns the number of rows."""
    dice, rows = random.Random(0), 0
    with path.open("w") as file:
        size = file.write("id,at,endpoint,ms,status,user\n")
        while size < MAX_FILE_BYTES - 100:
            at = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(1_700_000_000 + 7 * rows))
            cells = rows, at, f"/api/r{dice.randrange(40)}", dice.randrange(10**5) / 100, dice.choice((200, 404, 500))
            size += file.write(f"{','.join(map(str, cells))},u{dice.randrange(10**5)}\n")
            rows += 1
    return rows


def _timed(work):
    """Returns the work's result, and its seconds of processor time and on the clock."""

    def now():
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return used.ru_utime + used.ru_stime + time.process_time(), time.perf_counter()

    before, result, after = now(), work(), now()
    return result, (after[0] - before[0], after[1] - before[1])


def _round(deployment, path, rows, name):
    with path.open("rb") as content:
        file = storage.keep(deployment, File(name, path.name, "text/csv", ()), iter(lambda: content.read(MB), b""))

    def query():
        stored = tables.tabulated(deployment, renditions.rendered(deployment, file))
        (table,) = stored.tabulation.tables
        place = QueriedTable("latency", 0, stored.start, table.size)
        result = deployment.converter.run(Query(SQL, (place,)), [stored.blob])
        assert sum(int(line.split(",")[1]) for line in result.text.splitlines()[1:]) == rows

    def alone(sql):
        return _timed(lambda: subprocess.run([sys.executable, "-c", _DUCKDB, sql], check=True, capture_output=True))[1]

    direct = SQL.replace("latency", f"'{path}'")
    imported = f"{_IMPORT.format(path=path)}; " + SQL.replace("latency", f"'{path}.parquet'")
    return alone(direct), alone(imported), _timed(query)[1], _timed(query)[1]


def measure(folder):
    rows = _write(path := folder / "latency.csv")
    (folder / "state").mkdir()
    deployment = Storage(folder / "state").deployment(signals=None)
    rounds = [_round(deployment, path, rows, f"file-{number}") for number in range(ROUNDS)]
    medians = ([median(each) for each in zip(*times, strict=True)] for times in zip(*rounds, strict=True))
    direct, imported, first, later = medians
    for name, ours, alone, target in (
        ("query of 100 MB CSV ÷ DuckDB's", later, direct, 2),
        ("  the first, with the import", first, direct, 2),
        ("  the first ÷ DuckDB's import", first, imported, None),
    ):
        remark = f"{ours[0]:.2f} s ÷ {alone[0]:.2f} s; on the clock {ours[1]:.2f} s ÷ {alone[1]:.2f} s"
        yield name, ours[0] / alone[0], target, remark
