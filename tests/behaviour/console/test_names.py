"""People and rooms by their names, and ids that match nobody."""

import json

import pytest

from tests.behaviour.console.api_client import api_of
from tests.behaviour.console.test_bots import changed, save, show
from tests.fakes.discord.state import GENERAL, PEOPLE
from tests.fakes.telegram import GROUP
from tests.simulation import BOTS
from threadcrew.console import names

MEMORIES = "/bots/writer/memories"


def fault(api, method, path, body):
    error = api.http.request(method, path, json=body).json()["error"]
    return error["code"], error["field"]


def people(owner, **params):
    return {each["id"]: each["name"] for each in owner.call("GET", "/names", params=params)["people"]}


def group(alice, name="SECRET-NAME"):
    return alice.call("POST", "/rooms", json={"client_id": "g", "name": name})["id"]


@pytest.mark.parametrize(
    ("field", "typed", "code"),
    [
        ("people", "Alice", "unknown_person"),
        ("people", "WENDY", "unknown_person"),
        ("approvers", "p0123456789", "unknown_person"),
        ("rooms", "general", "unknown_room"),
        ("rooms", "GENERAL", "unknown_room"),
    ],
)
def test_a_name_in_a_bots_access_is_refused_at_its_field(owner, alice, field, typed, code):
    body = changed(show(owner), **{field: [typed]})
    assert fault(owner, "PUT", "/bots/writer", body) == (code, f"definition.{field}")


def test_access_takes_the_web_chats_ids_and_those_of_a_platform_that_have_not_spoken(
    owner, alice, slack, telegram, discord
):
    given = {
        "people": ["alice", "U012AB3CD", "UABCDEFGH", "4711", PEOPLE["bob"]],
        "rooms": ["alice", group(alice), "C012AB3CD", str(GROUP), GENERAL],
    }
    assert save(owner, **given)["definition"].items() >= given.items()


@pytest.mark.parametrize(
    ("field", "typed", "code"),
    [
        ("people", "U0NOBODY", "unknown_person"),
        ("people", "80351110224678912", "unknown_person"),
        ("approvers", "chat-4711", "unknown_person"),
        ("rooms", "C0NOWHERE", "unknown_room"),
    ],
)
def test_a_mistyped_id_is_refused_once_no_platform_knows_it(owner, slack, discord, field, typed, code):
    assert fault(owner, "PUT", "/bots/writer", changed(show(owner), **{field: [typed]})) == (
        code,
        f"definition.{field}",
    )


@pytest.mark.parametrize("typed", ["-1009999", "80351110224678912", "general"])
def test_a_room_that_no_server_or_chat_has_is_refused(owner, telegram, discord, typed):
    assert fault(owner, "PUT", "/bots/writer", changed(show(owner), rooms=[typed]))[1] == "definition.rooms"


def test_an_id_is_not_called_unknown_while_its_platform_does_not_answer(owner, slack):
    slack.fail("who", "500")
    body = changed(show(owner), people=["U0CAROL"])
    assert fault(owner, "PUT", "/bots/writer", body) == ("unavailable", "definition.people")


@pytest.mark.parametrize(("rule", "typed"), [("peers", "acme"), ("people", "acme/U0BOB"), ("rooms", "acme/C0OTHER")])
def test_a_peer_that_we_do_not_have_is_refused(owner, rule, typed):
    body = changed(show(owner), outside={"callable": True, rule: [typed]})
    assert fault(owner, "PUT", "/bots/writer", body) == ("unknown_peer", f"definition.outside.{rule}")


def test_someone_who_was_removed_cannot_become_an_approver(owner, alice):
    owner.call("DELETE", "/people/web:alice")
    assert fault(owner, "PUT", "/bots/writer", changed(show(owner), approvers=["alice"]))[0] == "unknown_person"


