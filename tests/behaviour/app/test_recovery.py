"""Guarantee 4: executions, queue messages and invocations may vanish or arrive twice."""

import asyncio

import pytest

from threadcrew.app import execution
from threadcrew.app.sweeper import sweep
from threadcrew.domain.task import lifecycle
from threadcrew.domain.task.attempt_results import Result
from threadcrew.domain.task.effects import Advance, Dispatch, FlushOutbox, Start, Wake
from threadcrew.tasks.commits import transition

CHAIN = "@researcher @writer @editor the report"


class Killed(BaseException):
    pass


def die(_call):
    raise Killed


@pytest.mark.parametrize("lost", [Start, Dispatch, Advance, Wake, FlushOutbox], ids=lambda kind: kind.__name__)
def test_the_sweeper_makes_up_for_a_lost_signal(crew, chat, lost):
    said = crew.tell(chat, "hello", hold=Start)
    if lost in (Dispatch, Wake):  # only a task with an execution has these
        crew.signals[:] = [Start(crew.task(said).id, 1)]
    crew.settle(hold=(Advance, Wake) if lost is Advance else lost)  # in Discord, history is fetched first
    crew.signals.clear()
    crew.wait(200, sweeper=False)
    assert not chat.posts
    crew.wait(65)
    assert chat.texts(said) == ["concierge answers: hello"]
    assert len(crew.model.calls) == 1


def test_every_signal_may_arrive_twice(crew, chat):
    said = chat.say(CHAIN)
    crew.deliver(chat, said)
    while crew.signals:
        signal = crew.signals.pop(0)
        crew.act_on(signal)
        crew.act_on(signal)
    assert crew.model.bots == ["researcher", "writer", "editor", "report"]
    assert len(chat.texts(said)) == 4


def test_an_invocation_that_arrives_twice_at_once_calls_the_model_once(crew, web):
    said = crew.tell(web, "hello", hold=Dispatch)
    claims = [transition(crew.deployment, crew.task(said).id, lambda t, at: lifecycle.claim(t, 1, at.now, at.limits))]
    crew.settle()
    assert claims[0].attempt.claimed
    assert not crew.model.calls


@pytest.mark.parametrize("down_for", [0, 24 * 3600], ids=["a moment", "a day"])
def test_after_a_restart_in_mid_chain_it_finishes_and_no_finished_step_runs_again(crew, chat, down_for):
    crew.model.queue("writer", die)
    said = chat.say(CHAIN)
    crew.deliver(chat, said)
    with pytest.raises(Killed):
        crew.settle()
    crew.lose_everything_but_the_table()
    crew.clock.now += down_for
    crew.wait(120)
    assert crew.model.bots == ["researcher", "writer", "writer", "editor", "report"]
    assert len(chat.texts(said)) == 4
    assert chat.statuses(said)[-1] == "done"


def test_requests_that_waited_through_a_restart_are_answered_in_order(crew, chat):
    root = crew.tell(chat, "one", hold=Dispatch)
    crew.tell(chat, "@writer two", after=root, hold=Dispatch)
    crew.lose_everything_but_the_table()
    crew.wait(240)
    assert chat.texts(root) == ["concierge answers: one", "writer answers: two"]


def test_a_worker_that_keeps_dying_ends_in_a_pause(crew, web):
    crew.model.reply = die
    said = crew.tell(web, "hello", hold=Dispatch)
    for _ in range(3):
        with pytest.raises(Killed):
            crew.wait(120)
    crew.wait(120)
    assert "the step was interrupted" in web.texts(said)[0]


def test_a_slow_worker_keeps_its_attempt_by_renewing_its_lease(crew, web):
    crew.configure(limits={"lease_s": 3})
    said = web.say("hello")

    async def think():
        for _ in range(2):
            lease = crew.task(said).attempt.lease_until
            crew.clock.now += 2
            while crew.task(said).attempt.lease_until == lease:
                await asyncio.sleep(0.01)
        sweep(crew.deployment, lambda: 55)
        return "at last"

    crew.model.queue("concierge", lambda call: asyncio.wait_for(think(), 10))
    crew.deliver(web, said)
    crew.settle()
    assert web.texts(said) == ["at last"]


def test_a_stale_workers_result_is_refused_by_its_attempt_number(crew, web):
    said = crew.tell(web, "hello", hold=Dispatch)
    crew.signals.clear()
    crew.wait(130, hold=Dispatch)
    assert crew.signals == [Dispatch(crew.task(said).id, 2)]
    transition(crew.deployment, crew.task(said).id, lambda task, at: lifecycle.finish(task, 1, Result("stale"), at.now))
    crew.settle()
    assert web.texts(said) == ["concierge answers: hello"]


def test_a_stale_run_changes_nothing_and_exits(crew, web):
    said = crew.tell(web, "hello", hold=Start)
    crew.signals.clear()
    crew.wait(100, hold=Start)
    before = crew.task(said)
    assert execution.advance(crew.deployment, before.id, 1).move == "stale"
    execution.wait(crew.deployment, before.id, 1, "stale token")
    assert crew.task(said) == before
    assert crew.signals[-1] == Wake("stale token")


def test_an_answer_that_turns_out_not_to_be_the_last_word_goes_on_in_a_new_execution_at_once(crew, web):
    crew.configure(limits={"retry_delay_s": 0})
    crew.model.queue("writer", "NO_REPLY", "The answer.")
    said = crew.tell(web, "@writer hello")
    assert (web.statuses(said)[-1], crew.task(said).run, len(crew.model.calls)) == ("done", 2, 2)
    assert crew.timers == {}


def test_an_index_hit_is_only_a_hint(crew, web, monkeypatch):
    said = crew.tell(web, "hello", hold=Dispatch)
    before, overdue = crew.task(said), crew.table.overdue
    monkeypatch.setattr(crew.table, "overdue", lambda now: overdue(now + 3600))
    sweep(crew.deployment, lambda: 55)
    assert crew.task(said) == before


def test_a_finished_task_leaves_nothing_due(crew, chat):
    crew.tell(chat, CHAIN)
    assert crew.unfinished() == []


def test_a_state_change_its_audit_event_and_its_posts_are_one_transaction(crew, web):
    said = crew.tell(web, "hello", hold=Advance)
    transactions = []
    crew.table.after_write = transactions.append
    crew.settle(hold=FlushOutbox)
    (writes,) = transactions
    assert {"STATE", "AUDIT", "POST"} <= {write.key.sort.split("#")[0] for write in writes}
    crew.settle()
    story = [audit.event for audit in crew.store.audit.of_task(crew.task(said).id)]
    assert story == ["received", "started", "dispatched", "returned", "charged", "accepted", "delivered"]


def test_no_item_is_written_for_two_conversations(crew, chat):
    written = []
    for _ in range(2):
        keys = set()
        crew.table.after_write = lambda writes, keys=keys: keys.update(write.key for write in writes)
        root = crew.tell(chat, "@writer one", hold=Dispatch)
        crew.tell(chat, "@writer two", after=root)
        written.append(keys)
    assert not written[0] & written[1]
