"""Where and how our posts appear in Feishu, and that each appears once."""

import io

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.chat import Place, Said
from tests.fakes.feishu.media import PNG, VOICE
from tests.fakes.feishu.state import DIRECT, GENERAL, PEOPLE, TENANT, TOPICS
from tests.fakes.feishu.writes import LARGEST_IMAGE, UUID_LASTS_S
from tests.fakes.models import Slowly
from threadcrew import platforms
from threadcrew.domain.messages.message import Address, Author
from threadcrew.domain.messages.posts import Answer, Post, Status
from threadcrew.domain.task.effects import Dispatch
from threadcrew.platforms.contract import Home, Part, Refused, Upload

ANSWER = "concierge answers: hello"
WITH_A_FILE = 'Here.\n<attach name="报告.txt">\nFIGURES\n</attach>'


@pytest.fixture
def outbound(crew, feishu):
    return platforms.outbound(
        "feishu", *feishu.app, Home(crew.store, crew.deployment.send, crew.clock, crew.clock.sleep)
    )


def post_for(crew, said=None, id_="1"):
    address = Address("feishu", TENANT, GENERAL, said.id if said else "")
    return Post(id_, "", address, said.id if said else "", Answer("writer", ()), created_at=crew.clock())


def plan(crew, feishu, room=GENERAL, **fields):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer", **fields))
    said = crew.tell(feishu, "the report", room=room)
    return said, question(feishu, said)


@pytest.mark.parametrize("room", [GENERAL, TOPICS, DIRECT], ids=["group", "topic group", "direct chat"])
def test_a_groups_answer_is_in_a_thread_and_a_direct_chats_is_not(crew, feishu, room):
    said = crew.tell(feishu, "hello", room=room)
    assert [(post.place, post.text) for post in feishu.posts] == [
        (Place(room, None if room == DIRECT else said.id), ANSWER)
    ]


def test_in_a_group_without_threads_the_answer_quotes_its_request(crew, feishu):
    feishu.chats[GENERAL].has_threads = False
    said = crew.tell(feishu, "hello")
    assert [(post.place, post.fields["parent_id"]) for post in feishu.posts] == [(Place(GENERAL), said.id)]


def test_an_answer_stays_in_a_thread_whose_first_message_is_recalled(crew, feishu):
    first = crew.tell(feishu, "to begin")
    said = crew.tell(feishu, "hello", after=first, hold=Dispatch)
    feishu.delete(first)
    crew.settle()
    assert feishu.texts(said)[-1] == ANSWER


def test_a_post_with_nothing_left_to_reply_to_goes_to_its_chat(crew, feishu, outbound):
    feishu.delete(said := feishu.say("hello"))
    outbound.send(post_for(crew, said), Part("words"))
    assert [post.place for post in feishu.posts] == [Place(GENERAL)]


def test_an_answer_grows_by_more_edits_than_a_text_would_take(crew, feishu):
    crew.configure(limits={"reminders_s": [9000, 9001, 9002]})
    crew.model.reply = Slowly(*(step for n in range(25) for step in (f"Sentence {n}. ", 9)))
    crew.tell(feishu, "count")
    (post,) = feishu.posts
    assert (len(post.versions) > 20, post.text.count("Sentence")) == (True, 25)


def test_where_edits_are_refused_the_whole_answer_replaces_its_beginning(crew, feishu):
    feishu.fail("edit", *[230027] * 9)
    crew.model.reply = Slowly("One ", 5, "two. ", 5, "Three.")
    crew.tell(feishu, "count")
    assert [post.text for post in feishu.posts] == ["One two. Three."]


def test_posts_and_edits_keep_to_five_a_second(crew, feishu, outbound):
    sent = [outbound.send(post_for(crew, id_=str(n)), Part(f"post {n}")) for n in range(12)]
    for n in range(12):
        outbound.edit(post_for(crew), sent[0].id, Part(f"edit {n}"))
    assert (len(feishu.posts), feishu.posts[0].text, feishu.rate_limited) == (12, "edit 11", 0)


