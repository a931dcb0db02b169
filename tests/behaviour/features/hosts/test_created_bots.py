"""What the deployment wants of a host for a bot that is created there."""

import pytest

from tests.crews import question
from tests.designs import about, create, design, will_design
from tests.fakes.host import FakeHost
from threadcrew.domain.task.effects import Dispatch, Wake
from threadcrew.domain.task.plans import Role
from threadcrew.store.tasks import Tasks
from threadcrew.wire.messages import ReadMaterial


@pytest.fixture
def begin(crew, slack, host):
    """Takes the creation of `scout` as far as its trial."""
    crew.configure(new_bots={"roles": ["member"], "hosts": ["laptop"]})
    host.takes_bots = True
    host.sync()

    def begin():
        will_design(crew.model, create(design("scout", host="laptop")))
        said = crew.tell(slack, "THE-WISH")
        crew.press(slack, question(slack, said), "Create")
        return said

    return begin


def test_a_workspace_is_wanted_from_the_trial_until_its_bot_is_deleted(crew, slack, host, begin):
    said = begin()
    (trial,) = host.held
    assert ("PERSONA-scout" in trial.work.system, "TRIAL-scout" in trial.work.request) == (True, True)
    host.finish()
    crew.wait(1000)
    assert (slack.statuses(said)[-1], host.workspaces) == ("done", {crew.store.bots.cards_named(["scout"])["scout"].id})

    will_design(crew.model, about("delete", "scout"))
    crew.press(slack, question(slack, crew.tell(slack, "delete it")), "Delete")
    assert host.workspaces == set()


@pytest.mark.parametrize("ending", ["failure", "stop"])
def test_a_creation_that_ends_early_leaves_no_workspace(crew, slack, host, begin, ending):
    said = begin()
    host.finish(error="no disk") if ending == "failure" else crew.tell(slack, "stop", after=said)
    crew.wait(20)
    assert (host.workspaces, crew.store.bots.cards_named(["scout"])) == (set(), {})


def test_continue_makes_the_workspace_again(crew, slack, host, begin):
    said = begin()
    first = set(host.workspaces)
    host.finish(error="no disk")
    crew.wait(20)
    crew.tell(slack, "continue", after=said)
    host.finish()
    assert (slack.statuses(said)[-1], host.workspaces) == ("done", first)


def test_a_paused_trial_keeps_its_workspace_while_it_runs_and_with_its_result(crew, slack, host, begin):
    said = begin()
    host.disconnect()
    crew.wait(300)
    host.connect()
    assert (crew.task(said).state, len(host.workspaces)) == ("paused", 1)
    host.finish()
    crew.wait(1000)
    crew.tell(slack, "continue", after=said)
    assert (slack.statuses(said)[-1], len(host.taken), len(host.workspaces)) == ("done", 1, 1)


def test_a_bot_that_is_published_in_the_middle_of_a_sync_keeps_its_workspace(crew, slack, host, begin, monkeypatch):
    said, many, settle = begin(), Tasks.many, crew.settle
    monkeypatch.setattr(crew, "settle", lambda _=(): settle((Dispatch, Wake)))
    host.finish()
    assert crew.task(said).current.role is Role.TRIAL

    def read_after_publishing(tasks, ids):
        monkeypatch.setattr(Tasks, "many", many)
        settle()
        assert "scout" in [card.name for card in crew.store.bots.cards()]
        return many(tasks, ids)

    monkeypatch.setattr(Tasks, "many", read_after_publishing)
    host.sync()
    assert (slack.statuses(said)[-1], len(host.workspaces)) == ("done", 1)


def test_a_bot_of_the_same_name_in_the_hosts_file_does_not_stand_in(crew, slack, host, publish):
    publish()
    host.bots, host.takes_bots = ("scout",), False
    host.sync()
    said = crew.tell(slack, "@scout hello")
    assert ("does not take created bots such as scout" in slack.texts(said)[-1], host.taken) == (True, [])
    assert not crew.store.hosts.get("laptop").takes_bots


def test_each_created_bot_has_the_concurrency_to_itself(crew, slack, host, publish):
    for name in ("scout", "guide"):
        publish(name)
    for name in ("scout", "scout", "guide"):
        crew.tell(slack, f"@{name} hello")
    assert [step.work.bot for step in host.held] == ["scout", "guide"]
    host.finish()
    assert [step.work.bot for step in host.held] == ["guide", "scout"]


def test_a_step_reads_only_the_materials_of_its_own_bot(crew, slack, host, publish):
    (own,) = publish(knowledge={"own.md": "OURS"}).bot.knowledge
    (other,) = publish("guide", knowledge={"other.md": "THEIRS"}).bot.knowledge
    crew.tell(slack, "@scout hello")
    assert host.for_step(ReadMaterial, own.digest).contents.files == {"own.md": "OURS"}
    assert host.for_step(ReadMaterial, other.digest).final


def test_a_new_pairing_keeps_the_serial_under_which_workspaces_are_filed(crew, host, publish):
    serial = host.reply.serial
    crew.hosts.remove("laptop")
    again = FakeHost(crew, takes_bots=True)
    again.pair()
    again.connect()
    assert again.reply.serial == serial != ""
