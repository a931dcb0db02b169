"""A host shortens older material when its model's context is full."""

import pytest

from tests.behaviour.host.runtimes.replies.scripted import ANSWER, FULL_IN_STREAM, SHORTENED, stream
from tests.behaviour.host.runtimes.test_model_servers import long_thread
from tests.fakes.chat import Sent
from tests.fakes.files import png
from tests.fakes.server import Response


@pytest.fixture
def context_of(server):
    def context_of(chars):
        respond = server.respond
        full = Response({"error": {"message": "the request exceeds the available context size"}}, 400)
        server.respond = lambda request: full if len(request.raw) > chars else respond(request)

    return context_of


def test_older_material_is_shortened_to_fit_the_context(slack, server, answer, context_of):
    context_of(6_000)
    first = slack.say(f"BEGINNING {'word ' * 700}", "bob", mention=False)
    slack.say(f"{'word ' * 700} END", "bob", first, mention=False)
    assert answer(stream(ANSWER), after=first) == f"{ANSWER}\n\n{SHORTENED}"
    sent = server.requests[0]["messages"][-1]["content"]
    assert all(words in sent for words in ("BEGINNING", "END", "were left out", "<request>\nwhen?\n</request>"))


def test_earlier_turns_give_way_to_a_shortened_history(slack, server, answer, context_of):
    first = slack.say("THE-FACT", "bob", mention=False)
    answer(stream("word " * 1_000), after=first)
    context_of(4_000)
    assert answer(stream(ANSWER), after=first) == f"{ANSWER}\n\n{SHORTENED}"
    assert [message["role"] for message in server.requests[0]["messages"]] == ["system", "user"]
    sent = server.requests[0]["messages"][1]["content"]
    assert all(words in sent for words in ("THE-FACT", "word word", "were left out"))


def test_an_image_stays_while_older_material_can_give_way(crew, slack, program, server, context_of):
    context_of(7_000)
    server.replies, first = [stream(ANSWER)], slack.say("word " * 700, "bob", mention=False)
    slack.say("word " * 700, "bob", first, mention=False)
    photo = Sent("photo.png", png(), "image/png")
    said = crew.tell(slack, "@coder what is this?", after=first, files=[photo])
    program.run()
    assert slack.texts(said)[-1] == f"{ANSWER}\n\n{SHORTENED}"
    assert [part["type"] for part in server.requests[0]["messages"][-1]["content"]] == ["text", "image_url"]


def test_more_of_the_history_is_shortened_and_not_asked_for_again(slack, server, answer, context_of):
    context_of(62_000)
    first = slack.say("hello", "bob", mention=False)
    for n in range(70):
        slack.say(f"LINE-{n} {'word ' * 200}", "bob", first, mention=False)
    call = stream({"tool_calls": [{"id": "a", "function": {"name": "read_history"}}]}, finish="tool_calls")
    text = answer(call, stream(ANSWER), after=first)
    assert (text.startswith(f"{ANSWER}\n\n{SHORTENED}"), len(server.requests)) == (True, 2)
    assert "were left out" in server.requests[1]["messages"][-1]["content"]


def test_a_full_context_may_be_reported_inside_the_stream(slack, answer):
    first = slack.say("word " * 700, "bob", mention=False)
    assert answer(FULL_IN_STREAM, stream(ANSWER), after=first) == f"{ANSWER}\n\n{SHORTENED}"


def test_openclaw_may_have_acted_before_its_context_was_full(slack, server, openclaw, answer):
    text = answer(FULL_IN_STREAM, stream(ANSWER), after=long_thread(slack))
    assert ("paused" in text, len(server.requests)) == (True, 1)


def test_a_request_that_cannot_be_made_to_fit_pauses_with_the_servers_words(answer, context_of):
    context_of(100)
    text = answer(stream(ANSWER))
    assert ("paused" in text, "context size" in text) == (True, True)
