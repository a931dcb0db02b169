"""Linking a Telegram chat by a deep link."""

import pytest

from tests.behaviour.cast import ANONYMOUSLY, NEW_GROUP, reply, take
from tests.fakes.slack import TEAM
from tests.fakes.telegram import GROUP, PEOPLE
from tests.simulation import BOTS

SPENT = "That code is wrong, used or expired. Please get a new one."


@pytest.fixture
def link(telegram, terminal):
    return terminal.link("telegram", "startgroup")


def opened(crew, telegram, *how, **where):
    said = telegram.open_link(*how, **where)
    take(crew, telegram, said)
    return telegram.texts(said)[-1]


def test_a_link_adds_a_group_and_makes_whoever_used_it_an_owner_there_only(crew, telegram, invite):
    assert "is not linked" in reply(crew, telegram, "hello", room=NEW_GROUP)
    assert "you are an owner here" in (welcome := invite())
    assert "@writer" in welcome
    assert reply(crew, telegram, "hello", "bob", room=NEW_GROUP) == "concierge answers: hello"
    assert "is disabled" in reply(crew, telegram, "bots disable writer", "carol", room=NEW_GROUP)
    assert reply(crew, telegram, "bots disable writer", "carol", room=GROUP) == "Only an owner can do that."


def test_an_invited_owner_cannot_add_a_bot_that_is_kept_to_other_rooms(crew, telegram, invite):
    crew.configure(bots=BOTS | {"lawyer": {"rooms": [GROUP]}})
    invite()
    assert "is limited to other rooms" in reply(crew, telegram, "bots add lawyer", "carol", room=NEW_GROUP)
    assert "no bot named" in reply(crew, telegram, "@lawyer hello", "carol", room=NEW_GROUP)
    crew.tell(telegram, "bots add lawyer", "olivia", room=NEW_GROUP)
    assert reply(crew, telegram, "@lawyer hello", "carol", room=NEW_GROUP) == "lawyer answers: hello"


def test_a_link_adds_a_private_chat(crew, telegram, terminal):
    opened(crew, telegram, terminal.link("telegram", "start="), "carol")
    assert reply(crew, telegram, "hello", "carol", room=PEOPLE["carol"]) == "concierge answers: hello"


def test_a_link_works_once(crew, telegram, link):
    opened(crew, telegram, link, room=NEW_GROUP)
    assert opened(crew, telegram, link, "stranger", room=-5) == SPENT
    crew.tell(telegram, "hello", "stranger", room=-5)
    assert not crew.model.calls


def test_of_two_chats_that_use_a_link_at_once_one_is_linked(crew, telegram, terminal, link):
    def other_is_first(_):
        crew.table.before_write = lambda _: None
        crew.deliver(telegram, telegram.open_link(link, room=-5))

    crew.table.before_write = other_is_first
    assert opened(crew, telegram, link, room=NEW_GROUP) == SPENT
    assert [terminal.state(f"telegram:{room}") for room in (-5, NEW_GROUP)] == ["invited", None]


def test_an_update_that_comes_twice_gets_one_welcome(crew, telegram, link):
    said = telegram.open_link(link, room=NEW_GROUP)
    for _ in range(2):
        take(crew, telegram, said)
    assert len(telegram.texts(said)) == 1


def test_a_link_lasts_a_day(crew, telegram, link):
    crew.clock.now += 24 * 3600 + 1
    assert opened(crew, telegram, link, room=NEW_GROUP) == SPENT


@pytest.mark.parametrize(
    ("where", "why"),
    [({"room": GROUP}, "linked already"), ({"room": NEW_GROUP} | ANONYMOUSLY, "an anonymous sender")],
    ids=["in a linked chat", "by an anonymous admin"],
)
def test_a_link_that_was_shown_to_a_room_in_vain_is_of_no_use_to_its_readers(crew, telegram, link, where, why):
    assert why in opened(crew, telegram, link, **where)
    assert opened(crew, telegram, link, "stranger", room=-5) == SPENT


def test_an_invitation_to_another_platform_links_no_chat(crew, telegram, oauth, terminal):
    state = terminal.link("slack").rpartition("=")[2]
    assert "not for this chat" in reply(crew, telegram, f"link {state}", room=NEW_GROUP)
    assert terminal.state(f"telegram:{NEW_GROUP}") is None


def test_a_stranger_who_guesses_is_soon_not_even_answered(crew, telegram, terminal, link):
    crew.configure(limits={"requests_per_author_per_minute": 3})
    guesses = [reply(crew, telegram, f"link {n:024x}", "stranger", room=-n) for n in range(1, 6)]
    assert guesses == [SPENT, SPENT, SPENT, None, None]
    take(crew, telegram, telegram.open_link(link, "stranger", room=NEW_GROUP))
    assert terminal.state(f"telegram:{NEW_GROUP}") is None


def test_an_invited_chat_outlasts_a_new_configuration_and_becoming_a_supergroup(crew, telegram, invite):
    invite()
    crew.configure(telegram=telegram.config | {"chats": []})
    crew.tell(telegram, "", mention=False, room=NEW_GROUP, migrate_to_chat_id=-1009)
    take(crew, telegram, telegram.leave(NEW_GROUP))
    crew.wait(3600)
    assert "is disabled" in reply(crew, telegram, "bots disable writer", "carol", room=-1009)


def test_an_installation_with_no_bot_but_the_concierge_says_so_when_it_is_linked(crew, invite):
    crew.configure(bots={"writer": {"rooms": [GROUP]}, "editor": {"enabled": False}})
    assert "There is no other bot that you can use here" in invite()


def test_a_chat_that_could_come_back_after_a_revoked_token_can_be_removed(crew, telegram, invite, terminal):
    invite()
    telegram.token += "new"
    crew.wait(2400)
    terminal(f"installations remove telegram:{NEW_GROUP}")
    crew.configure(telegram=telegram.config | {"bot_token": telegram.token})
    assert "is not linked" in reply(crew, telegram, "hello", room=NEW_GROUP)


def test_a_configured_chat_is_answered_after_a_kick_and_a_return_that_we_hear_of_late(crew, telegram):
    kick = telegram.leave()
    telegram.left.clear()
    crew.clock.now += 20
    said = telegram.say("hello")
    crew.clock.now += 100
    for event in (kick, said):
        take(crew, telegram, event)
    assert telegram.texts(said) == ["concierge answers: hello"]


def test_installing_the_configured_workspace_again_opens_no_bot_that_is_kept_to_other_rooms(crew, oauth, install):
    crew.configure(bots={"lawyer": {"rooms": ["C0LEGAL"]}})
    install(TEAM, "carol")
    assert "is limited to other rooms" in reply(crew, oauth, "bots add lawyer", "carol")
