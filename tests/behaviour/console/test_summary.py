"""The summary of a period, by the API, the command and the daily post. The simulation begins at 08:00 UTC."""

from contextlib import nullcontext
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from pydantic import ValidationError

from tests import triggers
from tests.behaviour.console.api_client import refusal
from tests.behaviour.features.schedules.conftest import draft, make, sweep_at  # noqa: F401
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Place
from tests.fakes.models import BROKEN, Use
from tests.schedules import reminder, scheduled, will_draft
from tests.simulation import URL
from tests.waits import wait
from threadcrew.app import daily_summary
from threadcrew.console import summary
from threadcrew.domain.alarms import DailySummary
from threadcrew.domain.task.effects import Dispatch, FlushOutbox, RetryDeferred, RunTrigger, Start
from threadcrew.store import keys
from threadcrew_infra.commands import summary as command

HOUR, DAY = 3600, 24 * 3600


class Killed(BaseException):
    pass


def get(owner, **period):
    return owner.call("GET", "/summary", params=period)


def outcomes(owner, **period):
    found = get(owner, **period)
    counts = {each["outcome"]: each["total"] for each in found["outcomes"] if each["total"]}
    assert (sum(counts.values()), found["unaccounted"]) == (found["received"], 0)
    return counts


def needs(owner, **period):
    return {each["id"]: each["need"] for each in get(owner, **period)["attention"]}


def test_each_kind_of_message_has_its_outcome_and_what_needs_someone_has_a_link(crew, slack, owner, paused):
    crew.price = 0.002
    crew.deliver(slack, crew.tell(slack, "@writer hello"))
    crew.tell(slack, "status")
    crew.tell(slack, "@nobody hello")
    crew.tell(slack, "stop", after=crew.tell(slack, "@writer slow", hold=Dispatch))
    failed = paused()
    will_plan(crew.model, planned("researcher", "writer"))
    asking = crew.tell(slack, "make a plan")
    assert outcomes(owner) == {"answered": 1, "command": 2, "refused": 1, "stopped": 1, "failed": 1, "waiting": 1}
    found = get(owner)
    assert [(each["need"], each["link"]) for each in found["attention"]] == [
        ("question", f"{URL}/#/console/tasks/{crew.task(asking).id}"),
        ("paused", f"{URL}/#/console/tasks/{crew.task(failed).id}"),
    ]
    assert found["cost"]["dollars"] == owner.call("GET", "/usage")["by_month"][0]["dollars"] > 0


def test_a_burst_and_a_hint_are_merged_into_the_task_that_answers_them(crew, slack, owner):
    first = crew.tell(slack, "@writer one", hold=Start)
    crew.tell(slack, "two", after=first, hold=Start)
    assert outcomes(owner) == {"running": 1, "merged": 1}
    crew.settle()
    crew.model.queue("writer", Use("ask_person", question="Which city?"))
    asked = crew.tell(slack, "@writer three")
    assert outcomes(owner) == {"answered": 1, "merged": 1, "waiting": 1}
    crew.tell(slack, "Lisbon", after=asked)
    assert outcomes(owner) == {"answered": 2, "merged": 2}


def test_a_deferred_message_counts_once_before_and_after_it_becomes_a_task(crew, slack, owner):
    slack.fail("who", "500")
    crew.tell(slack, "hello", hold=RetryDeferred)
    assert outcomes(owner) == {"running": 1}
    crew.wait(60)
    assert outcomes(owner) == {"answered": 1}


@pytest.mark.parametrize("refused_after_the_period", [False, True])
def test_an_answer_counts_only_once_it_is_posted(crew, slack, owner, refused_after_the_period):
    slack.fail("post", *["500"] * 1000)
    first = crew.tell(slack, "@writer one")
    crew.tell(slack, "@writer two", after=first)
    crew.wait(300)
    assert outcomes(owner) == {"running": 2}
    period = {"until": crew.clock()} if refused_after_the_period else {}
    slack.recover()
    slack.fail("post", "channel_not_found")
    crew.wait(600)
    assert outcomes(owner, **period) == {"failed": 1, "answered": 1}
    assert needs(owner, **period) == {crew.task(first).id: "undeliverable"}


def test_each_event_counts_once_and_has_the_outcome_of_its_task(crew, slack, owner):
    crew.configure(triggers={"ci": triggers.section(when="bad")})
    for body in ({"bad": 1}, {"bad": 1}, {"good": 1}):
        triggers.fire(crew, body)
    crew.model.queue("writer", BROKEN, BROKEN, BROKEN)
    failed = triggers.fire(crew, {"bad": 2})
    crew.wait(10)
    triggers.fire(crew, {"bad": 3}, hold=RunTrigger)
    assert outcomes(owner) == {"answered": 1, "duplicate": 1, "filtered": 1, "failed": 1, "running": 1}
    assert (get(owner)["received_by_source"], needs(owner)) == ({"trigger": 5}, {failed.task: "paused"})
    assert crew.deliver(slack, slack.deactivate("alice")) == 200
    crew.wait(60)
    assert (outcomes(owner)["refused"], needs(owner)["ci"]) == (1, "suspended")


