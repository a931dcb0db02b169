"""What a bot learns stays with its room, or with its person."""

import re

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.models import BROKEN, Refuse, Use, Uses, echo
from threadcrew.domain.bots.bot import MAX_MEMORIES, Memory
from threadcrew.domain.task.effects import Advance, Wake


def remember(text="We deploy on Fridays.", about="room"):
    return Use("remember", text=text, about=about)


def forget_first(call):
    return Use("forget", id=re.search(r"<memories>\n(\w+)", call.user)[1])


def kept(crew):
    return [memory.text for memory in crew.store.memories.of("writer")]


def plant(crew, room, texts):
    for number, text in enumerate(texts):
        batch = crew.store.batch(crew.clock())
        batch.put_memory(Memory("writer", f"m{number}", text, room, at=number))
        batch.commit()


@pytest.fixture
def ask(crew):
    """Returns the answer, and the model's last call."""

    def ask(chat, *replies, bot="writer", author="alice", **where):
        crew.model.queue(bot, *replies)
        said = crew.tell(chat, f"@{bot} hello", author, **where)
        return chat.texts(said)[-1], crew.model.last(bot)

    return ask


@pytest.fixture
def room(crew, slack):
    return crew.task(crew.tell(slack, "hello")).address.room_key


def test_a_memory_is_told_and_stays_with_its_room_and_its_bot(slack, telegram, ask):
    assert ask(slack, remember(), "Noted.")[0] == "Noted.\n\nRemembered for this room: We deploy on Fridays."
    assert "Fridays" in ask(slack, author="bob")[1].user
    for _, call in (ask(slack, room="C0OTHER"), ask(telegram), ask(slack, bot="editor")):
        assert "Fridays" not in call.system + call.user


def test_a_fact_about_a_person_is_theirs_alone(crew, slack, ask):
    _, call = ask(slack, remember("Is allergic to nuts.", "author"), "Noted.")
    assert "nuts" in ask(slack)[1].user
    assert "nuts" not in ask(slack, author="bob", room="C0OTHER")[1].user
    id_ = re.search(r"Kept as (\w+)", call.outputs[0])[1]
    _, call = ask(slack, remember("Likes tea."), "Noted.", author="bob")
    _, call = ask(slack, Use("forget", id=id_), "No.", author="bob")
    assert ("nuts" in call.user, "no such memory" in call.outputs[0], len(kept(crew))) == (False, True, 2)


def test_a_discord_thread_may_be_private_so_it_reads_its_channels_memory_and_keeps_its_own(crew, discord, ask):
    ask(discord, remember("IN-CHANNEL"), "Noted.", thread=False)
    crew.model.queue("writer", remember("IN-THREAD"), "Noted.")
    said = crew.tell(discord, "@writer hello")
    seen = [ask(discord, **where)[1].user for where in ({"after": said}, {"thread": False}, {})]
    memories = [re.search("<memories>.*</memories>", user, re.DOTALL)[0] for user in seen]
    assert [("IN-CHANNEL" in each, "IN-THREAD" in each) for each in memories] == [(True, True), *[(True, False)] * 2]


def test_a_task_room_is_a_room_of_its_own(crew, slack, ask):
    ask(slack, remember("AT-HOME"), "Noted.")
    will_plan(crew.model, planned("writer", "editor", place="room"))
    crew.model.queue("writer", remember("IN-TASK-ROOM"), "Written.")
    said = crew.tell(slack, "write it")
    crew.press(slack, question(slack, said), "Run")
    assert ("AT-HOME" in crew.model.last("writer").user, len(kept(crew))) == (False, 2)
    assert "IN-TASK-ROOM" not in ask(slack)[1].user


def test_a_shared_memory_is_read_everywhere_and_only_an_owner_removes_it(crew, slack, ask):
    ask(slack, remember(), "Noted.")
    plant(crew, "", ["SHARED"])
    assert "SHARED" in ask(slack, room="C0OTHER")[1].user
    assert "only an owner" in ask(slack, Use("forget", id="m0"), "I cannot.")[1].outputs[0]
    assert ask(slack, forget_first, "Done.")[0] == "Done.\n\nForgotten: We deploy on Fridays."
    assert kept(crew) == ["SHARED"]


