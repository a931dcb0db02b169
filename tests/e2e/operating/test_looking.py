"""`tasks`, `audit`, `usage` and `redrive`."""

import json

import pytest

from tests.crews import planned, will_plan
from tests.fakes.models import BROKEN, Gate
from tests.stack import until
from threadcrew.accounts import members, sign_ins
from threadcrew.domain.messages.posts import Notice, Post
from threadcrew.domain.people.accounts import Account
from threadcrew.domain.phrases import phrase
from threadcrew.platforms.web.inbound import address
from threadcrew.tasks.commits import commit
from threadcrew_infra.api import Api


def link(said):
    return f"https://team.slack.com/archives/{said.place.room}/p{said.id.replace('.', '')}"


def test_a_task_shows_its_waiting_plan_and_its_failed_report(stack, run):
    will_plan(stack.model, planned("researcher", "writer", goal="THE-GOAL\x1b[2J"))
    stack.model.queue("report", BROKEN)
    said = stack.tell(stack.slack, "plan it")
    until(lambda: stack.slack.statuses(said)[-1:] == ["asking"])
    shown = run("tasks", "show", link(said)).out
    assert ("DUTY-writer" in shown, "\x1b" in shown) == (True, False)
    stack.tell(stack.slack, "yes", after=said)
    until(lambda: stack.slack.statuses(said)[-1] == "done")
    assert all(words in run("tasks", "show", link(said)).out for words in ("done, report failed", "status 409"))


def test_an_owner_finds_a_paused_task_by_its_link_sees_why_and_continues_it(stack, run):
    stack.model.queue("writer", BROKEN)
    said = stack.tell(stack.slack, "@researcher @writer PRIVATE-WORDS")
    assert stack.outcome(stack.slack, said) == "failed"

    shown, task = run("tasks", "show", link(said)).out, run("tasks", "show", link(said), "--json").json["task"]
    assert all(
        words in shown for words in ("paused", "status 409", "┌ received", "├ dispatched", "researcher → writer")
    )
    assert task in run("tasks", "list", "--unfinished", "--json").json["tasks"]
    assert task["id"] in run("tasks", "list").out
    assert len(run("tasks", "list", "--limit", 1, "--json").json["tasks"]) == 1

    assert run("tasks", "continue", task["id"]).out == f"Task {task['id']} is running.\n"
    until(lambda: stack.slack.statuses(said)[-1] == "done")
    assert any("From an owner" in text for text in stack.slack.texts(said))
    assert "is done, so there is nothing to stop" in run("tasks", "stop", task["id"]).error
    assert task["id"] not in run("tasks", "list", "--unfinished").out

    events = run("audit", "--link", link(said), "--json").json["events"]
    assert [event["actor"] for event in events if event["event"] == "continued"] == ["owner"]
    until(lambda: any(task["id"] in line and '"continued"' in line for line in stack.log_lines()))
    assert "PRIVATE-WORDS" not in shown + json.dumps(events)


def test_an_owner_stops_anyones_task(stack, run):
    stack.model.queue("concierge", gate := Gate())
    said = stack.tell(stack.slack, "hello")
    assert gate.reached.wait(90)
    assert "is stopped" in run("tasks", "stop", link(said)).out
    assert stack.outcome(stack.slack, said) == "stopped"
    gate.opened.set()


