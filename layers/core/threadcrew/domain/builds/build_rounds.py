"""The rules that take a build from round to round and to its delivery. Only the host's findings decide."""

from collections.abc import Iterator
from math import ceil
from typing import get_args

from threadcrew.domain.audit import Audit
from threadcrew.domain.builds import finding_phrases, proofs
from threadcrew.domain.builds.contracts import MAX_CAUSES, Built, Contract, Delivered, Finding
from threadcrew.domain.builds.project import Version, contract_of
from threadcrew.domain.messages.message import Citation
from threadcrew.domain.messages.posts import Answer, Notice, Section
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import CONCIERGE, Limits
from threadcrew.domain.task import basic_rules
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import State, Task

_EVIDENCE_SHOWN = 1_500
_EVIDENCE_SHOWN_BETWEEN_ROUNDS = 400
_FAILURES_SHOWN = 5
_PORT = "8000"


def next_round(task: Task) -> int:
    return task.built.round + 1 if task.built else 1


def go_on(task: Task, result: Result, now: float, limits: Limits) -> Change:
    contract = contract_of(task)
    assert contract
    if isinstance(result.decision, Delivered):
        return _deliver(task, contract, result.decision, now)
    built = (result.decision if isinstance(result.decision, Built) else Built()).replace(round=next_round(task))
    task = task.replace(built=built)
    if built.meets(contract):
        return change(task.replace(step=task.step + 1), Audit("checks_passed"))
    failed = change(task, Audit("checks_failed", reason=" ".join(each.about for each in failures(contract, built))))
    if built.round % limits.build_rounds and not result.denied:
        causes = finding_phrases.paragraphs(*_causes(contract, built, 2, _EVIDENCE_SHOWN_BETWEEN_ROUNDS))
        sent_back = phrase("build.sent_back", task=task.id, round=built.round, failures=causes)
        return failed.then(lambda task: change(task, Notice(sent_back)))
    why = phrase("reason.build_denied" if result.denied else "reason.build_fails", rounds=built.round)
    return failed.then(lambda task: change(task, _what_fails(contract, built))).then(
        lambda task: basic_rules.pause(task, why)
    )


def is_over_budget(task: Task, tokens_of_round: int, limits: Limits) -> bool:
    return contract_of(task) is not None and task.tokens + tokens_of_round >= limits.task_tokens * task.budgets


def stop_round(task: Task, now: float) -> Change:
    """End a round whose agent the host stopped at a budget or a cap. The host keeps its directory.

    The same round is due again. The limit pauses the task before that is sent, as it does before any attempt.
    """
    failed = Audit("failed", bot=task.bot, attempt=task.attempts, reason="build.round_stopped")
    told = Notice(phrase("build.round_stopped", task=task.id, round=next_round(task)))
    return change(basic_rules.progressed(task, now).replace(attempt=None), failed, told)


def before_a_stop(task: Task, result: Result | None, now: float) -> Change:
    """Handle what a `stop` comes too late for: post a delivery that is ready, or the address of a publication."""
    contract, decision = contract_of(task), result and result.decision
    assert contract
    if isinstance(decision, Delivered):
        return _deliver(task.replace(attempt=None), contract, decision, now)
    built = decision if isinstance(decision, Built) else task.built
    if built and built.url:
        return change(task, Notice(phrase("build.published_anyway", name=contract.name, url=built.url)))
    return change(task)


def failures(contract: Contract, built: Built) -> list[Finding]:
    """Return the failed findings or, if there are none, the required findings that the host did not report."""
    passed = {each.about for each in built.findings if each.passed}
    unsaid = [Finding(about, False) for about in contract.required if about not in passed]
    return [each for each in built.findings if not each.passed] or unsaid or [Finding("archive", False)]


def _what_fails(contract: Contract, built: Built) -> Answer:
    summary = phrase("build.not_delivered", name=contract.name, results=tuple(finding_phrases.results(contract, built)))
    labels = (summary, *_causes(contract, built, MAX_CAUSES, _EVIDENCE_SHOWN))
    return Answer(CONCIERGE, tuple(Section("", each) for each in labels), files=built.screenshots)


def _causes(contract: Contract, built: Built, most_causes: int, most_chars: int) -> Iterator[Phrase]:
    failed = failures(contract, built)
    yield from (finding_phrases.failure(contract, each, most_causes, most_chars) for each in failed[:_FAILURES_SHOWN])
    if len(failed) > _FAILURES_SHOWN:
        yield phrase("build.more_failures", count=len(failed) - _FAILURES_SHOWN)


def _deliver(task: Task, contract: Contract, delivered: Delivered, now: float) -> Change:
    built = task.built
    assert built
    state = _state(contract, built, delivered, now)
    heading = phrase("build.delivered", name=contract.name, version=contract.version, state=state)
    labels = [
        *_instructions(contract, built),
        phrase("build.usage", usage=contract.usage or "—"),
        phrase("build.results", host=contract.host, results=tuple(finding_phrases.results(contract, built))),
        phrase("build.hashes", sums="\n".join(f"{file.sha256}  {file.name}" for file in built.files)),
    ]
    sections = Section("", heading), *_features(contract, built), *(Section("", label) for label in labels)
    citation = Citation(contract.project, version=contract.version)
    answer = Answer(CONCIERGE, sections, task.author, built.files, cites=citation)
    version = Version(task.id, task.author, task.address, now, contract, built, delivered)
    done = task.replace(state=State.DONE, step=task.step + 1)
    return change(done, Audit("handed_in", reason=f"{contract.mode}:{contract.version}"), version, answer)


def _features(contract: Contract, built: Built) -> Iterator[Section]:
    """Yield the features, grouped by what is proven. These texts are all that the history shows of a delivery."""
    proven = proofs.of_features(contract, built)
    for proof in get_args(proofs.Proof):
        if lines := [f"- {feature}" for feature, its in proven.items() if its == proof]:
            yield Section("\n".join(lines), phrase(f"build.features_{proof}"))


def _instructions(contract: Contract, built: Built) -> Iterator[Phrase]:
    """Yield the commands that run the software. A package is built already, so it needs no build command."""
    serves = contract.target == "server"
    commands = ("" if built.package else contract.build, f"export PORT={_PORT}" if serves else "", contract.start)
    if any(commands):
        yield phrase("build.commands", commands="\n".join(filter(None, commands)))
    if serves:
        yield phrase("build.serves", port=_PORT)


def _state(contract: Contract, built: Built, delivered: Delivered, now: float) -> Phrase:
    """Say in what form the software is delivered. It is called deployed only if its address has been fetched."""
    if delivered.expires_at:
        words = phrase("build.as_preview", url=delivered.url, days=ceil((delivered.expires_at - now) / 86400))
    elif delivered.url:
        words = phrase("build.as_publication", url=delivered.url)
    elif built.package is None:
        words = phrase("build.as_source")
    else:
        words = phrase("build.as_site" if contract.target == "site" else "build.as_package", file=built.package.name)
    if contract.mode == "publication" and not delivered.url:
        why = phrase("build.publishing_failed", detail=built.unpublished) if built.unpublished else None
        words = phrase("build.both", first=why or phrase("build.publishing_denied"), second=words)
    return words if contract.is_verified else phrase("build.both", first=phrase("build.unverified"), second=words)
