"""Text, and what decides a file's type."""

import io
import random

import pytest

from tests.documents import picture, saved
from tests.fakes.converter import read
from threadcrew.documents import limits
from threadcrew.documents.text import read as read_whole
from threadcrew.documents.text import read_ends
from threadcrew.domain.files.conversions import Conversion

EXPORTS = {
    "cp1252": "article;prix\r\ncafé crème;3,50 €\r\nthé glacé;4,20 €\r\npâtisserie;2,80 €\r\n",
    "cp1251": "товар;цена\r\nчёрный чай с лимоном;350\r\nкофе с молоком;420\r\nсвежая выпечка;280\r\n",
    "gb18030": "商品,价格,备注\r\n绿茶,35,今天的新茶已经到货\r\n咖啡,42,请在下午三点以前下单\r\n",
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cart.ts", "export const cartTotal = (n: number) => n * 2;\n"),
        ("syslog", "\x1b[31mFATAL\x1b[0m pool exhausted\n"),
        ("screen.log", "\x1b[1mok\x1b[m\x0f\n" * 50),
        ("crashed.log", "all is well\n" * 200 + "\0" * 20 + "FATAL\n"),
        ("run.xml", '<?xml version="1.0"?>\r\n<result>a &amp; b</result>'),
        ("Cart.vue", "<template><p>{{ total }}</p></template>\n<script>export default {}</script>"),
        ("index.html", "<!doctype html><script src=app.js></script><div id=app></div>"),
        ("cars.csv", "BMW,München\nID3,Wolfsburg\n"),
        ("note.pdf", "From: Ann\nSubject: 租约\n\nA PDF begins with %PDF-1.7."),
        ("empty.docx", ""),
    ],
)
def test_text_stays_as_written_whatever_its_name(name, text):
    conversion = read(text.encode(), name)
    assert (conversion.text, conversion.encoding, conversion.problem) == (text, "", None)


@pytest.mark.parametrize("encoding", EXPORTS)
def test_an_export_is_read_and_the_encoding_that_was_assumed_is_named(encoding):
    text = EXPORTS[encoding]
    assert read(text.encode(encoding), "a.csv") == Conversion("text/plain", text, encoding=encoding)
    for unicode in ("utf-8", "utf-8-sig", "utf-16"):
        assert read(text.encode(unicode), "a.csv") == Conversion("text/plain", text)


@pytest.mark.parametrize("plain_rows", [0, 1_000])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [("cp1252", "Köln Ås Évry"), ("cp1252", "Zürich"), ("gb18030", "北京 张三"), ("cp1250", "Łódź Wrocław")],
)
def test_a_few_words_are_enough_to_tell_an_encoding(encoding, words, plain_rows):
    text = "shop,amount\n" + "north,1\n" * plain_rows + "".join(f"{word},7.25\n" for word in words.split())
    assert read(text.encode(encoding), "a.csv") == Conversion("text/plain", text, encoding=encoding)


def test_a_stray_byte_does_not_cost_the_log():
    conversion = read(b"all is well\n" * 200 + b"peer sent \xff\nFATAL pool exhausted\n", "app.log")
    assert conversion.text.endswith("FATAL pool exhausted\n")
    assert conversion.encoding


def test_bytes_that_are_no_text_say_why():
    assert read(b"text " + bytes(random.Random(1).choices(range(128, 256), k=2_000)), "a.txt").problem == "encoding"
    assert read(random.Random(1).randbytes(2_000), "a.txt").problem == "type"


