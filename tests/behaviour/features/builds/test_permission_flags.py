"""A builder's agent that has no sandbox is started with asking switched on, like a bot's."""

import pytest

from tests.behaviour.features.builds.test_on_a_host import WRITES, order, program, without  # noqa: F401
from tests.machine import AGENT


@pytest.fixture
def build(chat, program, order, without, tmp_path):  # noqa: F811
    """Runs a round with an agent of this name, in the first of these modes. Returns the last post."""

    def build(name, modes, **settings):
        without("bwrap")
        agent = {"command": [*AGENT, f"--name={name}"], "agent_environment": [f"AGENT_MODES={modes}"]}
        program.builder |= agent | {"require_sandbox": False} | settings
        program.granted = {"unconfined"}
        said = order(WRITES, f"do touch {tmp_path}/acted")
        program.run()
        return chat.texts(said)[-1]

    return build


def test_an_agent_that_will_not_ask_gets_no_prompt(build, tmp_path):
    assert ("acts_without_asking: true" in build("another", "yolo"), (tmp_path / "acted").exists()) == (True, False)


def test_it_builds_once_the_hosts_user_has_accepted_that(build, tmp_path):
    build("another", "yolo", acts_without_asking=True)
    assert (tmp_path / "acted").exists()
