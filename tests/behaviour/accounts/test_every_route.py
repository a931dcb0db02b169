"""Every route of the OpenAPI document, called by those whom it is not for. A new route needs a line in `CASES`."""

import hashlib
import json
import re
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from openapi_spec_validator import validate

from tests.behaviour.accounts.callers import SIGNED_OUT, Caller, browser, invited, login, script_of
from tests.crews import planned, will_plan
from tests.fakes.models import BROKEN
from tests.schedules import ASKING, scheduled, will_draft
from tests.sites import delivered
from threadcrew.api import app
from threadcrew.domain.federation.peers import Peer, PeerKey
from threadcrew.domain.federation.shared_rooms import Invitation, Invitations, Party
from threadcrew.domain.webchat.rooms import Member
from threadcrew.features.webchat.shared import invitations

PRIVATE, CONTENT = "PRIVATE", b"PRIVATE bytes"
DOCUMENT = app.description()
OPERATIONS = {
    f"{method.upper()} {path.removeprefix('/api/v1')}": operation
    for path, operations in DOCUMENT["paths"].items()
    for method, operation in operations.items()
}


class Case(NamedTuple):
    """`whom` is open, anyone (about themselves), holder (of what its path names), member (of its room) or owner."""

    whom: str
    body: dict | None = None
    query: str = ""
    path: dict | None = None
    """Other things of the world than the parameters' names say."""


