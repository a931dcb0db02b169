"""A deployment learns from a peer's messages what that peer can do."""

from tests.behaviour.features.federation.rooms.people import write
from threadcrew.domain.federation.peer_messages import Hello
from threadcrew.domain.federation.peers import Peer
from threadcrew.features.federation import signatures


def test_a_peers_abilities_follow_its_upgrade_and_its_rollback(network, acme, globex, monkeypatch):
    def can_after_a_message():
        network.clock.now += 1
        write(network, "globex", "acme", Hello())
        return acme.store.peers.get("globex").can("call_files")

    assert (acme.store.peers.get("globex").can("call_files"), can_after_a_message()) == (False, True)
    monkeypatch.setattr(signatures, "ABILITIES", ())
    assert not can_after_a_message()


def test_a_late_message_from_before_an_upgrade_takes_no_ability_away():
    assert Peer("globex", ()).having_stated(("call_files",), 20).having_stated((), 10).can("call_files")
