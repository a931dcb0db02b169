"""In a shared room, each deployment keeps its people's files as long as their messages, and erases both together."""

import pytest

from tests.behaviour.app.test_erasure import MARK, copies

DAY_S = 24 * 3600


@pytest.mark.parametrize("how", ["recall", "delete"])
@pytest.mark.parametrize("author", ["member", "guest"])
def test_a_file_lasts_until_its_message_is_removed(network, acme, globex, alice, bob, room, mirror, author, how):
    person, id_ = (alice, room) if author == "member" else (bob, mirror)
    person.send(id_, MARK, files=[person.file(id_, f"{MARK}.txt", MARK.encode())])
    acme.model.reply = "Fine."
    alice.send(room, "@writer explain", quote=1)
    acme.clock.now += 40 * DAY_S
    network.wait(601)
    assert [alice.download(room, 1)[1], bob.download(mirror, 1)[1]] == [MARK.encode()] * 2
    alice("DELETE", f"/rooms/{room}/messages/{alice.messages(room)[-1]['id']}")  # its note names a guest's file
    if how == "recall":
        person("POST", f"/rooms/{id_}/messages/1/recall")
    else:
        alice("DELETE", f"/rooms/{room}/messages/1")
    network.wait(121)
    assert [(copies(crew), crew.blobs.objects) for crew in (acme, globex)] == [([], {})] * 2
