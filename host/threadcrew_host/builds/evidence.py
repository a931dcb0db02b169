"""Makes findings, with redacted and shortened evidence, since that goes to the agent and to the chat."""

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
    """The explanation for the agent, with how to fix it. People get the other fields, in their own language."""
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
    """Redact secrets. Call this before cutting a text, since half of a secret would not be recognised."""
    return redact(plain(text), secrets).strip()


def plain(output: str) -> str:
    """Strip colour codes and control characters."""
    return _CONTROLS.sub("", _COLOURS.sub("", output))


def _shortened(text: str, most: int) -> str:
    """Cut out the middle, since a compiler's first error is at the start and a test run's summary at the end."""
    if len(text) <= most:
        return text
    head = most // 3
    return text[:head] + _GAP + text[head + len(_GAP) - most :]
