"""What a host's agent is told about waits, and what decides whether its request is for later."""

import re
import shlex

import pytest

from tests.fakes.models import Use
from tests.triggers import fire, section
from tests.waits import wait_on_host
from threadcrew.prompts.texts import TEXTS


@pytest.mark.parametrize("has_concierge", [True, False])
def test_a_follow_up_with_a_time_is_judged_with_the_history_that_the_concierge_may_see(
    crew, slack, host, has_concierge
):
    if not has_concierge:
        crew.tell(slack, "bots remove concierge", "olivia")
    said = crew.tell(slack, "@coder write the backup script")
    host.finish("It runs on Mondays.")
    crew.model.queue("concierge", Use("timing", is_for_later=False))
    crew.tell(slack, "@coder make it every Friday instead", after=said)
    assert ("It runs on Mondays." in crew.model.last("concierge").user, len(host.held)) == (has_concierge, 1)


def test_the_filters_that_an_agent_is_shown_work(crew, slack, host):
    crew.configure(triggers={"ci": section(request="", when="run.conclusion")})
    crew.tell(slack, "@coder tell me when run 812 fails")
    objection = wait_on_host(host, trigger="ci", filter="run.id == 812").objection
    (for_a_shell,) = shlex.split(re.search(r"--filter ('.+?')", TEXTS["hosts"]["event_command"])[1])
    assert for_a_shell in objection
    assert wait_on_host(host, trigger="ci", filter=for_a_shell).objection == ""
    host.finish("", waits=True)
    fire(crew, {"run": {"id": 812, "conclusion": "failure"}})
    assert "This event came" in host.held[0].work.request
