"""Each provider's errors are known by their cause."""

import json
import threading
import time

import pytest

from tests.contract.asking import LOOK_UP, PROMPT, ask
from tests.fakes.models import Refuse, Use
from tests.fakes.server import Response
from threadcrew.agents.models.request import Cause
from threadcrew.agents.outputs import Verdict
from threadcrew.delivery.phrasebook import say


@pytest.mark.parametrize("status", [429, 500, 502, 503, 529])
def test_a_passing_failure_gives_its_reason_and_no_sdk_retries_it(server, api, status):
    server.script.reply = Refuse(status, retry_after=7)
    failure = ask(server, api).failure
    assert (failure.cause, failure.retry_after_s, len(server.requests)) == (Cause.UNAVAILABLE, 7, 1)
    assert f"status {status} (scripted failure)" in say(failure.reason, "en")


@pytest.mark.parametrize(
    ("status", "cause"), [(401, Cause.BAD_KEY), (403, Cause.BAD_KEY), (404, Cause.UNKNOWN_MODEL), (400, Cause.OTHER)]
)
def test_a_refusal_is_known_by_its_status(server, api, status, cause):
    server.script.reply = status
    assert ask(server, api).failure.cause is cause


@pytest.mark.parametrize(
    ("status", "words", "cause"),
    [
        (400, "This model's maximum context length is 4096 tokens.", Cause.TOO_LONG),
        (400, "The input token count (9) exceeds the maximum number of tokens allowed (8).", Cause.TOO_LONG),
        (429, "Too many tokens this minute.", Cause.UNAVAILABLE),
        (400, "API key not valid. Please pass a valid API key.", Cause.BAD_KEY),
        (400, "acme/big is not a valid model ID", Cause.UNKNOWN_MODEL),
        (400, "Model Not Exist", Cause.UNKNOWN_MODEL),
        (400, "This model does not support this tool_choice", Cause.CANNOT_FORCE),
        (404, "No endpoints found that support tool use", Cause.OTHER),
        (500, "tools param requires --jinja flag", Cause.OTHER),
        (500, "image input is not supported", Cause.OTHER),
        (500, "this model is missing data required for image input", Cause.OTHER),
        (404, "Invalid URL (POST /v1/responses)", Cause.UNKNOWN_MODEL),
        (402, "Insufficient Balance", Cause.UNPAID),
    ],
)
def test_a_refusal_is_known_by_the_servers_words(server, status, words, cause):
    server.script.reply = Refuse(status, words)
    assert ask(server, "openai").failure.cause is cause


def test_a_request_past_the_context_is_known_as_such(server, api):
    server.context_chars = 10
    assert ask(server, api).failure.cause is Cause.TOO_LONG


def test_a_current_openai_model_behind_the_older_api_is_known_as_such(server):
    failure = ask(server, "openai", name="gpt-6-luna", prompt=PROMPT._replace(tools=(LOOK_UP,))).failure
    assert failure.cause is Cause.WRONG_API


def test_a_server_that_hangs_up_is_unavailable(server, api):
    server.respond = lambda request: None
    assert ask(server, api).failure.cause is Cause.UNAVAILABLE


@pytest.mark.parametrize("body", [{"choices": [{"message": {"content": "Six."}}]}, b"<html>Welcome</html>"])
@pytest.mark.parametrize("api", ["openai", "responses", "anthropic"])
def test_a_server_that_does_not_stream_is_told_apart_from_an_outage(server, api, body):
    server.respond = lambda _: Response(body)
    assert ask(server, api).failure.cause is Cause.NO_STREAM


@pytest.mark.parametrize("events", [0, 1, 2])
def test_a_stream_that_breaks_off_is_no_answer(server, api, events):
    server.events = events
    assert ask(server, api).failure.cause is Cause.UNAVAILABLE


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        ({"code": 502, "message": "upstream left"}, Cause.UNAVAILABLE),
        ({"message": "The model is loaded with a context length of only 4096 tokens."}, Cause.TOO_LONG),
        ({"code": "data_inspection_failed", "message": "The output may be inappropriate."}, Cause.OTHER),
    ],
)
def test_an_error_inside_a_stream_is_known_by_its_cause_too(server, error, cause):
    stream = f"data: {json.dumps({'error': error})}\n\ndata: [DONE]\n\n".encode()
    server.respond = lambda _: Response(stream, headers={"Content-Type": "text/event-stream"})
    assert ask(server, "openai").failure.cause is cause


def test_a_model_that_reasons_in_silence_has_begun(server):
    def slowly(request):
        events = respond(request).body.splitlines(keepends=True)
        begun = next(n for n, line in enumerate(events) if b"output_item.done" in line)
        yield b"".join(events[:begun])
        time.sleep(1.5)  # past the limit
        yield b"".join(events[begun:])

    respond, server.script.reply = server.respond, Use(LOOK_UP.name)
    server.respond = lambda request: Response(slowly(request), headers={"Content-Type": "text/event-stream"})
    reply = ask(server, "responses", name="gpt-6-luna", prompt=PROMPT._replace(tools=(LOOK_UP,)), first_token_s=1)
    assert (reply.failure, reply.tool) == (None, LOOK_UP.name)


def test_a_bedrock_model_that_cannot_be_forced_while_it_reasons_is_known_as_such(server):
    keys, prompt = {"name": "openai.gpt-oss-120b-1:0", "reasoning_effort": "low"}, PROMPT._replace(output=Verdict)
    assert ask(server, "bedrock", prompt=prompt, **keys).failure.cause is Cause.CANNOT_FORCE
    assert not ask(server, "bedrock", prompt=prompt._replace(forces_output=False), **keys).failure


def test_no_first_token_in_time_is_unavailable(server, api):
    given_up = threading.Event()
    server.script.reply = lambda _: given_up.wait(60) and "Too late."
    failure = ask(server, api, first_token_s=1).failure
    given_up.set()
    assert (failure.cause, say(failure.reason, "en")) == (Cause.UNAVAILABLE, "the model sent nothing for 1 s")


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize(
    ("api", "limit"),
    [
        *(
            (api, "agents.models.providers.LARGEST_COMPLETION")
            for api in ("openai", "responses", "anthropic", "bedrock")
        ),
        *((api, "agents.tools.clients.http.MAX_BYTES") for api in ("openai", "responses", "anthropic")),
    ],
)
def test_a_response_past_its_limit_is_a_failure_that_says_so(server, api, streaming, limit, monkeypatch):
    monkeypatch.setattr(f"threadcrew.{limit}", 5_000)
    server.respond = lambda request: Response(b"x" * 5_001, headers={"Content-Type": "text/event-stream"})
    failure = ask(server, api, streaming=streaming).failure
    assert ("larger than 5,000 bytes" in say(failure.reason, "en"), failure.cause) == (True, Cause.OTHER)


@pytest.mark.parametrize("api", ["openai", "responses", "anthropic"])
def test_a_key_that_the_provider_echoes_is_redacted(server, api):
    failure = ask(server, api, key="a-wrong-key-of-some-length").failure
    assert "status 401" in say(failure.reason, "en")
    assert "a-wrong-key" not in repr(failure)
