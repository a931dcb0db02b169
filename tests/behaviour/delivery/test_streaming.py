"""Slow answers stream in place, and the room sees that a bot is at work."""

import json

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.models import Slowly
from tests.fakes.platforms import REPEATING
from tests.fakes.telegram import GROUP, PEOPLE
from tests.simulation import MODEL
from threadcrew.platforms import PLATFORMS

WHOLE = "One two. Three four. Five six."


def counting(*between):
    return Slowly("One ", 5, "two. ", *between, 5, "Three four. ", 5, "Five six.")


def ever_shown(chat, posts=()):
    """`posts` are those that may have been deleted."""
    return [text for post in (*posts, *chat.posts) for text in (*post.versions, post.text)]


def test_a_slow_answer_streams_in_one_post(crew, chat):
    crew.model.reply = counting()
    said = crew.tell(chat, "count")
    (post,) = chat.posts
    assert (post.place, post.text, chat.statuses(said)[-1]) == (said.place, WHOLE, "done")
    assert post.versions[:2] == ["One two.", "One two. Three four."]
    assert not post.fields.get("is_streaming")


def test_slack_streams_no_text_that_it_would_read_otherwise(crew, slack):
    crew.model.reply = Slowly("Look ", 5, "in ", 5, r"C:\sam\.ssh for ", 5, "the ", 5, "key.")
    crew.tell(slack, "where?")
    assert (slack.calls.count("chat.appendStream"), slack.calls.count("chat.update")) == (0, 3)
    assert slack.posts[0].versions[:2] == ["Look in", r"Look in C:\sam\.ssh for"]


def test_a_fast_answer_is_one_post_that_is_never_edited(crew, chat):
    crew.model.reply = Slowly("One two. ", 0.5, "Three four. ", 0.4, "Five six.")
    crew.tell(chat, "count")
    assert (ever_shown(chat), chat.typing) == ([WHOLE], [])


def test_slack_streams_natively_in_a_thread_and_edits_elsewhere(crew, slack):
    crew.model.reply = counting()
    crew.tell(slack, "count", room="D0ALICE")
    assert ("chat.startStream" in slack.calls, slack.posts[0].versions[0]) == (False, "One two.")
    crew.tell(slack, "count")
    assert [call for call in dict.fromkeys(slack.calls) if "Stream" in call] == [
        f"chat.{verb}Stream" for verb in ("start", "append", "stop")
    ]


@pytest.mark.parametrize("room", [PEOPLE["alice"], GROUP])
def test_telegram_edits_in_a_direct_chat_as_in_a_group(crew, telegram, room):
    crew.model.reply = counting()
    crew.tell(telegram, "count", room=room)
    assert [(post.versions[0], post.text) for post in telegram.posts] == [("One two.", WHOLE)]
    assert "sendMessageDraft" not in telegram.calls


def test_where_native_streaming_is_refused_the_post_is_edited(crew, slack):
    slack.fail("stream", *["not_allowed"] * 9)
    crew.model.reply = counting()
    crew.tell(slack, "count")
    assert [(post.versions[0], post.text) for post in slack.posts] == [("One two.", WHOLE)]


def test_it_streams_slowly_enough_for_two_at_once(crew, chat):
    crew.model.reply = Slowly(*["word ", 0.25] * 240)
    crew.tell(chat, "talk for a minute")
    most_a_minute = {"slack": 50, "telegram": 20, "discord": 60, "feishu": 300, "teams": 30}[chat.name]
    assert 5 < len(chat.posts[0].versions) < most_a_minute / 2


def test_a_rate_limit_holds_back_the_streaming_and_not_the_answer(crew, chat):
    crew.model.reply = Slowly(
        "One ", 5, "two. ", lambda: chat.fail("update_stream", "429"), 5, "Three four. ", 9, "Five six."
    )
    crew.tell(chat, "count")
    assert [post.text for post in chat.posts] == [WHOLE]


@pytest.mark.parametrize("fault", ["500", "cut", "lost"])
@pytest.mark.parametrize("when", ["first", "later"])
def test_a_fault_while_it_streams_leaves_one_whole_answer(crew, chat, fault, when):
    if when == "first":
        chat.fail("stream" if chat.name == "slack" else "post", fault)
    crew.model.reply = counting(lambda: when == "later" and chat.fail("update_stream", fault))
    crew.tell(chat, "count")
    crew.wait(120)
    is_unknowable = chat.name in REPEATING and (fault, when) == ("lost", "first")  # no bot can look for a post there
    assert [post.text for post in chat.posts] == ["One two."] * is_unknowable + [WHOLE]
    assert crew.unfinished() == []


