"""Files in a shared room."""

import hashlib

import msgspec
import pytest

from tests.behaviour.features.federation.rooms.people import follow, write
from tests.behaviour.features.webchat.conftest import Denied
from threadcrew.domain.federation.room_messages import FileGrant, FileReference, Request
from threadcrew.domain.task.effects import FlushPeerOutbox, SignGrant
from threadcrew.features.federation import file_grants, membership, transport

CONTENT = b"THE BYTES"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


def share(person, room):
    person.send(room, "", files=[person.file(room, "a.txt", CONTENT)])


def refusal(network, url):
    with pytest.raises(Denied) as denial:
        follow(network, url)
    return str(denial.value)


def signed_by(crew, to, grant):
    return f"https://{to}.invalid/files/" + file_grants.sign(crew.deployment, SignGrant(to, msgspec.to_builtins(grant)))


def test_a_file_is_fetched_from_where_it_was_sent_when_first_wanted(network, hub, alice, bob, ivy, room, mirror):
    third = ivy.join(alice, room)
    share(alice, room)
    share(bob, mirror)
    network.stop("hub")
    assert [len(crew.blobs.objects) for crew in network.crews.values()] == [0, 1, 1, 0]
    ways = {
        (1, alice, room): [],
        (1, bob, mirror): ["acme"],
        (2, bob, mirror): [],
        (2, alice, room): ["globex"],
        (2, ivy, third): ["acme", "globex"],
    }
    for (message, person, id_), stops in ways.items():
        assert person.download(id_, message) == (stops, CONTENT)
        assert person.messages(id_)[message - 1]["files"][0]["is_elsewhere"] == bool(stops)
        assert person.download(id_, message) == ([], CONTENT)


@pytest.mark.parametrize("sent", [b"BAD BYTES", CONTENT[:-1], CONTENT + b"!"])
def test_a_file_that_is_not_the_one_in_its_message_reaches_nobody(
    network, acme, globex, alice, bob, ivy, room, mirror, sent
):
    third = ivy.join(alice, room)
    share(alice, room)
    share(bob, mirror)
    for crew in (acme, globex):
        crew.blobs.objects.update(dict.fromkeys(crew.blobs.objects, sent))
    for person, id_, message in ((alice, room, 2), (ivy, third, 2), (bob, mirror, 1)):
        with pytest.raises(Denied, match="file_damaged"):
            person.download(id_, message)
    assert [len(crew.blobs.objects) for crew in network.crews.values()] == [0, 1, 1, 0]
    globex.blobs.objects.update(dict.fromkeys(globex.blobs.objects, CONTENT))
    assert alice.download(room, 2)[1] == CONTENT


def test_no_more_of_a_file_is_read_than_its_message_announced(network, alice, bob, room, mirror):
    share(bob, mirror)
    chunks = iter([CONTENT] * 5)
    network.download = lambda *_: chunks
    with pytest.raises(Denied, match="file_damaged"):
        alice.download(room, 1)
    assert len(list(chunks)) == 3


def test_a_member_is_told_to_try_again_while_the_other_deployment_is_down(network, alice, bob, room, mirror):
    share(bob, mirror)
    network.stop("globex")
    with pytest.raises(Denied, match="file_unreachable"):
        alice.download(room, 1)
    network.start("globex")
    assert alice.download(room, 1)[1] == CONTENT


def test_a_member_is_told_of_a_wrong_certificate(network, alice, bob, room, mirror):
    def refused(*_):
        raise transport.CertificateRefused

    share(bob, mirror)
    network.download = refused
    with pytest.raises(Denied, match="file_untrusted"):
        alice.download(room, 1)


def test_a_file_that_is_too_slow_for_a_waiting_browser_is_fetched_in_the_background(network, alice, bob, room, mirror):
    def slowly(our_url, url, within_s):
        if within_s < 300:
            raise TimeoutError
        return download(our_url, url, within_s)

    share(bob, mirror)
    download, network.download = network.download, slowly
    with pytest.raises(Denied, match="file_on_its_way"):
        alice.download(room, 1)
    network.settle()
    assert alice.download(room, 1) == ([], CONTENT)


