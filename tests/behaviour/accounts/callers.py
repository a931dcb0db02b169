"""Browsers and scripts, as the API sees them."""

import json
from http.cookies import SimpleCookie
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from tests.simulation import URL
from threadcrew.app.installation_worker import handler as installation_worker
from threadcrew_infra.commands.login import owners_link

OWN_PAGE = {"x-threadcrew": "1", "sec-fetch-site": "same-origin", "user-agent": "A Browser"}
START = f"{URL}/oidc/start"
SPENT, SIGNED_OUT = (401, "link_spent"), (401, "signed_out")


class Reply(NamedTuple):
    status: int
    body: dict
    headers: dict

    @property
    def error(self):
        """Of any error, which has to have the one shape."""
        always = self.body["error"].keys() - {"field", "rule", "limit"}
        assert (list(self.body), always) == (["error"], {"code", "message"}), self.body
        assert all(isinstance(value, str) and value for key, value in self.body["error"].items() if key != "limit")
        assert self.headers["content-type"] == "application/json"
        return self.status, self.body["error"]["code"]


class Caller:
    """With a token it is a script, and without one a browser."""

    def __init__(self, crew, token=None):
        self.crew, self.cookies = crew, SimpleCookie()
        self.headers = {"authorization": f"Bearer {token}"} if token else dict(OWN_PAGE)

    def call(self, method, path, body=None):
        cookie = {"cookie": "; ".join(self._cookies)} if self.cookies else {}
        raw = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        response = self.crew.call_api(method, f"/api/v1{path}", self.headers | cookie, raw)
        headers = {name.lower(): value for name, value in response["headers"].items()}
        self._keep(*filter(None, [headers.get("set-cookie")]))
        return Reply(response["statusCode"], json.loads(response["body"] or "{}"), headers)

    def do(self, method, path, body=None):
        reply = self.call(method, path, body)
        assert reply.status == 200, reply.body
        self.crew.settle()
        return reply.body

    def open(self, link, name=None):
        """As the page does."""
        assert link.startswith((f"{URL}/#/enter/", f"{URL}/#/join/")), link
        return self.call("POST", "/sign-ins", {"code": link.rpartition("/")[2], "name": name})

    def visit(self, address):
        """One of the installation worker's addresses. Returns where it leads."""
        url = urlsplit(address)
        event = {"routeKey": f"GET {url.path}", "headers": {}}
        event |= {"queryStringParameters": dict(parse_qsl(url.query))} if url.query else {}
        event |= {"cookies": self._cookies} if self.cookies else {}
        response = installation_worker.handle(self.crew.roles["installation_worker"].deployment, event)
        assert (response["statusCode"], response["headers"]["cache-control"]) == (302, "no-store")
        self._keep(*response["cookies"])
        return response["headers"]["location"]

    def listen(self):
        """The list that its socket's frames come to."""
        return self.crew.sockets.listen(self.do("POST", "/sockets")["url"])

    @property
    def me(self):
        reply = self.call("GET", "/me")
        return None if reply.status == 401 else reply.body

    @property
    def _cookies(self):
        return [f"{name}={cookie.value}" for name, cookie in self.cookies.items()]

    def _keep(self, *settings):
        for setting in settings:
            self.cookies.load(setting)
        for name in [name for name, cookie in self.cookies.items() if cookie["max-age"] == "0"]:
            del self.cookies[name]


def browser(crew, link, name=None):
    new = Caller(crew)
    reply = new.open(link, name)
    assert reply.status == 200, reply.body
    return new


def invited(by, name, *, owner=False):
    return browser(by.crew, by.do("POST", "/account-invitations", {"owner": owner})["url"], name)


def script_of(caller, **token):
    return Caller(caller.crew, caller.do("POST", "/tokens", {"label": "A script"} | token)["token"])


def code_of(caller):
    """The words that link another identity to their account."""
    return "link " + caller.do("POST", "/me/link-codes")["code"]


def login(crew):
    """What `threadcrew login` prints."""
    return owners_link(crew)


def round_trip(crew, provider):
    """Where a new browser ends up that signs in at the provider."""
    caller = Caller(crew)
    address = caller.visit(START)
    while address.startswith(provider.issuer):
        address = caller.visit(provider.authorize(address))
    return address


def signed_in(crew, provider):
    return browser(crew, round_trip(crew, provider))


def meanwhile(crew, happen):
    """Between the reads of the next transaction and its write."""

    def once(_):
        crew.table.before_write = lambda _: None
        happen()

    crew.table.before_write = once
