"""A person, their identities and their roles."""

import re

from threadcrew.domain.record import Record

MEMBER, GUEST, OUTSIDER, ANONYMOUS, DEACTIVATED = "member", "guest", "outsider", "anonymous", "deactivated"
"""An author's first role is one of these."""
ADMIN = "admin"
OIDC = "oidc"
"""The platform part of an identity that comes from an OpenID Connect provider."""
TIME_ZONE = r"[A-Za-z][A-Za-z0-9_+-]{0,19}(/[A-Za-z0-9_+-]{1,30}){0,2}"
"""The pattern of an IANA time zone's name. A browser or a platform may know a zone that our database does not."""


class Verification(Record, frozen=True):
    """The result of the last check of an account's origin with its platform or provider."""

    source: str = ""
    """The key of the installation that the person was found in, or the provider's issuer."""
    at: float = 0
    matches: tuple[str, ...] = ()
    """The digests of the configuration's OpenID Connect rules that match the person."""
    sealed_token: str = ""
    """The provider's encrypted refresh token, if it gave one."""
    asking_until: float = 0
    """The end of a lease on checking. A provider may rotate the refresh token, so checks must not overlap."""
    retry_at: float = 0
    """When to check again, after a check that got no answer."""


class Person(Record, frozen=True):
    """What is stored about one identity. Most identities have no record, since their platform's roles are enough."""

    identity: str
    """The identity, as "platform:id"."""
    name: str = ""
    linked: tuple[str, ...] = ()
    """The person's other identities, at most one on each platform."""
    allowed: bool = False
    """Whether an owner has admitted the person regardless of their role."""
    removed: bool = False
    signed_out_at: float = 0
    """Sign-ins from before this time are void, even if the person is added again."""
    creates_bots: bool = False
    """Whether an owner has allowed the person to create bots."""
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
        """Whether this origin's access was ended, and no platform or provider has admitted it since."""
        return bool(self.signed_out_at) and not self.verification.source

    def without_access(self, now: float) -> "Person":
        return self.replace(
            allowed=False, creates_bots=False, removed=True, signed_out_at=now, verification=Verification()
        )


def identity(platform: str, person: str) -> str:
    return f"{platform}:{person}"


def joined(people: list[Person]) -> list[Person] | None:
    """Links identities as one person. Returns None if two of them are on the same platform."""
    identities = sorted(person.identity for person in people)
    if len({each.partition(":")[0] for each in identities}) < len(identities):
        return None
    return [person.replace(linked=tuple(each for each in identities if each != person.identity)) for person in people]


def parted(people: list[Person], leaving: tuple[str, ...]) -> list[Person]:
    """Splits one person's linked identities into two groups: those in `leaving`, and the rest."""
    return [
        person.replace(
            linked=tuple(each for each in person.linked if (each in leaving) == (person.identity in leaving))
        )
        for person in people
    ]


def as_time_zone(name: str) -> str:
    """Returns a name that has the form of a time zone's, and "" for any other."""
    return name if re.fullmatch(TIME_ZONE, name) else ""
