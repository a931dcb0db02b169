"""Files for the tests. Those in `saved/` were written by LibreOffice, FFmpeg, libheif and msoffcrypto-tool."""

import io
import zipfile
from pathlib import Path

from PIL import Image

SAVED = Path(__file__).with_name("saved")

_SCHEMAS = "http://schemas.openxmlformats.org"
_PAGE = "/Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]"
_FONT = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"


def saved(name):
    return (SAVED / name).read_bytes()


def zipped(members):
    with zipfile.ZipFile(archive := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as writing:
        for name, content in members.items():
            writing.writestr(name, content)
    return archive.getvalue()


def picture(kind, size=(96, 64), mode="RGB", **options):
    """Its left half is red, and its right half blue."""
    image = Image.new("RGB", size, "blue")
    image.paste("red", (0, 0, size[0] // 2, size[1]))
    image.convert(mode).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def workbook(rows):
    """The least that is an .xlsx, with one sheet."""

    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if value else "<c/>"
        return f"<c><v>{value}</v></c>"

    def leads_to(kind, target):
        link = f'<Relationship Id="r1" Type="{_SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{link}</Relationships>'

    names = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main" xmlns:r="{_SCHEMAS}/officeDocument/2006/relationships"'
    sheets = '<sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets>'
    data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
    return zipped(
        {
            "_rels/.rels": leads_to("officeDocument", "xl/workbook.xml"),
            "xl/_rels/workbook.xml.rels": leads_to("worksheet", "worksheets/sheet1.xml"),
            "xl/workbook.xml": f"<workbook {names}>{sheets}</workbook>",
            "xl/worksheets/sheet1.xml": f"<worksheet {names}><sheetData>{data}</sheetData></worksheet>",
        }
    )


def pdf(pages):
    """Each page is a list of lines."""
    return drawn_pdf([" ".join(f"({line}) '" for line in lines) for lines in pages])


def drawn_pdf(pages):
    """Each page is PDF's own operators for text."""
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for operators in pages:
        stream = f"BT /F 9 Tf 11 TL 40 800 Td {operators} ET"
        objects.append(f"<<{_PAGE}/Resources<<{_FONT}>>/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    return _pdf_of(objects)


def form(value):
    """A PDF with one field, which is filled in."""
    return _pdf_of(
        [
            f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[4 0 R]/DR<<{_FONT}>>>>>>",
            "<</Type/Pages/Count 1/Kids[3 0 R]>>",
            f"<<{_PAGE}/Annots[4 0 R]>>",
            f"<</Type/Annot/Subtype/Widget/FT/Tx/F 4/T(name)/V({value})/DA(/F 9 Tf)/Rect[40 700 300 720]>>",
        ]
    )


def _pdf_of(objects):
    text, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    return f"{text}{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(text)}\n%%EOF".encode()
