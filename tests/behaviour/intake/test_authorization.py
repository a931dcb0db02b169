"""Who may ask at all."""

import pytest

from tests.behaviour.cast import ANONYMOUSLY, is_stored, native, reply
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Sent
from tests.fakes.slack import TEAM
from tests.fakes.telegram import FORUM, GROUP
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch

ANSWER = "concierge answers: hello"
GUEST, OUTSIDER = {"is_restricted": True}, {"team_id": "T0PARTNER"}


def test_a_full_member_may_ask_without_being_added(crew, chat):
    assert reply(crew, chat, "hello", "carol") == ANSWER


def test_a_member_of_this_workspace_whose_home_is_another_in_the_organisation_may_ask(crew, slack):
    slack.users["bob"] = {"team_id": "T0SISTER", "enterprise_user": {"teams": ["T0SISTER", TEAM]}}
    assert reply(crew, slack, "hello", "bob") == ANSWER


@pytest.mark.parametrize(
    ("user", "why"),
    [
        (GUEST, "Guests cannot ask"),
        ({"is_ultra_restricted": True}, "Guests cannot ask"),
        (OUTSIDER, "People from other organisations cannot ask"),
        (OUTSIDER | {"is_admin": True}, "People from other organisations cannot ask"),
        ({"is_stranger": True}, "People from other organisations cannot ask"),
    ],
    ids=["guest", "single-channel guest", "outsider", "admin of another workspace", "stranger"],
)
def test_a_guest_or_outsider_is_told_how_to_be_allowed_and_then_is(crew, slack, terminal, user, why):
    slack.users |= {"bob": user, "carol": user}
    said = crew.tell(slack, "hello", "bob")
    (refusal,) = slack.texts(said)
    assert (why in refusal, slack.statuses(said), crew.model.calls) == (True, ["failed"], [])
    terminal(refusal.split("`")[1].removeprefix("threadcrew "))
    assert reply(crew, slack, "hello", "bob") == ANSWER
    assert why in reply(crew, slack, "hello", "carol")


@pytest.mark.parametrize(("role", "answered"), [("guests", [True, False]), ("outsiders", [False, True])])
def test_the_configuration_allows_a_whole_role_and_no_other(crew, slack, role, answered):
    slack.users |= {"bob": GUEST, "carol": OUTSIDER}
    crew.configure(slack=slack.config | {"allow": [role]})
    assert [reply(crew, slack, "hello", name) == ANSWER for name in ("bob", "carol")] == answered


def test_an_owner_may_ask_whatever_their_role(crew, slack):
    slack.users["olivia"] = GUEST
    assert reply(crew, slack, "hello", "olivia") == ANSWER


def test_a_guest_gets_no_further_with_a_command_a_button_or_a_follow_up(crew, slack, become):
    will_plan(crew.model, planned("researcher", "writer"))
    proposed, answered = crew.tell(slack, "a report", "bob"), crew.tell(slack, "hello", "bob")
    become(slack, "bob", **GUEST)
    calls = len(crew.model.calls)
    crew.press(slack, question(slack, proposed), "Run", "bob")
    assert "Guests cannot ask" in slack.ephemeral_messages[-1][1]
    assert "Guests cannot ask" in native(crew, slack, "memories", "bob")
    assert "Guests cannot ask" in reply(crew, slack, "remember A-FACT", "bob")
    assert reply(crew, slack, "and then?", "bob", answered, mention=False) is None
    assert (len(crew.model.calls), "A-FACT" in reply(crew, slack, "memories")) == (calls, False)


def test_an_anonymous_sender_may_ask_once_allowed_and_is_never_an_owner(crew, telegram, terminal):
    refusal = reply(crew, telegram, "hello", "olivia", **ANONYMOUSLY)
    assert ("cannot tell who an anonymous sender is" in refusal, crew.model.calls) == (True, [])
    terminal(f"people add telegram:chat{FORUM}")
    assert reply(crew, telegram, "hello", "olivia", **ANONYMOUSLY) == ANSWER
    assert reply(crew, telegram, "bots disable writer", "olivia", **ANONYMOUSLY) == "Only an owner can do that."
    channel = {"sender_chat": {"id": -1007, "type": "channel", "title": "Some Channel"}}
    assert "anonymous sender" in reply(crew, telegram, "hello", **channel)
    crew.configure(telegram=telegram.config | {"allow": ["anonymous"]})
    assert reply(crew, telegram, "hello", **channel) == ANSWER


def test_an_album_from_someone_who_may_not_ask_is_refused_once_and_never_fetched(crew, telegram):
    details = {"room": GROUP, "files": [Sent("a.txt", b"A")], "media_group_id": "7"} | ANONYMOUSLY
    for part in (telegram.say("read these", **details), telegram.say("", mention=False, **details)):
        crew.deliver(telegram, part)
    crew.wait(100)
    (refusal,) = telegram.posts
    assert ("anonymous sender" in refusal.text, "getFile" in telegram.calls, crew.model.calls) == (True, False, [])


def test_telegram_is_asked_about_someone_only_if_a_rule_turns_on_their_role(crew, telegram):
    telegram.fail("who", "500")
    assert reply(crew, telegram, "hello") == ANSWER
    crew.configure(bots=BOTS | {"writer": {"roles": ["admin"]}})
    assert "getChatMember" not in telegram.calls
    assert (reply(crew, telegram, "hello"), telegram.calls.count("getChatMember")) == (ANSWER, 2)


def test_whoever_cannot_be_looked_up_can_stop_their_own_task_and_no_other(crew, slack, become):
    said = crew.tell(slack, "hello", hold=Dispatch)
    become(slack, "alice")
    slack.fail("who", "500", "500")
    assert "not yours" in reply(crew, slack, "stop", "bob", said, hold=Dispatch)
    assert "is stopped" in reply(crew, slack, "stop", "alice", said, hold=Dispatch)


def test_a_workspace_that_is_not_linked_leaves_no_trace(crew, slack):
    slack.calls.clear()
    crew.tell(slack, "LET-ME-IN", team="T0OTHER")
    assert (slack.calls, is_stored(crew, "LET-ME-IN")) == ([], False)
