"""`help`, `bots`, and what owners do to a room's bots."""

import pytest

from tests.behaviour.cast import OTHER_ROOM, id_of, native, reply
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Said
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch

ANSWER = "writer answers: hi"


@pytest.fixture
def owner(crew, chat):
    return lambda words, **where: reply(crew, chat, words, "olivia", **where)


def test_help_names_the_commands_without_a_model(crew, chat):
    for words in ("help", "帮助", "", "bots add"):
        shown = reply(crew, chat, words)
        assert all(verb in shown for verb in ("stop", "bots add", "remember", "unlink"))
    assert not crew.model.calls


def test_bots_lists_this_rooms_bots_and_why_one_cannot_be_used(crew, chat):
    rules = {"lawyer": {"card": "SECRET", "people": [id_of(chat, "bob")]}, "poet": {"enabled": False}}
    crew.configure(bots={"writer": {"card": "Writes prose."}, "elsewhere": {"rooms": []}} | rules)
    shown = reply(crew, chat, "bots").replace("*", "")
    for line in ("@concierge: Answers", "@writer: Writes prose.", "(you may not use @lawyer)", "(@poet is disabled)"):
        assert line in shown
    assert ("elsewhere" in shown, "SECRET" in shown) == (False, False)


@pytest.mark.parametrize(
    ("away", "why", "back"),
    [
        ("bots remove writer", "no bot named @writer here", "bots add @Writer"),
        ("Bots disable @writer.", "@writer is disabled", "bots enable writer"),
        ("移除机器人 writer", "no bot named @writer here", "添加机器人＠writer"),
        ("停用机器人writer。", "@writer is disabled", "启用机器人 @writer"),
    ],
)
def test_an_owner_takes_a_bot_from_one_room_and_gives_it_back(crew, chat, owner, away, why, back):
    assert reply(crew, chat, away) == "Only an owner can do that."
    owner(away)
    crew.configure()
    assert why in reply(crew, chat, "@writer hi")
    assert reply(crew, chat, "@writer hi", room=OTHER_ROOM[chat.name]) == ANSWER
    owner(back)
    assert reply(crew, chat, "@writer hi") == ANSWER


def test_adding_a_bot_opens_one_room_to_it_and_lifts_no_other_rule(crew, chat, owner):
    crew.configure(bots={"writer": {"rooms": [], "people": [id_of(chat, "alice")]}, "poet": {"enabled": False}})
    assert "is not in this room" in owner("bots enable writer")
    assert owner("bots add writer") == "@writer is in this room."
    assert reply(crew, chat, "@writer hi") == ANSWER
    assert "you may not use" in reply(crew, chat, "@writer hi", "bob")
    assert "no bot named" in reply(crew, chat, "@writer hi", room=OTHER_ROOM[chat.name])
    assert all("disabled for all rooms" in owner(f"bots {verb} poet") for verb in ("add", "enable"))
    assert "no bot named @writter. Closest: @writer" in owner("bots add writter")


def test_a_room_with_no_usable_bot_says_so_and_its_owner_can_mend_that(crew, chat, owner):
    crew.configure(bots={"writer": {}})
    owner("bots disable writer")
    assert "the concierge answers alone" in reply(crew, chat, "bots")
    owner("bots remove concierge")
    for words in ("hello", "@writer hi", "bots"):
        assert "There is no bot that you can use here" in reply(crew, chat, words)
    assert not crew.model.calls
    owner("bots enable writer")
    assert "You can ask @writer" in reply(crew, chat, "hello")
    assert reply(crew, chat, "@writer hi") == ANSWER


def test_a_chain_pauses_at_a_bot_that_was_disabled_meanwhile_and_goes_on_once_it_is_back(crew, chat, owner):
    said = crew.tell(chat, "@researcher @writer go", hold=Dispatch)
    owner("bots disable writer")
    assert "@writer is disabled" in chat.texts(said)[-1]
    owner("bots enable writer")
    crew.tell(chat, "continue", after=said)
    assert crew.model.bots == ["researcher", "writer", "report"]


def test_a_task_room_has_the_bots_of_its_plan_whatever_an_owner_says_there(crew, chat, owner):
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    crew.press(chat, question(chat, crew.tell(chat, "a report")), "Run")
    inside = Said("", *chat.rooms, {})
    assert "has only the bots of its plan" in owner("bots add editor", after=inside)
    assert "no bot named @editor here" in reply(crew, chat, "@editor hi", after=inside)


def test_the_platforms_own_commands_do_the_same(crew, chat):
    def run(words, author="alice"):
        return native(crew, chat, words, author, room=OTHER_ROOM[chat.name])

    assert "What would you like done?" in run("help")
    assert run("bots disable writer") == "Only an owner can do that."
    assert run("bots disable writer", "olivia") == "@writer is disabled in this room."
    assert "(@writer is disabled)" in run("bots")
    assert "is disabled" in reply(crew, chat, "@writer hi", room=OTHER_ROOM[chat.name])
    assert "Saved as fact 1" in run("remember We ship on Fridays.")
    assert "We ship on Fridays. (Alice)" in run("memories")
    assert "Forgotten, fact 1" in run("forget 1")
    assert not crew.model.calls


def test_a_chinese_deployment_responds_in_chinese(crew, chat, owner):
    crew.configure(language="zh-CN", bots=BOTS | {"写手": {}})
    assert "需要我做什么" in reply(crew, chat, "help")
    assert owner("停用机器人写手") == "@写手 已在这个房间停用。"
    assert "这里的 BOT" in reply(crew, chat, "机器人列表")
    assert reply(crew, chat, "bots enable 写手") == "只有所有者可以这样做。"


@pytest.mark.parametrize(
    "words", ["bots are overrated", "help me write this", "bots add value to a team", "link these"]
)
def test_a_sentence_that_begins_like_a_command_is_a_request(crew, slack, words):
    assert reply(crew, slack, words, "olivia") == f"concierge answers: {words}"


def test_a_plan_can_be_confirmed_by_slacks_own_command(crew, slack):
    will_plan(crew.model, planned("writer", "editor"))
    native(crew, slack, f"yes {crew.task(crew.tell(slack, 'a contract')).id}")
    assert crew.model.bots[-3:] == ["writer", "editor", "report"]
