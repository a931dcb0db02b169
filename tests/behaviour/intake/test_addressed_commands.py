"""Commands after a bot's name or without a mention, the buttons of a pause, and Chinese names, on each platform."""

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.models import BROKEN
from tests.schedules import ASKING, scheduled, will_draft
from threadcrew.domain.task.effects import Dispatch


@pytest.fixture
def paused(crew, chat):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("writer", BROKEN)
    return crew.tell(chat, "@writer a haiku")


@pytest.mark.parametrize("text", ["@concierge stop", "@concierge 停止当前任务", "@管家停止当前任务", "@writer stop"])
def test_a_stop_after_a_name_does_not_wait_behind_its_task(crew, platform, text):
    said = crew.tell(platform, "@writer a long essay", hold=Dispatch)
    crew.tell(platform, text, after=said)
    assert (crew.task(said).state, crew.model.calls) == ("stopped", [])


def test_a_commands_word_is_a_request_to_a_bot_that_has_nothing_to_go_on_with(crew, web):
    assert web.texts(crew.tell(web, "@writer continue")) == ["writer answers: continue"]


@pytest.mark.parametrize("word", ["continue", "stop"])
def test_a_commands_word_after_a_bots_name_leaves_another_bots_task_alone(crew, chat, paused, word):
    said = crew.tell(chat, f"@editor {word}", after=paused)
    assert (crew.task(paused).state, chat.texts(said)[-1]) == ("paused", f"editor answers: {word}")


def test_continue_needs_no_mention_from_the_tasks_author(crew, chat, paused):
    crew.tell(chat, "continue", "bob", paused, mention=False)
    assert (crew.task(paused).state, len(chat.posts)) == ("paused", 1)
    crew.tell(chat, "continue", after=paused, mention=False)
    assert crew.task(paused).state == "done"


def test_talk_that_is_delivered_again_does_not_become_a_command(crew, chat):
    talk = crew.tell(chat, "stop", after=(root := crew.tell(chat, "hello", "bob")), mention=False)
    said = crew.tell(chat, "@writer an essay", after=root, hold=Dispatch)
    crew.deliver(chat, talk)
    assert crew.task(said).active


def test_a_schedule_is_paused_without_a_mention(crew, chat):
    will_draft(crew.model, scheduled())
    said = crew.tell(chat, ASKING)
    crew.press(chat, question(chat, said), "Schedule")
    crew.tell(chat, f"schedules pause {crew.task(said).id}", mention=False)
    assert crew.store.schedules.get(crew.task(said).id).state == "paused"
    crew.press(chat, chat.posts[-1], "Resume")
    assert crew.store.schedules.get(crew.task(said).id).state == "active"


@pytest.mark.parametrize(
    ("label", "state", "sequel"), [("Continue", "done", "continued"), ("Stop", "stopped", "stopped")]
)
def test_a_pause_has_buttons_and_then_says_how_it_ended(crew, chat, paused, label, state, sequel):
    (notice,) = chat.posts
    crew.press(chat, notice, label)
    assert (crew.task(paused).state, notice.buttons) == (state, {})
    assert notice.text.endswith(f"It has been {sequel}.")


def test_change_tells_how_to_ask_for_one_and_that_works(crew, chat):
    will_plan(crew.model, planned("researcher", "writer"), planned("researcher", "editor"))
    said = crew.tell(chat, "the report")
    crew.press(chat, question(chat, said), "Change")
    command = f"change {crew.task(said).id}"
    assert ("Reply to that post" if chat.name == "telegram" else command) in chat.ephemeral_messages[-1][1]
    crew.tell(chat, f"{command} use the editor", after=said)
    assert ("version 2" in question(chat, said).text, "use the editor" in crew.model.calls[-1].user) == (True, True)


def test_a_change_to_something_that_only_looks_like_a_task_is_a_request(crew, web):
    text = "change 3f2a9c1b7d4e to the new hash"
    assert web.texts(crew.tell(web, text)) == [f"concierge answers: {text}"]


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("@写手写一首诗", "写手 answers: 写一首诗"),
        ("@写手《静夜思》", "写手 answers: 《静夜思》"),
        ("@写手助理写一首诗", "写手助理 answers: 写一首诗"),
        ("@管家 你好", "concierge answers: 你好"),
        ("＠管家你好", "concierge answers: 你好"),
    ],
)
def test_a_chinese_name_needs_no_space(crew, platform, text, answer):
    crew.configure(bots={"写手": {}, "写手助理": {}})
    assert platform.texts(crew.tell(platform, text)) == [answer]


def test_a_chain_of_chinese_names_needs_no_spaces(crew, web):
    crew.configure(bots={"写手": {}, "编辑": {}})
    crew.tell(web, "@写手@编辑写一首诗")
    assert crew.model.bots[:2] == ["写手", "编辑"]
