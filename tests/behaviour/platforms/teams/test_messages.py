"""What people write, send, change and press in Teams."""

import re
from io import BytesIO

import pytest
from PIL import Image

from tests.behaviour.cast import is_stored, take
from tests.documents import SAVED
from tests.fakes.chat import Place, Sent
from tests.fakes.models import Use
from tests.fakes.prompts import texts_in
from tests.fakes.server import Response, Webhook
from tests.fakes.teams.samples import card
from tests.fakes.teams.state import GENERAL, GROUP, PEOPLE, RANDOM, chat_id, room_of
from tests.triggers import outcomes, section
from threadcrew.domain.task.effects import Dispatch

DIRECT, MEETING = chat_id("alice"), "19:meeting_MjdhNjM4@thread.v2"
NOTES = Sent("notes.txt", b"THE-NOTES")
LONG = "It begins. " + "And on. " * 40 + "THE-END"


@pytest.fixture
def picture():
    Image.new("RGB", (8, 8)).save(content := BytesIO(), "PNG")
    return Sent("screen.png", content.getvalue(), "image/png")


def quoted(crew):
    return "\n".join(texts_in("quote", crew.model.calls[-1].user))


def chatter(crew, teams, text, **where):
    crew.clock.now += 2
    return crew.tell(teams, text, "bob", mention=False, **where)


def watch(crew, **messages):
    where = {"room": f"teams:{room_of(GENERAL)}", "as": f"teams:{PEOPLE['olivia']}"}
    crew.configure(triggers={"ci": section(webhook=None, messages=messages, request="@writer Explain.", **where)})


@pytest.mark.parametrize("room", [DIRECT, GROUP, MEETING, GENERAL])
def test_each_kind_of_conversation_is_answered_in_place_and_remembered(crew, teams, room):
    teams.conversations.add(room)
    first = crew.tell(teams, "about marmalade", room=room)
    crew.tell(teams, "go on", after=first)
    assert (len(teams.texts(first)), "marmalade" in crew.model.calls[1].user) == (2, True)


@pytest.mark.parametrize("room", [GROUP, GENERAL])
def test_talk_without_a_mention_is_history_and_never_a_request(crew, teams, room):
    root = chatter(crew, teams, "Which venue?", room=room)
    chatter(crew, teams, "The boathouse", after=root)
    assert teams.posts == []
    crew.tell(teams, "sum up", after=root)
    assert ("boathouse" in crew.model.calls[0].user, teams.texts(root)) == (True, ["concierge answers: sum up"])


def test_a_thread_whose_start_never_reached_us_is_said_to_be_unread_once(crew, teams):
    root = teams.say("The disk is full", "bob", mention=False)
    crew.tell(teams, "explain this", after=root)
    assert "[unreadable: start_of_thread]" in quoted(crew)
    crew.tell(teams, "thanks", after=root)
    assert ["Not read" in text for text in teams.texts(root)] == [True, False]
    assert "[unreadable: start_of_thread]\nexplain this" in crew.model.calls[-1].user


@pytest.mark.parametrize("more", [{}, {"replyToId": "17"}])
def test_a_message_that_only_we_were_shown_is_answered_in_the_direct_chat(crew, teams, more):
    said = teams.say("my salary", room=GROUP, **more)
    said.body["recipient"]["isTargeted"] = True
    take(crew, teams, said)
    assert [post.place for post in teams.posts] == [Place(DIRECT)]


def test_a_mentioned_person_is_named_to_the_bot_and_pinged_by_its_answer(crew, teams):
    crew.tell(teams, "<at>Bob</at> should know")
    assert ("@Bob should know" in crew.model.calls[0].request, teams.pinged(teams.posts[0])) == (True, ["bob"])


def test_a_quotation_is_whole_although_teams_gives_only_its_beginning(crew, teams):
    theirs = chatter(crew, teams, LONG, room=GROUP)
    crew.model.reply = LONG.replace("THE", "OUR")
    crew.tell(teams, "why?", room=GROUP, quoting=theirs)
    assert (crew.model.calls[0].request, "THE-END" in quoted(crew)) == ("why?", True)
    crew.tell(teams, "really?", room=GROUP, quoting=teams.posts[0], mention=False)
    assert (crew.model.calls[1].request, "OUR-END" in quoted(crew)) == ("really?", True)


@pytest.mark.parametrize("text", ["Short.", LONG, ""], ids=len)
def test_a_quotation_that_never_reached_us_is_said_to_be_cut(crew, teams, text):
    said = crew.tell(teams, "why?", room=GROUP, quoting=teams.say(text, "bob", room=GROUP, mention=False))
    assert {"[unreadable:" in quoted(crew), "Not read" in teams.texts(said)[-1]} == {text != "Short."}


