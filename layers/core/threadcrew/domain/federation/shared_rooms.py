"""What is kept beside a room that deployments share: at its home, and where it is mirrored."""

from typing import Any, Literal

from threadcrew.domain.federation.peer_messages import Objection
from threadcrew.domain.files.file import File
from threadcrew.domain.record import Record
from threadcrew.domain.webchat.rooms import Entry

MOST_GUESTS_OF_A_PEER = 20
"""The limit in one room, counting those who are invited."""
TENDED_EVERY_S = 600

Action = Literal["send", "edit", "recall", "delete", "press"]


def backoff_s(tries: int) -> float:
    """Returns the wait before sending anew. The outbox retries by itself, so this covers only a message given up."""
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
    """Why the invitation has not reached the guest's deployment."""


class LastDecision(Record, frozen=True):
    """The outcome of a guest's last request."""

    number: int = 0
    version: int = 0
    refusal: Objection | None = None


class Sharing(Record, frozen=True):
    room: str
    parties: dict[str, Party] = {}
    invited: dict[str, Invited] = {}
    decided: dict[str, LastDecision] = {}
    """This and `invited` are keyed by the guest's address."""
    version: int = 0


# At a guest's home


class Invitation(Record, frozen=True):
    id: str
    """Chosen by the room's home."""
    home: Party
    room: str
    expires_at: float
    name: str = ""
    inviter: str = ""
    state: Literal["open", "accepted", "void", "spent"] = "open"
    """"void": ended after it was accepted. "spent": used or withdrawn, and no longer shown."""
    failure: Objection | None = None
    """Why the acceptance has not reached the room's home."""

    def spent(self) -> "Invitation":
        """Returns the stub that is kept to recognise a late copy of the invitation."""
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
    """The first version of the room that is known to have this member."""
    errands: int = 0
    """How many requests this member has made."""


class Mirror(Record, frozen=True):
    """The sync state of our copy of a room. Versions and message ids are those of the room's home."""

    home: Party
    origin: str
    """The room's id at its home."""
    room: str = ""
    """The id of our copy."""
    seats: dict[str, Seat] = {}
    at: int = 0
    """Every change up to this version has been applied."""
    heard: int = 0
    """The latest version that we know of."""
    state_at: int = 0
    snapshot_at: int = 0
    before: int = 0
    """Messages before this id have yet to be fetched since the last snapshot."""
    floor: int = 0
    """Messages up to this id are never fetched."""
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
    """The message as the member wants it. For a press, it has only that button, and its label as the text."""
    at: float
    tries: int = 0
    tried_at: float = 0
    done_in: int | None = None
    """The version of the room that shows the result."""
    failure: Objection | None = None

    @property
    def is_waiting(self) -> bool:
        return self.done_in is None and self.failure is None


class Backlog(Record, frozen=True):
    """One person's requests in one mirror. Only the first that waits is sent, so none overtakes another."""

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
    """What one of our people really wrote in a peer's room, so that its home cannot forge their words."""

    digests: tuple[str, ...] = ()
    """A digest of each wording, with its files."""
    files: tuple[File, ...] = ()
