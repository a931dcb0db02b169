"""A schedule can name a saved crew. The simulation begins at 08:00 UTC."""

import pytest

from tests.crews import BOTS, question
from tests.fakes.models import Use
from tests.schedules import scheduled, will_draft
from threadcrew.app.sweeper import sweep


@pytest.fixture
def schedule(crew):
    def schedule(chat, **where):
        will_draft(crew.model, scheduled("0 9 * * *", bots=["weekly-report"]))
        said = crew.tell(chat, "Every day at 9, run weekly-report", **where)
        assert "weekly-report: A saved crew" in repr(crew.model.calls[-1])
        crew.press(chat, question(chat, said), "Schedule")
        return crew.task(said).id

    return schedule


def workers_of_next_run(crew):
    crew.model.calls.clear()
    crew.clock.now += 24 * 3600
    sweep(crew.roles["sweeper"].deployment, lambda: 55)
    crew.settle()
    return [call.bot for call in crew.model.calls if call.bot in BOTS]


def test_each_run_has_the_crews_present_plan_and_opens_no_room(crew, slack, save, schedule):
    save(slack)
    id_ = schedule(slack, room="C0OTHER")
    assert workers_of_next_run(crew) == ["researcher", "writer"]
    save(slack, "researcher", "analyst", "writer", "editor")
    assert workers_of_next_run(crew) == ["researcher", "analyst", "writer", "editor"]
    assert crew.store.tasks.get(crew.store.schedules.get(id_).last_task).workplace is None


def test_it_is_suspended_when_the_crew_goes_and_a_namesake_has_to_be_accepted(crew, web, save, schedule, reply):
    save(web)
    id_ = schedule(web)
    crew.tell(web, "crews delete weekly-report")
    assert "its crew weekly-report no longer exists" in reply(web, "schedules")
    save(web, "analyst", "editor")
    assert workers_of_next_run(crew) == []
    assert "is suspended, because its crew weekly-report was deleted" in web.posts[-1].text
    crew.tell(web, f"schedules resume {id_}")
    assert workers_of_next_run(crew) == ["analyst", "editor"]


def test_a_private_crew_cannot_be_scheduled_elsewhere(crew, slack, save):
    save(slack, room="C0PRIVATE", goal="SECRET")
    will_draft(crew.model, *[scheduled(bots=["weekly-report"])] * 3)
    said = crew.tell(slack, "Every day at 9, run weekly-report")
    assert question(slack, said) is None
    assert "A saved crew" not in repr(crew.model.calls)


def test_a_crew_that_has_gone_out_of_reach_is_not_offered_and_its_bots_are_not_named(crew, slack, save, narrow):
    save(slack, room="C0RANDOM")
    narrow()
    crew.configure(bots=BOTS | {"writer": {"people": ["U0BOB"]}})
    will_draft(crew.model, *[scheduled(bots=["weekly-report"])] * 3)
    said = crew.tell(slack, "Every day at 9, run weekly-report")
    assert (question(slack, said), "writer" in " ".join(slack.texts(said))) == (None, False)
    assert "A saved crew" not in repr(crew.model.calls)


def test_a_late_confirmation_names_none_of_its_bots(crew, slack, save, narrow):
    save(slack, room="C0RANDOM")
    will_draft(crew.model, scheduled(bots=["weekly-report"]))
    said = crew.tell(slack, "Every day at 9, run weekly-report")
    narrow()
    crew.configure(bots=BOTS | {"writer": {"people": ["U0BOB"]}})
    crew.press(slack, question(slack, said), "Schedule")
    assert "writer" not in repr((slack.texts(said), slack.ephemeral_messages))


def test_it_is_suspended_when_the_crew_goes_out_of_reach(crew, slack, save, schedule, narrow):
    save(slack, room="C0RANDOM")
    schedule(slack)
    narrow()
    assert workers_of_next_run(crew) == []
    assert "its crew weekly-report no longer exists here" in slack.posts[-1].text


@pytest.mark.parametrize("narrow", ["the room turns private"], indirect=True)
def test_a_namesake_of_a_crew_that_is_out_of_reach_has_to_be_accepted(crew, slack, save, schedule, reply, narrow):
    save(slack, room="C0RANDOM")
    id_ = schedule(slack)
    narrow()
    save(slack, "analyst", "editor", room="C0OTHER", author="bob")
    assert workers_of_next_run(crew) == []
    crew.tell(slack, f"schedules resume {id_}")
    assert workers_of_next_run(crew) == ["analyst", "editor"]
    assert "suspended" not in reply(slack, "schedules")


@pytest.mark.parametrize(
    ("bots", "reader", "verdict"),
    [
        (("researcher", "writer"), "researcher", Use("schedule")),
        (("researcher", "analyst", "writer", "editor"), "concierge", Use("timing", is_for_later=True)),
    ],
    ids=["here", "with a room"],
)
def test_a_schedule_that_is_asked_of_a_crew_goes_to_it(crew, chat, save, bots, reader, verdict):
    save(chat, *bots)
    crew.model.queue(reader, verdict)
    crew.model.queue("concierge", scheduled("0 9 * * *"))
    said = crew.tell(chat, "@weekly-report every day at 9, summarise the open incidents")
    assert (crew.model.bots, crew.task(said).workplace) == ([reader, "concierge"], None)
    crew.press(chat, question(chat, said), "Schedule")
    assert chat.showing("steps finished") == []
    assert crew.store.schedules.get(crew.task(said).id).timetable.bots == ("weekly-report",)
    crew.clock.now += 3600
    assert (workers_of_next_run(crew), crew.unfinished()) == (list(bots), [])
