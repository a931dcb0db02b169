"""The web chat's rooms and messages. We are that platform, so we store them ourselves."""

from collections.abc import Sequence
from typing import Literal

from threadcrew.domain.files.file import File
from threadcrew.domain.messages.posts import Status
from threadcrew.domain.record import Record

MOST_MEMBERS = 200
MOST_ROOMS = 500
"""The most rooms that one account may be in."""
LONGEST_NAME = 80
MOST_BOTS_LENT = 10
LONGEST_REFUSAL = 500
CHANGES_LAST_S = 30 * 24 * 3600

_STATUSES_KEPT = 20
_DELETIONS_KEPT = 50
_MENTIONS_KEPT = 3

RoomKind = Literal["own", "direct", "bot", "group", "task"]
Role = Literal["admin", "member"]
CardKind = Literal[
    "plan",
    "contract",
    "schedule",
    "design",
    "revision",
    "deletion",
    "budget",
    "question",
    "approval",
    "paused",
    "notice",
    "progress",
    "report",
    "delivery",
    "room",
]


def address(account: str, home: str) -> str:
    """Returns the id of another deployment's person. No id of ours has an @."""
    return f"{account}@{home}"


def account_at(person: str) -> str:
    return person.partition("@")[0]


def home_of(person: str) -> str:
    """Returns a person's deployment, or "" for one of ours."""
    return person.partition("@")[2]


def with_home(name: str, person: str) -> str:
    return f"{name} ({home_of(person)})" if home_of(person) else name


class Loan(Record, frozen=True):
    """The bots that an admin lets a guest use. A mirror knows only their names."""

    bots: tuple[str, ...]
    ids: tuple[str, ...] = ()
    """The ids of their cards, so that a later bot of the same name is not lent."""
    lender: str = ""
    """The admin's account. The guest can use a bot only while that admin could lend it."""
    monthly_dollars: float = 0


class GuestView(Record, frozen=True):
    """What guests see in place of a post of ours."""

    text: str
    buttons: tuple[tuple[str, str], ...] = ()


class Member(Record, frozen=True, array_like=True):
    role: Role = "member"
    since: int = 0
    """The id of the room's last message when the member joined. Only later ones can be unread."""
    name: str = ""
    """Set only for a person of another deployment."""
    invitation: str = ""
    """The id of the invitation that admitted a guest."""
    loan: Loan | None = None


class Room(Record, frozen=True):
    id: str
    kind: RoomKind
    members: dict[str, Member]
    """Members by account or address, the earliest first."""
    name: str = ""
    bot: str = ""
    source: str = ""
    """A task room's parent room, or for a further conversation with a bot, the first one."""
    task: str = ""
    last: int = 0
    """The id of its newest message. Ids count from 1, without gaps."""
    active_at: float = 0
    changed_at: float = 0
    deleted: tuple[int, ...] = ()
    """The ids of the newest deleted messages, which do not count as unread."""
    mentions: dict[str, tuple[int, ...]] = {}
    """The ids of the newest messages that mention each account."""
    home: str = ""
    """The peer that owns the room, if this is a mirror."""
    origin: str = ""
    """A mirrored room's id at its home."""
    untold: int = 0
    """How many changes there have been since the last one that its guests were told of."""
    closed_at: float | None = None
    """A closed room has no members. The sweeper erases all but this record, which keeps its id taken."""
    version: int = 0
    """Every change to the room or to a message of it raises this by one."""

    def has(self, account: str) -> bool:
        return self.closed_at is None and account in self.members

    @property
    def accounts(self) -> list[str]:
        """The members who are our own people."""
        return [id_ for id_ in self.members if not home_of(id_)]

    @property
    def guests(self) -> dict[str, Member]:
        """People of other deployments, in a room of ours."""
        return {id_: member for id_, member in self.members.items() if member.invitation}

    @property
    def is_shared(self) -> bool:
        """Whether people talk to each other here, so that a message is for a bot only if it says so."""
        return self.kind not in ("own", "bot")

    @property
    def is_managed(self) -> bool:
        """Whether the room's name and members can change."""
        return self.kind in ("group", "task")

    @property
    def first_conversation(self) -> str:
        """The id of the member's first chat with this bot, whose bots and rules apply. Else the room's own id."""
        return self.id if self.is_shared else self.source or self.id

    @property
    def can_be_deleted(self) -> bool:
        return self.is_managed or bool(self.source)

    def unread(self, read: int) -> int:
        return max(self.last - read - sum(number > read for number in self.deleted), 0)

    def changed(self, now: float, entries: Sequence["Entry"]) -> "Room":
        deleted = sorted({*self.deleted, *(entry.id for entry in entries if entry.removed == "deleted")})
        mentions = {account: ids for account in self.accounts if (ids := self._mentions_after(account, entries))}
        return self.replace(changed_at=now, deleted=tuple(deleted[-_DELETIONS_KEPT:]), mentions=mentions)

    def _mentions_after(self, account: str, entries: Sequence["Entry"]) -> tuple[int, ...]:
        """Returns an account's newest mentions. An open approval in its own chat with a bot counts as one."""
        ids = set(self.mentions.get(account, ())).difference(entry.id for entry in entries)
        for entry in entries:
            is_theirs_to_decide = entry.card == "approval" and entry.buttons and not self.is_shared
            if is_theirs_to_decide or (account in entry.mentions and account != entry.author):
                ids.add(entry.id)
        return tuple(sorted(ids)[-_MENTIONS_KEPT:])

    def is_run_by(self, account: str) -> bool:
        return self.has(account) and self.members[account].role == "admin"

    def loan_to(self, person: str) -> Loan | None:
        """Returns a guest's loan, which holds only while its lender is an admin."""
        loan = self.members[person].loan if self.has(person) else None
        return loan if loan and (self.home or self.is_run_by(loan.lender)) else None

    def with_member(self, account: str, role: Role) -> "Room":
        since = self.members[account].since if account in self.members else self.last
        return self.replace(members=self.members | {account: Member(role, since)})._with_an_admin()

    def without(self, account: str) -> "Room":
        rest = {id_: each for id_, each in self.members.items() if id_ != account}
        return self.replace(members=rest)._with_an_admin()

    def _with_an_admin(self) -> "Room":
        if not self.accounts or any(member.role == "admin" for member in self.members.values()):
            return self
        earliest = self.accounts[0]
        return self.replace(members=self.members | {earliest: self.members[earliest].replace(role="admin")})