MESSAGE = "/rooms/{room}/messages/{message}"
MEMORY, ITS_ROOM = "/bots/{bot}/memories/{memory}", "?room=web:home:{room}"
VERSION = "/builds/{project}/versions/{version}"
FILE = {"upload": "<upload>", "name": "a.txt", "sha256": hashlib.sha256(CONTENT).hexdigest()}
TRIGGER = {"webhook": {"signature": "bearer"}, "room": "web:home:owner", "request": f"{PRIVATE} request"}
CASES = {
    "GET /entrance": Case("open"),
    "POST /sign-ins": Case("open"),
    "GET /sign-ins": Case("anyone"),
    "DELETE /sign-ins/{sign_in}": Case("holder"),
    "GET /sign-in-links": Case("anyone"),
    "DELETE /sign-in-links/{link}": Case("holder"),
    "GET /first-steps": Case("owner"),
    "POST /tokens": Case("anyone", {"label": "Mine"}),
    "POST /sockets": Case("anyone"),
    "GET /me": Case("anyone"),
    "PATCH /me": Case("anyone", {"name": "Another"}),
    "GET /me/memories": Case("anyone"),
    "DELETE /me/memories": Case("anyone"),
    "DELETE /me/memories/{memory}": Case("holder"),
    "GET /me/connections": Case("anyone"),
    "POST /me/connections/{server}": Case("anyone", path={"server": "own_server"}),
    "DELETE /me/connections/{server}": Case("anyone", path={"server": "own_server"}),
    "DELETE /me/connections/{server}/readers/{key}": Case("anyone", path={"server": "own_server", "key": "room"}),
    "POST /me/links": Case("anyone"),
    "POST /me/link-codes": Case("anyone"),
    "GET /accounts": Case("anyone"),
    "POST /account-invitations": Case("owner", {"owner": True}),
    "PATCH /accounts/{account}": Case("owner", {"owner": True}),
    "POST /accounts/{account}/links": Case("owner"),
    "DELETE /accounts/{account}/sign-ins": Case("owner"),
    "DELETE /accounts/{account}/origin": Case("owner"),
    "GET /contacts": Case("anyone"),
    "PUT /contacts/{kind}/{contact}": Case("anyone"),
    "DELETE /contacts/{kind}/{contact}": Case("anyone"),
    "GET /rooms": Case("anyone"),
    "POST /rooms": Case("anyone", {"client_id": "same", "name": "Mine"}),
    "POST /direct-chats": Case("anyone", {"person": "<account>"}),
    "POST /bot-chats": Case("anyone", {"bot": "writer"}),
    "GET /rooms/{room}": Case("member"),
    "PATCH /rooms/{room}": Case("member", {"name": "Mine"}),
    "DELETE /rooms/{room}": Case("member", path={"room": "idle_room"}),
    "PUT /rooms/{room}/members/{account}": Case("member", {"role": "admin"}, path={"account": "outsider"}),
    "DELETE /rooms/{room}/members/{account}": Case("member", path={"account": "fellow"}),
    "PUT /rooms/{room}/read": Case("member", {"up_to": 1}),
    "GET /rooms/{room}/bots": Case("member"),
    "GET /rooms/{room}/conversations": Case("member", path={"room": "own_room"}),
    "POST /rooms/{room}/conversations": Case("member", {"client_id": "new"}, path={"room": "own_room"}),
    "PUT /rooms/{room}/bots/{bot}": Case("member", {"action": "disable"}),
    "GET /rooms/{room}/messages": Case("member"),
    "GET /rooms/{room}/search": Case("member", query="?q=words"),
    "GET /rooms/{room}/changes": Case("member", query="?after=0"),
    "POST /rooms/{room}/messages": Case("member", {"client_id": "new", "text": "Hello"}),
    f"PATCH {MESSAGE}": Case("member", {"text": "Changed"}),
    f"DELETE {MESSAGE}": Case("member"),
    f"POST {MESSAGE}/recall": Case("member"),
    f"POST {MESSAGE}/presses": Case("member", {"client_id": "new", "value": "<button>"}, path={"message": "plan"}),
    f"GET {MESSAGE}/files/{{file}}": Case("member"),
    "POST /rooms/{room}/uploads": Case("member", {"size": 1}),
    "POST /rooms/{room}/files": Case("member", FILE),
    "GET /rooms/{room}/guests": Case("member"),
    "PUT /rooms/{room}/guests/{address}": Case("member"),
    "DELETE /rooms/{room}/guests/{address}": Case("member"),
    "GET /rooms/{room}/guest-bots": Case("member"),
    "PUT /rooms/{room}/guest-bots/{address}": Case(
        "member", {"bots": ["writer"], "monthly_dollars": 5}, path={"address": "guest"}
    ),
    "DELETE /rooms/{room}/guest-bots/{address}": Case("member", path={"address": "guest"}),
    "GET /rooms/{room}/pending": Case("member"),
    "DELETE /rooms/{room}/pending/{number}": Case("member"),
    "POST /room-invitations/{invitation}/accept": Case("holder"),
    "DELETE /room-invitations/{invitation}": Case("holder"),
    "GET /tasks": Case("anyone"),
    "GET /tasks/{task}": Case("holder"),
    "POST /tasks/{task}/stop": Case("holder"),
    "POST /tasks/{task}/continue": Case("holder"),
    "POST /tasks/{task}/answer": Case("holder", {"verb": "yes", "digest": "r1"}, path={"task": "at_budget"}),
    "GET /builds": Case("anyone"),
    f"GET {VERSION}": Case("holder"),
    f"GET {VERSION}/files/{{file}}": Case("holder", path={"file": "package"}),
    f"POST {VERSION}/preview": Case("holder"),
    f"DELETE {VERSION}": Case("owner"),
    "GET /bots": Case("owner"),
    "GET /bot-options": Case("owner"),
    "POST /bots": Case("owner", {"name": "another", "definition": {}}),
    "GET /bots/{bot}": Case("owner"),
    "PUT /bots/{bot}": Case("owner", {"id": "writer", "version": 1, "definition": {}}),
    "DELETE /bots/{bot}": Case("owner", query="?id={made_id}&version=1", path={"bot": "made"}),
    "GET /bots/{bot}/versions": Case("owner"),
    "GET /bots/{bot}/versions/{version}/differences": Case("owner", query="?since=1"),
    "POST /bots/{bot}/versions/{version}/restore": Case("owner", {"id": "writer", "version": 1}),
    "GET /contents/{digest}": Case("owner"),
    "POST /documents/uploads": Case("owner", {"size": 1}),
    "POST /documents/texts": Case("owner", {"upload": "<document>", "name": "a.txt"}),
    "GET /bots/{bot}/memories": Case("owner"),
    "POST /bots/{bot}/memories": Case("owner", {"room": "shared", "text": "Another memory"}),
    f"PATCH {MEMORY}": Case("owner", {"text": "Changed"}, query=ITS_ROOM),
    f"DELETE {MEMORY}": Case("owner", query=ITS_ROOM),
    f"POST {MEMORY}/share": Case("owner", query=ITS_ROOM),
    "GET /crews": Case("anyone"),
    "GET /platforms": Case("anyone"),
    "PATCH /crews/{crew}": Case("holder", {"goal": "Another"}),
    "DELETE /crews/{crew}": Case("holder"),
    "GET /triggers": Case("owner"),
    "POST /triggers": Case("owner", TRIGGER | {"name": "another"}),
    "PATCH /triggers/{trigger}": Case("owner", {"when": "failed"}),
    "DELETE /triggers/{trigger}": Case("owner"),
    "POST /triggers/{trigger}/secret": Case("owner"),
    "POST /triggers/{trigger}/pause": Case("owner"),
    "POST /triggers/{trigger}/resume": Case("owner"),
    "GET /triggers/{trigger}/events": Case("owner"),
    "GET /schedules": Case("owner"),
    "PATCH /schedules/{schedule}": Case("owner", {"cron": "0 10 * * *"}),
    "DELETE /schedules/{schedule}": Case("owner"),
    "POST /schedules/{schedule}/pause": Case("owner"),
    "POST /schedules/{schedule}/resume": Case("owner"),
    "GET /servers": Case("owner"),
    "PUT /servers/{server}/read-only": Case("owner", {"tool": "read_notes", "read_only": False}),
    "POST /servers/{server}/checks": Case("owner"),
    "POST /servers/{server}/connection": Case("owner"),
    "DELETE /servers/{server}/connection": Case("owner"),
    "GET /hosts": Case("owner"),
    "GET /peers": Case("owner"),
    "GET /directory": Case("owner", query="?q=words"),
    "GET /installations": Case("owner"),
    "DELETE /installations/{installation}": Case("owner", path={"installation": "invited"}),
    "GET /installations/{installation}/facts": Case("owner"),
    "POST /installations/{installation}/facts": Case("owner", {"text": "Another fact"}),
    "DELETE /installations/{installation}/facts/{number}": Case("owner"),
    "GET /people": Case("owner"),
    "PUT /people/{identity}": Case("owner"),
    "PATCH /people/{identity}": Case("owner", {"creates_bots": True}),
    "DELETE /people/{identity}": Case("owner"),
    "GET /names": Case("owner"),
    "GET /audit": Case("owner"),
    "GET /usage": Case("owner"),
    "GET /summary": Case("owner"),
    "GET /alarms": Case("owner"),
}


