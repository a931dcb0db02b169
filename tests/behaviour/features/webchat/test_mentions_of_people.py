"""Whom a message marks, and what the list of rooms says of it."""

import pytest

from tests.behaviour.features.webchat.conftest import Someone


def mentioning(*people):
    return [{"kind": "person", "id": person.id} for person in people]


def test_a_room_names_its_newest_unread_mention_for_as_long_as_that_stands(alice, bob, room):
    first, second = (alice.send(room, "@Bob look", mentions=mentioning(bob))["id"] for _ in range(2))
    alice.send(room, "@Alice note to self", mentions=mentioning(alice))
    assert [person.rooms()[room]["mention"] for person in (alice, bob)] == [None, second]
    alice("POST", f"/rooms/{room}/messages/{second}/recall")
    assert bob.rooms()[room]["mention"] == first
    bob("PUT", f"/rooms/{room}/read", {"up_to": first})
    assert bob.rooms()[room]["mention"] is None


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("@Carol look", ["carol"]),
        ("@Bob and @carol, look", ["bob", "carol"]),
        ("look", []),
        ("`@Bob` and `@Carol`", []),
        ("@Bob ask @Dan", ["bob"]),
    ],
)
def test_an_edit_marks_the_members_whom_the_new_text_names(crew, alice, bob, carol, text, marked):
    room = alice.group(bob, carol)
    Someone(crew, "dan")
    sent = alice.send(room, "@Bob look", mentions=mentioning(bob))
    alice("PATCH", f"/rooms/{room}/messages/{sent['id']}", {"text": text})
    assert alice.messages(room)[0]["mentions"] == marked
    assert [each.id for each in (bob, carol) if each.rooms()[room]["mention"]] == marked