class Entry(Record, frozen=True):
    """A message as it is now."""

    sender: Literal["person", "bot", "threadcrew"]
    author: str = ""
    """An account's id or a bot's name. From another deployment: a person's address, or "@deployment" for a bot."""
    text: str = ""
    thread: str = ""
    task: str = ""
    """The task that this message started or belongs to."""
    client_id: str = ""
    mentions: tuple[str, ...] = ()
    """The ids of the mentioned accounts."""
    quote: int | None = None
    files: tuple[File, ...] = ()
    card: CardKind | None = None
    buttons: tuple[tuple[str, str], ...] = ()
    """Each button's label and value."""
    room: str = ""
    """The task room that this message links to."""
    is_growing: bool = False
    statuses: tuple[Status, ...] = ()
    edited_at: float | None = None
    removed: Literal["recalled", "deleted"] | None = None
    name: str = ""
    """Set only for an author of another deployment."""
    is_unheeded: bool = False
    """Whether a guest addressed this to a bot that was not lent to them."""
    revision: int = 0
    """In a mirror, the value of `changed` at the room's home."""
    id: int = 0
    at: float = 0
    changed: int = 0
    """The room's version after this message's last change."""
    version: int = 0
    guest_view: GuestView | None = None
    refusal: str = ""
    """Why a guest's request was refused after it had been taken."""

    @property
    def summary(self) -> str:
        """Its text, or else its files' names."""
        return self.text or ", ".join(file.name for file in self.files)

    @property
    def is_for_guests(self) -> bool:
        """Whether guests may see this. They see a notice or a delivery only as its `guest_view`."""
        is_plain = self.sender != "threadcrew" and self.card != "delivery"
        return (is_plain or self.guest_view is not None) and self.removed != "deleted"

    @property
    def as_guests_see_it(self) -> "Entry":
        view = self.guest_view
        return self.replace(text=view.text, buttons=view.buttons) if view else self.replace(buttons=())

    def as_seen_by(self, account: str) -> "Entry":
        """Only its author learns why no bot answers a guest's message."""
        return self if account == self.author else self.replace(is_unheeded=False, refusal="")

    def showing(self, status: Status) -> "Entry":
        if self.statuses[-1:] == (status,):
            return self
        return self.replace(statuses=(*self.statuses, status)[-_STATUSES_KEPT:])

    def taken_away(self, how: Literal["recalled", "deleted"]) -> "Entry":
        emptied = self.replace(text="", mentions=(), quote=None, files=(), buttons=(), guest_view=None)
        return emptied.replace(removed=how, is_growing=False, is_unheeded=False, refusal="")


class RoomChange(Record, frozen=True):
    version: int
    at: float
    entry: int | None = None
    """The changed message's id, or None if the room itself changed."""
    along: tuple[int, ...] = ()
    """The ids of the messages that a mirror stored in this one change."""

    @property
    def entries(self) -> tuple[int, ...]:
        return (self.entry,) if self.entry else self.along


class ReadMark(Record, frozen=True):
    room: str
    account: str
    up_to: int = 0
    version: int = 0
