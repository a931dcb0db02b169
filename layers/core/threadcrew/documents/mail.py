"""An e-mail as Markdown: its headers, its body, and the texts of its attachments."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from typing import cast

from threadcrew.documents import text
from threadcrew.documents.media_types import HTML, MAIL, TEXT
from threadcrew.documents.members import Member, Members
from threadcrew.domain.files.conversions import Conversion, PageSource

_HEADERS = ("From", "Reply-To", "To", "Cc", "Bcc", "Date", "Subject")


def read(content: bytes, members: Members) -> Conversion:
    message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
    headers = "\n".join(f"{name}: {value}" for name in _HEADERS for value in message.get_all(name, ()))
    bodies, attachments = [], []
    for part in _parts(message):
        if part.get_content_type() in (TEXT, HTML) and not (part.is_attachment() or part.get_filename()):
            bodies.append(_body(part))
        else:
            attachments.append(_attachment(part))
    opening = [text.well_formed(headers), *((body.text or "").replace("\r\n", "\n").strip() for body in bodies)]
    whole = members.after(MAIL, "\n\n".join([*opening, *["# Attachments"] * bool(attachments)]), attachments)
    encoding = next((body.encoding for body in bodies if body.encoding), "")
    is_cut = any(each.is_cut for each in (whole, *bodies))
    has_pictures = any(each.has_pictures for each in (whole, *bodies))
    return whole.replace(encoding=encoding, is_cut=is_cut, has_pictures=has_pictures)


def _parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Yields a message's parts. Among alternatives it takes the last readable one, as a mail program does."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    inner = cast(list[EmailMessage], part.get_payload())
    if part.get_content_subtype() == "alternative":
        shown = [each for each in inner if each.is_multipart() or each.get_content_type() in (TEXT, HTML)]
        inner = shown[-1:] + [each for each in inner if each not in shown]
    for each in inner:
        yield from _parts(each)


def _body(part: EmailMessage) -> Conversion:
    if part.get_content_type() == TEXT:
        return text.read(_content(part), part.get_content_charset())
    from threadcrew.documents import web_page

    return web_page.read(_content(part), PageSource("", HTML, part.get_content_charset()))


def _attachment(part: EmailMessage) -> Member:
    content = _content(part)
    return Member(text.well_formed(part.get_filename() or part.get_content_type()), len(content), lambda: content)


def _content(part: EmailMessage) -> bytes:
    if part.is_multipart():  # a forwarded message
        return b"".join(each.as_bytes() for each in cast(list[EmailMessage], part.get_payload()))
    return cast(bytes, part.get_payload(decode=True) or b"")
