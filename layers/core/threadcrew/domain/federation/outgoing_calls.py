"""The caller's rules for a step that a peer's bot runs. Replies come in any order, and may be days late."""

from threadcrew.domain.audit import Audit
from threadcrew.domain.federation import call_files
from threadcrew.domain.federation.call_messages import Answered, Ending, Failed, Refused, Started, Stop, TimedOut
from threadcrew.domain.federation.call_notes import from_the_home
from threadcrew.domain.federation.calls import PeerCall, awaits_peer, open_call
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task import basic_rules, remote_steps
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import Attempt, Needs, State, Task

CAUSES = (
    *("not_open", "busy", "too_late", "over_limit", "cycle", "bad_quote"),
    *("model", "no_answer", "only_files", "tool", "host", "agent", "budget", "too_large"),
    *("stopped", "forgotten", "internal"),
)
_RETRYABLE = ("busy", "too_late")


def task_of(key: str) -> str:
    return key.partition("-")[0]


def send(task: Task, peer: str, files: tuple[str, ...], now: float, limits: Limits) -> Change:
    """Starts an attempt. An open call keeps its key and its files, so the peer does not run the bot twice."""
    attempt = Attempt(task.attempts + 1, now + limits.call_window_s, peer=peer)
    call = open_call(task) or PeerCall(peer, f"{task.id}-{attempt.number}", now, files=files)
    return remote_steps.send(task.replace(call=call), attempt, f"peer:{peer}", now)


def note_started(task: Task, started: Started, now: float, limits: Limits) -> Change:
    """Extends the attempt's lease, up to `call_s` in all."""
    call = open_call(task)
    assert call
    if started.number <= call.heard:
        return change(task)
    task = task.replace(call=call.replace(heard=started.number, awaits_approval=started.awaits_approval))
    if not awaits_peer(task):
        return change(task)
    until = min(now + limits.call_window_s, task.dispatched_at + limits.call_s)
    return change(task.attempted(claimed=True, lease_until=until).replace(progress_at=now, reminders=0))


def end(task: Task, ending: Ending, now: float, limits: Limits, unsent: tuple[Phrase, ...] = ()) -> Change:
    """Ends the call. Nothing that the peer sent becomes a decision or a memory here."""
    call = open_call(task)
    assert call
    task = task.replace(call=call.replace(is_open=False, awaits_approval=False))
    about = {"bot": task.bot, "peer": call.peer}
    match ending:
        case Answered():
            notes = *from_the_home(ending.notes, call.peer), *unsent
            result = Result(ending.text, denied=ending.denied, tokens=ending.tokens, notes=notes, peer=call.peer)
            result = result.replace(at_peer=call_files.to_fetch(call.peer, ending))
            return remote_steps.hand_in(task.replace(attempt=Attempt(task.attempts, now, peer=call.peer)), result, now)
        case Refused(cause=cause) if cause in _RETRYABLE:
            return _try_again(task, _reason(cause, about), now, limits)
        case Refused(cause=cause):
            return remote_steps.fail(task, _reason(cause, about), may_have_acted=False)
        case Failed(cause=cause, may_have_acted=may_have_acted):
            return remote_steps.fail(task, _reason(cause, about), may_have_acted=may_have_acted)
        case TimedOut(may_have_acted=may_have_acted):
            return remote_steps.fail(task, phrase("reason.call_timed_out", **about), may_have_acted=may_have_acted)


def settle(task: Task, outcome: Result | Phrase, now: float, limits: Limits) -> Change:
    attempt = task.attempt
    assert attempt
    if isinstance(outcome, Result) and outcome.at_peer:
        return remote_steps.review(task.replace(needs=Needs(from_peer=True)), outcome, now)
    if isinstance(outcome, Result):
        return remote_steps.take(task, outcome, now, limits)
    if attempt.result:
        return remote_steps.fail(task, outcome)
    is_too_long = attempt.claimed and attempt.lease_until >= task.dispatched_at + limits.call_s
    key = "reason.call_too_long" if is_too_long else "reason.peer_lost" if attempt.claimed else "reason.peer_away"
    return give_up(task, phrase(key, bot=task.bot, peer=attempt.peer or ""))


def give_up(task: Task, why: Phrase) -> Change:
    """Fails the step but leaves the call open, since the bot may have run."""
    return remote_steps.fail(task, why, may_have_acted=False) if awaits_peer(task) else change(task)


def hang_up(task: Task) -> Change:
    if (call := open_call(task)) is None:
        return change(task)
    return change(task.replace(call=None), Send(call.peer, Stop(call.key), call.key))


def _try_again(task: Task, why: Phrase, now: float, limits: Limits) -> Change:
    """Retries a call that the bot has not run. A paused task stays paused, with no new notice."""
    if task.state is State.PAUSED:
        return change(task.replace(attempt=None))
    task = task.replace(attempt=None, failures=task.failures + 1, reason=why)
    if task.failures >= limits.step_attempts:
        return remote_steps.fail(task, why, may_have_acted=False)
    retry_at = now + limits.call_retry_s * task.failures
    waiting = task.replace(retry_at=retry_at, progress_at=retry_at, reminders=0)
    return change(waiting, Audit("retried", bot=task.bot, attempt=task.attempts, reason=why.key)).then(basic_rules.wake)


def _reason(cause: str, about: dict[str, str]) -> Phrase:
    if cause in CAUSES:
        return phrase(f"reason.call_{cause}", **about)
    return phrase("reason.call_other", cause=cause, **about)
