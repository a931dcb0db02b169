"""Times the conversion of a large workbook and a long PDF, against their libraries alone.

Our time runs from the call of `convert` to its result, and includes the start of its child process. The library alone
is a fresh interpreter that reads all cells or all pages' text, and formats nothing. Both files are generated.

To show that the time grows linearly, a tenth of each file is compared with the whole, both less the time for a single
row or page. Memory is the child's peak resident size.
"""

import random
import subprocess
import sys
import time
from string import ascii_letters

from tests.bench.rounds import in_turns
from tests.documents import pdf, workbook
from threadcrew.documents.limits import MB
from threadcrew.documents.sandbox import convert

ROUNDS = 15
ROWS, PAGES = 152_000, 300
WORDS = ("harbour", "lease", "invoice", "north", "quarter", "delivery", "paid", "pending", "customer", "the", "of")

_CALAMINE = """
import sys, python_calamine
book = python_calamine.load_workbook(open(sys.argv[1], "rb"))
rows = [book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names]
"""
_PDFIUM = """
import sys, pypdfium2
texts = [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(sys.argv[1])]
"""
_PEAK = """
import pathlib, resource, sys
from threadcrew.documents.sandbox import convert
convert(pathlib.Path(sys.argv[1]), "file")
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def _workbook(rows):
    dice = random.Random(0)

    def row(number):
        amounts = (round(dice.uniform(0, 10_000), 2) for _ in range(6))
        return [
            number,
            f"INV-{dice.getrandbits(40):x}",
            "".join(dice.choices(ascii_letters, k=20)),
            *amounts,
            dice.random(),
        ]

    return workbook([[f"Column {number}" for number in range(10)], *map(row, range(rows))])


def _pdf(pages):
    dice = random.Random(0)
    return pdf([[" ".join(dice.choices(WORDS, k=14)) for _ in range(60)] for _ in range(pages)])


def _timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def _rows(folder, name, make, size, library):
    paths = [folder / each for each in ("large", "small", "least")]
    large = paths[0]
    for path, each in zip(paths, (size, size // 10, 1), strict=True):
        path.write_bytes(make(each))

    def ours(path):
        conversion = convert(path, path.name)
        assert conversion.text
        assert not conversion.is_cut

    seconds = in_turns(
        ROUNDS,
        library=lambda: _timed(lambda: subprocess.run([sys.executable, "-c", library, large], check=True)),
        **{path.name: lambda path=path: _timed(lambda: ours(path)) for path in paths},
    )
    shown = {key: f"{value:.2f} s" for key, value in seconds.items()}
    about = f"{shown['large']} ÷ {shown['library']}, {large.stat().st_size / MB:.1f} MB"
    yield f"{name} ÷ its library", seconds["large"] / seconds["library"], 2, about
    tenth = (seconds["small"] - seconds["least"]) / (seconds["large"] - seconds["least"])
    yield "  a tenth of it ÷ the whole", tenth, 0.15, f"{shown['small']} ÷ {shown['large']}, less {shown['least']} each"
    yield "  memory, MB", int(subprocess.check_output([sys.executable, "-c", _PEAK, large])) / 1024, 512, ""


def measure(folder):
    yield from _rows(folder, "10 MB workbook", _workbook, ROWS, _CALAMINE)
    yield from _rows(folder, f"{PAGES}-page PDF", _pdf, PAGES, _PDFIUM)
