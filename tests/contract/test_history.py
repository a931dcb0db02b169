"""What `Lookups.history` promises, on each platform that has one."""

import pytest

from threadcrew import platforms

pytestmark = pytest.mark.parametrize("chat", ["slack", "discord"], indirect=True)


def history(crew, chat, said, count):
    app, credentials = crew.deployment.app(chat.name), crew.deployment.credentials(chat.name)
    request = platforms.inbound(chat.name, app, credentials).read(chat.webhook(said.body)[2]).message
    lookups = platforms.lookups.__wrapped__(chat.name, app, credentials)
    return lookups.history(request, count)


def long_thread(chat, replies):
    root = chat.say("the first", "bob", mention=False)
    for number in range(replies):
        chat.say(f"reply {number}", ("bob", "carol")[number % 2], root, mention=False)
    return chat.say("sum it up", after=root)


@pytest.mark.parametrize("count", [10, 1000, 1049, 1050, 1051, 1100])
def test_a_thread_gives_its_first_message_and_its_last_ones(crew, chat, count):
    messages = history(crew, chat, long_thread(chat, 1050), count)
    assert [each.text for each in messages] == ["the first", *[f"reply {n}" for n in range(1050)][-count:]]
    assert {each.author.name for each in messages} == {"Bob", "Carol"}
    assert chat.calls.count("users.info") <= 2


def test_a_conversation_without_a_thread_is_paged_too(crew, chat):
    where = {"room": "D0ALICE"} if chat.name == "slack" else {"thread": False}
    *_, said = [chat.say(str(number), **where) for number in range(301)]
    assert [each.text for each in history(crew, chat, said, 250)] == [str(number) for number in range(50, 300)]


def test_a_malformed_message_costs_no_other(crew, chat):
    said = long_thread(chat, 2)
    stored = chat.said if chat.name == "slack" else list(chat.channels[said.place.thread].messages.values())
    stored[1].update(user=7, author=7)
    assert [each.text for each in history(crew, chat, said, 10)] == ["the first", "reply 1"]
