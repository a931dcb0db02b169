"""A person, their identities and their roles."""

from threadcrew.domain.record import Record

MEMBER, GUEST, OUTSIDER, ANONYMOUS, DEACTIVATED = "member", "guest", "outsider", "anonymous", "deactivated"
"""An author's first role is one of these."""
ADMIN = "admin"
OIDC = "oidc"
"""Stands for the platform in an identity at an OpenID Connect provider."""
TIME_ZONE = r"[A-Za-z][A-Za-z0-9_+-]{0,19}(/[A-Za-z0-9_+-]{1,30}){0,2}"
"""The form of an IANA name. A browser or a platform may know a zone that our database does not."""


class Verification(Record, frozen=True):
    """What a platform or a provider last said of an identity for which an account was made."""

    source: str = ""
    """The key of the installation that they were found in, or the provider's issuer."""
    at: float = 0
    matches: tuple[str, ...] = ()
    """The digests of the provider's rules that fit them."""
    sealed_token: str = ""
    """The provider's refresh token, if it gave one."""
    asking_until: float = 0
    """A lease. A provider may replace a refresh token on each use, so only one caller at a time may ask."""
    retry_at: float = 0
    """Set after a question that got no answer."""


class Person(Record, frozen=True):
    """What is known of one identity. Most have no record: their platform's word is enough."""

    identity: str
    """As "platform:id"."""
    name: str = ""
    linked: tuple[str, ...] = ()
    """Their other identities, at most one on each platform."""
    allowed: bool = False
    """By an owner, whatever their role."""
    removed: bool = False
    signed_out_at: float = 0
    """No sign-in from before this counts, even once they are added again."""
    creates_bots: bool = False
    """By an owner's word."""
    version: int = 0
    verification: Verification = Verification()

    @property
    def platform(self) -> str:
        return self.identity.partition(":")[0]

    @property
    def id(self) -> str:
        return self.identity.partition(":")[2]

    @property
    def identities(self) -> tuple[str, ...]:
        return self.identity, *self.linked

    @property
    def linked_ids(self) -> tuple[str, ...]:
        return tuple(identity.partition(":")[2] for identity in self.linked)

    @property
    def has_lapsed(self) -> bool:
        """Of an account's origin: its access was ended, and no platform or provider has admitted it since."""
        return bool(self.signed_out_at) and not self.verification.source

    def without_access(self, now: float) -> "Person":
        return self.replace(
            allowed=False, creates_bots=False, removed=True, signed_out_at=now, verification=Verification()
        )


def identity(platform: str, person: str) -> str:
    return f"{platform}:{person}"


def joined(people: list[Person]) -> list[Person] | None:
    """All as one person. None if that would give them two identities on one platform."""
    identities = sorted(person.identity for person in people)
    if len({each.partition(":")[0] for each in identities}) < len(identities):
        return None
    return [person.replace(linked=tuple(each for each in identities if each != person.identity)) for person in people]


def parted(people: list[Person], leaving: tuple[str, ...]) -> list[Person]:
    """One person's identities as two people's: those that leave, and the rest."""
    return [
        person.replace(
            linked=tuple(each for each in person.linked if (each in leaving) == (person.identity in leaving))
        )
        for person in people
    ]
