"""One-time codes: an invitation to link a chat or to join a hub, or a person's code to link their identities."""

import hashlib
import re
from collections.abc import Iterable
from typing import Literal

from threadcrew.domain.people.person import Person
from threadcrew.domain.record import Record

INVITATION_LASTS_S = 24 * 3600
PERSONS_CODE_LASTS_S = 600
CODE = "[0-9a-f]{24}"
PREFIX = "c0de"
"""The start of every code, by which redaction tells a code from other hexadecimal ids."""
ISSUED_CODE = rf"(?i)(?<![0-9a-f]){PREFIX}[0-9a-f]{{20}}(?![0-9a-f])"


class Code(Record, frozen=True):
    """A one-time code, of which only the digest is stored."""

    digest: str
    expires_at: float
    app: str = ""
    """The app's key, in an invitation to link a chat."""
    redirect_url: str = ""
    holder: str = ""
    """The identity that asked for the code, in a person's code."""
    holders_name: str = ""
    peer: str = ""
    """The name under which a deployment may join, in an invitation to a hub."""
    reserved_for: str = ""
    """The task of the deferred message that first presented the code. No other task may use it."""
    version: int = 0

    @property
    def kind(self) -> Literal["identity", "installation", "peer"]:
        return "identity" if self.holder else "peer" if self.peer else "installation"

    @property
    def at(self) -> float:
        """When the code was made."""
        return self.expires_at - (PERSONS_CODE_LASTS_S if self.holder else INVITATION_LASTS_S)

    @property
    def purpose(self) -> str:
        """The reason in the code's audit events."""
        return f"{self.kind} {self.app or self.peer}".strip()

    def is_void_for(self, persons: Iterable[Person]) -> bool:
        """Whether one of these people is removed, or has signed out everywhere since the code was made."""
        return any(person.removed or self.at <= person.signed_out_at for person in persons)


def digest(code: str) -> str:
    return hashlib.sha256(code.lower().encode()).hexdigest()


def shown_in(text: str) -> str:
    """The first code in a text, or "" if there is none."""
    return found[0] if (found := re.search(ISSUED_CODE, text)) else ""
