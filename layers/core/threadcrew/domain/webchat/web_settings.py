"""Who gets into the web chat, as the configuration says it."""

from collections.abc import Collection

from threadcrew.domain.people.codes import digest
from threadcrew.domain.record import Record

GOOGLE = "https://accounts.google.com"


class Oidc(Record, frozen=True):
    """An OpenID Connect provider."""

    name: str
    client_id: str
    allow: tuple[str, ...] = ()
    """Addresses, "@" and a domain, or "*". In lower case, as are the owners."""
    owners: tuple[str, ...] = ()
    sealed_credentials: str = ""
    """The client's secret, and the issuer as `api_url`."""
    issuer: str = ""
    """Kept only to detect a change. Requests go to the issuer in `sealed_credentials`."""

    def admits(self, matches: Collection[str]) -> bool:
        """`matches` has the digests of the rules that fit a person, so that no address has to be stored."""
        return "*" in self.allow or any(digest(rule) in matches for rule in self.allow + self.owners)

    def names_owner(self, matches: Collection[str]) -> bool:
        return any(digest(address) in matches for address in self.owners)


class Web(Record, frozen=True):
    sign_in_from_chat: bool = True
    oidc: Oidc | None = None
    sign_in_from_invited: bool = False
    """Whether the members of an installation that came by invitation get accounts too."""
