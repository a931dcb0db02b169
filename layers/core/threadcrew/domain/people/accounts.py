"""People of the web chat, and the ways in which they get in."""

from typing import Literal

from threadcrew.domain.messages.message import Author
from threadcrew.domain.people.person import ADMIN, MEMBER, Person, identity
from threadcrew.domain.record import Record

LONGEST_NAME = 60
BROWSER_LASTS_S = 30 * 24 * 3600
PASS_LASTS_S = 15 * 60
INVITATION_LASTS_S = 7 * 24 * 3600
MOST_SIGN_INS = 50
MOST_CONTACTS = 500
MOST_GRANTS_A_MINUTE = 60

_SOCKET_LASTS_S = 2 * 3600  # API Gateway ends one then
_MOST_SOCKETS = 8
_TAG_LENGTH = 5


class Account(Record, frozen=True):
    id: str
    name: str
    owner: bool = False
    joined_at: float = 0
    origin: str = ""
    """The identity elsewhere for which it was made. It has access only while that one does, and cannot unlink it."""
    granted_at: tuple[float, ...] = ()
    """When it has lately made links and tokens."""
    version: int = 0
    configured_owner: bool = False
    """It is an owner only for as long as the configuration names its origin as one."""
    former_owners: tuple[str, ...] | None = None
    """For an owner from a provider whose address an earlier release did not store: digests of the addresses that the
    configuration then named. Their next sign-in shows whether they were among them."""

    @property
    def identity(self) -> str:
        return identity("web", self.id)

    @property
    def tag(self) -> str:
        """Tells people of one name apart. Nobody can choose or change theirs."""
        return self.id[:_TAG_LENGTH]

    @property
    def inseparable(self) -> tuple[str, ...]:
        return (self.identity, self.origin) if self.origin else (self.identity,)

    @property
    def author(self) -> Author:
        return Author(
            self.id, self.name, self.owner, (MEMBER, ADMIN) if self.owner else (MEMBER,), appointed=self.owner
        )


OWNER = Account("owner", "Owner", owner=True)
"""Whoever has the deployment's AWS credentials, or its state directory."""


def account_of(person: Person) -> str | None:
    prefix = identity("web", "")
    return next((each.removeprefix(prefix) for each in person.identities if each.startswith(prefix)), None)


class SignIn(Record, frozen=True):
    """Only the digest of its secret is stored."""

    digest: str
    account: str
    kind: Literal["browser", "token"]
    label: str
    at: float
    expires_at: float | None = None
    grants_access: bool = False
    """Whether an owner's token may let people in. Whom it lets in outlasts its expiry and its revocation."""

    @property
    def id(self) -> str:
        return self.digest[:16]

    def holds(self, person: Person, now: float) -> bool:
        is_over = self.expires_at is not None and now >= self.expires_at
        return not (is_over or person.removed or self.at <= person.signed_out_at)


class Pass(Record, frozen=True):
    """A link that signs a browser in, once. With neither an account nor an identity, it is an invitation."""

    digest: str
    at: float
    expires_at: float
    account: str = ""
    identity: str = ""
    """One that another platform or an OpenID provider has vouched for. Its first pass makes it an account."""
    name: str = ""
    owner: bool = False
    """Of the account that it makes."""
    issuer: str = ""
    """The account that has made it. It is void once they could not make it again."""
    version: int = 0
    installation: str = ""
    """The key of the one in which `identity` has asked for it."""
    token: str = ""
    """The digest of the API token with which it was made, and which it does not outlast."""

    @property
    def is_invitation(self) -> bool:
        return not (self.account or self.identity)

    @property
    def subject(self) -> str:
        """The identity that its audit events are about."""
        return self.identity or identity("web", self.account or self.issuer)

    @property
    def purpose(self) -> str:
        """For its audit events."""
        return ("invitation" if self.is_invitation else "sign-in") + " as owner" * self.owner

    def path(self, code: str) -> str:
        """A fragment is in no log, and a preview of the link does not use it up."""
        return f"/#/{'join' if self.is_invitation else 'enter'}/{code}"


class Socket(Record, frozen=True):
    connection: str
    sign_in: str
    """Its digest."""
    at: float


class Sockets(Record, frozen=True):
    """An account's browsers that wait to be told of changes."""

    account: str
    open: tuple[Socket, ...] = ()
    version: int = 0

    def at(self, now: float) -> tuple[Socket, ...]:
        return tuple(socket for socket in self.open if now < socket.at + _SOCKET_LASTS_S)

    def with_(self, socket: Socket) -> "Sockets":
        """One that is crowded out still polls."""
        return self.replace(open=(*self.at(socket.at), socket)[-_MOST_SOCKETS:])


class SocketTicket(Record, frozen=True):
    """A browser cannot send its cookie to the WebSocket API, which has another host."""

    digest: str
    account: str
    sign_in: str
    expires_at: float
    version: int = 0


class Contact(Record, frozen=True):
    kind: Literal["person", "bot"]
    id: str


class Contacts(Record, frozen=True):
    account: str
    entries: tuple[Contact, ...] = ()
    version: int = 0
