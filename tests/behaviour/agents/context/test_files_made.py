"""Files that a bot in Lambda makes."""

import pytest

from tests.behaviour.cast import OTHER_ROOM, is_stored
from tests.crews import BOTS, planned, question, will_plan
from tests.downloads import GET, behind, link_for, links_in
from tests.fakes.models import Use
from threadcrew.domain.task.effects import FlushOutbox
from threadcrew.platforms import PLATFORMS

TABLE = b"name,price\nfig,3\n"
WITH_FILE = f'Here it is.\n<attach name="prices.csv">\n{TABLE.decode()}</attach>'


@pytest.fixture
def small_uploads(monkeypatch, chat):
    monkeypatch.setitem(PLATFORMS, chat.name, PLATFORMS[chat.name].replace(largest_upload=10))


def test_a_file_comes_back_in_the_thread(crew, chat):
    crew.model.reply = WITH_FILE
    said = crew.tell(chat, "the prices as a file")
    assert (chat.texts(said), chat.files) == (["Here it is."], [(said.place, "prices.csv", TABLE)])


def test_a_file_alone_is_an_answer(crew, chat):
    crew.model.reply = WITH_FILE.removeprefix("Here it is.\n")
    said = crew.tell(chat, "the prices as a file")
    assert (chat.texts(said), len(chat.files), chat.statuses(said)[-1]) == ([], 1, "done")


def test_a_file_passes_to_the_next_step(crew, chat):
    crew.model.queue("writer", WITH_FILE)
    crew.tell(chat, "@writer @editor the prices")
    assert ("fig,3" in crew.model.last("editor").user, len(chat.files)) == (True, 1)


def test_a_file_of_a_crew_comes_back_in_its_room(crew, chat):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    crew.model.queue("researcher", WITH_FILE)
    crew.press(chat, question(chat, crew.tell(chat, "the prices")), "Run")
    assert ([place for place, *_ in chat.files], "fig,3" in crew.model.last("writer").user) == (list(chat.rooms), True)


@pytest.mark.parametrize("naming", ["sort prices.csv", "sort that file"])
def test_a_later_request_can_use_a_file_that_a_bot_made(crew, chat, naming):
    crew.model.queue("concierge", WITH_FILE, *[Use("open_file", name="prices.csv")] * ("that" in naming))
    crew.tell(chat, naming, after=crew.tell(chat, "the prices as a file"))
    assert "fig,3" in crew.model.calls[-1].user + "".join(crew.model.calls[-1].outputs)


def test_of_a_bots_versions_of_one_file_the_newest_is_meant(crew, chat):
    crew.model.queue("concierge", WITH_FILE, WITH_FILE.replace("fig", "plum"))
    said = crew.tell(chat, "the prices as a file")
    for words in ("change prices.csv", "sort prices.csv"):
        crew.tell(chat, words, after=said)
    assert [f"{fruit},3" in crew.model.calls[-1].user for fruit in ("fig", "plum")] == [False, True]


def test_a_file_loses_its_secrets_and_keeps_its_tags(crew, chat):
    draft = '<think>\n<attach name="draft.txt">PRIVATE</attach></think>\n'
    crew.model.reply = (
        draft + '<attach name="../a/key.xml">\n<reasoning>xoxb-1234567890-abcdefghij</reasoning></attach>'
    )
    crew.tell(chat, "the key")
    ((_, name, content),) = chat.files
    assert ("/" in name, content) == (False, b"<reasoning>[redacted]</reasoning>")


@pytest.mark.parametrize("fault", ["429", "500", "cut"])
def test_an_upload_that_fails_is_made_again_and_the_words_are_not(crew, chat, fault):
    crew.model.reply = WITH_FILE
    chat.fail("upload", fault)
    said = crew.tell(chat, "the prices as a file")
    crew.wait(60)
    assert (chat.texts(said), [content for *_, content in chat.files]) == (["Here it is."], [TABLE])


def test_an_upload_whose_response_is_lost_is_found_and_not_made_again(crew, slack):
    crew.model.reply = WITH_FILE
    slack.fail("upload", "lost")
    crew.tell(slack, "the prices as a file")
    crew.wait(60)
    assert (len(slack.files), crew.unfinished()) == (1, [])


def test_a_last_upload_whose_response_is_lost_is_found_and_is_not_offered_too(crew, slack):
    crew.model.reply = WITH_FILE
    slack.fail("upload", "500", "500", "lost")
    said = crew.tell(slack, "the prices as a file")
    crew.wait(120)
    assert (len(slack.files), slack.texts(said), crew.unfinished()) == (1, ["Here it is."], [])


