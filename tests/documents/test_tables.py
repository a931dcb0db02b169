"""Tables as people save them. Each gives the clean file's result, or a message that names the cause."""

import io
import json
import re
from datetime import date
from itertools import count
from zipfile import ZipFile

import duckdb
import pytest
import xlsxwriter

from tests.documents import saved, workbook
from tests.fakes.converter import InProcessConverter
from threadcrew.documents import limits, packages, sandbox
from threadcrew.documents.tables import tidy
from threadcrew.documents.tables.typed import Workspace
from threadcrew.domain.files.jobs import Failure
from threadcrew.domain.files.tables import MAX_ROWS, QueriedTable, Query, Tabulate

CLEAN = "day,shop,amount\n2024-01-05,Köln,1200.5\n2024-02-13,Ås,-30\n2024-03-01,Évry,7.25\n"
ROWS = CLEAN.partition("\n")[2]


def run(job, *sources):
    return InProcessConverter().run(job, sources)


class Read:
    def __init__(self, content, sheet=0):
        self._made = run(Tabulate(), content.encode() if isinstance(content, str) else content)
        assert not isinstance(self._made, Failure), self._made
        tables = self._made.tabulation.tables
        self.table, self.outline = tables[sheet], self._made.tabulation.outline
        self.place = QueriedTable("t", 0, sum(each.size for each in tables[:sheet]), self.table.size)
        self.types = [each.type for each in self.table.columns]
        self.notes = " ".join([*self.table.remarks, *(text for each in self.table.columns for text in each.remarks)])

    def outcome(self, sql):
        return run(Query(sql, (self.place,)), self._made.parquet)

    def __call__(self, sql="FROM t"):
        return self.outcome(sql).text + "\n"


def spelt(days=("2024-01-05", "2024-02-13", "2024-03-01"), amounts=("1200.5", "-30", "7.25"), between=";"):
    rows = [("day", "shop", "amount"), *zip(days, ("Köln", "Ås", "Évry"), amounts, strict=True)]
    return "".join(between.join(row) + "\n" for row in rows)


SAME = {
    "title": "Sales by shop\n\n" + CLEAN,
    "details": "Exported by,Ann,\nOn,2024-04-01,\n,,\n" + CLEAN,
    "groups and units": ",Where,\n" + CLEAN.replace("\n", "\n,,EUR\n", 1),
    "empty rows": CLEAN.replace("\n", "\r\n,,\r\n\r\n"),
    "spaces": CLEAN.replace(",", ", ").replace("Ås", '"Ås"').replace("\n", " ,\n"),
    "sep line": "sep=|\n" + spelt(between="|"),
    "decimal commas": spelt(amounts=("1.200,5", "-30", "7,25")),
    "utf-16": spelt(between="\t").encode("utf-16"),
    "accounts": spelt(amounts=("$1,200.50", "($30.00)", "$7.25")),
    "typography": spelt(amounts=("1\u202f200,50 €", "−30 €", "７,25 €")),
    "day first": spelt(days=("05/01/2024", "13/02/2024", "01/03/2024")),
    "month first": spelt(days=("1/5/2024", "2/13/2024", "3/1/2024")),
    "month names": spelt(days=("5 Jan 2024", "13 February 2024", "1-Mar-2024")),
    "chinese dates": spelt(days=("2024年1月5日", "2024年2月13日", "2024年3月1日")),
    "total": CLEAN + "Total,,1177.75\nSource: the tills,,\n",
    "total on top": CLEAN.replace("\n", "\n,Summe,1177.75\n", 1),
    "unlabelled total": CLEAN + ",,1177.75\n",
    "subtotals": CLEAN.replace("-30\n", "-30\n,West total,1170.5\n") + ",East total,7.25\n,Grand Total,1177.75\n",
    "repeated header": CLEAN.replace("-30\n", "-30\nday,shop,amount\n"),
    "json lines": "\n".join(
        json.dumps({"day": day, "shop": shop, "amount": json.loads(amount)})
        for day, shop, amount in (line.split(",") for line in ROWS.split())
    ),
    "workbook": workbook(
        [["Sales"], [], *(["", *line.split(",")] for line in CLEAN.split()), ["", "Total", "", 1177.75]]
    ),
}


@pytest.mark.parametrize("name", SAME)
def test_an_untidy_file_gives_the_result_of_the_clean_one(name):
    read = Read(SAME[name])
    assert (read(), read.types) == (CLEAN, ["DATE", "VARCHAR", "DOUBLE"])


