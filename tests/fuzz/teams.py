"""Teams' parsers as fuzz targets, with what they are given."""

import json
from functools import cache

import msgspec
from hypothesis import strategies as st

from tests.fakes.chat import Sent, Shown
from tests.fakes.teams import FakeTeams
from tests.fakes.teams.people import SCHEMA, US, mention_entity, mention_span
from tests.fakes.teams.samples import CONTENT, rich
from tests.fakes.teams.state import APP, GROUP, TENANT, chat_id
from tests.fuzz.mutating import bodies, spoilt, spoilt_texts
from threadcrew.domain.messages.message import Address
from threadcrew.domain.settings import App, Credentials
from threadcrew.platforms.teams import links, messages
from threadcrew.platforms.teams.inbound import TeamsInbound

NOW = 1_800_000_000
HTML = [
    *[
        "<p>",
        "</p>",
        "<div>",
        "<br>",
        "<b>",
        "</b>",
        "<code>",
        "<pre>",
        "<ol>",
        "<li>",
        "</li>",
        "<table>",
        "<tr>",
        "<td>",
        "<blockquote>",
        "</blockquote>",
    ],
    *("<a href='u'>", "</a>", "<img>", "<attachment>", "<![", "<!--", "<", "&#", "&#xd800;", "&nbsp;", "\n", " ", "a"),
    *(f'<blockquote itemtype="{SCHEMA}/{kind}" itemid="1">' for kind in ("Reply", "Forward")),
    *(mention_span(US["name"]), "<at>", "</at>", "<p itemprop='preview'>", "<script>", "<b a='"),
]
LINKS = spoilt_texts(
    f"https://teams.microsoft.com/l/message/19:a@thread.tacv2/17?tenantId={TENANT}&parentMessageId=16",
    "https://teams.microsoft.com/l/message/19%3Aa%40thread.v2/17?context=%7B%7D",
)


@cache
def _scene():
    """An adapter that has fetched its keys, a true request's token and body, and an activity of each kind."""
    with FakeTeams(lambda: NOW) as teams:
        credentials = Credentials(api_url=teams.url, keys_url=f"{teams.url}/v1/.well-known/keys")
        inbound, said = TeamsInbound(App(US["id"], id=APP), credentials), teams.say("ask <at>Bob</at>")
        _, headers, body = teams.webhook(said.body)
        assert inbound.is_authentic(headers, body, NOW)
        card = {"name": "a.txt", "content": {"acceptContext": {"value": f"download:{'a' * 32}"}, "declineContext": {}}}
        direct = teams.say("a", room=chat_id("alice"), files=[Sent("a.txt", b""), Sent("a.png", b"", "image/png")])
        post = Shown("1", direct.place, "", "", fields={"attachments": [card]})
        events = [
            *(said, direct, teams.say("a", room=GROUP, quoting=said), teams.forward("a"), teams.answer_offer(post)),
            *(teams.edit(said, "b"), teams.delete(said), teams.react(said, "like"), *teams.install(), teams.leave()),
            *(teams.press(post, "yes:0a1b2c3d4e5f:abcdef"), teams.submit(post, "stop:0a1b2c3d4e5f")),
            *(said.body | fields for fields, _ in CONTENT.values()),
        ]
        return inbound, headers["authorization"], body, [getattr(each, "body", each) for each in events]


ACTIVITIES = st.deferred(lambda: bodies(_scene()[3]))
TOKENS = st.deferred(lambda: spoilt(st.just(_scene()[1].encode())).map(lambda token: token.decode("latin-1")))


def activity(body):
    inbound = _scene()[0]
    json.loads(inbound.acknowledge_other(body) or "{}")
    try:
        return inbound.read(body), inbound.notes(body)
    except RecursionError as error:  # the ingress takes it for a malformed body too
        raise ValueError("it is nested too deeply") from error


def can_be_stored(_, result):
    """The parts of an address are joined into keys, which have a limit."""
    event, notes = result
    address = getattr(getattr(event, "message", event), "address", Address("teams", "", ""))
    fits = len(address.conversation) < 1024 and all(len(note.name) < 1024 for note in notes)
    return msgspec.json.encode(result) and fits and address.conversation.count(":") == 3


def is_authentic(authorization):
    inbound, _, body, _ = _scene()
    return inbound.is_authentic({"authorization": authorization}, body, NOW)


def keeps_its_claims(authorization, is_accepted):
    return not is_accepted or authorization.split(".")[1] == _scene()[1].split(".")[1]


def html(markup):
    return messages.read(rich(f"<p>what is this</p>{markup}", entities=[mention_entity(US)]), US["id"])


def is_still_heard(_, held):
    return held.text.startswith("what is this") and "\ufdd0" not in held.text and msgspec.json.encode(held)


def link(text):
    return links.locate(text, TENANT)