@pytest.fixture
def world(crew, owner, ann, telegram):
    """Ann has one of everything. The outsider has nothing to do with her, and the other one has left her room."""
    server = {"url": "https://notes.invalid/mcp", "oauth": True}
    crew.configure(mcp={"notes": server, "own": server | {"per_person": True}})
    outsider, former = invited(owner, "Outsider"), invited(owner, "Former")
    opening = {"client_id": "same", "name": f"{PRIVATE} room", "members": ["alice", former.me["id"]]}
    room, idle_room = (ann.do("POST", "/rooms", opening | {"client_id": id_})["id"] for id_ in ("same", "idle"))
    form = ann.do("POST", f"/rooms/{room}/uploads", {"size": len(CONTENT)})
    crew.sockets.objects[form["fields"]["key"]] = CONTENT
    file = ann.do("POST", f"/rooms/{room}/files", FILE | {"upload": form["upload"], "name": f"{PRIVATE}.txt"})["id"]
    messages = f"/rooms/{room}/messages"
    message = ann.do("POST", messages, {"client_id": "a", "text": f"{PRIVATE} words", "files": [file]})["id"]
    will_plan(crew.model, planned("researcher", "writer"))
    ann.do("POST", messages, {"client_id": "b", "text": f"/ask {PRIVATE} plan"})
    plan = next(each for each in ann.do("GET", messages)["messages"] if each["buttons"])
    crew.model.queue("writer", *[BROKEN] * 3)
    task = ann.do("POST", messages, {"client_id": "c", "text": f"/ask @writer {PRIVATE} request"})["task"]
    crew.wait(10)
    for each in (room, idle_room):
        ann.do("DELETE", f"/rooms/{each}/members/{former.me['id']}")
    ann.do("POST", "/bot-chats", {"bot": "writer"})
    knowledge = [{"name": "a.md", "files": {"a.md": f"{PRIVATE} knowledge"}}]
    made = owner.do("POST", "/bots", {"name": "made", "definition": {"knowledge": knowledge}})
    about_her = {"room": f"web:home:{room}", "person": ann.me["id"], "text": f"{PRIVATE} memory"}
    memory = owner.do("POST", "/bots/writer/memories", about_her)
    document = owner.do("POST", "/documents/uploads", {"size": len(CONTENT)})
    crew.sockets.objects[document["fields"]["key"]] = CONTENT
    version = _version(crew, ann)
    _seat_a_guest(crew, room)
    things = {
        "room": room,
        "idle_room": idle_room,
        "own_room": ann.me["id"],
        "message": message,
        "plan": plan["id"],
        "button": plan["buttons"][0]["value"],
        "upload": form["upload"],
        "document": document["upload"],
        "file": file,
        "task": task,
        "sign_in": ann.do("POST", "/tokens", {"label": f"{PRIVATE} script"})["id"],
        "number": owner.do("POST", "/installations/web:home/facts", {"text": f"{PRIVATE} fact"})["number"],
        "link": _link(ann),
        "installation": "web:home",
        "invited": _invited_chat(crew),
        "account": ann.me["id"],
        "contact": ann.me["id"],
        "identity": f"web:{ann.me['id']}",
        "outsider": outsider.me["id"],
        "fellow": "alice",
        "kind": "person",
        "server": "notes",
        "own_server": "own",
        "bot": "writer",
        "version": 1,
        "made": made["name"],
        "made_id": made["id"],
        "digest": made["definition"]["knowledge"][0]["digest"],
        "memory": memory["id"],
        "project": version.contract.project,
        "package": version.built.package.id,
        "schedule": _schedule(crew, ann),
        "trigger": owner.do("POST", "/triggers", TRIGGER | {"name": "ci"})["trigger"]["name"],
        "crew": _saved_crew(ann),
        "address": "bob@globex",
        "guest": "gus@globex",
        "invitation": _invitation(crew, ann),
        "at_budget": _task_at_its_budget(crew, ann),
    }
    return SimpleNamespace(things=things, outsiders=[outsider, script_of(outsider), former])


