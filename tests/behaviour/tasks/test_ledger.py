import pytest

from tests.fakes.chat import Place
from threadcrew.domain.task.effects import Dispatch
from threadcrew.domain.usage import Spend, month_of


def usage(crew):
    return {(line.bot, line.person): line.spend for line in crew.store.usage.lines(month_of(crew.clock()))}


def warnings(*chats):
    return [(post.place, "80%" in post.text) for chat in chats for post in chat.showing("Models have cost")]


def test_tokens_and_dollars_are_counted_by_bot_and_person(crew, slack):
    crew.price = 0.25
    for author in ("alice", "alice", "bob"):
        crew.deliver(slack, crew.tell(slack, "@writer hello", author))
    assert usage(crew) == {
        ("writer", "slack:U0ALICE"): Spend(2, 240, 500_000),
        ("writer", "slack:U0BOB"): Spend(1, 120, 250_000),
    }


def test_an_answer_that_comes_after_a_stop_is_still_paid_for(crew, slack):
    crew.price, said = 1, slack.say("@writer hello")
    crew.model.queue("writer", lambda _: crew.deliver(slack, slack.say("stop", after=said)) and "too late")
    crew.deliver(slack, said)
    crew.settle()
    assert (slack.statuses(said)[-1], usage(crew)["writer", "slack:U0ALICE"].dollars) == ("stopped", 1)


@pytest.mark.parametrize(("end", "known"), [("reports", 0.5), ("is silent", None), ("is stopped", None)])
def test_a_cost_that_a_host_does_not_report_is_unknown(crew, slack, host, end, known):
    said = crew.tell(slack, "@coder work")
    if end == "is stopped":
        crew.tell(slack, "stop", after=said)
    else:
        host.finish(dollars=known)
    host.sync()
    spend = usage(crew)["coder", "slack:U0ALICE"]
    assert (spend.calls, spend.known_dollars, bool(spend.unpriced_tokens)) == (1, known, known is None)


def test_each_owner_is_warned_once_at_80_percent_and_once_at_the_cap(crew, slack, telegram):
    crew.configure(limits={"monthly_dollars": 10, "person_daily_share": 1})
    for crew.price, expected in ((7.9, []), (0.1, [True]), (1, [True]), (1, [True, False])):
        crew.tell(slack, "hello")
        crew.wait(180)
        assert warnings(slack, telegram) == [(Place(room), near) for room in ("D0OLIVIA", "444") for near in expected]


def test_a_fault_in_the_counting_costs_no_answer(crew, slack, monkeypatch):
    said = crew.tell(slack, "hello", hold=Dispatch)
    monkeypatch.setattr(crew.table, "add", lambda *_: 1 / 0)
    crew.settle()
    assert slack.statuses(said)[-1] == "done"


def test_a_failed_call_has_an_unknown_cost_unless_it_was_turned_away(crew, slack):
    crew.price = 1
    crew.model.queue("writer", 429, 504)
    crew.tell(slack, "@writer hello")
    crew.wait(10)
    assert usage(crew)["writer", "slack:U0ALICE"] == Spend(2, 120, 1_000_000, uncounted=1, unpriced=1)
