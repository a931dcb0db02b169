import pytest

from tests.network import Network
from threadcrew.features.federation import transport


@pytest.fixture
def network(monkeypatch):
    """A hub, with acme and globex as its members."""
    network = Network()
    monkeypatch.setattr(transport, "download", lambda *request: network.download(*request))
    network.add("hub", hub=True)
    for name in ("acme", "globex"):
        network.add(name)
        network.join(name)
    network.requests.clear()
    return network


@pytest.fixture
def hub(network):
    return network.crews["hub"]


@pytest.fixture
def acme(network):
    return network.crews["acme"]


@pytest.fixture
def globex(network):
    return network.crews["globex"]


@pytest.fixture
def crew(acme):
    """The platforms' fixtures are acme's."""
    return acme
