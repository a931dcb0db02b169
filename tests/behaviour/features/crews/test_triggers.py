"""A trigger can name a saved crew, and no namesake gets its events."""

import pytest

from tests.crews import BOTS, question
from tests.fakes.models import Use
from tests.triggers import fire


@pytest.mark.parametrize("has_run", [False, True])
def test_a_namesake_of_its_crew_gets_no_event_until_it_is_resumed(crew, slack, save, has_run):
    save(slack)
    crew.model.queue("concierge", Use("trigger"), Use("drafted", kind="make", name="ci", request="@weekly-report Go."))
    crew.press(slack, question(slack, crew.tell(slack, "On each event, run it", "olivia")), "Confirm", "olivia")
    if has_run:
        assert fire(crew, "first").outcome == "task"
    crew.tell(slack, "crews delete weekly-report")
    save(slack, "analyst", "editor")
    assert (fire(crew, "second").reason, crew.model.calls) == ("reason.name_replaced", [])
    assert crew.store.triggers.get("ci").reason.key == "reason.crew_replaced"
    crew.tell(slack, "triggers resume ci", "olivia")
    fire(crew, "third")
    assert [call.bot for call in crew.model.calls if call.bot in BOTS] == ["analyst", "editor"]
