"""Feishu and Teams, set up by their pages' commands and what those print, on a stack that `threadcrew up` runs."""

import json
import re
import textwrap
import zipfile

import pytest
import yaml

from tests.fakes.feishu import FakeFeishu
from tests.fakes.feishu import state as feishu_state
from tests.fakes.feishu.long_connection import LongConnectionFeishu
from tests.fakes.teams import FakeTeams
from tests.fakes.teams import state as teams_state
from tests.manual import DOCS
from tests.simulation import BOTS
from tests.stack import Stack, until


class Newcomer:
    """Types a page's numbered commands in their order, and copies from the platform's console what they ask for."""

    def __init__(self, stack, chat, monkeypatch, *options):
        self._stack, self._chat, self._monkeypatch, self._options = stack, chat, monkeypatch, options
        steps = "".join(re.findall(r"(?m)^\d\. .*", (DOCS / f"{chat.name}.md").read_text()))
        self.left = re.findall(r"`threadcrew ([^`]+)`|Run the command again", steps)

    def types(self, command, task=""):
        assert (self.left.pop(0) or f"connect {self._chat.name}") == command
        more = {"connect": [*self._options, "--yes"], "apply": ["--yes"]}.get(command.split()[0], [])
        ran = self._stack.run(*command.replace("TASK", task).split(), *more)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    def configures(self, guide):
        """Only `api_url` is not from the guide. It leads to the fake."""
        name, known = self._chat.name, self._chat.config
        section = yaml.safe_load(textwrap.dedent(re.search(rf"(?m)^    {name}:\n(      .*\n)+", guide)[0]))[name]
        for variable in re.findall(r"export (\w+)=", guide):
            self._monkeypatch.setenv(variable, known[variable.lower().removeprefix(f"{name}_")])
        blanks = {key: known[key] for key, value in section.items() if "…" in str(value)}
        self._write(section | blanks | {"api_url": known["api_url"]})

    def becomes_an_owner(self):
        (task,) = re.findall(r"(?m)^(\w+) .* Alice ", self.types("tasks list"))
        (id_,) = re.findall(r"Alice \((\S+)\)", self.types("tasks show TASK", task))
        self._write(self._stack.config[self._chat.name] | {"owners": [id_]})
        assert f"~ {self._chat.name}.owners" in self.types("apply")
        assert self.left == []
        return id_

    def _write(self, section):
        self._stack.config[self._chat.name] = section
        (self._stack.folder / "threadcrew.yaml").write_text(json.dumps(self._stack.config))


@pytest.fixture
def stack(tmp_path):
    with Stack(tmp_path, refresh_s=1) as stack:
        stack.config = {"models": {"default": stack.models.config()}, "bots": BOTS, "limits": stack.config["limits"]}
        stack.start()
        yield stack


def warnings_in(printed):
    return re.findall(r"(?m)^warning +((?:feishu|teams|signatures).*?):", printed)


def is_answered(stack, chat, said):
    return (stack.outcome(chat, said), chat.texts(said)) == ("done", ["concierge answers: hello"])


@pytest.mark.parametrize("fake", [LongConnectionFeishu, FakeFeishu])
def test_feishu_answers_by_its_long_connection_or_a_webhook(stack, fake, monkeypatch):
    with fake() as feishu:
        dials_out, feishu.subscribed = fake is LongConnectionFeishu, set()
        user = Newcomer(stack, feishu, monkeypatch, *([] if dials_out else ["--url", stack.url]))
        guide = user.types("connect feishu")
        feishu.scopes = set(json.loads(re.search(r'\{"scopes".*?\}\}', guide, re.DOTALL)[0])["scopes"]["tenant"])
        user.configures(guide)

        printed = user.types("connect feishu")
        assert warnings_in(printed) == ["feishu events", "feishu owners"]
        assert ("persistent connection" if dials_out else f"{stack.url}/feishu/events") in printed
        feishu.subscribed = set(re.findall(r"\w+(?:\.\w+){2,}", printed.partition("Add the events")[2]))
        said = feishu.say("hello")
        if dials_out:
            until(lambda: feishu.sockets)
            feishu.push(said)
        else:
            assert json.loads(stack.request(*feishu.webhook(feishu.challenge("word")))[1]) == {"challenge": "word"}
            stack.deliver(feishu, said)
        assert is_answered(stack, feishu, said)

        assert "feishu events" not in warnings_in(user.types("doctor"))
        assert user.becomes_an_owner() == feishu_state.PEOPLE["alice"]
        assert stack.stop() == 0


def test_teams_answers_and_its_package_names_the_bot(stack, monkeypatch):
    with FakeTeams() as teams:
        user = Newcomer(stack, teams, monkeypatch, "--url", stack.url)
        guide = user.types("connect teams")
        assert f"{stack.url}/teams/messages" in guide
        user.configures(guide)
        refused = stack.run("connect", "teams")
        assert (refused.returncode, "Teams needs a public address" in refused.stderr) == (2, True)

        assert warnings_in(user.types("connect teams")) == ["teams endpoint", "teams owners"]  # loopback has no TLS
        with zipfile.ZipFile(stack.folder / "threadcrew-teams.zip") as package:
            assert json.loads(package.read("manifest.json"))["bots"][0]["botId"] == teams_state.APP
        assert is_answered(stack, teams, stack.tell(teams, "hello"))

        assert "the Bot Connector accepts the token" in user.types("doctor")
        assert user.becomes_an_owner() == teams_state.PEOPLE["alice"]
        assert stack.stop() == 0
