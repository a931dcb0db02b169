"""A code for `link` is in no record, log or prompt, wherever it has been shown."""

import re

import pytest

from tests.behaviour.accounts.callers import code_of
from tests.behaviour.accounts.test_from_chat import ask, tell
from tests.behaviour.cast import ALICES_DM, identity, native, reply
from threadcrew import platforms
from threadcrew.domain.task.effects import RetryDeferred

JOINED = "now count as one person"


def code_in(words):
    return re.search(r"link (\w{24})", words)[1]


def test_a_code_that_is_handed_out_in_a_chat_is_in_no_record(crew, traces, chat):
    assert traces(code_in(ask(crew, chat, words="link"))) == []


def test_the_web_chat_hands_one_out_only_in_its_settings(crew, traces, ann):
    assert "Make one in Settings" in tell(ann, "link")
    assert not [key for key in crew.table.rows if key.partition.startswith("CODE#")]
    assert traces(code_in(code_of(ann))) == []


@pytest.mark.parametrize("say", [reply, native])
def test_a_code_that_is_used_is_in_no_record(crew, traces, ann, chat, say):
    words = code_of(ann)
    assert JOINED in say(crew, chat, words)
    assert (crew.store.people.get(identity(chat, "alice")).linked, traces(code_in(words))) == (
        (f"web:{ann.me['id']}",),
        [],
    )


@pytest.mark.parametrize("is_native", [False, True])
def test_a_code_that_waits_for_a_look_up_is_in_no_record_and_still_works(crew, traces, ann, slack, is_native):
    words = code_of(ann)
    platforms.lookups.cache_clear()
    slack.fail("who", "500")
    crew.deliver(slack, slack.command(words) if is_native else slack.say(words))
    assert [type(signal) for signal in crew.signals] == [RetryDeferred]
    crew.wait(60)
    assert (crew.store.people.get("slack:U0ALICE").linked, traces(code_in(words))) == ((f"web:{ann.me['id']}",), [])


@pytest.mark.parametrize("name", ALICES_DM)
def test_no_model_or_record_gets_a_code_that_is_quoted_or_pasted(crew, traces, request, ann, name):
    chat = request.getfixturevalue(name)
    asked = crew.tell(chat, "link", room=ALICES_DM[name])
    code = code_in((post := chat.posts[-1]).text)
    crew.tell(chat, "what is this?", after=asked, quoting=post)
    crew.tell(chat, f"is {code} safe?", after=asked)
    ann.do("POST", f"/rooms/{ann.me['id']}/messages", {"client_id": "a", "text": f"is {code} safe?"})
    assert crew.model.bots == ["concierge"] * 3
    assert (code in repr(crew.model.calls), traces(code)) == (False, [])


def test_an_invitation_to_link_a_chat_is_in_no_record(crew, traces, telegram, terminal):
    address = terminal.link("telegram", "startgroup")
    crew.deliver(telegram, said := telegram.open_link(address, "carol", room=-4000000777))
    crew.settle()
    assert ("Threadcrew is linked" in telegram.texts(said)[-1], traces(address[-24:])) == (True, [])


def test_another_hexadecimal_id_of_that_length_reaches_the_bot(crew, slack):
    assert reply(crew, slack, "please link 507f1f77bcf86cd799439011").endswith("link 507f1f77bcf86cd799439011")
