"""Documents, workbooks, slides and PDFs."""

import io
from zipfile import ZipFile

import pypdfium2
import pytest

from tests.documents import drawn_pdf, form, picture, saved, workbook, zipped
from tests.fakes.converter import read
from threadcrew.documents import limits
from threadcrew.documents.media_types import DOCUMENTS, WORKBOOKS
from threadcrew.domain.files.conversions import Conversion

SALES = """## Sales

Sales in March

| Shop | Day | Units | Share | Price |
| --- | --- | --- | --- | --- |
| Harbour | 2026-03-01 | 412 | 0.256 | 1234.567 |
| Hill \\| top | 2026-03-02 14:30:00 | 88 | 0.744 | 2.5 |
| Total |  | 500 |"""


def parts_of(content):
    package = ZipFile(io.BytesIO(content))
    return {name: package.read(name) for name in package.namelist()}


def text_of(name):
    return read(saved(name), "file").text


@pytest.mark.parametrize("kind", ["docx", "doc", "odt", "rtf"])
def test_a_document_keeps_its_words_lists_and_tables(kind):
    text = text_of(f"lease.{kind}")
    for part in ("Café, 租约, user_id", "1. Keys\n2. Deposit", "| Loft | 950 |", "Liability is capped."):
        assert part in text


@pytest.mark.parametrize("kind", ["docx", "odt"])
def test_comments_and_page_headers_are_read_too(kind):
    text = text_of(f"lease.{kind}")
    assert "(Comment by Ann: Should be July)" in text
    assert text.endswith("## Headers and footers\n\nDraft for signing")


@pytest.mark.parametrize("kind", ["docx", "odt", "rtf"])
def test_deleted_words_and_superscripts_do_not_run_into_a_number(kind):
    assert "Pay within 90 days. Limit 10⁶ cells." in text_of(f"revised.{kind}")


def test_an_old_word_file_with_tracked_deletions_is_named_rather_than_misread():
    assert read(saved("revised.doc"), "file").problem == "tracked"


def test_an_old_word_file_keeps_its_numbers_and_footnotes():
    assert [part in text_of("clauses.doc") for part in ("\n3. ", "Fee A[^1], fee B", "[^1]: Waived")] == [True] * 3


@pytest.mark.parametrize(
    ("kind", "words"), [("pptx", "SLIDECOMMENT"), ("ppt", "SLIDECOMMENT"), ("pdf", "Should be 950")]
)
def test_a_comment_on_a_slide_or_a_pdf_is_read(kind, words):
    assert text_of(f"reviewed.{kind}").count(f": {words}") == 1


def test_a_superscript_by_a_style_or_in_an_inline_cell_is_kept():
    parts = parts_of(saved("lease.docx"))
    style = b'<w:style w:styleId="Up"><w:rPr><w:vertAlign w:val="superscript"/></w:rPr></w:style></w:styles>'
    runs = b'<w:r><w:t>10</w:t></w:r><w:r><w:rPr><w:rStyle w:val="Up"/></w:rPr><w:t>6</w:t></w:r><w:r>'
    parts["word/styles.xml"] = parts["word/styles.xml"].replace(b"</w:styles>", style)
    parts["word/document.xml"] = parts["word/document.xml"].replace(b"<w:r>", runs, 1)
    runs = b'<r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r>'
    cells = {name: part.replace(b"<t>CELL</t>", runs) for name, part in parts_of(workbook([["CELL"]])).items()}
    assert ["10⁶" in read(zipped(each), "file").text for each in (parts, cells)] == [True, True]


@pytest.mark.parametrize("kind", [*DOCUMENTS, *WORKBOOKS, "pdf"])
def test_every_format_keeps_superscripts_and_says_that_it_has_pictures(kind):
    conversion = read(saved(f"lab.{kind}"), "file")
    assert "Limit 10⁶ cells in 5 m², 10⁻³ off on the 1st of 106 days." in conversion.text
    assert conversion.has_pictures


@pytest.mark.parametrize(
    "name", ["lease.docx", "lease.doc", "lease.odt", "lease.rtf", "lease.pdf", "sales.xlsx", "sales.xls", "sales.ods"]
)
def test_a_file_without_pictures_is_not_said_to_have_any(name):
    assert not read(saved(name), "file").has_pictures


@pytest.mark.parametrize("kind", ["docx", "doc", "odt", "rtf", "pdf", "xlsx", "ods"])
def test_a_text_box_is_read(kind):
    assert "Boxed warning" in text_of(f"lab.{kind}")


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_comment_on_a_cell_is_read_with_its_place_and_its_author(kind):
    assert "\n\nComment on D3 by Ann: Check this figure" in text_of(f"lab.{kind}")


@pytest.mark.parametrize("kind", ["doc", "rtf"])
def test_an_older_format_gives_its_comments_and_page_headers(kind):
    assert [part in text_of(f"lease.{kind}") for part in ("Should be July", "Draft for signing")] == [True, True]


