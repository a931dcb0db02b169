import pytest

from tests.behaviour.agents.tools.conftest import running_tracker, tracker  # noqa: F401
from tests.behaviour.features.federation.calls.parties import OPEN
from tests.fakes.host import FakeHost
from tests.fakes.web import WebClient
from tests.simulation import BOTS


@pytest.fixture
def offer(network, globex):
    """Configures globex's `coder`."""

    def offer(sections=(), **coder):
        coder = {"card": "Writes code.", "instructions": "HOME-PERSONA", "outside": OPEN} | coder
        globex.configure(bots=BOTS | {"coder": coder}, **dict(sections))
        network.wait(60)

    offer({"limits": {"retry_delay_s": 0}})
    return offer


@pytest.fixture
def chat(network, acme, slack, offer):
    """At acme, in a room to which `coder.globex` has been added."""
    acme.configure(slack=slack.config)
    acme.tell(slack, "bots add coder.globex", "olivia")
    network.requests.clear()
    return slack


@pytest.fixture
def ask(network, acme, chat):
    def ask(text="@coder.globex fix it", *author, hold=(), **details):
        said = chat.say(text, *author, **details)
        assert acme.deliver(chat, said) == 200
        network.settle(hold)
        return said

    return ask


@pytest.fixture
def desk(globex):
    """Someone's own room in globex's web chat."""
    return lambda name, **account: WebClient(globex.request, globex.sign_up(name, **account), name)


@pytest.fixture
def away(globex, offer):
    offer(host="laptop")
    away = FakeHost(globex)
    assert away.pair()[0] == 200
    globex.hosts.set_bound("laptop", "peer:acme", bound=True)
    return away
