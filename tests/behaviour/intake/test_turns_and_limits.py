from tests.fakes.models import BROKEN
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch, Start


def test_a_conversation_takes_one_turn_at_a_time_in_the_platforms_order(crew, chat):
    root = crew.tell(chat, "one", hold=Dispatch)
    two, three = chat.say("two", after=root), chat.say("@concierge three", "bob", root)
    for late_first in (three, two):
        crew.deliver(chat, late_first)
    crew.settle(hold=Dispatch)
    assert len(crew.signals) == 1
    crew.settle()
    assert chat.texts(root) == [f"concierge answers: {word}" for word in ("one", "two", "three")]
    assert "concierge answers: one" in crew.model.calls[1].user
    assert "three" not in crew.model.calls[1].user


def test_a_turn_that_comes_before_its_execution_waits_is_not_missed(crew, chat):
    root = crew.tell(chat, "one", hold=Dispatch)
    crew.tell(chat, "two", after=root, hold=Start)
    crew.settle()
    assert len(chat.texts(root)) == 2


def test_conversations_do_not_wait_for_each_other(crew, chat):
    said = [crew.tell(chat, word, hold=Dispatch) for word in ("apricots", "barges", "comets")]
    assert len(crew.signals) == 3
    crew.signals.reverse()
    crew.settle()
    assert [chat.texts(each) for each in said] == [
        [f"concierge answers: {w}"] for w in ("apricots", "barges", "comets")
    ]


def test_people_can_keep_talking_while_a_chain_runs(crew, chat):
    root = crew.tell(chat, "@researcher @writer a report", hold=Dispatch)
    chain = crew.signals.pop()
    crew.tell(chat, "@concierge what time is it?", after=root)
    assert chat.texts(root) == ["concierge answers: what time is it?"]
    crew.send(chain)
    crew.settle()
    assert crew.model.bots == ["concierge", "researcher", "writer", "report"]


def test_past_waiting_per_author_the_author_is_told_which_limit(crew, chat):
    root = crew.tell(chat, "running", hold=Dispatch)
    *_, third = (crew.tell(chat, f"@{bot} waiting {n}", after=root, hold=Dispatch) for n, bot in enumerate(BOTS))
    crew.tell(chat, "from another author", "bob", root, hold=Dispatch)
    (refusal,) = chat.texts(root)
    assert "waiting_per_author" in refusal
    assert chat.statuses(third) == ["failed"]
    crew.settle()
    assert [call.request for call in crew.model.calls] == ["running", "waiting 0", "waiting 1", "from another author"]


def test_waiting_per_bot_counts_across_conversations(crew, chat):
    crew.configure(limits={"waiting_per_bot": 1})
    first, second = (crew.tell(chat, "@writer running", hold=Dispatch) for _ in range(2))
    crew.tell(chat, "@writer waiting", "bob", first, hold=Dispatch)
    refused = crew.tell(chat, "@writer one too many", "carol", second, hold=Dispatch)
    other_bot = crew.tell(chat, "@editor waiting", "carol", second, hold=Dispatch)
    assert "waiting_per_bot" in chat.texts(refused)[0]
    assert (chat.statuses(refused), chat.statuses(other_bot)) == (["failed"], ["received"])


def test_running_paused_and_answered_tasks_do_not_count_as_waiting(crew, chat):
    crew.configure(limits={"waiting_per_author": 1, "waiting_per_bot": 1, "step_attempts": 1})
    crew.model.queue("concierge", BROKEN)
    root = crew.tell(chat, "paused")
    for _ in range(2):
        crew.tell(chat, "running elsewhere", hold=Dispatch)
        crew.tell(chat, "running", after=root, hold=Dispatch)
        assert chat.statuses(crew.tell(chat, "waiting", after=root)) == ["received", "done"]


def test_the_waiting_limits_never_refuse_a_command(crew, chat):
    crew.configure(limits={"waiting_per_author": 1, "waiting_per_bot": 1})
    root = crew.tell(chat, "running", hold=Dispatch)
    crew.tell(chat, "waiting", after=root, hold=Dispatch)
    for command in ("status", "continue", "stop"):
        assert chat.statuses(crew.tell(chat, command, after=root, hold=Dispatch)) == ["done"]


def test_past_the_rate_limit_the_author_is_told_and_a_minute_later_served(crew, chat):
    crew.configure(limits={"requests_per_author_per_minute": 2})
    *_, third = (crew.tell(chat, f"question {n}") for n in range(3))
    assert "requests_per_author_per_minute" in chat.texts(third)[0]
    assert chat.statuses(third) == ["failed"]
    assert chat.statuses(crew.tell(chat, "another author", "bob"))[-1] == "done"
    crew.wait(60)
    assert chat.statuses(crew.tell(chat, "later"))[-1] == "done"


def test_redeliveries_do_not_use_up_the_rate(crew, chat):
    crew.configure(limits={"requests_per_author_per_minute": 2})
    said = crew.tell(chat, "one")
    for _ in range(3):
        crew.deliver(chat, said)
    assert chat.statuses(crew.tell(chat, "two"))[-1] == "done"


def test_whoever_is_past_the_rate_limit_can_still_stop(crew, chat):
    crew.configure(limits={"requests_per_author_per_minute": 1})
    said = crew.tell(chat, "a mistake", hold=Dispatch)
    crew.tell(chat, "stop", after=said)
    assert chat.statuses(said) == ["received", "stopped"]


def test_a_task_gets_its_turn_even_if_a_read_saw_only_half_of_its_transaction(crew, slack, monkeypatch):
    first = crew.tell(slack, "one", hold=Dispatch)
    second = crew.tell(slack, "two", after=first, hold=Dispatch)
    unseen, get = [crew.task(second).id], crew.table.get
    monkeypatch.setattr(
        crew.table, "get", lambda key: unseen.clear() if unseen and unseen[0] in key.partition else get(key)
    )
    crew.settle()
    assert (unseen, len(slack.texts(first))) == ([], 2)
