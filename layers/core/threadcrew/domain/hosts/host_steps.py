"""The rules for an attempt that runs on a host. It has begun once the host has claimed it."""

import hashlib
from collections.abc import Collection
from functools import partial

from threadcrew.domain.audit import Audit
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.builds import build_rounds
from threadcrew.domain.builds.project import contract_of
from threadcrew.domain.hosts.host import TIME_TO_GO_DOWN_S, Host, awaits_host, host_of, runs_on_host
from threadcrew.domain.hosts.host_usage import HostUsage, UsageReport
from threadcrew.domain.messages.message import Address
from threadcrew.domain.messages.posts import Answer, Notice, Section
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task import absences, basic_rules, remote_steps, steering, tool_progress, waiting
from threadcrew.domain.task.attempt_results import AskPerson, HandOver, Result
from threadcrew.domain.task.effects import Change, Elsewhere, WakeHost, change
from threadcrew.domain.task.hand_overs import MOST_DONE_CHARS
from threadcrew.domain.task.placements import Activity, Placement, Stage
from threadcrew.domain.task.task import Attempt, Task
from threadcrew.domain.task.waits import Awaited, Ending

# Before the claim


def obstacle(host: Host, installation: str) -> Phrase | None:
    if host.keys is None:
        return phrase("reason.host_unpaired", host=host.name)
    return None if installation in host.installations else phrase("reason.host_unbound", host=host.name)


def context_of(task: Task) -> str:
    """Return the id of the agent's context: one for a bot's plain answers in a conversation, and one for each chain."""
    return _digest(task.id) if task.stands_alone else plain_context(task.address, task.bot)


def plain_context(address: Address, bot: str) -> str:
    return _digest(f"{address.conversation}\n{bot}")


