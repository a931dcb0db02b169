"""Translates between a mirror's records and its home's messages. The home is trusted only about its own room."""

import hashlib
from typing import get_args

import msgspec

from threadcrew.domain.federation import room_messages
from threadcrew.domain.federation.room_messages import FileReference, Message, Request
from threadcrew.domain.federation.shared_rooms import GuestRequest, Mirror, Said
from threadcrew.domain.messages.posts import Status
from threadcrew.domain.webchat.rooms import CardKind, Entry, account_at, address, home_of
from threadcrew.features.webchat.shared import parties
from threadcrew.tasks.transaction import Transaction

_DIGESTS_KEPT = 100
_FILES_KEPT = 20
_NO_WORDING = "removed"


class Translator:
    def __init__(self, transaction: Transaction, mirror: Mirror) -> None:
        self._transaction = transaction
        self._mirror = mirror
        self._we, self._they = transaction.settings.federation.name, mirror.home.name

    def person(self, theirs: str) -> str:
        return _seen_from(self._we, theirs, self._they)

    def entry(self, message: Message) -> Entry:
        """Converts the home's message. Words that it falsely credits to one of our people are shown as the home's."""
        now, room = self._transaction.now, self._mirror.room
        gone = Entry("threadcrew", id=message.id, at=min(message.at, now), removed="deleted", revision=message.revision)
        if message.removed == "deleted":
            return gone
        entry = gone.replace(
            sender="person",
            author=self.person(message.person) if message.person else address("", self._they),
            name=parties.name(message.name),
            text=message.text,
            thread=message.thread,
            mentions=tuple(map(self.person, message.mentions)),
            quote=message.quote or None,
            files=tuple(parties.file(each, self._they, room, message.thread) for each in dict.fromkeys(message.files)),
            edited_at=message.edited_at and min(message.edited_at, now),
            is_growing=message.is_growing,
            is_unheeded=message.is_unheeded,
            refusal=message.refusal,
            removed=None,
        )
        if message.person:
            entry = entry.replace(statuses=tuple(each for each in Status if each == message.status))
        else:
            card = next((each for each in get_args(CardKind) if each == message.card != "room"), None)
            entry = entry.replace(
                sender="threadcrew" if message.is_notice else "bot", card=card, buttons=message.buttons
            )
        if not home_of(entry.author):
            entry = self._ours(entry, message) or entry.replace(author=address(entry.author, self._they))
        return entry.taken_away("recalled") if message.removed else entry

    def request(self, asked: GuestRequest, invitation: str) -> Request:
        entry, account = asked.entry, self._transaction.store.accounts.get(asked.entry.author)
        request = Request(self._mirror.origin, entry.author, invitation, asked.number, asked.action)
        if asked.action == "press":
            return request.replace(message=entry.id, button=entry.buttons[0][1])
        if asked.action != "send":
            return request.replace(message=entry.id, text=entry.text)
        return request.replace(
            name=account.name if account else "",
            client_id=entry.client_id,
            text=entry.text,
            thread=entry.thread,
            mentions=tuple(_seen_from(self._they, each, self._we) for each in entry.mentions),
            quote=entry.quote,
            files=room_messages.references(entry),
        )

    def remember(self, entry: Entry) -> None:
        """Records that one of our people really wrote this."""
        place = entry.author, self._they, self._mirror.origin, entry.client_id
        known = self._transaction.store.shared.said(*place)
        digest = _digest(entry.text, room_messages.references(entry))
        digests, files = (*known.digests, digest), tuple(dict.fromkeys((*known.files, *entry.files)))
        said = Said(digests[-_DIGESTS_KEPT:], files[-_FILES_KEPT:])
        self._transaction.also(lambda batch: batch.put_said(*place, said))

    def forget(self, author: str, client_id: str) -> None:
        """Keeps only that one of ours has written this message, and neither its digests nor its files."""
        place = author, self._they, self._mirror.origin, client_id
        self._transaction.also(lambda batch: batch.put_said(*place, Said((_NO_WORDING,))))

    def _ours(self, entry: Entry, message: Message) -> Entry | None:
        said = self._transaction.store.shared.said(entry.author, self._they, self._mirror.origin, message.client_id)
        if not (said.digests if message.removed else _digest(message.text, message.files) in said.digests):
            return None
        kept = {(file.name, file.sha256): file for file in said.files}
        files = filter(None, (kept.get((each.name, each.sha256)) for each in dict.fromkeys(message.files)))
        return entry.replace(name="", client_id=message.client_id, files=tuple(files))


def _seen_from(there: str, person: str, here: str) -> str:
    home = home_of(person) or here
    return account_at(person) if home == there else address(account_at(person), home)


def _digest(text: str, files: tuple[FileReference, ...]) -> str:
    whole = text, list(dict.fromkeys((each.name, each.sha256) for each in files))
    return hashlib.sha256(msgspec.json.encode(whole)).hexdigest()[:32]
