"""Deciding on an approval, and raising a budget, in the console."""

import json

import pytest

from tests.behaviour.agents.tools.conftest import running_tracker, tracker  # noqa: F401
from tests.behaviour.console.api_client import api_of, refusal
from tests.crews import planned, question, will_plan
from tests.fakes.models import Use

ANN = "p00000000aa"


@pytest.fixture
def ann(crew):
    return api_of(crew, ANN)


@pytest.fixture
def approvers(crew, host):
    return lambda *ids: crew.configure(bots={"coder": {"host": "laptop", "roles": ["member"], "approvers": ids}})


@pytest.fixture
def ask(crew, web, host):
    def ask(kind="execute"):
        host.sync()
        said = crew.tell(web, "@coder PRIVATE tidying")
        host.ask("rm -r build", kind, reason="PRIVATE reasons")
        return said, f"/tasks/{said.task}"

    return ask


def verbs(api, path):
    return [each["verb"] for each in api.call("GET", path)["question"]["answers"]]


def verdict(api, path, verb="approve"):
    return {"verb": verb, "digest": api.call("GET", path)["question"]["digest"]}


def test_an_approver_outside_the_room_sees_only_a_hosts_action_and_decides_once(
    crew, web, host, owner, alice, ann, approvers, ask
):
    approvers(ANN)
    said, path = ask()
    story, given = ann.call("GET", path), verdict(ann, path)
    assert ("rm -r build" in story["question"]["text"], "PRIVATE" in json.dumps(story)) == (True, False)
    assert [verbs(each, path) for each in (ann, owner, alice)] == [["approve", "allow", "deny"]] * 2 + [[]]
    assert refusal(alice, "POST", f"{path}/answer", json=given) == "not_an_approver"
    assert refusal(api_of(crew, "bob"), "POST", f"{path}/answer", json=given) == "no_such_task"
    assert "PRIVATE" not in json.dumps(ann.call("POST", f"{path}/answer", json=given))
    assert refusal(owner, "POST", f"{path}/answer", json=given | {"verb": "deny"}) == "approval_closed"
    crew.settle()
    assert (host.held[0].verdicts, question(web, said)) == ({1: True}, None)
    assert web.texts(said)[-1].endswith(f"Approved by {ANN.title()}.")


def test_a_verdict_counts_only_for_the_action_that_was_seen(crew, host, owner, ask):
    _, path = ask()
    seen = verdict(owner, path)
    owner.call("POST", f"{path}/answer", json=seen)
    host.ask("rm -r /")
    assert (refusal(owner, "POST", f"{path}/answer", json=seen), host.held[0].verdicts) == (
        "approval_closed",
        {1: True},
    )


def test_one_who_is_no_longer_an_approver_cannot_decide(ann, approvers, ask):
    approvers(ANN)
    _, path = ask()
    given = verdict(ann, path)
    approvers("U0CAROL")
    assert refusal(ann, "POST", f"{path}/answer", json=given) == "no_such_task"


def test_an_author_can_deny_publishing_and_not_approve_it(alice, ask):
    _, path = ask("publish")
    assert verbs(alice, path) == ["deny"]
    assert refusal(alice, "POST", f"{path}/answer", json=verdict(alice, path)) == "not_a_publisher"


def test_an_author_who_was_taken_out_of_the_room_can_only_deny(crew, host, alice):
    bob = api_of(crew, "bob")
    room = "/rooms/" + alice.call("POST", "/rooms", json={"client_id": "a", "name": "A", "members": ["bob"]})["id"]
    path = "/tasks/" + bob.call("POST", f"{room}/messages", json={"client_id": "b", "text": "@coder work"})["task"]
    crew.settle()
    host.ask()
    alice.call("DELETE", f"{room}/members/bob")
    assert refusal(bob, "POST", f"{path}/answer", json=verdict(bob, path)) == "not_in_room"
    assert bob.call("POST", f"{path}/answer", json=verdict(bob, path, "deny"))["question"] is None


def test_a_tool_call_in_lambda_is_made_once_its_approver_has_approved(crew, web, ann, tracker):  # noqa: F811
    crew.configure(mcp={"tracker": tracker.config}, bots={"researcher": {"tools": ["tracker"], "approvers": [ANN]}})
    crew.model.queue("researcher", Use("tracker__close_incident", number=7), "Done.")
    said = crew.tell(web, "@researcher tidy up")
    ann.call("POST", f"/tasks/{said.task}/answer", json=verdict(ann, f"/tasks/{said.task}"))
    crew.settle()
    assert (tracker.closed, web.texts(said)[-1]) == ([7], "Done.")


def test_a_task_at_its_budget_goes_on_once_its_author_has_raised_that(crew, web, alice):
    crew.configure(limits={"task_tokens": 100})
    said = crew.tell(web, "@researcher @writer the report")
    path = f"/tasks/{said.task}"
    assert alice.call("GET", path)["question"]["answers"] == [{"verb": "yes", "label": "Raise the budget"}]
    alice.call("POST", f"{path}/answer", json=verdict(alice, path, "yes"))
    crew.settle()
    assert (crew.task(said).budgets, "writer" in crew.model.bots) == (2, True)


def test_a_plan_is_confirmed_only_in_its_conversation(crew, web, alice):
    will_plan(crew.model, planned("researcher", "writer"))
    task = crew.task(crew.tell(web, "plan it"))
    given = {"verb": "yes", "digest": task.question.digest}
    assert refusal(alice, "POST", f"/tasks/{task.id}/answer", json=given) == "answered_in_the_chat"
