"""What a finding may say: it goes to the agent, and in the end to the chat."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from threadcrew.domain.builds.contracts import MAX_CAUSES, MAX_EVIDENCE_CHARS, Cause, CauseKind, Finding
from threadcrew.domain.text.redaction import redact

_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
_LONGEST_SUBJECT = 300
_GAP = "\n[…]\n"


class Fault(NamedTuple):
    kind: CauseKind
    words: str
    """For the agent, with what would mend it. People are told the rest, in their own language."""
    subject: str = ""
    output: str = ""


def finding(about: str, passed: bool, evidence: str, secrets: Collection[str], faults: Sequence[Fault] = ()) -> Finding:
    shown = faults[:MAX_CAUSES]
    causes = (
        Cause(
            each.kind,
            cleaned(each.subject, secrets)[:_LONGEST_SUBJECT],
            _shortened(cleaned(each.output, secrets), MAX_EVIDENCE_CHARS // len(shown)),
        )
        for each in shown
    )
    return Finding(about, passed, _shortened(cleaned(evidence, secrets), MAX_EVIDENCE_CHARS), tuple(causes))


def cleaned(text: str, secrets: Collection[str]) -> str:
    """Before anything is cut, as half of a secret would not be recognised."""
    return redact(plain(text), secrets).strip()


def plain(output: str) -> str:
    """As a terminal would show it, more or less."""
    return _CONTROLS.sub("", _COLOURS.sub("", output))


def _shortened(text: str, most: int) -> str:
    """A compiler's first error is at the start, and a test run's summary at the end."""
    if len(text) <= most:
        return text
    head = most // 3
    return text[:head] + _GAP + text[head + len(_GAP) - most :]