@pytest.mark.parametrize(
    "faults", [["lost"], ["lost"] * 3, ["cut"], ["500"], ["429"], [230020], ["lost", 230049], [1663]], ids=str
)
@pytest.mark.parametrize("room", [GENERAL, DIRECT], ids=["thread", "direct chat"])
def test_an_answer_is_posted_once_whatever_befalls_its_call(crew, feishu, faults, room):
    feishu.fail("post", *faults)
    crew.tell(feishu, "hello", room=room)
    crew.wait(60)
    assert ([post.text for post in feishu.posts], crew.unfinished()) == ([ANSWER], [])


@pytest.mark.parametrize("fault", ["lost", "cut"])
@pytest.mark.parametrize("lost_part", [0, 1], ids=["words", "file"])
@pytest.mark.parametrize("room", [GENERAL, DIRECT], ids=["thread", "direct chat"])
def test_a_part_is_posted_once_after_its_idempotency_key_has_expired(crew, feishu, room, lost_part, fault):
    crew.model.reply = WITH_A_FILE
    first = crew.tell(feishu, "hello", room=room)
    feishu.fail("post", *[None] * lost_part, fault)
    crew.tell(feishu, "the same again", after=first)
    crew.clock.now += UUID_LASTS_S + 60
    crew.wait(60)
    assert (feishu.texts(first), [name for _, name, _ in feishu.files]) == (["Here."] * 2, ["报告.txt"] * 2)
    assert crew.unfinished() == []


def test_a_refusal_is_told_in_the_thread(crew, feishu):
    feishu.fail("post", 230028)
    said = crew.tell(feishu, "hello")
    crew.wait(5)
    assert ("do NOT pass the audit" in feishu.texts(said)[0], feishu.statuses(said)[-1]) == (True, "failed")


def test_a_mention_of_someone_unknown_costs_only_the_ping(crew, feishu, outbound):
    for id_ in (PEOPLE["bob"], "ou_unknown"):
        outbound.send(post_for(crew, id_=id_), Part("Done.", Author(id_, "Bob")))
    assert [post.text for post in feishu.posts] == ["@Bob\nDone.", "Unknown User\nDone."]
    assert feishu.pinged == [PEOPLE["bob"]]


def test_a_label_that_is_too_long_for_a_button_is_cut(crew, feishu, outbound):
    outbound.send(post_for(crew), Part("Which?", buttons=(("x" * 101, "value"),)))
    assert feishu.posts[0].buttons == {"x" * 99 + "…": "value"}


def test_a_post_whose_request_feishu_no_longer_knows_goes_to_its_chat(crew, feishu, outbound):
    del feishu.messages[(said := feishu.say("hello")).id]
    outbound.send(post_for(crew, said), Part("words"))
    assert [post.place for post in feishu.posts] == [Place(GENERAL)]


def test_only_our_own_old_reaction_is_removed_however_many_there_are(crew, feishu):
    said = feishu.say("hello")
    theirs = {"operator": {"operator_id": PEOPLE["bob"]}, "reaction_type": {"emoji_type": "OnIt"}}
    feishu.reactions[said.id] = [theirs | {"reaction_id": str(n)} for n in range(60)]
    crew.deliver(feishu, said)
    crew.settle()
    assert [each["reaction_type"]["emoji_type"] for each in feishu.reactions[said.id]] == ["OnIt"] * 60 + ["DONE"]


@pytest.mark.parametrize("status", Status)
def test_each_status_has_a_reaction(crew, feishu, outbound, status):
    outbound.add_reaction(post_for(crew, said := feishu.say("hello")), status)
    assert feishu.statuses(said) == [status]


def test_a_question_cannot_be_forwarded_and_loses_its_buttons_once_answered(crew, feishu):
    said, asked = plan(crew, feishu)
    assert '"enable_forward":false' in asked.fields["body"]["content"]
    crew.press(feishu, asked, "Run")
    assert asked.buttons == {}
    assert [post.place for post in feishu.posts if post.is_status] == [said.place]


