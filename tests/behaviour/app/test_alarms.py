"""With no settings, the owners hear of an alarm in their chats and see it in the console."""

import json
import logging

import pytest

from tests.fakes.chat import Place
from tests.fakes.discord import PEOPLE
from tests.fakes.socket_mode import APP_TOKEN
from threadcrew.engines.aws import alarms as cloudwatch
from threadcrew.engines.embedded.alarms import LogWatch
from threadcrew.platforms.slack.inbound import CHECKPOINT, CHECKPOINT_QUERY

DAY = 24 * 3600


@pytest.fixture
def shown(crew):
    """The alarms in the console, and whether each is on."""
    token = crew.sign_up("olive", owner=True)

    def shown():
        reply = crew.call_api("GET", "/api/v1/alarms", {"authorization": f"Bearer {token}"})
        return {each["name"]: each["ended_at"] is None for each in json.loads(reply["body"])["alarms"]}

    return shown


def change(crew, name, state, before="OK"):
    detail = {"alarmName": f"my-stack-{name}", "state": {"value": state}, "previousState": {"value": before}}
    cloudwatch.handle(crew.roles["sweeper"].deployment, detail)
    crew.settle()


def told(*chats):
    return [post.place for chat in chats for post in chat.showing("Alarm: ")]


def test_an_alarm_is_told_to_each_owner_once_a_day_and_shown_until_a_day_after_its_end(crew, slack, telegram, shown):
    for state in ("ALARM", "ALARM", "OK", "ALARM"):
        change(crew, "DeadLetters", state)
    assert (told(slack, telegram), shown()) == ([Place("D0OLIVIA"), Place("444")], {"DeadLetters": True})
    assert "failed ten times" in slack.posts[0].text
    change(crew, "DeadLetters", "OK")
    assert shown() == {"DeadLetters": False}
    crew.clock.now += DAY
    assert shown() == {}
    change(crew, "DeadLetters", "ALARM")
    assert len(told(slack)) == 2


def test_an_owner_on_discord_is_told_in_a_direct_chat_and_once_though_the_response_is_lost(crew, discord):
    discord.fail("post", "lost")
    change(crew, "DeadLetters", "ALARM")
    crew.wait(1800)
    assert told(discord) == [Place(discord.direct_chats[PEOPLE["olivia"]])]


@pytest.mark.parametrize(("before", "count"), [("INSUFFICIENT_DATA", 0), ("OK", 1)])
def test_a_new_stacks_sweeper_is_not_yet_silent(crew, slack, before, count):
    change(crew, "SweeperSilent", "ALARM", before)
    assert len(told(slack)) == count


def checkpoint(crew, discord):
    assert crew.deliver(discord, {"t": "CHECKPOINT", "d": {}, "at": crew.clock()}) == 200


def test_a_listener_that_stays_away_raises_an_alarm_until_it_is_back(crew, slack, discord, shown):
    crew.wait(1800)
    checkpoint(crew, discord)
    crew.wait(840)
    assert shown() == {}
    crew.wait(1800)
    assert (len(told(slack)), shown()) == (1, {"ListenerAway": True})
    checkpoint(crew, discord)
    crew.wait(60)
    assert shown() == {"ListenerAway": False}


def test_slacks_listener_raises_one_too_but_not_once_its_app_has_moved_to_webhooks(crew, slack, shown):
    dialling = slack.config | {"app_token": APP_TOKEN}
    crew.configure(slack=dialling)
    assert crew.deliver(slack, {"type": CHECKPOINT, "event_time": crew.clock()}) == 200
    crew.wait(1800)
    assert shown() == {"ListenerAway": True}
    crew.configure(slack=slack.config)
    crew.wait(1800)
    assert shown() == {"ListenerAway": False}
    crew.configure(slack=dialling)
    status, heard_until = crew.request(*slack.webhook({"type": CHECKPOINT_QUERY}))
    assert (status, float(heard_until)) == (200, 0)


def test_a_listener_that_comes_back_with_its_stack_raises_no_alarm(crew, slack, discord, shown):
    checkpoint(crew, discord)
    crew.clock.now += DAY
    crew.wait(120)
    checkpoint(crew, discord)
    crew.wait(400)
    assert (told(slack), shown()) == ([], {})


@pytest.mark.parametrize(
    ("line", "raised"),
    [
        ({"levelno": logging.ERROR}, ["Errors"]),
        ({"levelno": logging.INFO, "event": "undeliverable"}, ["Undeliverable"]),
        ({"levelno": logging.WARNING}, []),
    ],
)
def test_on_one_machine_the_log_raises_them(crew, shown, line, raised):
    (watch := LogWatch()).filter(logging.makeLogRecord(line))
    watch.report(crew.deployment)
    assert list(shown()) == raised


def test_an_alarm_that_comes_back_and_stays_is_told_when_the_day_is_over(crew, slack):
    for state in ("ALARM", "OK", "ALARM"):
        change(crew, "Errors", state)
    crew.clock.now += DAY
    crew.wait(180)
    assert len(told(slack)) == 2


def test_the_monthly_cap_is_shown_too_and_told_only_with_its_amounts(crew, slack, shown):
    crew.price = 80
    crew.tell(slack, "hello")
    crew.wait(120)
    assert (shown(), told(slack), len(slack.showing("Models have cost $80.00"))) == ({"MonthlyCap": True}, [], 1)
