import json

import pytest

from tests.behaviour.agents.tools.conftest import running_tracker, tracker  # noqa: F401
from tests.behaviour.console.api_client import api_of, refusal
from tests.crews import question
from tests.fakes import slack as slack_fake
from tests.fakes.models import Use, Uses

NOTE = "The whole story. " * 1_200 + "THE-END"


def close(number, **more):
    return Use("tracker__close_incident", number=number, **more)


@pytest.fixture
def ask(crew, tracker):  # noqa: F811
    def ask(chat, *replies, **bot):
        crew.configure(mcp={"tracker": tracker.config}, bots={"researcher": {"tools": ["tracker"], **bot}})
        crew.model.queue("researcher", *replies, "Done.")
        said = crew.tell(chat, "@researcher PRIVATE tidying")
        return said, f"/tasks/{crew.task(said).id}"

    return ask


def progress(story):
    return [(call["tool"].removeprefix("tracker__"), call["progress"]) for call in story["tool_calls"]]


def test_a_call_that_the_chat_cuts_short_is_whole_in_the_console_and_without_secrets(crew, slack, owner, ask):
    said, path = ask(slack, Uses(Use("tracker__list_incidents"), close(7, note=f"{slack_fake.TOKEN} {NOTE}")))
    story = owner.call("GET", path)
    assert ("THE-END" in "".join(slack.texts(said)), story["task"]["awaits_approval"]) == (False, True)
    assert progress(story) == [("list_incidents", "returned"), ("close_incident", "awaits_approval")]
    assert json.loads(story["tool_calls"][1]["arguments"]) == {"number": 7, "note": f"[redacted] {NOTE}"}
    assert (story["spans"][-1]["kind"], story["spans"][-1]["ended_by"]) == ("approval", None)


def test_each_verdict_is_followed_by_a_new_attempt(crew, slack, owner, ask):
    said, path = ask(slack, close(1), close(2), close(3))
    for label in ("Deny", "Allow for this task"):
        crew.wait(20)
        crew.press(slack, question(slack, said), label)
    story = owner.call("GET", path)
    assert [state for _, state in progress(story)] == ["not_permitted", "returned", "returned"]
    assert [(span["kind"], round(span["end"] - span["start"])) for span in story["spans"]] == [
        ("attempt", 0),
        ("approval", 20),
        ("attempt", 0),
        ("approval", 20),
        ("attempt", 0),
        ("approval", 0),
        ("attempt", 0),
    ]
    assert sum(span["cost"]["calls"] for span in story["spans"]) == story["cost"]["calls"]


def test_an_approver_sees_the_call_while_it_waits_and_neither_reads_the_request_nor_stops_it(crew, slack, ask):
    approver, other = api_of(crew, "p0123456789"), api_of(crew, "bob")
    said, path = ask(slack, Uses(Use("tracker__list_incidents"), close(7)), approvers=["p0123456789", "U0CAROL"])
    story = approver.call("GET", path)
    assert [call["arguments"] and json.loads(call["arguments"]) for call in story["tool_calls"]] == [
        None,
        {"number": 7},
    ]
    assert ("PRIVATE" in json.dumps(story), story["may_order"]) == (False, False)
    assert (refusal(approver, "POST", f"{path}/stop"), refusal(other, "GET", path)) == ("not_your_task", "no_such_task")
    crew.press(slack, question(slack, said), "Approve", "carol")
    assert refusal(approver, "GET", path) == "no_such_task"
