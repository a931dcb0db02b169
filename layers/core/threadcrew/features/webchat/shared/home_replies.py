"""At a room's home: answers a mirror's fetches, and rechecks news before it leaves the outbox."""

from itertools import islice

import msgspec

from threadcrew.domain.federation import room_messages
from threadcrew.domain.federation.peer_messages import Send
from threadcrew.domain.federation.peers import Peer
from threadcrew.domain.federation.room_messages import MESSAGES_A_PAGE, Changes, Ended, Fetch, History, Message, News
from threadcrew.domain.webchat.rooms import Room
from threadcrew.features.webchat import message_pages
from threadcrew.features.webchat.shared import guests
from threadcrew.platforms.web import events
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction

_PAGE = message_pages.Size(MESSAGES_A_PAGE, 300_000)


def answer(transaction: Transaction, peer: Peer, fetch: Fetch) -> None:
    store = transaction.store
    room, present = guests.seated(store, peer, fetch.room, fetch.seats)
    if gone := {account: id_ for account, id_ in fetch.seats.items() if account not in present}:
        transaction.send(Send(peer.name, Ended(fetch.room, gone)))
    if room:
        news = _history(store, room, fetch.before) if fetch.before else _changes(transaction, room, fetch.after)
        reply = room_messages.addressed(news, room, peer.name).replace(answers=fetch.number)
        transaction.send(Send(peer.name, reply))


def before_sending(store: Store, peer: str, news: News) -> News | None:
    """Rechecks news that may have waited for days, leaving out guests and texts that were removed since."""
    room, present = guests.seated(store, store.peers.present(peer), news.room, news.seats)
    if room is None:
        return None
    current = store.rooms.entries(room.id, (each.id for each in news.messages))
    removed = {each.id: each for each in events.messages(store, (e for e in current.values() if e.removed))}
    seats = {account: id_ for account, id_ in news.seats.items() if account in present}
    return news.replace(seats=seats, messages=tuple(removed.get(each.id, each) for each in news.messages))


def _changes(transaction: Transaction, room: Room, after: int) -> Changes:
    store = transaction.store
    snapshot = Changes(room.id, room.version, {}, room.last, version=room.version, state=events.state(store, room))
    if not after:
        return snapshot
    page = message_pages.changes(store, room, after, transaction.now, _PAGE)
    if page.is_lost:
        return snapshot
    return snapshot.replace(after=after, version=page.version, messages=events.messages(store, page.entries))


def _history(store: Store, room: Room, before: int) -> History:
    """Returns a page of history. It includes deleted messages, since a mirror may still have them."""
    entries = islice(store.rooms.back_from(room.id, min(before - 1, room.last), MESSAGES_A_PAGE), MESSAGES_A_PAGE)
    page, size = list[Message](), 0
    for message in events.messages(store, entries):
        if (size := size + len(msgspec.json.encode(message))) > _PAGE.bytes and page:
            break
        page.append(message)
    return History(room.id, room.version, {}, room.last, tuple(page), before=before, next=page[-1].id if page else 0)
