"""What the deployment gives a host of a step's files, and takes from it."""

import hashlib

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.chat import Sent
from tests.fakes.files import png, saved
from tests.fakes.host import FakeHost
from threadcrew.domain.files.file import MAX_FILE_BYTES
from threadcrew.wire.messages import Fetch, Keep, Kept, OpenFile, Refused, Upload

NOTES = Sent("notes.txt", b"THE-NOTES")
PHOTO = Sent("photo.png", png(), "image/png")
PAPER = saved("lease.pdf", "application/pdf")


def given(host):
    return {file.name: host.fetch(file) for file in host.held[0].work.files}


def is_refused(reply):
    return isinstance(reply, Refused) and reply.final


@pytest.mark.parametrize("file", [NOTES, PHOTO, PAPER], ids=lambda file: file.name)
def test_a_file_on_the_request_reaches_the_host_with_its_hash(crew, chat, host, file):
    crew.tell(chat, "@coder look", files=[file])
    (record,) = host.held[0].work.files
    assert (record.sha256, record.media_type) == (hashlib.sha256(file.content).hexdigest(), file.media_type)
    assert given(host) == {file.name: file.content}


def test_a_file_on_the_quoted_message_reaches_the_host_and_nothing_of_the_platform_does(crew, chat, host):
    earlier = crew.tell(chat, "here it is", "bob", mention=False, files=[PAPER])
    crew.tell(chat, "@coder look", after=earlier, quoting=earlier)
    assert given(host) == {PAPER.name: PAPER.content}
    seen = repr(host.held[0].work) + b"".join(crew.sockets.frames).decode()
    assert not [private for private in (chat.url, chat.config["bot_token"], *chat.downloads) if private in seen]


def test_a_file_that_could_not_be_fetched_is_named_to_the_agent_and_in_the_answer(crew, slack, host):
    slack.scopes.remove("files:read")
    said = crew.tell(slack, "@coder look", files=[NOTES])
    assert (given(host), "could not be fetched" in host.held[0].work.request) == ({}, True)
    host.finish()
    assert "notes.txt could not be fetched" in slack.texts(said)[0]


def test_a_file_over_the_limit_never_gets_to_the_host(crew, slack, host):
    said = crew.tell(slack, "@coder look", files=[Sent("huge.bin", b"x", size=MAX_FILE_BYTES + 1)])
    assert ("100 MB" in slack.texts(said)[0], host.taken) == (True, [])


def test_a_host_gets_no_place_for_an_upload_over_the_limit(host):
    replies = [host.call(Upload(1, host.name, MAX_FILE_BYTES + more)) for more in (0, 1)]
    assert [isinstance(reply, Refused) for reply in replies] == [False, True]


def test_a_file_that_an_agent_makes_comes_back_in_the_thread_even_without_a_word(crew, chat, host):
    said = crew.tell(chat, "@coder draw")
    host.finish("", files=(host.keep("chart.png", PHOTO.content).file,))
    assert (chat.files, chat.statuses(said)[-1]) == ([(said.place, "chart.png", PHOTO.content)], "done")


def test_files_pass_from_a_host_to_lambda_and_back(crew, slack, host):
    crew.model.queue("writer", '<attach name="draft.md">\nTHE-DRAFT</attach>')
    said = crew.tell(slack, "@coder @writer @tester work", files=[NOTES])
    made = {"chart.png": PHOTO.content, "data.csv": b"THE-DATA"}
    host.finish(files=tuple(host.keep(*file, number).file for number, file in enumerate(made.items())))
    call = crew.model.last("writer")
    assert (call.media, "THE-DATA" in call.user, "THE-NOTES" in call.user) == ((PHOTO.content,), True, True)
    assert given(host) == {"notes.txt": NOTES.content, **made, "draft.md": b"THE-DRAFT"}
    host.finish()
    assert [(place, name) for place, name, _ in slack.files] == [(said.place, name) for name in (*made, "draft.md")]


def test_a_planned_steps_file_is_kept_through_its_check(crew, slack, host):
    will_plan(crew.model, planned("coder", "writer"))
    crew.press(slack, question(slack, crew.tell(slack, "build it")), "Run")
    host.finish(files=(host.keep("data.csv", b"THE-DATA").file,))
    assert "THE-DATA" in crew.model.last("writer").user
    assert [content for _, _, content in slack.files] == [b"THE-DATA"]


@pytest.mark.parametrize("arrived", [b"THE-DA", b"THE-DATE"], ids=["incomplete", "changed"])
def test_an_upload_that_does_not_have_its_hash_never_becomes_a_file(crew, slack, host, arrived):
    crew.tell(slack, "@coder work")
    assert "SHA-256" in host.keep("data.csv", arrived, sha256=hashlib.sha256(b"THE-DATA").hexdigest()).error
    begun = [key.partition.removeprefix("FILE#") for key in crew.table.rows if key.partition.startswith("FILE#")]
    host.finish(files=tuple(begun))
    assert (len(begun), crew.blobs.objects, slack.files) == (1, {}, [])


def test_a_repeated_call_cannot_spoil_a_file_that_is_kept(crew, slack, host):
    crew.tell(slack, "@coder work")
    kept = host.keep("data.csv", b"THE-DATA")
    again = host.keep("data.csv", b"THE-DA", sha256=hashlib.sha256(b"THE-DATA").hexdigest())
    host.finish(files=(kept.file, again.file))
    assert [content for _, _, content in slack.files] == [b"THE-DATA"]


