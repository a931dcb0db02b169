"""Applies a host's report about one of its steps to the task."""

import secrets
from functools import partial

from threadcrew.agents.context.rooms import Rooms
from threadcrew.deployment import Deployment
from threadcrew.domain.builds import build_rounds
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.files.file import safe_name
from threadcrew.domain.hosts import host_steps
from threadcrew.domain.hosts.host import Host, host_of, runs_on_host
from threadcrew.domain.hosts.host_usage import UsageReport
from threadcrew.domain.phrases import phrase
from threadcrew.domain.task import approvals, basic_rules, lifecycle, steering, streaming
from threadcrew.domain.task.attempt_results import AskPerson, HandOver, Result
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.placements import Activity, Approval, ApprovalState
from threadcrew.domain.task.task import Task
from threadcrew.domain.task.waits import Awaited
from threadcrew.domain.text.protocol import strip_protocol
from threadcrew.domain.text.reasoning import without_possible_reasoning, without_reasoning_of_each
from threadcrew.domain.text.redaction import redact, redact_command
from threadcrew.domain.text.unfinished_text import LONGEST
from threadcrew.features.hosts import checks
from threadcrew.features.hosts.mailbox import room_name
from threadcrew.files import storage
from threadcrew.files.bot_files import is_made_by, with_written_files
from threadcrew.platforms import platform_at
from threadcrew.tasks import host_charges
from threadcrew.tasks.commits import transition
from threadcrew.tasks.transaction import Transaction
from threadcrew.wire.messages import Checked, Outcome, Question, Request, StepReport, Wanted

_LONGEST_LINE = 200
_HOSTS_VERDICTS = {
    each.value: each
    for each in (ApprovalState.APPROVED, ApprovalState.EXPIRED, ApprovalState.REFUSED, ApprovalState.WITHDRAWN)
}


def take(deployment: Deployment, host: Host, report: StepReport) -> Wanted | None:
    """Apply a report. Return what is wanted of the step next, or None if it is over."""
    for request in report.requests:  # each has a transaction, and so a post, of its own
        transition(deployment, report.task, partial(_request, host, report, request))
    result = _result(deployment, host, report) if report.outcome else None
    task = transition(deployment, report.task, partial(_step, host, report, result))
    if task is None or not holds_attempt(host, report.attempt, task):
        return None
    if streaming.shows_typing(task, deployment.clock()) and platform_at(task.address).typing_lasts_s:
        deployment.send([streaming.typing(task)])
    wanted = Wanted(
        task.id, report.attempt, is_over_limit=_is_over_limit(deployment, task, report), hints=hint_ids(task)
    )
    if (approval := task.approval) and approval.verdict:
        return wanted.replace(request=approval.number, approved=approval.verdict.permits)
    return wanted


def take_late(deployment: Deployment, host: Host, report: StepReport) -> None:
    """Record only the cost of a step that has left the host's mailbox."""
    transition(deployment, report.task, lambda task, _: _note_usage(host, report, task))


def holds_attempt(host: Host, attempt: int, task: Task) -> bool:
    is_claimed = host_of(task) == host.name and runs_on_host(task) and task.attempts == attempt
    return bool(is_claimed and task.placement and task.placement.installation in host.installations)


def hint_ids(task: Task) -> tuple[str, ...]:
    return tuple(hint.id for hint in task.features.hints) if steering.can_ask(task) else ()


def _request(host: Host, report: StepReport, request: Request, task: Task, transaction: Transaction) -> Change:
    if not holds_attempt(host, report.attempt, task):
        return change(task)
    approval = Approval(
        request.number,
        secrets.token_hex(16),
        request.kind,
        request.command,
        request.directory,
        request.reason,
        request.cut,
        room_name(task),
        transaction.now + transaction.limits.approval_s,
        _HOSTS_VERDICTS.get(request.verdict, ApprovalState.DENIED) if request.verdict else None,
    )
    asked = approvals.request(task, approvals.shown(approval), transaction.now)
    return asked.then(lambda task: steering.reconsider(task, transaction.now))


def _step(host: Host, report: StepReport, result: Result | None, task: Task, transaction: Transaction) -> Change:
    return _note_usage(host, report, task).then(lambda task: _advance(host, report, result, task, transaction))


def _note_usage(host: Host, report: StepReport, task: Task) -> Change:
    progress, outcome = report.progress, report.outcome or Outcome(tokens=report.tokens, dollars=report.dollars)
    used = UsageReport(outcome.tokens, outcome.dollars, max(progress.characters, len(outcome.text)), progress.actions)
    return host_steps.note_usage(task, host.name, report.attempt, used)


