"""A provider's passing trouble is waited out, and the answer comes by itself."""

from itertools import pairwise

import pytest

from tests.crews import BOTS, planned, question, will_plan
from tests.fakes.models import Refuse, Use, echo
from tests.simulation import MODEL


@pytest.fixture
def outage(crew):
    """Gives the times of all requests from now on, in seconds since the outage began."""

    def outage(seconds, refusal=503):
        began, times = crew.clock(), []

        def reply(call):
            times.append(crew.clock() - began)
            return refusal if times[-1] < seconds else echo(call)

        crew.model.reply = reply
        return times

    return outage


@pytest.mark.parametrize("status", [429, 500, 529])
def test_one_failure_is_retried_within_a_second_and_nobody_hears_of_it(crew, web, use, api, outage, status):
    use(api)
    times = outage(0.1, status)
    said = crew.tell(web, "hello")
    assert (web.texts(said), len(times), times[1] < 1) == (["concierge answers: hello"], 2, True)


def test_four_seconds_of_trouble_cost_nothing_but_a_few_seconds(crew, slack, outage):
    outage(4)
    said = crew.tell(slack, "hello")
    crew.wait(14)
    assert (slack.texts(said), slack.statuses(said)[-1]) == (["concierge answers: hello"], "done")


def test_after_five_minutes_the_answer_comes_and_the_thread_was_told_once_after_15_s(crew, chat, outage):
    times = outage(300)
    said = crew.tell(chat, "hello")
    crew.wait(14)
    assert chat.texts(said) == []
    crew.wait(3)
    (notice,) = chat.texts(said)
    assert ("status 503" in notice, "keeps trying" in notice) == (True, True)
    crew.wait(320)
    assert (chat.texts(said), chat.statuses(said)[-1]) == ([notice, "concierge answers: hello"], "done")
    gaps = [later - earlier for earlier, later in pairwise(times)]
    assert (gaps[0] < 1, gaps[1] < gaps[4], max(gaps) < 32, len(gaps) < 25) == (True, True, True, True)
    assert "keeps trying" not in crew.model.calls[-1].user


def test_tasks_that_fail_together_do_not_retry_together(crew, slack, outage):
    outage(300)
    tasks = [crew.tell(slack, f"question {n}") for n in range(3)]
    crew.wait(100)
    assert len({round(crew.task(said).retry_at) for said in tasks}) == 3


@pytest.mark.parametrize("seconds", [30, 600])
def test_retry_after_is_waited_for_with_no_function_running(crew, web, use, api, outage, seconds):
    use(api)
    times = outage(seconds, Refuse(429, retry_after=seconds))
    said = crew.tell(web, "hello")
    assert (crew.task(said).attempt, crew.signals) == (None, [])
    crew.wait(seconds + 2)
    assert (web.texts(said)[-1], len(times)) == ("concierge answers: hello", 2)


@pytest.mark.parametrize("refusal", [503, Refuse(429, retry_after=7200)], ids=["failing", "told to wait for hours"])
def test_it_keeps_trying_through_the_reminders_and_then_pauses_with_the_reason(crew, slack, outage, refusal):
    outage(1300, refusal)
    said = crew.tell(slack, "hello")
    crew.wait(1310)
    told, *reminders, paused = slack.texts(said)
    assert ([f"{n}/3" in text for n, text in enumerate(reminders, 1)], "is paused" in paused) == ([True] * 3, True)
    assert all("the model's provider answered" in text for text in (told, *reminders, paused))
    crew.tell(slack, "continue", after=said)
    assert slack.texts(said)[-1] == "concierge answers: hello"


def test_the_sweeper_takes_over_a_wait_whose_execution_is_lost(crew, slack, outage):
    outage(100)
    said = crew.tell(slack, "hello")
    crew.lose_everything_but_the_table()
    crew.wait(200)
    assert slack.texts(said)[-1] == "concierge answers: hello"


