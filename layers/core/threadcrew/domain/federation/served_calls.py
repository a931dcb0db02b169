"""The rules for a call that we serve: a task with one step, whose state decides what the caller is told."""

from collections.abc import Iterator

from threadcrew.domain.federation import call_files
from threadcrew.domain.federation import call_messages as wire
from threadcrew.domain.federation.call_notes import for_the_caller
from threadcrew.domain.federation.calls import PEER, Caller, ChainPosition
from threadcrew.domain.files.file import Unread
from threadcrew.domain.messages.message import Address, Author, Message, Quote
from threadcrew.domain.messages.posts import Answer
from threadcrew.domain.people.person import OUTSIDER
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.settings import Limits
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.origins import Scope
from threadcrew.domain.task.plans import Step
from threadcrew.domain.task.task import Needs, State, Task
from threadcrew.domain.text.redaction import redact

_REFUSALS = {
    "reason.permission": "not_open",
    "reason.too_many_calls": "busy",
    "reason.late_call": "too_late",
    "reason.peer_limit": "over_limit",
    "reason.circular_call": "cycle",
    "reason.changed_quote": "bad_quote",
}
_TIMEOUTS = ("reason.slow", "reason.model_timeout", "reason.model_silent", "reason.host_slow", "reason.host_busy")
_FAILURES = {
    "model": ("model_",),
    "no_answer": ("empty", "only_protocol", "cut_off", "too_long"),
    "tool": ("tool_",),
    "host": ("host_",),
    "agent": ("agent_",),
    "budget": ("budget_", "monthly_cap"),
    "forgotten": ("forgotten_call",),
}
"""Each cause, with its reasons' prefixes. A reason's values are not sent: they name our hosts, models and servers."""


def bare_message(peer: str, key: str, now: float) -> Message:
    """Builds an empty message from a call's key, which is enough for the id of its task."""
    return Message(f"{peer}:{key}", "", Address(PEER, peer, "", key), Author(f"{peer}/", peer), "", now, "")


def message(peer: str, call: wire.Begin, now: float) -> Message:
    """Builds a call's request. The author's id gets the peer's name in front, and their roles there do not count."""
    source, quote = call.source, None if call.quotations else call.quote
    quotations = [Quote(redact(each.text), each.author, is_forward=each.is_forward) for each in call.quotations]
    return bare_message(peer, call.key, now).replace(
        address=Address(PEER, peer, f"{source.platform}/{source.room}/{source.circle}", call.key),
        author=Author(f"{peer}/{source.person}", source.name, roles=(OUTSIDER,), time_zone=source.time_zone),
        text=redact(call.request),
        quote=Quote(redact(quote.text), quote.author) if quote else None,
        bots=(call.bot,),
        forwards=tuple(quotations),
    )


def task_for(asked: Message, call: wire.Begin, our_url: str, now: float, limits: Limits) -> Task:
    """Builds a call's task, which skips the queue and can use no other bot."""
    address, chain = asked.address, call.chain
    place = ChainPosition(chain.step, chain.steps, chain.plan, chain.is_proposal) if chain else None
    caller = Caller(address.installation, call.key, call.source.person, call.source.room, place)
    caller = caller.replace(files=call_files.to_fetch(caller.peer, call), our_url=our_url)
    lacks_files = call.has_more_files if call.files else call.has_files
    return Task.of(asked, Scope(address.installation_key, address.room, only=()), (), State.RUNNING, now).replace(
        steps=(Step(call.bot, duty=chain.duty if chain else ""),),
        sent_back=Result(chain.sent_back.text, fault=chain.sent_back.fault) if chain and chain.sent_back else None,
        missing=(Unread("attachments", "unsent"),) if lacks_files else (),
        needs=Needs(from_peer=True) if call.files else None,
        caller=listening(caller, call, limits),
        queues=False,
        route="call",
    )


def listening(caller: Caller, call: wire.Begin, limits: Limits) -> Caller:
    """Schedules the `Started` messages, late enough that a quick step sends only its result."""
    every_s = max(call.window_s / 2, limits.lease_s)
    return caller.replace(word_every_s=every_s, word_at=call.deadline - call.window_s / 2)


def news(before: Task | None, after: Task, answer: Answer | None) -> wire.Started | wire.Ending | None:
    """Returns the message that tells the caller of a change to the task, if one is due."""
    caller = after.caller
    assert caller
    if after.unfinished:
        has_news = before and (before.caller != caller or bool(before.open_approval) != bool(after.open_approval))
        return wire.Started(caller.key, after.version + 1, bool(after.open_approval)) if has_news else None
    if caller.has_stopped or (before and not before.unfinished):
        return None
    if answer:
        return _answered(caller, answer, after.tokens)
    may_have_acted = before is not None and _may_have_acted(before)
    if after.state is State.REFUSED and after.reason:
        return _failure(caller.key, [each.key for each in _nested(after.reason)], may_have_acted=may_have_acted)
    return wire.Failed(caller.key, "stopped", may_have_acted)


def _may_have_acted(task: Task) -> bool:
    is_begun_on_host = task.placement and task.attempt and task.attempt.claimed
    return bool(is_begun_on_host or (task.tooling and task.tooling.acted))


def _answered(caller: Caller, answer: Answer, tokens: int) -> wire.Ending:
    key, sent = caller.key, call_files.within_limits(answer.files) if caller.our_url else []
    text, notes = redact(answer.text), [section.label for section in answer.sections if section.label]
    if len(text) > wire.LONGEST_ANSWER:
        return wire.Failed(key, "too_large", may_have_acted=True)
    denied = any(note.key == "host.not_permitted" for note in notes)
    if answer.files and not (text.strip() or denied or sent):
        return wire.Failed(key, "only_files", may_have_acted=True)
    told = for_the_caller(notes, [file for file in answer.files if file not in sent])
    answered = wire.Answered(key, text, told, denied, min(tokens, wire.MOST_TOKENS), saw_files=caller.files is not None)
    return answered.replace(files=call_files.offered(sent), url=caller.our_url) if sent else answered


def _failure(key: str, reasons: list[str], *, may_have_acted: bool) -> wire.Ending:
    may_have_acted = may_have_acted or not {"reason.may_have_acted", "reason.forgotten_call"}.isdisjoint(reasons)
    if refusal := next((_REFUSALS[each] for each in reasons if each in _REFUSALS), None):
        return wire.Failed(key, refusal, may_have_acted) if may_have_acted else wire.Refused(key, refusal)
    if reasons[-1] in _TIMEOUTS:
        return wire.TimedOut(key, may_have_acted)
    name = reasons[-1].removeprefix("reason.")
    cause = next((cause for cause, beginnings in _FAILURES.items() if name.startswith(beginnings)), "internal")
    return wire.Failed(key, cause, may_have_acted)


def _nested(reason: Phrase) -> Iterator[Phrase]:
    """Yields a reason and the reasons inside it, the deepest last."""
    yield reason
    for value in reason.values.values():
        if isinstance(value, Phrase):
            yield from _nested(value)
