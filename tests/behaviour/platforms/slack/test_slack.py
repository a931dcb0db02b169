import copy
import re

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.chat import Place, Said
from tests.fakes.models import Slowly
from threadcrew.domain.task.effects import Dispatch


def twin(said, kind):
    body = copy.deepcopy(said.body)
    body["event"]["type"] = kind
    return body


def test_the_handshake_returns_its_challenge(crew, slack):
    assert crew.request(*slack.webhook({"type": "url_verification", "challenge": "abc"})) == (200, "abc")


@pytest.mark.parametrize("age", [301, -302])
def test_a_replayed_request_is_refused(crew, slack, age):
    assert crew.deliver(slack, slack.say("hello"), age=age) == 401


def test_the_signature_covers_the_raw_body(crew, slack):
    path, headers, body = slack.webhook(slack.say("hello").body)
    assert crew.request(path, headers, body + b" ")[0] == 401


@pytest.mark.parametrize("kinds", [("message", "app_mention"), ("app_mention", "message")])
def test_a_mentions_two_events_make_one_answer_in_either_order(crew, slack, kinds):
    said = slack.say("who owns billing?")
    assert [crew.deliver(slack, twin(said, kind)) for kind in kinds] == [200, 200]
    crew.settle()
    assert slack.texts(said) == ["concierge answers: who owns billing?"]


def test_an_overheard_event_does_not_swallow_its_mention(crew, slack):
    root = crew.tell(slack, "hello")
    said = slack.say("what do you think?", "bob", root, mention=False)
    crew.deliver(slack, said)
    crew.deliver(slack, twin(said, "app_mention"))
    crew.settle()
    assert slack.texts(root)[-1] == "concierge answers: what do you think?"


def test_one_post_with_two_timestamps_is_answered_once(crew, slack):
    for _ in range(2):
        crew.tell(slack, "hello", client_msg_id="the-same")
    assert len(slack.posts) == 1


def test_a_retry_header_is_no_reason_to_discard(crew, slack):
    path, headers, body = slack.webhook(slack.say("hello").body)
    crew.request(path, headers | {"x-slack-retry-num": "2", "x-slack-retry-reason": "http_timeout"}, body)
    crew.settle()
    assert len(slack.posts) == 1


def test_direct_messages_are_one_conversation_answered_without_a_thread(crew, slack):
    crew.tell(slack, "my project is marmalade", room="D0ALICE")
    crew.tell(slack, "what is it called?", room="D0ALICE")
    assert [post.place for post in slack.posts] == [Place("D0ALICE")] * 2
    assert "marmalade" in crew.model.calls[1].user


def test_a_thread_under_an_answer_goes_to_its_bot_and_quotes_it(crew, slack):
    crew.tell(slack, "@writer a title", room="D0ALICE")
    crew.tell(slack, "@editor a slogan", room="D0ALICE")
    under_the_first = Said("", Place("D0ALICE", slack.posts[0].id), {})
    crew.tell(slack, "shorter", after=under_the_first, parent_user_id="U0BOT")
    assert crew.model.bots[-1] == "writer"
    assert '<quote from="writer">\nwriter answers: a title' in crew.model.calls[-1].user
    assert slack.posts[-1].place == under_the_first.place


def test_follow_ups_need_no_mention_until_a_second_person_writes(crew, slack):
    root = crew.tell(slack, "one")
    crew.tell(slack, "two", after=root, mention=False)
    crew.tell(slack, "I disagree", "bob", root, mention=False)
    crew.tell(slack, "why, Bob?", after=root, mention=False)
    crew.tell(slack, "three", after=root)
    assert [call.request for call in crew.model.calls] == ["one", "two", "three"]
    assert re.search('<message from="Bob".*>\nI disagree', crew.model.calls[-1].user)


def test_a_follow_up_written_before_the_second_person_counts_though_it_arrives_after(crew, slack):
    root = crew.tell(slack, "one")
    follow_up = slack.say("two", after=root, mention=False)
    crew.tell(slack, "hello both", "bob", root, mention=False)
    crew.deliver(slack, follow_up)
    crew.settle()
    assert [call.request for call in crew.model.calls] == ["one", "two"]


def test_a_thread_that_someone_else_began_needs_mentions(crew, slack):
    root = slack.say("lunch?", "bob", mention=False)
    crew.tell(slack, "where is lunch?", after=root, parent_user_id="U0BOB")
    crew.tell(slack, "see above, Bob", after=root, parent_user_id="U0BOB", mention=False)
    assert len(crew.model.calls) == 1


