import json
import re
from contextlib import nullcontext
from functools import cache, cached_property

import pytest
from click.testing import CliRunner
from typer.main import get_command

from tests.behaviour.access.cast import NEW_GROUP, take
from tests.behaviour.console.calling import api_of
from tests.fakes.host import FakeHost
from tests.simulation import BOTS, URL
from threadcrew import platforms
from threadcrew_infra import cli
from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.commands import hosts, installations, people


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