def _seat_a_guest(crew, room_id):
    room, batch = crew.store.rooms.get(room_id), crew.store.batch(crew.clock())
    batch.put_room(room.replace(members=room.members | {"gus@globex": Member(name="Gus", invitation="a")}))
    batch.commit()


def _link(person):
    person.do("POST", "/me/links")
    return person.do("GET", "/sign-in-links")["links"][0]["id"]


def _task_at_its_budget(crew, author):
    crew.configure(limits={"task_tokens": 100})
    asking = {"client_id": "f", "text": f"@researcher @editor {PRIVATE} work"}
    return author.do("POST", f"/rooms/{author.me['id']}/messages", asking)["task"]


def _saved_crew(author):
    messages = f"/rooms/{author.me['id']}/messages"
    author.do("POST", messages, {"client_id": "g", "text": f"@researcher @editor {PRIVATE} chain"})
    return author.do("POST", messages, {"client_id": "h", "text": "save as hers"})["task"]


def _schedule(crew, author):
    will_draft(crew.model, scheduled(request=f"{PRIVATE} routine"))
    messages = f"/rooms/{author.me['id']}/messages"
    task = author.do("POST", messages, {"client_id": "d", "text": ASKING})["task"]
    card = next(each for each in author.do("GET", messages)["messages"] if each["buttons"])
    author.do("POST", f"{messages}/{card['id']}/presses", {"client_id": "e", "value": card["buttons"][0]["value"]})
    return task


