"""What a bot sees of its conversation, and what edits and deletions do to that."""

import re

import pytest

from tests.fakes.chat import Sent
from tests.fakes.models import Use
from tests.simulation import MODEL
from threadcrew.domain.task.effects import Dispatch
from threadcrew.platforms import PLATFORMS


@pytest.fixture
def talk(crew, chat):
    """People write so many messages in one thread, without a mention."""

    def talk(count, after=None, filler=""):
        for n in range(count):
            after = chat.say(f"WORD-{n}.{filler}", "bob", after, mention=False)
            if not PLATFORMS[chat.name].has_history:  # the others can be read later
                assert crew.deliver(chat, after) == 200
        return after

    return talk


def numbers(text):
    return [int(n) for n in re.findall(r"WORD-(\d+)", text)]


def seen(call):
    return numbers(call.user)


def test_a_mention_in_the_middle_of_a_thread_sees_the_messages_before_it(crew, chat, talk):
    talk(1)  # in another thread
    crew.tell(chat, "what was decided?", after=talk(4))
    assert (seen(crew.model.calls[0]), "Bob" in crew.model.calls[0].user) == ([0, 1, 2, 3], True)


def test_what_came_after_the_mention_is_not_seen(crew, chat, talk):
    said = chat.say("what was decided?", after=talk(1))
    crew.deliver(chat, chat.say("LATER", "bob", said, mention=False))
    crew.deliver(chat, said)
    crew.settle()
    assert "LATER" not in crew.model.calls[0].user


def test_a_second_mention_sees_each_message_once_and_none_of_our_notices(crew, chat, talk):
    first = crew.tell(chat, "what was decided?", after=talk(2))
    crew.tell(chat, "@nobody hello", after=first)
    crew.tell(chat, "WORD-7", "bob", after=first, mention=False)
    crew.tell(chat, "and now?", after=first)
    shown = crew.model.calls[-1].user
    assert (seen(crew.model.calls[-1]), shown.count("concierge answers: what was decided?")) == ([0, 1, 7], 1)
    assert "no bot named" not in shown


@pytest.fixture
def long_talk(crew, talk):
    """Some sixty of its messages fit into a prompt."""
    crew.configure(models={"default": MODEL | {"context_tokens": 20_000}})
    return lambda count: talk(count, filler=" so" * 60)


@pytest.mark.parametrize(("arguments", "more"), [({}, 30), ({"count": 5}, 5), ({"count": 5000}, 60)])
def test_the_history_tool_gives_thirty_more_or_as_many_as_asked_that_fit(crew, chat, long_talk, arguments, more):
    crew.model.queue("concierge", Use("read_history", **arguments))
    crew.tell(chat, "how did it begin?", after=long_talk(140))
    first, second = crew.model.calls[:2]
    oldest_shown = min(n for n in seen(first) if n > 50)
    assert "may have more messages" in first.system
    assert numbers(second.outputs[0])[-more:] == list(range(oldest_shown - more, oldest_shown))
    assert len(numbers(second.outputs[0])) <= more + 2 * (more == 60)
    assert (second.system, second.user, second.tools) == (first.system, first.user, first.tools)


def test_the_tool_is_not_offered_when_there_is_no_more(crew, slack):
    crew.tell(slack, "and now?", after=crew.tell(slack, "hello"))
    assert ["read_history" in (*call.tools, *call.system.split()) for call in crew.model.calls] == [False, False]
    assert "conversations.replies" not in slack.calls


@pytest.mark.parametrize("chat", ["telegram"], indirect=True)
def test_on_telegram_the_tool_gives_what_we_have_seen_and_says_so(crew, chat, long_talk):
    crew.model.queue("concierge", Use("read_history"))
    (answer,) = chat.texts(crew.tell(chat, "how did it begin?", after=long_talk(70)))
    assert ["only what" in text for text in (crew.model.calls[1].outputs[0], answer)] == [True, True]


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
def test_when_rate_limited_the_tool_fails_at_once_and_says_when_to_try_again(crew, chat, talk):
    crew.model.queue("concierge", lambda _: chat.fail("history", "429") or Use("read_history"))
    said, began = talk(5), crew.clock()
    chat.fail("history", "500")
    (answer,) = chat.texts(crew.tell(chat, "how did it begin?", after=said))
    assert ("in 3 seconds" in crew.model.calls[1].outputs[0], "Try again in 3 seconds" in answer) == (True, True)
    assert crew.clock() < began + 1


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
def test_a_thread_that_cannot_be_read_is_named_in_the_answer_and_read_next_time(crew, chat, talk):
    chat.fail("history", "500")
    said = crew.tell(chat, "what was decided?", after=talk(2))
    crew.tell(chat, "again?", after=said)
    assert [seen(call) for call in crew.model.calls] == [[], [0, 1]]
    assert ["earlier messages could not be fetched" in text for text in chat.texts(said)] == [True, False]


