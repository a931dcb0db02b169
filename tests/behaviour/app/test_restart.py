"""A start after an outage that every worker has died in."""

import pytest

from tests.fakes.host import FakeHost
from tests.simulation import BOTS
from threadcrew.app.restart import resume
from threadcrew.domain.task.effects import Dispatch, FlushOutbox
from threadcrew.tasks import attempts


def restart(crew, hold=()):
    crew.lose_everything_but_the_table()
    resume(crew.deployment)
    crew.wait(5, hold, sweeper=False)


@pytest.mark.parametrize(("restarts", "status"), [(10, "done"), (11, "failed")])
def test_restarts_use_up_no_attempts_until_the_step_may_be_their_cause(crew, slack, restarts, status):
    crew.configure(limits={"step_attempts": 1})
    said = crew.tell(slack, "hello", hold=Dispatch)
    for _ in range(restarts):
        attempts.claim(crew.deployment, crew.task(said).id, crew.task(said).attempts)
        restart(crew, hold=Dispatch)
    crew.settle()
    assert (slack.statuses(said)[-1], len(crew.model.calls)) == (status, int(status == "done"))


def test_an_answer_that_was_not_posted_yet_is_posted_once(crew, slack):
    said = crew.tell(slack, "hello", hold=FlushOutbox)
    restart(crew)
    assert (slack.texts(said), len(crew.model.calls)) == (["concierge answers: hello"], 1)


def test_a_host_that_has_worked_on_through_a_long_outage_is_heard(crew, slack):
    crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}})
    (host := FakeHost(crew)).pair()
    host.connect()
    said = crew.tell(slack, "@coder work")
    crew.clock.now += 3600
    restart(crew)
    host.connect()
    host.finish("Done.")
    assert (slack.texts(said)[-1], slack.statuses(said)[-1]) == ("Done.", "done")
