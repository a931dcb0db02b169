"""A running stack of release 0.1.0 is upgraded by the changelog's steps alone, with work of each kind under way."""

import shutil
import time
from pathlib import Path

import pytest

from tests.crews import planned, question, will_plan
from tests.fakes.models import BROKEN, Gate, Use
from tests.fakes.tools import Tracker
from tests.first_release import OldStack, extract_command
from tests.machine import Machine
from tests.schedules import ASKING, REQUEST, runs, scheduled, will_draft
from tests.stack import COMMAND, until
from threadcrew_infra.application import APPLICATION
from threadcrew_infra.cloud.administration import AwsAdministration
from threadcrew_infra.emulated import emulators
from threadcrew_infra.emulated.deployer import uploader
from threadcrew_infra.local.administration import administration_of

pytestmark = pytest.mark.xdist_group("upgrading")

LONG_JOB = "do echo $$ > shell; echo ran >> runs; until [ -e go ]; do sleep 0.05; done"


class Work:
    """Leaves work under way in Slack, and later sees each piece of it end."""

    def __init__(self, stack, machine):
        self.stack, self.machine, self.slack, self.model = stack, machine, stack.slack, stack.model
        self.gates = Gate(), Gate()

    def leave(self):
        will_draft(self.model, scheduled("0 9 1 1 *", bots=["herald"]))
        asked = self._ask(ASKING, "asking")
        self._press(asked, "Schedule")
        until(lambda: self._status(asked) == "done")

        self.model.queue("editor", BROKEN, BROKEN, BROKEN)
        self.paused = self._ask("@researcher @editor THE-PAUSED", "failed")
        self.model.queue("operator", Use("tracker__close_incident", number=7), "It is closed.")
        self.approval = self._ask("@operator tidy up", "asking")
        will_plan(self.model, planned("analyst", "lawyer"))
        self.plan = self._ask("write the spring report", "asking")

        self.on_host = self._ask(f"@coder {LONG_JOB}")
        self.machine.pid_in("shell")
        self.between_steps = self._ask("@scout @coder do echo chained >> chained")  # its second bot is busy
        until(lambda: "scout answers" in "".join(self.slack.texts(self.between_steps)))

        self.model.queue("writer", self.gates[0])
        self.mid_step = self._ask("@writer THE-SLOW")
        self.model.queue("critic", self.gates[1])
        self.mid_chain = self._ask("@poet @critic THE-POEM")
        assert all(gate.reached.wait(90) for gate in self.gates)
        self.in_line = self._ask("@translator THE-NEXT", after=self.mid_step)
        assert "translator" not in self.model.bots

    def finish(self, deployment, sweep):
        for gate in self.gates:
            gate.opened.set()
        (self.machine.work / "go").touch()
        assert self.stack.tracker.closed == []
        self._press(self.approval, "Approve")
        self._press(self.plan, "Run")
        self.stack.tell(self.slack, "continue", after=self.paused)
        self.stack.deliver(self.slack, self.mid_step)  # Slack may send an event again
        self._make_the_schedule_due(deployment.store)

        def has_ended():
            sweep()
            unfinished = list(deployment.store.tasks.unfinished())
            return runs(self.slack) and not unfinished and set(self._statuses()) == {"done"}

        try:
            until(has_ended, 150, every=1)
        except AssertionError:
            pytest.fail(f"{self._statuses()} after {[post.text for post in self.slack.posts]}")
        until(lambda: self.slack.showing(f"herald answers: {REQUEST}"))

    def assert_all_was_done_once(self):
        once = ("researcher", "editor", "analyst", "lawyer", "scout", "poet", "translator", "herald")
        answered = {bot: len(self.slack.showing(f"{bot} answers")) for bot in (*once, "writer", "critic")}
        assert answered == dict.fromkeys(answered, 1)
        asked = {bot: self.model.bots.count(bot) for bot in once}
        assert asked == dict.fromkeys(once, 1) | {"editor": 4}
        assert min(map(self.model.bots.count, ("writer", "critic"))) > 1  # the upgrade has interrupted them
        assert self.slack.texts(self.mid_step)[-2:] == ["writer answers: THE-SLOW", "translator answers: THE-NEXT"]
        assert "researcher answers" in self.model.last("editor").user
        assert (self.stack.tracker.closed, self.slack.texts(self.approval)[-1]) == ([7], "It is closed.")
        assert [(self.machine.work / name).read_text() for name in ("runs", "chained")] == ["ran\n", "chained\n"]
        assert (self.slack.texts(self.on_host).count("finished"), len(runs(self.slack))) == (1, 1)

    def assert_the_updated_host_works_without_pairing_again(self):
        self.machine.stop()
        self.machine.start()
        said = self._ask("@coder do echo hello", "done")
        assert "hello" in self.slack.texts(said)[-1]

    def _make_the_schedule_due(self, store):
        (schedule,) = store.schedules.all()
        batch = store.batch(now := time.time())
        batch.put_schedule(schedule.replace(next_at=now))
        batch.commit()

    def _ask(self, text, status="received", **details):
        said = self.stack.tell(self.slack, text, **details)
        until(lambda: self._status(said) == status)
        return said

    def _press(self, said, label):
        post = until(lambda: question(self.slack, said))
        self.stack.deliver(self.slack, self.slack.press(post, post.buttons[label]))

    def _status(self, said):
        return "".join(self.slack.statuses(said)[-1:])

    def _statuses(self):
        waiting = self.paused, self.approval, self.plan, self.between_steps, self.in_line
        return [self._status(said) for said in (*waiting, self.on_host, self.mid_step, self.mid_chain)]