def _version(crew, author):
    made = delivered(crew.deployment, {"index.html": CONTENT})
    version = made.replace(
        author=made.author.replace(id=author.me["id"]),
        contract=made.contract.replace(name=PRIVATE, project="hers"),
        version=0,
    )
    batch = crew.store.batch(crew.clock())
    batch.add_version(version)
    batch.commit()
    return version


def _invitation(crew, person):
    crew.configure(federation={"name": "acme"})
    peer, now = Peer("globex", (PeerKey("k" * 43),), joined_at=1), crew.clock()
    invitation = Invitation("one", Party(peer.name, peer.first_key), "theirs", now + 3600, f"{PRIVATE} room")
    batch = crew.store.batch(now)
    batch.put_peer(peer)
    batch.put_invitations(Invitations(person.me["id"], (invitation,)))
    batch.commit()
    return invitations.id_of(invitation)


def _invited_chat(crew):
    batch = crew.store.batch(crew.clock())
    chat = next(crew.store.installations.all()).replace(
        id="-777", invited_to=crew.deployment.app("telegram").id, version=0
    )
    batch.put_installation(chat)
    batch.commit()
    return chat.key


def call(caller, route, things):
    case, (method, path) = CASES[route], route.split()
    things = things | {name: things[thing] for name, thing in (case.path or {}).items()}
    body = case.body and re.sub(r"<(\w+)>", lambda name: things[name[1]], json.dumps(case.body)).encode()
    return caller.call(method, (path + case.query).format(**things), body)


def routes(*whom):
    return [route for route, case in CASES.items() if case.whom in whom]


def state(crew):
    return dict(crew.table.rows), dict(crew.sockets.objects), list(crew.signals), len(crew.model.calls)


def test_every_route_has_a_case_and_the_document_says_which_are_open():
    assert sorted(CASES) == sorted(OPERATIONS)
    assert sorted(routes("open")) == sorted(route for route, each in OPERATIONS.items() if each.get("security") == [])
    assert [
        route for route in routes("anyone") if "{" in route and not re.search("/contacts/|/me/connections/", route)
    ] == []
    assert [route for route in CASES if ("{room}" in route) != (CASES[route].whom == "member")] == []


def test_the_document_is_valid_and_promises_one_shape_of_error(crew):
    validate(DOCUMENT)
    assert Caller(crew).do("GET", "/openapi.json") == DOCUMENT
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(DOCUMENT))) <= set(
        DOCUMENT["components"]["schemas"]
    )
    for operation in OPERATIONS.values():
        (failure,) = (each for status, each in operation["responses"].items() if status[0] not in "23")
        assert failure["content"]["application/json"]["schema"] == {"$ref": "#/components/schemas/Error"}


def test_a_stranger_gets_nowhere(crew, world, ann):
    revoked, forged = script_of(ann), Caller(crew)
    revoked.do("DELETE", "/sign-ins/current")
    forged.cookies["__Host-threadcrew"] = "tcw_" + "a" * 43
    before, closed = state(crew), routes("anyone", "holder", "member", "owner")
    for stranger in (Caller(crew), revoked, forged):
        assert {route: call(stranger, route, world.things).error for route in closed} == dict.fromkeys(
            closed, SIGNED_OUT
        )
    assert state(crew) == before


