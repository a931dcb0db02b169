"""Checks the address that a deployment gives for itself."""

import re
from urllib.parse import urlsplit

_PORT = "(:[1-9][0-9]{0,4})?"
_SECURE = re.compile(rf"https://[a-z0-9][a-z0-9.-]{{0,252}}{_PORT}", re.IGNORECASE | re.ASCII)
_LOCAL = re.compile(rf"https?://(127\.0\.0\.1|localhost){_PORT}")

RULE = "A deployment's address is https:// and a host, with no path. Only local stacks reach each other on loopback."


def are_local(url: str, our_own: str) -> bool:
    return bool(_LOCAL.fullmatch(url) and _LOCAL.fullmatch(our_own))


def is_fit(url: str, our_own: str) -> bool:
    """Checks only the address's form. DNS can change, so each request checks where the name leads."""
    try:
        return bool(_SECURE.fullmatch(url) or are_local(url, our_own)) and urlsplit(url).port != 0
    except ValueError:
        return False