def send(task: Task, card: Card, host: Host, installation: str, now: float, limits: Limits) -> Change:
    """Put an attempt in a host's mailbox. A connected host gets a moment to claim it before it is woken."""
    placement = Placement(host.name, installation, Stage.SENT, bool(card.approvers), host.connection)
    attempt = Attempt(task.attempts + 1, now + limits.wake_window_s, placement=placement)
    sent = remote_steps.send(task, attempt, f"host:{host.name}", now)
    if host.is_present(now):
        return sent.then(basic_rules.notify_host).then(lambda task: wake_host(task, after_s=limits.lease_s // 3))
    return sent.then(lambda task: found_away(task, host, now)).then(wake_host)


def wake_host(task: Task, after_s: int = 0) -> Change:
    if not (awaits_host(task) and task.placement):
        return change(task)
    return change(task, WakeHost(task.placement.host, task.id, task.attempts, after_s))


def found_away(task: Task, host: Host, now: float, *, waking_failed: bool = False) -> Change:
    """Tell the thread why the attempt waits, or correct what it was told."""
    if not (awaits_host(task) and task.placement):
        return change(task)
    if task.placement.stage is Stage.AWAY and task.features.absence is None:  # release 0.1.0 has told the thread
        return change(task)
    waits = partial(phrase, bot=task.bot, host=host.name, minutes=absences.minutes_left(task, now))
    if host.wake is None:
        words = waits("host.away")
    elif now < host.resting_until:
        words = waits("absence.host_resting", seconds=TIME_TO_GO_DOWN_S)
    else:
        words = waits("absence.host_not_woken" if waking_failed else "host.waking")
    audits = [] if task.placement.stage is Stage.AWAY else [Audit("host_away", bot=task.bot)]
    task, notices = absences.tell(task, host.name, words)
    return change(task.placed(stage=Stage.AWAY).replace(knows_host_is_away=False), *audits, *notices)


def has_waited_out(task: Task, now: float) -> bool:
    """Whether the wake window has ended. The task tracks that, since the queue drops expired messages silently."""
    return bool(task.attempt and awaits_host(task) and task.attempt.lease_until <= now)


def give_up(task: Task) -> Change:
    assert task.placement
    return basic_rules.pause(task.replace(attempt=None), phrase("reason.host_stayed_away", host=task.placement.host))


def queue(task: Task, now: float, limits: Limits) -> Change:
    """Mark the attempt as queued on a busy host, and extend the wake window so that it does not expire."""
    if not (task.attempt and awaits_host(task)):
        return change(task)
    queued = _leased(task, now, limits.wake_window_s).placed(stage=Stage.QUEUED)
    return change(queued.replace(knows_host_is_away=False))


def claim(
    task: Task, process: str, connection: str | None, able: Collection[str], now: float, limits: Limits
) -> Change:
    if not awaits_host(task):
        return change(task)
    claimed = task.attempted(claimed=True, lease_until=now + limits.host_lease_s)
    claimed = claimed.replace(host_usage=_nothing_used(task))
    claimed = claimed.placed(stage=Stage.RUNNING, process=process, connection=connection)
    claimed = claimed.placed(can_cancel="cancel" in able, takes_files="files" in able, takes_hints="hints" in able)
    return change(
        claimed.replace(progress_at=now, reminders=0, knows_host_is_away=False),
        Audit("claimed", bot=task.bot, attempt=task.attempts),
    )


# After it


def renew(task: Task, connection: str | None, now: float, limits: Limits) -> Change:
    return change(_leased(task, now, limits.host_lease_s).placed(stage=Stage.RUNNING, connection=connection))


def show(task: Task, activity: Activity, now: float, every_s: float, *, is_in_outage: bool = False) -> Change:
    """Record the host's progress. An update that comes too soon is dropped, since the next sync repeats it."""
    placement = task.placement
    if placement is None or activity.events <= placement.activity.events or now < placement.shown_at + every_s:
        return change(task)
    shown = tool_progress.acted_on_host(task.placed(activity=activity, shown_at=now))
    if is_in_outage:
        words = phrase("host.model_unavailable", bot=task.bot, host=placement.host, detail=activity.doing)
        return change(shown, Notice(words))
    return change(shown.replace(progress_at=max(task.progress_at, now), reminders=0))


def usage_of(task: Task) -> HostUsage | None:
    """Return the attempt's usage. One that release 0.1.0 claimed has no record until its host reports."""
    usage = task.host_usage
    if runs_on_host(task) and not (usage and usage.attempt == task.attempts):
        return _nothing_used(task)
    return usage


def note_usage(task: Task, host: str, attempt: int, report: UsageReport) -> Change:
    usage = usage_of(task)
    if usage is None or (usage.host, usage.attempt) != (host, attempt):
        return change(task)
    return change(task.replace(host_usage=usage.raised_to(report)))


def hand_in(task: Task, result: Result, now: float) -> Change:
    assert task.placement
    result = result.replace(denied=task.placement.denied)
    return remote_steps.hand_in(task.placed(approval=None) if task.open_approval else task, result, now)


def settle(task: Task, outcome: Result | Phrase, now: float, limits: Limits) -> Change:
    attempt, placement = task.attempt, task.placement
    assert attempt
    assert placement
    if isinstance(outcome, Result) and isinstance(outcome.decision, Awaited):
        awaited = outcome.decision.replace(ending=Ending("hint") if steering.hints_owed(task) else None)
        return _post_so_far(task, outcome).then(
            lambda task: change(waiting.asking(steering.going_on(task, now), awaited))
        )
    if isinstance(outcome, Result) and steering.hints_owed(task):  # the step goes on, with them in its request
        return _post_so_far(task, outcome).then(lambda task: change(steering.going_on(task, now)))
    if isinstance(outcome, Result) and isinstance(outcome.decision, AskPerson):
        question = outcome.decision
        return _post_so_far(task, outcome).then(lambda task: steering.ask(task, question, now))
    if isinstance(outcome, Result) and isinstance(outcome.decision, HandOver):
        wish = Result(decision=outcome.decision.replace(done=outcome.text[:MOST_DONE_CHARS]))
        return _post_so_far(task, outcome).then(lambda task: remote_steps.review(task, wish, now))
    if isinstance(outcome, Result):
        return remote_steps.take(task, outcome, now, limits)
    if attempt.result and attempt.result.is_capped and contract_of(task):
        return build_rounds.stop_round(task, now)
    if attempt.result:
        return remote_steps.fail(task, outcome)
    if not attempt.claimed:
        return give_up(task)
    if placement.stage is not Stage.MISSING:
        return change(task.attempted(lease_until=now + limits.host_lease_s).placed(stage=Stage.MISSING))
    return basic_rules.pause_after_acting(task, phrase("reason.host_lost", host=placement.host))


def withdraw(task: Task, why: Phrase) -> Change:
    """Take the attempt back from its host, and pause the task."""
    if not (task.attempt and host_of(task)):
        return change(task)
    return remote_steps.fail(task, why) if task.attempt.claimed else basic_rules.pause(task.replace(attempt=None), why)


def _post_so_far(task: Task, result: Result) -> Change:
    """Post what the agent has written and made, before it asks, waits, passes the request on, or gets further words."""
    assert task.attempt
    notes = (*([phrase("host.not_permitted", bot=task.bot)] if result.denied else []), *result.notes)
    posts: list[Notice | Elsewhere] = [*map(Notice, notes)]
    if result.text or result.files:
        sections = Section(result.text), *(Section("", note) for note in notes)
        posts = [Elsewhere(task.outlet, Answer(task.bot, sections, files=result.files, slot=task.attempt.stream_slot))]
    return change(task, *posts)


def _nothing_used(task: Task) -> HostUsage:
    assert task.placement
    return HostUsage(task.placement.host, task.attempts, task.bot, prompt_bytes=task.placement.prompt_bytes)


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:20]


def _leased(task: Task, now: float, seconds: float) -> Task:
    """Extend the lease, unless it is still fresh, which saves a write."""
    assert task.attempt
    if task.attempt.lease_until - now > seconds * 0.75:
        return task
    return task.attempted(lease_until=now + seconds)