def test_nobody_reaches_what_is_another_persons(crew, world, owner):
    before = state(crew)
    attempts = [(each, route) for each in world.outsiders for route in routes("holder", "member", "owner")]
    for caller, route in attempts + [(owner, route) for route in routes("member")]:
        reply = call(caller, route, world.things)
        assert reply.error[0] == (403 if CASES[route].whom == "owner" else 404), route
        assert (reply.error[1] != "no_such_route", PRIVATE not in str(reply)) == (True, True), route
    assert state(crew) == before


def test_the_same_calls_work_for_those_whom_they_are_for(crew, world, owner, ann):
    """Or a mistake in a case would pass for a refusal."""
    rows = dict(crew.table.rows)
    for route in routes("holder", "member", "owner"):
        reply = call(owner if CASES[route].whom == "owner" else ann, route, world.things)
        assert reply.status in (200, 302), (route, reply.body)
        crew.table.rows = dict(rows)


def test_what_anyone_may_call_shows_nothing_of_another_persons(world):
    hers = [PRIVATE, *(world.things[name] for name in ("room", "task", "file", "sign_in", "link"))]
    for caller in world.outsiders:
        for route in routes("anyone"):
            reply = call(caller, route, world.things)
            status = (
                403
                if route in ("POST /tokens", "POST /me/links", "POST /me/link-codes") and not caller.cookies
                else 200
            )
            assert (reply.status, [each for each in hers if each in str(reply)]) == (status, []), route


def test_a_room_of_ones_own_is_no_way_to_anothers_file_or_button(crew, world):
    outsider, things = world.outsiders[0], world.things
    own = things | {"room": things["outsider"], "plan": 1}
    messages = f"/rooms/{own['room']}/messages"
    outsider.do("POST", messages, {"client_id": "a", "text": "help"})
    assert call(outsider, f"GET {MESSAGE}/files/{{file}}", own | {"message": 1}).error == (404, "no_such_file")
    assert call(outsider, "POST /rooms/{room}/files", own).error == (404, "no_such_upload")
    assert outsider.call("POST", messages, {"client_id": "b", "files": [things["file"]]}).error[1] == "no_such_file"
    call(outsider, f"POST {MESSAGE}/presses", own)
    assert crew.store.tasks.get(things["button"].split(":")[1]).state == "unconfirmed"


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"null", b'{"unknown": 1}', b"[" * 100_000], ids=lambda b: b[:9])
def test_a_body_that_makes_no_sense_gets_the_one_shape_of_error(crew, world, body):
    owner, before = browser(crew, login(crew)), state(crew)
    for route, operation in OPERATIONS.items():
        if "requestBody" in operation:
            method, path = route.split()
            assert owner.call(method, (path + CASES[route].query).format(**world.things), body).error == (
                422,
                "invalid",
            ), route
    assert state(crew) == before


def test_so_do_a_wrong_route_a_huge_body_and_an_outage(crew, ann):
    assert ann.call("GET", "/nowhere").error == ann.call("PUT", "/me").error == (404, "no_such_route")
    assert ann.call("GET", "/rooms/a.b").error == (422, "invalid")
    assert ann.call("PATCH", "/me", {"name": "n" * 2**20}).error == (413, "body_too_large")
    ann.headers["content-type"] = "application/x-www-form-urlencoded"
    assert ann.call("PATCH", "/me", b"name=Another").error == (422, "not_json")
    del ann.headers["content-type"]
    crew.table.before_write = lambda _: {}[PRIVATE]
    reply = ann.call("PATCH", "/me", {"name": "Another"})
    assert (reply.error, PRIVATE in str(reply)) == ((503, "unavailable"), False)
