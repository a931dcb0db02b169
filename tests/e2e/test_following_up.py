"""Triggers, reminders, waits and the summary, under the template's roles and its state machine."""

import json
import math
import re
import time
from datetime import UTC, datetime

import pytest

from tests.crews import question
from tests.fakes.models import Use
from tests.fakes.senders import github
from tests.fakes.slack import MONITOR
from tests.schedules import reminder, reminders, will_draft
from tests.stack import Stack, until
from tests.triggers import section
from tests.waits import DAY


@pytest.fixture
def own_stack(tmp_path):
    """A stack of its own, so that the summary counts nothing else."""
    with Stack(tmp_path, "emulated", refresh_s=1) as stack:
        stack.config["triggers"] = {
            "alerts": section(webhook=None, messages={"from": [MONITOR]}, request="@writer Explain THE-ALERT"),
            "looks": section(webhook=None, messages={"emoji": "mag"}, request="@writer Explain THE-POST"),
            "runs": section(request=""),
        }
        stack.start()
        yield stack


def iso(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def run(stack, *arguments):
    done = stack.run(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_owner(stack, path, body=None):
    token = (stack.folder / ".threadcrew/owner-token").read_text().strip()
    status, reply = stack.request(f"/api/v1{path}", {"authorization": f"Bearer {token}"}, body)
    assert status < 300, reply
    return reply


def shown(stack, said, words):
    return until(lambda: any(words in text for text in stack.slack.texts(said)))


def swept_until(stack, holds):
    return until(lambda: stack.sweep() or holds(), seconds=150, every=2)


def send_event(stack, name, body, **secret):
    body = json.dumps(body).encode()
    assert stack.request(f"/hooks/{name}", github(body, **secret), body)[0] == 202


def posts_trigger_tasks(stack):
    slack = stack.slack
    shown(stack, stack.deliver(slack, slack.app_says("The disk is full")), "Explain THE-ALERT")
    said = stack.tell(slack, "The site is slow", "bob", mention=False)
    until(lambda: stack.request(*slack.webhook(slack.react(said, "mag", "carol")))[0] == 200)
    shown(stack, said, "Explain THE-POST")
    assert "The site is slow" in stack.model.last("writer").user


def an_owner_makes_a_trigger_by_asking(stack):
    slack = stack.slack
    draft = Use("drafted", kind="make", name="asked", signature="github", request="@writer Explain THE-RUN")
    stack.model.queue("concierge", Use("trigger"), draft)
    said = stack.tell(slack, "Whenever a run fails, have the writer explain it", "olivia")
    post = until(lambda: question(slack, said))
    stack.deliver(slack, slack.press(post, post.buttons["Confirm"], "olivia"))
    (private,) = until(lambda: slack.showing("whsec_"))
    assert private.place.room == "D0OLIVIA"
    send_event(stack, "asked", {}, secret=re.search(r"whsec_\w+", private.text)[0])
    until(lambda: slack.showing("writer answers: Explain THE-RUN"))


def an_owner_makes_a_trigger_in_the_console(stack):
    trigger = {"name": "made", "room": "web:home:owner", "request": "@writer Explain THE-DEPLOY"}
    saved = json.loads(as_owner(stack, "/triggers", json.dumps(trigger | {"webhook": {"signature": "github"}})))
    send_event(stack, "made", {}, secret=saved["secret"])
    until(lambda: "writer answers: Explain THE-DEPLOY" in as_owner(stack, "/rooms/owner/messages"))


def start_waiting(stack, seconds, text, **arguments):
    tool = "wait_for_event" if "trigger" in arguments else "wait"
    stack.model.queue("researcher", lambda _: Use(tool, until=iso(time.time() + seconds), say="LATER", **arguments))
    said = stack.tell(stack.slack, f"@researcher {text}")
    shown(stack, said, "LATER")
    return said


def waits_hold_no_execution_and_go_on(stack):
    slack, machines = stack.slack, stack.aws["stepfunctions"]
    for_reply = start_waiting(stack, DAY, "ask <@U0BOB>", reply_from="Bob")
    for_event = start_waiting(stack, DAY, "watch run 812", trigger="runs", filter="id == `812`")
    to_stop = start_waiting(stack, DAY, "look again tomorrow")
    running = {"stateMachineArn": stack.resources["StateMachine"], "statusFilter": "RUNNING"}
    until(lambda: not machines.list_executions(**running)["executions"], seconds=20, every=0.5)
    assert outcomes(stack)["waiting"] == 3

    stack.tell(slack, "status", after=for_event)
    shown(stack, for_event, "researcher: waiting for an event of the trigger runs")
    stack.tell(slack, "stop", after=to_stop)
    until(lambda: slack.statuses(to_stop)[-1] == "stopped")

    stack.tell(slack, "THE-REPLY", "bob", for_reply, mention=False)
    shown(stack, for_reply, "researcher answers")
    assert "THE-REPLY" in str(stack.models.requests[-1].fields)

    send_event(stack, "runs", {"id": 811})
    send_event(stack, "runs", {"id": 812, "result": "THE-FAILURE"})
    shown(stack, for_event, "researcher answers")
    assert "THE-FAILURE" in stack.model.last("researcher").outputs[-1]

    for_time = start_waiting(stack, 15, "look again shortly")
    swept_until(stack, lambda: any("researcher answers" in text for text in slack.texts(for_time)))
    assert "The time has come" in stack.model.last("researcher").outputs[-1]
    assert stack.model.bots.count("researcher") == 7


def outcomes(stack, *period):
    summary = json.loads(run(stack, "tasks", "summary", "--json", *period))
    counts = {each["outcome"]: each["total"] for each in summary["outcomes"] if each["total"]}
    assert (sum(counts.values()), summary["unaccounted"]) == (summary["received"], 0)
    return counts


def test_triggers_reminders_waits_and_the_summary_work_under_the_templates_roles(own_stack):
    stack, slack = own_stack, own_stack.slack
    will_draft(stack.model, reminder(in_minutes=1))
    reminded = stack.tell(slack, "Remind me in a minute to call Dana")
    assert stack.outcome(slack, reminded) == "done"

    posts_trigger_tasks(stack)
    an_owner_makes_a_trigger_by_asking(stack)
    an_owner_makes_a_trigger_in_the_console(stack)

    swept_until(stack, lambda: reminders(slack))
    stack.tell(slack, "snooze 1 minute", after=reminded, mention=False)
    shown(stack, reminded, "I will remind you again")
    daily_at = math.ceil(time.time() / 60) * 60
    stack.config["daily_summary"] = f"{datetime.fromtimestamp(daily_at, UTC):%H:%M}"
    (stack.folder / "threadcrew.yaml").write_text(json.dumps(stack.config))
    run(stack, "apply", "--yes")

    waits_hold_no_execution_and_go_on(stack)

    todays = f"to {datetime.fromtimestamp(daily_at, UTC):%Y-%m-%d %H:%M}"
    swept_until(stack, lambda: len(reminders(slack)) > 1 and slack.showing(todays))
    (daily,) = slack.showing(todays)
    received = sum(outcomes(stack, "--until", iso(daily_at)).values())
    assert (daily.place.room, f"received: {received}\n" in daily.text) == ("D0OLIVIA", True)
    assert (len(reminders(slack)), stack.model.bots.count("writer")) == (2, 4)
    assert outcomes(stack) == {"answered": 11, "command": 4, "merged": 2, "filtered": 1, "stopped": 1}
