"""Chains, acceptance, and guarantee 3: never silent."""

import asyncio

import pytest

from tests.fakes.models import BROKEN
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch, Wake

CHAIN = "@researcher @writer @editor the report"
FAILURES = {
    "empty": (" \n", "answer was empty"),
    "protocol": ("<think>hm</think>NO_REPLY", "only its reasoning or other markup"),
    "provider": (BROKEN, "status 409 (scripted failure)"),
    "huge": ("x" * 200_001, "longer than 200,000 characters"),
}


def test_a_chain_runs_in_order_and_each_result_is_posted_with_its_label(crew, telegram):
    assert telegram.texts(crew.tell(telegram, CHAIN))[:3] == [
        "researcher · 1/3\n\nresearcher answers: the report",
        "writer · 2/3\n\nwriter answers: the report",
        "editor · 3/3\n\neditor answers: the report",
    ]


def test_each_step_receives_the_earlier_results_as_they_were_accepted(crew, chat):
    crew.model.queue("researcher", "<think>PRIVATE</think>Sales rose.")
    crew.tell(chat, CHAIN)
    first, _, last, _ = crew.model.calls
    assert "<earlier_results>" not in first.user
    assert '<result from="researcher">\nSales rose.\n</result>\n<result from="writer">\nwriter answers' in last.user
    assert "step 3 of 3" in last.system


def test_a_step_starts_only_when_the_one_before_is_accepted(crew, chat):
    said = crew.tell(chat, CHAIN, hold=Dispatch)
    crew.settle(Wake)
    assert crew.model.bots == ["researcher"]
    assert not chat.texts(said)


@pytest.mark.parametrize("failure", FAILURES)
def test_only_the_failed_step_is_retried(crew, web, failure):
    crew.model.queue("writer", FAILURES[failure][0])
    said = crew.tell(web, CHAIN)
    crew.wait(5)
    assert crew.model.bots == ["researcher", "writer", "writer", "editor", "report"]
    assert len(web.texts(said)) == 4


@pytest.mark.parametrize("failure", FAILURES)
def test_after_step_attempts_the_task_pauses_with_the_real_reason(crew, web, failure):
    reply, reason = FAILURES[failure]
    crew.model.queue("writer", *[reply] * 5)
    said = crew.tell(web, CHAIN)
    crew.wait(3600)
    assert crew.model.bots == ["researcher", "writer", "writer", "writer"]
    _, pause = web.texts(said)
    assert "is paused" in pause
    assert reason in pause
    assert web.statuses(said) == ["received", "failed"]


def test_each_step_has_its_own_attempts(crew, web):
    for bot in BOTS:
        crew.model.queue(bot, "", "")
    said = crew.tell(web, CHAIN)
    crew.wait(30)
    assert web.statuses(said) == ["received", "done"]


@pytest.mark.parametrize("reply", ["k", "0", "no " * 300 + "no"], ids=["short", "zero", "repetitive"])
def test_a_short_or_repetitive_answer_that_ended_normally_is_accepted(crew, web, reply):
    crew.model.reply = reply
    assert web.texts(crew.tell(web, "well?")) == [reply]


def test_a_paused_task_holds_no_turn_execution_or_due_time(crew, chat):
    crew.configure(limits={"step_attempts": 1})
    crew.model.queue("concierge", BROKEN)
    said = crew.tell(chat, "one")
    assert (crew.timers, crew.unfinished()) == ({}, [])
    crew.tell(chat, "two", after=said)
    assert chat.texts(said)[-1] == "concierge answers: two"


def test_a_bot_that_is_disabled_in_mid_chain_pauses_it_and_nobody_stands_in(crew, web):
    said = crew.tell(web, CHAIN, hold=Wake)
    crew.configure(bots=BOTS | {"writer": {"enabled": False}})
    crew.wait(10)
    assert crew.model.bots == ["researcher"]
    assert "cannot be used for this (@writer is disabled)" in web.texts(said)[-1]


def test_a_model_that_outlasts_lambda_is_given_up_on_in_time(crew, web):
    crew.configure(limits={"step_attempts": 1})
    crew.time_limit = 15.01

    async def never():
        crew.time_limit = 0
        await asyncio.Event().wait()

    crew.model.reply = lambda call: never()
    assert "did not answer in time" in web.texts(crew.tell(web, "hello"))[0]


def test_a_fault_of_our_own_is_reported_too(crew, web):
    crew.configure(limits={"step_attempts": 1})
    del crew.secrets["MODEL_KEYS"]
    assert "Threadcrew had an internal error (KeyError)" in web.texts(crew.tell(web, "hello"))[0]


def test_without_progress_three_reminders_come_and_then_a_pause(crew, web):
    crew.configure(limits={"lease_s": 3600})
    said = crew.tell(web, "hello", hold=Dispatch)
    for seconds, posts in ((479, 0), (3, 1), (240, 2), (240, 3), (235, 3), (5, 4)):
        crew.wait(seconds, hold=Dispatch)
        assert len(web.texts(said)) == posts
    assert [text.split(":")[0] for text in web.texts(said)[:3]] == ["Reminder 1/3", "Reminder 2/3", "Reminder 3/3"]
    assert "is paused: the model of concierge has not answered yet" in web.texts(said)[3]


def test_with_no_model_the_demo_answers_and_says_how_to_set_one(crew, web):
    crew.configure(models={})
    texts = web.texts(crew.tell(web, "@researcher @writer <think> what is this?"))
    for text in texts:
        assert "This is a demo answer" in text
        assert "models.default" in text
    assert len(texts) == 3
    assert not crew.model.calls
