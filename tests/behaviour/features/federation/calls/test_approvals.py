"""A called bot asks its home's people, and never the caller."""

import pytest

from tests.behaviour.console.api_client import api_of
from tests.behaviour.features.federation.calls.parties import is_at_rest, said_last, served
from tests.fakes.models import Use
from tests.fakes.slack import FakeSlack

ANN = "p00000000aa"


@pytest.fixture
def asks(globex, offer, tracker, ask):
    def asks(**coder):
        offer({"mcp": {"tracker": tracker.config}}, tools=["tracker"], **coder)
        globex.model.queue("coder", Use("tracker__close_incident", number=7), "Over.")
        return ask()

    return asks


def open_posts(desk):
    return [post for post in desk.posts if post.buttons]


def test_the_approvers_are_asked_in_their_own_rooms_and_the_caller_only_hears_of_it(
    network, globex, chat, tracker, desk, asks
):
    ann, olga = desk(ANN), desk("olga", owner=True)
    said = asks(approvers=[ANN])
    (post,), (waiting,) = open_posts(ann), chat.posts[-1:]
    assert (post.text.startswith("For a call from acme"), post.fields["card"], olga.posts) == (True, "approval", [])
    assert ("waits for an approval at globex" in waiting.text, waiting.buttons) == (True, {})
    assert api_of(globex, ANN).call("GET", f"/tasks/{served(globex)[0].id}")["task"]["awaits_approval"]
    globex.press(ann, post, "Approve")
    network.settle()
    assert (tracker.closed, said_last(chat, said).endswith("Over."), open_posts(ann)) == ([7], True, [])
    assert ("no longer waits" in waiting.text, chat.showing("close_incident"), is_at_rest(network)) == (True, [], True)


def test_without_approvers_every_owner_is_asked_and_the_first_word_counts(network, globex, chat, tracker, desk, asks):
    olga, omar, sam = desk("olga", owner=True), desk("omar", owner=True), desk("sam")
    said = asks()
    assert [len(open_posts(each)) for each in (olga, omar, sam)] == [1, 1, 0]
    globex.press(omar, *open_posts(omar), "Deny")
    network.settle()
    assert (tracker.closed, open_posts(olga), "Denied by Omar" in olga.posts[0].text) == ([], [], True)
    assert said_last(chat, said).endswith("An action that coder.globex asked for was not permitted.")


def test_a_reply_to_the_post_is_a_verdict_too(globex, tracker, desk, asks):
    olga = desk("olga", owner=True)
    asks()
    reply = olga.say("approve")
    reply.body |= {"thread": "", "quote": int(open_posts(olga)[0].id)}
    assert globex.deliver(olga, reply) == 200
    globex.settle()
    assert tracker.closed == [7]


@pytest.mark.parametrize("trouble", [None, "no im:write", "lost response"])
def test_an_approver_on_slack_is_asked_in_their_direct_chat(network, globex, tracker, asks, trouble):
    with FakeSlack(globex.clock) as slack:
        globex.configure(slack=slack.config)
        slack.scopes -= {"im:write"} if trouble == "no im:write" else set()
        slack.fail("post", "lost" if trouble == "lost response" else None)
        asks(approvers=["U0ALICE"])
        network.wait(5)
        (post,) = slack.posts
        globex.press(slack, post, "Approve", "bob")
        assert (post.place.room, tracker.closed) == ("D0ALICE", [])
        globex.press(slack, post, "Approve", "alice")
        assert (tracker.closed, post.buttons, "Approved by Alice" in post.text) == ([7], {}, True)


def test_neither_the_caller_nor_a_bystander_at_home_can_approve(network, acme, globex, chat, tracker, desk, ask, asks):
    olga, sam = desk("olga", owner=True), desk("sam")
    said = asks(approvers=["U0ALICE"])  # the same id as the author's, but one of globex's own
    (post,), task = open_posts(olga), served(globex)[0].id
    acme.press(chat, chat.posts[-1], "", value=post.buttons["Approve"])
    ask(f"approve {task}", "olivia", after=said)
    globex.tell(sam, f"approve {task}")
    globex.press(sam, sam.posts[0], "", value=post.buttons["Approve"])
    network.settle()
    assert (tracker.closed, len(open_posts(olga))) == ([], 1)


@pytest.mark.parametrize("limit", ["tool_approval_s", "call_s"])
def test_the_caller_stays_patient_until_an_approval_expires(network, globex, chat, tracker, desk, asks, limit):
    globex.configure(limits={limit: 1800})
    said = asks()
    network.wait(1900)
    assert (tracker.closed, chat.showing("Reminder"), chat.statuses(said)) == ([], [], ["received", "done"])


def test_a_stop_withdraws_the_approval(network, desk, ask, asks):
    olga = desk("olga", owner=True)
    ask("stop", after=asks())
    assert (open_posts(olga), olga.posts[0].text.endswith("no longer needed.")) == ([], True)


def test_an_agent_on_a_host_asks_the_same_people(network, globex, chat, desk, away, ask):
    olga = desk("olga", owner=True)
    away.connect()
    ask()
    away.ask("rm -r build")
    network.settle()
    globex.press(olga, *open_posts(olga), "Approve")
    assert (away.held[0].verdicts, chat.showing("rm -r")) == ({1: True}, [])
