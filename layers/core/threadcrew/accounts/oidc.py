"""A client of an OpenID Connect provider: discovery, the authorization code flow with PKCE, and refresh tokens."""

import base64
import hashlib
import secrets
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote_plus, urlencode

import msgspec
import urllib3

from threadcrew.domain.people import person as people
from threadcrew.domain.record import Record
from threadcrew.domain.settings import Credentials
from threadcrew.domain.webchat import web_settings
from threadcrew.platforms import http

T = TypeVar("T")

START_PATH, CALLBACK_PATH = "/oidc/start", "/oidc/callback"

_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
_CALL_S = 5  # a callback makes up to five calls, within API Gateway's 30 seconds
_CLOCKS_DIFFER_S = 60
_GMAIL = ("gmail.com", "googlemail.com")
_TRUE = (True, "true", "1")  # Cognito and Apple write "true", and Entra ID has written "1"


class Unusable(Exception):
    """The provider's response is not acceptable. We write the message, so it is safe to log."""


class GrantRefused(Unusable):
    """The provider rejected an authorization code or a refresh token."""


class Attempt(Record, frozen=True):
    """The state of one browser's sign-in, kept from the redirect to the provider until the callback."""

    state: str
    nonce: str
    verifier: str
    at: float
    offline: bool = False
    """Whether the sign-in asks for a refresh token."""

    @classmethod
    def new(cls, now: float, *, offline: bool) -> "Attempt":
        return cls(secrets.token_urlsafe(32), secrets.token_urlsafe(32), secrets.token_urlsafe(48), now, offline)


class Vouched(NamedTuple):
    identity: str
    name: str
    matches: tuple[str, ...]
    """The rules that would admit them: their verified address in lower case, and "@" with its domain."""
    undecided: str | None = None
    """Set if the provider does not say whether an address is verified: that address, or "" if it names none."""

    @property
    def address(self) -> str:
        """The verified email address, or "" if there is none."""
        return self.matches[0] if self.matches else ""


class Provider(Record, frozen=True):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] = ()
    scopes_supported: tuple[str, ...] = ("email", "profile")

    @property
    def is_google(self) -> bool:
        return self.issuer == web_settings.GOOGLE


class Tokens(Record, frozen=True):
    id_token: str = ""
    """May be empty in the response to a refresh token."""
    access_token: str = ""
    refresh_token: str | None = None


class _Failure(Record, frozen=True):
    error: str = ""


class _Published(Record, frozen=True):
    keys: list[dict[str, Any]]


class _Claims(Record, frozen=True):
    sub: str
    name: str | None = None
    preferred_username: str | None = None
    email: str | None = None
    email_verified: bool | str | None = None
    xms_edov: bool | str | int | None = None
    """Entra ID's claim that the address's domain is verified. Entra ID sends no `email_verified`."""
    hd: str | None = None
    """The domain of the Google Workspace organisation that manages the account."""

    @property
    def is_verified(self) -> bool | None:
        """Whether the email address is verified, or None if the provider does not say."""
        said = self.xms_edov if self.email_verified is None else self.email_verified
        return None if said is None or self.email is None else said in _TRUE


def reason_for(error: Exception) -> str:
    """Describes an error for the log, without a library's message, which may quote a token."""
    return str(error) if isinstance(error, Unusable) else type(error).__name__


def discover(issuer: str) -> Provider:
    provider = _call("GET", issuer.rstrip("/") + "/.well-known/openid-configuration", Provider)
    if provider.issuer.rstrip("/") != issuer.rstrip("/"):
        raise Unusable("its description names another issuer")
    needed = provider.authorization_endpoint, provider.token_endpoint, provider.jwks_uri
    if not all(_is_safe(url, issuer) for url in (*needed, *filter(None, [provider.userinfo_endpoint]))):
        raise Unusable("its description has an address without https")
    return provider


def _is_safe(url: str, issuer: str) -> bool:
    try:
        address = urllib3.util.parse_url(url)
    except ValueError:
        return False
    return address.scheme == "https" or (issuer.startswith("http:") and address.host in _LOOPBACK)


