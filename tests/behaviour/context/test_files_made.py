"""Files that a bot in Lambda makes."""

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.models import Use
from tests.simulation import URL
from threadcrew.domain.changes import Nudge
from threadcrew.domain.files import LINK_LASTS_S
from threadcrew.platforms import PLATFORMS

TABLE = b"name,price\nfig,3\n"
WITH_FILE = f'Here it is.\n<attach name="prices.csv">\n{TABLE.decode()}</attach>'


@pytest.fixture
def small_uploads(monkeypatch, chat):
    monkeypatch.setitem(PLATFORMS, chat.name, PLATFORMS[chat.name].but(largest_upload=10))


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


def test_a_last_upload_whose_response_is_lost_is_found_and_does_not_become_a_link_too(crew, slack):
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


def test_what_is_too_big_to_post_becomes_a_link_that_expires(crew, chat, small_uploads):
    crew.model.reply = WITH_FILE
    crew.tell(chat, "the prices as a file")
    (link,) = chat.posts[-1].links
    assert (chat.files, "24 hours" in chat.posts[-1].text) == ([], True)
    status, address = crew.request(link.removeprefix(URL), {}, None)
    assert (status, crew.blobs.objects[address.rpartition("/")[2]]) == (302, TABLE)
    assert crew.request(link.removeprefix(URL)[:-1] + "z", {}, None)[0] == 404
    crew.clock.now += LINK_LASTS_S
    assert crew.request(link.removeprefix(URL), {}, None)[0] == 404


def test_an_upload_that_is_not_allowed_becomes_a_link(crew, slack):
    slack.scopes.remove("files:write")
    crew.model.reply = WITH_FILE
    crew.tell(slack, "the prices as a file")
    assert (slack.files, len(slack.posts[-1].links)) == ([], 1)


def test_a_file_that_changed_in_the_bucket_is_not_posted_and_the_room_is_told(crew, chat):
    crew.model.reply = WITH_FILE
    said = crew.tell(chat, "the prices as a file", hold=Nudge)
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
