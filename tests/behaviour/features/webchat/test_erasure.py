"""In the web chat, a message and its files last and go together."""

import pytest

from tests.behaviour.agents.test_transcription import VOICE, endpoint, listen_with  # noqa: F401
from tests.behaviour.app.test_erasure import FILE, MARK, copies
from tests.behaviour.features.webchat.test_uploads import download
from tests.fakes.models import Use
from threadcrew.domain.task.effects import Dispatch

DAY_S = 24 * 3600
ATTACHED = 'Here.\n<attach name="a.csv">\nfig,3\n</attach>'


@pytest.fixture(autouse=True)
def bots_repeat_nothing(crew):
    crew.model.reply = "Fine."


def days_pass(crew, days):
    crew.clock.now += days * DAY_S
    crew.wait(601)


def page(person, room):
    return person.file(room, FILE.name, FILE.content, FILE.media_type)


def remove(crew, person, room, sent, how="delete"):
    path = f"/rooms/{room}/messages/{sent['id']}"
    person("DELETE", path) if how == "delete" else person("POST", f"{path}/recall")
    crew.wait(61)


@pytest.mark.parametrize("how", ["delete", "recall"])
@pytest.mark.parametrize("text", [MARK, f"@writer {MARK}"])
def test_a_removed_message_leaves_no_copy_in_any_thread(crew, alice, bob, room, how, text):
    sent = alice.send(room, text, files=[alice.file(room, "page.html", FILE.content, FILE.media_type)])
    for thread in ("", "other"):
        bob.send(room, "@writer explain", quote=sent["id"], thread=thread)
    assert len(crew.blobs.objects) > 1
    remove(crew, alice, room, sent, how)
    assert (copies(crew), crew.blobs.objects, sum("Fine." in each for each in bob.texts(room))) == (
        [],
        {},
        2 + ("@" in text),
    )


def test_a_recalled_request_is_not_answered_nor_brought_back_by_sending_it_again(crew, alice):
    draft = {"client_id": "once", "text": MARK}
    sent = alice("POST", "/rooms/alice/messages", draft, Dispatch)
    alice("POST", f"/rooms/alice/messages/{sent['id']}/recall")
    alice("POST", "/rooms/alice/messages", draft)
    crew.wait(61)
    assert (copies(crew), crew.model.calls, crew.store.tasks.get(sent["task"]).state) == ([], [], "stopped")


def test_what_was_heard_in_its_audio_goes_from_the_room(crew, alice, endpoint):  # noqa: F811
    endpoint.words = MARK
    sent = alice.send("alice", "listen", files=[alice.file("alice", VOICE.name, VOICE.content, VOICE.media_type)])
    assert [each["card"] for each in alice.messages("alice") if MARK in each["text"]] == [None]
    remove(crew, alice, "alice", sent)
    assert copies(crew) == []


def test_an_edit_reaches_the_envelope(crew, alice):
    sent = alice.send("alice", MARK)
    alice("PATCH", f"/rooms/alice/messages/{sent['id']}", {"text": "hello"})
    crew.wait(61)
    assert copies(crew) == []


def test_a_closed_room_takes_its_requests_and_old_files_with_it(crew, alice, room):
    alice.send(room, f"@writer {MARK}", files=[page(alice, room)])
    days_pass(crew, 40)
    alice("DELETE", f"/rooms/{room}")
    crew.wait(61)
    assert (copies(crew), crew.blobs.objects) == ([], {})


@pytest.mark.parametrize("steps", [[400], [34.5, 1, 400]])
def test_a_file_lasts_as_long_as_its_message_and_a_later_bot_can_open_it(crew, alice, bob, room, steps):
    sent = alice.send(room, "@writer read it", files=[page(alice, room)])
    for days in steps:
        days_pass(crew, days)
    assert download(crew, bob, room, sent) == FILE.content
    crew.model.queue("writer", Use("open_file", name="html"))
    bob.send(room, "@writer what did the page say?")
    assert MARK in crew.model.last("writer").outputs[0].replace(FILE.name, "")
    remove(crew, alice, room, sent)
    assert (copies(crew), crew.blobs.objects) == ([], {})


def test_a_bots_file_lasts_as_long_as_its_message(crew, alice, room):
    crew.model.queue("writer", ATTACHED)
    alice.send(room, "@writer the prices")
    posted = alice.messages(room)[-1]
    days_pass(crew, 400)
    assert download(crew, alice, room, posted) == b"fig,3\n"
    remove(crew, alice, room, posted)
    assert crew.blobs.objects == {}


def test_an_upload_that_was_never_sent_expires(crew, alice, room):
    kept = alice.file(room, "sent.txt", b"sent")
    alice.file(room, "unsent.txt", b"unsent")
    alice.send(room, "", files=[kept])
    days_pass(crew, 36)
    assert list(crew.blobs.objects) == [kept]


def test_a_file_that_was_sent_twice_goes_with_the_last_of_its_messages(crew, alice, room):
    file = page(alice, room)
    first, second = (alice.send(room, "", files=[file]) for _ in range(2))
    remove(crew, alice, room, second)
    assert download(crew, alice, room, first) == FILE.content
    remove(crew, alice, room, first)
    assert crew.blobs.objects == {}


def test_retention_takes_a_file_together_with_its_message(crew, alice, room):
    crew.configure(retention={"messages_days": 100})
    sent = alice.send(room, "", files=[page(alice, room)])
    days_pass(crew, 99)
    assert download(crew, alice, room, sent) == FILE.content
    days_pass(crew, 2)
    assert (copies(crew), crew.blobs.objects) == ([], {})


@pytest.mark.parametrize("deleted", ["the text", "the file"])
def test_an_answers_text_and_its_file_each_outlast_the_others_post(crew, alice, room, deleted):
    crew.model.queue("writer", ATTACHED.replace("Here.", MARK))
    alice.send(room, "@writer the prices")
    text, file = alice.messages(room)[-2:]
    remove(crew, alice, room, text if deleted == "the text" else file)
    alice.send(room, "@writer again?")
    prompt = repr(crew.model.last("writer"))
    assert (MARK in prompt, "a.csv" in prompt, bool(copies(crew))) == (
        (False, True, False) if deleted == "the text" else (True, False, True)
    )