@pytest.mark.parametrize(
    ("name", "quote"), [("title", "Sales by shop"), ("total", "Total | 1177.75"), ("accounts", "$")]
)
def test_what_is_left_out_is_quoted(name, quote):
    assert quote in Read(SAME[name]).notes


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["01/02/2024", "03/04/2024"], '"01/02/2024" may have the day or the month first'),
        (["13/02/2024", "02/13/2024", "14/02/2024"], '"02/13/2024" in row 2'),
        (["01/02/24", "03/04/24"], '"01/02/24" cannot be read with certainty'),
        (["950", "1.234"], '"1.234" may have a decimal mark or a thousands separator'),
        (["1,234", "12,500"], '"1,234" may have a decimal mark'),
        (["1.5", "2,5", "3.5"], '"2,5" in row 2'),
        (["01067", "04109"], '"01067" is a code'),
        (["+4915112345678", "+4915112345679"], "is a code"),
        (["12345678901234567890123", "12345678901234567890124"], "is a code"),
        (["5 kg", "6 kg", "700 g"], '"700 g" in row 3'),
        (["2024-01-05 10:00Z", "2024-01-05 11:00Z", "2024-01-05 12:00"], "in row 3"),
        ([*["5"] * 30_000, "about 6"], '"about 6" in row 30,001'),
        ([*["5"] * 30_000, "007"], '"007" in row 30,001'),
    ],
    ids=lambda value: value[-1] if isinstance(value, list) else "",
)
def test_a_column_that_could_be_misread_stays_as_written_and_names_the_cause(cells, cause):
    read = Read("k;v\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert (read.types[1], cause in read.notes) == ("VARCHAR", True)
    assert cells[-1] in read(f"SELECT v FROM t OFFSET {len(cells) - 1}")
    assert "VARCHAR" in read.outcome("SELECT sum(v) FROM t").reason


@pytest.mark.parametrize(
    ("content", "sql", "result", "note"),
    [
        ("k,v\n" + "abcdefghi,1\n" * 100_000 + "b,0.5\n", "sum(v)", "100000.5", ""),
        ("k;v\n" + "a;1.000\n" * 3_000 + "b;1.000.000\n", "sum(v)", "4000000", ""),
        ("v;w\n1.234;0,5\n2.000;1,5\n", "sum(v)", "3234", "like other columns"),
        ("v\n1,5\n2,5\n", "sum(v)", "4", ""),
        ("k,v\na,1.1\nb,1.2\n", "median(v)", "1.15", ""),
        ("k,v\na,1\nb,n/a\nc,#DIV/0!\nd,4\n", "avg(v)", "2.5", "NULL for 2 cells"),
        ("k,v\nNA,1\nDE,2\n", "count(k)", "2", ""),
        ("a,1\nb,2\n", "sum(column2)", "3", "no header"),
        ("k,2023,2024\na,1,2\nb,3,4\n", 'sum("2024")', "6", ""),
        ("By,Ann\nOn,Monday\n\nk,v\na,1\nb,2\nc,4\nd,8\n", "sum(v)", "15", "By | Ann"),
        ("Sales, May\nk,v\na,1\nb,2\nc,7\n", "count(*)", "4", 'may be the real header: "k | v"'),
        ("k,v\nShell,5\nBP,6\nTotal,7\n", "sum(v)", "18", 'still in the table: "Total | 7"'),
        ("k,v\na,0.333\nb,0.333\nc,0.333\nTotal,1\n", "sum(v)", "0.999", "left out"),
        ("k,v\nBP,5\nTotal,5\nShell,6\n", "sum(v)", "16", "still in the table"),
        ("k,v\na,1\nb,2\nc,3\n", "sum(v)", "6", "may be totals"),
        ("k,v,V\na,1\nb,2,5\n", "sum(v) + sum(V_3)", "8", "fewer cells"),
        ("k,v\na,2024-01-05T23:30+05:30\n", "max(v)", "2024-01-05 18:00:00", "UTC"),
        ("k,v\na,1/13/2024 1:05 PM\n", "max(v)", "2024-01-13 13:05:00", ""),
        ("k;v\na;01.02.2024\n", "max(v)", "2024-02-01", "day first"),
        ('{"v": 1.234}\n{"v": 2, "w": {"x": 5}}\n', "sum(v) + sum((w->>'x')::INT)", "8.234", ""),
        ('{"next": "page2", "items": [{"v": 1}, {"v": 2}]}', "sum(v)", "3", "page2"),
        (workbook([["k", "v"], ["a", 1.234], ["b", 2]]), "sum(v)", "3.234", ""),
        (workbook([["k", "v"], ["a", "1.234"], ["b", 2]]), "any_value(typeof(v))", "VARCHAR", "ambiguous"),
        ('"a\'); --","b""@"\nx,1\ny,3\n', 'sum("b""@")', "4", ""),
    ],
    ids=map(str, count()),
)
def test_a_figure_is_right_and_its_assumption_is_named(content, sql, result, note):
    read = Read(content)
    assert (read(f"SELECT {sql} AS x FROM t"), note in read.notes) == (f"x\n{result}\n", True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("k,v\na,1,5\nb,2,5\n", "Line 2 has 3 cells, and the header has 2"),
        ("k,v\n" + "abcdefghi,1\n" * 100_000 + "b,2,5\n", "Line 100,002 has 3 cells"),
        ('k,v\na,1\n"b,2\nc,3\n', "Line 3 has a quote"),
        ('{"v": 1}\n{"v": \n', "is not JSON"),
        ("\n\n", "empty"),
        ("a," * 1_001 + "\n" + "1," * 1_001, "1,000 columns"),
    ],
    ids=map(str, count()),
)
def test_a_broken_file_is_refused_with_its_cause(content, cause):
    assert cause in run(Tabulate(), content.encode()).reason


