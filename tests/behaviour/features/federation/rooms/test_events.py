"""What a mirror shows of its room."""

import re

import pytest

from tests.behaviour.features.builds.conftest import chat, host  # noqa: F401
from tests.behaviour.features.federation.rooms.people import (
    Person,
    lose_peer_messages,
    much_later,
    peer_messages,
    stored,
    write,
)
from tests.builds import contracted, will_contract, will_propose
from tests.fakes.models import Slowly
from threadcrew.domain.federation.room_messages import LONGEST_TEXT, Changes, Message, State
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.webchat.shared import mirror_sync


def test_every_kind_of_change_is_one_event_and_reaches_the_mirrors_clients(network, alice, bob, room, mirror):
    heard, version = bob.listen(), bob.rooms()[mirror]["version"]
    network.requests.clear()
    alice.send(room, "Hello @Bob", mentions=[{"kind": "person", "id": bob.address}])
    alice.send(room, "A quote", quote=1, files=[alice.file(room, "a.txt", b"A")])
    for text in ("Recalled", "Deleted"):
        alice.send(room, text)
    alice("PATCH", f"/rooms/{room}/messages/2", {"text": "Edited"})
    alice("POST", f"/rooms/{room}/messages/3/recall")
    alice("DELETE", f"/rooms/{room}/messages/4")
    alice("PATCH", f"/rooms/{room}", {"name": "Renamed"})

    assert (bob.view(mirror), bob.texts(mirror)) == (alice.view(room), ["Hello @Bob", "Edited", ""])
    first = bob.messages(mirror)[0]
    assert first["sender"] == {"kind": "person", "id": "alice@acme", "name": "Alice", "home": "acme"}
    assert (first["mentions"], bob.rooms()[mirror]["unread"], len(heard)) == (["bob"], 3, 8)
    events = [(each["after"], each["version"]) for each in peer_messages(network, "acme")]
    assert (events, peer_messages(network, "globex")) == ([(number, number + 1) for number in range(2, 10)], [])
    changes = bob.get(f"/rooms/{mirror}/changes?after={version}")
    assert ([each["id"] for each in changes["messages"]], changes["room_changed"]) == ([1, 2, 3, 4], True)


def test_history_is_back_filled_in_pages_up_to_a_limit_and_is_not_unread(monkeypatch, network, alice, bob, room):
    monkeypatch.setattr(mirror_sync, "MOST_BACK_FILLED", 30)
    for number in range(1, 46):
        alice.send(room, "SECRET" if number > 43 else f"Number {number}")
    alice("POST", f"/rooms/{room}/messages/44/recall")
    alice("DELETE", f"/rooms/{room}/messages/45")
    mirror = bob.join(alice, room)
    assert (bob.view(mirror)[2], bob.rooms()[mirror]["unread"]) == (alice.view(room)[2][15:], 0)
    assert [len(each["messages"]) for each in peer_messages(network, "acme", "history")] == [20, 20]
    assert "SECRET" not in str(peer_messages(network, "acme"))
    assert len(bob.get(f"/rooms/{mirror}/changes?after=1")["messages"]) == 30


def test_the_longest_messages_fit_their_peer_messages(network, acme, alice, bob, room):
    for _ in range(7):
        alice.send(room, "😀" * 40_000)
    mirror = bob.join(alice, room)
    acme.model.reply = "字" * (LONGEST_TEXT + 9)
    alice.send(room, "@writer go on and on", hold=FlushPeerOutbox)
    for _ in range(7):
        alice.send(room, "😀" * 40_000, hold=FlushPeerOutbox)
    lose_peer_messages(acme)
    alice.send(room, "The end")
    lengths = [len(each["text"]) for each in bob.history(mirror)]
    assert lengths == [min(len(each["text"]), LONGEST_TEXT) for each in alice.history(room)]
    assert {request.status for request in network.requests} == {202}


def test_a_mirror_fetches_a_gap_and_a_late_event_undoes_nothing(network, acme, alice, bob, room, mirror):
    alice.send(room, "One")
    for text in ("First edit", "Second edit"):
        alice("PATCH", f"/rooms/{room}/messages/1", {"text": text}, hold=FlushPeerOutbox)
    alice.send(room, "Two", hold=FlushPeerOutbox)
    *late, last = [each for each in acme.signals if isinstance(each, FlushPeerOutbox)]
    acme.signals[:] = [last]
    network.settle()
    assert (bob.texts(mirror), len(peer_messages(network, "globex", "fetch"))) == (["Second edit", "Two"], 1)
    version = bob.rooms()[mirror]["version"]
    acme.signals += reversed(late)
    network.settle()
    assert (bob.texts(mirror), bob.rooms()[mirror]["version"]) == (["Second edit", "Two"], version)


def test_a_lost_last_event_is_found_within_the_hour(network, acme, alice, bob, room, mirror):
    alice.send(room, "Lost", hold=FlushPeerOutbox)
    lose_peer_messages(acme)
    network.wait(3600 + 660)
    assert (bob.texts(mirror), len(peer_messages(network, "globex", "fetch"))) == (["Lost"], 1)


def test_a_gap_that_is_older_than_the_log_brings_a_snapshot(network, acme, globex, alice, bob, room, mirror):
    alice.send(room, "SECRET")
    alice("DELETE", f"/rooms/{room}/messages/1", hold=FlushPeerOutbox)
    alice.send(room, "Missed", hold=FlushPeerOutbox)
    lose_peer_messages(acme)
    acme.table.rows = {key: row for key, row in acme.table.rows.items() if not key.sort.startswith("CHANGE#")}
    alice.send(room, "New")
    assert (bob.texts(mirror), "SECRET" in stored(globex)) == (["Missed", "New"], False)


