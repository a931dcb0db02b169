"""Fixtures that the tests of several folders share."""

import json
import logging
import re
from contextlib import nullcontext
from functools import cache, cached_property

import pytest
from click.testing import CliRunner
from typer.main import get_command

from tests.behaviour.cast import NEW_GROUP, take
from tests.behaviour.console.api_client import api_of
from tests.crews import planned, question, will_plan
from tests.fakes.chat import Said
from tests.fakes.host import FakeHost
from tests.fakes.models import BROKEN, Use
from tests.simulation import BOTS, URL
from threadcrew import platforms
from threadcrew.domain.task.effects import Dispatch, FlushOutbox, Wake
from threadcrew.log import log
from threadcrew_infra import cli
from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.commands import hosts, installations, people

TEXT = "PRIVATE-WORDS"


class Terminal(AwsAdministration):
    """An owner's commands, on a simulation."""

    def __init__(self, crew):
        self.deployment, self.store, self.hosts = crew.deployment, crew.store, crew.hosts
        self.url, self.option, self.is_local, self._crew = URL, "", False, crew

    def __call__(self, words):
        result = CliRunner().invoke(_command(), words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        self._crew.settle()
        return result.output

    @cached_property
    def api(self):
        return api_of(self._crew, "owner", owner=True)

    def link(self, words, holding=""):
        return next(link for link in re.findall(r"(?m)^ +(http\S+)$", self(f"install {words}")) if holding in link)

    def rows(self, what):
        return {row.pop(next(iter(row))): row for row in json.loads(self(f"{what} list --json"))[what]}

    def state(self, installation):
        return self.rows("installations").get(installation, {}).get("state")


@cache
def _command():
    return get_command(cli.app)


@pytest.fixture
def terminal(crew, monkeypatch):
    terminal = Terminal(crew)
    for module in (installations, people):
        monkeypatch.setattr(module, "connected", lambda *_: nullcontext(terminal.api))
    for module in (hosts, installations):
        monkeypatch.setattr(module, "administering", lambda *_: nullcontext(terminal))
    return terminal


@pytest.fixture
def oauth(crew, slack):
    """Slack, with an app that can be installed by link."""
    crew.configure(slack=slack.config | slack.client)
    return slack


@pytest.fixture
def install(crew, oauth, terminal):
    def install(team, author="carol", **granting):
        status, page = crew.request(oauth.authorize(terminal.link("slack"), team, author, **granting), {}, None)
        assert status == 200, page
        crew.settle()
        return page

    return install


@pytest.fixture
def invite(crew, telegram, terminal):
    """Has Carol link a group."""

    def invite(room=NEW_GROUP):
        said = telegram.open_link(terminal.link("telegram", "startgroup"), "carol", room=room)
        take(crew, telegram, said)
        return telegram.texts(said)[-1]

    return invite


@pytest.fixture
def host(crew):
    crew.configure(bots=BOTS | {"coder": {"host": "laptop", "roles": ["member"]}})
    host = FakeHost(crew)
    host.pair()
    host.connect()
    return host


@pytest.fixture
def meanwhile(monkeypatch):
    """Has something happen while the next call of a kind is on its way to a platform."""

    def meanwhile(chat, action, happen):
        respond, pending = chat.respond, [happen]

        def interrupted(request):
            if pending and request.path.endswith(chat.METHODS[action]):
                pending.pop()()
            return respond(request)

        monkeypatch.setattr(chat, "respond", interrupted)

    return meanwhile


@pytest.fixture
def become(crew):
    """Changes what Slack says of someone, and does not wait out the minute for which that is remembered."""

    def become(slack, name, **facts):
        slack.users[name] = facts
        platforms.lookups.cache_clear()

    return become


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