LONG = "n,day,shop,amount\n" + "".join(f"{n},2024-01-05,{'shop ' * 30}{n % 7},1.5\n" for n in range(7_000))
"""Large enough for DuckDB's reader, and longer than the rows that choose the types."""


def test_texts_are_trimmed_in_one_pass_too(monkeypatch):
    monkeypatch.delattr(Workspace, "load")
    read = Read(LONG + '1,2024-01-05,"two\nlines\t",1\n2,2024-01-05,"",1')
    assert read("SELECT shop FROM t OFFSET 7000") == 'shop\n"two\nlines"\nNULL\n'


def test_a_tidy_file_is_read_in_one_pass(monkeypatch):
    monkeypatch.delattr(Workspace, "load")
    for content in (LONG, LONG.replace("\n", "\r\n"), "\ufeffSales\r\n" + LONG.replace("\n", "\r\n")):
        read = Read(content + "7,, Ås ,2" + content[-2:].removeprefix("5"))
        assert read("SELECT count(day) d, sum(amount) a, max(shop) s FROM t") == "d,a,s\n7000,10502,Ås\n"


@pytest.mark.parametrize(
    "content",
    [
        LONG + "007,2024-01-05,a,1",
        LONG + "1.5,2024-01-05,a,1",
        LONG + "1,2024-02-30,a,1",
        LONG + "1,2024-01-05 10:00,a,1",
        LONG + "1,2024-01-05,a,n/a",
        LONG + ",, ,",
        LONG + "n,day,shop,amount",
        LONG + ",,Total,10500\n1,2024-01-05,a,1",
        LONG + ",,\u00a0TOTAL ,10500\n1,2024-01-05,a,1",
        LONG + ",,,10500",
        LONG.replace("2024-01-05", "01/01/2024") + "1,01/02/2024,a,1",
        LONG.replace("2024-01-05", "") + "1,2024-01-05,a,1",
    ],
    ids=map(str, count()),
)
def test_a_surprise_after_the_first_rows_is_read_as_with_every_check(content, monkeypatch):
    result = run(Tabulate(), content.encode())
    monkeypatch.setattr(tidy, "typed", lambda *_: None)
    assert result == run(Tabulate(), content.encode())


def test_a_label_that_is_merged_in_an_ods_file_stands_in_each_of_its_rows():
    def cell(value, more=""):
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        return f"<table:table-cell office:value-type={kind} {more}><text:p>{value}</text:p></table:table-cell>"

    margin = '<table:table-cell table:number-columns-repeated="2"/>'
    rows = [
        (2, ""),
        (1, cell("region") + cell("amount")),
        (1, cell("North", 'table:number-rows-spanned="3"') + cell(1)),
        (2, "<table:covered-table-cell/>" + cell(2)),
        (1, "<table:table-cell/>" + cell(9)),
    ]
    sheet = "".join(f'<table:table-row table:number-rows-repeated="{n}">{margin}{x}</table:table-row>' for n, x in rows)
    with ZipFile(io.BytesIO(saved("sales.ods"))) as package:
        table = f'<table:table table:name="A">{sheet}</table:table>'.encode()
        part = re.sub(rb"(?s)<table:table .*</table:table>", table, package.read("content.xml"))
        content = packages.copied(package, lambda name: part if name == "content.xml" else package.read(name))
    assert Read(content)() == "region,amount\nNorth,1\nNorth,2\nNorth,2\nNULL,9\n"


