"""A request counts against the caps whenever its provider may bill it, though no usage has come back."""

import json
import threading

import pytest

from tests.fakes.server import Response
from threadcrew.domain.usage import month_of

PRICES = {"input_price": 100, "output_price": 0}


@pytest.fixture
def charged(crew, slack):
    """What a request of about 5,000 tokens has cost."""

    def charged():
        crew.tell(slack, "@writer " + "word " * 3_000)
        return crew.store.usage.of_month(month_of(crew.clock()))

    return charged


def stream_of(*events):
    body = "".join(f"data: {json.dumps(each)}\n\n" for each in events) + "data: [DONE]\n\n"
    return Response(body.encode(), headers={"Content-Type": "text/event-stream"})


def chunk(delta, finish_reason=None):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    return {"id": "a", "object": "chat.completion.chunk", "created": 1, "model": "qwen3-32b", "choices": choices}


@pytest.mark.parametrize(
    "response",
    [
        None,
        Response({"error": {"message": "upstream timed out"}}, 504),
        stream_of(chunk({"role": "assistant"}), {"error": {"code": 502, "message": "upstream left"}}),
    ],
    ids=["a connection that drops", "a gateway that gives up", "an error inside a stream"],
)
def test_a_request_that_is_cut_off_is_charged_for_what_was_sent(server, use, charged, response):
    use(**PRICES)
    responses, respond = [response], server.respond
    server.respond = lambda request: responses.pop() if responses else respond(request)
    assert 0.5 < charged().dollars < 0.7


def test_a_model_that_is_given_up_on_for_its_silence_is_charged_too(server, use, charged):
    use(first_token_s=1, **PRICES)
    given_up = threading.Event()
    server.script.queue("writer", lambda _: given_up.wait(60) and "Too late.")
    spend = charged()
    given_up.set()
    assert spend.dollars > 0.5


def test_a_request_that_is_turned_away_costs_nothing(server, use, charged):
    use(**PRICES)
    server.script.reply = 429
    assert charged().dollars == 0


def test_an_answer_without_its_usage_is_charged_by_its_length(server, use, charged):
    use(**PRICES)
    server.respond = lambda _: stream_of(chunk({"role": "assistant", "content": "Fine."}, "stop"))
    assert 0.5 < charged().dollars < 0.7


def test_a_model_that_is_declared_free_meets_no_cap(crew, slack, use):
    use(input_price=0, output_price=0)
    crew.configure(limits={"monthly_tokens": 1})
    assert [slack.statuses(crew.tell(slack, "@writer hello"))[-1] for _ in range(2)] == ["done", "done"]
