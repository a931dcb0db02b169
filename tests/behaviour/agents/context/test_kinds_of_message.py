"""Alerts and other apps' posts reach a bot, and a message that cannot be read is answered with that."""

import pytest

from tests.fakes.samples import DISCORD, SLACK, TELEGRAM

ALERT = {"subtype": "bot_message", "bot_id": "B0MONITOR", "username": "Monitor", "user": None, "blocks": None}
STORY = {"story": {"chat": {"id": 5, "type": "private"}, "id": 1}}


def hear(crew, chat, said):
    assert crew.deliver(chat, said) == 200
    crew.settle()
    return said


def post_alert(slack, after=None):
    said = slack.say("", after=after, mention=False, **ALERT)
    said.body["event"].update(SLACK["alert in an attachment"])
    return said


def test_a_request_under_a_slack_alert_sees_all_of_it(crew, slack):
    crew.tell(slack, "what is wrong?", after=post_alert(slack))
    assert all(words in crew.model.calls[0].user for words in ("Monitor", "Queue is backing up", "Service: mailer"))


def test_an_alert_that_comes_later_in_a_thread_is_history_and_ends_no_follow_ups(crew, slack):
    root = crew.tell(slack, "watch this")
    hear(crew, slack, post_alert(slack, root))
    crew.tell(slack, "from a bot", "otherbot", root, bot_id="B0OTHER")
    crew.tell(slack, "and now?", after=root, mention=False)
    assert [call.request for call in crew.model.calls] == ["watch this", "and now?"]
    assert all(words in crew.model.calls[1].user for words in ("Service: mailer", "from a bot"))


def test_a_reply_to_a_discord_alert_quotes_its_embed(crew, discord):
    alert = discord.say("", thread=False, mention=False, **DISCORD["embed"])
    alert.body["d"]["author"]["bot"] = True
    crew.tell(discord, "what is wrong?", thread=False, quoting=alert)
    assert "Service: mailer\nnorth\n</quote" in crew.model.calls[0].user


def test_a_person_who_posts_through_an_app_is_answered(crew, slack):
    said = crew.tell(slack, "hello", bot_id="B0RELAY", app_id="A0RELAY")
    assert slack.texts(said) == ["concierge answers: hello"]


def test_a_bot_that_could_not_be_looked_up_at_first_is_still_not_answered(crew, slack):
    slack.fail("who", "500")
    crew.tell(slack, "hello", "otherbot", bot_id="B0OTHER")
    crew.wait(60)
    assert (crew.model.calls, slack.posts, crew.unfinished()) == ([], [], [])


def test_a_sticker_is_a_request(crew, telegram):
    said = hear(crew, telegram, telegram.send(**TELEGRAM["sticker"]))
    assert telegram.texts(said) == ["concierge answers: [Sticker: 👍]"]


@pytest.mark.parametrize(("language", "words"), [("en", "cannot read this kind"), ("zh-CN", "无法读取这类消息")])
@pytest.mark.parametrize(
    "content", [STORY, {"hologram": {"id": 1}}, STORY | {"forward_origin": {"type": "hidden_user"}}], ids=str
)
def test_a_kind_that_cannot_be_read_is_answered_with_that(crew, telegram, content, language, words):
    crew.configure(telegram=telegram.config, language=language)
    (text,) = telegram.texts(hear(crew, telegram, telegram.send(**content)))
    assert words in text
    assert next(iter(content)) in text
    assert crew.model.calls == []


def test_an_unknown_slack_block_alone_is_answered_with_that(crew, slack):
    said = crew.tell(slack, "", room="D0ALICE", blocks=[{"type": "hologram"}])
    assert "cannot read this kind of message (hologram)" in slack.texts(said)[0]


@pytest.mark.parametrize(
    "service",
    [{"pinned_message": {"message_id": 1}}, {"message_auto_delete_timer_changed": {}}, {"write_access_allowed": {}}],
    ids=str,
)
def test_a_service_message_gets_no_answer(crew, telegram, service):
    hear(crew, telegram, telegram.send(**service))
    assert (telegram.posts, crew.model.calls) == ([], [])
