"""A room's bots read the files of its guests."""

import pytest

from tests.fakes.models import Use

CONTENT = "THE BYTES"
LOST = "Not received: a.txt did not pass intact"


@pytest.fixture(autouse=True)
def shared(bob, mirror):
    bob.send(mirror, "", files=[bob.file(mirror, "a.txt", CONTENT.encode())])


def test_a_bot_reads_a_guests_file_that_is_quoted_or_named_and_it_is_fetched_once(network, acme, alice, room):
    alice.send(room, "@writer read this", quote=1)
    alice.send(room, "@editor read a.txt")
    assert [CONTENT in acme.model.last(bot).user for bot in ("writer", "editor")] == [True, True]
    assert network.stops == ["globex"]


def test_a_bot_opens_a_guests_file_by_itself(acme, alice, room):
    acme.model.queue("writer", Use("open_file", name="a.txt"), "Read.")
    alice.send(room, "@writer what has Bob sent?")
    assert CONTENT in acme.model.last("writer").outputs[-1]


@pytest.mark.parametrize("mishap", ["changed", "down", "removed"])
def test_the_bot_and_the_room_are_told_of_a_file_that_does_not_cross(network, acme, globex, alice, bob, room, mishap):
    if mishap == "changed":
        globex.blobs.objects.update(dict.fromkeys(globex.blobs.objects, b"BAD BYTES"))
    elif mishap == "down":
        network.stop("globex")
    else:
        alice.remove(room, bob.address)
    alice.send(room, "@writer read this", quote=1)
    network.wait(5)
    seen = acme.model.last("writer").user
    assert ("BYTES" in seen, "did not arrive" in seen, dict(acme.blobs.objects)) == (False, True, {})
    assert LOST in alice.history(room)[-1]["text"]


def test_the_bots_copy_goes_with_the_guests_message(network, acme, alice, bob, room, mirror):
    alice.send(room, "@writer read this", quote=1)
    assert CONTENT.encode() in acme.blobs.objects.values()
    bob("POST", f"/rooms/{mirror}/messages/1/recall")
    network.wait(61)
    assert dict(acme.blobs.objects) == {}
