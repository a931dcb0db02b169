"""What is kept beside a room that deployments share: at its home, and where it is mirrored."""

from typing import Any, Literal

from threadcrew.domain.federation.peer_messages import Objection
from threadcrew.domain.files.file import File
from threadcrew.domain.record import Record
from threadcrew.domain.webchat.rooms import Entry

MOST_GUESTS_OF_A_PEER = 20
"""In one room, with those who are invited."""
TENDED_EVERY_S = 600

Action = Literal["send", "edit", "recall", "delete"]


def backoff_s(tries: int) -> float:
    """The outbox sees a letter through an outage, so we write again only in case one has been given up."""
    return float(min(60 * 2 ** min(tries, 6), 3600))


class Party(Record, frozen=True):
    """The peer at the other end. Its name can be freed for another deployment, which inherits nothing."""

    name: str
    first_key: str
    url: str = ""


# At the room's home


class Invited(Record, frozen=True):
    id: str
    expires_at: float
    failure: Objection | None = None
    """Why it has not reached their deployment."""


class LastDecision(Record, frozen=True):
    """A guest's last request."""

    number: int = 0
    version: int = 0
    refusal: Objection | None = None


class Sharing(Record, frozen=True):
    room: str
    parties: dict[str, Party] = {}
    invited: dict[str, Invited] = {}
    decided: dict[str, LastDecision] = {}
    """Both by address."""
    version: int = 0


# At a guest's home


class Invitation(Record, frozen=True):
    id: str
    """The room's home has chosen it."""
    home: Party
    room: str
    expires_at: float
    name: str = ""
    inviter: str = ""
    state: Literal["open", "accepted", "void", "spent"] = "open"
    """A void one has ended after it was accepted. A spent one is used or withdrawn, and nobody sees it."""
    failure: Objection | None = None
    """Why the acceptance has not got there."""

    def spent(self) -> "Invitation":
        """It is kept, as a copy of its letter may yet come."""
        return Invitation(self.id, self.home, self.room, self.expires_at, state="spent")


class Invitations(Record, frozen=True):
    account: str
    entries: tuple[Invitation, ...] = ()
    version: int = 0

    def at(self, now: float) -> "Invitations":
        return self.replace(entries=tuple(each for each in self.entries if now < each.expires_at))

    def named(self, peer: str, room: str, id_: str) -> Invitation | None:
        return next((each for each in self.entries if (each.home.name, each.room, each.id) == (peer, room, id_)), None)

    def replacing(self, old: Invitation | None, new: Invitation | None) -> "Invitations":
        return self.replace(entries=(*(each for each in self.entries if each != old), *filter(None, [new])))


class Seat(Record, frozen=True):
    invitation: str
    since: int
    """The first version that we know to have had them."""
    errands: int = 0
    """How many they have given."""


class Mirror(Record, frozen=True):
    """How far our copy of a room has come. Versions and messages' ids are those of the room's home."""

    home: Party
    origin: str
    """The room's id there."""
    room: str = ""
    """And here."""
    seats: dict[str, Seat] = {}
    at: int = 0
    """Every change up to this version has been applied."""
    heard: int = 0
    """The latest that we know of."""
    state_at: int = 0
    snapshot_at: int = 0
    before: int = 0
    """The messages before this one have yet to be fetched since that snapshot."""
    floor: int = 0
    """This one and the earlier ones never are."""
    fetches: int = 0
    fetched_at: float = 0
    fetched_from: tuple[int, int] | None = None
    """`at` and `before`, at the last fetch, if we then knew that something was missing."""
    unanswered: int = 0
    due_at: float = 0
    version: int = 0

    @property
    def is_behind(self) -> bool:
        return self.at < self.heard or not self.at


class GuestRequest(Record, frozen=True):
    """What a member of a mirror has asked the room's home to do."""

    number: int
    action: Action
    entry: Entry
    """As they want it."""
    at: float
    tries: int = 0
    tried_at: float = 0
    done_in: int | None = None
    """The version that shows it."""
    failure: Objection | None = None

    @property
    def is_waiting(self) -> bool:
        return self.done_in is None and self.failure is None


class Backlog(Record, frozen=True):
    """One person's errands in one mirror. Only the first that waits is on its way, so none overtakes another."""

    room: str
    account: str
    invitation: str = ""
    errands: tuple[GuestRequest, ...] = ()
    version: int = 0

    def pending_at(self, version: int) -> "Backlog":
        pending = (each for each in self.errands if each.done_in is None or each.done_in > version)
        return self.replace(errands=tuple(pending))

    def with_changes(self, number: int, **changes: Any) -> "Backlog":
        changed = (each.replace(**changes) if each.number == number else each for each in self.errands)
        return self.replace(errands=tuple(changed))

    def without_send(self, client_id: str) -> "Backlog":
        rest = (each for each in self.errands if (each.action, each.entry.client_id) != ("send", client_id))
        return self.replace(errands=tuple(rest))


class Said(Record, frozen=True):
    """What one of our people has really put in a message elsewhere, so that its home cannot make up their words."""

    digests: tuple[str, ...] = ()
    """Of each wording, with its files."""
    files: tuple[File, ...] = ()
