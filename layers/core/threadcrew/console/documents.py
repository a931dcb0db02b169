"""Converts a file that an owner uploads into text for a bot's knowledge."""

import secrets

from threadcrew.domain.bots.bot import MAX_MATERIAL_CHARS
from threadcrew.domain.denials import Denial
from threadcrew.domain.files.conversions import PROBLEMS, Conversion
from threadcrew.domain.files.file import MB
from threadcrew.domain.people.accounts import Account
from threadcrew.ports import Converter, Transfers

MAX_BYTES = 20 * MB


def begin_upload(transfers: Transfers, by: Account, size: int) -> tuple[str, str, dict[str, str]]:
    """Returns a new upload's id, and the URL and fields of its form."""
    if size > MAX_BYTES:
        raise Denial("too_large", "file_too_large", f"A document can have at most {MAX_BYTES // MB} MB.")
    upload = secrets.token_hex(16)
    return upload, *transfers.upload_form(_transfer(by, upload), size)


def convert(converter: Converter, transfers: Transfers, by: Account, upload: str, name: str) -> Conversion:
    try:
        content = b"".join(transfers.read(_transfer(by, upload)))
    except KeyError:
        raise Denial("missing", "no_such_upload", "Nothing has been uploaded under that id.") from None
    conversion = converter.convert(name, content)
    transfers.delete(_transfer(by, upload))
    if conversion.text is None:
        problem = conversion.problem or "type"
        raise Denial("invalid", f"unreadable_{problem}", f"The file cannot be read: {PROBLEMS[problem]}.")
    if conversion.is_cut or len(conversion.text) > MAX_MATERIAL_CHARS:
        raise Denial("invalid", "material_too_large", "The file is too long for a document.")
    return conversion


def _transfer(by: Account, upload: str) -> str:
    return f"_documents_{by.id}/{upload}"
