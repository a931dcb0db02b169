import pytest

from tests.fakes.internet import Internet
from tests.fakes.tools import FakeSearch, Tracker


@pytest.fixture(autouse=True)
def internet(monkeypatch):
    return Internet(monkeypatch)


@pytest.fixture(scope="session")
def running_tracker():
    with Tracker() as server:
        yield server


@pytest.fixture
def tracker(running_tracker):
    running_tracker.reset()
    return running_tracker


@pytest.fixture
def search():
    with FakeSearch() as fake:
        yield fake


@pytest.fixture
def grant(crew, tracker):
    """Gives the researcher these tools, and anything else that a bot can have."""

    def grant(*tools, **bot):
        crew.configure(mcp={"tracker": tracker.config}, bots={"researcher": {"tools": tools, **bot}, "writer": {}})

    return grant
