"""The peer messages of shared rooms. Every later release must keep to `docs/peer-protocol.md`.

A room and its people are named as the room's home knows them: its own people by their ids, others by their addresses.
"""

import re
from typing import Annotated, Literal, TypeVar

from msgspec import Meta

from threadcrew.domain.federation.peer_messages import Body, Objection
from threadcrew.domain.federation.peers import NAME
from threadcrew.domain.federation.shared_rooms import MOST_GUESTS_OF_A_PEER, Action
from threadcrew.domain.files.file import MAX_FILE_BYTES, MAX_FILES
from threadcrew.domain.messages.message import MAX_MESSAGE_CHARS
from threadcrew.domain.people import accounts
from threadcrew.domain.record import Record
from threadcrew.domain.webchat import rooms
from threadcrew.domain.webchat.rooms import MOST_MEMBERS, Entry, Room

MESSAGES_A_PAGE = 20
"""A mirror writes a page in one transaction."""
LONGEST_TEXT = 100_000
"""A bot's answer is cut to this length, so that it fits a peer message in any script."""

_ID = "[A-Za-z0-9_-]"
_MEDIA_TYPE = r"\A[!-~]{0,161}\Z"

Id = Annotated[str, Meta(pattern=rf"\A{_ID}{{1,64}}\Z")]
OptionalId = Annotated[str, Meta(pattern=rf"\A{_ID}{{0,64}}\Z")]
Person = Annotated[str, Meta(pattern=rf"\A{_ID}{{1,64}}(@{NAME})?\Z")]
PersonsName = Annotated[str, Meta(max_length=accounts.LONGEST_NAME)]
RoomsName = Annotated[str, Meta(max_length=rooms.LONGEST_NAME)]
Mentions = Annotated[tuple[Person, ...], Meta(max_length=50)]
Number = Annotated[int, Meta(ge=0, lt=10**11)]
Time = Annotated[float, Meta(ge=0, le=1e11)]
Url = Annotated[str, Meta(max_length=300)]
Sha256 = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Word = Annotated[str, Meta(max_length=30)]
ButtonValue = Annotated[str, Meta(max_length=64)]
Buttons = Annotated[tuple[tuple[Annotated[str, Meta(max_length=200)], ButtonValue], ...], Meta(max_length=10)]
Bots = Annotated[tuple[Annotated[str, Meta(pattern=r"\A[\w-]{1,40}\Z")], ...], Meta(max_length=rooms.MOST_BOTS_LENT)]
Seats = Annotated[dict[Id, Id], Meta(max_length=MOST_GUESTS_OF_A_PEER)]
"""Accounts of the mirror's deployment, each with the id of the single-use invitation that admitted it."""


class FileReference(Record, frozen=True):
    name: Annotated[str, Meta(max_length=200)]
    size: Annotated[int, Meta(ge=0, le=MAX_FILE_BYTES)]
    sha256: Sha256
    media_type: Annotated[str, Meta(pattern=_MEDIA_TYPE)] = ""


Files = Annotated[tuple[FileReference, ...], Meta(max_length=MAX_FILES)]


class Message(Record, frozen=True):
    id: Annotated[int, Meta(ge=1, lt=10**11)]
    revision: Number
    """The room's version after this message's last change."""
    at: Time
    removed: Literal["recalled", "deleted"] | None = None
    person: Person | None = None
    name: Annotated[str, Meta(max_length=100)] = ""
    """The person's name, or without `person`, the bot's."""
    client_id: OptionalId = ""
    text: Annotated[str, Meta(max_length=LONGEST_TEXT)] = ""
    thread: OptionalId = ""
    mentions: Mentions = ()
    quote: Number | None = None
    files: Files = ()
    edited_at: Time | None = None
    is_growing: bool = False
    is_unheeded: bool = False
    is_notice: bool = False
    """Whether these are Threadcrew's own words. A mirror of an earlier release shows them as a bot's."""
    card: Word = ""
    buttons: Buttons = ()
    status: Word = ""
    """How a guest's request stands. A mirror ignores a card or a status that it does not know."""
    refusal: Annotated[str, Meta(max_length=rooms.LONGEST_REFUSAL)] = ""


Messages = Annotated[tuple[Message, ...], Meta(max_length=MESSAGES_A_PAGE)]


class State(Record, frozen=True):
    name: RoomsName
    members: Annotated[dict[Person, PersonsName], Meta(max_length=MOST_MEMBERS)]


# From the room's home


class Invite(Body, frozen=True, tag="rooms.invite"):
    room: Id
    account: Id
    invitation: Id
    name: RoomsName
    inviter: PersonsName
    expires_at: Time
    url: Url