def test_a_quoted_picture_is_shown_again(crew, teams, picture):
    theirs = chatter(crew, teams, "", room=GROUP, files=[picture])
    said = crew.tell(teams, "what is it?", room=GROUP, quoting=theirs)
    assert (len(crew.model.calls[0].media), "Not read" in teams.texts(said)[-1]) == (1, False)


def test_a_forward_and_a_card_are_quotations_and_give_no_command(crew, teams):
    working = crew.tell(teams, "a poem", room=DIRECT, hold=Dispatch)
    take(crew, teams, teams.forward("stop"), Dispatch)
    crew.tell(teams, "", room=DIRECT, attachments=[card("hero", text="stop")], hold=Dispatch)
    crew.wait(30)
    assert (crew.task(working).state, "stop" in quoted(crew)) == ("done", True)


@pytest.mark.parametrize("room", [DIRECT, GENERAL])
def test_a_pasted_picture_reaches_the_model(crew, teams, picture, room):
    said = crew.tell(teams, "what is this?", room=room, files=[picture])
    assert (len(crew.model.calls[0].media), "Not read" in teams.texts(said)[-1]) == (1, False)


def test_a_file_is_read_in_a_personal_chat(crew, teams):
    crew.tell(teams, "sum up", room=DIRECT, files=[NOTES])
    assert "THE-NOTES" in crew.model.calls[0].user


@pytest.mark.parametrize("file", [NOTES, Sent("voice", b"", "audio/mp4", is_voice=True)], ids=["file", "voice"])
def test_elsewhere_both_the_bot_and_the_room_are_told_that_it_is_unread(crew, teams, file):
    said = crew.tell(teams, "sum up", files=[file])
    assert ("[unreadable: attachment]" in crew.model.calls[0].user, "Not read" in teams.texts(said)[-1]) == (True, True)


def test_a_voice_note_in_a_personal_chat_is_taken_as_one(crew, teams):
    voice = Sent("voice", (SAVED / "voice.mp3").read_bytes(), "audio/mpeg", is_voice=True)
    said = crew.tell(teams, "", room=DIRECT, files=[voice], hold=object)
    assert crew.store.tasks.request_of(crew.task(said)).is_only_spoken


@pytest.mark.parametrize("kind", ["picture", "file"])
def test_an_address_that_is_not_microsofts_is_never_called(crew, teams, picture, kind):
    with Webhook() as other:
        said = teams.say("look", room=DIRECT, files=[picture if kind == "picture" else NOTES])
        url = f"{other.url}/v3/attachments/1/views/original"
        said.body["attachments"][1] |= {"contentUrl": url, "content": {"downloadUrl": url}}
        take(crew, teams, said)
    assert (other.requests, "could not be fetched" in teams.texts(said)[-1]) == ([], True)


def test_an_attachment_cannot_make_our_token_read_a_roster(crew, teams, picture):
    said = teams.say("look", files=[picture])
    said.body["attachments"][1]["contentUrl"] = f"{teams.service_url}v3/conversations/{RANDOM}/pagedmembers"
    take(crew, teams, said)
    assert not [request for request in teams.requests if request.path.endswith("pagedmembers")]


def test_our_token_does_not_follow_a_redirect(crew, teams, picture):
    with Webhook() as other:
        other.respond = lambda request: other.requests.append(request) or Response(picture.content)
        teams.redirects[picture.name] = f"{other.url}/blob"
        crew.tell(teams, "look", files=[picture])
    assert (["authorization" in each.headers for each in other.requests], len(crew.model.calls[0].media)) == (
        [False],
        1,
    )


@pytest.mark.parametrize("room", [DIRECT, GROUP, GENERAL])
def test_an_edit_changes_the_history_and_a_deletion_erases_it(crew, teams, room):
    crew.model.reply = "noted"
    said = crew.tell(teams, "FIRST-WORDS", room=room)
    crew.wait(5)
    take(crew, teams, teams.edit(said, "SECOND-WORDS"))
    crew.tell(teams, "again", after=said)
    assert [words in crew.model.calls[1].user for words in ("FIRST-WORDS", "SECOND-WORDS")] == [False, True]
    take(crew, teams, teams.delete(said))
    take(crew, teams, teams.undelete(said))
    crew.wait(120)
    assert (is_stored(crew, "-WORDS"), len(crew.model.calls)) == (False, 2)


def test_deleting_a_request_stops_it(crew, teams):
    said = crew.tell(teams, "a poem", hold=Dispatch)
    take(crew, teams, teams.delete(said))
    assert (crew.task(said).state, crew.model.calls) == ("stopped", [])


def test_a_room_is_read_from_what_reached_us_and_says_so(crew, teams):
    root = chatter(crew, teams, "Which venue?")
    chatter(crew, teams, "The boathouse", after=root)
    chatter(crew, teams, "ELSEWHERE", room=RANDOM)
    crew.clock.now += 2
    crew.model.queue("writer", Use("read_room"), "Done.")
    said = crew.tell(teams, "@writer look")
    (read,) = crew.model.last("writer").outputs
    assert ("boathouse" in read, f"/{root.id}?" in read, "ELSEWHERE" in read) == (True, True, False)
    assert "does not let bots read" in teams.texts(said)[-1]


