"""A task's page says why the task stands as it does."""

from tests.crews import planned, will_plan
from tests.fakes.models import BROKEN


def story(api, crew, said):
    return api.call("GET", f"/tasks/{crew.task(said).id}")


def test_a_refusal_has_its_reason(crew, slack, owner):
    task = story(owner, crew, crew.tell(slack, "@writr a poem"))["task"]
    assert (task["state"], "there is no bot named @writr" in task["reason"]) == ("refused", True)


def test_a_stopped_task_keeps_its_error(crew, slack, owner, paused):
    crew.tell(slack, "stop", after=(said := paused()))
    task = story(owner, crew, said)["task"]
    assert (task["state"], "status 409" in task["reason"]) == ("stopped", True)


def test_a_task_that_was_cut_off_says_by_what(crew, owner, paused):
    said = paused("bob")
    owner.call("DELETE", "/people/slack:U0BOB")
    crew.wait(100)
    assert story(owner, crew, said)["task"]["reason"] == "the person who asked for it no longer has access"


def test_a_failed_report_is_told_from_one_that_took_a_second_attempt(crew, slack, owner):
    def ending(*replies):
        crew.model.queue("report", *replies)
        said = crew.tell(slack, "@researcher @writer the report")
        crew.wait(10)
        task = story(owner, crew, said)["task"]
        return task["state"], task["lacks_report"], "status 409" in (task["reason"] or "")

    assert (ending(BROKEN, BROKEN, BROKEN), ending(BROKEN)) == (("done", True, True), ("done", False, False))


def test_a_waiting_plan_is_shown_until_it_is_answered(crew, slack, owner):
    will_plan(crew.model, planned("researcher", "writer"))
    said = crew.tell(slack, "plan it")
    waiting = story(owner, crew, said)["question"]
    assert (waiting["kind"], waiting["answers"], waiting["digest"]) == ("plan", [], None)
    assert all(words in waiting["text"] for words in ("THE-GOAL", "DUTY-researcher", "DUTY-writer"))
    crew.tell(slack, "yes", after=said)
    assert story(owner, crew, said)["question"] is None
