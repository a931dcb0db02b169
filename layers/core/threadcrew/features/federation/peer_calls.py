"""Calls a peer's bot for a step, and takes the peer's replies."""

import hashlib
from collections.abc import Iterator, Sequence

from threadcrew.agents.context import links
from threadcrew.domain.bots.catalog import Card
from threadcrew.domain.federation import call_files, clearance, outgoing_calls
from threadcrew.domain.federation import call_messages as wire
from threadcrew.domain.federation.calls import open_call
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.messages.message import Message, Quote
from threadcrew.domain.messages.routing import leading_names
from threadcrew.domain.phrases import Phrase, phrase
from threadcrew.domain.schedules.time_zones import zone_of
from threadcrew.domain.settings import Settings
from threadcrew.domain.task import basic_rules
from threadcrew.domain.task.effects import Change, change
from threadcrew.domain.task.task import FinishedStep, Task
from threadcrew.domain.text.redaction import redact
from threadcrew.features.federation import step_files
from threadcrew.features.federation.arrivals import Arrival, Undelivered
from threadcrew.platforms import circle_of
from threadcrew.prompts import prompt
from threadcrew.prompts.texts import TEXTS
from threadcrew.store import Store
from threadcrew.tasks import bot_resolution
from threadcrew.tasks.transaction import Transaction


def send(transaction: Transaction, task: Task, card: Card) -> Change:
    """Sends a step to a peer, with what a chain's step may see except our facts and the history's files."""
    store, peer = transaction.store, card.home
    assert peer
    if (identity := store.peers.identity()) is None or (home := store.peers.present(peer)) is None:
        return basic_rules.pause(task, phrase("reason.peer_removed", peer=peer))
    asked = bot_resolution.request(task, store.tasks.request_of(task))
    undecided = (
        [] if open_call(task) else clearance.undecided(task, peer, step_files.eligible(store, task, asked, peer))
    )
    consented = step_files.needing_no_consent(store, task, asked, peer) if undecided else set()
    if (to_ask := [file for file in undecided if file.id not in consented]) and not task.is_unattended:
        return clearance.ask(task, peer, undecided)
    unasked = [file for file in undecided if file not in to_ask]
    announced = clearance.announce(task, peer, unasked, takes_files=home.can("call_files"))
    return announced.then(lambda task: _call(transaction, task, card, asked, identity.name))


def _call(transaction: Transaction, task: Task, card: Card, asked: Message, our_name: str) -> Change:
    store, now, limits, peer = transaction.store, transaction.now, transaction.limits, card.home
    assert peer
    leaving = call_files.within_limits(clearance.allowed(task, peer, step_files.eligible(store, task, asked, peer)))
    sent = outgoing_calls.send(task, peer, tuple(file.id for file in leaving), now, limits)
    call = sent.task.call
    assert call
    files = call_files.offered(file for file in leaving if file.id in call.files)
    has_more = bool(task.missing) or any(
        file.id not in call.files for file in step_files.relevant(store, task, asked, peer)
    )
    quotations = [quote for quote in asked.quotations if quote.text]
    peer_message = (wire.Retry if task.call else wire.Begin)(
        call.key,
        card.name_at_home,
        _source(task, transaction.settings),
        (our_name,),
        _fit(leading_names(asked.text, asked.bots)[1], wire.LONGEST_REQUEST),
        call.since,
        now + limits.call_window_s,
        limits.call_window_s,
        _quoted(quotations),
        _chain(store, task) if task.is_chain else None,
        _quotations(quotations),
        has_files=bool(files) or has_more,
    )
    if files:
        url = store.peers.our_address(transaction.settings.url)
        peer_message = peer_message.replace(files=files, url=url, has_more_files=has_more)
    return sent.then(lambda task: change(task, Send(peer, peer_message, call.key)))


def _not_sent(store: Store, task: Task, peer: str, answer: wire.Answered) -> Iterator[Phrase]:
    asked = bot_resolution.request(task, store.tasks.request_of(task))
    yield from step_files.notes_of_unread(store, task, asked, answer)
    yield from (phrase("call.link_not_sent", link=link, peer=peer) for link in links.in_request(task, asked))
    texts = [redact(quote.text) for quote in asked.quotations if quote.text]
    if len(texts) > wire.MOST_QUOTATIONS or sum(map(len, texts)) > wire.LONGEST_QUOTATIONS:
        yield phrase("call.quotations_cut", peer=peer)