def test_a_refusal_in_a_group_is_shown_only_to_who_pressed(crew, feishu):
    _, asked = plan(crew, feishu)
    crew.press(feishu, asked, "Run", "bob")
    assert ([name for name, _ in feishu.ephemeral_messages], feishu.posts) == (["bob"], [asked])


@pytest.mark.parametrize(("room", "late_s"), [(TOPICS, 0), (GENERAL, 120)], ids=["topic group", "perhaps offline"])
def test_a_refusal_that_would_not_be_seen_goes_to_the_direct_chat(crew, feishu, room, late_s):
    _, asked = plan(crew, feishu, room)
    crew.press(feishu, asked, "Run", "bob", hold=object)
    crew.clock.now += late_s
    crew.settle()
    assert [feishu.chats[post.place.room].members for post in feishu.posts[1:]] == [["bob"]]
    assert feishu.ephemeral_messages == []


@pytest.mark.parametrize(
    ("name", "media_type", "content", "kind", "details"),
    [
        ("chart.png", "image/png", PNG, "image", {}),
        ("broken.png", "image/png", b"no image", "file", {"file_type": "stream"}),
        ("huge.png", "image/png", PNG + bytes(LARGEST_IMAGE), "file", {}),
        ("drawing.svg", "image/svg+xml", b"<svg/>", "file", {}),
        ("voice.ogg", "audio/ogg", VOICE, "audio", {"file_type": "opus", "duration": "2500"}),
        ("song.mp3", "audio/mpeg", b"ID3", "file", {}),
        ("报告.PDF", "application/pdf", b"%PDF", "file", {"file_type": "pdf", "file_name": "报告.PDF"}),
    ],
    ids=lambda value: value if isinstance(value, str) and "." in value else "",
)
def test_a_file_is_shown_as_what_it_is(crew, feishu, outbound, name, media_type, content, kind, details):
    said = feishu.say("hello")
    sent = outbound.upload(post_for(crew, said), Upload(name, media_type, len(content), io.BytesIO(content)))
    ((_, fields, _),) = feishu.uploads.values()
    assert (feishu.messages[sent.id]["msg_type"], feishu.files) == (kind, [(said.place, name, content)])
    assert details.items() <= fields.items()


def test_without_the_permission_to_upload_a_file_gets_a_button(crew, feishu):
    feishu.denied.add("upload")
    crew.model.reply = WITH_A_FILE
    crew.tell(feishu, "hello")
    assert (feishu.files, list(feishu.posts[-1].buttons)) == ([], ["Get the file"])


@pytest.mark.parametrize("faults", [[], ["lost"], ["cut"]], ids=str)
def test_a_task_room_is_one_private_group_with_its_author(crew, feishu, faults):
    feishu.fail("open", *faults)
    crew.press(feishu, plan(crew, feishu, place="room")[1], "Run")
    crew.wait(30)
    (place,) = feishu.rooms
    group = feishu.chats[place.room]
    assert (group.name, group.is_public, group.members) == ("Spring Sales", False, ["alice"])
    assert sum(post.place == place and " answers: " in post.text for post in feishu.posts) == 2


def test_no_second_group_is_risked_once_its_idempotency_key_has_expired(crew, outbound):
    post = post_for(crew)
    crew.clock.now += 10 * 3600
    with pytest.raises(Refused):
        outbound.find_rooms(post, "Spring Sales")


def test_closing_a_task_room_leaves_it_and_its_messages_to_its_members(crew, feishu):
    crew.press(feishu, plan(crew, feishu, place="room")[1], "Run")
    (place,) = feishu.rooms
    asked = question(feishu, crew.tell(feishu, "delete this room", after=Said("", place, {})))
    assert "members keep the group and its messages" in asked.text
    feishu.fail("close", "lost")
    crew.press(feishu, asked, "Delete")
    crew.wait(30)
    group = feishu.chats[place.room]
    assert (group.has_bot, group.is_dissolved, group.owner, crew.unfinished()) == (False, False, "alice", [])
