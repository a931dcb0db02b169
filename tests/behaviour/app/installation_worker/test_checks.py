"""Every 30 minutes, each installation is compared with its platform."""

import pytest

from tests.behaviour.cast import INSTALLATION, NEW_GROUP, reply, take
from tests.crews import planned, will_plan
from tests.fakes import telegram as telegram_fake
from threadcrew.domain.task.effects import Check

MINUTE = 60
INVITED = f"telegram:{NEW_GROUP}"


def test_an_installation_whose_end_we_never_heard_of_is_dropped_with_its_tasks(crew, chat, terminal, host):
    will_plan(crew.model, planned("researcher", "writer"))
    said = crew.tell(chat, "a report")
    chat.leave()
    crew.wait(25 * MINUTE)
    assert terminal.state(INSTALLATION[chat.name]) == "configured"
    crew.wait(6 * MINUTE)
    assert terminal.state(INSTALLATION[chat.name]).startswith("ended")
    assert (crew.task(said).state, host.is_connected) == ("stopped", False)


def test_one_that_is_there_costs_one_call_each_time(crew, oauth, terminal):
    oauth.calls.clear()
    crew.wait(100 * MINUTE)
    assert (oauth.calls, terminal.state(INSTALLATION["slack"])) == (["auth.test"] * 3, "configured")


@pytest.mark.parametrize("fault", ["500", "429", "cut"])
def test_an_outage_drops_nothing_and_the_next_comparison_does(crew, chat, terminal, fault):
    chat.leave()
    chat.fail("check", *[fault] * len(terminal.rows("installations")))
    crew.wait(35 * MINUTE)
    assert terminal.state(INSTALLATION[chat.name]) == "configured"
    crew.wait(30 * MINUTE)
    assert terminal.state(INSTALLATION[chat.name]).startswith("ended")


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("slack", "invalid_auth"),
        ("slack", "internal_error"),
        ("slack", "team_added_to_org"),
        ("telegram", "Bad Request: member list is inaccessible"),
        ("telegram", "Bad Request: group chat was upgraded to a supergroup chat"),
    ],
)
def test_an_answer_that_leaves_a_doubt_drops_nothing(crew, request, terminal, name, answer):
    request.getfixturevalue(name).fail("check", answer)
    crew.clock.now += 10 * MINUTE
    crew.act_on(Check(INSTALLATION[name]))
    assert terminal.state(INSTALLATION[name]) == "configured"


@pytest.mark.parametrize(("minutes", "state"), [(4.9, "invited"), (5.1, "ended: left")])
def test_only_one_that_is_older_than_five_minutes_is_dropped(crew, telegram, terminal, invite, minutes, state):
    invite()
    telegram.leave(NEW_GROUP)
    crew.clock.now += minutes * MINUTE
    crew.act_on(Check(INVITED))
    assert terminal.state(INVITED) == state


def test_one_that_is_installed_again_while_we_ask_stays(crew, oauth, terminal, install, meanwhile):
    install("T0NORTH")
    oauth.leave("T0NORTH")
    crew.clock.now += 10 * MINUTE
    meanwhile(oauth, "check", lambda: install("T0NORTH"))
    crew.act_on(Check("slack:T0NORTH"))
    assert reply(crew, oauth, "hello", team="T0NORTH") == "concierge answers: hello"


def test_a_revoked_bot_token_ends_every_chat_and_a_new_one_brings_back_those_that_still_have_the_bot(
    crew, telegram, terminal, invite
):
    for room in (NEW_GROUP, -5):
        invite(room)
    telegram.token = telegram_fake.TOKEN + "new"
    crew.wait(35 * MINUTE)
    assert {row["state"] for row in terminal.rows("installations").values()} == {"ended: revoked"}
    take(crew, telegram, telegram.leave(-5))
    telegram.left.clear()
    crew.configure(telegram=telegram.config)
    assert "is disabled" in reply(crew, telegram, "bots disable writer", "carol", room=NEW_GROUP)
    assert "is not linked" in reply(crew, telegram, "hello", room=-5)
