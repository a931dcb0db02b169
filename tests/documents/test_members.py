"""Zips and e-mails, which hold other files."""

from email.message import EmailMessage

import pytest

from tests.documents import picture, saved, zipped
from tests.fakes.converter import read
from threadcrew.documents import limits


def message(body="See the figures.", **options):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "Zoë <zoe@example.com>", "ann@example.com", "三月的销售"
    mail.set_content(body, **options)
    return mail


def test_a_zip_lists_every_member_and_then_gives_each_text_under_its_path():
    members = {"logs/app.log": "FATAL", "a.png": picture("PNG"), "b.pdf": saved("locked.pdf"), "c": saved("lease.docx")}
    conversion = read(zipped(members | {"logs/": "", "__MACOSX/._c": "\0"}), "all.zip")
    listing, log, document, _ = conversion.text.split("\n\n## ")
    assert listing.splitlines() == [
        *("# Files in all.zip", ""),
        "- logs/app.log (5 bytes)",
        f"- a.png ({len(members['a.png'])} bytes; not read: image/png)",
        f"- b.pdf ({len(members['b.pdf']):,} bytes; not read: it is locked with a password)",
        f"- c ({len(members['c']):,} bytes)",
    ]
    assert (log, document[:10], conversion.is_cut) == ("logs/app.log\n\nFATAL", "c\n\n# Lease", False)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_names_in_the_encoding_of_the_system_that_packed_them_are_read(encoding):
    name = "三月的销售报告和会议记录.txt"
    stand_in = b"x" * len(name.encode(encoding))
    assert f"## {name}" in read(zipped({stand_in.decode(): "a"}).replace(stand_in, name.encode(encoding)), "a").text


def test_a_damaged_member_does_not_cost_the_others():
    content = bytearray(zipped({"a": "first " * 9, "b": "second"}))
    content[33] ^= 0xFF
    text = read(bytes(content), "a").text
    assert "- a (54 bytes; not read: it is damaged)" in text
    assert text.endswith("## b\n\nsecond")


def test_a_zip_with_a_password_is_locked():
    content = bytearray(zipped({"a": "first"}))
    content[content.index(b"PK\1\2") + 8] |= 1
    assert read(bytes(content), "a").problem == "locked"


@pytest.mark.parametrize(("limit", "value"), [("MAX_MEMBERS", 3), ("MAX_UNPACKED_BYTES", 1_900)])
def test_limits_count_the_members_of_inner_zips_too(monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    conversion = read(zipped({"inner": zipped({"a": "a" * 600, "b": "b" * 600}), "c": "c" * 600}), "a")
    assert "- c (600 bytes; not read: it is too large)" in conversion.text
    assert ("b" * 600 in conversion.text, conversion.is_cut) == (True, True)


def test_when_time_runs_out_the_members_are_still_listed(monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMBERS_SECONDS", -1)
    assert read(zipped({"a": "a"}), "a").text.endswith("- a (1 bytes; not read: it takes too long to read)")


def test_nesting_is_limited():
    content = b"INNERMOST"
    for _ in range(limits.MAX_DEPTH):
        content = zipped({"inner": content})
    assert "INNERMOST" in read(content, "a").text
    deeper = read(zipped({"inner": content}), "a")
    assert ("INNERMOST" in deeper.text, deeper.is_cut) == (False, True)


def test_long_members_are_cut_before_a_short_one_loses_anything(monkeypatch):
    monkeypatch.setattr(limits, "MAX_TEXT_CHARS", 1_000)
    conversion = read(zipped({"a": "a" * 5_000 + "END", "b": "b" * 100, "c": "c" * 5_000}), "a")
    assert f"END\n\n## b\n\n{'b' * 100}\n\n## c" in conversion.text
    assert (len(conversion.text) <= 1_000, conversion.is_cut) == (True, True)


def test_an_email_gives_its_headers_one_body_and_its_attachments():
    mail = message()
    mail.add_alternative("<p>See the <b>figures</b>.</p>", subtype="html")
    mail.add_attachment(saved("sales.xlsx"), "application", "octet-stream", filename="销售.xlsx")
    mail.add_attachment(message("Привет", charset="koi8-r"))
    conversion = read(mail.as_bytes(), "file")
    headers = "From: Zoë <zoe@example.com>\nTo: ann@example.com\nSubject: 三月的销售"
    assert conversion.text.startswith(f"{headers}\n\nSee the **figures**.\n\n# Attachments\n\n- 销售.xlsx (")
    assert "| Harbour | 2026-03-01 |" in conversion.text
    assert conversion.text.endswith(f"{headers}\n\nПривет")
    assert conversion.media_type == "message/rfc822"


def test_a_page_in_a_zip_is_followed_by_its_source_unless_that_is_long():
    short, long = (f"<html><script>{'start();' * times}</script><h1>Shop</h1></html>" for times in (1, 9_000))
    assert read(zipped({"index.html": short}), "site.zip").text.endswith(f"# Shop\n\n### Its HTML\n\n{short}")
    assert read(zipped({"index.html": long}), "site.zip").text.endswith("# Shop")