def test_a_copy_goes_after_its_days_or_with_its_room(network, acme, alice, bob, room, mirror):
    share(bob, mirror)
    alice.download(room, 1)
    network.clock.now += 40 * 24 * 3600
    network.wait(601)
    assert (dict(acme.blobs.objects), alice.download(room, 1)) == ({}, (["globex"], CONTENT))
    alice("DELETE", f"/rooms/{room}")
    network.wait(120)
    assert acme.blobs.objects == {}


def test_a_message_whose_files_name_had_to_be_cut_is_still_its_authors(alice, bob, room, mirror):
    bob.send(mirror, "Mine", files=[bob.file(mirror, "Cut here " + "x" * 115 + ".txt", CONTENT)])
    assert (bob.messages(mirror)[0]["sender"]["id"], bob.view(mirror)) == ("bob", alice.view(room))


def test_a_grant_is_short_lived_and_checked_when_it_is_used(network, alice, bob, room, mirror):
    for _ in range(2):
        share(alice, room)
    old = bob.first_stop(mirror, 1)
    network.wait(91)
    assert refusal(network, old) == "link_spent"
    first, second = (bob.first_stop(mirror, message) for message in (1, 2))
    alice("POST", f"/rooms/{room}/messages/2/recall", hold=FlushPeerOutbox)
    assert (refusal(network, second), follow(network, first)[1]) == ("no_such_message", CONTENT)
    alice.remove(room, bob.address, hold=FlushPeerOutbox)
    assert refusal(network, first) == refusal(network, bob.first_stop(mirror, 1)) == "link_spent"


def test_a_grant_outlives_no_peer_and_no_key_but_new_keys_work(network, acme, globex, alice, bob, room, mirror):
    share(alice, room)
    old = bob.first_stop(mirror, 1)
    for _ in range(5):
        membership.rotate(globex.deployment)
    network.settle()
    new = bob.first_stop(mirror, 1)
    assert (refusal(network, old), follow(network, new)[1]) == ("link_spent", CONTENT)
    membership.remove(acme.deployment, "globex")
    assert refusal(network, new) == "link_spent"


def test_a_peer_gets_no_file_but_those_of_its_members_rooms(network, acme, globex, alice, bob, ivy, room, mirror):
    share(alice, room)
    share(alice, private := alice.group())
    share(bob, "bob")
    good = signed_by(globex, "acme", FileGrant(room, "bob", SHA256, 1))
    assert follow(network, good)[1] == CONTENT
    for url in (
        signed_by(globex, "acme", FileGrant(private, "bob", SHA256, 1)),
        signed_by(globex, "acme", FileGrant(room, "alice", SHA256, 1)),
        signed_by(network.crews["initech"], "acme", FileGrant(room, "bob", SHA256, 1)),
        good.replace("acme.invalid", "initech.invalid"),
        good[:-8] + "A" * 8,
        "https://acme.invalid/files/a.b.c",
    ):
        assert refusal(network, url) == "link_spent"
    own = FileGrant(room, "bob", SHA256, client_id=bob.messages("bob")[0]["client_id"])
    assert refusal(network, signed_by(acme, "globex", own)) == "no_such_file"
    assert network.crews["hub"].take_peer_message(good.rpartition("/")[2].encode())[0] == 401


def test_a_guests_reference_never_stands_for_a_file_of_ours(network, acme, alice, room, mirror, seats):
    share(alice, private := alice.group())
    files = (FileReference("a.txt", len(CONTENT), SHA256),)
    write(network, "globex", "acme", Request(room, "bob", seats["bob"], 1, "send", client_id="a", files=files))
    assert refusal(network, alice.first_stop(room, 1)) == "no_such_file"
    alice.send(room, "@writer read it", quote=1)
    assert CONTENT.decode() not in acme.model.calls[-1].user
    alice("DELETE", f"/rooms/{room}")
    network.wait(120)
    assert alice.download(private, 1)[1] == CONTENT
