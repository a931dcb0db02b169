import pytest

from tests.browser.conftest import browser  # noqa: F401
from tests.fakes.models import Script
from tests.federation import Federation


@pytest.fixture(scope="session")
def own_stack(tmp_path_factory):
    with Federation(tmp_path_factory.mktemp("federation"), emulated=["globex"], lease_s=6) as federation:
        federation.start().add_bot("translator.globex")
        yield federation


@pytest.fixture
def federation(own_stack):
    """Shared by all tests, with fresh scripts for the models."""
    for stack in own_stack.stacks.values():
        stack.models.script = Script()
    return own_stack