def test_a_text_past_the_limit_keeps_its_beginning_and_its_end(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_CHARS", 200)
    cut = read(b"FIRST\n" + b"line\n" * 100 + b"LAST", "app.log")
    assert (cut.text[:5], cut.text[-4:], len(cut.text), cut.is_cut) == ("FIRST", "LAST", 200, True)
    assert "left out" in cut.text


def test_a_page_is_markdown_in_the_charset_that_it_declares():
    html = "<!-- a -->\n<HTML><meta charset=koi8-r><title>Чай</title><h1>Цены</h1>"
    assert read(html.encode("koi8-r"), "a.txt") == Conversion("text/html", "# Цены", title="Чай", source=html)


@pytest.mark.parametrize(
    ("name", "media_type"),
    {"ogg": "ogg", "mp3": "mpeg", "m4a": "mp4", "mp4": "mp4", "wav": "wav", "webm": "webm", "flac": "flac"}.items(),
)
def test_audio_gives_only_its_type(name, media_type):
    assert read(saved(f"voice.{name}"), "file") == Conversion(f"audio/{media_type}")


def test_an_mp3_without_tags_is_audio():
    tagged = saved("voice.mp3")
    assert read(tagged[tagged.index(b"\xff") :], "file") == Conversion("audio/mpeg")


@pytest.mark.parametrize("container", ["mp4", "webm"])
def test_video_with_sound_is_not_taken_for_audio(container):
    assert read(saved(f"clip.{container}"), "voice.m4a") == Conversion(f"video/{container}", problem="type")


def test_an_image_named_as_text_is_an_image():
    assert read(picture("JPEG"), "notes.txt").image_type == "image/jpeg"


@pytest.mark.parametrize("text", ["5 €", "✅ → ≥ ½"])
def test_a_short_text_of_symbols_in_utf_8_is_read_as_it_is(text):
    assert read(text.encode(), "a.txt").text == text


def test_a_pages_superscripts_do_not_run_into_a_number():
    page = b"<html><p>10<sup>6</sup>, 2<sup>1.5</sup>, 1<sup>st</sup>, 7<sup>[2]</sup></p></html>"
    assert read(page, "file").text == "10⁶, 2^(1.5), 1st, 7[2]"


def test_a_cell_that_spans_rows_stands_in_each():
    rows = "<td rowspan=3>Ops<td>Ann<td rowspan=2>1", "<td>Bob", "<td>Cy<td>3", "<td>Dev<td>Di<td>4"
    page = "".join(f"<tr>{row.replace('<td', '</td><td').removeprefix('</td>')}</td></tr>" for row in rows)
    assert read(f"<html><table>{page}</table></html>".encode(), "file").text.splitlines()[-4:] == [
        "| Ops | Ann | 1 |",
        "| Ops | Bob | 1 |",
        "| Ops | Cy | 3 |",
        "| Dev | Di | 4 |",
    ]


def test_a_superscript_that_a_style_makes_is_kept_too():
    spans = (
        '10<span class="a up">6</span>, 2<span style="vertical-align: super">&minus;1</span>, 3<span class=a>4</span>'
    )
    assert read(f"<html><style>.up{{vertical-align:super}}</style>{spans}".encode(), "file").text == "10⁶, 2⁻¹, 34"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('10<sup title="a>b"><span>6</span></sup>', "10⁶"),
        ("10<sup>\N{EN DASH}3</sup>, e<sup><i>x</i>2</sup>", "10⁻³, e^(x2)"),
        ("<style>.a{position:relative;top:-0.1em}</style><span class=a>250</span>", "250"),
        ("<style>.b .a{vertical-align:super}</style><span class=a>250</span>", "250"),
    ],
)
def test_only_what_a_page_surely_raises_is_a_superscript(html, text):
    assert read(f"<html>{html}".encode(), "file").text == text


@pytest.mark.parametrize("unit", ["a,1\n", "𠀀", "é中\n"])
@pytest.mark.parametrize("count", [100_000, 300_000])
def test_a_long_text_that_is_read_by_its_ends_is_cut_as_a_whole_one(unit, count):
    content = f"\ufefffirst{unit * count}last".encode()
    assert read_ends(io.BytesIO(content), 200_000) == limits.cut(read_whole(content), 200_000)
    assert read_ends(io.BytesIO(content + b"\xff" + content), 200_000) is None
    assert read_ends(io.BytesIO(content + b"\xe4"), 200_000) is None
