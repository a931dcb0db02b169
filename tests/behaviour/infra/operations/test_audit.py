import re

import pytest

from tests.behaviour.conftest import TEXT
from tests.fakes import slack as slack_fake
from tests.fakes.discord import GUILD
from tests.fakes.iam import RESOURCES
from tests.simulation import MODEL
from threadcrew_infra.operations.queries import QUERIES
from threadcrew_infra.operations.traces import task_named

FIELDS = {"task", "root_message", "conversation", "actor", "route", "attempt", "reason"}
EVENTS = {"received", "duplicate", "refused", "planned", "confirmed", "dispatched", "approval_asked"}
EVENTS |= {"approval_approved", "retried", "reminded", "paused", "returned", "delivered"}


def test_each_event_is_in_the_table_and_in_the_log_with_all_its_fields_and_nobodys_words(lines, crew, busy_day):
    stored, logged = list(crew.store.audit.between()), [line for line in lines if "event" in line]
    assert {event.event for event in stored} >= EVENTS
    assert sorted((e.task, e.event, e.at) for e in stored) == sorted((e["task"], e["event"], e["at"]) for e in logged)
    assert all(line.keys() >= FIELDS for line in logged)
    assert [event.at for event in stored] == sorted((event.at for event in stored), reverse=True)
    assert any("KeyError" in line.get("exception", "") for line in lines)
    for secret in (TEXT, slack_fake.TOKEN, slack_fake.SECRET, MODEL["api_key"]):
        assert secret not in repr((stored, lines))


def test_each_saved_query_and_metric_filter_finds_lines_that_are_really_logged(crew, discord, busy_day, lines):
    """The names come from the template's own text."""
    crew.configure(limits={"monthly_dollars": 0.01})
    assert crew.deliver(discord, {"t": "CHECKPOINT", "d": {}, "at": crew.clock() - 3600}) == 200
    crew.wait(400)
    grammar = {"filter", "in", "and", "ispresent", "stats", "count", "sum", "as", "by", "fields", "sort", "asc", "desc"}
    for resource in RESOURCES.values():
        if text := resource["Properties"].get("QueryString"):
            events = set(re.findall(r'"([a-z_]+)"', text))
            used = set(re.findall(r"(?<![@\w])[a-z_]+", re.sub('".*?"', "", text))) - set(re.findall(r"as (\w+)", text))
            matching = [line for line in lines if line.get("event") in (events or EVENTS)]
            assert events <= {line["event"] for line in matching}
            assert any(line.keys() >= used - grammar for line in matching), text
        if found := re.fullmatch(r'{ \$\.(\w+) = "(.*)" }', resource["Properties"].get("FilterPattern", "")):
            assert any(line.get(found[1]) == found[2] for line in lines), found[0]


def test_the_queries_answer_their_questions(crew, busy_day):
    events = list(crew.store.audit.between())[::-1]
    first_task = next(event.task for event in events if event.task)
    rows = {name: query.over(events, first_task) for name, query in QUERIES.items()}
    assert rows["refusals"] == [{"reason": "refusal.bot", "author": "U0ALICE", "times": 1}]
    assert [(row["actor"], row["times"]) for row in rows["approvals-by-person"]] == [("U0ALICE", 1)] * 3
    assert (rows["slowest-steps"][0]["bot"], rows["slowest-steps"][0]["seconds"] > 1000) == ("coder", True)
    assert {row["bot"]: row["total_dollars"] for row in rows["spend-by-bot"]}["coder"] is None
    assert [row["reason"] for row in rows["failed-deliveries"]] == ["is_archived", "Unavailable", "room_in_use"]
    assert [row["event"] for row in rows["task-story"]][-2:] == ["delivered", "duplicate"]
    assert {"event": "retried", "reason": "reason.internal", "bot": "writer", "times": 1} in rows[
        "retries-and-timeouts"
    ]


def test_a_duplicate_is_acknowledged_even_if_its_event_cannot_be_stored(crew, slack):
    said = crew.tell(slack, "hello")
    crew.table.before_write = lambda writes: len(writes) > 1 or 1 / 0
    assert crew.deliver(slack, said) == 200


@pytest.mark.parametrize("whose", ["request", "answer"])
def test_a_link_to_a_message_leads_to_its_task(crew, chat, whose):
    said = crew.tell(chat, "hello")
    message = said.id if whose == "request" else chat.posts[-1].id
    link = {
        "slack": f"https://team.slack.com/archives/{said.place.room}/p{message.replace('.', '')}?thread_ts=1.2",
        "telegram": f"https://t.me/c/{said.place.room.removeprefix('-100')}/{said.place.thread}/{message}",
        "discord": f"https://discord.com/channels/{GUILD}/{said.place.thread}/{message}",
    }
    assert task_named(crew.deployment, link[chat.name]) == crew.task(said).id
