"""Asking the bot for a link."""

import re

import pytest

from tests.behaviour.accounts.callers import SPENT, Caller, browser, code_of, meanwhile
from tests.behaviour.cast import ALICES_DM, ANONYMOUSLY, INSTALLATION, direct_chat, id_of, identity, native, reply
from tests.fakes import telegram as telegram_fake
from threadcrew.domain.task.effects import FlushOutbox

LINK = re.compile(r"https://\S+/#/enter/[0-9a-f]{48}")


def ask(crew, chat, author="alice", words="login"):
    """In private, which on Telegram is the person's own chat."""
    if chat.name != "telegram":
        return native(crew, chat, words, author)
    own_chat = telegram_fake.PEOPLE[author]
    if own_chat not in chat.config["chats"]:
        crew.configure(telegram=chat.config | {"chats": [*chat.config["chats"], own_chat]})
    return native(crew, chat, words, author, room=own_chat)


def link(crew, chat, author="alice"):
    (found,) = LINK.findall(ask(crew, chat, author))
    return found


def tell(caller, words):
    """What their own room in the web chat answers."""
    path = f"/rooms/{caller.me['id']}/messages"
    caller.do("POST", path, {"client_id": words.replace(" ", "-"), "text": words})
    return caller.do("GET", path)["messages"][0]["text"]


def test_a_members_first_link_makes_their_account_and_each_later_one_finds_it(crew, chat):
    first = link(crew, chat)
    alice = browser(crew, first)
    assert (alice.me["name"].lower(), alice.me["owner"]) == ("alice", False)
    assert crew.store.people.get(identity(chat, "alice")).linked == (f"web:{alice.me['id']}",)
    assert (Caller(crew).open(first).error, browser(crew, link(crew, chat)).me) == (SPENT, alice.me)
    assert browser(crew, link(crew, chat, "bob")).me["id"] != alice.me["id"]


def test_a_link_is_never_shown_in_a_room(crew, chat):
    assert "must stay private" in reply(crew, chat, "login")
    shown = native(crew, chat, "login")
    rooms = [post.place.room for post in chat.showing("/#/")]
    assert bool(LINK.search(shown)) == (chat.name != "telegram")
    assert rooms == ([] if hasattr(chat, "command") else [direct_chat(chat, "alice")])


@pytest.mark.parametrize("name", ALICES_DM)
def test_a_direct_chat_gives_a_link_that_can_be_clicked_in_either_language(crew, request, name):
    chat = request.getfixturevalue(name)
    assert "It works once" in reply(crew, chat, "Sign in", room=ALICES_DM[name])
    crew.configure(language="zh-CN")
    assert "只能使用一次" in reply(crew, chat, "登录", room=ALICES_DM[name])
    assert browser(crew, *chat.posts[-1].links).me["name"] == "Alice"


def test_a_link_is_in_no_record_or_log_and_its_code_goes_to_no_server(crew, traces, chat):
    address, _, fragment = link(crew, chat).partition("#")
    assert (address, traces(fragment[-48:])) == ("https://stack.invalid/", [])


@pytest.mark.parametrize("name", ALICES_DM)
def test_no_model_sees_a_link_even_one_that_is_quoted_or_pasted(crew, traces, request, name):
    chat = request.getfixturevalue(name)
    asked = crew.tell(chat, "login", room=ALICES_DM[name])
    (given,) = LINK.findall((post := chat.posts[-1]).text)
    crew.tell(chat, "what is this?", after=asked, quoting=post)
    crew.tell(chat, f"is {given} safe?", after=asked)
    crew.tell(chat, "and now?", after=asked)
    assert crew.model.bots == ["concierge"] * 3
    assert (given[-48:] in repr(crew.model.calls), traces(given[-48:])) == (False, [])