def test_a_storm_is_merged_into_its_task_which_counts_once(crew, slack, owner):
    crew.configure(triggers={"ci": triggers.section()})
    crew.model.queue("writer", "NO_POST")
    for number in range(40):
        triggers.fire(crew, {"alert": number})
    crew.wait(300)
    tasks = len(owner.call("GET", "/tasks")["tasks"])
    assert tasks < 10
    assert outcomes(owner) == {"silent": 1, "answered": tasks - 1, "merged": 40 - tasks}


def test_a_plain_reminder_counts_as_a_schedules_run(crew, slack, owner, sweep_at):  # noqa: F811
    will_draft(crew.model, reminder(at="2027-01-15T15:00"))
    crew.tell(slack, "Remind me at 3 to call Dana")
    sweep_at("2027-01-15 15:00Z")
    assert (outcomes(owner), get(owner)["received_by_source"]) == ({"answered": 2}, {"message": 1, "schedule": 1})


def test_a_request_for_a_schedule_counts_as_answered_once_it_is_confirmed(crew, slack, owner):
    will_draft(crew.model, scheduled())
    said = crew.tell(slack, "Every weekday at 9, summarise the open incidents")
    assert outcomes(owner) == {"waiting": 1}
    crew.press(slack, question(slack, said), "Schedule")
    assert outcomes(owner) == {"answered": 1, "command": 1}


def test_a_wait_needs_nobody_and_what_ends_it_is_merged_into_its_task(crew, slack, owner):
    crew.configure(triggers={"ci": triggers.section(request="")})
    crew.model.queue("researcher", wait(crew, reply_from="@Bob", say="Fine?"), wait(crew, trigger="ci", filter="done"))
    said = crew.tell(slack, "@researcher ask <@U0BOB>, and wait for the run")
    assert (outcomes(owner), needs(owner)) == ({"waiting": 1}, {})
    crew.tell(slack, "It is fine.", "bob", said)
    triggers.fire(crew, {"done": False})
    assert outcomes(owner) == {"waiting": 1, "merged": 1, "filtered": 1}
    triggers.fire(crew, {"done": True})
    assert outcomes(owner) == {"answered": 1, "merged": 2, "filtered": 1}


def test_a_task_that_has_gone_shows_as_a_difference(crew, slack, owner):
    del crew.table.rows[keys.task(crew.task(crew.tell(slack, "hello")).id)]
    assert (get(owner)["received"], get(owner)["unaccounted"]) == (1, 1)


def test_what_needs_someone_is_listed_after_its_period_has_passed(crew, slack, owner, paused, make, sweep_at):  # noqa: F811
    task, schedule = crew.task(paused("bob")).id, make(slack, bots=["editor"]).task
    crew.configure(bots={"researcher": {}, "writer": {}})
    sweep_at("2027-01-18 09:00Z")
    assert (outcomes(owner), needs(owner)) == ({}, {task: "paused", schedule: "suspended"})


def test_the_period_begins_no_earlier_than_records_are_kept(crew, slack, owner):
    crew.configure(retention={"messages_days": 2})
    crew.tell(slack, "old")
    crew.clock.now += 3 * DAY
    crew.tell(slack, "new")
    crew.wait(60)
    assert (outcomes(owner, since=0), get(owner, since=0)["cut"]) == ({"answered": 1}, "retention")
    assert get(owner)["cut"] is None


def test_out_of_time_it_counts_a_shorter_period_exactly_and_the_rest_can_be_asked_for(crew, slack, owner, monkeypatch):
    for _ in range(5):
        crew.tell(slack, "status")
    monkeypatch.setattr(summary, "READS_FOR_S", 0)
    monkeypatch.setattr(summary, "_AT_ONCE", 2)
    parts = [get(owner)]
    while parts[-1]["cut"]:
        parts.append(get(owner, until=parts[-1]["since"]))
    assert [(part["received"], part["cut"]) for part in parts] == [(2, "time"), (2, "time"), (1, None)]


def test_only_owners_see_it_and_a_period_must_run_forwards(crew, owner, alice):
    assert refusal(alice, "GET", "/summary") == "not_an_owner"
    for period in ({"since": 9, "until": 8}, {"since": crew.clock() + HOUR}, {"since": "nan"}, {"until": -1}):
        assert refusal(owner, "GET", "/summary", params=period) == "invalid"


def test_the_command_prints_the_counts_the_cost_and_the_links(crew, slack, owner, paused, monkeypatch, capsys):
    crew.price = 0.002
    crew.tell(slack, "hello")
    task = crew.task(paused()).id
    monkeypatch.setattr(command, "connected", lambda *_: nullcontext(owner))
    capsys.readouterr()
    command.summarise()
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"OUTCOME ALL MESSAGE", "answered 1 1", "failed 1 1", "refused 0 0", "received 2 2"} <= set(lines)
    assert f"task {task} is paused {URL}/#/console/tasks/{task}" in lines
    assert any(line.startswith("Cost: $0.0") for line in lines)


