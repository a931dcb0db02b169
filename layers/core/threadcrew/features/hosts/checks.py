"""Validates a host's report of a build's round."""

from typing import get_args
from urllib.parse import urlsplit

from threadcrew.domain.builds import contracts
from threadcrew.domain.builds.contracts import MAX_EVIDENCE_CHARS, Built, Cause, Contract, Finding
from threadcrew.domain.files.file import File
from threadcrew.domain.task.task import Task
from threadcrew.domain.text.redaction import redact_command
from threadcrew.files.bot_files import is_made_by
from threadcrew.store import Store
from threadcrew.wire.messages import Checked

_LONGEST_REASON = 400
_LARGEST_COUNT = 1_000_000


def built(store: Store, task: Task, contract: Contract, checked: Checked) -> Built:
    """Return the round's result, with only the files that this attempt made and the findings that are required."""

    def file(file_id: str | None) -> File | None:
        found = store.files.get(file_id) if file_id else None
        return found if found and is_made_by(task, found) else None

    findings = (each for each in checked.findings if each.about in contract.required)
    is_published = contract.mode == "publication" and _is_web_address(checked.url)
    return Built(
        tuple(map(_bounded, findings)),
        file(checked.source),
        None if contract.mode == "source" else file(checked.package),
        file(checked.sums),
        tuple(filter(None, map(file, dict.fromkeys(checked.screenshots)))),
        checked.url if is_published else "",
        redact_command(checked.unpublished)[:_LONGEST_REASON],
    )


def _bounded(finding: Finding) -> Finding:
    if finding.passed:
        return finding.replace(evidence="", causes=(), count=max(0, min(finding.count, _LARGEST_COUNT)))
    known = [each for each in finding.causes if each.kind in get_args(contracts.CauseKind)][: contracts.MAX_CAUSES]
    causes = (
        Cause(each.kind, _cut(each.subject, _LONGEST_REASON), _cut(each.output, MAX_EVIDENCE_CHARS // len(known)))
        for each in known
    )
    return Finding(finding.about, False, _cut(finding.evidence, MAX_EVIDENCE_CHARS), tuple(causes))


def _cut(text: str, most_chars: int) -> str:
    return redact_command(text[:most_chars])


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
    except ValueError:
        return False
    return parts.scheme in ("http", "https") and bool(parts.hostname) and not parts.username and url.isprintable()