def test_a_link_that_can_no_longer_be_unencrypted_holds_nothing_up(crew, slack):
    asked = crew.tell(slack, "login", room="D0ALICE", hold=FlushOutbox)
    crew.secrets["PLATFORM_KEY"] = "another key"
    crew.configure()
    assert reply(crew, slack, "hello", after=asked) == "concierge answers: hello"


def test_two_first_links_at_once_make_one_account(crew, slack):
    first, second, quick = link(crew, slack), link(crew, slack), Caller(crew)
    meanwhile(crew, lambda: quick.open(first))
    assert browser(crew, second).me == quick.me
    assert len(quick.do("GET", "/accounts")["people"]) == 3


def test_a_configured_owner_gets_an_owners_account_and_stays_dismissed(crew, owner, chat):
    olivia = browser(crew, link(crew, chat, "olivia"))
    assert (id_of(chat, "olivia") in map(str, chat.config["owners"]), olivia.me["owner"]) == (True, True)
    owner.do("PATCH", f"/accounts/{olivia.me['id']}", {"owner": False})
    assert browser(crew, link(crew, chat, "olivia")).me["owner"] is False


def test_whoever_owns_only_an_installation_does_not_own_the_deployment(crew, slack):
    batch = crew.store.batch(crew.clock())
    batch.put_installation(next(crew.store.installations.all()).replace(owners=("U0BOB",)))
    batch.commit()
    assert "Only an owner" not in reply(crew, slack, "bots disable writer", "bob")
    assert browser(crew, link(crew, slack, "bob")).me["owner"] is False


@pytest.mark.parametrize("facts", [{"is_restricted": True}, {"team_id": "T0ELSEWHERE"}], ids=["guest", "outsider"])
def test_a_guest_or_an_outsider_gets_a_link_only_to_an_account_that_they_have(crew, slack, ann, facts):
    slack.users["bob"] = facts
    crew.configure(slack=slack.config | {"allow": ["guests", "outsiders"]})
    assert "Only full members" in ask(crew, slack, "bob")
    crew.tell(slack, code_of(ann), "bob")
    assert browser(crew, link(crew, slack, "bob")).me == ann.me
    spare = link(crew, slack, "bob")
    tell(ann, "unlink me")
    assert Caller(crew).open(spare).error == SPENT


def test_an_account_is_no_way_to_a_host_that_does_not_work_for_ones_installation(crew, slack, host):
    alice = browser(crew, link(crew, slack))
    crew.hosts.set_bound("laptop", INSTALLATION["slack"], bound=False)
    assert "machine that this workspace or chat may not use" in ask(crew, slack, "bob")
    assert browser(crew, link(crew, slack)).me == alice.me
    assert browser(crew, link(crew, slack, "olivia")).me["owner"]


def test_an_anonymous_sender_and_a_stranger_get_none(crew, telegram):
    crew.configure(telegram=telegram.config | {"allow": ["anonymous"]})
    assert "anonymous sender cannot sign in" in reply(crew, telegram, "login", **ANONYMOUSLY)
    assert "not linked" in reply(crew, telegram, "login", "carol", room=telegram_fake.PEOPLE["carol"])


def test_it_can_be_switched_off(crew, chat):
    crew.configure(web={"sign_in_from_chat": False})
    assert "switched off" in ask(crew, chat)


def test_the_web_chat_itself_hands_out_no_link(ann):
    assert "signed in already" in tell(ann, "login")


def test_nobody_escapes_a_removal_by_parting_from_their_account(crew, slack, telegram):
    alice = browser(crew, link(crew, slack))
    assert all("stays linked" in said for said in (tell(alice, "unlink me"), ask(crew, slack, words="unlink me")))
    crew.tell(telegram, re.search(r"link \w{24}", ask(crew, slack, words="link"))[0])
    assert browser(crew, link(crew, telegram)).me == alice.me
    crew.tell(slack, "unlink me")
    assert crew.store.people.get("slack:U0ALICE").linked == (f"web:{alice.me['id']}",)
    assert crew.store.people.get("telegram:111").linked == ()