def test_a_mention_under_a_message_with_a_file_reads_that_file(crew, slack):
    root = slack.say("our notes", "bob", mention=False, files=[Sent("notes.txt", b"NINTH")])
    crew.tell(slack, "sum it up", after=root)
    assert "NINTH" in crew.model.calls[0].user


def test_a_thread_under_a_direct_message_sees_that_message_and_its_file(crew, slack):
    root = crew.tell(slack, "WORD-1", room="D0ALICE", files=[Sent("notes.txt", b"NINTH")])
    crew.tell(slack, "and when?", room="D0ALICE", thread_ts=root.id)
    assert (seen(crew.model.calls[1]), "NINTH" in crew.model.calls[1].user) == ([1], True)


# Edits and deletions


def amend(crew, chat, *events):
    assert [crew.deliver(chat, event) for event in events] == [200] * len(events)
    crew.settle()


def test_an_edit_changes_the_history_and_starts_no_task(crew, chat):
    said = crew.tell(chat, "we meet on MONDAY")
    crew.model.reply = "fine"
    amend(crew, chat, *[chat.edit(said, "we meet on FRIDAY")] * 2)
    assert (len(crew.model.calls), len(chat.texts(said))) == (1, 1)
    crew.tell(chat, "when?", after=said)
    assert ">\nwe meet on FRIDAY" in crew.model.calls[1].user
    assert ">\nwe meet on MONDAY" not in crew.model.calls[1].user


def test_of_two_edits_the_later_one_stands_whichever_arrives_last(crew, chat):
    said = crew.tell(chat, "we meet")
    earlier = chat.edit(said, "on MONDAY")
    crew.wait(2)
    amend(crew, chat, chat.edit(said, "on FRIDAY"), earlier)
    crew.tell(chat, "when?", after=said)
    assert [day in crew.model.calls[1].user for day in ("MONDAY", "FRIDAY")] == [False, True]


def test_an_edit_of_a_running_request_changes_neither_its_task_nor_its_answer(crew, chat):
    said = crew.tell(chat, "hello", hold=Dispatch)
    amend(crew, chat, chat.edit(said, "@writer goodbye"))
    assert chat.texts(said) == ["concierge answers: hello"]


def test_a_mention_that_is_edited_in_starts_no_task(crew, telegram):
    said = crew.tell(telegram, "hello", mention=False)
    edit = telegram.edit(said, "@test_bot hello")
    edit["edited_message"]["entities"] = [{"type": "mention", "offset": 0, "length": 9}]
    amend(crew, telegram, edit)
    assert (crew.model.calls, telegram.posts) == ([], [])


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
def test_what_is_deleted_is_gone_from_the_history_for_good(crew, chat):
    crew.model.queue("concierge", "fine", "OUR-WORDS")
    root = crew.tell(chat, "hello")
    said = crew.tell(chat, "THEIR-WORDS", after=root, files=[Sent("a.txt", b"THEIR-FILE")])
    late_edit = chat.edit(said, "THEIR-WORDS again")
    amend(crew, chat, chat.delete(said), chat.delete(chat.posts[-1]), late_edit)
    crew.tell(chat, "what is in a.txt?", after=root)
    assert re.findall("[A-Z]+-(?:WORDS|FILE)", crew.model.calls[-1].user) == []


@pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)
def test_a_file_that_is_taken_from_its_message_is_given_to_nobody_again(crew, chat):
    said = crew.tell(chat, "have a look", files=[Sent("pay.txt", b"THEIR-FILE")])
    edit = chat.edit(said, "have a look")
    if chat.name == "slack":  # it does not count that as an edit
        edit["event"]["message"] |= {"files": [{"id": "F01", "mode": "tombstone"}], "edited": None}
    else:
        for message in (edit["d"], chat.channels[said.place.thread].messages[said.id]):
            message["attachments"] = []
    amend(crew, chat, edit)
    crew.tell(chat, "quote pay.txt", "bob", after=said)
    assert "THEIR-FILE" not in crew.model.calls[-1].user
