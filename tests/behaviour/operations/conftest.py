import json
import logging

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.chat import Said
from tests.fakes.host import FakeHost
from tests.fakes.models import BROKEN, Use
from tests.simulation import BOTS
from threadcrew.domain.task.effects import Dispatch, FlushOutbox, Wake
from threadcrew.log import log

TEXT = "PRIVATE-WORDS"


@pytest.fixture
def lines():
    """What is logged, as CloudWatch would parse it."""
    logged, logger = [], logging.getLogger(log.name)
    handler = logging.Handler()
    handler.emit = lambda record: logged.append(json.loads(log.registered_formatter.format(record)))
    logger.addHandler(handler)
    yield logged
    logger.removeHandler(handler)


@pytest.fixture
def host(crew):
    crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}})
    host = FakeHost(crew)
    host.pair()
    host.connect()
    return host


@pytest.fixture
def busy_day(lines, crew, slack, web, host):
    """A little of everything that can happen."""
    crew.price = 0.001
    crew.deliver(slack, crew.tell(slack, TEXT))
    crew.tell(slack, f"@nobody {TEXT}")
    will_plan(crew.model, planned("researcher", "writer", place="room"))
    crew.press(slack, question(slack, crew.tell(slack, TEXT)), "Run", hold=FlushOutbox)
    crew.settle()
    inside = Said("", *slack.rooms, {})
    crew.press(slack, question(slack, crew.tell(slack, "delete this room", after=inside)), "Delete", hold=FlushOutbox)
    crew.tell(slack, "@writer one more thing", after=inside, hold=Dispatch)
    crew.settle()
    crew.model.queue("writer", BROKEN, lambda _: {}[TEXT], BROKEN)
    crew.tell(web, f"@writer {TEXT}")
    crew.wait(10)
    crew.model.queue("concierge", Use("control", action="continue"))
    crew.tell(web, "please try that again")
    for faults in (["500"], [slack.GONE]):
        slack.fail("post", *faults)
        crew.tell(slack, TEXT)
        crew.wait(10)

    for label in ("Approve", "Allow for this task", "Deny"):
        said = crew.tell(slack, f"@coder {TEXT}")
        host.ask(TEXT)
        crew.press(slack, question(slack, said), label)
        host.finish(TEXT)
    for platform in (slack, web):
        crew.tell(platform, "stop", after=crew.tell(platform, "@coder work"))
    for lost in ((), Wake):  # the concierge stops it, by way of the execution and then of the sweeper
        crew.model.queue("concierge", Use("control", action="stop"))
        crew.tell(slack, "@concierge enough", after=crew.tell(slack, "@coder work"), hold=lost)
        crew.signals.clear()
        crew.wait(100)
    crew.tell(slack, "@coder work")
    crew.wait(1300)
    host.finish()

    crew.configure(hosts={"laptop": {"wake": "ec2"}}, retention={"messages_days": 2})
    host.disconnect()
    crew.tell(slack, "@coder work")
    crew.tell(slack, TEXT, hold=Dispatch)
    crew.lose_everything_but_the_table()
    crew.wait(700)
    for _ in range(2):  # the second socket takes the first one's place
        host.connect()
    crew.tell(slack, "@coder work")
    host.vanish()
    crew.wait(3600)
    for late_s in (0, 700):  # the second time, the wake function is the first to see that the window has passed
        crew.tell(slack, "@coder work", "bob")
        crew.clock.now += late_s
        crew.wait(20, sweeper=False)
