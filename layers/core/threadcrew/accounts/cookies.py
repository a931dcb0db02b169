"""Our cookies, and the checks that keep another site from using them."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from threadcrew.domain.denials import Denial

HEADER = "x-threadcrew"
"""The header that guards against CSRF. Another site's page cannot set it, since we allow no cross-origin request."""


class Cookie(NamedTuple):
    """One of our cookies. In each method, `url` is the deployment's own address."""

    stem: str
    same_site: Literal["Strict", "Lax"]

    def name(self, url: str) -> str:
        """The cookie's name. Without TLS (on loopback) it has the port, since browsers share cookies among ports."""
        parts = urlsplit(url)
        return f"__Host-{self.stem}" if parts.scheme == "https" else f"{self.stem}-{parts.port}"

    def setting(self, url: str, value: str, lasts_s: int) -> str:
        secure = "; Secure" if url.startswith("https:") else ""
        return f"{self.name(url)}={value}; Max-Age={lasts_s}; Path=/; HttpOnly; SameSite={self.same_site}{secure}"

    def clearing(self, url: str) -> str:
        return self.setting(url, "", 0)

    def read(self, url: str, event: Mapping[str, Any]) -> str:
        """Returns the cookie's value. API Gateway moves cookies out of their header, and its emulator does not."""
        sent = event.get("cookies") or event["headers"].get("cookie", "").split(";")
        pairs = (pair.strip().partition("=") for pair in sent)
        return next((value for key, _, value in pairs if key == self.name(url)), "")


SIGN_IN = Cookie("threadcrew", "Strict")
OIDC = Cookie("threadcrew-oidc", "Lax")  # the browser has to bring it back from the provider's site


def check_origin(method: str, headers: Mapping[str, str]) -> None:
    is_foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
    if is_foreign or (method != "GET" and HEADER not in headers):
        raise Denial("forbidden", "cross_site", "A browser may call the API only from our own page.")
