"""The concierge and the planner are told enough to open the task room that an author asks for."""

from tests.crews import planned, will_plan
from threadcrew.agents.outputs import AskPlanner


def test_the_concierge_is_told_who_opens_a_room_and_the_planner_what_names_it(crew, slack):
    will_plan(crew.model, planned("writer", place="room"))
    crew.tell(slack, "open a task room called Q3 pricing, and compare our prices")
    assert "task room" in AskPlanner.__doc__
    assert "names the task room" in crew.model.last("planner").system