def test_what_is_not_for_us_leaves_no_trace(crew, slack):
    before = dict(crew.table.rows)
    root = crew.tell(slack, "lunch?", mention=False)
    crew.tell(slack, "yes", "bob", root, mention=False)
    assert crew.table.rows == before
    assert slack.calls == ["auth.test"]


@pytest.mark.parametrize(
    "event",
    [
        {"bot_id": "B0OTHER", "user": "U0OTHERBOT"},
        {"user": "U0BOT"},
        {"user": "USLACKBOT"},
        {"user": "USLACK"},
        {"subtype": "bot_message"},
        {"subtype": "channel_join"},
        {"edited": {"user": "U0ALICE"}},
        {"subtype": "message_changed", "message": {"user": "U0ALICE", "text": "a link", "attachments": [{"id": 1}]}},
    ],
    ids=str,
)
@pytest.mark.parametrize("room", ["C0GENERAL", "D0ALICE"])
def test_bots_edits_and_previews_start_nothing(crew, slack, room, event):
    crew.tell(slack, "hello", room=room, **event)
    assert not crew.model.calls
    assert not slack.posts


def test_another_workspace_reaches_no_model(crew, slack):
    said = slack.say("hello")
    said.body["authorizations"] = [{"team_id": "T0OTHER"}]
    assert crew.deliver(slack, said) == 200
    assert crew.signals == []


def test_a_link_reaches_the_model_without_slacks_markup(crew, slack):
    said = slack.say("", blocks=None)
    said.body["event"]["text"] += "see <https://a.example/?x=1&amp;y=2> and <https://b.example|this>"
    crew.deliver(slack, said)
    crew.settle()
    assert crew.model.calls[0].request == "see https://a.example/?x=1&y=2 and this (https://b.example)"


def test_a_new_status_takes_the_old_reaction_away(crew, slack):
    said = crew.tell(slack, "hello", hold=Dispatch)
    crew.settle()
    assert slack.reactions["C0GENERAL", said.id] == {"white_check_mark"}


def test_a_bold_address_keeps_its_marks_outside_the_link(crew, slack):
    crew.model.reply = "At **https://example.com/q3/**, in [this file](https://example.com/__init__.py): `2 ** 8`."
    crew.tell(slack, "where?")
    assert slack.posts[0].markup == (
        "At *<https://example.com/q3/>*, in <https://example.com/__init__.py|this file>: `2 ** 8`."
    )


def test_a_follow_up_for_another_stacks_bot_is_not_ours(crew, slack):
    root = crew.tell(slack, "hello")
    other = slack.say("and you?", after=root, mention=False)
    other.body["event"]["text"] = "<@U0OTHERBOT> and you?"
    crew.deliver(slack, other)
    crew.settle()
    assert len(slack.texts(root)) == 1


def test_a_call_without_its_scope_is_refused_and_goes_through_once_that_is_granted(crew, slack):
    slack.scopes.remove("chat:write")
    said = crew.tell(slack, "hello")
    assert slack.texts(said) == []
    slack.scopes.add("chat:write")
    crew.wait(10)
    assert slack.texts(said) == ["concierge answers: hello"]


@pytest.mark.parametrize("room", ["C0GENERAL", "D0ALICE"])
@pytest.mark.parametrize("paragraphs", [20, 60])
def test_a_chinese_answer_streams_past_4000_bytes_and_ends_whole_in_its_place(crew, slack, room, paragraphs):
    lines = [f"第{n}段：" + "很长的句子" * 20 + "。\n\n" for n in range(paragraphs)]
    crew.model.reply = Slowly(*lines[:2], 5, *lines[2:16], 5, *lines[16:18], 5, *lines[18:])
    crew.tell(slack, "写长一点", room=room)
    assert any("第15段" in version for version in slack.posts[0].versions)
    assert " ".join(post.text for post in slack.posts).split() == "".join(lines).split()
    assert "chat.delete" not in slack.calls


def test_a_long_chinese_question_loses_its_buttons_and_none_of_its_words(crew, slack):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned(*({"bot": bot, "duty": "很长的职责" * 60} for bot in BOTS), place="here"))
    asking = question(slack, crew.tell(slack, "the report"))
    text = asking.text
    crew.press(slack, asking, "Run")
    assert (len(text.encode()) > 4000, asking.text, asking.buttons) == (True, text, {})
