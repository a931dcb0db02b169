"""Today's code starts from the host's home and the state directory that a release left."""

import asyncio
import json
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from tests.behaviour.features.hosts.program import Program
from tests.compatibility.recordings import SWEPT_WITHIN_S, on_releases, recordings
from tests.fakes.host import FakeHost
from threadcrew.delivery.phrasebook import say
from threadcrew.domain.bots.bot import BotVersion
from threadcrew.tasks import bot_versions
from threadcrew.tasks.commits import commit
from threadcrew_host.bots.workspaces import Register
from threadcrew_host.config import HostConfig
from threadcrew_host.home import Home
from threadcrew_host.steps.journal import Journal
from threadcrew_host.steps.requests import CurrentLink
from threadcrew_host.steps.runner import StepRunner
from threadcrew_infra.listeners.spool import Spool
from threadcrew_infra.local import ports
from threadcrew_infra.state import StateDirectory


@pytest.fixture
def program(crew, release, upgraded, copy_of, tmp_path):
    """The host has started again: it has connected with its old keys, and reported what its journal holds."""
    program = Program(host := FakeHost(crew), tmp_path)
    program.bot, home = release.scene["host"]["bot"], Home(copy_of("home"))
    config = HostConfig.model_validate({"bots": dict.fromkeys(host.bots, program.bot)})
    runner = StepRunner(home, config, home.identity(), CurrentLink(), lambda: None)
    host.keys, host.process = home.identity().keys, "second"
    host.held = [SimpleNamespace(report=step.report()) for step in runner.steps]
    host.connect()
    runner.drop(*runner.steps)
    asyncio.run(runner.close())
    return program


def test_a_result_in_the_journal_is_posted(crew, web, release, earlier, program):
    said = earlier(release.scene["host"]["finished"])
    crew.wait(SWEPT_WITHIN_S)
    assert (web.texts(said), web.statuses(said)[-1]) == (["I have seen: THE-FIRST-JOB"], "done")


@pytest.fixture
def open_to_members(crew, upgraded):
    """The changelog's step for a bot on a host that is not only for owners."""
    for name, card in crew.store.bots.cards_named(["coder", "tester"]).items():
        version = BotVersion(crew.store.bots.get(name), card.replace(roles=("member",)))
        commit(crew.deployment, partial(bot_versions.publish, bot_version=version))


@on_releases(recordings()[:1])
def test_a_members_step_in_the_mailbox_pauses_until_a_rule_allows_it(crew, web, release, earlier, program):
    said = earlier(release.scene["host"]["waiting"])
    crew.wait(SWEPT_WITHIN_S)
    assert (crew.task(said).state, "serves only owners" in say(crew.task(said).reason, "en")) == ("paused", True)


def test_a_encrypted_step_in_the_mailbox_runs(crew, web, release, earlier, open_to_members, program):
    said = earlier(release.scene["host"]["waiting"])
    program.run()
    crew.wait(SWEPT_WITHIN_S)
    assert (web.texts(said)[-1], web.statuses(said)[-1]) == ("I have seen: THE-SECOND-JOB", "done")


def test_an_agent_remembers_its_conversation(crew, web, release, earlier, open_to_members, program):
    program.run()
    crew.wait(SWEPT_WITHIN_S)
    said = crew.tell(web, "@coder MORE", after=earlier(release.scene["host"]["finished"]))
    program.run()
    assert web.texts(said)[-1] == "I have seen: THE-FIRST-JOB, MORE"


def test_a_host_finds_the_workspaces_and_journal_entries_in_its_home(release, tmp_path):
    files = {line["path"]: line for line in release.lines("values.jsonl") if line["path"]}
    for name, line in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(line["value"]))
    kinds, home = [line["kind"] for line in files.values()], Home(tmp_path)
    assert len(Register(home).entries()) == kinds.count("workspaces/*.json") > 0
    assert len(Journal(home).entries()) == kinds.count("journal/*.json") > 0


def test_the_owners_token_still_signs_in(crew, upgraded, copy_of):
    token = StateDirectory(copy_of("state")).owner_token.read_text().strip()
    assert crew.request("/api/v1/people", {"authorization": f"Bearer {token}"}, None)[0] == 200


def test_previews_keep_their_port(copy_of, monkeypatch):
    monkeypatch.setattr(ports, "listen", lambda *address: address)  # another program may have that port
    state = copy_of("state")
    recorded = int((state / "preview-port").read_text())
    assert ports.for_previews(StateDirectory(state)) == (ports.HOST, recorded)


def test_the_listeners_spool_keeps_its_event(copy_of):
    with closing(Spool(copy_of("state") / "listener/discord.sqlite")) as spool:
        assert asyncio.run(asyncio.wait_for(spool.oldest(), 10)) == "THE-EVENT"
