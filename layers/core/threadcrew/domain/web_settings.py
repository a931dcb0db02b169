"""Who gets into the web chat, as the configuration says it."""

from threadcrew.domain.record import Record


class Oidc(Record, frozen=True):
    """An OpenID Connect provider."""

    name: str
    client_id: str
    allow: tuple[str, ...] = ()
    """Addresses, "@" and a domain, or "*". In lower case, as are the owners."""
    owners: tuple[str, ...] = ()
    sealed_credentials: str = ""
    """The client's secret, and the issuer as `api_url`."""

    def admits(self, address: str) -> bool:
        """`address` is empty unless the provider has verified it."""
        _, at, domain = address.rpartition("@")
        return "*" in self.allow or bool(at and {address, at + domain}.intersection(self.allow + self.owners))


class Web(Record, frozen=True):
    sign_in_from_chat: bool = True
    oidc: Oidc | None = None