def _source(task: Task, settings: Settings) -> wire.Source:
    circle = hashlib.sha256(circle_of(task.outlet).encode()).hexdigest()[:20]
    name, zone = _fit(task.author.name, wire.LONGEST_LINE), zone_of(task.author, settings)
    return wire.Source(task.id, task.address.platform, task.scope.room, circle, task.author.id, name, zone.key)


def _quoted(quotations: Sequence[Quote]) -> wire.Quoted | None:
    """The quotations as one short quote, which is all that a home of release 0.1.0 reads."""
    if not quotations:
        return None
    if len(quotations) > 1:
        joined = "\n\n".join(f"{quote.author}:\n{quote.text}" if quote.author else quote.text for quote in quotations)
        return wire.Quoted.of(_fit(joined, wire.LONGEST_PASSAGE), "")
    return wire.Quoted.of(_fit(quotations[0].text, wire.LONGEST_PASSAGE), _fit(quotations[0].author, wire.LONGEST_LINE))


def _quotations(quotations: Sequence[Quote]) -> tuple[wire.Quotation, ...]:
    if len(quotations) <= 1 and all(len(redact(quote.text)) <= wire.LONGEST_PASSAGE for quote in quotations):
        return ()
    sent = quotations[: wire.MOST_QUOTATIONS]
    texts = _fit_together([quote.text for quote in sent], wire.LONGEST_QUOTATIONS)
    return tuple(
        wire.Quotation(text, _fit(quote.author, wire.LONGEST_LINE), quote.is_forward)
        for quote, text in zip(sent, texts, strict=True)
    )


def _chain(store: Store, task: Task) -> wire.Chain:
    plan, last = task.plan, task.sent_back
    return wire.Chain(
        task.step + 1,
        len(task.working_steps),
        _earlier(bot_resolution.earlier(store, task)[-wire.MOST_EARLIER :]),
        _fit(prompt.outline(plan), wire.LONGEST_PLAN) if plan else "",
        bool(plan and plan.kind == "proposal"),
        _fit(task.current.duty, wire.LONGEST_PASSAGE),
        wire.SentBack(*(_fit(text or "", wire.LONGEST_PASSAGE) for text in (last.text, last.fault))) if last else None,
    )


def _earlier(steps: Sequence[FinishedStep]) -> tuple[wire.Earlier, ...]:
    texts = _fit_together([step.text for step in steps], wire.LONGEST_EARLIER)
    return tuple(wire.Earlier(step.bot, text) for step, text in zip(steps, texts, strict=True))


def _fit_together(texts: Sequence[str], capacity: int) -> list[str]:
    """Cuts texts to a shared capacity. The short ones leave their share to the long."""
    fitted = list(texts)
    for left, index in enumerate(sorted(range(len(texts)), key=lambda index: len(texts[index])), -len(texts)):
        fitted[index] = _fit(texts[index], capacity // -left)
        capacity -= len(fitted[index])
    return fitted


def _fit(text: str, capacity: int) -> str:
    text, cut = redact(text), str(TEXTS["cut"])
    return text if len(text) <= capacity else text[: capacity - len(cut)] + cut


def _waiting(transaction: Transaction, peer: str, key: str) -> Task | None:
    """Returns the task whose open call has this peer and key."""
    task = transaction.task(outgoing_calls.task_of(key))
    call = open_call(task) if task else None
    return task if call and (call.peer, call.key) == (peer, key) else None


def started(arrival: Arrival, update: wire.Started) -> None:
    transaction = arrival.transaction
    if task := _waiting(transaction, arrival.sender.name, update.key):
        transaction.apply(outgoing_calls.note_started(task, update, transaction.now, transaction.limits))


def ended(arrival: Arrival, ending: wire.Ending) -> None:
    transaction = arrival.transaction
    if task := _waiting(transaction, arrival.sender.name, ending.key):
        store, peer = transaction.store, arrival.sender.name
        unsent = tuple(_not_sent(store, task, peer, ending)) if isinstance(ending, wire.Answered) else ()
        transaction.apply(outgoing_calls.end(task, ending, transaction.now, transaction.limits, unsent))


def undeliverable(failure: Undelivered, peer_message: wire.Begin) -> None:
    if task := _waiting(failure.transaction, failure.to, peer_message.key):
        why = phrase("reason.call_undeliverable", peer=failure.to, detail=failure.objection.words.rstrip("."))
        failure.transaction.apply(outgoing_calls.give_up(task, why))