def _is_over_limit(deployment: Deployment, task: Task, report: StepReport) -> bool:
    is_over_budget = build_rounds.is_over_budget(task, report.tokens, deployment.settings.limits)
    return is_over_budget or host_charges.reached_cap(deployment, task) is not None


def _advance(host: Host, report: StepReport, result: Result | None, task: Task, transaction: Transaction) -> Change:
    if not holds_attempt(host, report.attempt, task):
        return change(task)
    if result:
        ids = report.outcome.set_aside if report.outcome else ()
        given_back = steering.set_aside(task, ids) if ids else change(task)
        return given_back.then(lambda task: host_steps.hand_in(task, result, transaction.now))
    progress, platform = report.progress, platform_at(task.address)
    doing = redact_command(progress.doing)[:_LONGEST_LINE]
    activity = Activity(progress.events, progress.actions, progress.characters, doing)
    partial_answer = progress.text[:LONGEST] if progress.is_filtered else ""
    now, limits, is_in_outage = transaction.now, transaction.limits, progress.is_in_outage
    return (
        host_steps.renew(task, host.connection, now, limits)
        .then(lambda task: host_steps.show(task, activity, now, platform.edit_every_s, is_in_outage=is_in_outage))
        .then(lambda task: streaming.show(task, partial_answer, now, platform.stream_every_s))
        .then(lambda task: approvals.expire(task, now))
        # Each renewal puts the sweeper off, so reminders cannot be left to it if the execution is lost.
        .then(lambda task: lifecycle.remind(task, now, limits))
    )


def _result(deployment: Deployment, host: Host, report: StepReport) -> Result | None:
    outcome, task = report.outcome, deployment.store.tasks.get(report.task)
    if not (outcome and task and task.placement and holds_attempt(host, report.attempt, task)):
        return None
    if outcome.interrupted:
        return Result(error=phrase("reason.host_interrupted", host=host.name), tokens=outcome.tokens)
    if outcome.is_over_limit:
        why = host_charges.reached_cap(deployment, task) or phrase("host.over_limit", host=host.name)
        return Result(error=why, is_capped=True, tokens=outcome.tokens, dollars=outcome.dollars)
    if outcome.error is not None and not outcome.is_cut_off:
        error = phrase("reason.agent_failed", host=host.name, detail=redact(outcome.error)[: 2 * _LONGEST_LINE])
        return Result(error=error, tokens=outcome.tokens, dollars=outcome.dollars)
    if contract := contract_of(task):  # what the agent says of its work counts for nothing
        built = checks.built(deployment.store, task, contract, outcome.checked or Checked())
        return Result(decision=built, tokens=outcome.tokens, dollars=outcome.dollars)
    named = map(deployment.store.files.get, dict.fromkeys(outcome.files))
    files = tuple(file for file in named if file and is_made_by(task, file))
    not_given = [] if task.placement.takes_files else storage.for_step(deployment.store, task)
    notes = [file.replace(name=safe_name(file.name)).note for file in outcome.unread]
    notes += [phrase("host.takes_no_files", name=file.name, host=host.name) for file in not_given]
    notes += [phrase("host.file_unsent", name=safe_name(name)) for name in outcome.unsent]
    notes += [phrase("note.shortened")] if outcome.is_shortened else []
    notes += Rooms(deployment, task, 0).notes
    if not outcome.is_filtered:
        text = without_possible_reasoning(outcome.text)
        outcome = outcome.replace(text=without_reasoning_of_each(text), is_withheld=text != outcome.text)
    decision = _decision(task, outcome, deployment.settings.limits.task_hops)
    if outcome.is_withheld and not (outcome.text.strip() or files or decision):
        return Result(error=phrase("reason.withheld"), final=True, tokens=outcome.tokens, dollars=outcome.dollars)
    notes += [phrase("note.withheld")] if outcome.is_withheld else []
    result = Result(outcome.text, outcome.is_cut_off, tokens=outcome.tokens, dollars=outcome.dollars)
    result = with_written_files(deployment, task, result.replace(files=files, notes=tuple(notes)))
    return result.replace(decision=decision)


def _decision(task: Task, outcome: Outcome, most_hops: int) -> AskPerson | Awaited | HandOver | None:
    """Return what the agent wants, if its step may do that. The model function decides who gets a passed request."""
    if outcome.question and steering.can_ask(task):
        return _question(outcome.question)
    if outcome.waits and task.placement:
        return task.placement.awaited
    if outcome.passed_to is not None and basic_rules.may_pass_on(task, most_hops):
        return HandOver(outcome.passed_to)
    return None


def _question(asked: Question) -> AskPerson | None:
    question = strip_protocol(asked.question).strip()
    choices = tuple(dict.fromkeys(filter(None, (" ".join(each.split()) for each in asked.choices))))
    return AskPerson(question, choices) if question else None
