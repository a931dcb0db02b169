"""The concierge proposes a saved crew that a request asks for in plain words."""

import pytest

from tests.crews import BOTS, planned, question
from tests.fakes.models import Use

ASKING, RUN = "run the Weekly Report for March", Use("hand_over", bot="Weekly Report")


@pytest.fixture
def saved(crew, save):
    def saved(chat, **where):
        save(chat, **where)
        crew.model.queue("concierge", RUN)

    return saved


def test_its_plan_is_proposed_without_planning_and_runs_once_confirmed(crew, chat, saved):
    saved(chat)
    said = crew.tell(chat, ASKING)
    assert (crew.model.bots, "THE-GOAL" in question(chat, said).text) == (["concierge"], True)
    crew.press(chat, question(chat, said), "Run")
    assert (crew.task(said).state, "planner" in crew.model.bots) == ("done", False)
    assert "for March" in crew.model.last("writer").user


def test_a_private_rooms_crew_is_not_proposed_elsewhere(crew, slack, saved):
    saved(slack, room="C0PRIVATE")
    said = crew.tell(slack, ASKING)
    assert ("planner" in crew.model.bots, "THE-GOAL" in str(slack.texts(said))) == (True, False)


def test_the_askers_own_rights_count(crew, slack, saved):
    saved(slack)
    crew.configure(bots=BOTS | {"writer": {"people": ["U0BOB"]}})
    assert "cannot run for you" in slack.texts(crew.tell(slack, ASKING))[0]


def test_the_proposed_plan_can_be_changed_and_the_saved_one_stays(crew, slack, saved):
    saved(slack)
    said = crew.tell(slack, ASKING)
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="change"))
    crew.model.queue("planner", planned("researcher", "writer", "editor"))
    crew.tell(slack, "add the editor", after=said)
    (kept,) = crew.store.crews.saved()
    assert (len(crew.task(said).plan.steps), len(kept.plan.steps)) == (3, 2)