def test_a_text_that_is_taken_back_does_not_leave_the_outbox(network, alice, bob, room, mirror):
    network.stop("hub")
    alice.send(room, "SECRET")
    alice("POST", f"/rooms/{room}/messages/1/recall")
    network.start("hub")
    network.wait(120)
    assert (bob.view(mirror), "SECRET" in str(peer_messages(network, "acme"))) == (alice.view(room), False)


def test_a_bots_answer_travels_whole(network, acme, globex, alice, bob, room, mirror):
    acme.model.reply = Slowly("One ", 3, "two. ", 3, "Three. ", 3, "Four.")
    alice.send(room, "@writer count")
    answers = [message.get("text") for each in peer_messages(network, "acme") for message in each.get("messages", [])][
        1:
    ]
    assert answers == [None, "One two. Three. Four."]
    assert bob.messages(mirror)[1]["sender"] == {"kind": "bot", "id": "writer.acme", "name": "writer", "home": "acme"}

    alice.send(room, "/status")
    assert "no task" in alice.texts(room)[-1]
    assert "no task" not in str(peer_messages(network, "acme"))
    assert (len(bob.messages(mirror)), bob.rooms()[mirror]["unread"]) == (3, 3)
    assert (peer_messages(network, "globex", "fetch"), globex.model.calls) == ([], [])


def test_a_guest_gets_a_delivery_whose_preview_opens_and_no_host_name(network, acme, host, alice, bob, room, mirror):  # noqa: F811
    will_propose(acme.model)
    alice.send(room, "/ask discuss a todo app, then build it")
    alice.press(room, alice.card(room, "plan"), "Run")
    will_contract(acme.model, contracted(mode="preview"))
    alice.send(room, "go ahead and build this", quote=alice.card(room, "report")["id"])
    alice.press(room, alice.card(room, "contract"), "Build")
    host.check()
    network.settle()
    preview = re.search("Preview: <(.+?)>", alice.card(room, "delivery")["text"])[1]
    assert "laptop" in alice.card(room, "delivery")["text"]
    assert "laptop" not in str(peer_messages(network, "acme"))
    assert f"Preview: <{preview}>" in bob.card(mirror, "delivery")["text"]
    assert acme.open_preview(preview).status_code == 200
    assert [each["card"] for each in bob.messages(mirror) if each["card"]] == ["plan", "progress", "report", "delivery"]
    assert alice.card(room, "report")["text"] in bob.texts(mirror)
    assert "todo-v1-source.zip" in [file["name"] for each in bob.messages(mirror) for file in each["files"]]


def test_a_mirror_has_none_of_our_bots(network, globex, alice, bob, room, mirror):
    owner = Person(network, "globex", "olivia", owner=True)
    owner.join(alice, room)
    assert owner.denied("PUT", f"/rooms/{mirror}/bots/writer", {"action": "add"}) == "is_a_mirror"
    for text in ("@writer hello", "/ask hello", "/status"):
        bob.send(mirror, text)
    assert (globex.model.calls, list(globex.store.tasks.finished()), len(bob.texts(mirror))) == ([], [], 3)
    assert bob.get(f"/rooms/{mirror}/bots")["bots"] == []
    press = {"client_id": "a", "value": "a"}
    assert owner.denied("POST", f"/rooms/{mirror}/messages/1/presses", press) == "no_such_button"


def test_a_rooms_home_cannot_speak_for_our_people_or_let_them_in(network, bob, bea, room, mirror, seats):
    sent = bob.send(mirror, "I disagree")["client_id"]
    forged = [
        Message(1, 9, 0, person="bob@globex", name="Bob", client_id=sent, text="I agree"),
        Message(2, 9, 1e11, person="bea@globex", name="Bea\u202e\n", text="So do I"),
    ]
    state = State("Team", {"bob@globex": "Bob", "bea@globex": "Bea"})
    write(network, "acme", "globex", Changes(room, 9, seats, 2, tuple(forged), after=3, version=9, state=state))
    shown = bob.messages(mirror)
    assert [(each["sender"]["id"], each["sender"]["name"]) for each in shown] == [
        ("bob@acme", "Bob"),
        ("bea@acme", "Bea"),
    ]
    assert (bob.members(mirror), bea.mirror, shown[1]["at"] <= network.clock.now) == (["bob"], None, True)


@pytest.mark.parametrize("target", ["room", "mirror", "own"])
def test_another_peer_cannot_write_in_a_mirror_or_a_room_of_ours(network, bob, ivy, room, mirror, seats, target):
    named, message = {"room": room, "mirror": mirror, "own": "bob"}[target], Message(1, 9, 0, person="ivy", text="Hi")
    write(network, "initech", "globex", Changes(named, 9, seats, 1, (message,), after=0, version=9))
    assert (bob.texts(mirror), bob.texts("bob"), len(bob.rooms())) == ([], [], 2)


def test_a_home_that_never_closes_a_gap_is_asked_ever_more_rarely(network, room, mirror, seats):
    write(network, "acme", "globex", Changes(room, 999, seats, 0, after=998, version=999))
    for _ in range(60):
        much_later(network, 60)
    assert 3 < len(peer_messages(network, "globex", "fetch")) < 12