def test_an_unknown_id_from_the_configuration_does_not_stop_other_edits(crew, owner):
    crew.configure(
        bots=BOTS | {"writer": {"card": "Writes.", "people": ["p0123456789"], "rooms": ["g0123456789abcdef"]}}
    )
    listed = ["p0123456789", "olivia"]
    assert save(owner, card="Rhymes.", people=listed)["definition"]["people"] == listed


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"person": "Alice"}, ("unknown_person", "person")),
        ({"room": "web:home:launch"}, ("unknown_room", "room")),
        ({"room": "slack:T0TEST:NOWHERE"}, ("unknown_room", "room")),
        ({"room": "slack:T0NOWHERE:C0OTHER"}, ("not_linked", "room")),
    ],
)
def test_a_memory_about_nobody_or_for_no_room_is_refused_at_its_field(owner, alice, slack, given, expected):
    assert fault(owner, "POST", MEMORIES, {"text": "Words.", "room": "shared"} | given) == expected


def test_whoever_has_asked_on_a_platform_can_be_chosen_with_their_room(crew, owner, slack):
    name = crew.task(crew.tell(slack, "@writer hi", "bob", room="C0OTHER")).author.name
    assert people(owner).items() >= {"U0BOB": name, "olivia": "Olivia"}.items()
    expected = {"key": "slack:T0TEST:C0OTHER", "kind": None, "name": "other", "asker": "U0BOB"}
    assert owner.call("GET", "/names")["rooms"] == [expected]


def test_only_a_public_channel_is_named(crew, owner, slack, discord):
    crew.tell(slack, "@writer hi", room="C0PRIVATE")
    crew.tell(discord, "@writer hi")
    named = {each["key"].partition(":")[0]: each["name"] for each in owner.call("GET", "/names")["rooms"]}
    assert named == {"slack": "", "discord": discord.channels[GENERAL].described["name"]}


def test_someone_who_last_asked_long_ago_is_still_found_by_their_id(crew, owner, slack, monkeypatch):
    name = crew.task(crew.tell(slack, "@writer hi", "bob")).author.name
    monkeypatch.setattr(names, "_MOST_READ", 0)
    assert "U0BOB" not in people(owner)
    assert people(owner, people="U0BOB,olivia,U0NOBODY") == {"U0BOB": name, "olivia": "Olivia"}


def test_an_owner_learns_of_a_private_room_only_its_kind_and_who_asked_a_bot_there(crew, owner, alice):
    room = group(alice)
    assert owner.call("GET", "/names")["rooms"] == []
    alice.call("POST", f"/rooms/{room}/messages", json={"client_id": "m", "text": "@writer hi"})
    found = owner.call("GET", "/names")
    assert found["rooms"] == [{"key": f"web:home:{room}", "kind": "group", "name": "", "asker": "alice"}]
    assert "SECRET-NAME" not in json.dumps(found)


def test_an_event_says_whom_it_is_about(crew, owner, alice, slack):
    api_of(crew, "carol")
    alice.call("PUT", f"/rooms/{group(alice)}/members/carol", json={"role": "member"})
    owner.call("PATCH", "/accounts/alice", json={"owner": True})
    crew.tell(slack, "@writer hi", "bob")
    about = {event["event"]: event["person"] for event in owner.pages("/audit", "events")}
    expected = {"member_set": "carol", "owner_appointed": "alice", "received": "U0BOB", "room_opened": ""}
    assert about.items() >= expected.items()
    assert "member_set" in [event["event"] for event in owner.pages("/audit", "events", person="carol")]


def test_the_audit_and_a_bots_memory_are_filtered_by_a_name(crew, owner, alice, slack):
    alice.call("PATCH", "/me", json={"name": "Liddell"})
    for person in ("alice", "olivia", ""):
        owner.call("POST", MEMORIES, json={"text": f"About {person}.", "room": "shared", "person": person})
    assert [each["person"] for each in owner.pages(MEMORIES, "memories", person="lidd")] == ["alice"]
    assert {event["person"] for event in owner.pages("/audit", "events", person="Liddell")} == {"alice"}
    assert list(owner.pages("/audit", "events", person="Nobody")) == []
