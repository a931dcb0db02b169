"""A question that got no yes does not look as if it still stood."""

from tests.crews import planned
from tests.fakes.models import Use


def test_a_cancelled_plan_says_so(crew, chat, propose):
    _, plan = propose()
    crew.press(chat, plan, "Cancel")
    assert ("Cancelled." in plan.text, "THE-GOAL" in plan.text, plan.buttons) == (True, True, {})


def test_a_plan_that_was_stopped_says_that_it_is_cancelled(crew, chat, propose):
    said, plan = propose()
    crew.tell(chat, "stop", after=said)
    assert "Cancelled." in plan.text


def test_a_replaced_plan_says_so_and_the_confirmed_one_does_not(crew, chat, propose):
    said, plan = propose()
    crew.model.queue("concierge", Use("answer_question", task=crew.task(said).id, answer="change"))
    crew.model.queue("planner", planned("researcher", "editor"))
    crew.tell(chat, "the editor instead", after=said)
    (new,) = chat.showing("version 2")
    crew.press(chat, new, "Run")
    assert ["No longer valid" in post.text for post in (plan, new)] == [True, False]


def test_a_question_about_a_change_is_not_marked_as_replaced_by_its_answer(crew, chat, propose):
    said, _ = propose()
    change = Use("answer_question", task=crew.task(said).id, answer="change")
    crew.model.queue("concierge", change, change)
    crew.model.queue("planner", planned(kind="question", question="Which editor?"), planned("researcher", "editor"))
    for text in ("use an editor", "the usual one"):
        crew.tell(chat, text, after=said)
    (asked,), (_,) = chat.showing("Which editor?"), chat.showing("version 2")
    assert "No longer valid" not in asked.text
