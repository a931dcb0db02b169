"""A task that a peer has called for has no room. Its news goes out as letters, and its approvals to our own people."""

from collections.abc import Iterator
from itertools import islice

from threadcrew.domain import people, questions, serving
from threadcrew.domain.accounts import account_of
from threadcrew.domain.call_letters import Started
from threadcrew.domain.changes import Effect, Elsewhere
from threadcrew.domain.letters import Send
from threadcrew.domain.messages import Address
from threadcrew.domain.phrases import phrase
from threadcrew.domain.posts import Answer, Content, Notice
from threadcrew.domain.settings import Settings
from threadcrew.domain.tasks import Task
from threadcrew.platforms import PLATFORMS
from threadcrew.platforms.web import inbound as web
from threadcrew.store import Batch, Store
from threadcrew.tasks import casting

_MOST_ASKED = 10
"""Each gets up to two posts in one transaction."""


def redirected(
    store: Store, settings: Settings, batch: Batch, before: Task | None, task: Task, effects: list[Effect]
) -> Iterator[Effect]:
    """An ending is kept too, for a caller that asks again."""
    caller = task.caller
    assert caller
    yield from (effect for effect in effects if not isinstance(effect, Content | Elsewhere))
    answer = next((effect for effect in effects if isinstance(effect, Answer)), None)
    if news := serving.news(before, task, answer):
        yield Send(caller.peer, news, caller.key)
        if not isinstance(news, Started):
            batch.put_call_ending(task.id, news)
    approvals = [each for each in effects if isinstance(each, Notice) and questions.is_about_one(each)]
    for address in _deciders(store, settings, task) if approvals else ():
        for notice in approvals:
            words = phrase("approval.for_a_call", peer=caller.peer, person=task.author.name, approval=notice.phrase)
            yield Elsewhere(address, notice.but(phrase=words, slot=f"{notice.slot}:{address.room_key}"))


def _deciders(store: Store, settings: Settings, task: Task) -> list[Address]:
    """The owners stand in for approvers whom we have no way to write to."""
    card = casting.card(store, task)
    approvers = list(_places(store, settings, card.approvers if card else ()))
    return list(islice(dict.fromkeys(approvers or _places(store, settings, _owners(store, settings))), _MOST_ASKED))


def _owners(store: Store, settings: Settings) -> tuple[str, ...]:
    accounts = (account.id for account in store.accounts.after("") if account.owner)
    return *accounts, *(owner for app in settings.apps.values() for owner in app.owners)


def _places(store: Store, settings: Settings, ids: tuple[str, ...]) -> Iterator[Address]:
    """Their own rooms in the web chat, and their direct chats with us."""
    platforms = [name for name in PLATFORMS if PLATFORMS[name].own_app or name in settings.apps]
    known = store.persons(people.identity(name, id_) for id_ in ids for name in platforms)
    present = {identity: person for identity, person in known.items() if not person.removed}
    yield from map(web.address, sorted(store.accounts.named(filter(None, map(account_of, present.values())))))
    for name, _, id_ in (identity.partition(":") for identity in present):
        if (app := settings.apps.get(name)) and PLATFORMS[name].can_write_to(id_):
            yield Address(name, next(iter(app.installations), id_), id_)