@pytest.fixture(scope="module")
def old_command(tmp_path_factory):
    return extract_command(tmp_path_factory.mktemp("release"))


@pytest.fixture
def old(tmp_path, old_command):
    with OldStack(tmp_path, old_command, retry_delay_s=0, waiting_per_author=20, refresh_s=1) as stack:
        stack.tracker = stack.enter_context(Tracker())
        del stack.config["telegram"], stack.config["discord"]
        names = ("analyst", "lawyer", "scout", "poet", "critic", "translator", "herald")
        stack.config["bots"] |= {name: {"card": f"The {name}."} for name in names}
        stack.config["bots"] |= {"operator": {"tools": ["tracker"]}, "coder": {"host": "laptop"}}
        stack.config["mcp"] = {"tracker": stack.tracker.config}
        stack.start()
        yield stack


@pytest.fixture
def work(old, tmp_path_factory):
    with Machine(old, tmp_path_factory.mktemp("laptop"), launch=old.launch_host) as machine:
        machine.start()
        yield Work(old, machine)


def keep_the_hosts_bot_open_to_members(stack):
    """The changelog's step, for the one default that this configuration relies on."""
    checked = stack.run("check")
    assert "coder runs on a host, and serves only owners" in checked.stdout + checked.stderr
    stack.config["bots"]["coder"]["roles"] = ["member"]
    stack.write_config()


def test_a_state_directory_is_upgraded_with_its_work_under_way(old, work):
    work.leave()
    assert old.stop() == 0

    old.command = COMMAND
    keep_the_hosts_bot_open_to_members(old)
    old.start()

    work.finish(administration_of(old.state).deployment, lambda: None)
    work.assert_all_was_done_once()
    work.assert_the_updated_host_works_without_pairing_again()
    assert old.run("ask", "hello").stdout.strip() == "concierge answers: hello"


@pytest.fixture
def aws(old):
    """The old stack's emulators are the account."""
    addresses = old.state.addresses()
    return emulators.Emulators(addresses["aws"], addresses["step_functions"])


def test_a_deployed_stack_is_updated_while_its_executions_run(old, old_command, work, account, built, in_process):
    # The emulators' own path has the old core, so this one comes in its layer, as it does on AWS.
    layer = shutil.make_archive(old.folder / "layer", "zip", _as_a_layer(old.folder / "layer"))
    bucket, key = uploader(account)(Path(layer).read_bytes()).removeprefix("s3://").split("/")
    (core,) = (each for name, each in built["Resources"].items() if name.startswith("CoreLayer"))
    core["Properties"]["Content"] = {"S3Bucket": bucket, "S3Key": key}
    work.leave()
    executions = _running_executions(account)
    assert len(executions) >= 4

    old.command = COMMAND
    keep_the_hosts_bot_open_to_members(old)
    old.command = old_command
    assert old.run("apply", "--yes").returncode == 0
    deployed = in_process("deploy", "--yes")
    assert deployed.code == 0, deployed.err
    _update_the_state_machine(account)
    assert executions & _running_executions(account)

    stack = AwsAdministration(account, emulators.STACK)
    work.finish(stack.deployment, lambda: account["lambda"].invoke(FunctionName=stack.resources["SweeperFunction"]))
    work.assert_all_was_done_once()
    assert "ask_person" in old.model.last("translator").tools  # so the functions run this release
    until(lambda: not _running_executions(account), every=1)
    old.command = COMMAND
    work.assert_the_updated_host_works_without_pairing_again()


def _as_a_layer(folder):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(APPLICATION / "layers/core/threadcrew", folder / "python/threadcrew", ignore=ignored)
    return folder


def _update_the_state_machine(account):
    """CloudFormation has updated it in ministack, and moto runs it."""
    updated, running = account.client("stepfunctions", account.url), account["stepfunctions"]
    (made,), (copy,) = (each.list_state_machines()["stateMachines"] for each in (updated, running))
    definition = updated.describe_state_machine(stateMachineArn=made["stateMachineArn"])["definition"]
    running.update_state_machine(stateMachineArn=copy["stateMachineArn"], definition=definition)


def _running_executions(account):
    client = account["stepfunctions"]
    (machine,) = client.list_state_machines()["stateMachines"]
    listed = client.list_executions(stateMachineArn=machine["stateMachineArn"])["executions"]
    return {each["executionArn"] for each in listed if each["status"] == "RUNNING"}