class Client(NamedTuple):
    provider: Provider
    id: str
    secret: str
    redirect_url: str

    @classmethod
    def of(cls, client_id: str, credentials: Credentials, url: str) -> "Client":
        """Builds a client from the provider's discovery document. `url` is the deployment's own address."""
        return cls(discover(credentials.api_url), client_id, credentials.client_secret, url + CALLBACK_PATH)

    def address_for(self, attempt: Attempt) -> str:
        challenge = base64.urlsafe_b64encode(hashlib.sha256(attempt.verifier.encode()).digest()).rstrip(b"=")
        wanted = ("email", "profile", "offline_access") if attempt.offline else ("email", "profile")
        scopes = [scope for scope in wanted if scope in self.provider.scopes_supported]
        asked = {
            "response_type": "code",
            "client_id": self.id,
            "redirect_uri": self.redirect_url,
            "scope": " ".join(["openid", *scopes]),
            "state": attempt.state,
            "nonce": attempt.nonce,
            "code_challenge": challenge.decode(),
            "code_challenge_method": "S256",
        }
        if attempt.offline and self.provider.is_google:  # it has no such scope, and gives a token only with a consent
            asked |= {"access_type": "offline", "prompt": "consent"}
        endpoint = self.provider.authorization_endpoint
        return endpoint + ("&" if "?" in endpoint else "?") + urlencode(asked)

    def exchange(self, code: str, attempt: Attempt) -> Tokens:
        form = {"grant_type": "authorization_code", "code": code, "redirect_uri": self.redirect_url}
        return self._tokens(form | {"code_verifier": attempt.verifier})

    def refresh(self, refresh_token: str) -> Tokens:
        return self._tokens({"grant_type": "refresh_token", "refresh_token": refresh_token})

    def vouched_by(self, tokens: Tokens, nonce: str | None) -> Vouched:
        """Verifies the ID token, and returns whom it identifies. `nonce` is None after a token refresh."""
        claims = self._verified(tokens.id_token, nonce)
        if claims.is_verified is None:  # a provider may keep the address out of the ID token
            claims = self._asked_about(claims, tokens)
        undecided = (claims.email or "") if claims.is_verified is None else None
        subject = hashlib.sha256(f"{self.provider.issuer} {claims.sub}".encode()).hexdigest()[:32]
        name = claims.name or claims.preferred_username or (claims.email or "").partition("@")[0]
        return Vouched(people.identity(people.OIDC, subject), name, self._matches(claims), undecided)

    def _tokens(self, form: dict[str, str]) -> Tokens:
        """Calls the token endpoint. A provider may offer Basic auth and a posted secret, yet allow only one of them."""
        offered = self.provider.token_endpoint_auth_methods_supported

        def post(fields: dict[str, str], headers: dict[str, str]) -> Tokens:
            headers = headers | {"content-type": "application/x-www-form-urlencoded"}
            return _call("POST", self.provider.token_endpoint, Tokens, body=urlencode(form | fields), headers=headers)

        in_header = urllib3.make_headers(basic_auth=f"{quote_plus(self.id)}:{quote_plus(self.secret)}")
        if "client_secret_post" not in offered:
            return post({}, in_header)
        if "client_secret_basic" in offered:
            try:
                return post({}, in_header)
            except GrantRefused:
                raise
            except Unusable:
                pass
        return post({"client_id": self.id, "client_secret": self.secret}, {})

    def _verified(self, id_token: str, nonce: str | None) -> _Claims:
        import jwt  # imported here because most requests do not need it

        published = _call("GET", self.provider.jwks_uri, _Published).keys
        try:
            header = jwt.get_unverified_header(id_token)
            claims = jwt.decode(
                id_token,
                jwt.PyJWK(_key_for(header, published), header["alg"]),
                _ALGORITHMS,
                {"require": ["iss", "sub", "aud", "exp", "iat"], "enforce_minimum_key_length": True},
                audience=self.id,
                issuer=self.provider.issuer,
                leeway=_CLOCKS_DIFFER_S,
            )
            person = msgspec.json.decode(msgspec.json.encode(claims), type=_Claims)  # rejects lone surrogates
        except (jwt.PyJWTError, ValueError, TypeError) as error:  # their messages may quote the token
            raise Unusable(f"the ID token is refused with {type(error).__name__}") from None
        if nonce not in (None, claims.get("nonce")) or claims.get("azp", self.id) != self.id or not person.sub:
            raise Unusable("the ID token is for another sign-in")
        return person

    def _asked_about(self, claims: _Claims, tokens: Tokens) -> _Claims:
        if not (self.provider.userinfo_endpoint and tokens.access_token):
            return claims
        headers = {"authorization": f"Bearer {tokens.access_token}"}
        told = _call("GET", self.provider.userinfo_endpoint, _Claims, headers=headers)
        if told.sub != claims.sub:
            raise Unusable("it describes another person than the ID token")
        return told.replace(name=told.name or claims.name)

    def _matches(self, claims: _Claims) -> tuple[str, ...]:
        """The rules that a verified address matches. Google must manage it: a personal account can have any address."""
        email = claims.email or ""
        # In lower case, some letters outside ASCII become another person's.
        if not (claims.is_verified and email.isascii() and "@" in email):
            return ()
        address, domain = email.lower(), email.lower().rpartition("@")[2]
        if not self.provider.is_google or (claims.hd or "").lower() == domain:
            return address, f"@{domain}"
        return (address,) if claims.hd or domain in _GMAIL else ()


def _key_for(header: dict[str, Any], published: list[dict[str, Any]]) -> dict[str, Any]:
    keys = [key for key in published if key.get("use", "sig") == "sig" and header.get("kid") in (None, key.get("kid"))]
    algorithm = header.get("alg")
    if algorithm not in _ALGORITHMS or not keys or keys[0].get("alg", algorithm) != algorithm:
        raise Unusable("the ID token is not signed with one of its public keys")
    if "d" in keys[0]:
        raise Unusable("it has published a private key")
    return keys[0]


def _call(method: str, url: str, shape: type[T], **details: Any) -> T:
    """Calls the provider and decodes its JSON, without following redirects."""
    response, path = http.request(method, url, _CALL_S, **details), urllib3.util.parse_url(url).path
    if response.status != 200:
        raise (GrantRefused if _refuses_grant(response) else Unusable)(f"{path} answers {response.status}")
    try:
        return response.json(shape)
    except http.ResponseUnreadable:
        raise Unusable(f"{path} answers with other JSON than the standard's, or with none") from None


def _refuses_grant(response: http.Response) -> bool:
    try:
        return response.json(_Failure).error in ("invalid_grant", "interaction_required")
    except http.ResponseUnreadable:
        return False
