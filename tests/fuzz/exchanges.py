"""Records our calls to the fake platforms and identity provider, and replays them with a corrupted response."""

import json
from functools import cache, partial
from unittest.mock import Mock, patch
from urllib.parse import parse_qsl, urlsplit

import jwt
from hypothesis import strategies as st

from tests.fakes import oidc as identity
from tests.fakes.chat import Sent
from tests.fakes.discord import FakeDiscord
from tests.fakes.feishu import FakeFeishu
from tests.fakes.slack import FakeSlack
from tests.fakes.telegram import FakeTelegram
from tests.fuzz.mutating import bodies
from tests.simulation import URL, Clock, Simulation
from threadcrew import platforms
from threadcrew.accounts import oidc
from threadcrew.domain.messages.message import place_of
from threadcrew.domain.messages.posts import Notice, Post
from threadcrew.domain.phrases import phrase
from threadcrew.platforms import http
from threadcrew.platforms.contract import Home, Part
from threadcrew_infra.platforms.slack.setup import SlackSetup

_FAILURES = [
    {"ok": False, "error": "channel_not_found"},
    {"ok": False, "error_code": 429, "description": "Too Many Requests", "parameters": {"retry_after": 3}},
    {"message": "Missing Access", "code": 50001},
    {"msg": "The message is recalled.", "code": 230011},
]


class Exchange:
    def __init__(self, name, ask):
        self._name, self._ask, self.responses, request = name, ask, [], http.request

        def recorded(method, url, *more, **details):
            self.responses.append((url, response := request(method, url, *more, **details)))
            return response

        self.result = self._asked(recorded)
        self.responses.sort(key=lambda each: each[0])  # some are asked for at once

    def __repr__(self):
        return self._name

    def spoilt(self):
        """Arguments for `replayed`."""
        return st.one_of(
            st.tuples(st.just(self), st.just(number), st.just(response.status), bodies([json.loads(response.data)]))
            | st.tuples(st.just(self), st.just(number), st.sampled_from([200, 400, 404, 429]), bodies(_FAILURES))
            for number, (_, response) in enumerate(self.responses)
        )

    def replayed(self, number, status, content):
        """A request that was never recorded finds its server down."""
        left = [*self.responses]
        left[number] = left[number][0], http.Response(status, {}, content)

        def request(_method, url, *_, **__):
            if not (found := next((each for each in left if each[0] == url), None)):
                raise http.Unavailable(503)
            left.remove(found)
            return found[1]

        return self._asked(request)

    def _asked(self, request):
        with (
            patch.object(http, "request", request),
            patch.object(http, "download", Mock(return_value=Mock(headers={}))),
        ):
            return self._ask()


def replayed(given):
    exchange, *response = given
    return exchange.replayed(*response)


def with_a_platform(name):
    return st.deferred(lambda: st.one_of(each.spoilt() for each in _with_a_platform(name) if each.responses))


def with_a_provider():
    return st.deferred(lambda: _sign_in().spoilt())


def id_tokens():
    """Signed by the provider, whatever they say."""

    def response(claims):
        token = jwt.PyJWS().encode(claims, identity.key("ES256"), "ES256", {"kid": "ES256"})
        return _sign_in(), 1, 200, json.dumps({"id_token": token}).encode()

    def claims():
        token = json.loads(_sign_in().responses[1][1].data)["id_token"]
        return jwt.decode(token, options={"verify_signature": False}) | identity.ANN

    return st.deferred(lambda: bodies([claims()]).map(response))


@cache
def _with_a_platform(name):
    crew = Simulation(Clock())
    fakes = {kind.name: kind for kind in (FakeSlack, FakeTelegram, FakeDiscord, FakeFeishu)}
    with fakes[name](crew.clock) as chat:
        crew.configure(**{name: chat.config | getattr(chat, "client", {})})
        first = crew.tell(chat, "hello", files=[Sent("notes.txt", b"notes")])
        message = crew.store.tasks.envelope(crew.task(crew.tell(chat, "again", after=first)).id).message
        file = crew.store.tasks.envelope(crew.task(first).id).message.attachments[0]
        author, address = message.author.replace(roles=("member",)), message.address
        app, credentials = crew.deployment.app(name).replace(needs_roles=True), crew.deployment.credentials(name)
        notes = crew.deployment.notes(name)
        lookups = partial(platforms.lookups.__wrapped__, name, app, credentials, None, notes)  # it remembers nobody
        questions = {
            "describe": lambda: lookups().describe(author, address),
            "find_member": lambda: lookups().find_member(author, address),
            "privacy": lambda: lookups().privacy(address),
            "download": lambda: lookups().download(file.replace(source=file.id) if name == "slack" else file)[0],
            "ending": lambda: lookups().ending(place_of(address.installation)),
        }
        if platforms.PLATFORMS[name].has_history:
            questions["history"] = lambda: lookups().history(message, 10)
        if name == "feishu":
            questions["complete"] = lambda: lookups().complete(message)
            questions["with_members"] = lambda: lookups().with_members(lookups().audience(address))
        if name == "slack":
            questions["exchange"] = _granting(chat, platforms.grants(name, app, credentials))
        if name == "discord":  # on the others, an SDK reads what a post gets back
            outbound = platforms.outbound(name, app, credentials, Home(crew.store, len, crew.clock))
            post = Post("post", "", address, "", Notice(phrase("refusal.unidentified")), created_at=crew.clock())
            questions["send"] = partial(outbound.send, post, Part("Hello."))
            questions["find"] = partial(outbound.find, post, Part("Hello."))
            questions["open_room"] = partial(outbound.open_room, post, "Topic")
            questions["find_rooms"] = partial(outbound.find_rooms, post, "Topic")
        return [Exchange(*question) for question in questions.items()]


def _granting(slack, grants):
    back = slack.authorize(grants.link("state", URL, SlackSetup.scopes()), "T0NORTH", rotating=True)
    return partial(grants.exchange, _code_in(back), URL)


@cache
def _sign_in():
    """Its responses are the keys, the tokens and the person."""
    with identity.FakeProvider(URL) as provider:
        provider.in_token = {"iat": 1, "exp": 2**40, "email": None}
        described, attempt = oidc.discover(provider.issuer), oidc.Attempt("state", "nonce", "v" * 43, 0)
        client = oidc.Client(described, identity.CLIENT_ID, identity.CLIENT_SECRET, provider.redirect_uri)
        code = _code_in(provider.authorize(client.address_for(attempt)))
        return Exchange("sign-in", lambda: client.vouched_by(client.exchange(code, attempt), attempt.nonce))


def _code_in(address):
    return dict(parse_qsl(urlsplit(address).query))["code"]
