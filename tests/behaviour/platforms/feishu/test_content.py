"""What a person sees in a Feishu message reaches the bot, or is said to be unread."""

import pytest

from tests.behaviour.agents.test_transcription import VOICE, WORDS, endpoint, listen_with
from tests.fakes.chat import Sent
from tests.fakes.feishu.samples import CONTENT
from tests.fakes.feishu.state import DIRECT, GENERAL
from tests.fakes.files import png
from tests.fakes.prompts import texts_in
from threadcrew.domain.task.effects import Dispatch, RetryDeferred

__all__ = ["endpoint", "listen_with"]

NOTES = Sent("notes.txt", b"The ferry leaves at nine.")


def quotes(crew):
    return texts_in("quote", crew.model.calls[-1].user)


@pytest.mark.parametrize(("kind", "content", "seen"), CONTENT, ids=[kind for kind, _, _ in CONTENT])
def test_content_reaches_the_bot_as_people_see_it(crew, feishu, kind, content, seen):
    crew.tell(feishu, "", room=DIRECT, kind=kind, content=content)
    assert crew.model.calls[0].request == seen


def test_a_message_of_an_unknown_kind_is_refused_by_name(crew, feishu):
    (answer,) = feishu.texts(crew.tell(feishu, "", room=DIRECT, kind="hologram", content={"depth": 3}))
    assert ("hologram" in answer, crew.model.calls) == (True, [])


def test_mentions_become_names_and_a_typed_placeholder_stays(crew, feishu):
    crew.tell(feishu, "ask " + "<@bob> " * 8 + "and <@carol>, not @_user_99")
    assert crew.model.calls[0].request == "ask " + "@Bob " * 8 + "and @Carol, not @_user_99"


def test_a_quotation_is_fetched_after_the_acknowledgement_and_outlasts_an_outage(crew, feishu):
    original = crew.tell(feishu, "The venue is the boathouse, <@carol>", "bob", mention=False)
    feishu.fail("complete", "500", "429")
    said = crew.tell(feishu, "where?", quoting=original, hold=RetryDeferred)
    assert "get_message" not in feishu.calls
    crew.wait(60)
    assert (quotes(crew), feishu.texts(said)) == (["The venue is the boathouse, @Carol"], ["concierge answers: where?"])


def test_a_quotation_that_feishu_withholds_is_told_to_the_model_and_the_room(crew, feishu):
    original = feishu.say("from before the bot joined", "bob", mention=False)
    feishu.invisible.add(original.id)
    said = crew.tell(feishu, "what is this?", quoting=original)
    assert quotes(crew) == ["[unreadable: message]"]
    assert feishu.texts(said) != ["concierge answers: what is this?"]


def test_the_thread_under_a_quoting_request_is_one_conversation(crew, feishu):
    said = crew.tell(feishu, "where?", quoting=feishu.say("At the boathouse", "bob", mention=False))
    crew.tell(feishu, "and when?", after=said, mention=False)
    assert feishu.texts(said) == ["concierge answers: where?", "concierge answers: and when?"]
    assert "boathouse" in crew.model.calls[1].user


def test_our_answer_can_be_quoted_and_our_notice_cannot(crew, feishu):
    crew.tell(feishu, "hello", room=DIRECT)
    crew.tell(feishu, "@nobody hello", room=DIRECT)
    answer, notice = feishu.posts
    crew.tell(feishu, "why?", quoting=answer)
    assert quotes(crew) == ["concierge answers: hello"]
    crew.tell(feishu, "why?", quoting=notice)
    assert notice.text not in crew.model.calls[-1].user


@pytest.mark.parametrize("room", [DIRECT, GENERAL])
def test_a_merged_forward_is_read_in_order_and_gives_no_orders(crew, feishu, room):
    first, nested = feishu.say("stop", "bob", mention=False), feishu.forward("two", "three")
    forward = feishu.forward(first, nested, feishu.say("", "bob", mention=False, files=[NOTES]), room=room)
    assert crew.deliver(feishu, forward) == 200
    crew.settle()
    if room == GENERAL:
        crew.tell(feishu, "sum it up", quoting=forward)
    assert quotes(crew)[-4:] == ["stop", "two", "three", "[unreadable: file] notes.txt"]
    assert 'from="Carol"' in crew.model.calls[-1].user


def test_a_file_is_read_whether_it_is_sent_or_quoted(crew, feishu):
    crew.tell(feishu, "", room=DIRECT, files=[NOTES])
    crew.tell(feishu, "when?", quoting=crew.tell(feishu, "", "bob", mention=False, files=[NOTES]))
    assert ["leaves at nine" in call.user for call in crew.model.calls] == [True, True]


