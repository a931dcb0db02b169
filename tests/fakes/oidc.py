"""An OpenID Connect provider, which refuses what the standard lets one refuse."""

import base64
import hashlib
import re
import secrets
import time
from functools import cache
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from tests.fakes.server import Response, Server

CLIENT_ID, CLIENT_SECRET = "threadcrew-client", "client+secret:of/the%tests"
ANN = {"sub": "subject-of-ann", "name": "Ann Example", "email": "Ann@Example.com", "email_verified": True}


@cache
def key(algorithm, _whose="the provider's"):
    return ec.generate_private_key(ec.SECP256R1()) if algorithm == "ES256" else rsa.generate_private_key(65537, 2048)


class FakeProvider(Server):
    """`url` is that of the deployment whose callback is registered."""

    def __init__(self, url):
        super().__init__()
        self.issuer, self.redirect_uri = f"{self.url}/realm", f"{url}/oidc/callback"
        self.description = {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.issuer}/authorize?tenant=ours",
            "token_endpoint": f"{self.issuer}/token",
            "userinfo_endpoint": f"{self.issuer}/userinfo",
            "jwks_uri": f"{self.issuer}/keys",
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256", "ES256"],
            "scopes_supported": ["openid", "email", "profile"],
        }
        self.person, self.algorithm = ANN, "RS256"
        """Whoever is signed in there. None declines."""
        self.in_token = {}
        """Overrules the ID token's claims. None leaves one out."""
        self.sign = lambda claims: jwt.encode(claims, key(self.algorithm), self.algorithm, {"kid": self.algorithm})
        self.issued, self.is_down, self.clients_method = [], False, "client_secret_basic"
        self.keys = list(map(_published, ("ES256", "RS256")))
        self.allows_offline, self.deactivated, self.refreshes = True, set(), 0
        """Whether our client may ask for `offline_access`; subjects; and how many refresh tokens were exchanged."""
        self._grants, self._people, self._refresh_tokens = {}, {}, {}

    def offer_refresh_tokens(self):
        self.description["scopes_supported"].append("offline_access")

    def config(self, **keys):
        client = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        return {"name": "Example ID", "issuer": self.issuer, "allow": ["@example.com"]} | client | keys

    def authorize(self, address):
        """A browser comes by. Returns where it is sent back to."""
        assert address.startswith(f"{self.issuer}/authorize?")
        return self._authorize(dict(parse_qsl(urlsplit(address).query)))

    def respond(self, request):
        if self.is_down:
            return Response({}, 503)
        match request.method, request.path.removeprefix("/realm"):
            case "GET", "/.well-known/openid-configuration":
                return Response(self.description)
            case "GET", "/keys":
                return Response({"keys": self.keys})
            case "GET", "/authorize":
                return Response(b"", 302, {"Location": self._authorize(request.fields)})
            case "POST", "/token":
                return self._token(request)
            case "GET", "/userinfo" if person := self._people.get(request.headers["authorization"]):
                return Response(person)
        return Response({"error": "not_found"}, 404)

    def _authorize(self, asked):
        registered = {"tenant": "ours", "client_id": CLIENT_ID, "redirect_uri": self.redirect_uri}
        assert asked.items() >= (registered | {"response_type": "code", "code_challenge_method": "S256"}).items()
        assert "openid" in asked["scope"].split()
        assert re.fullmatch(r"[\w-]{43}", asked["code_challenge"])
        outcome = {"error": "access_denied"}
        scopes = set(asked["scope"].split())
        if scopes - set(self.description["scopes_supported"]) or (
            "offline_access" in scopes and not self.allows_offline
        ):
            outcome = {"error": "invalid_scope"}
        elif self.person and self.person["sub"] not in self.deactivated:
            outcome = {"code": secrets.token_hex(16)}
            self._grants[outcome["code"]] = asked, self.person
            self.issued.append(outcome["code"])
        return f"{self.redirect_uri}?{urlencode(outcome | {'state': asked['state']})}"

    def _token(self, request):
        form = request.fields
        if request.headers.get_content_type() != "application/x-www-form-urlencoded":
            return Response({"error": "invalid_request"}, 400)
        if not self._is_our_client(request):
            return Response({"error": "invalid_client"}, 401)
        if form["grant_type"] == "refresh_token":
            return self._refresh(form["refresh_token"])
        asked, person = self._grants.pop(form["code"], ({}, None))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
        given = form["grant_type"], form["redirect_uri"], challenge.rstrip("=")
        is_verifier = re.fullmatch(r"[\w.~-]{43,128}", form["code_verifier"])
        if not is_verifier or given != ("authorization_code", self.redirect_uri, asked.get("code_challenge")):
            return Response({"error": "invalid_grant"}, 400)
        return self._tokens(asked, person)

    def _refresh(self, token):
        """Each works once. The new ID token has the person's claims as they are now, and no nonce."""
        asked, person = self._refresh_tokens.pop(token, ({}, None))
        if person is None or person["sub"] in self.deactivated:
            return Response({"error": "invalid_grant"}, 400)
        self.refreshes += 1
        return self._tokens(asked | {"nonce": None}, self.person if self.person["sub"] == person["sub"] else person)

    def _tokens(self, asked, person):
        scopes, now = asked["scope"].split(), int(time.time())
        needs = {"sub": "openid", "email": "email", "email_verified": "email"}
        told = {name: value for name, value in person.items() if needs.get(name, "profile") in scopes}
        claims = {"iss": self.description["issuer"], "aud": CLIENT_ID, "iat": now, "exp": now + 300}
        claims |= {"nonce": asked["nonce"]} | told | self.in_token
        id_token = self.sign({name: value for name, value in claims.items() if value is not None})
        self._people[f"Bearer {(access_token := secrets.token_hex(16))}"] = told
        tokens = {"access_token": access_token, "id_token": id_token}
        if "offline_access" in scopes or (asked.get("access_type"), asked.get("prompt")) == ("offline", "consent"):
            tokens["refresh_token"] = secrets.token_hex(16)
            self._refresh_tokens[tokens["refresh_token"]] = asked, person
        self.issued += tokens.values()
        return Response({"token_type": "Bearer"} | tokens)

    def _is_our_client(self, request):
        """By the method that it is registered with, and no other."""
        header, form = request.headers.get("authorization", ""), request.fields
        shown = {}
        if header.startswith("Basic "):
            shown["client_secret_basic"] = list(map(unquote_plus, base64.b64decode(header[6:]).decode().split(":")))
        if "client_secret" in form:
            shown["client_secret_post"] = [form.get("client_id"), form["client_secret"]]
        return shown == {self.clients_method: [CLIENT_ID, CLIENT_SECRET]}


def _published(algorithm):
    public = jwt.get_algorithm_by_name(algorithm).to_jwk(key(algorithm).public_key(), as_dict=True)
    return public | {"kid": algorithm, "alg": algorithm, "use": "sig"}
