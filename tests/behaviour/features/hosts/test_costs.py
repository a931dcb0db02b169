"""What an agent has reported is charged, however its step ends. What it has not reported is estimated."""

import pytest

from tests.fakes.host import FakeHost
from threadcrew.domain.usage import Spend, month_of
from threadcrew.wire.messages import Outcome


def spent(crew):
    return crew.store.usage.of_bot("coder", month_of(crew.clock.now))


def test_a_turn_that_fails_is_charged_and_the_next_is_not_charged_for_it_again(crew, web, program):
    said = crew.tell(web, "@coder go\ncost 2\ndie")
    assert "ended before it had answered" in program.run().error
    assert spent(crew).dollars == 2
    crew.tell(web, "stop", said)
    crew.tell(web, "@coder go\ncost 5", said)
    program.run()
    assert (spent(crew).calls, spent(crew).dollars) == (2, 5)


def test_a_turn_that_is_stopped_is_charged_for_what_its_agent_says_before_and_as_it_stops(crew, web, program):
    said, at_the_stop = crew.tell(web, "@coder go\ncost 2\nlinger 3"), []

    def stop():
        crew.tell(web, "stop", said)
        at_the_stop.append(spent(crew).dollars)

    program.run_until(lambda step: step.report().progress.characters, stop)
    assert (at_the_stop, spent(crew)) == ([2], Spend.of_call(700, 3))
    assert crew.task(said).state == "stopped"


def test_a_turn_whose_host_is_lost_is_charged_for_what_it_had_reported(crew, web, host):
    said = crew.tell(web, "@coder go")
    host.report(dollars=2)
    host.vanish()
    crew.wait(900)
    assert (crew.task(said).state, spent(crew).dollars) == ("paused", 2)


def test_a_late_report_counts_once_and_only_from_the_host_that_ran_the_attempt(crew, web, host):
    said = crew.tell(web, "@coder go")
    (held,), other = host.held, FakeHost(crew, "desktop")
    crew.tell(web, "stop", said)
    other.pair()
    other.connect()
    late = held.report.replace(outcome=Outcome(interrupted=True, tokens=700, dollars=3))
    dearer = late.replace(outcome=Outcome(interrupted=True, dollars=50))
    for sender, report in ((other, dearer), (host, dearer.replace(attempt=9)), (host, late), (host, late)):
        sender.call(sender.state().replace(steps=(report,)))
    assert spent(crew) == Spend.of_call(700, 3)


def test_an_agent_is_stopped_at_a_cap_and_runs_again_only_on_its_authors_word(crew, web, configure, host, program):
    said = crew.tell(web, "@coder go\ncost 26\nlinger 27")
    program.run_reporting(lambda step: step.dollars)
    assert (crew.task(said).state, spent(crew).dollars, host.held) == ("paused", 27, [])
    assert "person_daily_share" in web.texts(said)[-1]
    configure(limits={"person_daily_share": 1})
    crew.wait(120)
    assert host.held == []
    crew.tell(web, "continue", said)
    assert host.held


def test_a_free_hosts_agent_is_not_stopped_at_a_cap(crew, web, configure, host):
    configure(limits={"free_hosts": ["laptop"]})
    crew.tell(web, "@coder go")
    crew.price = 100
    crew.tell(web, "@writer hello")
    host.report(tokens=500)
    assert not host.reply.wanted[0].is_over_limit


@pytest.mark.parametrize("end", ["answers", "is stopped", "is lost"])
def test_a_step_that_reports_no_usage_is_estimated_and_meets_the_cap(crew, web, configure, host, end):
    configure(limits={"monthly_tokens": 60_000, "person_daily_share": 1})
    said, work = crew.tell(web, "@coder go" + " word" * 600), host.held[0].work
    host.progress(actions=3, characters=900)
    assert spent(crew) == Spend()
    {"answers": host.finish, "is stopped": lambda: crew.tell(web, "stop", said), "is lost": host.vanish}[end]()
    crew.wait(900)
    assert spent(crew) == Spend.of_call(len((work.system + work.request).encode()) // 3 + 300 + 60_000)
    assert "tokens without a price" in web.texts(crew.tell(web, "@coder more"))[-1]


def test_a_free_hosts_step_is_not_estimated(crew, web, configure, host):
    configure(limits={"free_hosts": ["laptop"]})
    crew.tell(web, "@coder go")
    host.finish()
    assert spent(crew) == Spend.of_call(0, 0)
