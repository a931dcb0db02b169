import pytest

from tests.behaviour.console.api_client import api_of
from tests.fakes.host import FakeHost
from tests.fakes.models import BROKEN
from tests.simulation import BOTS
from threadcrew.accounts import members


@pytest.fixture
def owner(crew):
    return api_of(crew, "olivia", owner=True)


@pytest.fixture
def alice(crew):
    return api_of(crew, "alice")


@pytest.fixture
def host(crew):
    crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"], "card": "Changes our code."}})
    host = FakeHost(crew)
    host.pair()
    host.connect()
    return host


@pytest.fixture
def paused(crew, slack):
    """Has someone ask on Slack, and the writer fail every attempt."""

    def paused(author="alice"):
        crew.model.queue("writer", BROKEN, BROKEN, BROKEN)
        said = crew.tell(slack, "@researcher @writer the report", author)
        crew.wait(10)
        assert crew.task(said).state == "paused"
        return said

    return paused


@pytest.fixture
def link(crew, slack, web):
    """Makes Alice on Slack and Alice in the web chat one person."""

    def link():
        code = members.new_link_code(crew.deployment, crew.store.accounts.get("alice"))
        crew.tell(slack, f"link {code}", room="D0ALICE")
        assert crew.store.people.get("web:alice").linked == ("slack:U0ALICE",)
        return code

    return link
