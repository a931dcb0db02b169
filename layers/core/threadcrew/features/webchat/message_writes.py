"""Sending, changing and taking back messages. A message and whatever it starts are one transaction."""

from typing import NamedTuple

from threadcrew.deployment import Deployment
from threadcrew.domain.denials import Denial
from threadcrew.domain.messages.message import Author, Mention, Message
from threadcrew.domain.people.accounts import Account, Contact
from threadcrew.domain.phrases import Phrase
from threadcrew.domain.task.task import task_id
from threadcrew.domain.webchat.rooms import Entry, Room
from threadcrew.features.webchat import membership, mentions, message_rules, uploads
from threadcrew.features.webchat.shared import guest_requests
from threadcrew.intake import admission, reception
from threadcrew.platforms.web import inbound, timeline
from threadcrew.store import DuplicateWrite, Store
from threadcrew.tasks.commits import commit, commit_and_send
from threadcrew.tasks.transaction import Transaction


class Draft(NamedTuple):
    client_id: str
    text: str
    thread: str = ""
    mentions: tuple[Contact, ...] = ()
    quote: int | None = None
    files: tuple[str, ...] = ()
    time_zone: str = ""
    via_agent: bool = False
    via_limited_token: bool = False


class _Checked(NamedTuple):
    entry: Entry
    quoted: Entry | None
    bots: tuple[str, ...]
    author: Author
    people: tuple[Mention, ...]


def send(deployment: Deployment, author: Account, room_id: str, draft: Draft) -> Entry:
    """Sends a message, idempotently. In a mirror, the returned entry has no id yet."""
    store = deployment.store

    def work(transaction: Transaction) -> tuple[Entry, Message | None]:
        room = membership.joined(store, room_id, author)
        if known := store.rooms.sent(room.id, f"{author.id}:{draft.client_id}"):
            again = Entry("person", thread=draft.thread, client_id=draft.client_id, id=known)
            return again, inbound.message(room, author, again.replace(id=0))
        checked = _check(transaction, room, author, draft)
        if not room.home:
            return _receive(deployment, transaction, room, author, checked), None
        guest_requests.submit(transaction, room, "send", pending := checked.entry.replace(at=transaction.now))
        return pending, None

    try:
        (entry, again), signals = commit(deployment, work)
    except DuplicateWrite:  # by a twin of this request, whose message is there now
        (entry, again), signals = commit(deployment, work)
    deployment.send(reception.receive_duplicate(deployment, again).signals if again else signals)
    if not entry.id:
        return entry
    return store.rooms.entry(room_id, entry.id) or Entry("person", id=entry.id, removed="deleted")


def answering(store: Store, room: Room, author: Account, thread: str) -> str | None:
    """Returns the bot that would answer the author's plain message, or None where that is for other people."""
    if room.is_shared:
        return None
    if room.bot:
        return room.bot
    conversation = store.conversations.get(inbound.address(room.id, thread).conversation)
    return admission.answering(store, conversation, membership.catalog(store, room, author))


def press(
    deployment: Deployment,
    author: Account,
    room_id: str,
    entry_id: int,
    client_id: str,
    value: str,
    *,
    via_limited_token: bool,
) -> list[Phrase]:
    """Presses a button, and returns the notices for the presser alone. The task checks whether it is outdated."""

    def work(transaction: Transaction) -> list[Phrase]:
        room = membership.joined(transaction.store, room_id, author)
        entry = membership.shown(transaction.store, room, entry_id)
        if room.home:
            guest_requests.press(transaction, room, author, entry, value)
            return []
        try:
            incoming = inbound.pressed(room, author, entry, client_id, value, transaction.now)
        except ValueError:
            raise Denial("invalid", "no_such_button", "That is not one of our buttons.") from None
        presser = incoming.message.author.replace(via_limited_token=via_limited_token)
        reception.decide(transaction, incoming.replace(message=incoming.message.replace(author=presser)))
        return transaction.notices(task_id(incoming.message))

    try:
        notices, signals = commit(deployment, work)
    except DuplicateWrite:
        return []
    deployment.send(signals)
    return notices


def amend(
    deployment: Deployment, by: Account, room_id: str, entry_id: int, how: message_rules.Amendment, text: str = ""
) -> None:
    """Edits, recalls or deletes a message. An edit starts no task."""

    def work(transaction: Transaction) -> None:
        room = membership.joined(transaction.store, room_id, by)
        entry = message_rules.amended(transaction, room, by, entry_id, how, text)
        if room.home:
            guest_requests.submit(transaction, room, how, entry)
        else:
            message_rules.write_amended(transaction, room, entry)

    commit_and_send(deployment, work)


def _check(transaction: Transaction, room: Room, author: Account, draft: Draft) -> _Checked:
    store, text = transaction.store, message_rules.words(draft.text, draft.files)
    message_rules.check_rate(transaction, author)
    quoted = membership.shown(store, room, draft.quote) if draft.quote else None
    mentioned = mentions.verified(store, room, author, text, draft.mentions)
    files = tuple(uploads.complete(store, author, room, draft.thread, file) for file in dict.fromkeys(draft.files))
    ids, people = tuple(mentioned.people), tuple(Mention("person", *each) for each in mentioned.people.items())
    entry = Entry("person", author.id, text, draft.thread, "", draft.client_id, ids, draft.quote, files)
    writer = author.author.replace(
        time_zone=draft.time_zone, via_agent=draft.via_agent, via_limited_token=draft.via_limited_token
    )
    return _Checked(entry, quoted, mentioned.bots, writer, people)


def _receive(deployment: Deployment, transaction: Transaction, room: Room, author: Account, checked: _Checked) -> Entry:
    store, quoted = transaction.store, checked.quoted
    room, entry = timeline.appended(room, checked.entry, transaction.now)
    said = inbound.message(room, author, entry).replace(author=checked.author, mentions=checked.people)
    if quoted:
        said = said.replace(quote=message_rules.quotation(store, quoted))
    incoming = inbound.routed(room, said, checked.bots, replies_to_us=bool(quoted and quoted.sender != "person"))
    reception.decide(transaction, incoming)
    if not checked.author.via_agent:  # the person has read nothing, and an approval may wait for them
        mark = store.rooms.read_mark(room.id, author.id).replace(up_to=entry.id)
        transaction.also(lambda batch: batch.put_read_mark(mark))
    task = transaction.task_asked_by(said)
    is_ours = incoming.addressed or transaction.has_changed(task)
    message_rules.write_new(transaction, room, entry.replace(task=task if is_ours else ""), said)
    return entry