@pytest.mark.parametrize(
    ("source", "asked_in"), [(GENERAL, GENERAL), (GROUP, GROUP), (RANDOM, GENERAL), (GROUP, DIRECT)]
)
def test_a_link_is_followed_only_within_its_room(crew, teams, source, asked_in):
    linked = chatter(crew, teams, "The boathouse", after=chatter(crew, teams, "Which venue?", room=source))
    crew.tell(teams, f"what came of {teams.link(linked)}?", room=asked_in)
    assert ("boathouse" in quoted(crew)) == (source == asked_in)


@pytest.mark.parametrize("how", ["press", "submit"])
def test_a_button_works_only_for_its_person_and_only_once(crew, teams, how):
    crew.model.queue("writer", Use("ask_person", question="Where?", choices=["Lisbon", "Porto"]), "Done.")
    said = crew.tell(teams, "@writer plan a trip")
    post = next(post for post in teams.posts if post.buttons)
    theirs, own = (getattr(teams, how)(post, post.buttons["Porto"], name) for name in ("bob", "alice"))
    take(crew, teams, theirs)
    assert (len(crew.model.calls), [name for name, _ in teams.ephemeral_messages]) == (1, ["bob"])
    for _ in range(2):
        take(crew, teams, own)
    assert (len(crew.model.calls), crew.task(said).state) == (2, "done")
    assert [each["statusCode"] for each in teams.invoke_responses] == ([200] * 3 if how == "press" else [])


def test_a_button_that_is_not_ours_gets_an_error(crew, teams):
    crew.tell(teams, "hello")
    take(crew, teams, teams.press(teams.posts[0], "anything"))
    assert [each["statusCode"] for each in teams.invoke_responses] == [400]


@pytest.mark.parametrize("accept", [True, False])
def test_a_file_is_handed_over_only_once_it_is_accepted(crew, teams, accept):
    crew.model.reply = 'Here.\n<attach name="plan.txt">\nTHE-PLAN\n</attach>'
    crew.tell(teams, "a plan", room=DIRECT)
    answer = teams.answer_offer(teams.offers[0], accept=accept)
    for _ in range(2):
        take(crew, teams, answer)
    assert ([name for _, name, _ in teams.files], is_stored(crew, "/onedrive/")) == (["plan.txt"] * accept, False)


def test_a_pattern_sets_off_a_trigger_once(crew, teams):
    watch(crew, matching="(?i)outage")
    chatter(crew, teams, "all is well")
    said = chatter(crew, teams, "An OUTAGE again")
    take(crew, teams, said)
    crew.wait(5)
    assert (len(crew.model.calls), len(teams.texts(said)), "OUTAGE" in crew.model.calls[0].user) == (1, 1, True)


def test_an_emoji_sets_off_a_trigger_on_the_marked_message(crew, teams):
    watch(crew, emoji="like")
    reply = chatter(crew, teams, "The boathouse", after=chatter(crew, teams, "Which venue?"))
    for event in (teams.react(reply, "heart"), teams.react(reply, "like", removed=True), teams.react(reply, "like")):
        take(crew, teams, event)
    crew.wait(5)
    assert (outcomes(crew), "boathouse" in quoted(crew), len(teams.texts(reply))) == (["task"], True, 1)


def test_another_bots_mention_is_no_request(crew, teams):
    crew.tell(teams, "hello", **{"from": {"id": "28:another-bot", "name": "Monitor"}})
    assert (crew.model.calls, teams.posts) == ([], [])


def test_an_edit_that_comes_without_its_words_is_said_to_be_unread(crew, teams):
    """The edit in Microsoft's documentation has neither text nor attachments."""
    said = chatter(crew, teams, "FIRST-WORDS")
    crew.wait(5)
    edit = {key: value for key, value in teams.edit(said, "").items() if key not in ("text", "attachments")}
    take(crew, teams, edit)
    crew.tell(teams, "sum up", after=said)
    assert [words in crew.model.calls[0].user for words in ("FIRST-WORDS", "[unreadable: edit]")] == [False, True]


@pytest.mark.parametrize("room", [GENERAL, MEETING, "19:a+b/c=@thread.v2", "x:17I0.kl9"])
def test_a_room_of_any_id_is_answered_and_has_an_id_that_keys_and_peers_take(crew, teams, room):
    teams.conversations.add(room)
    said = crew.tell(teams, "hello", room=room)
    assert re.fullmatch("[A-Za-z0-9_.@-]{1,100}", crew.task(said).address.room)
    assert teams.texts(said) == ["concierge answers: hello"]
