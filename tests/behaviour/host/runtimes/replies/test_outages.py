"""A host waits out the trouble of its model server."""

import json
import threading
from email.utils import formatdate

import pytest

from tests.behaviour.host.runtimes.replies.scripted import (
    ANSWER,
    failure,
    previews,
    stream,
)


@pytest.mark.parametrize(
    "trouble",
    [
        failure(429),
        failure(500),
        failure(529),
        failure(503, **{"Retry-After": "soon"}),
        None,
        stream("HALF an ", finish=None, last=None),
        stream("HALF an ", finish=None, last=json.dumps({"error": {"code": 502, "message": "upstream left"}})),
    ],
)
def test_trouble_that_may_pass_is_tried_again_within_a_second(program, answer, waits, reports, trouble):
    program.bot["opens_think"] = False
    assert (answer(trouble, stream(ANSWER)), 0 < sum(waits) <= 1) == (ANSWER, True)
    assert previews(reports)[-1] == "The ferry leaves at"


@pytest.mark.parametrize(
    "trouble", [failure(401), failure(404), failure(429, **{"Retry-After": 86_400}), stream(finish="content_filter")]
)
def test_other_trouble_pauses_the_task_at_once(server, answer, trouble):
    assert ("paused" in answer(trouble, stream(ANSWER)), len(server.requests)) == (True, 1)


@pytest.mark.parametrize("retry_after", [40, formatdate(1_800_000_040, usegmt=True)])
def test_retry_after_is_waited_for(answer, waits, retry_after):
    assert (answer(failure(429, **{"Retry-After": retry_after}), stream(ANSWER)), waits) == (ANSWER, [15, 25])


def test_after_a_long_outage_the_answer_comes_by_itself(answer, waits, reports):
    assert (answer(*[failure(503)] * 25, stream(ANSWER)), sum(waits) > 300) == (ANSWER, True)
    (outage,) = {progress for progress in reports if progress.is_in_outage}
    assert ("THE-TROUBLE" in outage.doing, reports[-1].doing) == (True, "")


def test_an_outage_without_an_end_pauses_the_task_with_the_servers_words(answer, waits):
    assert ("THE-TROUBLE" in answer(failure(503)), 960 < sum(waits) < 1200) == (True, True)


def test_the_thread_is_told_of_an_outage_once(crew, slack, host):
    crew.tell(slack, "@coder when?")
    crew.wait(15)
    host.progress(doing="status 503", is_in_outage=True)
    crew.wait(200)
    assert len(slack.showing("is not available (status 503)")) == 1


def test_a_server_that_sends_no_first_token_is_asked_again(program, server, answer):
    program.bot["first_token_s"], released, respond = 1, threading.Event(), server.respond

    def silent_at_first(request):
        response = respond(request)
        return response if len(server.requests) > 1 or released.wait(30) else None

    server.respond = silent_at_first
    text = answer(stream("LATE"), stream(ANSWER))
    released.set()
    assert (text, len(server.requests)) == (ANSWER, 2)
