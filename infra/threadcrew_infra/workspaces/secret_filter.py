"""Takes secrets out of a workspace's files. Whoever may use a bot can have it repeat what it has read."""

import re

from threadcrew.domain.text.redaction import REDACTED, redact_command

# People keep "password: …" in their notes. A digit tells a value from a word, or from a variable's name.
_LABELLED = re.compile(
    r"""((?:pass(?:word|wd|phrase)|secret|token|(?:api|access)[ _-]?key|密码|密钥)"""
    r"""[*_`"']{0,3} ?(?:[:=：]|is\b)[*_`"' ]{0,6})"""
    r"""(?=[!-~]{0,200}?\d)[A-Za-z0-9][!#-&*+\--:=?-Z^_a-z~]{5,}+(?![(\[])""",
    re.IGNORECASE,
)


def screened(text: str) -> tuple[str, int | None]:
    """Returns the text with its secrets redacted, and the line number of the first."""
    clean = _LABELLED.sub(rf"\1{REDACTED}", redact_command(text))
    pairs = enumerate(zip(text.split("\n"), clean.split("\n"), strict=False), 1)
    return clean, next((number for number, (before, after) in pairs if before != after), None)
