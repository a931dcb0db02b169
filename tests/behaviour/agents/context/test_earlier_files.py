"""Files from earlier in a conversation."""

import re
from itertools import count

import pytest

from tests.fakes.chat import Sent
from tests.fakes.files import png
from tests.fakes.models import Use

NOTES = Sent("notes.txt", b"We launch on the NINTH.")


@pytest.fixture
def share(crew, chat):
    """Each call puts one more file into the same conversation."""
    root, serial = crew.tell(chat, "hello"), count(1)

    def share(name):
        content = f"CONTENT-{next(serial)}".encode()
        return crew.tell(chat, "have a look", "bob", after=root, mention=False, files=[Sent(name, content)])

    return share


def test_an_earlier_file_is_listed_and_not_read_until_it_is_asked_for(crew, chat, share):
    crew.tell(chat, "and now?", after=share("a.txt"))
    assert ("[file: a.txt #" in crew.model.calls[-1].user, "CONTENT" in crew.model.calls[-1].user) == (True, False)


def test_an_earlier_file_is_known_by_its_whole_name(crew, chat, share):
    share("data.txt")
    crew.tell(chat, "sum up A.TXT.", after=share("a.txt"))
    assert [f"CONTENT-{n}" in crew.model.calls[-1].user for n in (1, 2)] == [False, True]


def test_a_name_inside_a_longer_one_is_not_meant(crew, chat, share):
    share("报告.txt")
    crew.tell(chat, "总结年度报告.txt", after=share("年度报告.txt"))
    assert [f"CONTENT-{n}" in crew.model.calls[-1].user for n in (1, 2)] == [False, True]


def test_of_two_earlier_files_of_one_name_the_newest_is_given_and_the_other_opened_by_its_tag(crew, chat, share):
    share("a.txt")
    crew.model.queue("concierge", lambda call: Use("open_file", name=re.search(r"file: (.*)\]", call.user)[1]))
    crew.tell(chat, "sum up a.txt", after=share("a.txt"))
    call = crew.model.calls[-1]
    assert [re.findall("CONTENT-.", text) for text in (call.user, *call.outputs)] == [["CONTENT-2"], ["CONTENT-1"]]


@pytest.mark.parametrize("name", ["Contract-2026.txt", "contract"])
def test_a_bot_opens_one_of_many_earlier_files_by_name_and_nobody_is_asked(crew, chat, share, name):
    *_, last = [share(name) for name in ("a.txt", "Contract-2026.txt", "b.txt")]
    crew.model.queue("concierge", Use("open_file", name=name))
    said = crew.tell(chat, "what about liability?", after=last)
    assert ("CONTENT-2" in crew.model.calls[-1].outputs[0], chat.calls.count("download")) == (True, 1)
    assert chat.texts(said)[1:] == ["concierge answers: what about liability?"]


def test_a_bot_that_opens_an_earlier_image_is_shown_it(crew, chat):
    root = crew.tell(chat, "hello")
    crew.tell(chat, "our logo", "bob", after=root, mention=False, files=[Sent("logo.png", png(), "image/x-png")])
    crew.model.queue("concierge", *[Use("open_file", name="logo.png")] * 2)
    crew.tell(chat, "what colour was it?", after=root)
    call = crew.model.calls[-1]
    assert (call.media, "among your attachments" in call.outputs[0]) == ((png(),), True)


def test_a_file_of_another_conversation_is_not_found_by_its_name(crew, chat, share):
    share("a.txt")
    crew.model.queue("concierge", "fine", Use("open_file", name="a.txt"))
    crew.tell(chat, "sum up a.txt", after=crew.tell(chat, "look", files=[NOTES]))
    call = crew.model.calls[-1]
    assert ("CONTENT" in call.user + call.outputs[0], "newest files: notes.txt" in call.outputs[0]) == (False, True)
