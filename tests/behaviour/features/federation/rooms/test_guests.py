"""Who is in a shared room: invitations, and every way in which a membership ends."""

import pytest

from tests.behaviour.features.federation.rooms.people import (
    Person,
    lose_peer_messages,
    much_later,
    outbox,
    peer_messages,
    stored,
    write,
)
from tests.crews import planned, will_plan
from threadcrew.domain.federation.room_messages import Accept, Changes, Fetch, Invite, Leave, State
from threadcrew.domain.task.effects import FlushPeerOutbox
from threadcrew.features.federation import membership
from threadcrew.features.webchat.shared import guests, invitations

WEEK_S = 7 * 24 * 3600


def test_an_invitation_shows_to_its_person_alone_and_accepting_makes_a_member_and_a_mirror(alice, bob, bea, room):
    heard = bob.listen()
    alice.invite(room, bob.get("/rooms")["address"])
    (invitation,) = bob.invitations()
    assert [invitation[field] for field in ("home", "name", "inviter", "state")] == ["acme", "Team", "Alice", "open"]
    assert (bea.invitations(), bob.mirror, alice.members(room), len(heard)) == ([], None, ["alice"], 1)
    assert bea.denied("POST", f"/room-invitations/{invitation['id']}/accept") == "no_such_invitation"
    assert [each["address"] for each in alice.get(f"/rooms/{room}/guests")["invited"]] == ["bob@globex"]

    bob.accept()
    guest = {"id": "bob@globex", "role": "member", "name": "Bob", "home": "globex"}
    assert (alice.rooms()[room]["members"][1], alice.get(f"/rooms/{room}/guests")["invited"]) == (guest, [])
    mirror = bob.rooms()[bob.mirror]
    assert (mirror["name"], mirror["home"], bob.members(bob.mirror)) == ("Team", "acme", ["alice@acme", "bob"])
    assert (bob.invitations(), bea.denied("GET", f"/rooms/{bob.mirror}")) == ([], "no_such_room")


def test_a_peer_cannot_tell_whether_an_account_exists(network, globex, alice, bob, room):
    for address in ("bob@globex", "nobody@globex"):
        alice.invite(room, address)
    assert (peer_messages(network, "globex"), {request.status for request in network.requests}) == ([], {202})
    assert [each["failure"] for each in alice.get(f"/rooms/{room}/guests")["invited"]] == [None, None]
    assert "nobody" not in stored(globex)


def test_only_an_admin_invites_and_only_to_a_group_and_from_a_peer(network, alice, bob, mirror):
    amy = Person(network, "acme", "amy")
    room = alice.group(amy)
    assert amy.denied("PUT", f"/rooms/{room}/guests/bob@globex") == "not_an_admin"
    assert bob.denied("PUT", f"/rooms/{mirror}/guests/amy@acme") == "not_an_admin"
    assert alice.denied("PUT", "/rooms/alice/guests/bob@globex") == "not_a_group"
    assert alice.denied("PUT", f"/rooms/{room}/guests/bob@nowhere") == "no_such_peer"
    assert alice.denied("PUT", f"/rooms/{room}/guests/amy@acme") == "no_such_peer"
    assert alice.denied("PUT", f"/rooms/{room}/guests/bob") == "invalid"


def test_an_invitation_is_declined_withdrawn_or_expires(network, acme, alice, bob, room):
    alice.invite(room, bob.address)
    bob("DELETE", f"/room-invitations/{bob.invitations()[0]['id']}")
    assert (bob.invitations(), alice.get(f"/rooms/{room}/guests")["invited"]) == ([], [])
    alice.invite(room, bob.address)
    alice.remove(room, bob.address)
    assert bob.invitations() == []
    alice.invite(room, bob.address)
    (invitation,) = bob.invitations()
    much_later(network, WEEK_S)
    assert bob.denied("POST", f"/room-invitations/{invitation['id']}/accept") == "no_such_invitation"
    assert (bob.invitations(), acme.unfinished()) == ([], [])


def test_a_withdrawal_holds_when_it_overtakes_the_invitation_or_crosses_the_acceptance(network, acme, alice, bob, room):
    alice.invite(room, bob.address, hold=FlushPeerOutbox)
    alice.remove(room, bob.address, hold=FlushPeerOutbox)
    acme.signals.reverse()
    network.settle()
    assert bob.invitations() == []

    alice.invite(room, bob.address)
    alice.remove(room, bob.address, hold=FlushPeerOutbox)
    bob.accept()
    assert ([each["state"] for each in bob.invitations()], bob.mirror) == (["void"], None)
    assert alice.members(room) == ["alice"]


