"""The rules for a person's message, which are the same for our own people and for guests."""

from collections.abc import Sized
from typing import Literal

from threadcrew.domain.denials import Denial
from threadcrew.domain.messages.message import Message, Quote
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.text.redaction import redact_platform_tokens
from threadcrew.domain.webchat.rooms import Entry, Room, home_of, with_home
from threadcrew.features.webchat import membership, mentions, room_writes
from threadcrew.intake.edits import amend, delete
from threadcrew.platforms.events import Amended
from threadcrew.platforms.web import inbound
from threadcrew.store import Store
from threadcrew.tasks.transaction import Transaction

MESSAGES_A_MINUTE = 120

Amendment = Literal["edit", "recall", "delete"]

_COUNTED_AS = "web-chat"  # apart from requests to bots, which have a lower limit of their own


def words(text: str, files: Sized) -> str:
    if not ((kept := redact_platform_tokens(text.strip())) or files):
        raise Denial("invalid", "empty", "A message needs words or a file.")
    return kept


def check_rate(transaction: Transaction, author: Account) -> None:
    sent = transaction.store.counts.requests_of_author(_COUNTED_AS, author.id, transaction.now - 60, MESSAGES_A_MINUTE)
    if sent >= MESSAGES_A_MINUTE:
        raise Denial("too_often", "too_often", f"You can send {MESSAGES_A_MINUTE} messages a minute.")


def quotation(store: Store, quoted: Entry) -> Quote:
    if quoted.name:
        return inbound.quote(quoted, with_home(quoted.name, quoted.author))
    writer = store.accounts.get(quoted.author) if quoted.sender == "person" else None
    return inbound.quote(quoted, writer.name if writer else quoted.author)


def write_new(transaction: Transaction, room: Room, entry: Entry, said: Message) -> None:
    counted = said.replace(address=said.address.replace(platform=_COUNTED_AS))
    transaction.also(lambda batch: batch.count_message(counted))
    transaction.also(lambda batch: batch.add_sent(room.id, f"{entry.author}:{entry.client_id}", entry.id))
    room_writes.write(transaction, room, entry)


def amended(transaction: Transaction, room: Room, by: Account, entry_id: int, how: Amendment, text: str = "") -> Entry:
    """Returns a message after its author's edit or recall, or their or an admin's deletion. A recall leaves a mark."""
    entry = membership.shown(transaction.store, room, entry_id, to_a_guest=bool(home_of(by.id)))
    if (entry.sender, entry.author) != ("person", by.id) and not (how == "delete" and room.is_run_by(by.id)):
        raise Denial("forbidden", "not_your_message", "Only its author can do that.")
    if how == "edit":
        kept = words(text, entry.files)
        people = mentions.after_edit(transaction.store, room, entry, kept)
        return entry.replace(text=kept, mentions=people, edited_at=transaction.now)
    if (entry.buttons and entry.card != "notice") or entry.is_growing:
        raise Denial("conflict", "still_open", "Its task still needs that message. Answer it, or stop the task.")
    return entry.taken_away("recalled" if how == "recall" else "deleted")


def write_amended(transaction: Transaction, room: Room, entry: Entry) -> None:
    event = Amended(inbound.address(room.id, entry.thread), str(entry.id), entry.at, transaction.now)
    if entry.removed:
        files = (transaction.store.rooms.entry(room.id, entry.id) or entry).files
        delete(transaction, event.replace(key=inbound.key(room.id, entry)), (file.id for file in files))
    else:
        amend(transaction, event.replace(text=entry.text))
    room_writes.write(transaction, room, entry)