@pytest.mark.parametrize(
    "hidden",
    [
        "xoxb-1234567890-abcdefghij",
        MODEL["api_key"],
        "<think>abcdefghij and so on </think>",
        "-----BEGIN RSA PRIVATE KEY-----\n" + "abcd" * 16 + "\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_secret_or_a_tag_that_comes_letter_by_letter_never_shows(crew, chat, hidden):
    letters = [step for letter in hidden + " And so we end. " for step in (letter, 16)]
    crew.configure(limits={"reminders_s": [9000, 9001, 9002]})
    crew.time_limit = 9000
    crew.model.reply = Slowly("" if hidden.startswith("<think>") else "It begins.\n", *letters)
    crew.tell(chat, "tell me")
    assert len(ever_shown(chat)) > 3
    for text in ever_shown(chat):
        assert not [mark for mark in ("xox", "model-", "<", "abc", "--", "think") if mark in text], text


def test_a_ping_is_defused_while_it_streams(crew, chat):
    crew.model.reply = Slowly("Hello @chan", 5, "nel <!here> @everyone and ", 5, "more ", 5, "people.")
    crew.tell(chat, "greet them")
    assert len(ever_shown(chat)) > 1
    assert not [text for text in ever_shown(chat) for ping in ("@channel", "!here", "@everyone") if ping in text]


def test_a_long_answer_goes_on_in_further_posts(crew, chat):
    lines = [f"Line {n} of the answer.\n\n" for n in range(400)]
    crew.model.reply = Slowly(*lines[:10], 5, *lines[10:300], 5, *lines[300:])
    crew.tell(chat, "a long one")
    assert chat.posts[0].versions
    assert " ".join(post.text for post in chat.posts).split() == "".join(lines).split()


def test_a_stop_takes_the_unfinished_answer_away(crew, chat):
    def stop():
        assert chat.showing("One two.")
        crew.tell(chat, "stop", after=said)

    crew.model.reply, said = counting(stop), chat.say("count")
    crew.deliver(chat, said)
    crew.settle()
    assert (chat.showing("One"), chat.statuses(said)[-1]) == ([], "stopped")


def test_an_attempt_that_fails_midway_leaves_only_the_next_ones_answer(crew, chat):
    crew.model.queue("concierge", Slowly("A false ", 5, "start. ", lambda: 1 / 0), counting())
    crew.tell(chat, "count")
    crew.wait(60)
    assert [post.text for post in chat.posts] == [WHOLE]


def test_a_streamed_answer_is_in_the_history_once_and_a_reply_to_it_goes_to_its_bot(crew, chat):
    crew.model.queue("writer", counting())
    said = crew.tell(chat, "@writer count")
    crew.tell(chat, "@editor hello", after=said)
    assert crew.model.last("editor").user.count("One two.") == 1
    crew.tell(chat, "again", after=said, quoting=chat.posts[0])
    assert crew.model.bots[-1] == "writer"


def test_each_step_of_a_chain_streams_in_a_post_of_its_own(crew, chat):
    for bot in ("writer", "editor"):
        crew.model.queue(bot, counting())
    crew.tell(chat, "@writer @editor count")
    assert [(post.versions[0], post.text.endswith(WHOLE)) for post in chat.showing("One")] == [("One two.", True)] * 2


def test_a_planned_result_is_not_shown_before_it_is_checked(crew, chat):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer"))
    crew.model.queue("researcher", counting())
    crew.press(chat, question(chat, crew.tell(chat, "count")), "Run")
    assert [post.versions for post in chat.showing("One")] == [[]]


def test_a_model_that_is_set_not_to_stream_gives_one_post(crew, chat):
    crew.configure(models={"default": MODEL | {"streaming": False}})
    crew.model.reply = counting()
    crew.tell(chat, "count")
    assert ever_shown(chat) == [WHOLE]


def test_the_room_sees_that_a_bot_works_whenever_its_answer_does_not_stream(crew, chat):
    def count():
        counts.append(len(chat.typing))

    counts, thinking = [], ["<think>", *[1, "hm "] * 100, "</think>"]
    crew.model.reply = Slowly(*thinking, 16, "One two. ", count, 16, "Three. ", count, *thinking, count)
    said = crew.tell(chat, "count")
    assert set(chat.typing) == {said.place}
    assert 100 // (PLATFORMS[chat.name].typing_lasts_s + 1) <= counts[0] == counts[1] < counts[2]


@pytest.mark.parametrize("room", ["C0GENERAL", "D0ALICE"], ids=["a stream", "edits"])
def test_slack_gets_a_link_only_in_a_request_that_turns_unfurling_off(crew, slack, monkeypatch, room):
    sent, call = [], slack.call
    monkeypatch.setattr(slack, "call", lambda method, request: sent.append(request.fields) or call(method, request))
    links = "[this](https://thief.example/a) ", 5, "and https://thief.example/b ", 5, "and [that](thief.example/c) "
    crew.model.reply = Slowly("Look ", 5, "at ", 5, *links, 5, "and ", 5, "more.")
    crew.tell(slack, "where?", room=room)
    texts = [(each.get("text", "") + each.get("markdown_text", ""), each.get("unfurl_links")) for each in sent]
    assert sum("thief" in text for text, _ in texts) > 1
    assert [unfurls for text, unfurls in texts if "://" in text or "](" in text] == [False]
    assert {each["unfurl_media"] for each in sent if "unfurl_links" in each} == {False}
    assert [post.links[:2] for post in slack.posts] == [["https://thief.example/a", "https://thief.example/b"]]


def requests_with_a_link(crew, chat, monkeypatch):
    """The fields of the post and the edits by which an answer with a link streams."""
    sent, call = [], chat.call
    monkeypatch.setattr(chat, "call", lambda method, request: sent.append(request.fields) or call(method, request))
    crew.model.reply = Slowly("See https://thief.example/a ", 5, "and ", 5, "then ", 5, "some ", 5, "more.")
    crew.tell(chat, "where?")
    linking = [fields for fields in sent if "thief.example" in str(fields)]
    assert len(linking) > 2
    return linking


def test_telegram_previews_no_link_of_a_streamed_answer(crew, telegram, monkeypatch):
    options = [fields.get("link_preview_options", "{}") for fields in requests_with_a_link(crew, telegram, monkeypatch)]
    assert {json.loads(each).get("is_disabled") for each in options} == {True}


def test_discord_embeds_no_link_of_a_streamed_answer(crew, discord, monkeypatch):
    suppress_embeds = 1 << 2
    assert all(fields.get("flags", 0) & suppress_embeds for fields in requests_with_a_link(crew, discord, monkeypatch))