def test_changes_that_repeat_or_undo_each_other_are_one_write_or_none(crew, slack, ask):
    def undo(call):
        return Use("forget", id=re.search(r"Kept as (\w+)", call.outputs[-1])[1])

    ask(slack, remember("Old."), "Noted.")
    twice = Uses(remember(), remember(), remember("Oops."))
    answer, _ = ask(slack, forget_first, forget_first, twice, undo, "Noted.")
    assert (answer.count("Remembered"), "Oops" in answer, kept(crew)) == (1, False, ["We deploy on Fridays."])
    assert ask(slack, remember(), "I know.")[0] == "I know."


def test_a_secret_is_not_kept(crew, slack, ask):
    ask(slack, remember(f"Use ghp_{'a1' * 18} and DB_PASSWORD=hunter22"), "Noted.")
    assert kept(crew) == ["Use [redacted] and DB_PASSWORD=[redacted]"]


def test_limits_are_told_to_the_model(crew, slack, room, ask):
    _, call = ask(slack, Uses(remember("x" * 501), *(remember(f"Fact {n}") for n in range(11))), "Noted.")
    assert ("at most 500" in call.outputs[0], "at most 10" in call.outputs[-1], len(kept(crew))) == (True, True, 10)
    plant(crew, room, ["old"] * (MAX_MEMORIES - 10))
    _, call = ask(slack, remember(), forget_first, remember(), "Noted.")
    assert ("is full" in call.outputs[0], "Kept" in call.outputs[2], len(kept(crew))) == (True, True, MAX_MEMORIES)


def test_the_prompt_has_the_newest_and_the_rest_can_be_searched(crew, slack, room, ask):
    plant(crew, room, ["The 打印机 is upstairs.", *(f"Fact {number} " + "x" * 90 for number in range(50))])
    _, call = ask(slack, Use("recall", query="打印机在哪"), "Upstairs.")
    assert ("Fact 49" in call.user, "upstairs" in call.user, "upstairs" in call.outputs[0]) == (True, False, True)


def test_memory_can_be_turned_off(crew, slack, room, ask):
    plant(crew, room, ["KEPT"])
    crew.configure(bots={"writer": {"memory": False}})
    _, call = ask(slack)
    assert (call.tools, "KEPT" in call.user) == (
        ("read_room", "search_messages", "pass_request", "schedule", "ask_person", "set_aside", "wait"),
        False,
    )


def test_nothing_is_kept_until_an_answer_is_accepted(crew, slack):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", remember(), BROKEN, "Noted.")
    said = crew.tell(slack, "@writer hello")
    assert (slack.statuses(said)[-1], kept(crew)) == ("failed", [])
    crew.tell(slack, "continue", after=said)
    assert ("Remembered" in slack.texts(said)[-1], kept(crew)) == (True, ["We deploy on Fridays."])


def test_a_bot_that_is_deleted_meanwhile_gets_no_new_memory(crew, slack):
    crew.model.queue("writer", remember(), "Noted.")
    said = crew.tell(slack, "@writer hello", hold=(Advance, Wake))
    crew.configure(bots={"editor": {}})
    crew.settle()
    assert (slack.statuses(said)[-1], kept(crew)) == ("done", [])


@pytest.mark.parametrize("refusal", [Refuse(400), Refuse(404, "No endpoints found that support tool use")])
def test_a_model_that_takes_no_tools_answers_if_memory_is_the_only_one(crew, slack, room, grant, ask, refusal):
    plant(crew, room, ["KEPT"])
    grant("fetch")
    crew.configure(limits={"step_attempts": 1})
    crew.model.reply = lambda call: refusal if call.tools else echo(call)
    answer, call = ask(slack)
    assert (answer, "KEPT" in call.user) == ("writer answers: hello", True)
    assert "is paused" in ask(slack, bot="researcher")[0]