def test_an_invitation_or_acceptance_that_comes_back_says_why_and_can_be_sent_again(hub, alice, bob, room):
    def route(reaches):
        hub.configure(federation={"name": "hub", "hub": True, "peers": {"acme": {"reaches": reaches}}})

    route([])
    alice.invite(room, bob.address)
    assert alice.get(f"/rooms/{room}/guests")["invited"][0]["failure"]["code"] == "no_route"
    route(["globex"])
    alice.invite(room, bob.address)
    route([])
    bob.accept()
    assert bob.invitations()[0]["failure"]["code"] == "no_route"
    route(["globex"])
    bob.accept()
    assert (bob.invitations(), alice.members(room)) == ([], ["alice", "bob@globex"])


def test_guests_peers_and_invitations_have_limits(monkeypatch, alice, bob, ivy, room):
    monkeypatch.setattr(guests, "MOST_GUESTS_OF_A_PEER", 2)
    monkeypatch.setattr(guests, "MOST_PEERS_OF_A_ROOM", 1)
    monkeypatch.setattr(invitations, "MOST_FROM_A_PEER", 2)
    monkeypatch.setattr(invitations, "MOST_OF_A_PERSON", 3)
    for address in ("bob@globex", "two@globex", "two@globex"):
        alice.invite(room, address)
    assert alice.denied("PUT", f"/rooms/{room}/guests/three@globex") == "too_many_guests"
    assert alice.denied("PUT", f"/rooms/{room}/guests/ivy@initech") == "too_many_peers"
    for admin in (alice, alice, ivy, ivy):
        admin.invite(admin.group(), bob.address)
    assert [each["home"] for each in bob.invitations()] == ["acme", "acme", "initech"]


def test_nobody_gets_in_without_both_an_invitation_and_their_own_acceptance(network, acme, alice, bob, ivy, room):
    alice.send(room, "SECRET")
    alice.invite(room, bob.address)
    (invitation,) = (each["invitation"] for each in peer_messages(network, "acme", "invite"))
    write(network, "globex", "acme", Accept(room, "bob", "guessed", "Bob", "https://globex.invalid"))
    write(network, "globex", "acme", Accept(room, "bea", invitation, "Bea", "https://globex.invalid"))
    write(network, "initech", "acme", Accept(room, "bob", invitation, "Bob", "https://initech.invalid"))
    write(network, "globex", "acme", Fetch(room, {"bob": invitation}, 1, before=9))
    write(network, "initech", "acme", Leave(room, {"bob": invitation}))
    assert (alice.members(room), "SECRET" in str(peer_messages(network, "acme"))) == (["alice"], False)
    assert len(alice.get(f"/rooms/{room}/guests")["invited"]) == 1

    ivy.invite(theirs := ivy.group(), bob.address)
    seats = {"bob": peer_messages(network, "initech", "invite")[0]["invitation"]}
    write(network, "initech", "globex", Changes(theirs, 9, seats, 0, version=9, state=State("Mine", {bob.address: ""})))
    assert bob.mirror is None


@pytest.mark.parametrize("url", ["http://acme.invalid", "javascript:alert(1)", "https://acme.invalid/a?b"])
def test_an_invitation_with_an_unfit_address_is_refused(network, bob, url):
    write(network, "acme", "globex", Invite("room", "bob", "one", "Team", "Alice", network.clock.now + 60, url))
    assert bob.invitations() == []


def test_a_guest_is_never_an_admin_nor_taken_for_a_namesake_of_ours(network, alice, bob, room, mirror):
    namesake = Person(network, "acme", "bob")
    assert namesake.denied("GET", f"/rooms/{room}") == "no_such_room"
    assert alice.denied("PUT", f"/rooms/{room}/members/bob@globex", {"role": "admin"}) == "invalid"
    alice("PUT", f"/rooms/{room}/members/bob", {})
    bob.send(mirror, "mine")
    assert namesake.denied("POST", f"/rooms/{room}/messages/1/recall") == "not_your_message"
    alice("DELETE", f"/rooms/{room}/members/alice")
    roles = {member["id"]: member["role"] for member in namesake.rooms()[room]["members"]}
    assert (roles, bob.members(mirror)) == ({"bob@globex": "member", "bob": "admin"}, ["bob@acme", "bob"])
    for call in (("PATCH", f"/rooms/{mirror}", {"name": "Mine"}), ("DELETE", f"/rooms/{mirror}")):
        assert bob.denied(*call) == "not_an_admin"


def test_a_task_room_has_no_guests(network, acme, alice, bob, room, mirror):
    will_plan(acme.model, planned("researcher", "writer", place="room"))
    alice.send(room, "/ask plan it")
    alice.press(room, alice.card(room, "plan"), "Run")
    assert alice.members(alice.card(room, "room")["room"]) == ["alice"]
    assert {each["room"] for each in peer_messages(network, "acme", "rooms.")} == {room}


