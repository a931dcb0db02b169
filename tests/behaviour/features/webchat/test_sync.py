"""A client that fetches only what is newer than its version ends up with what a new client sees."""

import random

import pytest

from tests.fakes.models import Slowly
from threadcrew.features.webchat import message_pages
from threadcrew.store import keys


class Copy:
    def __init__(self, person, room):
        self._person, self._room = person, room
        page = person("GET", f"/rooms/{room}/messages")
        self.version, self._known = page["version"], {message["id"]: message for message in page["messages"]}

    def catch_up(self):
        fetched = []
        while not fetched or fetched[-1]["more"]:
            fetched.append(self._person("GET", f"/rooms/{self._room}/changes?after={self.version}", hold=object))
            self.version = fetched[-1]["version"]
            self._known |= {message["id"]: message for message in fetched[-1]["messages"]}
        return fetched

    @property
    def messages(self):
        return [message for _, message in sorted(self._known.items()) if message["removed"] != "deleted"]


def test_every_change_raises_the_version_by_one(alice, carol, room):
    changes = [
        ("POST", "/messages", {"client_id": "a", "text": "hello"}),
        ("PATCH", "/messages/1", {"text": "goodbye"}),
        ("POST", "/messages/1/recall", None),
        ("PATCH", "", {"name": "Ours"}),
        ("PUT", "/members/carol", {}),
        ("PUT", "/bots/writer", {"action": "remove"}),
    ]
    for version, (method, path, body) in enumerate(changes, 1):
        alice(method, f"/rooms/{room}{path}", body)
        page = alice("GET", f"/rooms/{room}/changes?after={version}")
        assert (page["version"], page["room_changed"], len(page["messages"])) == (version + 1, version > 3, version < 4)


@pytest.mark.parametrize("seed", range(5))
def test_after_an_hour_offline_there_is_no_gap_and_no_duplicate(crew, alice, bob, room, seed, monkeypatch):
    monkeypatch.setattr(message_pages, "_CHANGES_A_PAGE", 7)
    chance, copy = random.Random(seed), Copy(bob, room)
    crew.model.reply = Slowly("One ", 3, "two ", 3, "three.")
    for n in range(25):
        own = [
            message["id"] for message in alice.messages(room) if message["sender"]["id"] == "alice" and message["text"]
        ]
        if own and chance.random() < 0.4:
            method, path, body = chance.choice(
                [("PATCH", "", {"text": "x"}), ("POST", "/recall", None), ("DELETE", "", None)]
            )
            alice(method, f"/rooms/{room}/messages/{chance.choice(own)}{path}", body)
        else:
            alice.send(room, chance.choice([f"talk {n}", f"@writer request {n}"]))
        crew.clock.now += 150
        if chance.random() < 0.1:
            copy.catch_up()
    copy.catch_up()
    assert copy.messages == bob.messages(room)
    assert [page["messages"] for page in copy.catch_up()] == [[]]


@pytest.mark.parametrize("unseen", ["change", "message"])
def test_a_page_ends_before_a_change_of_which_only_half_can_be_seen_yet(crew, alice, room, unseen):
    alice.send(room, "one")
    alice.send(room, "two")
    before = dict(crew.table.rows)
    alice("PATCH", f"/rooms/{room}/messages/2", {"text": "three"})
    alice.send(room, "four")
    if unseen == "change":
        del crew.table.rows[keys.room_change(room, 4)]
    else:
        crew.table.rows[keys.entry(room, 2)] = before[keys.entry(room, 2)]
    page = alice("GET", f"/rooms/{room}/changes?after=1")
    assert (page["version"], page["more"]) == (3, True)


def test_a_new_message_that_cannot_be_seen_yet_is_not_taken_for_a_deleted_one(crew, alice, room):
    alice.send(room, "one")
    del crew.table.rows[keys.entry(room, 1)]
    assert alice("GET", f"/rooms/{room}/changes?after=1")["version"] == 1
    crew.clock.now += 3600  # by now it is retention that has taken it
    assert [message["removed"] for message in alice("GET", f"/rooms/{room}/changes?after=1")["messages"]] == ["deleted"]


def test_a_client_that_opens_a_room_in_the_middle_of_a_change_still_gets_it(crew, alice, room):
    alice.send(room, "one")
    unseen = crew.table.rows.pop(keys.entry(room, 1))
    copy = Copy(alice, room)
    crew.table.rows[keys.entry(room, 1)] = unseen
    copy.catch_up()
    assert [message["text"] for message in copy.messages] == ["one"]


def test_a_version_that_is_too_old_or_from_the_future_is_told_to_begin_afresh(crew, alice, room):
    for text in ("one", "two"):
        alice.send(room, text)
    del crew.table.rows[keys.room_change(room, 2)]
    assert [alice("GET", f"/rooms/{room}/changes?after={n}")["reset"] for n in (1, 2, 3, 4)] == [
        True,
        False,
        False,
        True,
    ]


def test_sockets_tell_the_members_of_each_change_and_nobody_else(alice, bob, carol, room):
    bobs, carols = bob.listen(), carol.listen()
    alice.send(room, "@writer hello")
    version = bob.rooms()[room]["version"]
    assert (sorted(frame["version"] for frame in bobs), carols) == (list(range(2, version + 1)), [])
    assert {key for frame in bobs for key in frame} == {"room", "version"}
    bobs.clear()
    alice("DELETE", f"/rooms/{room}/members/bob")
    alice.send(room, "after he has gone")
    assert bobs == [{"room": room, "version": version + 1}]


def test_a_new_room_and_a_reader_are_announced(alice, bob):
    alices, bobs = alice.listen(), bob.listen()
    room = alice.group(bob)
    assert bobs == [{"room": room, "version": 1}]
    alice.send(room, "hello")
    alices.clear()
    bob("PUT", f"/rooms/{room}/read", {"up_to": 1})
    assert alices == [{"room": room, "version": 2}]
