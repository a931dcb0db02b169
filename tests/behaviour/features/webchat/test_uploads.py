import hashlib

import pytest

from tests.fakes.files import png
from threadcrew.domain.files.file import MAX_FILE_BYTES
from threadcrew.files import storage


def download(crew, person, room, message):
    response = person.raw("GET", f"/rooms/{room}/messages/{message['id']}/files/{message['files'][0]['id']}")
    return response["statusCode"] == 302 and crew.blobs.objects[response["headers"]["location"].rpartition("/")[2]]


def test_a_file_is_for_its_rooms_members_as_long_as_its_message_stands(crew, alice, bob, carol, room):
    sent = alice.send(room, "", files=[alice.file(room, "../<b>notes.txt", b"NINTH")])
    assert [(file["name"], file["size"]) for file in bob.messages(room)[0]["files"]] == [("__b_notes.txt", 5)]
    assert [download(crew, person, room, sent) for person in (bob, carol)] == [b"NINTH", False]
    alice("POST", f"/rooms/{room}/messages/{sent['id']}/recall")
    assert not download(crew, bob, room, sent)


def test_a_larger_file_is_refused_before_it_is_sent_and_a_form_takes_no_more_than_was_said(alice):
    assert alice.denied("POST", "/rooms/alice/uploads", {"size": MAX_FILE_BYTES + 1}) == "file_too_large"
    assert alice("POST", "/rooms/alice/uploads", {"size": 5})["fields"]["largest"] == "5"


def test_an_upload_that_is_missing_or_damaged_never_becomes_a_file(crew, alice):
    upload = alice.upload("alice", "notes.txt", b"NINTH")
    assert alice.denied("POST", "/rooms/alice/files", upload | {"upload": "0" * 32}) == "no_such_upload"
    assert alice.denied("POST", "/rooms/alice/files", upload | {"sha256": "0" * 64}) == "file_damaged"
    assert crew.blobs.objects == {}


def test_a_verified_file_cannot_be_swapped_by_using_its_form_again(crew, alice):
    upload = alice.upload("alice", "notes.txt", b"NINTH")
    (key,) = crew.sockets.objects
    file = alice("POST", "/rooms/alice/files", upload)
    crew.sockets.objects[key] = b"TENTH"
    assert alice("POST", "/rooms/alice/files", upload) == file
    assert download(crew, alice, "alice", alice.send("alice", "", files=[file["id"]])) == b"NINTH"


def test_a_finished_upload_leaves_no_second_copy_and_can_be_finished_again(crew, alice):
    upload = alice.upload("alice", "notes.txt", b"NINTH")
    file = alice("POST", "/rooms/alice/files", upload)
    assert crew.sockets.objects == {}
    assert alice("POST", "/rooms/alice/files", upload) == file


def test_a_call_that_finds_its_upload_taken_by_its_own_repetition_gets_the_file(crew, alice, monkeypatch):
    upload, files = alice.upload("alice", "notes.txt", b"NINTH"), []

    def overtaken(name):
        monkeypatch.undo()
        files.append(alice("POST", "/rooms/alice/files", upload))
        return crew.sockets.read(name)

    monkeypatch.setattr(crew.sockets, "read", overtaken)
    assert [alice("POST", "/rooms/alice/files", upload)] == files


def test_nobody_can_finish_or_send_anothers_upload_or_move_one_to_another_room(alice, bob, room):
    assert bob.denied("POST", f"/rooms/{room}/files", alice.upload(room, "a.txt", b"a")) == "no_such_upload"
    message = {"client_id": "a", "files": [alice.file(room, "a.txt", b"a")]}
    assert bob.denied("POST", f"/rooms/{room}/messages", message) == "no_such_file"
    assert alice.denied("POST", "/rooms/alice/messages", message) == "no_such_file"


@pytest.mark.parametrize("how", ["attached", "quoted", "named"])
def test_a_file_reaches_a_bot(crew, alice, bob, room, how):
    file = alice.file(room, "logo.png", png(), "image/png")
    if how == "attached":
        alice.send(room, "@writer describe it", files=[file])
    else:
        sent = alice.send(room, "our logo", files=[file])
        bob.send(
            room,
            f"@writer describe {'logo.png' if how == 'named' else 'it'}",
            quote=sent["id"] * (how == "quoted") or None,
        )
    assert crew.model.last("writer").media == (png(),)


def test_a_file_that_a_bot_makes_is_a_message_of_its_own(crew, alice):
    crew.model.reply = 'Here.\n<attach name="a.csv">\nfig,3\n</attach>'
    alice.send("alice", "the prices")
    assert download(crew, alice, "alice", alice.messages("alice")[-1]) == b"fig,3\n"


def test_a_file_can_be_sent_in_parts_which_together_keep_to_the_limit(monkeypatch, crew, alice):
    def in_parts(*parts):
        first, *further = (alice.upload("alice", "notes.txt", part) for part in parts)
        whole = {"sha256": hashlib.sha256(b"".join(parts)).hexdigest()}
        return first | whole | {"further": [each["upload"] for each in further]}

    file = alice("POST", "/rooms/alice/files", in_parts(b"NI", b"NT", b"H"))
    assert download(crew, alice, "alice", alice.send("alice", "", files=[file["id"]])) == b"NINTH"
    assert crew.sockets.objects == {}
    monkeypatch.setattr(storage, "MAX_FILE_BYTES", 4)
    assert alice.denied("POST", "/rooms/alice/files", in_parts(b"NIN", b"TH")) == "file_too_large"


@pytest.mark.parametrize(
    ("path", "code"), [("/files/spent", "link_spent"), ("/api/v1/rooms/alice/messages/1/files/a", "signed_out")]
)
def test_a_dead_link_leads_a_browser_to_a_page_and_gives_a_program_its_error(crew, path, code):
    assert crew.call_api("GET", path, {"accept": "text/html,*/*"})["headers"]["location"] == f"/#/no-file/{code}"
    assert code in crew.call_api("GET", path, {"accept": "*/*"})["body"]
