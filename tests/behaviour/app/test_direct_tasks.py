"""A plain answer has no execution, until it turns out to be slow, to fail or to have more steps."""

import asyncio
from itertools import cycle, islice

import pytest

from tests.behaviour.app.test_recovery import Killed, die
from tests.fakes.models import Use
from threadcrew.app import deliver
from threadcrew.app.model_worker import Worker
from threadcrew.domain.task.effects import Advance, Dispatch, FlushOutbox, Start, StartInWorker, Wake
from threadcrew.domain.task.task import State


@pytest.fixture
def acted(crew, monkeypatch):
    """The kinds of the signals that have been acted on, but for flushes."""
    kinds, act_on = [], crew.act_on

    def noting(signal):
        kinds.extend({type(signal)} - {FlushOutbox})
        act_on(signal)

    monkeypatch.setattr(crew, "act_on", noting)
    return kinds


@pytest.mark.parametrize("chat", ["slack", "telegram"], indirect=True)
def test_a_plain_answer_takes_two_signals_and_four_writes_of_its_task(crew, chat, acted):
    said = crew.tell(chat, "hello")
    assert (acted, chat.texts(said)) == ([StartInWorker, Advance], ["concierge answers: hello"])
    assert (crew.task(said).version, crew.timers, crew.unfinished()) == (4, {}, [])


def test_a_second_delivery_starts_no_execution_and_no_second_attempt(crew, slack, acted):
    said = slack.say("hello")
    for _ in range(2):
        crew.deliver(slack, said)
    crew.settle()
    assert (acted, len(crew.model.calls)) == ([StartInWorker, StartInWorker, Advance], 1)


def test_a_start_that_arrives_again_while_the_model_works_changes_nothing(crew, web, acted):
    said = crew.tell(web, "hello", hold=Start)
    (start,) = crew.signals

    def answer(_call):
        return asyncio.to_thread(lambda: crew.worker(crew).handle(start, lambda: 900) or "Once.")

    crew.model.queue("concierge", answer)
    crew.settle()
    assert (acted, web.texts(said)) == ([StartInWorker, Advance], ["Once."])


def test_a_chain_and_a_request_that_waits_for_its_turn_have_an_execution_from_the_start(crew, slack):
    first = crew.tell(slack, "one", hold=Start)
    crew.tell(slack, "two", "bob", first, hold=Start)
    crew.tell(slack, "@writer @editor three", "carol", hold=Start)
    assert [type(signal) for signal in crew.signals] == [StartInWorker, Start, Start]


def test_a_task_with_more_to_do_gets_an_execution_at_once(crew, web, acted):
    crew.configure(limits={"retry_delay_s": 0})
    crew.model.queue("writer", "NO_REPLY", "The answer.")
    said = crew.tell(web, "@writer hello")
    assert (acted, web.texts(said)) == ([StartInWorker, Advance, Start, Dispatch, Wake], ["The answer."])


def test_a_slow_answer_gets_an_execution_in_time_for_its_reminder(crew, web):
    crew.configure(limits={"lease_s": 3, "reminders_s": [100]})
    said = crew.tell(web, "hello", hold=Start)

    async def think():
        crew.clock.now += 98
        while not crew.signals:
            await asyncio.sleep(0.01)
        await asyncio.to_thread(crew.wait, 3, sweeper=False)
        return "At last."

    crew.model.queue("concierge", lambda _call: asyncio.wait_for(think(), 5))
    crew.settle()
    story = [audit.event for audit in crew.store.audit.of_task(crew.task(said).id)]
    assert ("reminded" in story, web.texts(said)[-1], len(crew.model.calls)) == (True, "At last.", 1)


def test_a_worker_that_dies_is_replaced_once_its_lease_has_lapsed(crew, web):
    crew.model.queue("concierge", die)
    crew.deliver(web, said := web.say("hello"))
    with pytest.raises(Killed):
        crew.settle()
    crew.wait(92)
    assert web.texts(said) == ["concierge answers: hello"]


def test_a_task_that_may_not_be_dispatched_is_paused_by_an_execution(crew, web, acted):
    crew.configure(limits={"monthly_dollars": 1})
    crew.price = 2
    crew.tell(web, "one")
    acted.clear()
    said = crew.tell(web, "two")
    assert (acted[:3], crew.task(said).state, len(crew.model.calls)) == (
        [StartInWorker, Advance, Start],
        State.PAUSED,
        1,
    )


def test_a_command_in_a_result_is_carried_out_by_an_execution(crew, slack):
    crew.model.queue("concierge", Use("control", action="status"))
    said = crew.tell(slack, "how is it going?", hold=Advance)
    crew.act_on(crew.signals.pop())
    assert (crew.task(said).state, crew.signals) == (State.RUNNING, [Start(crew.task(said).id, 2)])
    crew.settle()
    assert (crew.task(said).state, len(crew.model.calls)) == (State.DONE, 1)


def test_an_advance_that_comes_again_leaves_the_execution_alone(crew, web):
    crew.model.queue("writer", "NO_REPLY")
    said = crew.tell(web, "@writer hello", hold=Advance)
    advance = crew.signals[-1]
    crew.settle()
    before = crew.task(said)
    crew.act_on(advance)
    assert (before.active, crew.task(said)) == (True, before)


def test_a_result_that_could_not_be_accepted_is_tried_again_without_the_sweeper(crew, web, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(deliver, "commit", lambda *_: 1 / 0)
        said = crew.tell(web, "hello")
    crew.wait(3, sweeper=False)
    assert web.texts(said) == ["concierge answers: hello"]


def test_an_answer_that_was_stored_before_a_stop_is_posted_once(crew, slack):
    said = crew.tell(slack, "hello", hold=Advance)
    crew.tell(slack, "stop", after=said, hold=Advance)
    crew.settle()
    assert (slack.texts(said).count("concierge answers: hello"), crew.unfinished()) == (1, [])


def test_an_advance_that_waits_behind_a_postponed_post_is_overtaken_by_the_sweeper(crew, slack):
    first = crew.tell(slack, "one", hold=Advance)
    crew.tell(slack, "two", "bob", first, hold=Advance)
    crew.wait(91, hold=Advance)
    answers = ["concierge answers: one", "concierge answers: two"]
    assert slack.texts(first) == answers
    crew.settle()
    assert (slack.texts(first), len(crew.model.calls)) == (answers, 2)


def test_a_queue_passes_its_turn_through_executions_so_that_lambda_sees_no_loop(crew, slack, acted):
    """Lambda stops a chain of about 16 invocations through Lambda and SQS, and does not follow an execution."""
    crew.configure(limits={"waiting_per_author": 20, "waiting_per_bot": 20})
    first = crew.tell(slack, "@writer first", hold=Start)
    for bot in islice(cycle(("editor", "writer")), 19):  # requests for the same bot would be one burst
        crew.tell(slack, f"@{bot} next", "bob", first, hold=Start)
    crew.settle()
    assert (acted.count(StartInWorker), acted.count(Advance), len(crew.model.calls)) == (1, 1, 20)


def test_a_model_function_that_never_starts_ends_in_a_pause_with_the_reason(crew, web, monkeypatch):
    monkeypatch.setattr(Worker, "handle", lambda *_: None)
    said = crew.tell(web, "hello")
    crew.wait(460)
    assert (crew.task(said).state, len(web.texts(said))) == (State.PAUSED, 1)