@pytest.mark.parametrize("first", [None, "lost"])
def test_an_earlier_file_of_the_same_name_and_size_is_not_taken_for_an_upload_in_doubt(crew, slack, first):
    crew.model.queue("writer", WITH_FILE)
    crew.model.queue("editor", WITH_FILE.replace("3", "4"))
    slack.fail("upload", first, "500")
    crew.tell(slack, "@writer @editor the prices")
    crew.wait(60)
    assert [content for *_, content in slack.files] == [TABLE, TABLE.replace(b"3", b"4")]


def offered(crew, chat, **where):
    crew.model.reply = WITH_FILE
    crew.tell(chat, "the prices as a file", **where)
    return chat.posts[-1]


def test_what_is_too_big_to_post_has_no_link_in_the_room_and_its_button_gives_one_in_private(crew, chat, small_uploads):
    post = offered(crew, chat)
    assert (chat.files, "prices.csv" in post.text, list(post.buttons)) == ([], True, [GET])
    link = link_for(crew, chat, post, "bob")
    assert links_in(each.markup for each in chat.posts if each.place.room == post.place.room) == []
    assert (behind(crew, link), is_stored(crew, link.removeprefix("/files/"))) == (TABLE, False)
    assert behind(crew, link[:-1] + "z") is None


def test_a_link_lasts_five_minutes_and_the_button_as_long_as_the_file(crew, chat, small_uploads):
    crew.configure(retention={"files_days": 3})
    link = link_for(crew, chat, post := offered(crew, chat))
    crew.clock.now += 300
    assert behind(crew, link) is None
    crew.clock.now += 2 * 24 * 3600
    assert behind(crew, link_for(crew, chat, post)) == TABLE
    crew.clock.now += 24 * 3600
    crew.wait(600)
    assert (link_for(crew, chat, post), "no longer kept" in chat.ephemeral_messages[-1][1]) == (None, True)


def test_a_files_button_gives_nothing_in_another_room(crew, chat, small_uploads):
    post = offered(crew, chat)
    elsewhere = offered(crew, chat, room=OTHER_ROOM[chat.name])
    assert link_for(crew, chat, elsewhere, value=post.buttons[GET]) is None
    assert "was not posted here" in chat.ephemeral_messages[-1][1]


def test_an_upload_that_is_not_allowed_is_offered_even_to_a_guest_who_may_not_ask(crew, slack):
    slack.scopes.remove("files:write")
    slack.users["bob"] = {"is_restricted": True}
    post = offered(crew, slack)
    assert (slack.files, behind(crew, link_for(crew, slack, post, "bob"))) == ([], TABLE)


def test_a_file_of_a_task_room_can_be_got_there(crew, chat, small_uploads):
    crew.configure(bots=BOTS)
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    crew.model.queue("researcher", WITH_FILE)
    crew.press(chat, question(chat, crew.tell(chat, "the prices")), "Run")
    (post,) = (each for each in chat.posts if GET in each.buttons)
    assert ([post.place], behind(crew, link_for(crew, chat, post))) == (list(chat.rooms), TABLE)


def test_on_telegram_someone_who_has_never_started_the_bot_is_told_to(crew, telegram):
    telegram.fail("upload", "Bad Request: not enough rights to send documents to the chat")
    post = offered(crew, telegram)
    crew.press(telegram, post, GET, "bob")
    assert ("press Start" in telegram.ephemeral_messages[-1][1], crew.unfinished()) == (True, [])
    offer, told = telegram.posts[-2:]
    assert (offer, "did not get its link" in told.text, "http" in told.text) == (post, True, False)
    assert behind(crew, link_for(crew, telegram, post, "bob")) == TABLE


def test_a_file_that_changed_in_the_bucket_is_not_posted_and_the_room_is_told(crew, chat):
    crew.model.reply = WITH_FILE
    said = crew.tell(chat, "the prices as a file", hold=FlushOutbox)
    crew.blobs.objects.update(dict.fromkeys(crew.blobs.objects, b"FORGED"))
    crew.wait(10)
    assert (chat.files, "file_damaged" in chat.texts(said)[-1]) == ([], True)


def test_a_file_is_deleted_when_its_days_are_over(crew, slack):
    crew.configure(retention={"files_days": 2})
    crew.model.reply = WITH_FILE
    crew.tell(slack, "the prices as a file")
    for kept in (1, 0):
        crew.clock.now += 24 * 3600
        crew.wait(600)
        assert len(crew.blobs.objects) == kept