def test_a_removed_guest_gets_nothing_more_even_from_the_outbox(network, acme, globex, alice, bob, room, mirror):
    alice.send(room, "EARLY")
    network.stop("hub")
    alice.send(room, "WAITING")
    alice.remove(room, bob.address)
    alice.send(room, "LATE")
    network.start("hub")
    network.wait(180)
    assert [word for word in ("WAITING", "LATE") if word in str(peer_messages(network, "acme"))] == []
    assert (bob.mirror, "EARLY" in stored(globex), globex.unfinished(), acme.unfinished()) == (None, False, [], [])


def test_the_next_event_ends_it_for_one_whose_colleague_stays(network, acme, alice, bob, bea, room, mirror):
    assert bea.join(alice, room) == mirror
    alice.remove(room, bob.address, hold=FlushPeerOutbox)
    lose_peer_messages(acme)
    alice.send(room, "After Bob")
    assert (bob.mirror, bea.texts(mirror), bea.members(mirror)) == (None, ["After Bob"], ["alice@acme", "bea"])


def test_the_outbox_shows_nothing_to_a_removed_guest_whose_colleague_stays(
    network, acme, alice, bob, bea, room, mirror
):
    bea.join(alice, room)
    alice.send(room, "Waiting", hold=FlushPeerOutbox)
    (event,) = acme.signals
    alice.remove(room, bob.address, hold=FlushPeerOutbox)
    acme.signals[:] = [event]
    network.settle()
    assert (bob.mirror, bea.texts(mirror)) == (None, ["Waiting"])


def test_a_late_copy_of_an_invitation_that_has_been_used_does_not_show(network, acme, globex, alice, bob, room):
    """The home would go on counting their requests, and take new ones for those that it has decided."""
    alice.invite(room, bob.address, hold=FlushPeerOutbox)
    alice.invite(room, bob.address, hold=FlushPeerOutbox)
    late = acme.signals.pop()
    network.settle()
    bob.accept()
    bob("DELETE", f"/rooms/{bob.mirror}/members/bob", hold=FlushPeerOutbox)
    lose_peer_messages(globex)
    acme.signals.append(late)
    network.settle()
    assert (len(peer_messages(network, "acme", "invite")), bob.invitations()) == (2, [])


@pytest.mark.parametrize(
    "ending", ["leaves", "room closes", "last of ours leaves", "loses access", "acme removes", "globex removes", "hub"]
)
def test_a_mirror_is_erased_when_its_last_member_goes(network, hub, acme, globex, alice, bob, room, mirror, ending):
    alice.send(room, "WORDS")
    owner = Person(network, "globex", "olivia", owner=True)
    {
        "leaves": lambda: bob("DELETE", f"/rooms/{mirror}/members/bob"),
        "room closes": lambda: alice("DELETE", f"/rooms/{room}"),
        "last of ours leaves": lambda: alice("DELETE", f"/rooms/{room}/members/alice"),
        "loses access": lambda: owner("DELETE", "/people/web:bob"),
        "acme removes": lambda: membership.remove(acme.deployment, "globex"),
        "globex removes": lambda: membership.remove(globex.deployment, "acme"),
        "hub": lambda: membership.remove(hub.deployment, "globex"),
    }[ending]()
    network.settle()
    if room in alice.rooms():
        alice.send(room, "LATER WORDS")
        assert "LATER WORDS" not in stored(globex)
    much_later(network, 3600)
    network.wait(60)
    assert ("WORDS" in stored(globex), globex.store.rooms.of("bob")[1:], outbox(globex)) == (False, [], [])
    assert (globex.unfinished(), acme.unfinished()) == ([], [])
    assert room not in alice.rooms() or alice.members(room) == ["alice"]


def test_leaving_holds_though_its_peer_message_is_lost_and_one_can_come_back(network, globex, alice, bob, room, mirror):
    bob.send(mirror, "Mine")
    bob("DELETE", f"/rooms/{mirror}/members/bob", hold=FlushPeerOutbox)
    lose_peer_messages(globex)
    assert (bob.mirror, alice.members(room)) == (None, ["alice", "bob@globex"])
    alice.send(room, "Anyone?")
    assert alice.members(room) == ["alice"]
    again = bob.join(alice, room)
    bob("PATCH", f"/rooms/{again}/messages/1", {"text": "Still mine"})
    assert (again != mirror, bob.texts(again)) == (True, ["Still mine", "Anyone?"])


def test_both_sides_audit_who_came_and_went(acme, globex, alice, bob, room, mirror):
    alice.remove(room, bob.address)
    events = [{each.event: (each.actor, each.reason) for each in crew.store.audit.between()} for crew in (acme, globex)]
    assert [events[0][f"guest_{what}"] for what in ("invited", "joined", "left")] == [
        ("alice", "bob@globex"),
        ("bob@globex", ""),
        ("alice", "bob@globex removed"),
    ]
    assert {"invitation_accepted", "mirror_joined", "mirror_left"} <= events[1].keys()