def test_an_image_in_rich_text_is_kept_with_its_type(crew, feishu):
    said = crew.tell(feishu, "what is this?", files=[Sent("", png(), "image/png")])
    assert (feishu.calls.count("download"), feishu.texts(said)) == (1, ["concierge answers: what is this?"])
    assert len(crew.model.calls[0].media) == 1
    assert [file.name for file in crew.task(said).files] == ["image.png"]


@pytest.mark.parametrize(
    ("parts", "seen"),
    [
        (["Old: ", 1, " New: ", 2], "Old: [file: image] New: [file: image-2]"),
        (["Is ", 1, " right?"], "Is [file: image] right?"),
        ([1, "@writer is it like ", 2], "is it like [file: image-2]"),
    ],
)
def test_a_posts_images_have_their_own_names_and_places(crew, feishu, parts, seen):
    row = [{"tag": "img", "image_key": f"img_{n}"} if n in (1, 2) else {"tag": "text", "text": n} for n in parts]
    crew.tell(feishu, "", room=DIRECT, kind="post", content={"title": "", "content": [row]})
    assert crew.model.calls[0].request == seen


def test_the_room_is_told_that_a_cards_image_went_unread(crew, feishu):
    image = {"tag": "img", "img_key": "img_v3_1", "alt": {"tag": "plain_text", "content": "A graph"}}
    said = crew.tell(feishu, "", room=DIRECT, kind="interactive", content={"elements": [image]})
    assert "Not read: a part of the message, of the kind “image”" in feishu.texts(said)[-1]


def test_a_file_that_feishu_refuses_is_named_in_the_answer(crew, feishu):
    feishu.fail("download", 234003)
    assert "notes.txt" in feishu.texts(crew.tell(feishu, "", room=DIRECT, files=[NOTES]))[-1]


def test_a_voice_message_is_heard_and_stays_in_the_history(crew, feishu, endpoint):
    crew.tell(feishu, "", room=DIRECT, files=[VOICE])
    crew.tell(feishu, "and back?", room=DIRECT)
    assert (crew.model.calls[0].request, WORDS in crew.model.calls[1].user) == (WORDS, True)


@pytest.mark.parametrize("room", [GENERAL, DIRECT])
@pytest.mark.parametrize("is_reported", [False, True])
def test_an_edit_is_followed_with_or_without_an_event(crew, feishu, room, is_reported):
    crew.model.reply = "Noted."
    first = crew.tell(feishu, "the budget is 100", room=room)
    edit = feishu.edit(first, "the budget is 200, <@bob>")
    if is_reported:
        assert crew.deliver(feishu, edit) == 200
        feishu.denied.add("list_messages")
    crew.tell(feishu, "how much?", after=first)
    assert ["is 200, @Bob" in crew.model.calls[1].user, "is 100" in crew.model.calls[1].user] == [True, False]


def test_reading_a_direct_chat_for_edits_brings_back_no_message_that_we_no_longer_have(crew, feishu):
    feishu.say("an expired secret", room=DIRECT)
    for text in ("hello", "again"):
        crew.tell(feishu, text, room=DIRECT)
    assert ("list_messages" in feishu.calls, "expired" in crew.model.calls[1].user) == (True, False)


@pytest.mark.parametrize("room", [GENERAL, DIRECT])
def test_a_recalled_message_and_a_recalled_answer_are_forgotten(crew, feishu, room):
    crew.model.queue("concierge", "Hi.", "It is tangerine.")
    first = crew.tell(feishu, "hello", room=room)
    secret = crew.tell(feishu, "my password is marmalade", after=first)
    for recalled in (secret, feishu.posts[-1]):
        assert crew.deliver(feishu, feishu.delete(recalled)) == 200
    crew.tell(feishu, "what is it?", after=first)
    assert [word in crew.model.calls[-1].user for word in ("hello", "marmalade", "tangerine")] == [True, False, False]


@pytest.mark.parametrize("room", [GENERAL, DIRECT])
def test_a_recall_stops_its_request_even_if_it_arrives_first(crew, feishu, room):
    running, late = crew.tell(feishu, "one", room=room, hold=Dispatch), feishu.say("two", room=room)
    for event in (feishu.delete(running), feishu.delete(late), late):
        assert crew.deliver(feishu, event) == 200
    crew.wait(120)
    assert crew.model.calls == []