def test_stop_ends_the_retries(crew, slack, outage):
    times = outage(300)
    said = crew.tell(slack, "hello")
    crew.tell(slack, "stop", after=said)
    crew.wait(400)
    assert (crew.task(said).state, len(times), len(slack.texts(said))) == ("stopped", 2, 1)


def test_the_planner_and_the_report_wait_too(crew, slack):
    crew.configure(bots=BOTS)
    will_plan(crew.model, *[529] * 5, planned("researcher", "writer"))
    crew.model.queue("report", *[529] * 5)
    said = crew.tell(slack, "the report")
    crew.wait(60)
    crew.press(slack, question(slack, said), "Run")
    crew.wait(60)
    assert "THE-RESULT" in slack.texts(said)[-1]


def test_a_step_that_has_acted_goes_on_from_its_transcript(crew, slack, use, api, server, grant, tracker):
    use(api)
    grant("tracker")
    crew.model.queue("researcher", Use("tracker__close_incident", number=7), *[503] * 6, "Closed.")
    said = crew.tell(slack, "@researcher tidy up")
    crew.press(slack, question(slack, said), "Approve")
    crew.wait(100)
    assert (slack.texts(said)[-1], tracker.closed, server.refusals) == ("Closed.", [7], [])
    assert len(crew.model.calls[-1].outputs) == 1


@pytest.fixture
def with_a_fallback(crew, use, server):
    """The default model is at Anthropic and is down, and its fallback is at OpenAI."""
    down = use("anthropic") | {"fallback": "spare"}
    crew.configure(models={"default": down, "spare": server.config("responses") | {"fallback": "default"}})
    respond = server.respond
    server.respond = lambda request: (
        respond(request) if "responses" in request.path else server.requests.append(request)
    )


@pytest.mark.usefixtures("with_a_fallback")
def test_the_fallback_answers_at_once_and_keeps_the_step(crew, web, server):
    crew.model.queue("writer", Use("remember", text="Likes tea.", about="author"), "Noted.")
    assert web.texts(crew.tell(web, "@writer I like tea"))[0].startswith("Noted.")
    assert [request.path for request in server.requests] == ["/v1/messages", "/v1/responses", "/v1/responses"]


@pytest.mark.usefixtures("with_a_fallback")
def test_when_the_fallback_fails_too_both_are_tried_until_one_answers(crew, web):
    crew.model.queue("concierge", 401, 401, 503, 503)
    said = crew.tell(web, "hello")
    crew.wait(14)
    assert web.texts(said) == ["concierge answers: hello"]


def test_no_fallback_is_used_for_a_request_that_is_at_fault(crew, web):
    crew.configure(models={"default": MODEL | {"fallback": "spare"}, "spare": MODEL}, limits={"step_attempts": 1})
    crew.model.queue("concierge", 400)
    assert (crew.task(crew.tell(web, "hello")).state, len(crew.model.calls)) == ("paused", 1)


def test_a_step_whose_second_request_keeps_failing_backs_off_and_tells_the_thread(crew, slack):
    will_plan(
        crew.model,
        *[lambda call: 429 if "<cards>" in call.user else Use("planned", kind="need_cards", cards=["writer"])] * 200,
    )
    said = crew.tell(slack, "the report")
    crew.wait(300)
    assert (crew.task(said).attempts < 25, ["keeps trying" in text for text in slack.texts(said)]) == (True, [True])


@pytest.mark.parametrize("refusal", [Refuse(429, retry_after=3600), Refuse(402, "Insufficient Balance")])
def test_one_failure_of_the_fallback_is_waited_out_however_long_the_model_itself_is_away(
    crew, web, use, server, refusal
):
    crew.configure(models={"default": use() | {"fallback": "spare"}, "spare": server.config("responses")})
    crew.model.queue("concierge", refusal, 503, refusal)
    assert web.texts(crew.tell(web, "hello")) == ["concierge answers: hello"]