@pytest.mark.parametrize(
    ("shown", "text"),
    [
        ("(10) Tj /F 6 Tf 4 Ts (6) Tj /F 9 Tf 0 Ts ( cells) Tj", "10⁶ cells"),
        ("(H) Tj /F 6 Tf -2 Ts (2) Tj /F 9 Tf 0 Ts (O) Tj", "H2O"),
        ("(10) Tj /F 6 Tf (6) Tj", "106"),
        ("0 1 -1 0 90 300 Tm (W1 M106) Tj", "W1 M106"),
        ("(10) Tj /F 6 Tf 4 Ts (6) Tj /F 9 Tf 0 Ts (7 days) '", "10⁶\n7 days"),
    ],
)
def test_in_a_pdf_only_digits_that_are_smaller_and_higher_are_raised(shown, text):
    assert read(drawn_pdf([shown]), "file").text == f"## Page 1\n\n{text}"


def test_a_slide_keeps_its_superscripts():
    parts = parts_of(saved("roadmap.pptx"))
    runs = b'<a:r><a:t>10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>-3</a:t></a:r><a:r>'
    parts["ppt/slides/slide1.xml"] = parts["ppt/slides/slide1.xml"].replace(b"<a:r>", runs, 1)
    assert "10⁻³" in read(zipped(parts), "file").text


@pytest.mark.parametrize("kind", ["pptx", "odp"])
def test_slides_are_numbered_and_keep_their_notes_and_tables(kind):
    _, first, second, third = text_of(f"roadmap.{kind}").split("# Slide ")
    assert first.startswith("1\n\n## Roadmap\n\n- Ship in May\n\n> Mention the delay")
    assert "| Servers | 120 |" in second
    assert third == "3\n\nNo title here"


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods"])
def test_a_workbook_gives_every_sheet_with_dates_and_the_values_of_formulas(kind):
    text = text_of(f"sales.{kind}")
    assert text.startswith(SALES)
    assert "## 库存\n\n| 品名 | 数量 |\n| --- | --- |\n| 茶<br>two lines | 7 |\n| True | 007 |" in text
    assert text.endswith("## Empty\n\n(This sheet is empty.)\n\n## Hid (hidden sheet)\n\n| secret |\n| --- |")


def test_errors_and_durations_are_shown_as_in_excel():
    text = text_of("sales.xlsx")
    assert "| 500 | #DIV/0! |" in text
    assert "| 36:00:00 |" in text


def test_numbers_have_no_noise_and_long_ids_no_exponent():
    text = read(workbook([["Id", "Sum"], [4111111111111111, 0.1 + 0.2], [1, 1e-7]]), "a").text
    assert text.endswith("| 4111111111111111 | 0.3 |\n| 1 | 1e-07 |")


def test_a_header_with_gaps_stays_above_its_columns():
    text = read(workbook([["", "Q1", "", "Q2"], ["North", 1, 2, 3]]), "a").text
    assert text.endswith("|  | Q1 |  | Q2 |\n| --- | --- | --- | --- |\n| North | 1 | 2 | 3 |")


def test_a_sheet_that_spans_billions_of_cells_is_too_large_and_not_damaged():
    parts = parts_of(workbook([["a"]]))
    last = b'<row r="1048576"><c r="XFD1048576"><v>7</v></c></row></sheetData>'
    assert (
        read(zipped({name: part.replace(b"</sheetData>", last) for name, part in parts.items()}), "a").problem
        == "too_large"
    )


def test_a_document_with_only_the_parts_that_it_must_have_is_read():
    parts = parts_of(saved("lease.docx"))
    least = {name: parts[name] for name in ("[Content_Types].xml", "_rels/.rels", "word/document.xml")}
    assert "Liability is capped." in read(zipped(least), "file").text


def test_a_pdf_has_a_mark_for_each_page_and_names_one_without_text():
    document = pypdfium2.PdfDocument(saved("lease.pdf"))
    document.new_page(100, 100)
    document.save(longer := io.BytesIO())
    conversion = read(longer.getvalue(), "file")
    _, first, second, third = conversion.text.split("## Page ")
    assert ("Café, 租约" in first, "Liability" in second, "no text" in third, conversion.pages) == (True, True, True, 3)


def test_what_was_filled_into_a_form_is_read():
    assert "Ann Example" in read(form("Ann Example"), "file").text


def test_a_scan_has_no_text():
    assert read(picture("PDF"), "file") == Conversion("application/pdf", pages=1, problem="no_text")


@pytest.mark.parametrize("kind", ["pdf", "xlsx", "xls", "ods", "odt"])
def test_a_file_with_a_password_is_locked(kind):
    assert read(saved(f"locked.{kind}"), "file").problem == "locked"


@pytest.mark.parametrize("name", ["lease.pdf", "lease.docx", "lease.doc", "sales.xlsx", "sales.xls", "roadmap.odp"])
def test_half_a_file_is_damaged(name):
    assert read(saved(name)[: len(saved(name)) // 2], name).problem == "damaged"


@pytest.mark.parametrize("name", ["lease.docx", "sales.xlsx"])
def test_a_file_that_unpacks_to_too_much_is_refused(name, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", limits.MB)
    parts = parts_of(saved(name))
    assert read(zipped(parts), name).problem is None
    assert read(zipped(parts | {"more.xml": bytes(limits.MB)}), name).problem == "too_large"
