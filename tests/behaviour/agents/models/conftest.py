import pytest

from tests.behaviour.agents.tools.conftest import grant, internet, running_tracker, tracker  # noqa: F401
from tests.fakes.providers import CURRENT


@pytest.fixture
def use(crew, server):
    """Has the model function make real requests to a current model of one provider, and gives that model's keys."""

    def use(through="openai", /, **keys):
        model = server.config(through) | {"name": CURRENT[through]} | keys
        crew.use_providers(server)
        crew.configure(models={"default": model})
        return model

    return use
