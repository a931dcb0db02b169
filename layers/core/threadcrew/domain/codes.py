"""Codes that work once: an invitation to link a chat or to join a hub, or a person's, to link their identities."""

import hashlib
import re

from threadcrew.domain.record import Record

INVITATION_LASTS_S = 24 * 3600
PERSONS_CODE_LASTS_S = 600
CODE = "[0-9a-f]{24}"
PREFIX = "c0de"
"""Begins each code, so that redaction can tell one from other hexadecimal ids."""
ISSUED_CODE = rf"(?i)(?<![0-9a-f]){PREFIX}[0-9a-f]{{20}}(?![0-9a-f])"


class Code(Record, frozen=True):
    """Only its digest is stored."""

    digest: str
    expires_at: float
    app: str = ""
    """For an invitation, its app's key."""
    redirect_url: str = ""
    holder: str = ""
    """For a person's, the identity that asked for it."""
    holders_name: str = ""
    peer: str = ""
    """For an invitation to a hub, the name under which it lets a deployment join."""
    reserved_for: str = ""
    """The task of a deferred message that has shown it. No other may use it."""
    version: int = 0


def digest(code: str) -> str:
    return hashlib.sha256(code.lower().encode()).hexdigest()


def shown_in(text: str) -> str:
    """The first code in a text, or nothing."""
    return found[0] if (found := re.search(ISSUED_CODE, text)) else ""