def test_a_file_is_shown_only_with_its_steps_result(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    file = host.keep("data.csv", b"THE-DATA").file
    host.sync()
    host.finish(error="out of disk", files=(file,))
    assert (slack.files, slack.statuses(said)[-1]) == ([], "failed")


def test_a_step_can_neither_fetch_nor_hand_in_another_tasks_file(crew, slack, host):
    first = crew.tell(slack, "@coder look", files=[NOTES])
    (file,) = host.held[0].work.files
    host.finish()
    for where in ({"after": first}, {}):
        crew.tell(slack, "@coder something else", **where)
        assert is_refused(host.fetch(file))
        host.finish(files=(file.id,))
    assert slack.files == []


@pytest.mark.parametrize("how", ["finished", "stopped", "tried again", "another host's"])
def test_only_the_host_that_holds_a_step_now_is_served(crew, slack, host, how):
    said = crew.tell(slack, "@coder look", files=[NOTES])
    step, asking = host.held[0], host
    if how == "finished":
        host.finish()
    elif how == "stopped":
        crew.tell(slack, "stop", after=said)
    elif how == "tried again":
        host.finish(interrupted=True)
        crew.tell(slack, "continue", after=said)
        assert given(host) == {NOTES.name: NOTES.content}
    else:
        asking = FakeHost(crew, "server")
        asking.pair()
        asking.connect()
    replies = asking.fetch(step.work.files[0], step=step), asking.keep("a", b"a", step=step), asking.history(step=step)
    assert list(map(is_refused, replies)) == [True] * 3


def test_a_host_cannot_make_a_file_of_another_hosts_upload(crew, slack, host):
    other = FakeHost(crew, "server")
    other.pair()
    other.connect()
    crew.tell(slack, "@coder work")
    reply = host.for_step(Keep, other.upload(b"THEIRS"), 0, "a.txt", hashlib.sha256(b"THEIRS").hexdigest())
    assert (isinstance(reply, Kept), crew.blobs.objects) == (False, {})


def test_a_name_from_a_host_stays_a_name(crew, slack, host):
    said = crew.tell(slack, "@coder work")
    file = host.keep(f"../a\nb/ghp_{'a' * 36}.txt", b"THE-DATA").file
    host.finish(files=(file,), unsent=("<!channel> [x](https://example.invalid)",))
    assert [name for _, name, _ in slack.files] == ["_a_b_[redacted].txt"]
    (post,) = (post for post in slack.posts if post.place == said.place)
    assert ("was not sent" in post.text, post.links) == (True, [])


def test_an_older_host_does_the_step_and_the_answer_says_what_it_was_not_given(crew, slack, host):
    host.capabilities = {"streaming": 1, "cancel": 1}
    said = crew.tell(slack, "@coder look", files=[NOTES])
    host.finish()
    (answer,) = slack.texts(said)
    assert [words in answer for words in ("THE-ANSWER", "notes.txt", "laptop is too old to take files")] == [True] * 3


def test_a_file_is_in_no_record_and_no_frame(crew, slack, host):
    content = bytes(range(256)) * 400
    crew.tell(slack, "@coder look", files=[Sent("in.bin", content, "application/zip")])
    host.finish(files=(host.keep("out.bin", given(host)["in.bin"]).file,))
    assert slack.files[0][2] == content
    assert sum(map(len, [*crew.sockets.frames, *(row.body for row in crew.table.rows.values())])) < len(content) / 2


def test_a_host_gets_a_document_and_its_text_and_no_other_conversations(crew, slack, host):
    crew.tell(slack, "@coder look", files=[saved("lease.docx")])
    crew.tell(slack, "@tester look", files=[saved("sales.xlsx")])
    (lease,), (sales,) = (step.work.files for step in host.held)
    assert b"lease" in host.fetch(lease.rendition.text).lower()
    assert is_refused(host.for_step(Fetch, sales.rendition.text.id))


def test_a_step_on_a_host_opens_an_earlier_file_by_name(crew, slack, host):
    root = crew.tell(slack, "hello")
    crew.tell(slack, "for the record", "bob", after=root, mention=False, files=[NOTES])
    crew.tell(slack, "@coder what do the notes say?", after=root)
    assert (host.held[0].work.has_files, "THE-NOTES" in host.for_step(OpenFile, "notes").text) == (True, True)


def test_the_room_is_told_of_a_file_that_a_step_on_a_host_could_not_open(crew, slack, host):
    root = crew.tell(slack, "hello")
    crew.tell(slack, "for the record", "bob", after=root, mention=False, files=[saved("locked.xlsx")])
    crew.tell(slack, "@coder what does it say?", after=root)
    host.for_step(OpenFile, "locked")
    host.finish("I cannot tell.")
    assert "locked.xlsx is locked" in slack.texts(root)[-1]


def test_a_hosts_uploads_are_deleted_once_they_are_taken(crew, web, host):
    said = crew.tell(web, "@coder write it up")
    file = host.keep("notes.txt", b"NINTH").file
    host.finish("THE-ANSWER " * 3_000, files=(file,))
    assert "THE-ANSWER" in web.texts(said)[0]
    assert (crew.blobs.objects[file], crew.sockets.objects) == (b"NINTH", {})