class News(Body, frozen=True):
    room: Id
    latest: Number
    """The room's version when this was written."""
    seats: Seats
    last: Number
    """The id of the room's newest message."""
    messages: Messages = ()
    answers: Number = 0
    """The number of the `Fetch` that this answers."""


AnyNews = TypeVar("AnyNews", bound=News)


class Changes(News, frozen=True, tag="rooms.changes"):
    """An event, whose id is `room` and `version`, or a run of them. Without `after`, it is a snapshot."""

    after: Number | None = None
    version: Number = 0
    state: State | None = None
    lent: Annotated[dict[Id, Bots], Meta(max_length=MOST_GUESTS_OF_A_PEER)] = {}
    """With `state`: the bots that each of the mirror's accounts may use."""


class History(News, frozen=True, tag="rooms.history"):
    before: Number = 0
    next: Number = 0


class Outcome(Body, frozen=True, tag="rooms.outcome"):
    room: Id
    account: Id
    invitation: Id
    number: Number
    version: Number = 0
    """The first version of the room that shows the request's result."""
    refusal: Objection | None = None


class Ended(Body, frozen=True, tag="rooms.ended"):
    room: Id
    seats: Seats


# From a mirror


class Accept(Body, frozen=True, tag="rooms.accept"):
    room: Id
    account: Id
    invitation: Id
    name: PersonsName
    url: Url


class Fetch(Body, frozen=True, tag="rooms.fetch"):
    """Asks for the messages before `before`, or without it, for the changes after the version `after`."""

    room: Id
    seats: Seats
    number: Number
    after: Number = 0
    before: Number = 0


class Request(Body, frozen=True, tag="rooms.request"):
    room: Id
    account: Id
    invitation: Id
    number: Annotated[int, Meta(ge=1, lt=10**11)]
    action: Action
    name: PersonsName = ""
    message: Number = 0
    client_id: OptionalId = ""
    text: Annotated[str, Meta(max_length=MAX_MESSAGE_CHARS)] = ""
    thread: OptionalId = ""
    mentions: Mentions = ()
    quote: Number | None = None
    files: Files = ()
    button: ButtonValue = ""


class Leave(Body, frozen=True, tag="rooms.leave"):
    room: Id
    seats: Seats


# In a browser's address


class FileGrant(Body, frozen=True, tag="rooms.grant"):
    """Permits one download. A mirror names the member and the message, and a home the author and their client id."""

    room: Id
    account: Id
    sha256: Sha256
    message: Number = 0
    client_id: OptionalId = ""


def references(entry: Entry) -> tuple[FileReference, ...]:
    return tuple(
        FileReference(
            each.name, each.size, each.sha256, each.media_type if re.match(_MEDIA_TYPE, each.media_type) else ""
        )
        for each in entry.files
    )


def told(entry: Entry, name: str = "") -> Message:
    """Returns what other deployments get of a message. Unfinished text stays here, and so do most notices."""
    gone = Message(entry.id, entry.changed, entry.at, "deleted")
    if not entry.is_for_guests:
        return gone
    entry, is_guests = entry.as_guests_see_it, rooms.home_of(entry.author)
    is_persons, is_notice = entry.sender == "person", entry.sender == "threadcrew"
    text = entry.text if len(entry.text) <= LONGEST_TEXT else entry.text[: LONGEST_TEXT - 1] + "…"
    return gone.replace(
        removed=entry.removed,
        person=entry.author if is_persons else None,
        name=(entry.name or name) if is_persons else entry.author or "Threadcrew",
        client_id=entry.client_id if is_guests else "",
        text="" if entry.is_growing else text,
        thread=entry.thread,
        mentions=() if is_notice else entry.mentions,
        quote=entry.quote,
        files=references(entry),
        edited_at=entry.edited_at,
        is_growing=entry.is_growing,
        is_unheeded=entry.is_unheeded,
        is_notice=is_notice,
        card=entry.card or "",
        buttons=entry.buttons,
        status=entry.statuses[-1] if is_guests and entry.statuses else "",
        refusal=entry.refusal,
    )


def addressed(news: AnyNews, room: Room, peer: str) -> AnyNews:
    """Fits news to one peer. It learns only its own people's seats and refusals, and with the state, their bots."""
    messages = (
        each if rooms.home_of(each.person or "") == peer else each.replace(is_unheeded=False, refusal="")
        for each in news.messages
    )
    news = news.replace(seats=seats(room, peer), messages=tuple(messages))
    if not (isinstance(news, Changes) and news.state):
        return news
    loans = {account: room.loan_to(rooms.address(account, peer)) for account in news.seats}
    return news.replace(lent={account: loan.bots for account, loan in loans.items() if loan})


def seats(room: Room, peer: str) -> dict[str, str]:
    guests = {} if room.closed_at else room.guests
    return {rooms.account_at(id_): each.invitation for id_, each in guests.items() if rooms.home_of(id_) == peer}
