"""The web chat's section of a configuration."""

import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from threadcrew.domain.settings import Credentials
from threadcrew.domain.web_settings import Oidc, Web
from threadcrew_infra.addresses import is_local
from threadcrew_infra.config.fields import Mistake, Secret, Section, Url, check

_DOMAIN = r"@[a-z0-9-]+(\.[a-z0-9-]+)*"
_ADDRESS = r"[a-z0-9.!#$%&'+/=?^_`{|}~-]+" + _DOMAIN

Issuer = Annotated[
    Url,
    AfterValidator(lambda url: url.removesuffix("/.well-known/openid-configuration").rstrip("/")),
    check(lambda url: not re.search(r"[?#\s]", url) and "@" not in urlsplit(url).netloc, "write the issuer alone"),
    check(lambda url: url.startswith("https://") or is_local(url), "write an address that starts with https://"),
]
Address = Annotated[
    str,
    AfterValidator(str.lower),
    check(re.compile(_ADDRESS).fullmatch, "write one person's address, such as ann@example.com"),
]
Rule = Annotated[
    str,
    AfterValidator(lambda rule: rule.lower().replace("*@", "@")),
    check(re.compile(rf"{_ADDRESS}|{_DOMAIN}|\*").fullmatch, 'write an address, "@example.com" or "*"'),
]


class OidcSection(Section):
    name: Annotated[str, Field(max_length=40)] = ""
    issuer: Issuer
    client_id: Secret
    client_secret: Annotated[Secret, Field(exclude=True)]
    allow: tuple[Rule, ...] = ()
    owners: tuple[Address, ...] = ()

    @model_validator(mode="after")
    def _lets_someone_in(self) -> Self:
        if not (self.allow or self.owners):
            raise Mistake('nobody could sign in. List addresses, "@example.com", or "*" for all its users', "allow")
        return self


class WebSection(Section):
    sign_in_from_chat: bool = True
    oidc: OidcSection | None = None

    @property
    def settings(self) -> Web:
        if (oidc := self.oidc) is None:
            return Web(self.sign_in_from_chat)
        name = oidc.name or urlsplit(oidc.issuer).netloc
        return Web(self.sign_in_from_chat, Oidc(name, oidc.client_id, oidc.allow, oidc.owners))

    @property
    def credentials(self) -> Credentials:
        oidc = self.oidc
        return Credentials(api_url=oidc.issuer, client_secret=oidc.client_secret) if oidc else Credentials()
