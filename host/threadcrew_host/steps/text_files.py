"""Takes the secrets out of a text file, and leaves every other byte as it is."""

import codecs
from collections.abc import Sequence
from pathlib import Path

from threadcrew.domain.text.redaction import redact

_SNIFFED_BYTES = 8_000  # as git does
_WIDE_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def without_secrets(path: Path, scratch: Path, secrets: Sequence[str]) -> Path:
    """The file itself if it is no text or has no secret, and otherwise a redacted copy in `scratch`."""
    with path.open("rb") as file:
        start = file.read(_SNIFFED_BYTES)
    wide = next((encoding for mark, encoding in _WIDE_ENCODINGS if start.startswith(mark)), None)
    if not wide and (b"\0" in start or start.startswith(b"%PDF-")):
        return path
    # Every other encoding spells a token as UTF-8 does, and its own bytes pass through as surrogates.
    encoding, errors = (wide, "replace") if wide else ("utf-8", "surrogateescape")
    text = path.read_bytes().decode(encoding, errors)
    if (clean := redact(text, secrets)) == text:
        return path
    (copy := scratch / path.name).write_bytes(clean.encode(encoding, errors))
    return copy
