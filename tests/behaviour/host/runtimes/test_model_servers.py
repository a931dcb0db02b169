"""Files and history for the runtimes that speak Chat Completions."""

import base64
import re

import pytest

from tests.fakes.agents_model import AgentsModel
from tests.fakes.chat import Sent
from tests.fakes.files import png, saved
from tests.fakes.models import BROKEN
from tests.fakes.providers.ollama import Ollama

FILES = [
    Sent("notes.txt", b"THE-NOTES"),
    Sent("photo.png", png(), "image/png"),
    saved("lease.pdf"),
    saved("voice.mp3"),
]


@pytest.fixture
def server(program):
    with AgentsModel() as server:
        program.bot = {"runtime": "openai", "base_url": f"{server.url}/v1", "model": "m"}
        yield server


def long_thread(slack):
    first = slack.say("hello", "bob", mention=False)
    for number in range(70):
        slack.say(f"LINE-{number} {'word ' * 180}", "bob", first, mention=False)
    return first


@pytest.mark.parametrize(
    ("bot", "refuses", "as_text", "unread"),
    [
        ({}, [], set(), {"voice.mp3"}),
        ({}, ["file"], {"lease.pdf"}, {"voice.mp3"}),
        ({}, ["file", "image_url"], {"lease.pdf"}, {"voice.mp3", "photo.png"}),
        ({"reads": ["text", "pdf"]}, [], set(), {"voice.mp3", "photo.png"}),
        ("openclaw", [], {"lease.pdf"}, {"voice.mp3"}),
    ],
)
def test_each_file_is_either_given_or_named_in_the_answer(crew, slack, program, server, bot, refuses, as_text, unread):
    openclaw = {"runtime": "openclaw", "acts_without_asking": True, "url": server.url, "token": "operator-token"}
    program.bot, server.refuses = openclaw if bot == "openclaw" else program.bot | bot, refuses
    said = crew.tell(slack, "@coder look", files=FILES)
    program.run()
    (answer,), sent = slack.texts(said), server.requests[-1].raw
    withheld = {file.name for file in FILES if file.content not in sent and base64.b64encode(file.content) not in sent}
    named = {file.name for file in FILES if file.name in answer}
    assert (answer.startswith("I have seen: look"), withheld, named) == (True, unread | as_text, unread)
    assert (b"lease ends" in sent) == bool(as_text)


def test_a_server_that_objects_to_everything_pauses_the_task_with_its_words(crew, slack, program, server):
    server.refuses = ["messages"]
    said = crew.tell(slack, "@coder look", files=FILES)
    program.run()
    assert ("not supported" in slack.texts(said)[0], len(server.requests)) == (True, 6)


def test_a_request_past_ollamas_context_is_shortened_with_a_note_and_the_server_drops_nothing(
    crew, slack, program, server
):
    server.ollama = Ollama(8_192)
    said = crew.tell(slack, "@coder sum up", "alice", long_thread(slack))
    program.run()
    assert len(server.requests[-1].raw) < server.ollama.context_length * 4
    assert (server.ollama.dropped, "shortened" in slack.texts(said)[-1]) == ([], True)


def test_a_request_that_cannot_fit_ollamas_context_pauses_with_the_remedy(crew, slack, program, server):
    server.ollama = Ollama()
    said = crew.tell(slack, f"@coder {'word ' * 4000}")
    program.run()
    assert (server.requests, "OLLAMA_CONTEXT_LENGTH" in slack.texts(said)[-1]) == ([], True)


def test_a_model_hands_in_a_file_by_writing_it(crew, slack, host):
    said = crew.tell(slack, "@coder write")
    host.finish('Here.\n<attach name="../a.csv">\n1,2\n</attach>')
    assert (slack.texts(said), slack.files) == (["Here."], [(said.place, "_a.csv", b"1,2\n")])


def test_the_history_tool_is_offered_when_there_is_more_and_brings_it(crew, slack, program, server):
    crew.tell(slack, "@coder history 5")
    program.run()
    assert "read_history" not in str(server.requests[-1].fields["tools"])
    crew.model.reply = BROKEN  # so that no summary changes what counts as seen
    said = crew.tell(slack, "@coder history 5", after=long_thread(slack))
    program.run()
    *_, request, _, result = (message["content"] for message in server.requests[-1].fields["messages"])
    shown, read = (set(re.findall(r"LINE-\d+", text)) for text in (request, result))
    assert (len(read), len(shown & read) <= 1, len(shown) > 40) == (5, True, True)
    assert slack.texts(said)[-1].startswith("I ran it.\n\n")


def test_a_model_that_only_ever_asks_for_history_pauses_the_task(crew, slack, program, server):
    server.is_stuck = True
    said = crew.tell(slack, "@coder history", after=long_thread(slack))
    program.run()
    assert ("kept calling tools" in slack.texts(said)[-1], len(server.requests)) == (True, 11)
    assert server.requests[1].fields["messages"][-1]["content"].count("LINE-") == 30


def test_a_server_without_tools_still_gets_the_files(crew, slack, program, server):
    server.refuses = ["tools"]
    said = crew.tell(slack, "@coder history 5", after=long_thread(slack), files=FILES[:3])
    program.run()
    assert slack.texts(said)[-1].startswith("I have seen: history 5\n\n")


@pytest.mark.parametrize("refuses", [[], ["image_url"]])
def test_an_earlier_image_that_a_model_opens_is_shown_to_it_or_named(crew, slack, program, server, refuses):
    server.refuses, root = refuses, crew.tell(slack, "hello")
    crew.tell(slack, "our logo", "bob", after=root, mention=False, files=[FILES[1]])
    crew.tell(slack, "@coder open photo", after=root)
    program.run()
    is_shown, answer = base64.b64encode(png()) in server.requests[-1].raw, slack.texts(root)[-1]
    assert (is_shown, answer.startswith("I ran it."), "photo.png" in answer) == (not refuses, True, bool(refuses))
