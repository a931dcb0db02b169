"""More of its conversation, for a step on a host."""

import re

import pytest

from threadcrew.wire.messages import ReadHistory


def lines_in(text):
    return [int(number) for number in re.findall(r"LINE-(\d+)", text)]


def thread_of(chat, count, filler=""):
    """Messages from before we were there."""
    first = chat.say("LINE-0", "bob", mention=False)
    for number in range(1, count):
        chat.say(f"LINE-{number}{filler}", "bob", first, mention=False)
    return first


@pytest.mark.parametrize("name", ["slack", "discord"])
def test_a_step_pages_and_searches_what_its_prompt_leaves_out(crew, host, request, name):
    chat = request.getfixturevalue(name)
    first = thread_of(chat, 50, " so" * 600)
    chat.say("LINE-999", "bob", mention=False)
    crew.tell(chat, "@coder look back", after=first)
    shown, page = lines_in(host.held[0].work.history), host.history(5)
    following = host.for_step(ReadHistory, 3, re.search(r"until=(\S+)", page)[1]).text
    oldest = lines_in(page)[0]
    assert (shown[0], shown[-1], 20 in shown, lines_in(page)[-1] >= 30) == (0, 49, False, True)
    assert lines_in(following + page) == list(range(oldest - 3, oldest + 5))
    assert lines_in(host.for_step(ReadHistory, 1, "", "20 999").text) == [20]


def test_a_rate_limit_fails_at_once_and_says_when_to_try_again(crew, slack, host):
    slack.fail("history", "500")
    crew.tell(slack, "@coder look back", after=thread_of(slack, 4))
    slack.fail("history", "429")
    slack.calls.clear()
    assert ("asked for in 3 seconds" in host.history(), slack.calls.count("conversations.replies")) == (True, 1)
    assert "There are no earlier messages" in host.history()


def test_on_telegram_it_says_that_it_is_only_what_we_have_seen(crew, telegram, host):
    crew.tell(telegram, "@coder look back", after=crew.tell(telegram, "@writer LINE-1"))
    text = host.history()
    assert (1 in lines_in(host.held[0].work.history), "only what we have seen" in text) == (True, True)


def test_a_step_of_a_chain_sees_the_conversation_too(crew, slack, host):
    crew.tell(slack, "@coder @tester look back", after=thread_of(slack, 3))
    work = host.held[0].work
    assert (work.has_history, lines_in(work.history)) == (True, [0, 1, 2])


def test_a_step_has_the_summary_written_for_the_next_and_the_room_is_told_what_it_lacked(crew, slack, host):
    crew.model.reply, root = "THE-SUMMARY", thread_of(slack, 40, " so" * 600)
    for _ in range(2):
        crew.tell(slack, "@coder so?", after=root)
        host.finish("done")
    assert ["THE-SUMMARY" in step.work.history for step in host.taken] == [False, True]
    assert ["conversation is long" in text for text in slack.texts(root)] == [True, False]