def test_an_encoding_is_guessed_and_named():
    read = Read("article;prix\ncafé crème;3,50 €\nthé glacé;4,20 €\n".encode("cp1252"))
    assert (read(), "read as cp1252" in read.notes) == ("article,prix\ncafé crème,3.5\nthé glacé,4.2\n", True)


def test_parquet_keeps_its_types(tmp_path):
    rows = "FROM (VALUES ('007', 1.1, DATE '2024-01-05'), ('8', 1.2, NULL)) t(k, v, d)"
    duckdb.sql(rows).to_parquet(str(path := tmp_path / "a"))
    assert Read(path.read_bytes())("SELECT min(k) k, median(v) v, max(d) d FROM t") == "k,v,d\n007,1.15,2024-01-05\n"


@pytest.mark.parametrize("name", ["sales.xlsx", "sales.xls", "sales.ods", "lab.xlsx"])
def test_the_outline_of_a_short_workbook_is_its_whole_text(name):
    assert Read(saved(name)).outline == InProcessConverter().convert(name, saved(name)).text


def test_a_long_sheet_keeps_its_comments_merged_labels_and_hidden_neighbour():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "dd/mm/yy"}) as book:
        sheet, rates = book.add_worksheet("Orders"), book.add_worksheet("Rates")
        sheet.write_row(1, 1, ["region", "day", "amount"])
        sheet.merge_range(2, 1, 1_001, 1, "North")
        for row in range(2, 1_002):
            sheet.write_row(row, 2, [date(2024, 2, 1), row])
        sheet.write_comment("D900", "Disputed", {"author": "Ann"})
        rates.write_column(0, 0, ["rate", 0.256])
        rates.hide()
    read = Read(file.getvalue())
    assert read("SELECT region, day, count(*) n FROM t GROUP BY ALL") == "region,day,n\nNorth,2024-02-01,1000\n"
    kept = "Comment on D900 by Ann: Disputed", "## Rates (hidden sheet)", "| 0.256 |", "989 more rows"
    assert ([each for each in kept if each not in read.outline], len(read.outline) < 1_000) == ([], True)
    assert Read(file.getvalue(), 1)() == "rate\n0.256\n"


@pytest.mark.parametrize(
    "sql",
    [
        "FROM read_text('{secret}')",
        "FROM '{secret}'",
        "FROM glob('{folder}/*')",
        "FROM read_csv('http://127.0.0.1:1/a.csv')",
        "FROM query('FROM read_text(''{secret}'')')",
        "COPY (SELECT 1) TO '{folder}/new'",
        "ATTACH '{folder}/new'",
        "INSTALL httpfs",
        "SET enable_external_access = true",
        "SELECT 1; SELECT 2",
        "SELECT getenv('PATH')",
    ],
)
def test_a_query_reaches_nothing_else_even_without_the_kernels_help(tmp_path, sql):
    (secret := tmp_path / "secret.csv").write_text("key\nhunter2\n")
    outcome = run(Query(sql.format(secret=secret, folder=tmp_path)))
    assert (type(outcome), "hunter2" in outcome.reason, list(tmp_path.iterdir())) == (Failure, False, [secret])


def test_a_result_is_cut_to_its_first_rows_and_says_so():
    many, wide = run(Query("FROM range(10_000_000_000)")), run(Query("SELECT repeat('x', 9000) FROM range(9)"))
    assert (many.count, many.has_more, wide.count, wide.has_more, "(cut)" in wide.text) == (
        MAX_ROWS,
        True,
        2,
        True,
        True,
    )


def test_a_pivot_is_a_query():
    assert Read(CLEAN)("PIVOT (FROM t WHERE amount < 0) ON shop USING sum(amount)") == "day,Ås\n2024-02-13,-30\n"


def test_a_query_is_ended_at_its_limits_of_time_and_memory(monkeypatch):
    monkeypatch.setattr(limits, "MAX_DATABASE_BYTES", 20 * limits.MB)
    assert run(Query("SELECT count(DISTINCT range) FROM range(100_000_000)")) == Failure("too_large")
    monkeypatch.setattr(limits, "MAX_SECONDS", 0.5)
    assert sandbox.run(Query("SELECT max(hash(range)) FROM range(1_000_000_000_000)"), []) == Failure("too_slow")


def test_tables_are_read_under_the_sandboxs_limits():
    assert sandbox.run(Tabulate(), [saved("sales.xlsx")]) == run(Tabulate(), saved("sales.xlsx"))