def posts(slack):
    return slack.showing("Summary of")


def test_no_post_is_made_unless_the_configuration_asks(crew, slack, sweep_at):  # noqa: F811
    sweep_at("2027-01-16 09:01Z")
    assert posts(slack) == []
    with pytest.raises(ValidationError, match="a time of day such as 09:00"):
        crew.configure(daily_summary="9am")


def test_the_daily_post_has_counts_and_links_and_nobodys_words(crew, slack, sweep_at):  # noqa: F811
    crew.configure(daily_summary="18:00", time_zone="Europe/Berlin")
    sweep_at("2027-01-15 08:05Z")
    crew.tell(slack, "@writer SECRET", room="D0ALICE")
    crew.model.queue("writer", BROKEN, BROKEN, BROKEN)
    failed = crew.tell(slack, "@writer SECRET")
    crew.wait(10)
    sweep_at("2027-01-15 16:59Z")
    assert len(posts(slack)) == 1, "the first comes at once"
    for minute in range(3):
        sweep_at(f"2027-01-15 17:0{minute}Z")
    _, post = posts(slack)
    assert post.place == Place("D0OLIVIA")
    link = f"{URL}/#/console/tasks/{crew.task(failed).id}"
    for words in ("2027-01-14 18:00 to 2027-01-15 18:00", "received: 2", "Answered: 1", "Failed: 1", link):
        assert words in post.text
    assert not any(words in post.text for words in ("SECRET", "lice", "writer"))


@pytest.mark.parametrize("crash", ["before_write", "after_write", "signals", "race"])
def test_it_is_posted_once_whatever_crashes(crew, slack, sweep_at, crash):  # noqa: F811
    def interrupt(writes):
        if any(write.key == keys.DAILY_SUMMARY for write in writes):
            crew.table.before_write = crew.table.after_write = lambda _: None
            if crash != "race":
                raise Killed
            daily_summary.post_if_due(crew.deployment)

    crew.configure(daily_summary="08:00")
    if crash != "signals":
        setattr(crew.table, "after_write" if crash == "after_write" else "before_write", interrupt)
    with pytest.raises(Killed) if "write" in crash else nullcontext():
        sweep_at("2027-01-15 08:05Z", hold=FlushOutbox)
    crew.lose_everything_but_the_table()
    crew.wait(600)
    assert len(posts(slack)) == 1


def test_after_days_off_one_post_covers_them_all_and_a_later_time_brings_no_second(crew, slack, sweep_at):  # noqa: F811
    crew.configure(daily_summary="08:00")
    sweep_at("2027-01-15 08:05Z")
    crew.tell(slack, "hello")
    sweep_at("2027-01-19 10:00Z")
    crew.configure(daily_summary="11:00")
    sweep_at("2027-01-19 12:00Z")
    _, post = posts(slack)
    assert ("2027-01-15 08:00 to 2027-01-19 08:00" in post.text, "received: 1" in post.text) == (True, True)


@pytest.mark.parametrize("first_day", ["2027-03-26", "2027-10-29"])
def test_when_the_clocks_change_each_day_has_one_post_and_no_gap(first_day):
    zone, last, periods = ZoneInfo("Europe/Berlin"), DailySummary(), []
    noon = datetime.fromisoformat(f"{first_day}T12:00Z").timestamp()
    for now in range(int(noon), int(noon) + 4 * DAY, 600):
        if period := last.next_period(now, "02:30", zone):
            last, periods = DailySummary(period[1]), [*periods, period]
    assert len(periods) == 5
    assert [since for since, _ in periods[1:]] == [until for _, until in periods[:-1]]


def test_a_flood_that_is_dropped_counts_as_one_refusal_and_one_commit_for_each_author_and_minute(crew, slack, owner):
    crew.configure(limits={"requests_per_author_per_minute": 1})
    slack.users |= {name: {"is_stranger": True} for name in ("bob", "carol")}
    for minute in (1, 2):
        crew.clock.now = (crew.clock.now // 60 + 2) * 60
        first = crew.tell(slack, "hello", "bob")
        for name in ("bob", "carol", "carol"):
            crew.tell(slack, "hello", name, after=first)
        rows = dict(crew.table.rows)
        for name in ("bob", "carol") * 5:
            crew.tell(slack, "hello", name, after=first)
        assert crew.table.rows == rows
        crew.wait(1)
        assert outcomes(owner) == {"refused": minute * 4}


def test_a_request_over_the_rate_limit_counts_as_refused(crew, slack, owner):
    crew.configure(limits={"requests_per_author_per_minute": 1})
    for said in [slack.say(f"@writer {number}") for number in range(3)]:
        crew.deliver(slack, said)
    crew.settle()
    assert outcomes(owner) == {"answered": 1, "refused": 2}
