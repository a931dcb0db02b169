"""Every bot is told the date and the time, in its author's zone. The simulation begins on a Friday, at 08:00 UTC."""

import re

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.host import FakeHost
from tests.schedules import ASKING, scheduled, will_draft

IN_TOKYO = r"It is now Friday, 2027-01-15, 17:0\d in the author's time zone, Asia/Tokyo \(UTC\+09:00\)"


def test_every_bot_of_a_plan_is_told(crew, chat):
    crew.configure(time_zone="Asia/Tokyo", bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer"))
    crew.press(chat, question(chat, crew.tell(chat, "the report")), "Run")
    told = [call.bot for call in crew.model.calls if re.search(IN_TOKYO, call.user)]
    assert told == ["concierge", "planner", "researcher", "checker", "writer", "checker", "report"]


def test_history_shows_when_each_message_was_written(crew, chat):
    crew.configure(time_zone="Asia/Tokyo")
    root = crew.tell(chat, "@writer one")
    crew.clock.now += 24 * 3600
    crew.tell(chat, "@editor two", after=root)
    crew.tell(chat, "@writer three", after=root)
    times = re.findall(r"(\w+ 2027-01-\d\d 17):0\d", crew.model.calls[-1].user)
    assert times == ["Fri 2027-01-15 17"] * 2 + ["Sat 2027-01-16 17"] * 2


def test_a_request_that_has_waited_says_when_it_was_written(crew, slack):
    crew.model.queue("concierge", 401, 401)
    said = crew.tell(slack, "what is on tomorrow?")
    crew.clock.now += 24 * 3600
    crew.tell(slack, "continue", after=said)
    assert re.search("now Saturday.*wrote the request on Friday", crew.model.calls[-1].user, re.DOTALL)
    assert "wrote the request" not in crew.model.calls[0].user


@pytest.mark.parametrize(("profile", "is_tokyo"), [("Asia/Tokyo", True), ("Mars/Olympus", False), ("Asia", False)])
def test_the_profiles_zone_comes_before_the_deployments_if_there_is_such_a_zone(crew, slack, profile, is_tokyo):
    crew.configure(time_zone="Europe/Berlin")
    slack.users["alice"] = {"tz": profile}
    crew.tell(slack, "what day is it?")
    assert re.search(
        IN_TOKYO if is_tokyo else "09:0. in the author's time zone, Europe/Berlin", crew.model.calls[0].user
    )


def test_a_schedule_defaults_to_its_authors_zone_and_each_run_is_told_the_time(crew, slack):
    slack.users["alice"] = {"tz": "Asia/Tokyo"}
    will_draft(crew.model, scheduled("0 18 * * *"))
    said = crew.tell(slack, ASKING)
    crew.press(slack, question(slack, said), "Schedule")
    assert crew.store.schedules.get(crew.task(said).id).timetable.time_zone == "Asia/Tokyo"
    crew.wait(3700)
    assert re.search(IN_TOKYO.replace("17:", "18:"), crew.model.calls[-1].user)


def test_a_bot_on_a_host_is_told_with_each_request(crew, slack):
    crew.configure(bots={"coder": {"host": "laptop", "roles": ["member"]}})
    slack.users["alice"], host = {"tz": "Asia/Tokyo"}, FakeHost(crew)
    host.pair()
    host.connect()
    crew.tell(slack, "@coder what day is it?")
    crew.wait(1)
    assert re.search(IN_TOKYO, host.taken[0].work.request)
