"""The web chat's section of a configuration."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from threadcrew.domain.settings import Credentials
from threadcrew.domain.webchat.web_settings import GOOGLE, Oidc, Web
from threadcrew_infra.addresses import is_local
from threadcrew_infra.config.fields import LowerCase, Mistake, Secret, Section, Url, check, matching

_DOMAIN = r"@[a-z0-9-]+(\.[a-z0-9-]+)*"
_ADDRESS = r"[a-z0-9.!#$%&'+/=?^_`{|}~-]+" + _DOMAIN
_PUBLIC_ISSUERS = (
    GOOGLE,
    "https://login.microsoftonline.com/9188040d-6c67-4c5b-b112-36a304b66dad/v2.0",  # personal accounts
    "https://appleid.apple.com",
    "https://gitlab.com",
)

Issuer = Annotated[
    Url,
    AfterValidator(lambda url: url.removesuffix("/.well-known/openid-configuration").rstrip("/")),
    check(lambda url: not re.search(r"[?#\s]", url) and "@" not in urlsplit(url).netloc, "write the issuer alone"),
    check(lambda url: url.startswith("https://") or is_local(url), "write an address that starts with https://"),
]
Address = Annotated[LowerCase, matching(_ADDRESS, "write one person's address, such as ann@example.com")]
Rule = Annotated[
    str,
    AfterValidator(lambda rule: rule.lower().replace("*@", "@")),
    matching(rf"{_ADDRESS}|{_DOMAIN}|\*", 'write an address, "@example.com" or "*"'),
]


class OidcSection(Section):
    name: Annotated[str, Field(max_length=40)] = ""
    """The label of the sign-in button. The default is the issuer's host."""
    issuer: Issuer
    """The provider's issuer. It needs `https://`, except on loopback. Entra ID needs your tenant's issuer, and the
    optional claims `email` and `xms_edov`. Accounts do not survive a change of issuer."""
    client_id: Secret
    """The id of the client that you have registered with the provider."""
    client_secret: Annotated[Secret, Field(exclude=True)]
    """The secret of that client."""
    allow: tuple[Rule, ...] = ()
    """Who may sign in: addresses, `"@example.com"` for a domain without its subdomains, or `"*"` for all the provider's
    users, which is refused where anyone can sign up. YAML needs the quotes."""
    owners: tuple[Address, ...] = ()
    """The addresses that may sign in, and are owners while they are listed. This key or `allow` is needed."""

    @model_validator(mode="after")
    def _lets_someone_in(self) -> Self:
        if not (self.allow or self.owners):
            raise Mistake('nobody could sign in. List addresses, "@example.com", or "*" for all its users', "allow")
        return self

    @model_validator(mode="after")
    def _keeps_strangers_out(self) -> Self:
        if "*" in self.allow and self.issuer in _PUBLIC_ISSUERS:
            raise Mistake('anyone can get an account at this provider. List addresses or "@example.com"', "allow")
        return self

    @property
    def settings(self) -> Oidc:
        name = self.name or urlsplit(self.issuer).netloc
        return Oidc(name, self.client_id, self.allow, self.owners, issuer=self.issuer)


class WebSection(Section):
    sign_in_from_chat: bool = True
    """Whether the command `login` on a chat platform hands out sign-in links."""
    sign_in_from_invited: bool = False
    """Whether members of invited installations get accounts too. Everyone shares one web chat."""
    oidc: OidcSection | None = None
    """An OpenID Connect provider that people sign in with. It must accept a client secret, and sign ID tokens with a
    public key, of 2,048 bits or more for RSA. Only verified addresses match the rules below. Google addresses must
    belong to Gmail or a Workspace organisation."""

    @property
    def settings(self) -> Web:
        return Web(self.sign_in_from_chat, self.oidc.settings if self.oidc else None, self.sign_in_from_invited)

    @property
    def credentials(self) -> Credentials:
        oidc = self.oidc
        return Credentials(api_url=oidc.issuer, client_secret=oidc.client_secret) if oidc else Credentials()
