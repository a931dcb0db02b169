import pytest

from tests.behaviour.accounts.callers import browser, invited, login
from tests.fakes.oidc import FakeProvider
from tests.simulation import URL


@pytest.fixture
def owner(crew):
    return browser(crew, login(crew))


@pytest.fixture
def ann(owner):
    return invited(owner, "Ann")


@pytest.fixture
def provider(crew):
    with FakeProvider(URL) as fake:
        crew.configure(web={"oidc": fake.config()})
        yield fake


@pytest.fixture
def traces(crew, lines):
    """Those of some secrets that have been logged, or written to the table even for a moment."""
    written = []
    crew.table.after_write = written.extend

    def traces(*secrets):
        assert written
        assert lines
        everything = repr((written, lines, crew.table.rows))
        return [secret for secret in secrets if secret in everything]

    return traces
