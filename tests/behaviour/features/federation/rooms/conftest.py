import pytest

from tests.behaviour.features.federation.rooms.people import Person


@pytest.fixture
def alice(network):
    return Person(network, "acme", "alice")


@pytest.fixture
def bob(network):
    return Person(network, "globex", "bob")


@pytest.fixture
def bea(network):
    return Person(network, "globex", "bea")


@pytest.fixture
def ivy(network):
    network.add("initech")
    network.join("initech")
    return Person(network, "initech", "ivy")


@pytest.fixture
def room(alice):
    """Alice's group, at acme."""
    return alice.group()


@pytest.fixture
def mirror(alice, bob, room):
    """Bob's copy of it, at globex."""
    return bob.join(alice, room)


@pytest.fixture
def seats(acme, room, mirror):
    return {"bob": acme.store.rooms.get(room).members["bob@globex"].invitation}
