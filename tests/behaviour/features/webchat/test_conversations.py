"""Several conversations with one bot."""

import pytest

from tests.simulation import BOTS


def begin(person, room, client_id="new"):
    return person("POST", f"/rooms/{room}/conversations", {"client_id": client_id})["id"]


def titles(person, room):
    return [each["title"] for each in person("GET", f"/rooms/{room}/conversations")["conversations"]]


@pytest.mark.parametrize("bot", ["concierge", "writer"])
def test_a_new_conversation_has_the_same_bot_and_none_of_the_earlier_history(crew, alice, bot):
    first = alice("POST", "/bot-chats", {"bot": bot})["id"]
    alice.send(first, "About\nthe ferry")
    second = begin(alice, first)
    alice.send(second, "About the cabins")
    assert alice.texts(second)[-1] == f"{bot} answers: About the cabins"
    assert "ferry" not in repr(crew.model.calls[-1])
    assert begin(alice, second) == second, "asking again begins no third"
    assert titles(alice, first) == titles(alice, second) == ["About the cabins", "About the ferry"]


def test_a_title_goes_with_the_message_that_gave_it(alice):
    sent = alice.send("alice", "A secret")
    alice("POST", f"/rooms/alice/messages/{sent['id']}/recall")
    assert titles(alice, "alice") == [""]


def test_a_further_conversation_can_be_deleted_and_takes_nobody_in(alice, bob, room):
    further = begin(alice, "alice")
    assert alice.denied("PUT", f"/rooms/{further}/members/bob", {}) == "room_is_fixed"
    assert alice.denied("DELETE", "/rooms/alice") == "room_is_fixed"
    alice("DELETE", f"/rooms/{further}")
    assert (further in alice.rooms(), titles(alice, "alice")) == (False, [""])
    assert alice.denied("POST", f"/rooms/{room}/conversations", {"client_id": "new"}) == "not_with_a_bot"


def test_a_further_conversation_has_the_bots_of_the_first(crew, alice):
    crew.configure(bots=BOTS | {"writer": BOTS["writer"] | {"rooms": ["alice"]}})
    alice("PUT", "/rooms/alice/bots/editor", {"action": "disable"})
    further = begin(alice, "alice")
    for text in ("@writer hi", "@editor hi"):
        alice.send(further, text)
    _, answer, _, refusal = alice.texts(further)
    assert (answer, "disabled" in refusal) == ("writer answers: hi", True)
