"""Finds the URLs in running text."""

import re
from typing import Any

from linkify_it import LinkifyIt

from threadcrew.markdown.cjk import LETTERS, STOPS

_LOOKED_AT = 2_000
_CJK = re.compile(f"[{LETTERS}{STOPS}]")
# CJK letters are part of an address where they begin a segment or a value, or where more of the address follows them.
_ADDRESS = re.compile(
    rf"""(?: [^\s{LETTERS}{STOPS}]
        | (?<=[/=\#_+-]) [{LETTERS}] [\w.]*
        | [{LETTERS}]++ (?=[/.][A-Za-z0-9])
    )*+""",
    re.VERBOSE,
)


class Addresses(LinkifyIt):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(options={"fuzzy_link": False, "fuzzy_email": False})  # "setup.py" is no address


class AddressesBesideCjk(Addresses):
    """Finds URLs in Chinese or Japanese text, where no space separates a URL from what follows."""

    def match_at_start(self, text: str) -> Any:
        address = _ADDRESS.match(text, 0, _LOOKED_AT) if _CJK.search(text, 0, _LOOKED_AT) else None
        return super().match_at_start(address[0] if address and address.end() < _LOOKED_AT else text)

    def match(self, text: str) -> Any:
        """Matches URLs without "://", such as mailto: links."""
        return super().match(_CJK.sub(" ", text))
