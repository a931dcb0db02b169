"""A letter that is about something is audited by all who handle it, under the same reference."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.federation.peer_messages import Objection


def of_peer_message(event: str, kind: str, about: str, tries: int = 1, objection: Objection | None = None) -> Audit:
    words = kind, about, objection.cause if objection else ""
    return Audit(f"letter_{event}", attempt=tries, reason=" ".join(filter(None, words)))