def test_audit_and_usage_go_by_person_bot_and_time(stack, run):
    for words in ("@bedrock hello", "@editor hello", "@nobody hello"):
        stack.outcome(stack.slack, stack.tell(stack.slack, words, "dave"))

    def found(*filters):
        return [event["event"] for event in run("audit", "--json", "--person", "u0dave", *filters).json["events"]]

    until(lambda: found().count("charged") == 2)
    assert [
        found(*filters).count("received")
        for filters in ((), ("--bot", "@Editor"), ("--since", "1h"), ("--until", "1h"))
    ] == [3, 1, 3, 0]
    assert len(found("--limit", 2)) == 2
    assert "U0DAVE" in run("audit", "--query", "refusals").out

    usage = run("usage", "--json").json
    dave, bots = (
        next(row for row in usage["by_person"] if row["person"] == "slack:U0DAVE"),
        {row["bot"]: row for row in usage["by_bot"]},
    )
    assert (dave["tokens"], dave["dollars"], dave["calls_of_unknown_cost"]) == (240, pytest.approx(0.000011), 1)
    assert (bots["editor"]["dollars"], [row["month"] for row in usage["by_month"]][-1]) == (None, usage["month"])
    assert "+ 1 unknown" in run("usage").out
    assert run("usage", "--month", "2020-01", "--json").json["by_month"] == []


def stuck_post(store):
    """Gives the conversation of a post that no sweeper comes to."""
    room, batch = address("owner", "redriven"), store.batch(0)
    batch.enqueue(Post("1-00-a", "", room, "", Notice(phrase("command.status_none")), created_at=4e9))
    batch.commit()
    return room.conversation


def test_redrive_sends_the_posts_that_wait(stack, run):
    room = stuck_post(stack.deployment.store)
    assert run("redrive", "--json").json["unsent_posts"][room] == 1
    until(lambda: not stack.deployment.store.conversations.outbox(room))


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("tasks show 0aaaaaaaaaaa", "no such task"),
        ("tasks show https://example.invalid/1", "Give a task's id"),
        ("audit --since yesterday", "is not a time"),
        ("audit --since 1h --until 2h", "Swap them"),
        ("audit --query nothing", "refusals"),
        ("audit --query task-story", "needs it"),
        ("usage --month 12", "like 2026-12"),
        ("usage --state . --stack a", "not both"),
        ("usage --stack a/b", "starts with a letter"),
        ("usage --state nowhere", "No stack is running"),
    ],
)
def test_a_mistake_is_one_message(run, words, advice):
    assert advice in run(*words.split()).error


def test_an_address_and_a_token_are_enough(stack, run, monkeypatch, tmp_path):
    stack.outcome(stack.slack, stack.tell(stack.slack, "hello"))
    token = (tmp_path / ".threadcrew" / "owner-token").read_text()
    monkeypatch.setenv("THREADCREW_URL", stack.url)
    assert "THREADCREW_TOKEN" in run("tasks", "list").error
    monkeypatch.setenv("THREADCREW_TOKEN", "tcw_revoked")
    assert "Sign in" in run("usage").error
    monkeypatch.setenv("THREADCREW_TOKEN", token)
    task = run("tasks", "list", "--json").json["tasks"][0]["id"]
    assert "┌ received" in run("tasks", "show", task).out
    assert "slack:T0TEST" in run("installations", "list", "--url", stack.url).out
    assert "needs --state or --stack" in run("audit", "--query", "refusals").error
    assert "only with --state or --stack" in run("tasks", "show", "https://example.invalid/1").error


def test_dynamodb_pages_a_members_and_an_owners_lists_without_a_gap(stack):
    token = sign_ins.new_secret()
    account = commit(stack.deployment, lambda at: members.add(at, Account("mia", "Mia")))[0]
    commit(stack.deployment, lambda at: sign_ins.add(at, account, token, "token", "tests", None))
    member, owner = (
        Api(stack.url, token),
        Api(stack.url, (stack.folder / ".threadcrew" / "owner-token").read_text().strip()),
    )
    path = f"/rooms/{account.id}/messages"
    asked = [member.call("POST", path, json={"client_id": f"c{n}", "text": "status"})["task"] for n in range(3)][::-1]
    assert [task["id"] for task in member.pages("/tasks", "tasks", limit=1)] == asked
    since = member.call("GET", f"/tasks/{asked[-1]}")["task"]["received_at"]
    assert [task["id"] for task in owner.pages("/tasks", "tasks", limit=1, since=since)] == asked
